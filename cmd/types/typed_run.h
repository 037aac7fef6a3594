// A run with the names and types of its arguments and constants. Every source of types feeds in
// here; `show` and `diff` see only Variables.
#pragma once

#include <string>
#include <vector>

#include "cmd/run_file/run.h"
#include "cmd/types/type.h"

namespace cudatap::types {

// An argument or a `__constant__` symbol: a place in a bank, and its type.
struct Variable {
  // A constant's readable name. Arguments have none.
  std::string name;
  uint32_t offset = 0;
  uint32_t size = 0;
  Type type;
  // Places in it that are known to hold addresses, in order.
  std::vector<uint32_t> address_offsets;

  Bytes bytes_in(const run_file::Bank& bank) const { return bank.bytes.subspan(offset, size); }
  // Whether a word starts at `at` that may be an address. An integer may; a double may not.
  bool may_point_at(uint32_t at) const {
    return (offset + at) % run_file::kAddressSize == 0 &&
           uint64_t{at} + run_file::kAddressSize <= size && type.encoding != Encoding::float64;
  }
  // Whether that word is an address for certain, wherever it points.
  bool holds_address_at(uint32_t at) const;
  std::span<const run_file::Pointer> pointers_in(const run_file::Bank& bank) const;
  const run_file::Pointer* pointer_at(const run_file::Bank& bank, uint32_t at) const {
    return may_point_at(at) ? bank.pointer_at(offset + at) : nullptr;
  }
};

class TypedRun {
 public:
  // `run` must outlive this.
  explicit TypedRun(const run_file::Run& run);

  const run_file::Run& run() const { return run_; }
  const std::string& kernel_name(run::Id kernel) const { return kernel_names_[kernel]; }
  // Empty also where the kernel's layout is unknown.
  const std::vector<Variable>& arguments(run::Id kernel) const { return arguments_[kernel]; }
  // In the order of the module's symbols.
  const std::vector<Variable>& constants(run::Id module) const { return constants_[module]; }

 private:
  const run_file::Run& run_;
  std::vector<std::string> kernel_names_;
  std::vector<std::vector<Variable>> arguments_;
  std::vector<std::vector<Variable>> constants_;
};

}  // namespace cudatap::types
