// What captured code allocates has one address in every replay, where eager code gets a new buffer
// each time. So between a graph and eager launches such a buffer pairs anew in each replay.
#pragma once

#include <unordered_map>

#include "cmd/diff/lane_alignment.h"

namespace cudatap::diff {

class GraphBuffers {
 public:
  GraphBuffers(const Side& a, const Side& b, AllocationPairing& pairing)
      : a_{a, true}, b_{b, false}, pairing_(pairing) {}

  // Call it for each step, before its pointers are paired.
  void enter(Step step) {
    if (a_.side.run().graphs || b_.side.run().graphs) renew(step);
  }

 private:
  struct Uses {
    const Side& side;
    bool is_a;
    // By allocation that is made anew: the number of the replay that used it last.
    std::unordered_map<Id, uint64_t> replays;
    // By allocation: the last launch that points to it. Filled when it is first needed.
    std::vector<uint64_t> last;
  };

  void renew(Step step);
  void renew(Uses& graph, const run_file::Launch& node, Id own, Id eager);
  static bool has_retired(Uses& graph, Id allocation, const run_file::Launch& node);

  Uses a_;
  Uses b_;
  AllocationPairing& pairing_;
};

}  // namespace cudatap::diff
