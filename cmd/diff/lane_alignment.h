// Pairs the launches of a lane of run A with those of a lane of run B.
#pragma once

#include <vector>

#include "cmd/diff/allocation_pairing.h"
#include "cmd/diff/leniency.h"
#include "cmd/diff/side.h"

namespace cudatap::diff {

enum class Role : uint8_t {
  ordinary,
  // The first of its kind among the trials of an autotuner.
  trial,
  // The launches from here on were taken out of their lanes, and have no counterpart. First, the
  // other trials, where the runs made them in other numbers, or in another order.
  spare_trial,
  unordered_trial,
  // The same, where a baseline has seen that.
  varying_trial,
  // Of a kernel that an ignore file names.
  ignored
};

// Indices into each run's launches. One is kNoId where a launch has no counterpart.
struct Step {
  uint32_t a = kNoId;
  uint32_t b = kNoId;
  Role role = Role::ordinary;
  // A trial of the kernel that its tuning is known by.
  bool is_marker = false;

  bool is_pair() const { return a != kNoId && b != kNoId; }
  bool is_set_aside() const { return role > Role::trial; }
};

class LaneAligner {
 public:
  LaneAligner(const Side& a, const Side& b, const AllocationPairing& pairing);

  bool have_same_content(const Lane& a, const Lane& b) const;
  // For all launches of two processes. A tuner may use a stream that the other run lacks, and any
  // thread of a pool, so what a baseline excuses anyway goes before streams and threads are
  // matched.
  void take_out_varying_trials(Lane& a, Lane& b, std::vector<Step>& steps) const;
  // Appends to `steps`. Launches past the point where the other recording stopped get none.
  void align(const Lane& a, const Lane& b, std::vector<Step>& steps);

 private:
  void take_out_ignored(Lane& a, Lane& b, std::vector<Step>& steps) const;
  bool pair_if_same(const Lane& a, const Lane& b, std::vector<Step>& steps) const;
  void label_allocations(const Lane& a, const Lane& b);

  const Side& a_;
  const Side& b_;
  const AllocationPairing& pairing_;
  // By allocation: equal for two that probably belong together, and 0 where nothing tells.
  std::vector<uint64_t> labels_a_;
  std::vector<uint64_t> labels_b_;
  // By kernel, where an ignore file or a baseline says anything of it.
  std::vector<Leniency> leniency_a_;
  std::vector<Leniency> leniency_b_;
};

// After trials, the numbers of the two runs lie far apart, and do not tell where a launch with no
// counterpart belongs. This moves each before the pairs that come after it in its own run.
void put_lone_steps_in_place(std::vector<Step>& steps);

// Calls `visit(allocation in A, allocation in B)` for the pointers at the same place in the
// arguments of two launches of one kernel.
template <class Visit>
void for_each_pointer_pair(const Side& a, const Side& b, Step step, Visit visit) {
  if (!step.is_pair() || a.kernel_key(a.launch(step.a)) != b.kernel_key(b.launch(step.b))) return;
  const auto others = b.launch(step.b).params().pointers;
  auto other = others.begin();
  for (const run_file::Pointer& pointer : a.launch(step.a).params().pointers) {
    while (other != others.end() && other->at < pointer.at) ++other;
    if (other != others.end() && other->at == pointer.at && !(pointer.unread && other->unread)) {
      visit(pointer.allocation, other->allocation);
    }
  }
}

}  // namespace cudatap::diff
