#include "cmd/diff/allocation_order.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "cmd/diff/mix.h"
#include "cmd/run_file/both.h"
#include "cmd/run_file/graphs.h"

namespace cudatap::diff {
namespace {

// An allocation, as its process made and used it.
struct Made {
  Id id = kNoId;
  Id thread = 0;
  // Its kind and size.
  uint64_t shape = 0;
  // A key of its thread's launches.
  uint64_t work = 0;
  // A key of the shapes that its thread allocated before it.
  uint64_t earlier = 0;
  // A key of how many allocations its thread made before it, and in all.
  uint64_t position = 0;
  bool used = false;
  bool used_by_others = false;
};

std::vector<Made> allocations_of(const ProcessHistory& process) {
  struct Thread {
    uint64_t work = 0;
    uint64_t shapes = 0;
    uint64_t count = 0;
  };
  const run_file::Run& run = process.side.run();
  std::unordered_map<Id, Thread> threads;
  std::vector<Made> made;
  std::unordered_map<Id, size_t> index;
  for (const Id id : process.allocations) {
    const run::Allocation& allocation = run.allocations[id];
    // Variables appear when their module loads, which is lazy, so their order says nothing.
    if (allocation.kind == AllocationKind::symbol) continue;
    Thread& thread = threads[allocation.thread];
    const uint64_t shape = mix(static_cast<uint64_t>(allocation.kind), allocation.size);
    index.emplace(id, made.size());
    made.push_back({id, allocation.thread, shape, 0, thread.shapes, thread.count++});
    thread.shapes = mix(thread.shapes, shape);
  }
  for (const uint32_t i : process.launches) {
    const run_file::Launch& launch = run.launches[i];
    uint64_t& work = threads[launch.thread].work;
    work = mix(work, process.side.content_key(i));
    for (const run_file::Pointer& pointer : launch.params().pointers) {
      const auto entry = index.find(pointer.allocation);
      if (pointer.unread || entry == index.end()) continue;
      Made& target = made[entry->second];
      target.used = true;
      target.used_by_others = target.used_by_others || target.thread != launch.thread;
    }
  }
  for (Made& allocation : made) {
    allocation.work = threads[allocation.thread].work;
    allocation.position = mix(allocation.position, threads[allocation.thread].count);
  }
  return made;
}

// Allocations that only their order tells apart.
struct Series {
  std::vector<const Made*> a;
  std::vector<const Made*> b;
  bool doubtful = false;

  bool lines_up() const {
    const auto from_one_thread = [](const std::vector<const Made*>& all) {
      return std::all_of(all.begin(), all.end(),
                         [&](const Made* made) { return made->thread == all.front()->thread; });
    };
    return !a.empty() && a.size() == b.size() && from_one_thread(a) && from_one_thread(b);
  }

  void keep_only(bool (*keep)(const Made*)) {
    std::erase_if(a, [keep](const Made* made) { return !keep(made); });
    std::erase_if(b, [keep](const Made* made) { return !keep(made); });
  }
};

// Appends the series that line up among the allocations of one shape.
void add_series(Series all, std::vector<Series>& found) {
  if (!all.lines_up()) all.keep_only([](const Made* made) { return made->used; });
  if (all.lines_up()) {
    found.push_back(std::move(all));
    return;
  }
  // A thread is known by its launches. What it hands to others may depend on the tasks that it won.
  all.keep_only([](const Made* made) { return !made->used_by_others; });
  std::unordered_map<uint64_t, Series> by_work;
  for (const Made* made : all.a) by_work[made->work].a.push_back(made);
  for (const Made* made : all.b) by_work[made->work].b.push_back(made);
  for (auto& entry : by_work) {
    if (entry.second.lines_up()) found.push_back(std::move(entry.second));
  }
}

// Two buffers that a thread made in the other order may as well have traded their sizes.
void doubt_crossings(std::vector<Series>& found) {
  struct Pair {
    Id b;
    Series* series;
  };
  std::map<std::pair<Id, Id>, std::map<Id, Pair>> by_threads;
  for (Series& series : found) {
    auto& pairs = by_threads[{series.a.front()->thread, series.b.front()->thread}];
    for (size_t k = 0; k < series.a.size(); ++k)
      pairs[series.a[k]->id] = {series.b[k]->id, &series};
  }
  for (const auto& entry : by_threads) {
    Id highest = 0;
    for (auto pair = entry.second.begin(); pair != entry.second.end(); ++pair) {
      if (pair->second.b < highest) pair->second.series->doubtful = true;
      highest = std::max(highest, pair->second.b);
    }
    Id lowest = kNoId;
    for (auto pair = entry.second.rbegin(); pair != entry.second.rend(); ++pair) {
      if (pair->second.b > lowest) pair->second.series->doubtful = true;
      lowest = std::min(lowest, pair->second.b);
    }
  }
}

}  // namespace

void fix_by_order(const ProcessHistory& a, const ProcessHistory& b, AllocationPairing& pairing) {
  const auto [in_a, in_b] = run_file::both(
      a.launches.size(), [&] { return allocations_of(a); }, [&] { return allocations_of(b); });
  std::unordered_map<uint64_t, Series> by_shape;
  for (const Made& made : in_a) by_shape[made.shape].a.push_back(&made);
  for (const Made& made : in_b) by_shape[made.shape].b.push_back(&made);
  // One buffer of a graph stands for one in each step of an eager run, so their order says nothing.
  if (run_file::differ_in_use_of_graphs(a.side.run(), b.side.run())) {
    for (const auto& [process, all] : {std::pair(&a, &in_a), std::pair(&b, &in_b)}) {
      for (const Made& made : *all) {
        if (run_file::belongs_to_a_graph(process->side.run(), made.id)) by_shape.erase(made.shape);
      }
    }
  }
  bool more_in_a = false;
  bool more_in_b = false;
  std::vector<Series> found;
  for (auto& entry : by_shape) {
    more_in_a = more_in_a || entry.second.a.size() > entry.second.b.size();
    more_in_b = more_in_b || entry.second.b.size() > entry.second.a.size();
    add_series(std::move(entry.second), found);
  }
  doubt_crossings(found);
  // Where a buffer changed size, its new size may be another's old one. Then the place must agree.
  const bool resized = more_in_a && more_in_b;
  for (const Series& series : found) {
    for (size_t k = 0; !series.doubtful && k < series.a.size(); ++k) {
      const Made& x = *series.a[k];
      const Made& y = *series.b[k];
      if (!resized || x.earlier == y.earlier || x.position == y.position) pairing.fix(x.id, y.id);
    }
  }
}

}  // namespace cudatap::diff
