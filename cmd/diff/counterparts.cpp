#include "cmd/diff/counterparts.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "cmd/diff/lane_matching.h"

namespace cudatap::diff {
namespace {

using run_file::Launch;
using run_file::rank_of;

// In the order of first use.
template <class Owner>
std::vector<Lane> split(const Side& side, const Lane& lane, Owner owner_of) {
  std::vector<Lane> parts;
  std::unordered_map<Id, size_t> index;
  for (const uint32_t i : lane) {
    const auto [entry, is_new] =
        index.try_emplace(std::invoke(owner_of, side.launch(i)), parts.size());
    (is_new ? parts.emplace_back() : parts[entry->second]).push_back(i);
  }
  return parts;
}

std::vector<Lane> processes_of(const Side& side) {
  Lane all(side.run().launches.size());
  std::iota(all.begin(), all.end(), 0);
  return split(side, all, [&](const Launch& launch) { return side.run().process_of(launch); });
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

class Search {
 public:
  Search(const Side& a, const Side& b, AllocationPairing& pairing)
      : a_(a),
        b_(b),
        pairing_(pairing),
        aligner_(a, b, pairing),
        allocations_a_(allocations_by_process(a.run())),
        allocations_b_(allocations_by_process(b.run())) {}

  std::vector<Step> run() && {
    steps_.reserve(std::max(a_.run().launches.size(), b_.run().launches.size()));
    match_processes();
    // The links were made lane by lane. The comparison makes its own, in the order of the run.
    pairing_.unlink_after(0);
    const auto place = [this](Step step) {
      const uint64_t in_a = step.a != kNoId ? a_.launch(step.a).n : b_.launch(step.b).n;
      const uint64_t in_b = step.b != kNoId ? b_.launch(step.b).n : in_a;
      return std::tuple(std::min(in_a, in_b), std::max(in_a, in_b), step.a);
    };
    const auto earlier = [&](Step x, Step y) { return place(x) < place(y); };
    if (!std::is_sorted(steps_.begin(), steps_.end(), earlier)) {
      std::stable_sort(steps_.begin(), steps_.end(), earlier);
    }
    return std::move(steps_);
  }

 private:
  using Identity = std::string (*)(const run::Process&);

  void match_processes() {
    std::vector<Lane> a = processes_of(a_);
    std::vector<Lane> b = processes_of(b_);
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

  void add_process(const Lane& a, const Lane& b) {
    pairing_.fix(allocations_a_[process_of(a_, a).id], allocations_b_[process_of(b_, b).id]);
    std::vector<Lane> streams_a = split(a_, a, &Launch::stream);
    std::vector<Lane> streams_b = split(b_, b, &Launch::stream);
    match_lanes(a_, b_, streams_a, streams_b, pairing_,
                [this](const Lane& x, const Lane& y) { add_stream(x, y); });
    add_unmatched(streams_a, streams_b);
  }

  // Threads that share a stream may race, and then only each one's order holds. Or they may take
  // turns, as in a pool, and then only the stream's does. The reading with fewer differences wins.
  void add_stream(const Lane& a, const Lane& b) {
    const std::vector<Lane> threads_a = split(a_, a, &Launch::thread);
    const std::vector<Lane> threads_b = split(b_, b, &Launch::thread);
    if (threads_a.size() == 1 && threads_b.size() == 1) {
      add_lane(a, b);
      return;
    }
    const size_t step_count = steps_.size();
    const size_t link_count = pairing_.link_count();
    const auto attempt = [&](bool by_thread) {
      steps_.resize(step_count);
      pairing_.unlink_after(link_count);
      return by_thread ? add_threads(threads_a, threads_b) : add_lane(a, b);
    };
    const bool by_thread = !aligner_.have_same_content(a, b);
    const size_t differences = attempt(by_thread);
    if (differences > 0 && attempt(!by_thread) > differences) attempt(by_thread);
  }

  // This and the next two return how many of the steps that they add seem to differ.
  size_t add_threads(std::vector<Lane> a, std::vector<Lane> b) {
    size_t differences = 0;
    match_lanes(a_, b_, a, b, pairing_,
                [&](const Lane& x, const Lane& y) { differences += add_lane(x, y); });
    return differences + add_unmatched(a, b);
  }

  size_t add_lane(const Lane& a, const Lane& b) {
    size_t differences = 0;
    const size_t first = steps_.size();
    aligner_.align(a, b, steps_);
    for (const Step step : std::span(steps_).subspan(first)) {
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
  std::vector<std::vector<Id>> allocations_a_;
  std::vector<std::vector<Id>> allocations_b_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> find_counterparts(const Side& a, const Side& b, AllocationPairing& pairing) {
  return Search(a, b, pairing).run();
}

}  // namespace cudatap::diff
