// Whether and how a launch reads each byte of its parameters and constants.
#pragma once

#include <span>
#include <vector>

#include "cmd/run_file/known_structs.h"

namespace cudatap::run_file {

struct ByteUse {
  // From the least to the most.
  enum class Way : uint8_t { never, unused_slot, indirect, direct };

  Way way = Way::indirect;
  // Of the narrowest read.
  uint32_t width = 1;

  bool is_read() const { return way >= Way::indirect; }
};

// One argument or constant in one launch. As it starts out, any byte may be read in any way.
struct VariableUse {
  const BankReads* reads = nullptr;
  // By the offsets of `reads`.
  run::Parameter place;
  // What no index reaches, by what is known of the kernel. These two rise.
  std::span<const ByteRange> never_indexed;
  std::span<const ByteRange> unused_slots;

  // `at` counts from the variable's start.
  ByteUse of(uint32_t at) const;
};

// What holds for every launch of a kernel.
class ParameterUse {
 public:
  // `kernel` must outlive this.
  explicit ParameterUse(const run::Kernel& kernel);

  bool has_known_structs() const { return !structs_.empty(); }
  void find_unused_slots(const Launch& launch, std::vector<ByteRange>& unused) const;
  // The result has a view of `unused_slots`.
  VariableUse of(run::Parameter parameter, std::span<const ByteRange> unused_slots = {}) const {
    return {reads_, parameter, never_indexed_, unused_slots};
  }
  // The bytes of the parameters that no launch reads. They rise.
  const std::vector<ByteRange>& never_read() const { return never_read_; }

 private:
  const BankReads* reads_;
  std::vector<KnownStruct> structs_;
  std::vector<ByteRange> never_indexed_;
  std::vector<ByteRange> never_read_;
};

// Whether a pointer in `bank` leads to a constant of the launch's module. The kernel may then read
// any of them as it reads other memory.
bool points_to_constants(const Run& run, const Launch& launch, const Bank& bank);

// Sets Pointer::unread in all launches.
void mark_unread_pointers(Run& run);

}  // namespace cudatap::run_file
