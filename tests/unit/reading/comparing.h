// Runs one made-up program as A and as B, and compares the two.
#pragma once

#include <functional>
#include <string>

#include "cmd/diff/compare.h"
#include "run_builder.h"

namespace cudatap::testing {

// Its second argument is true for run B, whose addresses are also all different.
using Program = std::function<void(RunBuilder&, bool)>;

diff::Comparison compare(const Program& program, const diff::Options& options = {});

// "same", "unknown", or a line for each group: "3/4 x2 argument 1: 15 -> 16; grid: ...".
std::string outline(const diff::Comparison& comparison);
std::string outline(const Program& program);

// As `cudatap diff` prints it.
std::string report(const Program& program);

}  // namespace cudatap::testing
