#include "cmd/diff/neighbours.h"

#include <algorithm>

namespace cudatap::diff {
namespace {

constexpr uint64_t kClose = 64 << 10;
// On each side of an address.
constexpr int kStartsTried = 8;

uint64_t reach_of(const run::Allocation& allocation) {
  return std::max(kClose, allocation.size);
}

}  // namespace

Neighbours::Neighbours(const run_file::Run& run) : run_(run), starts_(run.processes.size()) {
  for (const run::Allocation& allocation : run.allocations) {
    const auto add = [&](uint64_t start) {
      starts_[run.threads[allocation.thread].process].push_back({start, allocation.id});
      const uint64_t end = start + allocation.size;
      lowest_ = std::min(lowest_, start - std::min(start, reach_of(allocation)));
      highest_ = std::max(highest_, end + std::min(UINT64_MAX - end, reach_of(allocation)));
    };
    add(allocation.address);
    if (allocation.device_address) add(*allocation.device_address);
  }
  for (std::vector<Start>& starts : starts_) std::sort(starts.begin(), starts.end());
}

std::vector<Neighbour> Neighbours::around(const run_file::Launch& launch, uint64_t address) const {
  std::vector<Neighbour> found;
  if (!may_have_any(address) || is_near_null(address)) return found;
  const std::vector<Start>& starts = starts_[run_.process_of(launch)];
  const auto first_at = [&](uint64_t start) {
    return std::lower_bound(starts.begin(), starts.end(), Start{start, 0});
  };
  const auto first_above = [&](uint64_t start) {
    return std::upper_bound(starts.begin(), starts.end(), Start{start, run_file::kNoId});
  };
  // Of those that have had one address, the launch saw the latest before it.
  const auto add_latest = [&](auto first, auto last) {
    last = std::partition_point(first, last, [&](const Start& start) {
      return run_.first_launch_after[start.allocation] <= launch.n;
    });
    if (first == last) return;
    const Start& start = *--last;
    const run::Allocation& allocation = run_.allocations[start.allocation];
    const uint64_t offset = address - start.address;
    const uint64_t gap = address < start.address ? start.address - address
                                                 : offset - std::min(offset, allocation.size);
    if (gap <= reach_of(allocation)) {
      found.push_back({allocation.id, static_cast<int64_t>(offset), gap});
    }
  };
  auto below = first_above(address);
  auto above = below;
  for (int i = 0; i < kStartsTried && below != starts.begin(); ++i) {
    const auto last = below;
    below = first_at(std::prev(last)->address);
    add_latest(below, last);
  }
  for (int i = 0; i < kStartsTried && above != starts.end(); ++i) {
    const auto first = above;
    above = first_above(first->address);
    add_latest(first, above);
  }
  std::sort(found.begin(), found.end(), [](const Neighbour& x, const Neighbour& y) {
    return x.gap != y.gap ? x.gap < y.gap : x.distance < y.distance;
  });
  return found;
}

std::optional<Neighbour> Neighbours::close_to(const run_file::Launch& launch,
                                              uint64_t address) const {
  for (const Neighbour& neighbour : around(launch, address)) {
    // Registered memory lies amid the program's heap or stack.
    if (neighbour.gap <= kClose &&
        run_.allocations[neighbour.allocation].kind != AllocationKind::registered) {
      return neighbour;
    }
  }
  return std::nullopt;
}

}  // namespace cudatap::diff
