// Follows two corresponding values back while one operand alone differs, and says what is there.

#include <algorithm>
#include <set>
#include <utility>

#include "cmd/divergence/lead.h"
#include "cmd/divergence/numbers.h"

namespace cudatap::divergence {
namespace {

constexpr const char* kUnlogged =
    "a value comes from a clock, or from an instruction whose results cannot be logged";
constexpr const char* kCollective = "the instruction also takes values from other threads";

bool is_fetched(const Value& value) {
  return value.source == Source::loaded || value.source == Source::shuffled;
}

Pair origins_of(const Matching& matching, Pair pair) {
  return {matching[kGood][pair[kGood]].origin, matching[kBad][pair[kBad]].origin};
}

// Each one's operands that the other lacks. Empty unless one operation made both.
std::optional<Both<std::vector<ValueId>>> differing_operands(const Matching& matching, Pair pair) {
  const Value& good = matching[kGood][pair[kGood]];
  const Value& bad = matching[kBad][pair[kBad]];
  if (good.source != Source::computed || bad.source != Source::computed ||
      good.method != bad.method) {
    return std::nullopt;
  }
  Both<std::vector<ValueId>> left{data_inputs(matching[kGood], pair[kGood]),
                                  data_inputs(matching[kBad], pair[kBad])};
  const bool is_in_order =
      left[kGood].size() == left[kBad].size() && !is_commutative(good.operation);
  for (size_t at = left[kGood].size(); at-- > 0;) {
    const auto is_same = [&](ValueId id) { return matching.agree({left[kGood][at], id}); };
    auto twin = std::ranges::find_if(left[kBad], is_same);
    if (is_in_order && is_same(left[kBad][at])) twin = left[kBad].begin() + at;
    if (twin == left[kBad].end() || (is_in_order && twin != left[kBad].begin() + at)) continue;
    left[kBad].erase(twin);
    left[kGood].erase(left[kGood].begin() + at);
  }
  for (const Side side : kSides) {
    // A square has its operand twice, and the high word of a number follows from the low one's.
    std::vector<ValueId>& own = left[side];
    if (own.size() == 2 && (good.operation == Operation::join ||
                            matching.name(side, own[0]) == matching.name(side, own[1]))) {
      own.pop_back();
    }
  }
  return left;
}

// Recomputes both results on the host.
bool is_fusion(const Matching& matching, Pair pair) {
  bool has_fused = false;
  for (const Side side : kSides) {
    const Graph& graph = matching[side];
    const Value& sum = graph[pair[side]];
    if (sum.operation != Operation::real_sum || sum.inputs.size() != 2) return false;
    const Value& first = graph[sum.inputs[0]];
    const uint64_t second = graph[sum.inputs[1]].bits;
    const uint64_t expected =
        sum.is_fused
            ? fused_sum(graph[first.inputs[0]].bits, graph[first.inputs[1]].bits, second, sum.size)
            : rounded_sum(first.bits, second, sum.size);
    if (expected != sum.bits) return false;
    has_fused |= sum.is_fused;
  }
  return has_fused;
}

bool is_by_carry(const Matching& matching, Pair pair) {
  Both<uint32_t> without{};
  for (const Side side : kSides) {
    const Graph& graph = matching[side];
    const Value& sum = graph[pair[side]];
    if (sum.operation != Operation::sum) return false;
    without[side] = static_cast<uint32_t>(sum.bits);
    for (const ValueId input : sum.inputs) {
      if (graph[input].is_predicate()) without[side] -= static_cast<uint32_t>(graph[input].bits);
    }
  }
  return without[kGood] == without[kBad];
}

// `value`, and all before it that only this build has.
std::vector<ValueId> made_for(const Matching& matching, Side side, ValueId value) {
  std::vector<ValueId> made;
  // A small result may be common by chance, so that tells nothing of its inputs.
  if (!matching.is_common(side, value) || !matching.is_telling(side, value)) {
    made = own_ancestors(matching, side, data_inputs(matching[side], value));
  }
  made.push_back(value);
  return made;
}

// Points at the instruction that made `value`, and shows all that led to it from common values.
Lead::Half half_at(const Matching& matching, Side side, ValueId value) {
  const Graph& graph = matching[side];
  Lead::Half half{graph[value].step, graph.place(graph[value].step), value};
  for (const ValueId id : made_for(matching, side, value)) {
    half.shown.push_back(graph[id].step);
    for (const ValueId input : graph[id].inputs) half.shown.push_back(graph.origin(input).step);
  }
  return half;
}

// Whether all that only this build has, up to `value`, is computed on that value's line.
bool begins_on_its_line(const Matching& matching, Side side, ValueId value, Lead& lead) {
  const Graph& graph = matching[side];
  bool is_so = true;
  for (const ValueId id : made_for(matching, side, value)) {
    if (graph[id].source == Source::unknown) lead.limit = kUnlogged;
    if (graph[id].operation == Operation::collective) lead.limit = kCollective;
    is_so &= (graph[id].source == Source::computed || matching.is_common(side, id)) &&
             matching.line_of(side, id) == matching.line_of(side, value);
  }
  return is_so && lead.limit == nullptr;
}

Lead lead_at(const Matching& matching, Pair pair, PartingKind kind) {
  Lead lead{kind, {half_at(matching, kGood, pair[kGood]), half_at(matching, kBad, pair[kBad])}};
  for (const Side side : kSides) {
    if (!begins_on_its_line(matching, side, pair[side], lead)) lead.is_start = false;
  }
  return lead;
}

// Whether a select or a guard picked it among several values.
bool was_picked(const Graph& graph, ValueId id) {
  for (; graph[id].source == Source::copied; id = graph[id].inputs.front()) {
    const DecisionId decision = graph.moments[graph[id].step].decision;
    if (decision != kNone && graph.decisions[decision].step == graph[id].step) return true;
  }
  return false;
}

// The select with which `side` sets aside the value that the other build has in this place.
std::optional<Lead> explain_pick(const Matching& matching, Pair pair, Side side) {
  const Graph& graph = matching[side];
  for (ValueId id = pair[side]; graph[id].source == Source::copied; id = graph[id].inputs.front()) {
    const StepId step = graph[id].step;
    if (graph.moments[step].decision == kNone) continue;
    const Decision& pick = graph.decisions[graph.moments[step].decision];
    if (pick.kind != Decision::Kind::select || !matching.is_telling(side, pick.rejected) ||
        matching.name(side, pick.rejected) != matching.name(other(side), pair[other(side)])) {
      continue;
    }
    const ValueId kept = matching[other(side)][pair[other(side)]].origin;
    Lead lead{PartingKind::extra};
    lead.halves[side] = {step, graph.place(step), id};
    lead.halves[side].shown = {graph.origin(pick.rejected).step, graph.origin(pick.predicate).step,
                               step};
    lead.halves[other(side)] = {.value = kept, .shown = {matching[other(side)][kept].step}};
    return lead;
  }
  return std::nullopt;
}

// For operands of `users`, or with no users for what is stored, that both builds have or are given.
Lead explain_operands(const Matching& matching, Pair pair, const std::optional<Pair>& users) {
  for (const Side side : kSides) {
    if (auto pick = explain_pick(matching, pair, side)) return std::move(*pick);
  }
  const Pair origins = origins_of(matching, pair);
  const bool are_literals = matching[kGood][origins[kGood]].source == Source::literal &&
                            matching[kBad][origins[kBad]].source == Source::literal;
  Lead lead = lead_at(matching, users.value_or(origins),
                      are_literals ? PartingKind::constant : PartingKind::operand);
  lead.is_start = lead.limit == nullptr && (users || are_literals);
  for (const Side side : kSides) {
    lead.halves[side].value = origins[side];
    if (!are_literals && was_picked(matching[side], pair[side])) lead.is_start = false;
  }
  return lead;
}

// The first thing that `side` computes from the value that the other build has in this place.
std::optional<Lead> explain_extra(const Matching& matching, Pair pair, Side side) {
  const Graph& graph = matching[side];
  const uint64_t kept = matching.name(other(side), pair[other(side)]);
  // A small number is among any computation's inputs by chance.
  const Source source = matching[other(side)][pair[other(side)]].source;
  if (!matching.is_telling(other(side), pair[other(side)]) && source != Source::parameter &&
      source != Source::coordinate) {
    return std::nullopt;
  }
  const std::vector<ValueId> made = made_for(matching, side, pair[side]);
  const auto first = std::ranges::find_if(made, [&](ValueId id) {
    return std::ranges::any_of(data_inputs(graph, id),
                               [&](ValueId input) { return matching.name(side, input) == kept; });
  });
  if (first == made.end()) return std::nullopt;
  Lead lead = lead_at(matching, pair, PartingKind::extra);
  lead.halves[side].step = graph[*first].step;
  lead.halves[side].place = graph.place(graph[*first].step);
  lead.halves[other(side)].step = kNone;
  lead.halves[other(side)].place.reset();
  return lead;
}

// The common values that it is computed from, without literals.
std::set<uint64_t> sources_of(const Matching& matching, Side side, ValueId value) {
  std::set<uint64_t> names;
  for (const ValueId id : made_for(matching, side, value)) {
    for (const ValueId input : data_inputs(matching[side], id)) {
      if (matching.is_common(side, input) && !matching[side][input].is_fixed) {
        names.insert(matching.name(side, input));
      }
    }
  }
  return names;
}

// Of the factors of `theirs`, a product of the other build.
bool has_high_product(const Matching& matching, Side side, std::span<const ValueId> among,
                      ValueId theirs) {
  return std::ranges::any_of(among, [&](ValueId id) {
    Pair pair{theirs, theirs};
    pair[side] = id;
    return matching[side][id].operation == Operation::high_product &&
           have_same_inputs(matching, pair);
  });
}

// For the high words of two numbers. `side` widens a product of 32 bits that did not fit in them,
// and the other build takes the high word of that product.
std::optional<Lead> explain_overflow(const Matching& matching, Pair pair, Side side) {
  const Graph& graph = matching[side];
  const Both<std::vector<ValueId>> all{all_ancestors(matching[kGood], std::array{pair[kGood]}),
                                       all_ancestors(matching[kBad], std::array{pair[kBad]})};
  for (const ValueId user : made_for(matching, side, pair[side])) {
    for (const ValueId input : data_inputs(graph, user)) {
      const ValueId id = graph[input].origin;
      const Value& product = graph[id];
      if (product.operation != Operation::product) continue;
      const auto factor = [&](size_t at) -> int64_t {
        return static_cast<int32_t>(graph[product.inputs[at]].bits);
      };
      const int64_t whole = factor(0) * factor(1);
      const bool has_high_word = std::ranges::any_of(all[side], [&](ValueId each) {
        return graph[each].operation == Operation::high_product &&
               graph[each].inputs == product.inputs;
      });
      if (std::in_range<int32_t>(whole) || has_high_word ||
          !has_high_product(matching, other(side), all[other(side)], id)) {
        continue;
      }
      Lead lead = lead_at(matching, pair, PartingKind::overflow);
      lead.is_start = true;
      lead.halves[side].step = product.step;
      lead.halves[side].place = graph.place(product.step);
      lead.halves[side].value = id;
      lead.halves[other(side)] = {.shown = std::move(lead.halves[other(side)].shown)};
      return lead;
    }
  }
  return std::nullopt;
}

bool approximates(const Matching& matching, Side side, ValueId value) {
  return std::ranges::any_of(made_for(matching, side, value), [&](ValueId id) {
    return matching[side].site(matching[side][id].step).instruction.stem == "MUFU";
  });
}

Lead explain_results(const Matching& matching, Pair pair, bool have_same_operands) {
  if (have_same_operands && is_fusion(matching, pair)) {
    return lead_at(matching, pair, PartingKind::fused);
  }
  if (have_same_operands && is_by_carry(matching, pair)) {
    return lead_at(matching, pair, PartingKind::carry);
  }
  for (const Side side : kSides) {
    if (!matching.is_common(other(side), pair[other(side)]) || have_same_inputs(matching, pair))
      continue;
    if (auto extra = explain_extra(matching, pair, side)) return std::move(*extra);
  }
  // A step that one build lacks is no rounding, however little it adds.
  const auto ulps =
      ulps_between(matching[kGood][pair[kGood]].number(), matching[kBad][pair[kBad]].number());
  const bool is_approximate =
      approximates(matching, kGood, pair[kGood]) || approximates(matching, kBad, pair[kBad]);
  if (ulps && *ulps <= (is_approximate ? kUlpsOfApproximation : kFewUlps)) {
    return lead_at(matching, pair, PartingKind::rounding);
  }
  Lead lead = lead_at(matching, pair, PartingKind::computation);
  const std::set<uint64_t> good = sources_of(matching, kGood, pair[kGood]);
  const std::set<uint64_t> bad = sources_of(matching, kBad, pair[kBad]);
  // If each has a source that the other lacks, those two may be what differs.
  lead.is_start &= std::ranges::includes(good, bad) || std::ranges::includes(bad, good);
  for (const Side side : kSides) {
    if (lead.is_start) break;
    if (auto overflow = explain_overflow(matching, pair, side)) return std::move(*overflow);
  }
  return lead;
}

}  // namespace

Lead descend(const Matching& matching, Pair pair) {
  std::optional<Pair> users;
  bool has_tried_extra = false;
  while (true) {
    const Pair origins = origins_of(matching, pair);
    const Value& good = matching[kGood][origins[kGood]];
    const Value& bad = matching[kBad][origins[kBad]];
    if (is_fetched(good) && good.source == bad.source) return explain_fetched(matching, origins);
    // Else two trips of one loop would be taken for each other, all the way back.
    for (const Side side : kSides) {
      if (matching.is_common(side, origins[side]) ||
          !matching.is_common(other(side), origins[other(side)]) ||
          !matching.is_telling(other(side), origins[other(side)]) ||
          std::exchange(has_tried_extra, true)) {
        continue;
      }
      if (Lead lead = explain_results(matching, origins, false); lead.kind == PartingKind::extra)
        return lead;
    }
    const auto operands = differing_operands(matching, origins);
    if (operands && (*operands)[kGood].size() == 1 && (*operands)[kBad].size() == 1) {
      if (good.operation != Operation::join && good.operation != Operation::part) users = origins;
      pair = {(*operands)[kGood].front(), (*operands)[kBad].front()};
      continue;
    }
    const bool have_same = operands && (*operands)[kGood].empty() && (*operands)[kBad].empty();
    Lead lead = explain_results(matching, origins, have_same);
    const bool are_common =
        matching.is_common(kGood, origins[kGood]) && matching.is_common(kBad, origins[kBad]);
    const bool are_literals = good.source == Source::literal && bad.source == Source::literal;
    if (are_literals || (are_common && lead.kind == PartingKind::computation &&
                         !have_same_inputs(matching, origins))) {
      return explain_operands(matching, pair, users);
    }
    return lead;
  }
}

}  // namespace cudatap::divergence
