#include "cmd/diff/work_queue.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "cmd/diff/mix.h"
#include "cmd/diff/twins.h"

namespace cudatap::diff {
namespace {

// One run's launches, keyed by content and buffers.
struct Tasks {
  const Side& side;
  const AllocationPairing& pairing;
  bool is_a;

  Id id_in_a(Id id) const { return is_a ? pairing.if_paired(id) : pairing.partner_in_a(id); }

  uint64_t kernel(uint32_t launch) const { return side.kernel_key(side.launch(launch)); }

  uint64_t key(uint32_t launch) const {
    uint64_t key = side.content_key(launch);
    for (const run_file::Pointer& pointer : side.launch(launch).params().pointers) {
      if (!pointer.unread) key = mix(key, id_in_a(pointer.allocation));
    }
    return key;
  }

  uint64_t key(const Lane& lane) const {
    uint64_t sum = 0;
    for (const uint32_t launch : lane) sum += key(launch);
    return sum;
  }

  // Adds a lane for each launch that has an unpaired buffer.
  void add_single_launches(std::vector<Lane>& lanes) const {
    Lane singles;
    for (const Lane& lane : lanes) {
      for (size_t k = 0; lane.size() > 1 && k < lane.size(); ++k) {
        const auto pointers = side.launch(lane[k]).params().pointers;
        const auto unpaired = [this](const auto& p) {
          return !p.unread && id_in_a(p.allocation) == kNoId;
        };
        if (std::any_of(pointers.begin(), pointers.end(), unpaired)) singles.push_back(lane[k]);
      }
    }
    std::sort(singles.begin(), singles.end());
    for (const uint32_t launch : singles) lanes.push_back({launch});
  }

  // Equal launches come in the order of the run.
  std::vector<std::pair<uint64_t, uint32_t>> sorted(const std::vector<Lane>& lanes) const {
    std::vector<std::pair<uint64_t, uint32_t>> keyed;
    for (const Lane& lane : lanes) {
      for (const uint32_t launch : lane) keyed.emplace_back(key(launch), launch);
    }
    std::sort(keyed.begin(), keyed.end());
    return keyed;
  }
};

}  // namespace

void link_by_tasks(const Side& side_a, const Side& side_b, std::vector<Lane> a, std::vector<Lane> b,
                   AllocationPairing& pairing) {
  // The whole lanes stay in, since a steady thread's order may be all that tells two buffers apart.
  Tasks{side_a, pairing, true}.add_single_launches(a);
  Tasks{side_b, pairing, false}.add_single_launches(b);
  match_twins(side_a, side_b, a, b, pairing, Order::counts, [&](size_t i, size_t j) {
    for (size_t k = 0; k < std::min(a[i].size(), b[j].size()); ++k) {
      for_each_pointer_pair(side_a, side_b, {a[i][k], b[j][k]},
                            [&](Id x, Id y) { pairing.link(x, y); });
    }
  });
}

WorkQueue read_work_queue(const Side& side_a, const Side& side_b, std::vector<Lane> a,
                          std::vector<Lane> b, const AllocationPairing& pairing) {
  const Tasks of_a{side_a, pairing, true};
  const Tasks of_b{side_b, pairing, false};
  std::unordered_map<uint64_t, int64_t> surplus;
  for (const Lane& lane : a) ++surplus[of_a.key(lane)];
  for (const Lane& lane : b) --surplus[of_b.key(lane)];
  std::vector<Lane> traders_a;
  std::vector<Lane> traders_b;
  const auto take_traders = [&](const auto& is_trader) {
    for (Lane& lane : a) {
      if (is_trader(of_a, lane)) traders_a.emplace_back().swap(lane);
    }
    for (Lane& lane : b) {
      if (is_trader(of_b, lane)) traders_b.emplace_back().swap(lane);
    }
    std::erase(a, Lane());
    std::erase(b, Lane());
  };
  take_traders([&](const Tasks& tasks, const Lane& lane) { return surplus[tasks.key(lane)] != 0; });
  if (traders_a.size() == 1 && traders_b.size() == 1) {
    a.push_back(std::move(traders_a.front()));
    b.push_back(std::move(traders_b.front()));
    return {.steady_a = std::move(a), .steady_b = std::move(b)};
  }
  // A worker may win the same tasks twice by chance. A thread with a kernel of its own is no
  // worker.
  std::unordered_set<uint64_t> kernels;
  for (const Lane& lane : traders_a) {
    for (const uint32_t launch : lane) kernels.insert(of_a.kernel(launch));
  }
  take_traders([&](const Tasks& tasks, const Lane& lane) {
    return std::all_of(lane.begin(), lane.end(),
                       [&](uint32_t launch) { return kernels.contains(tasks.kernel(launch)); });
  });
  WorkQueue queue{.steady_a = std::move(a), .steady_b = std::move(b)};
  const auto in_a = of_a.sorted(traders_a);
  const auto in_b = of_b.sorted(traders_b);
  for (auto x = in_a.begin(), y = in_b.begin(); x != in_a.end() || y != in_b.end();) {
    if (y == in_b.end() || (x != in_a.end() && x->first < y->first)) {
      queue.rest_a.push_back((x++)->second);
    } else if (x == in_a.end() || y->first < x->first) {
      queue.rest_b.push_back((y++)->second);
    } else {
      queue.pairs.push_back({(x++)->second, (y++)->second});
    }
  }
  std::sort(queue.rest_a.begin(), queue.rest_a.end());
  std::sort(queue.rest_b.begin(), queue.rest_b.end());
  return queue;
}

}  // namespace cudatap::diff
