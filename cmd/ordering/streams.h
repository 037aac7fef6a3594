// What the next work in each stream comes after, by the rules of CUDA's streams.
#pragma once

#include "cmd/ordering/clock.h"

namespace cudatap::ordering {

// All the work that comes before some moment on the GPU.
struct Past {
  Clock clock;
  // The latest wait in it for something that the run does not show, such as a value in memory.
  Point blind_wait;
};

class Streams {
 public:
  // With `blocking_are_one`, there may be unseen work in the legacy stream between any two calls.
  Streams(const run_file::Run& run, bool blocking_are_one);

  // Puts work into the stream.
  void submit(Point work);
  // The same for a wait.
  void submit_wait(Point wait, const Past& awaited);
  // Each stream of the context waits.
  void hold_context(Id context, const Past& awaited);

  // All that has been submitted, and what that comes after.
  Past of_stream(Id stream);
  Past of_context(Id context);
  // What the stream's latest work comes after. Ask before of_stream, which adds that work.
  Past before_latest(Id stream) const;

  void add(Past& past, const Past& other) const;
  void declare_over(const Past& past) { clocks_.declare_over(past.clock); }
  bool is_over(Point work) const { return clocks_.is_over(work); }

  // These tell of the latest work in `stream`.
  bool comes_before(Point work, Id stream) const;
  bool waits_blindly(Id stream) const { return !is_over(streams_[stream].before.blind_wait); }

 private:
  // A growing set of streams' work. It is brought up to date when it is asked for.
  struct Group {
    Past past;
    std::vector<Id> changed;
  };
  struct Stream {
    Past before;
    uint64_t previous = 0;
    uint64_t latest = 0;
    uint64_t seen_version = 0;
    bool changed_in_all = false;
    bool changed_in_blocking = false;
  };
  struct Context {
    Group all;
    Group blocking;
    // What every blocking stream comes after, and what every stream does. `version` rises when one
    // of them changes.
    Past legacy;
    Past floor;
    uint64_t version = 0;
    // It has had work since `legacy` was made.
    Id changed_legacy = kNoId;
  };

  bool acts_as_legacy(Id stream) const;
  Past own_past(Id stream);
  const Past& updated(Group& group, bool Stream::*flag);

  const run_file::Run& run_;
  bool blocking_are_one_;
  Clocks clocks_;
  std::vector<Stream> streams_;
  std::vector<Context> contexts_;
};

}  // namespace cudatap::ordering
