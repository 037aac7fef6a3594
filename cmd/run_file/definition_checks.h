// Whether a record that defines something is consistent in itself. Each throws Error if it is not.
#pragma once

#include "cmd/records/records.h"

namespace cudatap::run_file {

void check(const run::Type& type);
void check(const run::TensorMap& map);
void check(const run::Module& module);
void check(const run::Kernel& kernel);

}  // namespace cudatap::run_file
