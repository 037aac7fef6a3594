// Finds a test that the builds answer differently. A predicate's truth proves nothing, since a
// compiler may turn a test round. What counts is the lines that follow, or where the test cuts.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "cmd/diff/mix.h"
#include "cmd/divergence/lead.h"
#include "cmd/divergence/numbers.h"

namespace cudatap::divergence {
namespace {

constexpr StepId kMostStepsOfWay = 20'000;
constexpr size_t kMostChoices = 2000;

using Lines = std::map<uint64_t, const sass::SourceLine*>;

// All that one predicate decides.
struct Choice {
  ValueId predicate = 0;
  uint64_t line = 0;
  std::vector<ValueId> tests;
  std::vector<DecisionId> uses;
  // The names of what the tests compare, without literals, and those values.
  std::map<uint64_t, ValueId> operands;
  bool matters = false;
};

// Without those of loops, whose tests change with unrolling.
std::vector<Choice> choices_of(const Matching& matching, Side side, const Slice& slice) {
  const Graph& graph = matching[side];
  std::map<ValueId, Choice> found;
  std::set<ValueId> of_loops;
  for (DecisionId id = 0; id < graph.decisions.size(); ++id) {
    const Decision& decision = graph.decisions[id];
    if (decision.predicate == kNone) continue;
    Choice& choice = found[graph[decision.predicate].origin];
    choice.uses.push_back(id);
    choice.matters |= std::ranges::binary_search(slice.decisions, id);
    if (graph.site(decision.step).ends_loop) of_loops.insert(graph[decision.predicate].origin);
  }
  std::vector<Choice> choices;
  for (auto& [predicate, choice] : found) {
    choice.predicate = predicate;
    choice.line = matching.line_of(side, predicate);
    if (of_loops.contains(predicate) || matching.is_loop_line(choice.line)) continue;
    choice.tests = tests_behind(graph, predicate);
    for (const ValueId test : choice.tests) {
      for (const ValueId input : data_inputs(graph, test)) {
        if (!graph[input].is_fixed) choice.operands.emplace(matching.name(side, input), input);
      }
    }
    if (!choice.operands.empty()) choices.push_back(std::move(choice));
  }
  return choices;
}

uint64_t key_of_operands(const Choice& choice) {
  uint64_t key = choice.line;
  for (const auto& [name, value] : choice.operands) key = diff::mix(key, name);
  return key;
}

// The lines that a choice lets run, and those that it keeps from running. None is in both.
struct Ways {
  Ways(const Matching& matching, Side side, const Choice& choice) {
    const Graph& graph = matching[side];
    const auto add = [&](Lines& lines, const sass::SourceLine& line) {
      if (const uint64_t key = matching.line_key(line)) lines.emplace(key, &line);
    };
    for (const DecisionId id : choice.uses) {
      const Decision& use = graph.decisions[id];
      if (use.kind == Decision::Kind::guard) {
        add(graph.trace.steps[use.step].is_executed ? taken : passed, graph.line(use.step));
      } else if (use.kind == Decision::Kind::select) {
        for (const ValueId value : {use.chosen, use.rejected}) {
          add(value == use.chosen ? taken : passed, graph.line(graph.origin(value).step));
        }
      } else if (use.end - use.step <= kMostStepsOfWay) {
        for (StepId step = use.step + 1; step < use.end; ++step) add(taken, graph.line(step));
        const auto next = use.step + 1;
        for (const traces::SiteId start : graph.site(use.step).successors) {
          if (next < graph.trace.steps.size() && start == graph.trace.steps[next].site) continue;
          for (const auto site : graph.code.way_from(start, graph.trace.steps[use.step].site)) {
            if (graph.code[site].is_users_line) add(passed, graph.code[site].line);
          }
        }
      }
    }
    taken.erase(choice.line);
    passed.erase(choice.line);
    std::erase_if(taken, [this](const auto& line) { return passed.erase(line.first) > 0; });
  }

  // The first that these let run and `theirs` do not.
  std::optional<sass::SourceLine> line_against(const Ways& theirs) const {
    std::optional<sass::SourceLine> first;
    for (const auto& [key, line] : taken) {
      if (theirs.passed.contains(key) && (!first || line->line < first->line)) first = *line;
    }
    return first;
  }

