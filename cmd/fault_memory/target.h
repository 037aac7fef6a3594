// The memory that `dump` is asked for.
#pragma once

#include "cmd/records/saved_launch.h"
#include "cmd/types/typed_run.h"

namespace cudatap::fault_memory {

// It reaches to the end of its allocation.
struct Target {
  run::Id process = 0;
  // Empty for a variable that only a capture knows.
  std::optional<run::Id> allocation;
  uint64_t address = 0;
  uint64_t size = 0;
  // "argument 0 (out) of launch 3"
  std::string name;
  // Of what it points to. Null if that is not known.
  run::TypeRef element;
};

// Null unless it is a pointer to a type that its name tells.
run::TypeRef pointee_of(const run::Type* pointer);

// These throw Error, and say what there is. `argument` is a number or a name, and may go on as in
// "0.rows", "cfg.tables[2]" or "1+0x10". With `may_be_given_back`, it may lead to a tensor that
// PyTorch has freed, whose block is still there.
Target argument_target(const types::TypedRun& typed, const run_file::Launch& launch,
                       const std::string& argument, bool may_be_given_back = false);
// Without a launch, it is looked for in the processes that have a core dump.
Target symbol_target(const types::TypedRun& typed, const run_file::Launch* launch,
                     const std::string& symbol);
// Among those of a captured launch.
Target variable_target(const types::TypedRun& typed, const run_file::Launch& launch,
                       const run::SavedLaunch& saved, const std::string& symbol);

}  // namespace cudatap::fault_memory
