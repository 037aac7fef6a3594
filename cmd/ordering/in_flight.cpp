#include "cmd/ordering/in_flight.h"

#include <algorithm>

#include "cmd/ordering/order.h"

namespace cudatap::ordering {
namespace {

std::vector<uint64_t> open_launches(const Run& run, std::optional<Id> process, uint64_t time,
                                    bool count_context_ends) {
  Order order(run, Benefit::none);
  std::vector<std::pair<uint64_t, Point>> accepted;
  const std::vector<Timeline::Step>& steps = run.timeline->steps;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (process && steps[i].process != process) continue;
    if (!count_context_ends && steps[i].kind == Timeline::Kind::sync &&
        run.timeline->syncs[steps[i].index].ends) {
      continue;
    }
    const CallFacts call = facts_of(run, steps[i]);
    if (call.time >= time) break;
    const Point work = order.begin(i, call);
    if (call.launch != nullptr && work.position != 0) accepted.emplace_back(call.launch->n, work);
    order.end(i, call);
  }
  std::vector<uint64_t> numbers;
  for (const auto& [number, work] : accepted) {
    if (!order.streams().is_over(work)) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace

std::vector<uint64_t> in_flight(const Run& run, Id process, uint64_t time) {
  return open_launches(run, process, time, true);
}

std::vector<uint64_t> not_seen_to_end(const Run& run) {
  return open_launches(run, std::nullopt, UINT64_MAX, false);
}

}  // namespace cudatap::ordering
