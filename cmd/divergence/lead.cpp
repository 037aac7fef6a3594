#include "cmd/divergence/lead.h"

namespace cudatap::divergence {

bool is_before(const Matching& matching, const Lead& a, const Lead& b) {
  const Side longer = matching.longer();
  for (const Side side : {longer, other(longer)}) {
    const StepId first = a.halves[side].step;
    const StepId second = b.halves[side].step;
    if (first != kNone && second != kNone) return first < second;
  }
  return false;
}

void keep_earlier(const Matching& matching, std::optional<Lead> lead,
                  std::optional<Lead>& earliest) {
  if (lead && (!earliest || is_before(matching, *lead, *earliest))) earliest = std::move(lead);
}

}  // namespace cudatap::divergence
