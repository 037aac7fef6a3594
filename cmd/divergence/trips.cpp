#include "cmd/divergence/trips.h"

#include <algorithm>
#include <set>

namespace cudatap::divergence {
namespace {

void show_test(const Graph& graph, const Decision& decision, Lead::Half& half) {
  half.shown.push_back(decision.step);
  for (const ValueId test : tests_behind(graph, decision.predicate)) {
    half.shown.push_back(graph[test].step);
    const std::vector<ValueId> operands = data_inputs(graph, test);
    half.behind.insert(half.behind.end(), operands.begin(), operands.end());
  }
}

// How often the instruction that made `value` had run by then.
uint64_t turn_of(const Graph& graph, const Value& value) {
  return std::ranges::count(std::span(graph.trace.steps).first(value.step + 1),
                            graph.trace.steps[value.step].site, &traces::Step::site);
}

// A sum's first term is added to zero, which the graph has as a copy on that line.
bool follows_a_first_term(const Matching& matching, Side side, const Value& sum) {
  const Graph& graph = matching[side];
  return std::ranges::any_of(sum.inputs, [&](ValueId id) {
    for (; graph[id].source == Source::copied; id = graph[id].inputs.front()) {
      if (graph[id].method == sum.method &&
          matching.line_at(side, graph[id].step) == matching.line_at(side, sum.step)) {
        return true;
      }
    }
    return false;
  });
}

}  // namespace

DecisionId loop_test_of(const Matching& matching, Side side, StepId step) {
  const Graph& graph = matching[side];
  const DecisionId id = graph.moments[step].decision;
  if (id == kNone || graph.decisions[id].predicate == kNone) return kNone;
  const Decision& decision = graph.decisions[id];
  return graph.site(decision.step).ends_loop ||
                 matching.is_loop_line(matching.line_of(side, decision.predicate))
             ? id
             : kNone;
}

Lead trips_at(const Matching& matching, Side side, const Both<StepId>& steps, DecisionId test) {
  const Graph& longer = matching[side];
  const Graph& shorter = matching[other(side)];
  const StepId loop = longer.origin(longer.decisions[test].predicate).step;
  Lead lead{PartingKind::trips};
  lead.halves[side] = {steps[side], longer.place(loop)};
  show_test(longer, longer.decisions[test], lead.halves[side]);
  for (const Side each : kSides) {
    if (steps[each] == kNone) continue;
    lead.halves[each].shown.push_back(steps[each]);
    if (matching.has_lines()) lead.halves[each].then = matching[each].line(steps[each]);
  }
  const auto last = std::find_if(
      shorter.decisions.rbegin(), shorter.decisions.rend(), [&](const Decision& decision) {
        if (decision.predicate == kNone) return false;
        return matching.has_lines() ? matching.line_of(other(side), decision.predicate) ==
                                          matching.line_at(side, loop)
                                    : shorter.site(decision.step).ends_loop;
      });
  if (last != shorter.decisions.rend()) {
    lead.halves[other(side)].place = shorter.place(shorter.origin(last->predicate).step);
    show_test(shorter, *last, lead.halves[other(side)]);
  }
  return lead;
}

std::optional<Lead> find_longer_loop(const Matching& matching, const Both<Slice>& slices) {
  if (!matching.is_one_thread()) return std::nullopt;
  for (const Side side : kSides) {
    const Graph& graph = matching[side];
    if (slices[side].own.empty()) continue;
    const Value& first = graph[slices[side].own.front()];
    const uint64_t line = matching.line_at(side, first.step);
    const DecisionId test = loop_test_of(matching, side, first.step);
    const auto is_there = [&](ValueId id) { return matching.line_of(other(side), id) == line; };
    if (first.source != Source::computed || test == kNone || line == 0 ||
        std::ranges::any_of(slices[other(side)].own, is_there)) {
      continue;
    }
    // By the line's last operation, of which each trip that reaches the line has one.
    uint64_t method = first.method;
    for (const ValueId id : slices[side].own) {
      if (matching.line_of(side, id) == line) method = graph[id].method;
    }
    Both<std::vector<ValueId>> made;
    for (const Side each : kSides) {
      made[each] = all_ancestors(matching[each], slices[each].starts);
      std::erase_if(made[each], [&](ValueId id) {
        return matching[each][id].method != method || matching.line_of(each, id) != line;
      });
    }
    if (made[other(side)].empty() || made[side].size() <= made[other(side)].size() ||
        !std::ranges::equal(made[other(side)],
                            std::span(made[side]).first(made[other(side)].size()),
                            [&](ValueId theirs, ValueId own) {
                              return matching.name(other(side), theirs) == matching.name(side, own);
                            })) {
      continue;
    }
    Both<StepId> steps{};
    steps[side] = first.step;
    steps[other(side)] = matching[other(side)][made[other(side)].back()].step;
    Lead lead = trips_at(matching, side, steps, test);
    lead.work = Work::arithmetic;
    for (const Side each : kSides) {
      const bool has_more =
          follows_a_first_term(matching, each, matching[each][made[each].front()]);
      lead.halves[each].count = made[each].size() + (has_more ? 1 : 0);
    }
    return lead;
  }
  return std::nullopt;
}

std::optional<Lead> explain_early_value(const Matching& matching, Pair pair) {
  if (!matching.is_one_thread()) return std::nullopt;
  for (const Side side : kSides) {
    const Graph& graph = matching[side];
    const Value& last = graph.origin(pair[side]);
    const Value& theirs = matching[other(side)].origin(pair[other(side)]);
    const auto is_last = [&](ValueId id) {
      return matching[other(side)][id].source == Source::computed &&
             matching.name(other(side), id) == matching.name(side, pair[side]);
    };
    // Else the other build has made all trips, and then gone on to something else.
    if (last.source != Source::computed ||
        std::ranges::any_of(all_ancestors(matching[other(side)], std::array{theirs.origin}),
                            is_last)) {
      continue;
    }
    std::vector<ValueId> trips = all_ancestors(graph, std::array{last.origin});
    std::erase_if(trips, [&](ValueId id) {
      return graph[id].method != last.method ||
             (!matching.has_lines() && loop_test_of(matching, side, graph[id].step) == kNone) ||
             matching.line_of(side, id) != matching.line_at(side, last.step);
    });
    const bool is_unrolled = std::ranges::any_of(
        trips, [&](ValueId id) { return &graph.site(graph[id].step) != &graph.site(last.step); });
    const auto is_theirs = [&](ValueId id) {
      return matching.name(side, id) == matching.name(other(side), theirs.origin);
    };
    if (is_unrolled || std::ranges::count_if(trips, is_theirs) != 1) continue;
    const auto next = std::ranges::find_if(trips, is_theirs) + 1;
    const DecisionId test =
        next == trips.end() ? kNone : loop_test_of(matching, side, graph[*next].step);
    if (test == kNone) continue;
    Both<StepId> steps{kNone, kNone};
    steps[side] = graph[*next].step;
    Lead lead = trips_at(matching, side, steps, test);
    lead.work = Work::early_value;
    lead.halves[side].count = turn_of(graph, last);
    lead.halves[other(side)].count = turn_of(graph, graph[next[-1]]);
    lead.halves[other(side)].shown.push_back(theirs.step);
    return lead;
  }
  return std::nullopt;
}

std::optional<Lead> explain_folded_loop(const Matching& matching, Pair pair) {
  if (!matching.is_one_thread() || !matching.has_lines()) return std::nullopt;
  for (const Side side : kSides) {
    const Graph& graph = matching[side];
    const Graph& folded = matching[other(side)];
    if (!graph[pair[side]].is_fixed || folded.origin(pair[other(side)]).source != Source::literal)
      continue;
    std::vector<ValueId> trips = all_ancestors(graph, std::array{pair[side]});
    std::erase_if(trips, [&](ValueId id) {
      return graph[id].source != Source::computed ||
             loop_test_of(matching, side, graph[id].step) == kNone;
    });
    if (trips.empty()) continue;
    const Value& last = graph[trips.back()];
    const DecisionId test = loop_test_of(matching, side, last.step);
    const uint64_t line = matching.line_of(side, graph.decisions[test].predicate);
    const auto is_on_line = [&](Side of, const Decision& decision) {
      return decision.predicate != kNone && matching.line_of(of, decision.predicate) == line;
    };
    std::set<ValueId> their_tests;
    for (const DecisionId id : Slice(matching, other(side), {pair[other(side)]}, kNone).decisions) {
      const Decision& decision = folded.decisions[id];
      if (is_on_line(other(side), decision)) their_tests.insert(folded[decision.predicate].origin);
    }

    const uint64_t count = turn_of(graph, last);
    // The count is that of the trips only if each has its test, and one more ends the loop.
    const uint64_t tests = std::ranges::count_if(
        graph.decisions, [&](const Decision& decision) { return is_on_line(side, decision); });
    if (their_tests.size() != 1 || count < 2 || tests != count + 1) continue;
    Both<StepId> steps{};
    steps[side] = last.step;
    steps[other(side)] = kNone;
    Lead lead = trips_at(matching, side, steps, test);
    lead.work = Work::constant;
    lead.halves[side].count = count;
    return lead;
  }
  return std::nullopt;
}

}  // namespace cudatap::divergence
