#include "cmd/ordering/order.h"

#include <algorithm>

#include "cmd/run_file/graphs.h"

namespace cudatap::ordering {
namespace {

// CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT and CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT.
bool records_an_event(const run::Attribute& attribute) {
  return attribute.id == 7 || attribute.id == 12;
}

}  // namespace

Order::Order(const Run& run, Benefit benefit)
    : run_(run),
      timeline_(*run.timeline),
      doubts_(benefit == Benefit::of_the_doubt),
      streams_(run, doubts_ && lacks_launches(run)),
      processes_(run.processes.size()) {
  for (const run::Process& process : run.processes) {
    processes_[process.id].blocks_at_launches = run_file::has_blocking_launches(process);
  }
  for (size_t i = 0; run.graphs && i < run.graphs->all.size(); ++i) {
    Reach& reach = reaches_.emplace_back();
    for (const run::GraphNode& node : run.graphs->all[i].nodes) {
      const bool may_do_both =
          node.kind == NodeKind::memory_operations || node.kind == NodeKind::unknown;
      reach.records |= node.kind == NodeKind::record_event;
      reach.waits |= node.kind == NodeKind::wait_event;
      reach.signals |=
          may_do_both || node.kind == NodeKind::host || node.kind == NodeKind::signal_semaphores;
      reach.awaits |= may_do_both || node.kind == NodeKind::wait_semaphores;
    }
  }
  look_ahead();
}

// A wait covers its own thread's calls, and those that others had made when it began.
void Order::look_ahead() {
  using TimedStep = std::pair<uint64_t, size_t>;
  std::vector<std::vector<TimedStep>> so_far(processes_.size());
  std::vector<size_t> latest_of_thread(run_.threads.size());
  for (size_t i = 0; i < timeline_.steps.size(); ++i) {
    const Timeline::Step& step = timeline_.steps[i];
    const CallFacts call = facts_of(run_, step);
    std::vector<TimedStep>& earlier = so_far[step.process];
    if (step.kind == Timeline::Kind::sync) {
      const run::Sync& sync = timeline_.syncs[step.index];
      Process& process = processes_[step.process];
      if (sync.mark && sync.call != SyncCall::record_event) ++process.marks[*sync.mark].uses;
      const bool is_wait =
          sync.call == SyncCall::stream_finished || sync.call == SyncCall::context_finished;
      if (is_wait && sync.began && !earlier.empty() && earlier.back().first > *sync.began) {
        auto after = std::ranges::upper_bound(earlier, *sync.began, {}, &TimedStep::first);
        size_t start = (after == earlier.begin() ? after : after - 1)->second;
        if (sync.thread) start = std::max(start, latest_of_thread[*sync.thread]);
        process.wait_starts.emplace_back(start, i);
      }
    }
    earlier.emplace_back(call.time, i);
    if (call.thread != kNoId) latest_of_thread[call.thread] = i;
  }
  for (Process& process : processes_) std::ranges::sort(process.wait_starts, std::greater());
}

Point Order::begin(size_t step, const CallFacts& call) {
  const Timeline::Step& own = timeline_.steps[step];
  Process& process = processes_[own.process];
  if (own.kind == Timeline::Kind::allocation) {
    process.space.allocate(run_.allocations[own.index]);
    process.space.forget_history();
  }
  if (call.stream == kNoId) return {};
  note_busy(process, run_.streams[call.stream].context);
  // A graph's nodes are one piece of work.
  if (call.launch != nullptr && call.launch->node != kNoId) return process.graph;
  const Point work{call.stream, step + 1};
  streams_.submit(work);
  if (own.kind == Timeline::Kind::graph_launch) {
    begin_graph(process, timeline_.graph_launches[own.index], work);
  }
  return work;
}

void Order::note_busy(Process& process, Id context) {
  // A program may reset its device over and over, but has few contexts at a time.
  constexpr size_t kMostContexts = 64;
  std::vector<Id>& busy = process.contexts;
  if (!busy.empty() && busy.back() == context) return;
  std::erase(busy, context);
  if (busy.size() == kMostContexts) busy.erase(busy.begin());
  busy.push_back(context);
}

void Order::begin_graph(Process& process, const Timeline::GraphLaunch& launch, Point work) {
  process.graph = work;
  if (!doubts_) return;
  const Reach reach = launch.graph != kNoId ? reaches_[launch.graph] : Reach{true, true, true};
  if (reach.waits) {
    for (const Id context : process.contexts) {
      streams_.submit_wait(work, streams_.of_context(context));
    }
  }
  if (reach.awaits) streams_.submit_wait(work, {.blind_wait = work});
  if (reach.records) streams_.add(process.unseen_marks, streams_.of_stream(work.stream));
  if (reach.signals || process.blocks_at_launches) finish(work.stream);
}

void Order::end(size_t step, const CallFacts& call) {
  const Timeline::Step& own = timeline_.steps[step];
  Process& process = processes_[own.process];
  if (own.kind == Timeline::Kind::sync) take_sync(step, timeline_.syncs[own.index]);
  if (own.kind == Timeline::Kind::free) end_free(process, timeline_.frees[own.index]);
  if (const Id idle = set_up_streams_.take(own, call); doubts_ && idle != kNoId) finish(idle);
  if (call.stream != kNoId) {
    if (call.launch != nullptr) end_launch(process, *call.launch);
    if (own.kind == Timeline::Kind::copy) end_copy(process, timeline_.copies[own.index]);
    if (own.kind == Timeline::Kind::memset && !timeline_.memsets[own.index].async) {
      const run::CopySide target{MemoryKind::device, timeline_.memsets[own.index].address};
      if (residence_of(run_, process.space, target) != Residence::device) finish(call.stream);
    }
  }
  for (; !process.wait_starts.empty() && process.wait_starts.back().first <= step;
       process.wait_starts.pop_back()) {
    const size_t wait = process.wait_starts.back().second;
    awaited_[wait] = awaited_by(timeline_.syncs[timeline_.steps[wait].index]);
  }
}

void Order::end_launch(Process& process, const run_file::Launch& launch) {
  if (launch.node != kNoId) return;
  if (process.blocks_at_launches && launch.result == 0) finish(launch.stream);
  if (doubts_ && std::ranges::any_of(run_.details[launch.details].attributes, records_an_event)) {
    streams_.add(process.unseen_marks, streams_.of_stream(launch.stream));
  }
}

// By "API synchronization behavior" in the driver's manual.
void Order::end_copy(const Process& process, const run::Copy& copy) {
  const Residence to = residence_of(run_, process.space, copy.to);
  const Residence from = residence_of(run_, process.space, copy.from);
  const bool has_managed = to == Residence::managed || from == Residence::managed;
  const bool is_on_host = !has_managed && to != Residence::device && from != Residence::device;
  if (copy.width == 0) return;
  if (copy.async ? to == Residence::pageable || (doubts_ && is_on_host)
                 : (has_managed ? doubts_ : to != Residence::device || from == Residence::pinned)) {
    finish(copy.stream);
  } else if (!copy.async && from == Residence::pageable && doubts_) {
    // It waits for the stream, and returns while its own bytes may be on their way.
    streams_.declare_over(streams_.before_latest(copy.stream));
  }
}

void Order::end_free(Process& process, const run::Free& free) {
  if (free.result != 0 || !free.allocation) return;
  const run::Allocation& freed = run_.allocations[*free.allocation];
  process.space.free(freed);
  process.space.forget_history();
  if (free.stream || free.implicit) return;
  const bool waits = freed.kind == AllocationKind::device || freed.kind == AllocationKind::pitched;
  const bool may_wait = freed.kind != AllocationKind::tensor && freed.kind != AllocationKind::async;
  if (doubts_ ? may_wait : waits) streams_.declare_over(of_device(process, freed.context));
}

// A green context has an id of its own, but a wait for its primary context covers it.
Past Order::of_device(const Process& process, Id context) {
  Past past = streams_.of_context(context);
  if (!doubts_) return past;
  for (const Id other : process.contexts) {
    if (run_.contexts[other].device == run_.contexts[context].device) {
      streams_.add(past, streams_.of_context(other));
    }
  }
  return past;
}

Past Order::awaited_by(const run::Sync& wait) {
  return wait.stream ? streams_.of_stream(*wait.stream)
                     : of_device(processes_[wait.process], *wait.context);
}

Past Order::of_mark(const run::Sync& sync) {
  Process& process = processes_[sync.process];
  Past past = process.unseen_marks;
  if (!sync.mark) return past;
  Mark& mark = process.marks[*sync.mark];
  // Another process may have recorded the event since.
  if (doubts_ || !sync.shared) streams_.add(past, mark.past);
  if (--mark.uses == 0) process.marks.erase(*sync.mark);
  return past;
}

void Order::take_sync(size_t step, const run::Sync& sync) {
  const Point here{sync.stream.value_or(0), step + 1};
  switch (sync.call) {
    case SyncCall::record_event: {
      if (sync.stream) streams_.submit(here);
      auto& marks = processes_[sync.process].marks;
      if (const auto mark = marks.find(*sync.mark); mark != marks.end()) {
        mark->second.past = awaited_by(sync);
      }
      if (sync.shared && doubts_) streams_.declare_over(awaited_by(sync));
      return;
    }
    case SyncCall::wait_event:
      return sync.stream ? streams_.submit_wait(here, of_mark(sync))
                         : streams_.hold_context(*sync.context, of_mark(sync));
    case SyncCall::event_finished:
      return streams_.declare_over(of_mark(sync));
    case SyncCall::stream_finished:
    case SyncCall::context_finished: {
      const auto begun = awaited_.extract(step);
      return streams_.declare_over(begun ? begun.mapped() : awaited_by(sync));
    }
    case SyncCall::host_function:
    case SyncCall::signal:
      streams_.submit(here);
      // The run does not show when the host, or another stream, learns of it.
      if (doubts_) finish(here.stream);
      return;
    case SyncCall::await:
      return streams_.submit_wait(here, {.blind_wait = here});
  }
}

}  // namespace cudatap::ordering
