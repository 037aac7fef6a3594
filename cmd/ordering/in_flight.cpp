#include "cmd/ordering/in_flight.h"

#include <algorithm>

#include "cmd/ordering/order.h"

namespace cudatap::ordering {

std::vector<uint64_t> in_flight(const Run& run, Id process, uint64_t time) {
  Order order(run, Benefit::none);
  std::vector<std::pair<uint64_t, Point>> accepted;
  const std::vector<Timeline::Step>& steps = run.timeline->steps;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].process != process) continue;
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

}  // namespace cudatap::ordering
