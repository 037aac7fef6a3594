#include "interposer/hashing/address_lists.h"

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

std::vector<Span> without_overlaps(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::start);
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

void cover(const std::vector<Span>& apart, content::AddressTable& table) {
  const std::vector<Span> covers = joined(apart, content::kCovers);
  std::ranges::copy(covers, table.covers);
  std::ranges::transform(joined(apart, std::size(table.halves)), table.halves, [](Span span) {
    const auto lowest = static_cast<uint32_t>(span.start >> 32);
    return content::UpperHalves{lowest, static_cast<uint32_t>(span.end >> 32) - lowest};
  });
}

// Returns how many it has appended.
uint32_t append(const std::vector<Span>& list, std::vector<Span>& spans, size_t most = SIZE_MAX) {
  if (list.size() > most) return 0;
  spans.insert(spans.end(), list.begin(), list.end());
  return static_cast<uint32_t>(list.size());
}

}  // namespace

const std::vector<Span>& AddressLists::of(LiveBuffers& buffers, content::AddressTable& table) {
  // With more, the table would cost each launch milliseconds. Offsets in segments count then.
  constexpr size_t kLongestList = 16384;
  const std::vector<Span>& inner = buffers.inner_spans();
  if (host_.update() || version_ != buffers.version()) {
    version_ = buffers.version();
    outer_ = buffers.outer_spans();
    std::vector<Span> all = inner;
    append(outer_, all);
    append(host_.spans(), all);
    cover(without_overlaps(std::move(all)), covered_);
  }
  table = covered_;
  lists_.clear();
  table.inner = append(inner, lists_, kLongestList);
  table.outer = append(outer_, lists_, kLongestList);
  table.host = append(host_.spans(), lists_);
  return lists_;
}

}  // namespace cudatap
