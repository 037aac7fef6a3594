#include "cmd/crash_watch/rescue_plan.h"

#include <map>

#include "cmd/faults/unfinished.h"
#include "cmd/ordering/in_flight.h"
#include "cmd/run_file/address_space.h"
#include "cmd/run_file/timeline.h"

namespace cudatap {
namespace {

using run_file::kNoId;
using run_file::Run;
using Range = run_file::AddressSpace::Range;

// Disjoint ranges, by their starts.
class Ranges {
 public:
  void add(Range range) {
    remove(range);
    if (range.start < range.end) ends_.emplace(range.start, range.end);
  }

  void remove(Range range) {
    for (const Range& part : within(range)) {
      const auto holder = std::prev(ends_.upper_bound(part.start));
      const uint64_t end = std::exchange(holder->second, part.start);
      if (holder->first == part.start) ends_.erase(holder);
      if (part.end < end) ends_.emplace(part.end, end);
    }
  }

  std::vector<Range> within(Range range) const {
    std::vector<Range> parts;
    auto each = ends_.upper_bound(range.start);
    if (each != ends_.begin()) --each;
    for (; each != ends_.end() && each->first < range.end; ++each) {
      const Range part{std::max(each->first, range.start), std::min(each->second, range.end)};
      if (part.start < part.end) parts.push_back(part);
    }
    return parts;
  }

 private:
  std::map<uint64_t, uint64_t> ends_;
};

class Planner {
 public:
  Planner(const Run& run, run::Id process, uint64_t room)
      : run_(run), process_(process), room_(room) {
    for (const run::Allocation& allocation : run.allocations) {
      if (run.threads[allocation.thread].process != process) continue;
      // One that was freed in a stream is still there for the launches before that.
      if (is_live(allocation) || allocation.kind == AllocationKind::async) add_memory(allocation);
    }
    for (const run::MapChange& change : run.timeline->map_changes) {
      if (run.threads[change.thread].process != process) continue;
      const Range range{change.address, change.address + change.size};
      change.mapped ? unsaved_.add(range) : unsaved_.remove(range);
    }
  }

  // Small buffers are saved whole, and large ones share what is left.
  void save_buffers_of(const faults::Launches& launches) {
    std::map<run::Id, uint64_t> starts;
    const auto add = [&](const run_file::Bank& bank) {
      for (const run_file::Pointer& pointer : bank.pointers) {
        if (pointer.unread != 0 || pointer.freed != 0) continue;
        const uint64_t offset = run_.offset_in(pointer.allocation, bank.word_at(pointer.at));
        uint64_t& start = starts.try_emplace(pointer.allocation, offset).first->second;
        start = std::min(start, offset);
      }
    };
    for (const run_file::Launch* launch : launches) {
      add(launch->params());
      if (launch->constants != kNoId) add(run_.constant_banks[launch->constants]);
    }
    std::vector<std::pair<run::Id, uint64_t>> buffers(starts.begin(), starts.end());
    const auto size_of = [this](const auto& buffer) {
      return run_.allocations[buffer.first].size - buffer.second;
    };
    std::ranges::sort(buffers, {}, size_of);
    for (size_t i = 0; i < buffers.size(); ++i) {
      save(run_.allocations[buffers[i].first], buffers[i].second, room_ / (buffers.size() - i));
    }
  }

  // Pools and reserved ranges are what a dump never has.
  void leave_to_dump() {
    for (const run::Allocation& allocation : run_.allocations) {
      if (is_own(allocation) && crashes::is_in_dump(allocation.kind))
        unsaved_.remove(range_of(allocation));
    }
  }

  // The latest first.
  template <class Wanted>
  void save_all(const Wanted& is_wanted) {
    for (auto each = run_.allocations.rbegin(); each != run_.allocations.rend(); ++each) {
      if (is_own(*each) && is_wanted(each->kind)) save(*each, 0, room_);
    }
  }

  PlannedRescue finish() && {
    for (const run::Allocation& allocation : run_.allocations) {
      if (!is_own(allocation)) continue;
      for (const Range& part : unsaved_.within(range_of(allocation)))
        plan_.totals.left_out += part.end - part.start;
      unsaved_.remove(range_of(allocation));
    }
    return std::move(plan_);
  }

 private:
  static Range range_of(const run::Allocation& allocation) {
    return {allocation.address, allocation.address + allocation.size};
  }
  bool is_live(const run::Allocation& allocation) const {
    return run_.first_launch_after_free[allocation.id] == UINT64_MAX;
  }
  bool is_own(const run::Allocation& allocation) const {
    return run_.threads[allocation.thread].process == process_ && is_live(allocation);
  }

  void add_memory(const run::Allocation& allocation) {
    if (allocation.kind != AllocationKind::reserved && allocation.kind != AllocationKind::tensor)
      unsaved_.add(range_of(allocation));
  }

  void save(const run::Allocation& allocation, uint64_t offset, uint64_t most) {
    const bool is_host =
        allocation.kind == AllocationKind::pinned || allocation.kind == AllocationKind::registered;
    for (Range part : unsaved_.within({allocation.address + offset, range_of(allocation).end})) {
      const uint64_t size = std::min(part.end - part.start, most);
      if (size == 0) return;
      plan_.stretches.push_back(
          {part.start, size, is_host ? 0 : run_.contexts[allocation.context].handle});
      unsaved_.remove({part.start, part.start + size});
      most -= size;
      room_ -= size;
    }
  }

  const Run& run_;
  run::Id process_;
  uint64_t room_;
  Ranges unsaved_;
  PlannedRescue plan_;
};

}  // namespace

PlannedRescue plan_rescue(const Run& run, run::Id process, bool dumps_memory, uint64_t room) {
  faults::Launches running;
  faults::Launches queued;
  if (const auto states = faults::unfinished_in(run, process)) {
    for (const faults::StreamState& state : *states) {
      running.insert(running.end(), state.first.begin(), state.first.end());
      queued.insert(queued.end(), state.behind.begin(), state.behind.end());
    }
  } else {
    const auto in_flight =
        ordering::in_flight(run, std::array{ordering::Moment{process, UINT64_MAX}});
    for (const uint64_t n : in_flight[0]) running.push_back(run.find_launch(n));
  }
  Planner planner(run, process, room);
  planner.save_all([](AllocationKind kind) { return kind == AllocationKind::symbol; });
  planner.save_buffers_of(running);
  if (dumps_memory) planner.leave_to_dump();
  planner.save_buffers_of(queued);
  planner.save_all([](AllocationKind kind) { return kind == AllocationKind::tensor; });
  planner.save_all([](AllocationKind) { return true; });
  return std::move(planner).finish();
}

}  // namespace cudatap
