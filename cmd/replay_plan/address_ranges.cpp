#include "cmd/replay_plan/address_ranges.h"

#include <algorithm>

namespace cudatap::replay {

std::vector<Range> rounded_out(std::vector<Range> ranges, uint64_t unit) {
  std::ranges::sort(ranges, {}, &Range::address);
  std::vector<Range> joined;
  for (const Range& range : ranges) {
    const uint64_t start = range.address / unit * unit;
    const uint64_t end = (range.end() + unit - 1) / unit * unit;
    if (joined.empty() || joined.back().end() < start) joined.push_back({start, 0});
    joined.back().size = std::max(joined.back().size, end - joined.back().address);
  }
  return joined;
}

std::vector<Range> pages_of(std::span<const run::Piece> pieces) {
  std::vector<Range> ranges;
  for (const run::Piece& piece : pieces) ranges.push_back({piece.address, piece.size});
  return rounded_out(std::move(ranges), run::kGpuPage);
}

}  // namespace cudatap::replay
