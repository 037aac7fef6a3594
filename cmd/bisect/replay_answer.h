// Reads what `replay --json` prints.
#pragma once

#include "cmd/bisect/report.h"

namespace cudatap::bisect {

struct ReplayAnswer {
  diff::Verdict verdict = diff::Verdict::unknown;
  std::string reason;
  run::Result result;
  run::Result recorded_result;
  std::vector<DifferingBuffer> buffers;
  std::vector<std::string> notes;
  uint64_t outcomes = 1;
};

// Throws Error if it is no such answer.
ReplayAnswer read_replay_answer(std::string_view text);

}  // namespace cudatap::bisect
