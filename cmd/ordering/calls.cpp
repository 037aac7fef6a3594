#include "cmd/ordering/calls.h"

#include <algorithm>

namespace cudatap::ordering {
namespace {

CallFacts facts_of_transfer(const auto& call) {
  return {call.time, call.thread, call.result == 0 && !call.captured ? call.stream : kNoId,
          call.site.value_or(kNoId)};
}

CallFacts facts_of_free(const Run& run, const run::Free& free) {
  // A graph's own memory is freed by a node.
  const bool runs = free.result == 0 && free.allocation &&
                    run.allocations[*free.allocation].kind != AllocationKind::graph;
  return {free.time, free.thread, runs ? free.stream.value_or(kNoId) : kNoId,
          free.site.value_or(kNoId)};
}

}  // namespace

CallFacts facts_of(const Run& run, const Timeline::Step& step) {
  const Timeline& timeline = *run.timeline;
  switch (step.kind) {
    case Timeline::Kind::launch: {
      const run_file::Launch& launch = *run.find_launch(step.index);
      return {launch.time, launch.thread,
              run_file::was_accepted(run, launch) ? launch.stream : kNoId, launch.site, &launch};
    }
    case Timeline::Kind::allocation: {
      const run::Allocation& made = run.allocations[step.index];
      return {made.time, made.thread,
              made.kind == AllocationKind::async ? made.stream.value_or(kNoId) : kNoId,
              made.site.value_or(kNoId)};
    }
    case Timeline::Kind::free:
      return facts_of_free(run, timeline.frees[step.index]);
    case Timeline::Kind::map_change:
      return {timeline.map_changes[step.index].time, timeline.map_changes[step.index].thread};
    case Timeline::Kind::copy:
      return facts_of_transfer(timeline.copies[step.index]);
    case Timeline::Kind::memset:
      return facts_of_transfer(timeline.memsets[step.index]);
    case Timeline::Kind::sync:
      return {timeline.syncs[step.index].time, timeline.syncs[step.index].thread.value_or(kNoId)};
    case Timeline::Kind::capture: {
      const run::Capture& capture = timeline.captures[step.index];
      return {capture.time, capture.thread, kNoId, capture.site.value_or(kNoId)};
    }
    case Timeline::Kind::graph_launch: {
      const Timeline::GraphLaunch& launch = timeline.graph_launches[step.index];
      const bool runs = run_file::was_accepted(run, launch.stream, launch.time, launch.result);
      return {launch.time, launch.thread, runs ? launch.stream : kNoId};
    }
  }
  return {};
}

Residence residence_of(const Run& run, const run_file::AddressSpace& space,
                       const run::CopySide& side) {
  if (side.memory == MemoryKind::array) return Residence::device;
  const std::optional<run_file::Pointer> target = space.resolve(side.address, 0);
  if (!target || target->freed != 0 ||
      run.offset_in(target->allocation, side.address) == run.allocations[target->allocation].size) {
    return side.memory == MemoryKind::device ? Residence::device : Residence::pageable;
  }
  switch (run.allocations[target->allocation].kind) {
    case AllocationKind::pinned:
    case AllocationKind::registered:
      return Residence::pinned;
    case AllocationKind::managed:
      return Residence::managed;
    default:
      return Residence::device;
  }
}

bool lacks_launches(const Run& run) {
  return run.launches_seen() > run.launches.size() ||
         std::ranges::count(run.end.gaps, "missed", &run::Gap::kind) != 0;
}

}  // namespace cudatap::ordering
