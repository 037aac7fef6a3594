#include "cmd/diff/stretch_learner.h"

#include <algorithm>

#include "cmd/diff/loop_rounds.h"
#include "cmd/diff/tunings.h"

namespace cudatap::diff {
namespace {

// If the launches from `begin` to `end` are rounds of a loop, the whole loop: the next run may have
// more or fewer than any so far.
std::pair<size_t, size_t> loop_around(std::span<const uint64_t> keys, size_t begin, size_t end,
                                      size_t lowest) {
  const size_t period = round_length(keys.subspan(begin, end - begin));
  size_t from = begin;
  size_t to = end;
  while (from > lowest && keys[from - 1] == keys[from - 1 + period]) --from;
  while (to < keys.size() && keys[to] == keys[to - period]) ++to;
  return to - from >= end - begin + period ? std::pair(from, to) : std::pair(begin, end);
}

// The launch of A that one of B is at, or follows, or else precedes.
uint32_t position_in_a(const StepOrder& of_b, uint32_t launch) {
  const auto [before, after] = of_b.counterparts_around(launch);
  return before != kNoId ? before : after;
}

}  // namespace

void StretchLearner::observe_stream(const StepOrder& order, Which which, const Lane& stream,
                                    const std::function<bool(Step)>& is_explained) {
  const Side& side = order.side();
  const auto is_open = [&](size_t at) {
    return order.counterpart(stream[at]) == kNoId &&
           !is_explained(which == Which::a ? Step{stream[at], kNoId} : Step{kNoId, stream[at]});
  };
  std::vector<uint64_t> keys;
  for (const uint32_t i : stream) keys.push_back(shape_key(side, i));
  std::pair<size_t, size_t> part;
  for (size_t at = 0; at < stream.size(); ++at) {
    Sightings& kernel = kernels_[side.kernel_name_of(stream[at])];
    if (!is_open(at)) {
      ++kernel.paired;
      continue;
    }
    if (at >= part.second) {
      size_t end = at + 1;
      while (end < stream.size() && is_open(end)) ++end;
      part = loop_around(keys, at, end, part.second);
    }
    ++kernel.unpaired;
    const Range own(stream[part.first], stream[part.second - 1]);
    if (which == Which::a) {
      kernel.missing.insert(own);
    } else {
      kernel.extra.insert(
          std::minmax({position_in_a(order, own.first), position_in_a(order, own.second)}));
    }
  }
}

void StretchLearner::observe(StepOrders& orders, const std::function<bool(Step)>& is_explained) {
  for (const Which which : {Which::a, Which::b}) {
    const StepOrder& order = orders.of(which);
    for (const Lane& stream : order.streams()) observe_stream(order, which, stream, is_explained);
  }
}

std::vector<run_file::Stretch> StretchLearner::stretches() const {
  std::vector<Range> streams(run_.streams.size(), {kNoId, kNoId});
  for (uint32_t i = 0; i < run_.launches.size(); ++i) {
    Range& whole = streams[run_.launches[i].stream];
    whole = {std::min(whole.first, i), i};
  }
  std::map<Range, std::set<std::string>> names;
  for (const auto& [name, kernel] : kernels_) {
    // What turns up now here and now there, as on a timer, may do so anywhere on its stream.
    const bool wanders = kernel.unpaired > kernel.paired && !kernel.extra.empty() &&
                         kernel.extra.size() + kernel.missing.size() > 1;
    for (const std::set<Range>* ranges : {&kernel.missing, &kernel.extra}) {
      for (const Range& range : *ranges) {
        const bool widens = wanders && range.first != kNoId;
        names[widens ? streams[run_.launches[range.first].stream] : range].insert(name);
      }
    }
  }
  std::vector<run_file::Stretch> all;
  for (const auto& [range, kernels] : names) {
    run_file::Stretch& stretch = all.emplace_back();
    stretch.kernels.assign(kernels.begin(), kernels.end());
    if (range.first == kNoId) continue;
    stretch.first = run_.launches[range.first].n;
    stretch.last = run_.launches[range.second].n;
  }
  return all;
}

}  // namespace cudatap::diff
