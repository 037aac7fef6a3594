// Knows the streams that do nothing but clear memory which has just been allocated.
//
// cuDNN sets up each handle so, and waits for nothing. The memset starts at once, as its stream is
// idle, and the allocation that follows is taken to outlast it.
#pragma once

#include "cmd/ordering/calls.h"

namespace cudatap::ordering {

class SetUpStreams {
 public:
  explicit SetUpStreams(const Run& run)
      : run_(run), threads_(run.threads.size()), has_other_work_(run.streams.size()) {}

  // Takes each step. Returns the stream whose work it outlasts, or kNoId.
  Id take(const Timeline::Step& step, const CallFacts& call);

 private:
  struct Thread {
    // What its latest call allocated, and where its latest clearing went.
    Id fresh = kNoId;
    Id clearing = kNoId;
  };

  const Run& run_;
  std::vector<Thread> threads_;
  std::vector<bool> has_other_work_;
};

}  // namespace cudatap::ordering
