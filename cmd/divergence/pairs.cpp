// Finds values that the two builds compute from the same inputs, with other results.

#include <algorithm>
#include <map>
#include <set>

#include "cmd/diff/mix.h"
#include "cmd/divergence/lead.h"
#include "cmd/divergence/numbers.h"

namespace cudatap::divergence {
namespace {

// A value with more inputs than this lies far behind the place that is sought.
constexpr size_t kMostInputs = 12;
constexpr size_t kMostResults = 1000;

// A value that only one build has, and that it computed from common values alone.
struct Result {
  ValueId id = 0;
  uint64_t line = 0;
  // The names of those common values, without literals; and the telling ones among them.
  std::set<uint64_t> inputs;
  std::set<uint64_t> telling_inputs;
  // Its own operands are all common.
  bool is_first = true;
  bool is_of_one_line = true;
  bool leaves_line = false;
};

std::vector<Result> results_in(const Matching& matching, Side side, const Slice& slice) {
  const Graph& graph = matching[side];
  std::map<ValueId, Result> found;
  for (const ValueId id : slice.own) {
    Result result{id, matching.line_of(side, id)};
    bool is_known = graph[id].source == Source::computed;
    for (const ValueId input : data_inputs(graph, id)) {
      if (matching.is_common(side, input)) {
        if (graph[input].is_fixed) continue;
        result.inputs.insert(matching.name(side, input));
        if (matching.is_telling(side, input)) {
          result.telling_inputs.insert(matching.name(side, input));
        }
      } else if (const auto earlier = found.find(graph[input].origin); earlier != found.end()) {
        Result& from = earlier->second;
        result.inputs.insert(from.inputs.begin(), from.inputs.end());
        result.telling_inputs.insert(from.telling_inputs.begin(), from.telling_inputs.end());
        const Operation operation = graph[from.id].operation;
        result.is_first &= from.is_first &&
                           (operation == Operation::negation || operation == Operation::inversion);
        result.is_of_one_line &= from.is_of_one_line && from.line == result.line;
        from.leaves_line |= from.line != result.line;
      } else {
        is_known = false;
      }
    }
    if (is_known && result.inputs.size() <= kMostInputs && found.size() < kMostResults) {
      found.emplace(id, std::move(result));
    }
  }
  for (const ValueId start : slice.starts) {
    if (const auto last = found.find(graph[start].origin); last != found.end()) {
      last->second.leaves_line = true;
    }
  }
  std::vector<Result> results;
  results.reserve(found.size());
  for (auto& [id, result] : found) results.push_back(std::move(result));
  return results;
}

bool overlap(const std::set<uint64_t>& a, const std::set<uint64_t>& b) {
  return std::ranges::any_of(a, [&b](uint64_t name) { return b.contains(name); });
}

// A division by a constant takes other high products in each build. Integer arithmetic may be
// regrouped, so a value in the middle of a line proves less than one that leaves it. Floating-point
// arithmetic keeps its order.
bool correspond(const Matching& matching, const Result& good, const Result& bad) {
  const Value& g = matching[kGood][good.id];
  const Value& b = matching[kBad][bad.id];
  if (g.size != b.size || matching.agree({good.id, bad.id})) return false;
  const bool is_one_line = good.line != 0 && good.line == bad.line;
  const bool are_first = good.is_first && bad.is_first;
  const bool share = overlap(good.telling_inputs, bad.telling_inputs);
  if (g.method == b.method && good.inputs == bad.inputs && !good.inputs.empty() &&
      g.operation != Operation::high_product && (is_one_line || (share && are_first))) {
    return true;
  }
  if (!is_one_line || !good.is_of_one_line || !bad.is_of_one_line) return false;
  if (good.leaves_line && bad.leaves_line) return share || good.inputs == bad.inputs;
  return share && are_first && g.method == b.method && is_real(g.kind);
}

// The last of the values that come close is the result. Those before it are its estimates.
std::optional<Pair> close_pair(const Matching& matching, const Both<std::vector<Result>>& results) {
  std::optional<Pair> pair;
  const auto are_close = [&](const Result& good, const Result& bad) {
    return good.line == bad.line && good.is_of_one_line && bad.is_of_one_line &&
           overlap(good.telling_inputs, bad.telling_inputs) &&
           ulps_between(matching[kGood][good.id].number(), matching[kBad][bad.id].number())
                   .value_or(UINT64_MAX) <= kUlpsOfApproximation &&
           !matching.agree({good.id, bad.id});
  };
  for (const Result& good : results[kGood]) {
    for (const Result& bad : results[kBad]) {
      if (!are_close(good, bad)) continue;
      if (pair &&
          ulps_between(matching[kGood][good.id].number(),
                       matching[kGood][(*pair)[kGood]].number()) > 2 * kUlpsOfApproximation) {
        return pair;
      }
      pair = {good.id, bad.id};
    }
  }
  return pair;
}

enum class Inputs : uint8_t { telling, any };

// Equal for one operation on the same variables on the same line. Empty if that would say little.
std::optional<uint64_t> twin_key(const Matching& matching, Side side, ValueId id, Inputs needed) {
  const Graph& graph = matching[side];
  const uint64_t line = matching.line_of(side, id);
  if (graph[id].source != Source::computed || graph[id].is_predicate() ||
      graph[id].operation == Operation::high_product || matching.is_common(side, id) ||
      (needed == Inputs::any && matching.is_loop_line(line))) {
    return std::nullopt;
  }
  std::multiset<uint64_t> names;
  bool is_enough = false;
  for (const ValueId input : data_inputs(graph, id)) {
    if (!matching.is_common(side, input)) return std::nullopt;
    if (graph[input].is_fixed) continue;
    names.insert(matching.name(side, input));
    is_enough |= matching.is_telling(side, input) || (needed == Inputs::any && line != 0);
  }
  uint64_t key = diff::mix(graph[id].method, line);
  for (const uint64_t name : names) key = diff::mix(key, name);
  return is_enough ? std::optional(key) : std::nullopt;
}

// Twins that are given the very same need not both lead to the store, since a lost carry also cuts
// the way there.
std::optional<Pair> first_twins(const Matching& matching, const Both<Slice>& slices,
                                Inputs needed) {
  const Side longer = matching.longer();
  std::unordered_map<uint64_t, ValueId> theirs;
  for (ValueId id = 0; id < matching[other(longer)].values.size(); ++id) {
    if (const auto key = twin_key(matching, other(longer), id, needed)) theirs.emplace(*key, id);
  }
  for (ValueId id = 0; id < matching[longer].values.size() && !theirs.empty(); ++id) {
    const std::optional<uint64_t> key = twin_key(matching, longer, id, needed);
    if (!key || !theirs.contains(*key)) continue;
    Pair pair{};
    pair[longer] = id;
    pair[other(longer)] = theirs.at(*key);
    const auto leading = std::ranges::count_if(kSides, [&](Side side) {
      return std::ranges::binary_search(slices[side].own_and_deciding, pair[side]);
    });
    if (!matching.agree(pair) && leading >= (have_same_inputs(matching, pair) ? 1 : 2)) return pair;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Pair> computed_pairs(const Matching& matching, const Both<Slice>& slices) {
  const Both<std::vector<Result>> results{results_in(matching, kGood, slices[kGood]),
                                          results_in(matching, kBad, slices[kBad])};
  std::vector<Pair> pairs;
  if (const auto pair = close_pair(matching, results)) pairs.push_back(*pair);
  // The steps of two ways to one approximation have nothing to do with each other.
  std::vector<ValueId> approximating;
  if (!pairs.empty()) {
    approximating = own_ancestors(matching, kGood, std::array{pairs.front()[kGood]});
  }
  const auto add = [&](const std::optional<Pair>& pair) {
    if (!pair || std::ranges::binary_search(approximating, (*pair)[kGood])) return false;
    pairs.push_back(*pair);
    return true;
  };
  add(first_twins(matching, slices, Inputs::telling));
  for (const Result& good : results[kGood]) {
    const auto bad = std::ranges::find_if(
        results[kBad], [&](const Result& each) { return correspond(matching, good, each); });
    if (bad != results[kBad].end() && add(Pair{good.id, bad->id})) break;
  }
  return pairs;
}

std::optional<Pair> pair_behind_loop(const Matching& matching, const Both<Slice>& slices) {
  return first_twins(matching, slices, Inputs::any);
}

}  // namespace cudatap::divergence
