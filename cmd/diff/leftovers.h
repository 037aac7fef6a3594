// Tells why a byte that differs is no change. docs/noise.md gives the rules and their reasons.
#pragma once

#include <optional>

#include "cmd/diff/ignored.h"
#include "cmd/run_file/byte_use.h"
#include "cmd/run_file/host_memory.h"
#include "cmd/types/field.h"

namespace cudatap::diff {

// A variable in one launch, with all that tells its data from what was left in it.
struct ReadValue : types::Value {
  run_file::VariableUse use;
  const run_file::HostMemory::OfProcess& host;
};

struct Leftover {
  Reason reason;
  // For an address or a canary, where in the variable its word starts.
  std::optional<uint32_t> word;
};

// Two counterparts. Offsets count from their start, and must lie in both.
class Leftovers {
 public:
  Leftovers(const ReadValue& a, const ReadValue& b) : a_(a), b_(b) {}

  // The most that either launch does with the byte.
  run_file::ByteUse use_of(uint32_t at) const;
  uint32_t count_read(uint32_t at, uint32_t size) const;
  // For a byte that neither reads.
  Reason why_unread(uint32_t at) const;
  // Empty where the byte is data.
  std::optional<Leftover> explain(uint32_t at) const;
  // For a word that has the type of a pointer, and is in no allocation.
  std::optional<Reason> explain_pointer(uint32_t word) const;

 private:
  // What the code and the types tell of a word.
  struct Reading {
    // The bytes up to here are data, though the rest of the word is not.
    uint32_t data = 0;
    // The smallest thing that the rest may consist of.
    uint32_t width = run_file::kAddressSize;
    bool is_direct = true;
  };

  bool is_canary(uint32_t word, uint32_t at) const;
  Reading reading_of(uint32_t word) const;
  bool is_host_address(uint32_t word, uint32_t at) const;

  const ReadValue& a_;
  const ReadValue& b_;
};

// Whether a word is so plainly a leftover that its value should not steer the alignment.
inline bool looks_stale(const run_file::HostMemory::OfProcess& host, uint64_t word) {
  // Linux maps programs, heaps and stacks in the top third of 47 bits.
  constexpr uint64_t kLowest = uint64_t{0x55} << 40;
  constexpr uint64_t kEnd = uint64_t{1} << 47;
  if (word < kLowest) return false;
  return word < kEnd ? host.range_of(word) != nullptr : word == host.canary;
}

}  // namespace cudatap::diff
