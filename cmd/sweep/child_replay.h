// Replays a launch with another cubin in a process of its own, so that a fault ends only that.
#pragma once

#include <string>
#include <vector>

#include "cmd/diff/comparison.h"
#include "cmd/records/records.h"

namespace cudatap::sweep {

using diff::Verdict;

struct DifferingBuffer {
  std::string name;
  uint64_t differing = 0;
  uint64_t elements = 0;
  // Of its largest error, where it has floats.
  std::optional<uint64_t> ulps;
};

// What `replay --json` says. Its texts are fit for a terminal.
struct ChildReport {
  Verdict verdict = Verdict::unknown;
  std::string reason;
  // False if it was refused.
  bool has_run = false;
  // False if --repeat gave several outcomes.
  bool repeats_itself = true;
  // Empty if it did not end.
  run::Result result;
  // The digest of all memory afterwards, or empty.
  std::string outputs;
  std::vector<DifferingBuffer> buffers;
  // Elements that differ within the tolerance.
  uint64_t tolerated = 0;
  // Other than that of the code.
  std::vector<std::string> changes;
  std::vector<std::string> notes;
  // All of it, with those changes. Empty if it printed none.
  std::string json;
};

// What the child prints is kept beside `cubin`. Throws Error if it gives no report, and
// Interrupted.
ChildReport replay_in_child(const std::vector<std::string>& replay_words, const std::string& cubin,
                            const std::string& kernel);

}  // namespace cudatap::sweep
