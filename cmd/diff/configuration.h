// A launch's configuration, with the several ways of asking for the same thing made one.
#pragma once

#include "cmd/run_file/run.h"

namespace cudatap::diff {

// By its entry point or by an attribute.
bool is_cooperative(const run_file::Run& run, const run_file::Launch& launch);

// Whether the attribute says anything that `is_cooperative` does not.
bool is_compared(const run::Attribute& attribute);

// It belongs to a stream's order. A graph has an edge for it.
bool orders_launches(const run::Attribute& attribute);

}  // namespace cudatap::diff
