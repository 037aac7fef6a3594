#include "cmd/check/memory_state.h"

#include "cmd/run_file/graphs.h"
#include "cmd/run_file/host_memory.h"

namespace cudatap::check {
namespace {

using run_file::kNoId;
using run_file::Launch;
using run_file::Pointer;
using run_file::Timeline;

// Empty for a run that does not tell.
std::optional<bool> reaches_pageable_memory(const run_file::Run& run, const Launch& launch) {
  const std::map<run::Id, bool>& known = run_file::limits_of(run).pageable_memory_access;
  const auto found = known.find(run.module_of(launch).context);
  return found != known.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

MemoryState::MemoryState(const run_file::Run& run)
    : run_(run),
      limits_(run_file::limits_of(run)),
      processes_(run.processes.size()),
      frees_(run.allocations.size()),
      segments_(run.allocations.size()),
      is_graph_pool_(run.allocations.size()) {}

void MemoryState::advance(size_t step) {
  const auto& changes = limits_.access_changes;
  for (; next_access_ < changes.size() && changes[next_access_].step <= step; ++next_access_) {
    change(changes[next_access_].access);
    ++version_;
  }
  const Timeline& timeline = *run_.timeline;
  const Timeline::Step& now = timeline.steps[step];
  OfProcess& process = processes_[now.process];
  if (now.kind == Timeline::Kind::allocation) {
    allocate(run_.allocations[now.index], process);
  } else if (now.kind == Timeline::Kind::free) {
    const run::Free& free = timeline.frees[now.index];
    if (!free.allocation || free.result != 0) return;
    frees_[*free.allocation] = &free;
  } else if (now.kind == Timeline::Kind::map_change) {
    const run::MapChange& map = timeline.map_changes[now.index];
    process.backing.set(map.address, map.size, map.mapped ? Backing::mapped : Backing::unmapped);
    for (auto& [device, ranges] : process.granted) ranges.set(map.address, map.size, false);
  } else {
    return;
  }
  ++version_;
}

void MemoryState::allocate(const run::Allocation& allocation, OfProcess& process) {
  process.owners.set(allocation.address, allocation.size, allocation.id);
  run::Id& segment = segments_[allocation.id] = allocation.id;
  if (allocation.kind != AllocationKind::tensor) {
    process.segments.set(allocation.address, allocation.size, allocation.id);
    const bool is_reserved = allocation.kind == AllocationKind::reserved;
    process.backing.set(allocation.address, allocation.size,
                        is_reserved ? Backing::unmapped : Backing::not_reserved);
  } else if (const run::Id around = process.segments.at(allocation.address); around != kNoId) {
    segment = around;
    if (run_file::belongs_to_a_graph(run_, allocation.id)) is_graph_pool_[segment] = true;
  }
}

void MemoryState::change(const run::Access& access) {
  OfProcess& process = processes_[run_.threads[access.thread].process];
  if (access.kind == AccessKind::range) {
    process.granted[access.device].set(access.address, access.size, access.granted);
  } else if (access.kind == AccessKind::pool) {
    // Which pool an allocation is from is not known, so no access counts as ended.
    if (access.granted) process.pool_users.insert(access.device);
  } else if (access.granted) {
    process.peers.emplace(access.device, access.peer);
  } else {
    process.peers.erase({access.device, access.peer});
  }
}

// PyTorch keeps a graph's pool to itself, and goes on using the blocks that it has given back.
bool MemoryState::is_in_live_graph_pool(run::Id tensor) const {
  return is_graph_pool_[segments_[tensor]] && frees_[segments_[tensor]] == nullptr;
}

std::optional<Flaw> MemoryState::flaw_of_freed(const Launch& launch, uint64_t address,
                                               const Pointer& pointer) const {
  run::Id freed = pointer.freed != 0 ? pointer.allocation : kNoId;
  // To the reader, a tensor that was given back is a place in its segment again.
  const run::Id owner = last_owner(run_.process_of(launch), address);
  if (owner != kNoId && segments_[owner] == pointer.allocation && frees_[owner] != nullptr) {
    const bool is_node = launch.node != kNoId;
    if (!is_node || frees_[owner]->time <=
                        run_.graphs->settings[run_.graphs->nodes[launch.node].setting].time) {
      freed = owner;
    }
  }
  if (freed == kNoId || is_in_live_graph_pool(freed)) return std::nullopt;
  const AllocationKind kind = run_.allocations[freed].kind;
  // A graph allocates its own memory anew in each replay.
  if (kind == AllocationKind::graph) return std::nullopt;
  if (kind == AllocationKind::registered && reaches_pageable_memory(run_, launch) == true) {
    return std::nullopt;
  }
  return Flaw{Flaw::Kind::freed, freed, true};
}

std::optional<Flaw> MemoryState::flaw_of_reach(const Launch& launch, uint64_t address,
                                               const Pointer& pointer) const {
  const OfProcess& process = processes_[run_.process_of(launch)];
  const run::Allocation& segment = run_.allocations[segments_[pointer.allocation]];
  const std::optional<int32_t> device = run_.context_of(launch).device;
  // Only a run that has this has the changes of access too.
  const bool knows_access = device && reaches_pageable_memory(run_, launch).has_value();
  if (segment.kind == AllocationKind::reserved) {
    // The byte before tells whether it is the end of what can be reached.
    const uint64_t before = address - (address > segment.address ? 1 : 0);
    const uint64_t here = address - (address == segment.address + segment.size ? 1 : 0);
    if (process.backing.at(here) != Backing::mapped &&
        process.backing.at(before) != Backing::mapped) {
      // A kernel may be given the start of a sparse range.
      const bool is_sparse = process.backing.after(here) == Backing::mapped;
      return Flaw{Flaw::Kind::unmapped, segment.id, false, is_sparse};
    }
    const auto granted = knows_access ? process.granted.find(*device) : process.granted.end();
    const bool has_access = granted != process.granted.end() &&
                            (granted->second.at(here) || granted->second.at(before));
    if (!knows_access || has_access) return std::nullopt;
    return Flaw{Flaw::Kind::no_access, segment.id};
  }
  const std::optional<int32_t> home = run_.contexts[segment.context].device;
  if (!knows_access || !home || home == device) return std::nullopt;
  if (segment.kind == AllocationKind::async) {
    // The pool need not be that of the stream's device.
    if (process.pool_users.contains(*device)) return std::nullopt;
    return Flaw{Flaw::Kind::other_device, pointer.allocation, false, true};
  }
  const bool is_on_device = segment.kind == AllocationKind::device ||
                            segment.kind == AllocationKind::pitched ||
                            segment.kind == AllocationKind::symbol;
  if (!is_on_device || process.peers.contains({*device, *home})) return std::nullopt;
  // A `__managed__` variable is a symbol too.
  return Flaw{Flaw::Kind::other_device, pointer.allocation, false,
              segment.kind == AllocationKind::symbol};
}

std::optional<Flaw> MemoryState::flaw_at(const Launch& launch, uint64_t address,
                                         const Pointer* pointer) const {
  if (pointer != nullptr) {
    if (const auto freed = flaw_of_freed(launch, address, *pointer)) return freed;
    return pointer->freed != 0 ? std::nullopt : flaw_of_reach(launch, address, *pointer);
  }
  const bool is_host = run_file::host_memory_of(run_, launch).range_of(address) != nullptr;
  if (reaches_pageable_memory(run_, launch) == true) {
    return is_host ? std::nullopt : std::optional(Flaw{Flaw::Kind::unknown});
  }
  return Flaw{is_host ? Flaw::Kind::host : Flaw::Kind::unknown};
}

}  // namespace cudatap::check
