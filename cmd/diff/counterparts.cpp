#include "cmd/diff/counterparts.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "cmd/diff/allocation_order.h"
#include "cmd/diff/capture_setup.h"
#include "cmd/diff/graph_buffers.h"
#include "cmd/diff/graph_order.h"
#include "cmd/diff/lane_matching.h"
#include "cmd/diff/work_queue.h"
#include "cmd/run_file/both.h"
#include "cmd/run_file/graphs.h"

namespace cudatap::diff {
namespace {

using run_file::Launch;
using run_file::rank_of;

// In the order of first use.
template <class Owner>
std::vector<Lane> split(const Side& side, const Lane& lane, Owner owner_of) {
  std::vector<Lane> parts;
  std::unordered_map<uint64_t, size_t> index;
  auto last = index.end();
  for (const uint32_t i : lane) {
    const uint64_t owner = std::invoke(owner_of, side.launch(i));
    if (parts.empty() || last->first != owner) last = index.try_emplace(owner, parts.size()).first;
    (last->second == parts.size() ? parts.emplace_back() : parts[last->second]).push_back(i);
  }
  return parts;
}

// Without the launches in `left_out`.
std::vector<Lane> processes_of(const Side& side, const Lane& left_out) {
  const run_file::Run& run = side.run();
  Lane all(run.launches.size());
  std::iota(all.begin(), all.end(), 0);
  std::erase_if(all, [&](uint32_t i) { return std::ranges::binary_search(left_out, i); });
  std::vector<Lane> lanes =
      split(side, all, [&](const Launch& launch) { return run.process_of(launch); });
  std::erase_if(lanes, [&](const Lane& lane) {
    return !side.options().takes(run.processes[run.process_of(side.launch(lane.front()))]);
  });
  return lanes;
}

// Each thread's launches on each stream.
std::vector<Lane> strands_of(const Side& side, const Lane& lane) {
  return split(side, lane,
               [](const Launch& launch) { return uint64_t{launch.stream} << 32 | launch.thread; });
}

bool is_per_thread(const Side& side, const Launch& launch) {
  return side.run().streams[launch.stream].kind == StreamKind::per_thread;
}

// The streams, with the per-thread streams of each context as one.
std::vector<Lane> queues_of(const Side& side, const Lane& lane) {
  return split(side, lane, [&](const Launch& launch) -> uint64_t {
    if (!is_per_thread(side, launch)) return launch.stream;
    return uint64_t{1} << 32 | side.run().streams[launch.stream].context;
  });
}

bool has_several_threads(const Side& side, const Lane& lane) {
  return std::any_of(lane.begin(), lane.end(), [&](uint32_t i) {
    return side.launch(i).thread != side.launch(lane.front()).thread;
  });
}

bool any_has_several_threads(const Side& side, const std::vector<Lane>& lanes) {
  return std::any_of(lanes.begin(), lanes.end(),
                     [&](const Lane& lane) { return has_several_threads(side, lane); });
}

const run::Process& process_of(const Side& side, const Lane& lane) {
  return side.run().processes[side.run().process_of(side.launch(lane.front()))];
}

// Two checkouts of one program differ in their folders.
std::string program_of(const run::Process& process) {
  return process.executable.substr(process.executable.rfind('/') + 1);
}

std::vector<std::vector<Id>> allocations_by_process(const run_file::Run& run) {
  std::vector<std::vector<Id>> ids(run.processes.size());
  for (const run::Allocation& allocation : run.allocations) {
    ids[run.threads[allocation.thread].process].push_back(allocation.id);
  }
  return ids;
}

// With no filter a launch's number is its index, and a sort need not wait for memory to tell it.
class Numbers {
 public:
  explicit Numbers(const Side& side)
      : launches_(side.run().launches),
        are_indices_(launches_.empty() || launches_.back().n + 1 == launches_.size()) {}

  uint64_t operator[](uint32_t index) const { return are_indices_ ? index : launches_[index].n; }

