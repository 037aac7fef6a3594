// Compares the code of two runs' kernels, by its hashes.
#pragma once

#include <map>

#include "cmd/diff/comparison.h"
#include "cmd/types/typed_run.h"

namespace cudatap::diff {

enum class CodeRelation : uint8_t {
  same,
  other,
  // A run has no hash of it.
  unhashed,
  // One hash is of PTX, and the other of machine code.
  of_two_kinds
};

CodeRelation relation_of_code(const run_file::Run& a, run::Id kernel_a, const run_file::Run& b,
                              run::Id kernel_b);

// How often each kernel of A stood against each of B of the same name.
using KernelPairs = std::map<std::pair<run::Id, run::Id>, uint64_t>;

// Adds the changes of code, and notes on what could not be compared.
void compare_code(const types::TypedRun& a, const types::TypedRun& b, const KernelPairs& kernels,
                  Comparison& result);

}  // namespace cudatap::diff
