// Keeps other threads' work from coming between the nodes of a graph that is run node by node. The
// driver queues a graph as one piece, and graphs that share a stream may share scratch memory.
#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "interposer/state/contexts.h"

namespace cudatap {

class StreamTurns {
 public:
  // A call that queues work. It waits while a turn that is alone has a stream in order with its
  // own.
  class Turn {
   public:
    // One that `wants_to_be_alone` also waits for the calls that are under way. Those may be
    // waiting for the GPU, and that for this thread, so it gives up after a while.
    [[gnu::noinline]] Turn(StreamTurns& turns, const StreamRef& stream,
                           bool wants_to_be_alone = false);
    [[gnu::noinline]] ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    bool is_alone() const { return is_alone_; }

   private:
    bool meets_another(bool only_one_alone) const;

    StreamTurns& turns_;
    StreamRef stream_;
    bool is_alone_;
  };

  explicit StreamTurns(const Driver& driver) : driver_(driver) {}

 private:
  bool are_in_order(const StreamRef& one, const StreamRef& other) const;

  const Driver& driver_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<const Turn*> under_way_;
};

}  // namespace cudatap