 private:
  std::span<const Launch> launches_;
  bool are_indices_;
};

class Search {
 public:
  Search(const Side& a, const Side& b, AllocationPairing& pairing)
      : a_(a),
        b_(b),
        pairing_(pairing),
        aligner_(a, b, pairing),
        graph_buffers_(a, b, pairing),
        allocations_a_(allocations_by_process(a.run())),
        allocations_b_(allocations_by_process(b.run())) {}

  Counterparts run() && {
    steps_.reserve(std::max(a_.run().launches.size(), b_.run().launches.size()));
    match_processes();
    // The links were made lane by lane. The comparison makes its own, in the order of the run.
    pairing_.unlink_after(0);
    const Numbers of_a(a_);
    const Numbers of_b(b_);
    const auto place = [&](Step step) {
      const uint64_t in_a = step.a != kNoId ? of_a[step.a] : of_b[step.b];
      const uint64_t in_b = step.b != kNoId ? of_b[step.b] : in_a;
      return std::tuple(std::min(in_a, in_b), std::max(in_a, in_b), step.a);
    };
    const auto earlier = [&](Step x, Step y) { return place(x) < place(y); };
    if (!std::is_sorted(steps_.begin(), steps_.end(), earlier)) {
      std::stable_sort(steps_.begin(), steps_.end(), earlier);
    }
    put_lone_steps_in_place(steps_);
    return {std::move(steps_), unordered_, left_out_};
  }

 private:
  using Identity = std::string (*)(const run::Process&);

  void match_processes() {
    const Lane setup_a = capture_setup(a_, b_);
    const Lane setup_b = capture_setup(b_, a_);
    auto [a, b] = run_file::both(
        a_.run().launches.size(), [&] { return processes_of(a_, setup_a); },
        [&] { return processes_of(b_, setup_b); });
    left_out_ = setup_a.size() + setup_b.size();
    const bool one_each = a.size() == 1 && b.size() == 1;
    match_alike(a, b, [](const run::Process& p) { return rank_of(p) + '/' + program_of(p); });
    match_alike(a, b, rank_of);
    // Rank 1 is not rank 2, unless the user compares just these two.
    const auto all_ranked = [](const Side& side, const std::vector<Lane>& lanes) {
      return std::all_of(lanes.begin(), lanes.end(), [&](const Lane& lane) {
        return !rank_of(process_of(side, lane)).empty();
      });
    };
    if (one_each || !all_ranked(a_, a) || !all_ranked(b_, b)) {
      match_alike(a, b, [](const run::Process&) { return std::string(); });
    }
    add_unmatched(a, b);
  }

  void match_alike(std::vector<Lane>& a, std::vector<Lane>& b, Identity identity_of) {
    std::map<std::string, std::pair<std::vector<Lane>, std::vector<Lane>>> alike;
    for (Lane& lane : a) alike[identity_of(process_of(a_, lane))].first.push_back(std::move(lane));
    for (Lane& lane : b) alike[identity_of(process_of(b_, lane))].second.push_back(std::move(lane));
    a.clear();
    b.clear();
    for (auto& entry : alike) {
      auto& [of_a, of_b] = entry.second;
      match_lanes(a_, b_, of_a, of_b, pairing_,
                  [this](const Lane& x, const Lane& y) { add_process(x, y); });
      std::move(of_a.begin(), of_a.end(), std::back_inserter(a));
      std::move(of_b.begin(), of_b.end(), std::back_inserter(b));
    }
  }

