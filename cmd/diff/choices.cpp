#include "cmd/diff/choices.h"

#include <algorithm>
#include <utility>

#include "cmd/diff/mix.h"
#include "cmd/diff/tunings.h"

namespace cudatap::diff {
namespace {

// No candidate is known to take more launches.
constexpr size_t kLongestCandidate = 8;

}  // namespace

Choices::Choices(StepOrders& orders) : orders_(orders) {
  shapes_ = add_candidates(orders.side(Which::a), codes_a_, streams_a_);
  std::unordered_set<uint64_t> of_b = add_candidates(orders.side(Which::b), codes_b_, streams_b_);
  if (shapes_.empty()) {
    shapes_ = std::move(of_b);
  } else if (!of_b.empty()) {
    std::erase_if(shapes_, [&](uint64_t shape) { return !of_b.contains(shape); });
  }
}

std::unordered_set<uint64_t> Choices::add_candidates(const Side& side, Codes& codes,
                                                     std::vector<Lane>& streams) {
  std::unordered_set<uint64_t> shapes;
  streams.resize(side.run().streams.size());
  for (uint32_t i = 0; i < side.run().launches.size(); ++i) {
    streams[side.launch(i).stream].push_back(i);
  }
  for (const Lane& lane : streams) {
    for (const auto find : {find_tunings_with_marker, find_tunings_without_marker}) {
      for (const Tuning& tuning : find(side, lane)) {
        const uint64_t marker = tuning.has_marker ? shape_key(side, lane[tuning.marker]) : 0;
        uint64_t last = 0;
        for (const size_t at : tuning.trials) {
          const uint64_t shape = shape_key(side, lane[at]);
          const uint64_t before = std::exchange(last, shape);
          if (shape == marker) continue;
          shapes.insert(shape);
          codes[side.kernel_name_of(lane[at])].insert(side.code_of(lane[at]));
          if (before != shape && before != marker) links_.insert(mix(before, shape));
        }
      }
    }
  }
  return shapes;
}

bool Choices::are_rivals(std::string_view kernel, const std::string& code,
                         const std::string& other) const {
  if (code == other) return false;
  const auto in_a = codes_a_.find(kernel);
  const auto in_b = codes_b_.find(kernel);
  // XLA compiles the winner once more, to other code. The candidates tell that the build is the
  // same.
  if (in_a != codes_a_.end() && in_b != codes_b_.end()) {
    return in_a->second.size() > 1 && in_a->second == in_b->second;
  }
  if (in_a == codes_a_.end() && in_b == codes_b_.end()) return false;
  const std::set<std::string_view>& tried = (in_a != codes_a_.end() ? in_a : in_b)->second;
  return tried.contains(code) && tried.contains(other);
}

bool Choices::is_candidate(const Side& side, uint32_t launch) const {
  return shapes_.contains(shape_key(side, launch));
}

bool Choices::belongs_to_paired_candidate(Which which, uint32_t launch) const {
  const StepOrder& order = orders_.of(which);
  const Lane& stream =
      (which == Which::a ? streams_a_ : streams_b_)[order.side().launch(launch).stream];
  const size_t place = std::ranges::lower_bound(stream, launch) - stream.begin();
  const auto is_linked_to_next = [&](size_t at) {
    return at + 1 < stream.size() && links_.contains(mix(shape_key(order.side(), stream[at]),
                                                         shape_key(order.side(), stream[at + 1])));
  };
  const auto is_paired = [&](size_t at) { return order.counterpart(stream[at]) != kNoId; };
  for (size_t at = place; at - place < kLongestCandidate && is_linked_to_next(at); ++at) {
    if (is_paired(at + 1)) return true;
  }
  for (size_t at = place; place - at < kLongestCandidate && at > 0 && is_linked_to_next(at - 1);
       --at) {
    if (is_paired(at - 1)) return true;
  }
  return false;
}

// Whether the other run has a candidate in this one's place. That one's launches may have been
// paired elsewhere, since candidates share kernels.
bool Choices::stands_for_candidate(Which which, uint32_t launch) const {
  const auto [before, after] = orders_.of(which).counterparts_around(launch);
  if (before == kNoId || !is_candidate(orders_.side(which), launch)) return false;
  const StepOrder& other = orders_.of(other_than(which));
  const Lane& stream = other.stream_of(before);
  const size_t next = other.place_in_stream(before) + 1;
  return next < stream.size() && stream[next] < after && is_candidate(other.side(), stream[next]);
}

bool Choices::differ_in(Step step) {
  if (shapes_.empty() || step.role != Role::ordinary) return false;
  const Side& a = orders_.side(Which::a);
  const Side& b = orders_.side(Which::b);
  if (!step.is_pair()) {
    const Which which = step.a != kNoId ? Which::a : Which::b;
    const uint32_t launch = launch_in(which, step);
    return belongs_to_paired_candidate(which, launch) || stands_for_candidate(which, launch);
  }
  return is_candidate(a, step.a) && is_candidate(b, step.b) &&
         (shape_key(a, step.a) != shape_key(b, step.b) ||
          are_rivals(a.kernel_name_of(step.a), a.code_of(step.a), b.code_of(step.b)));
}

}  // namespace cudatap::diff
