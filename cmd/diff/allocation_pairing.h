// Which allocation of run A is which of run B. Ids do not tell: threads race to allocate, and one
// extra allocation shifts all later ones.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::diff {

class AllocationPairing {
 public:
  AllocationPairing(const run_file::Run& a, const run_file::Run& b);

  // Pairs two for good.
  void fix(run::Id a, run::Id b);
  // Given the allocations of two matching processes, does so for the variables of the same name.
  void fix_variables(std::span<const run::Id> a, std::span<const run::Id> b);
  bool is_fixed_in_a(run::Id a) const { return fixed_in_a_[a]; }
  bool is_fixed_in_b(run::Id b) const {
    return in_a_[b] != run_file::kNoId && fixed_in_a_[in_a_[b]];
  }

  // kNoId for one with no partner yet.
  run::Id partner_in_b(run::Id a) const { return in_b_[a]; }
  run::Id partner_in_a(run::Id b) const { return in_a_[b]; }
  run::Id if_paired(run::Id a) const { return in_b_[a] == run_file::kNoId ? run_file::kNoId : a; }

  // Pairs two that have no partner yet. Returns whether they are partners now.
  bool link(run::Id a, run::Id b);
  // Leaves `a`, which may be kNoId, and its partner with none, unless they are paired for good.
  void part(run::Id a);
  // A's side of each link, in order.
  std::span<const run::Id> links() const { return links_; }
  // Undoes all but the first `count` links.
  void unlink_after(size_t count);

  // Count the uses of two allocations in the same place that lie ahead.
  void expect_use(run::Id a, run::Id b);
  void pass_use(run::Id a, run::Id b);
  // Parts two from their partners and pairs them, if more of the uses ahead agree with that. So one
  // wrong buffer at a first use does not make every later use a difference.
  bool relink_if_better(run::Id a, run::Id b);

 private:
  struct Uses {
    run::Id with = run_file::kNoId;
    uint32_t count = 0;
  };

  uint32_t& uses_ahead(run::Id a, run::Id b);

  const run_file::Run& a_;
  const run_file::Run& b_;
  std::vector<run::Id> in_b_;
  std::vector<run::Id> in_a_;
  std::vector<bool> fixed_in_a_;
  std::vector<run::Id> links_;
  // Nearly every allocation meets only one other, so the table of pairs stays small.
  std::vector<Uses> first_uses_;
  std::unordered_map<uint64_t, uint32_t> other_uses_;
};

}  // namespace cudatap::diff
