#include "interposer/hashing/address_covers.h"

#include <algorithm>
#include <numeric>

namespace cudatap {
namespace {

using content::Span;

// Joins sorted spans that do not overlap across all but the widest gaps, to leave `count` of them.
std::vector<Span> joined(const std::vector<Span>& spans, size_t count) {
  std::vector<size_t> starts(spans.size());
  std::iota(starts.begin(), starts.end(), 0);
  const auto gap_before = [&spans](size_t i) {
    return i == 0 ? UINT64_MAX : spans[i].start - spans[i - 1].end;
  };
  std::ranges::sort(starts, std::greater(), gap_before);
  starts.resize(std::min(starts.size(), count));
  std::ranges::sort(starts);
  std::vector<Span> wide;
  for (size_t i = 0; i < starts.size(); ++i) {
    const size_t end = i + 1 < starts.size() ? starts[i + 1] : spans.size();
    wide.push_back({spans[starts[i]].start, spans[end - 1].end});
  }
  wide.resize(count, wide.empty() ? Span{} : wide.back());
  return wide;
}

std::vector<Span> without_overlaps(std::vector<Span> spans, const content::AddressTable& table) {
  const auto outer = spans.begin() + table.inner;
  std::ranges::inplace_merge(outer, outer + table.outer, spans.end(), {}, &Span::start);
  std::ranges::inplace_merge(spans, outer, {}, &Span::start);
  std::vector<Span> apart;
  for (const Span& span : spans) {
    if (!apart.empty() && span.start <= apart.back().end) {
      apart.back().end = std::max(apart.back().end, span.end);
    } else {
      apart.push_back(span);
    }
  }
  return apart;
}

}  // namespace

void cover(const std::vector<Span>& spans, content::AddressTable& table) {
  const std::vector<Span> apart = without_overlaps(spans, table);
  const std::vector<Span> covers = joined(apart, content::kCovers);
  std::ranges::copy(covers, table.covers);
  std::ranges::transform(joined(apart, std::size(table.halves)), table.halves, [](Span span) {
    const auto lowest = static_cast<uint32_t>(span.start >> 32);
    return content::UpperHalves{lowest, static_cast<uint32_t>(span.end >> 32) - lowest};
  });
}

}  // namespace cudatap
