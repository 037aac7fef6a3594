// Follows a timeline step by step, and knows which work comes before which.
//
// The host's calls count as ordered among themselves, whichever thread makes them, since the run
// does not show the program's locks.
#pragma once

#include <unordered_map>

#include "cmd/ordering/calls.h"
#include "cmd/ordering/set_up_streams.h"
#include "cmd/ordering/streams.h"

namespace cudatap::ordering {

// What to make of a call that may or may not order two things.
enum class Benefit : uint8_t {
  // Only what is sure counts, for saying that work has finished.
  none,
  // All that may order counts, for saying that nothing does.
  of_the_doubt,
};

class Order {
 public:
  // `run` has its timeline, and outlives this.
  Order(const Run& run, Benefit benefit);

  // Call both for each step of a process in turn. Between them, the step's work is the latest in
  // its stream, and the call has not yet returned. It has the position 0 where there is none.
  Point begin(size_t step, const CallFacts& call);
  void end(size_t step, const CallFacts& call);

  const Streams& streams() const { return streams_; }
  // As of the current step.
  const run_file::AddressSpace& space(Id process) const { return processes_[process].space; }

 private:
  struct Mark {
    uint64_t uses = 0;
    Past past;
  };
  // The step after which a wait began, and the wait's own.
  using WaitStart = std::pair<size_t, size_t>;
  struct Process {
    run_file::AddressSpace space;
    // Those that have had work lately, the latest last.
    std::vector<Id> contexts;
    // Those that are still to be used.
    std::unordered_map<uint64_t, Mark> marks;
    // What comes before the events that graphs and launch attributes have recorded.
    Past unseen_marks;
    // Only of waits during which other threads made calls. The first is last.
    std::vector<WaitStart> wait_starts;
    Point graph;
    bool blocks_at_launches = false;
  };
  // What a graph's nodes may do beyond their work.
  struct Reach {
    bool records = false;
    bool waits = false;
    bool signals = false;
    bool awaits = false;
  };

  void look_ahead();
  static void note_busy(Process& process, Id context);
  void begin_graph(Process& process, const Timeline::GraphLaunch& launch, Point work);
  void end_launch(Process& process, const run_file::Launch& launch);
  void end_copy(const Process& process, const run::Copy& copy);
  void end_free(Process& process, const run::Free& free);
  void take_sync(size_t step, const run::Sync& sync);
  Past awaited_by(const run::Sync& wait);
  Past of_device(const Process& process, Id context);
  Past of_mark(const run::Sync& sync);
  void finish(Id stream) { streams_.declare_over(streams_.of_stream(stream)); }

  const Run& run_;
  const Timeline& timeline_;
  const bool doubts_;
  Streams streams_;
  SetUpStreams set_up_streams_{run_};
  std::vector<Process> processes_;
  std::vector<Reach> reaches_;
  // By the step of a wait that has begun.
  std::unordered_map<size_t, Past> awaited_;
};

}  // namespace cudatap::ordering
