#include "cmd/run_file/address_space.h"

#include <algorithm>

namespace cudatap::run_file {

AddressSpace::Stretches::iterator AddressSpace::split_at(uint64_t address,
                                                         Stretches::iterator next) {
  if (next != stretches_.end() && next->first == address) return next;
  return stretches_.emplace_hint(next, address, std::prev(next)->second);
}

template <class Change>
void AddressSpace::change(const run::Allocation& allocation, Change change_stretch) {
  const auto change_from = [&](uint64_t start) {
    if (start == 0 || allocation.size == 0) return;
    const Owner owner{allocation.id, allocation.size, start + allocation.size};
    history_.push_back({start, owner.end});
    bounds_ = {std::min(bounds_.start, start), std::max(bounds_.end, owner.end)};
    // One search is enough, since all up to the end are visited anyway.
    const auto first = split_at(start, stretches_.lower_bound(start));
    auto last = first;
    while (last != stretches_.end() && last->first < owner.end) ++last;
    last = split_at(owner.end, last);
    for (auto stretch = first; stretch != last;) {
      change_stretch(stretch->second, owner);
      const bool joins = stretch->second == std::prev(stretch)->second;
      stretch = joins ? stretches_.erase(stretch) : std::next(stretch);
    }
  };
  change_from(allocation.address);
  if (allocation.device_address && *allocation.device_address != allocation.address) {
    change_from(*allocation.device_address);
  }
}

void AddressSpace::allocate(const run::Allocation& allocation) {
  // A tensor may fill its segment.
  const bool may_fill = allocation.kind == AllocationKind::tensor;
  change(allocation, [may_fill](Stretch& stretch, const Owner& owner) {
    // An allocation that overlaps the new one without enclosing it is gone: its free went
    // unrecorded, or another thread has yet to record it.
    std::erase_if(stretch.live, [&](const Owner& old) {
      const bool encloses = (old.size > owner.size || may_fill) && old.end >= owner.end &&
                            old.end - old.size <= owner.end - owner.size;
      return !encloses;
    });
    stretch.live.push_back(owner);
    stretch.freed = {};
  });
}

void AddressSpace::free(const run::Allocation& allocation) {
  change(allocation, [](Stretch& stretch, const Owner& owner) {
    if (std::erase(stretch.live, owner) > 0) stretch.freed = owner;
  });
}

std::optional<Pointer> AddressSpace::resolve(uint64_t address, uint32_t at) const {
  if (address < bounds_.start || address > bounds_.end) return std::nullopt;
  const auto here = std::prev(stretches_.upper_bound(address));
  Pointer pointer;
  pointer.at = at & Pointer::kLastPlace;
  pointer.allocation = here->second.owner().id;
  pointer.freed = here->second.live.empty();
  if (here->first == address) {
    const Stretch& before = std::prev(here)->second;
    if (before.owner().end == address && pointer.allocation == kNoId) {
      pointer.allocation = before.owner().id;
      pointer.freed = before.live.empty();
    } else if (before.owner().end == address && !before.live.empty()) {
      pointer.end_of = before.owner().id;
    }
  }
  if (pointer.allocation == kNoId) return std::nullopt;
  return pointer;
}

std::vector<AddressSpace::Span> AddressSpace::spans() const {
  std::vector<Span> spans;
  for (auto here = stretches_.begin(), next = std::next(here); next != stretches_.end();
       here = next++) {
    const Owner& owner = here->second.owner();
    if (owner.id == kNoId) continue;
    spans.push_back(
        {here->first, next->first, owner.end - owner.size, owner.id, here->second.live.empty()});
  }
  return spans;
}

AddressSpace space_at(const Run& run, const Launch& launch) {
  AddressSpace space;
  for (const run::Allocation& allocation : run.allocations) {
    if (run.threads[allocation.thread].process != run.process_of(launch) ||
        run.first_launch_after[allocation.id] > launch.n) {
      continue;
    }
    space.allocate(allocation);
    if (run.first_launch_after_free[allocation.id] <= launch.n) space.free(allocation);
  }
  return space;
}

}  // namespace cudatap::run_file