  // Tries further readings while launches seem to differ, and keeps the first of the best.
  void add_process(Lane a, Lane b) {
    const std::vector<Id>& allocations_a = allocations_a_[process_of(a_, a).id];
    const std::vector<Id>& allocations_b = allocations_b_[process_of(b_, b).id];
    pairing_.fix_variables(allocations_a, allocations_b);
    fix_by_order({a_, allocations_a, a}, {b_, allocations_b, b}, pairing_);
    aligner_.take_out_varying_trials(a, b, steps_);
    const size_t first = steps_.size();
    const size_t link_count = pairing_.links().size();
    // A graph takes the work of several streams into one, in the order of the calls.
    const bool is_mixed = run_file::differ_in_use_of_graphs(a_.run(), b_.run());
    size_t fewest = is_mixed ? add_stream(a, b) : add_streams(a, b);
    const auto attempt = [&](size_t (Search::*reading)(const Lane&, const Lane&)) {
      const size_t end = steps_.size();
      const uint64_t unordered = unordered_;
      pairing_.unlink_after(link_count);
      const size_t differences = (this->*reading)(a, b);
      if (differences < fewest) {
        steps_.erase(steps_.begin() + static_cast<ptrdiff_t>(first),
                     steps_.begin() + static_cast<ptrdiff_t>(end));
        fewest = differences;
      } else {
        steps_.resize(end);
        unordered_ = unordered;
      }
    };
    if (fewest > 0 && is_mixed) attempt(&Search::add_streams);
    if (fewest == 0 || !has_several_threads(a_, a) || !has_several_threads(b_, b)) return;
    if (pairing_.links().size() > link_count &&
        any_has_several_threads(a_, split(a_, a, &Launch::stream))) {
      attempt(&Search::add_streams_after_strands);
    }
    if (fewest > 0 && any_has_several_threads(a_, queues_of(a_, a)) &&
        any_has_several_threads(b_, queues_of(b_, b))) {
      attempt(&Search::add_work_queues);
    }
  }

  // This and the functions below return how many of the steps that they add seem to differ.
  size_t add_matching(std::vector<Lane> a, std::vector<Lane> b,
                      size_t (Search::*add)(const Lane&, const Lane&)) {
    size_t differences = 0;
    match_lanes(a_, b_, a, b, pairing_,
                [&](const Lane& x, const Lane& y) { differences += (this->*add)(x, y); });
    return differences + add_unmatched(a, b);
  }

  size_t add_streams(const Lane& a, const Lane& b) {
    return add_matching(split(a_, a, &Launch::stream), split(b_, b, &Launch::stream),
                        &Search::add_stream);
  }

  // Threads that do the same on a shared stream may be told apart only by their work on others. So
  // pair the buffers first, with the whole process in view.
  size_t add_streams_after_strands(const Lane& a, const Lane& b) {
    const size_t step_count = steps_.size();
    add_matching(strands_of(a_, a), strands_of(b_, b), &Search::add_lane);
    steps_.resize(step_count);
    return add_streams(a, b);
  }

  size_t add_work_queues(const Lane& a, const Lane& b) {
    link_by_tasks(a_, b_, strands_of(a_, a), strands_of(b_, b), pairing_);
    return add_matching(queues_of(a_, a), queues_of(b_, b), &Search::add_work_queue);
  }

  size_t add_work_queue(const Lane& a, const Lane& b) {
    std::vector<Lane> threads_a = split(a_, a, &Launch::thread);
    std::vector<Lane> threads_b = split(b_, b, &Launch::thread);
    if (threads_a.size() == 1 || threads_b.size() == 1) {
      const bool are_streams =
          !is_per_thread(a_, a_.launch(a.front())) && !is_per_thread(b_, b_.launch(b.front()));
      return are_streams ? add_stream(a, b) : add_threads(threads_a, threads_b);
    }
    const WorkQueue queue =
        read_work_queue(a_, b_, std::move(threads_a), std::move(threads_b), pairing_);
    unordered_ += queue.pairs.size();
    const size_t first = steps_.size();
    steps_.insert(steps_.end(), queue.pairs.begin(), queue.pairs.end());
    size_t differences = link_steps_from(first);
    differences += add_threads(queue.steady_a, queue.steady_b);
    return differences + add_lane(queue.rest_a, queue.rest_b);
  }

