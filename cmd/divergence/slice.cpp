#include "cmd/divergence/slice.h"

#include <algorithm>
#include <set>

namespace cudatap::divergence {
namespace {

template <class Goes>
std::vector<ValueId> ancestors(const Graph& graph, std::span<const ValueId> starts,
                               const Goes& goes_into) {
  std::unordered_set<ValueId> seen;
  for (std::vector open(starts.begin(), starts.end()); !open.empty();) {
    const ValueId id = graph[open.back()].origin;
    open.pop_back();
    if (!goes_into(id) || !seen.insert(id).second) continue;
    open.insert(open.end(), graph[id].inputs.begin(), graph[id].inputs.end());
  }
  std::vector sorted(seen.begin(), seen.end());
  std::ranges::sort(sorted);
  return sorted;
}

}  // namespace

std::vector<ValueId> own_ancestors(const Matching& matching, Side side,
                                   std::span<const ValueId> starts) {
  return ancestors(matching[side], starts, [&](ValueId id) {
    return !matching[side][id].is_predicate() && !matching.is_common(side, id);
  });
}

std::vector<ValueId> all_ancestors(const Graph& graph, std::span<const ValueId> starts) {
  return ancestors(graph, starts, [&graph](ValueId id) { return !graph[id].is_predicate(); });
}

std::vector<ValueId> tests_behind(const Graph& graph, ValueId predicate) {
  // A flag that a loop keeps adding to has one for each trip.
  constexpr size_t kMostTests = 16;
  size_t count = 0;
  std::vector<ValueId> tests = ancestors(graph, std::array{predicate}, [&](ValueId id) {
    return graph[id].is_predicate() && ++count <= kMostTests;
  });
  std::erase_if(tests, [&graph](ValueId id) {
    return std::ranges::all_of(data_inputs(graph, id), [&](ValueId input) {
      return graph[input].source == Source::literal && graph[id].operation != Operation::comparison;
    });
  });
  return tests;
}

std::vector<ValueId> data_inputs(const Graph& graph, ValueId value) {
  std::vector<ValueId> inputs = graph.origin(value).inputs;
  std::erase_if(inputs, [&graph](ValueId input) { return graph[input].is_predicate(); });
  return inputs;
}

bool have_same_inputs(const Matching& matching, Pair pair) {
  Both<std::multiset<uint64_t>> names;
  for (const Side side : kSides) {
    for (const ValueId input : data_inputs(matching[side], pair[side])) {
      names[side].insert(matching.name(side, input));
    }
  }
  return !names[kGood].empty() && names[kGood] == names[kBad];
}

Slice::Slice(const Matching& matching, Side side, std::vector<ValueId> its_starts, StepId step)
    : starts(std::move(its_starts)), own(own_ancestors(matching, side, starts)) {
  const Graph& graph = matching[side];
  std::vector<bool> seen(graph.values.size());
  std::vector<bool> has_decided(graph.decisions.size());
  std::vector<ValueId> open = starts;
  const auto add_decisions = [&](StepId at) {
    for (DecisionId id = graph.moments[at].decision; id != kNone && !has_decided[id];
         id = graph.decisions[id].within) {
      has_decided[id] = true;
      decisions.push_back(id);
      if (graph.decisions[id].predicate != kNone) open.push_back(graph.decisions[id].predicate);
    }
  };
  if (step != kNone) add_decisions(step);
  // A count that both builds pass through may be reached by other ways. So the decisions behind a
  // small common value are taken too, but none of the values.
  std::vector<ValueId> behind_common;
  for (const bool is_behind_common : {false, true}) {
    while (!open.empty()) {
      const ValueId id = open.back();
      open.pop_back();
      if (seen[id]) continue;
      const Value& value = graph[id];
      const bool is_made = value.origin == id && !value.is_predicate();
      if (is_made && matching.is_common(side, id)) {
        if (matching.is_telling(side, id) && !value.is_fixed) continue;
        if (!is_behind_common) {
          behind_common.push_back(id);
          continue;
        }
      }
      seen[id] = true;
      if (is_made && !is_behind_common) own_and_deciding.push_back(id);
      if (value.origin == id && value.is_predicate()) {
        // The sum that a carry is from shows a difference better than one bit does.
        for (ValueId sum = id; sum-- > 0 && graph[sum].step == value.step;) open.push_back(sum);
      }
      add_decisions(value.step);
      open.insert(open.end(), value.inputs.begin(), value.inputs.end());
    }
    open.swap(behind_common);
  }
  std::ranges::sort(own_and_deciding);
  std::ranges::sort(decisions);
}

}  // namespace cudatap::divergence
