#include "cmd/ordering/in_flight.h"

#include <algorithm>

#include "cmd/ordering/order.h"

namespace cudatap::ordering {
namespace {

std::vector<std::vector<uint64_t>> open_launches(const Run& run, std::span<const Moment> moments,
                                                 bool count_context_ends) {
  struct Process {
    // Indices into `moments` of those that are still to come. The first is last.
    std::vector<size_t> asked;
    std::vector<std::pair<uint64_t, Point>> accepted;
  };
  std::vector<Process> processes(run.processes.size());
  for (size_t i = 0; i < moments.size(); ++i) processes[moments[i].process].asked.push_back(i);
  for (Process& process : processes) {
    std::ranges::sort(process.asked, std::greater(), [&](size_t i) { return moments[i].time; });
  }

  Order order(run, Benefit::none);
  std::vector<std::vector<uint64_t>> answers(moments.size());
  const auto answer_up_to = [&](Process& process, uint64_t time) {
    for (; !process.asked.empty() && moments[process.asked.back()].time <= time;
         process.asked.pop_back()) {
      std::vector<uint64_t>& numbers = answers[process.asked.back()];
      for (const auto& [number, work] : process.accepted) {
        if (!order.streams().is_over(work)) numbers.push_back(number);
      }
      std::ranges::sort(numbers);
    }
  };
  const std::vector<Timeline::Step>& steps = run.timeline->steps;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!count_context_ends && steps[i].kind == Timeline::Kind::sync &&
        run.timeline->syncs[steps[i].index].ends) {
      continue;
    }
    Process& process = processes[steps[i].process];
    const CallFacts call = facts_of(run, steps[i]);
    answer_up_to(process, call.time);
    if (process.asked.empty()) continue;
    const Point work = order.begin(i, call);
    if (call.launch != nullptr && work.position != 0) {
      process.accepted.emplace_back(call.launch->n, work);
    }
    order.end(i, call);
  }
  for (Process& process : processes) answer_up_to(process, UINT64_MAX);
  return answers;
}

}  // namespace

std::vector<std::vector<uint64_t>> in_flight(const Run& run, std::span<const Moment> moments) {
  if (moments.empty()) return {};
  return open_launches(run, moments, true);
}

std::vector<uint64_t> not_seen_to_end(const Run& run) {
  std::vector<Moment> ends;
  ends.reserve(run.processes.size());
  for (const run::Process& process : run.processes) ends.push_back({process.id, UINT64_MAX});
  std::vector<uint64_t> all;
  for (const std::vector<uint64_t>& own : open_launches(run, ends, false)) {
    all.insert(all.end(), own.begin(), own.end());
  }
  std::ranges::sort(all);
  return all;
}

}  // namespace cudatap::ordering