  // Threads that share a stream may race, and then only each one's order holds. Or they may take
  // turns, as in a pool, and then only the stream's does. The reading with fewer differences wins.
  size_t add_stream(const Lane& a, const Lane& b) {
    const std::vector<Lane> threads_a = split(a_, a, &Launch::thread);
    const std::vector<Lane> threads_b = split(b_, b, &Launch::thread);
    if (threads_a.size() == 1 && threads_b.size() == 1) return add_lane(a, b);
    const size_t step_count = steps_.size();
    const size_t link_count = pairing_.links().size();
    const auto attempt = [&](bool by_thread) {
      steps_.resize(step_count);
      pairing_.unlink_after(link_count);
      return by_thread ? add_threads(threads_a, threads_b) : add_lane(a, b);
    };
    const bool by_thread = !aligner_.have_same_content(a, b);
    const size_t differences = attempt(by_thread);
    if (differences == 0) return 0;
    const size_t otherwise = attempt(!by_thread);
    return otherwise > differences ? attempt(by_thread) : otherwise;
  }

  size_t add_threads(const std::vector<Lane>& a, const std::vector<Lane>& b) {
    return add_matching(a, b, &Search::add_lane);
  }

  // Where launches seem to differ, a graph may have its parallel branches in another order.
  size_t add_lane(const Lane& a, const Lane& b) {
    const size_t step_count = steps_.size();
    const size_t link_count = pairing_.links().size();
    const auto attempt = [&](const Lane& of_a, const Lane& of_b) {
      steps_.resize(step_count);
      pairing_.unlink_after(link_count);
      aligner_.align(of_a, of_b, steps_);
      return link_steps_from(step_count);
    };
    const size_t differences = attempt(a, b);
    if (differences == 0) return 0;
    const auto in_b = in_order_of(b_, b, a_, a, [this](uint32_t j, uint32_t i) {
      return may_agree({i, j});
    });
    const auto in_a =
        in_b ? std::nullopt : in_order_of(a_, a, b_, b, [this](uint32_t i, uint32_t j) {
          return may_agree({i, j});
        });
    if (!in_a && !in_b) return differences;
    const size_t otherwise = attempt(in_a ? *in_a : a, in_b ? *in_b : b);
    return otherwise < differences ? otherwise : attempt(a, b);
  }

  // By the pairs of allocations that are beyond doubt.
  bool may_agree(Step step) const {
    bool agrees = true;
    for_each_pointer_pair(a_, b_, step, [&](Id x, Id y) {
      const bool is_known = pairing_.is_fixed_in_a(x) || pairing_.is_fixed_in_b(y);
      agrees = agrees && (!is_known || pairing_.partner_in_b(x) == y);
    });
    return agrees;
  }

  size_t link_steps_from(size_t first) {
    size_t differences = 0;
    bool has_spare_trials = false;
    for (const Step step : std::span(steps_).subspan(first)) {
      if (step.is_set_aside()) {
        // They are reported as one.
        if (step.role < Role::varying_trial && !std::exchange(has_spare_trials, true))
          ++differences;
        continue;
      }
      graph_buffers_.enter(step);
      bool same = step.is_pair() && a_.content_key(step.a) == b_.content_key(step.b);
      for_each_pointer_pair(a_, b_, step, [&](Id x, Id y) { same = pairing_.link(x, y) && same; });
      if (!same) ++differences;
    }
    return differences;
  }

  size_t add_unmatched(const std::vector<Lane>& a, const std::vector<Lane>& b) {
    const size_t first = steps_.size();
    for (size_t k = 0; !b_.cut_short() && k < a.size(); ++k) {
      for (const uint32_t i : a[k]) steps_.push_back({i, kNoId});
    }
    for (size_t k = 0; !a_.cut_short() && k < b.size(); ++k) {
      for (const uint32_t j : b[k]) steps_.push_back({kNoId, j});
    }
    return steps_.size() - first;
  }

  const Side& a_;
  const Side& b_;
  AllocationPairing& pairing_;
  LaneAligner aligner_;
  GraphBuffers graph_buffers_;
  std::vector<std::vector<Id>> allocations_a_;
  std::vector<std::vector<Id>> allocations_b_;
  std::vector<Step> steps_;
  uint64_t unordered_ = 0;
  uint64_t left_out_ = 0;
};

}  // namespace

Counterparts find_counterparts(const Side& a, const Side& b, AllocationPairing& pairing) {
  return Search(a, b, pairing).run();
}

}  // namespace cudatap::diff
