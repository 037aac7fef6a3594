// Compares an argument or a constant of run A with its counterpart: pointers as allocation +
// offset, and the rest bit for bit, but for padding and leftovers.
#pragma once

#include <vector>

#include "cmd/diff/allocation_pairing.h"
#include "cmd/diff/ignored.h"
#include "cmd/diff/leftovers.h"
#include "cmd/diff/mismatch.h"
#include "cmd/diff/side.h"
#include "cmd/diff/tolerance.h"
#include "cmd/types/field.h"

namespace cudatap::diff {

struct Findings {
  Mismatches mismatches;
  uint64_t pointers_matched = 0;
  uint64_t addresses_not_compared = 0;
  Ignored ignored;
  // Bits differ that are padding by a borrowed type, which may not be the right one.
  bool has_doubtful_padding = false;
  // The launches ran other code, which was let pass. So their results may differ.
  bool has_excused_code = false;
};

class ValueComparer {
 public:
  using Value = ReadValue;
  struct Address {
    uint64_t word;
    const run_file::Pointer* pointer;
  };

  ValueComparer(const Side& a, const Side& b, AllocationPairing& pairing, const Options& options)
      : a_(a.run()),
        b_(b.run()),
        near_a_(a.neighbours()),
        near_b_(b.neighbours()),
        flow_a_(a.pool_flow()),
        flow_b_(b.pool_flow()),
        pairing_(pairing),
        options_(options) {}

  // The launches whose values come next.
  void start(const run_file::Launch& a, const run_file::Launch& b) {
    launch_a_ = &a;
    launch_b_ = &b;
  }
  // `place` names the variable in the mismatches that these add.
  void compare(const Value& a, const Value& b, Mismatch place, Findings& findings);
  void compare(Address a, Address b, Mismatch place, Findings& findings);

  // Rises whenever allocations change partners, which outdates earlier findings.
  uint64_t relinks() const { return relinks_; }

 private:
  // How two words that may be addresses compare.
  enum class Outcome : uint8_t { same, matched, in_no_allocation, different };

  Outcome compare_addresses(Address a, Address b, types::WordKind kind, Mismatch& place);
  bool could_be_same_place(Address a, Address b) const;
  bool is_moved_block(Address a, Address b) const;
  void compare_words(const Value& a, const Value& b, uint32_t at, Mismatch place,
                     Findings& findings);
  bool point_alike(Address a, Address b);
  bool stray_alike(uint64_t a, uint64_t b);
  bool is_telling(uint64_t a, uint64_t b) const;
  void add_stray_places(const Value& a, const Value& b, uint32_t size);

  const run_file::Run& a_;
  const run_file::Run& b_;
  const Neighbours& near_a_;
  const Neighbours& near_b_;
  const PoolFlow& flow_a_;
  const PoolFlow& flow_b_;
  AllocationPairing& pairing_;
  Options options_;
  const run_file::Launch* launch_a_ = nullptr;
  const run_file::Launch* launch_b_ = nullptr;
  uint64_t relinks_ = 0;
  std::vector<uint32_t> address_places_;
};

}  // namespace cudatap::diff
