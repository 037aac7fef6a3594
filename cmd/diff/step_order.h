// The steps as one run saw them: stream by stream, in its own order.
#pragma once

#include <optional>
#include <vector>

#include "cmd/diff/lane_alignment.h"

namespace cudatap::diff {

enum class Which : uint8_t { a, b };

inline uint32_t launch_in(Which which, Step step) {
  return which == Which::a ? step.a : step.b;
}
inline Which other_than(Which which) {
  return which == Which::a ? Which::b : Which::a;
}

class StepOrder {
 public:
  StepOrder(const Side& side, Which which, const std::vector<Step>& steps);

  const Side& side() const { return side_; }
  // By stream, its launches that have a step and were not set aside.
  const std::vector<Lane>& streams() const { return streams_; }
  const Lane& stream_of(uint32_t launch) const { return streams_[side_.launch(launch).stream]; }
  size_t place_in_stream(uint32_t launch) const;
  // The other run's launch, or kNoId.
  uint32_t counterpart(uint32_t launch) const { return counterparts_[launch]; }
  // For a launch with no counterpart, those of the nearest launches before and after it on its
  // stream that have one, or kNoId.
  std::pair<uint32_t, uint32_t> counterparts_around(uint32_t launch) const {
    return {before_[launch], after_[launch]};
  }

 private:
  const Side& side_;
  std::vector<Lane> streams_;
  std::vector<uint32_t> counterparts_;
  std::vector<uint32_t> before_;
  std::vector<uint32_t> after_;
};

// Both runs' orders. They take time and memory, so they are made only once they are asked for.
class StepOrders {
 public:
  StepOrders(const Side& a, const Side& b, const std::vector<Step>& steps)
      : a_(a), b_(b), steps_(steps) {}

  const Side& side(Which which) const { return which == Which::a ? a_ : b_; }
  const std::vector<Step>& steps() const { return steps_; }
  const StepOrder& of(Which which) {
    std::optional<StepOrder>& order = which == Which::a ? of_a_ : of_b_;
    if (!order) order.emplace(side(which), which, steps_);
    return *order;
  }

 private:
  const Side& a_;
  const Side& b_;
  const std::vector<Step>& steps_;
  std::optional<StepOrder> of_a_;
  std::optional<StepOrder> of_b_;
};

}  // namespace cudatap::diff
