// Which `__constant__` variables each kernel reads, and which variables the program writes.
#pragma once

#include <map>

#include "cmd/ordering/accesses.h"
#include "cmd/ordering/calls.h"

namespace cudatap::ordering {

struct ConstantRead {
  // Among its module's constants, and the variable's allocation.
  uint32_t symbol = 0;
  Id allocation = kNoId;
  uint64_t start = 0;
  uint64_t size = 0;
  // The code names no byte of it, but has an index that can reach it.
  bool is_indexed = false;
  // It is written at some time, or was not all zeros at the kernel's first launch.
  bool is_filled = false;
};

class Constants {
 public:
  static constexpr size_t kNever = SIZE_MAX;

  struct Variable {
    // The step of the first copy or memset to it.
    size_t first_write = kNever;
    // It may be written in another way: by a node, or by a kernel that has its address.
    bool is_exposed = false;
    bool is_read_as_constant = false;
  };

  explicit Constants(const Run& run);

  // Empty also where the run does not say where the kernel's constants are.
  std::span<const ConstantRead> reads_of(Id kernel) const { return kernels_[kernel].reads; }
  // For any allocation. Only a symbol has something to tell.
  Variable variable(Id allocation) const;

 private:
  using ByAddress = std::map<uint64_t, Id>;
  struct Kernel {
    bool has_run = false;
    // Into Run::constant_banks, or kNoId.
    Id first_bank = kNoId;
    Id latest_bank = kNoId;
    std::vector<ConstantRead> reads;
  };

  void note_write(const ByAddress& symbols, const Access& write, size_t step, bool runs);
  void note_launch(const ByAddress& symbols, const run_file::Launch& launch);
  std::vector<ConstantRead> find_reads(const ByAddress& symbols, const run::Kernel& kernel) const;

  const Run& run_;
  std::vector<Kernel> kernels_;
  std::map<Id, Variable> variables_;
};

// Empty where the launch's constants are not known.
Bytes value_of(const Run& run, Id bank, const run::ConstantSymbol& symbol);
bool is_all_zeros(Bytes bytes);

}  // namespace cudatap::ordering