  Lines taken;
  Lines passed;
};

Lead::Half half_of(const Graph& graph, const Choice& choice) {
  const StepId step = graph[choice.predicate].step;
  Lead::Half half{step, graph.place(step)};
  for (const ValueId test : choice.tests) half.shown.push_back(graph[test].step);
  for (const DecisionId use : choice.uses) half.shown.push_back(graph.decisions[use].step);
  return half;
}

Lead branch_at(const Matching& matching, const Both<const Choice*>& choices) {
  Lead lead{PartingKind::branch};
  for (const Side side : kSides) {
    const Graph& graph = matching[side];
    lead.halves[side] = half_of(graph, *choices[side]);
    // By their bits: a forgiven rounding can tip a test too.
    std::set<uint64_t> theirs;
    for (const auto& [name, value] : choices[other(side)]->operands) {
      theirs.insert(matching[other(side)][value].bits);
    }
    for (const auto& [name, value] : choices[side]->operands) {
      if (!theirs.contains(graph[value].bits)) lead.halves[side].behind.push_back(value);
    }
  }
  return lead;
}

std::optional<Lead> by_lines(const Matching& matching, const Both<const Choice*>& choices) {
  const Both<Ways> ways{Ways(matching, kGood, *choices[kGood]),
                        Ways(matching, kBad, *choices[kBad])};
  Lead lead = branch_at(matching, choices);
  for (const Side side : kSides)
    lead.halves[side].then = ways[side].line_against(ways[other(side)]);
  if (!lead.halves[kGood].then && !lead.halves[kBad].then) return std::nullopt;
  return lead;
}

// A variable against a literal or a parameter.
struct Threshold {
  uint64_t variable = 0;
  // The least value on the upper side, in an order of its own.
  long double least = 0;
  bool is_upper = false;
  bool is_ordering = true;
};

std::vector<Threshold> thresholds_of(const Matching& matching, Side side, const Choice& choice) {
  const Graph& graph = matching[side];
  std::vector<Threshold> thresholds;
  for (const ValueId test : choice.tests) {
    const Form& form = graph.form(graph[test].step);
    const std::vector<ValueId>& inputs = graph[test].inputs;
    if (graph[test].operation != Operation::comparison || form.cut == Cut::none) continue;
    const auto is_bound = [&](ValueId id) {
      return graph[id].is_fixed || graph.origin(id).source == Source::parameter;
    };
    if (inputs.size() < 2 || is_bound(inputs[0]) == is_bound(inputs[1])) continue;
    const size_t variable = is_bound(inputs[0]) ? 1 : 0;
    const auto number = [&](ValueId id) -> long double {
      const uint64_t bits = graph[id].bits;
      if (!is_real(form.real))
        return form.is_unsigned ? bits : int64_t{static_cast<int32_t>(bits)} * 1.0L;
      const uint64_t sign = uint64_t{1} << (8 * graph[id].size - 1);
      return ((bits & sign) != 0 ? -1.0L : 1.0L) * static_cast<long double>(bits & (sign - 1));
    };
    const long double bound = number(inputs[1 - variable]);
    const uint64_t name = matching.name(side, inputs[variable]);
    for (const bool is_above : {false, true}) {
      const bool is_ordering = form.cut != Cut::equal;
      if (is_ordering && is_above != ((form.cut == Cut::above) == (variable == 0))) continue;
      const long double least = bound + (is_above ? 1 : 0);
      thresholds.push_back({name, least, number(inputs[variable]) >= least, is_ordering});
    }
  }
  return thresholds;
}

// Both compare one value, each cuts where the other never does, and the value lies in between.
std::optional<Lead> by_thresholds(const Matching& matching,
                                  const Both<std::vector<Choice>>& choices) {
  using Tested = std::vector<std::pair<Threshold, const Choice*>>;
  std::map<uint64_t, Both<Tested>> by_variable;
  for (const Side side : kSides) {
    for (const Choice& choice : choices[side]) {
      for (const Threshold& threshold : thresholds_of(matching, side, choice)) {
        Tested& tested = by_variable[diff::mix(choice.line, threshold.variable)][side];
        if (tested.size() < kMostChoices) tested.emplace_back(threshold, &choice);
      }
    }
  }
  std::optional<Lead> earliest;
  for (const auto& [key, tested] : by_variable) {
    Both<Tested> alone;
    for (const Side side : kSides) {
      std::set<long double> theirs;
      for (const auto& [threshold, choice] : tested[other(side)]) theirs.insert(threshold.least);
      std::ranges::copy_if(tested[side], std::back_inserter(alone[side]), [&](const auto& each) {
        return each.first.is_ordering && !theirs.contains(each.first.least);
      });
    }
    if (alone[kGood].empty() || alone[kBad].empty()) continue;
    // A build may test the value for ends of its own too, as the steps of a division do.
    for (const Side side : kSides) {
      const long double theirs = alone[other(side)].front().first.least;
      const long double nearest = std::ranges::min(alone[side], {}, [theirs](const auto& each) {
                                    return std::abs(each.first.least - theirs);
                                  }).first.least;
      std::erase_if(alone[side],
                    [nearest](const auto& each) { return each.first.least != nearest; });
    }
    for (size_t at = 0; at < std::min(alone[kGood].size(), alone[kBad].size()); ++at) {
      const auto& [good, in_good] = alone[kGood][at];
      const auto& [bad, in_bad] = alone[kBad][at];
      if (good.is_upper == bad.is_upper || (!in_good->matters && !in_bad->matters)) continue;
      std::optional<Lead> lead = by_lines(matching, {in_good, in_bad});
      if (!lead) lead = branch_at(matching, {in_good, in_bad});
      for (Lead::Half& half : lead->halves) half.behind.clear();
      keep_earlier(matching, std::move(lead), earliest);
      break;
    }
  }
  return earliest;
}

// The optimiser has answered the test itself, and with a line that the other build passes by.
std::optional<Lead> by_missing_test(const Matching& matching, Side side, const Choice& choice,
                                    const Slice& theirs) {
  const Ways ways(matching, side, choice);
  const Graph& graph = matching[other(side)];
  for (const ValueId id : theirs.own) {
    const uint64_t line = matching.line_of(other(side), id);
    if (!ways.passed.contains(line)) continue;
    for (StepId step = 0; step < matching[side].moments.size(); ++step) {
      if (matching.line_at(side, step) == line) return std::nullopt;
    }
    Lead lead{PartingKind::branch};
    lead.halves[side] = half_of(matching[side], choice);
    lead.halves[other(side)] = {.then = graph.line(graph[id].step), .shown = {graph[id].step}};
    return lead;
  }
  return std::nullopt;
}

}  // namespace

// Tests of one line pair by their operands. The rest pair in order, if both have equally many.
std::optional<Lead> find_branch(const Matching& matching, const Both<Slice>& slices) {
  if (!matching.is_one_thread()) return std::nullopt;
  const Both<std::vector<Choice>> choices{choices_of(matching, kGood, slices[kGood]),
                                          choices_of(matching, kBad, slices[kBad])};
  std::optional<Lead> earliest = by_thresholds(matching, choices);
  if (!matching.has_lines()) return earliest;

  using Choices = std::vector<const Choice*>;
  std::map<uint64_t, Both<Choices>> by_operands;
  for (const Side side : kSides) {
    for (const Choice& choice : choices[side]) {
      by_operands[key_of_operands(choice)][side].push_back(&choice);
    }
  }
  std::map<uint64_t, Both<Choices>> left_on_line;
  Both<std::set<uint64_t>> tested_lines;
  std::vector<Both<const Choice*>> pairs;
  const auto pair_in_order = [&pairs](const Both<Choices>& group) {
    if (group[kGood].size() != group[kBad].size()) return;
    for (size_t at = 0; at < group[kGood].size(); ++at) {
      const Both<const Choice*> pair{group[kGood][at], group[kBad][at]};
      if (pair[kGood]->matters || pair[kBad]->matters) pairs.push_back(pair);
    }
  };
  for (const auto& [key, group] : by_operands) pair_in_order(group);
  for (const Side side : kSides) {
    for (const Choice& choice : choices[side]) {
      tested_lines[side].insert(choice.line);
      if (by_operands[key_of_operands(choice)][other(side)].empty()) {
        left_on_line[choice.line][side].push_back(&choice);
      }
    }
  }
  for (const auto& [line, group] : left_on_line) pair_in_order(group);
  std::ranges::sort(pairs, {}, [](const auto& pair) { return pair[kGood]->predicate; });
  pairs.resize(std::min(pairs.size(), kMostChoices));
  for (const Both<const Choice*>& pair : pairs) {
    std::optional<Lead> lead = by_lines(matching, pair);
    if (!lead) continue;
    keep_earlier(matching, std::move(lead), earliest);
    break;
  }

  for (const auto& [line, group] : left_on_line) {
    for (const Side side : kSides) {
      const auto first = std::ranges::find_if(group[side], &Choice::matters);
      if (first == group[side].end() || tested_lines[other(side)].contains(line)) continue;
      keep_earlier(matching, by_missing_test(matching, side, **first, slices[other(side)]),
                   earliest);
    }
  }
  return earliest;
}

}  // namespace cudatap::divergence
