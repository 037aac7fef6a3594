// Compares what two threads load and store.

#include <algorithm>
#include <map>
#include <set>

#include "cmd/divergence/trips.h"

namespace cudatap::divergence {
namespace {

using computation::Space;

bool is_load(const Touch& touch) {
  return touch.kind == traces::AccessKind::load;
}

Work work_of(const Touch& touch) {
  return is_load(touch) ? Work::loads : Work::stores;
}

Lead::Half half_touching(const Graph& graph, const Touch& touch, uint64_t address) {
  Lead::Half half{touch.step, graph.place(touch.step), kNone, address};
  half.shown = {touch.step};
  half.behind = touch.terms;
  for (const ValueId term : touch.terms) half.shown.push_back(graph.origin(term).step);
  return half;
}

// Those like `model`, on this line.
std::vector<const Touch*> touches_on(const Matching& matching, Side side, uint64_t line,
                                     const Touch& model) {
  std::vector<const Touch*> found;
  for (const Touch& touch : matching[side].touches) {
    if (touch.space == model.space && is_load(touch) == is_load(model) &&
        matching.line_at(side, touch.step) == line) {
      found.push_back(&touch);
    }
  }
  return found;
}

void count_elements(const Both<std::vector<const Touch*>>& touches, Lead& lead) {
  uint32_t element = UINT32_MAX;
  Both<std::set<uint64_t>> bytes;
  for (const Side side : kSides) {
    for (const Touch* touch : touches[side]) {
      element = std::min(element, touch->size);
      for (uint32_t byte = 0; byte < touch->size; ++byte) bytes[side].insert(touch->address + byte);
    }
  }
  for (const Side side : kSides) lead.halves[side].count = bytes[side].size() / element;
}

// One element of an access, which may have several.
struct Visit {
  const Touch* touch = nullptr;
  uint64_t address = 0;
};

// For a visit of `side` to an address that the other build's thread leaves alone. `theirs` are
// those that the other may make in its place.
std::optional<Lead> explain_lone(const Matching& matching, Side side, Visit lone,
                                 std::span<const Visit> theirs) {
  // The other build's access may lie behind the end of its trace.
  if (matching[other(side)].trace.is_cut) return std::nullopt;
  const Touch& touch = *lone.touch;
  const uint64_t line = matching.line_at(side, touch.step);
  const Both<std::vector<const Touch*>> touches{touches_on(matching, kGood, line, touch),
                                                touches_on(matching, kBad, line, touch)};
  const Visit* instead = nullptr;
  const auto distance = [&lone](const Visit& to) {
    return std::max(to.address, lone.address) - std::min(to.address, lone.address);
  };
  for (const Visit& visit : theirs) {
    if (visit.touch->space != touch.space ||
        matching.line_at(other(side), visit.touch->step) != line ||
        matching.touches(side, is_load(touch), visit.address)) {
      continue;
    }
    if (instead == nullptr || distance(visit) < distance(*instead)) instead = &visit;
  }
  Lead lead{instead != nullptr ? PartingKind::address : PartingKind::access};
  lead.halves[side] = half_touching(matching[side], touch, lone.address);
  if (instead != nullptr) {
    lead.halves[other(side)] =
        half_touching(matching[other(side)], *instead->touch, instead->address);
  } else if (const DecisionId test = loop_test_of(matching, side, touch.step); test != kNone) {
    Both<StepId> steps{kNone, kNone};
    steps[side] = touch.step;
    if (!touches[other(side)].empty()) steps[other(side)] = touches[other(side)].back()->step;
    Lead trips = trips_at(matching, side, steps, test);
    count_elements(touches, trips);
    if (trips.halves[side].count > trips.halves[other(side)].count) lead = std::move(trips);
  }
  // Why one build makes it is open.
  lead.is_start = lead.kind != PartingKind::access;
  lead.work = work_of(touch);
  return lead;
}

// Which element of another thread or of memory a value is. Empty for one that was not fetched.
std::optional<std::tuple<Source, Space, uint64_t>> slot_of(const Graph& graph, ValueId id) {
  const Value& value = graph[id];
  if (value.source == Source::shuffled) return {{value.source, Space::generic, value.from}};
  if (value.source != Source::loaded) return std::nullopt;
  return {{value.source, graph.touches[value.from].space, value.address}};
}

std::vector<ValueId> fetched_among(const Graph& graph, std::span<const ValueId> values) {
  std::vector<ValueId> fetched;
  std::ranges::copy_if(values, std::back_inserter(fetched),
                       [&graph](ValueId id) { return slot_of(graph, id).has_value(); });
  return fetched;
}

// What the other build fetches from the same place: in the same turn if both do so equally often,
// and else the first among `theirs`. kNone if there is none.
ValueId counterpart_of(const Matching& matching, Side side, ValueId value,
                       std::span<const ValueId> theirs) {
  const auto slot = slot_of(matching[side], value);
  Both<std::vector<ValueId>> turns;
  for (const Side each : kSides) {
    for (ValueId id = 0; id < matching[each].values.size(); ++id) {
      if (slot_of(matching[each], id) == slot) turns[each].push_back(id);
    }
  }
  if (turns[kGood].size() == turns[kBad].size()) {
    return turns[other(side)][std::ranges::find(turns[side], value) - turns[side].begin()];
  }
  const auto first = std::ranges::find_first_of(theirs, turns[other(side)]);
  return first != theirs.end() ? *first : kNone;
}

// Each build lays shared memory out as it likes. Values that both have show whether they agree.
bool have_one_shared_layout(const Matching& matching) {
  std::map<uint64_t, Both<std::set<uint64_t>>> places;
  for (const Side side : kSides) {
    const Graph& graph = matching[side];
    const auto add = [&](ValueId id, uint64_t address) {
      if (matching.is_telling(side, id)) places[matching.name(side, id)][side].insert(address);
    };
    for (const Touch& touch : graph.touches) {
      if (touch.space != Space::shared) continue;
      for (size_t word = 0; word < touch.data.size(); ++word)
        add(touch.data[word], touch.address + 4 * word);
    }
    for (ValueId id = 0; id < graph.values.size(); ++id) {
      const Value& value = graph[id];
      if (value.source == Source::loaded && graph.touches[value.from].space == Space::shared) {
        add(id, value.address);
      }
    }
  }
  std::erase_if(places, [](const auto& each) {
    return each.second[kGood].empty() || each.second[kBad].empty();
  });
  return !places.empty() && std::ranges::all_of(places, [](const auto& each) {
    return each.second[kGood] == each.second[kBad];
  });
}

}  // namespace

Lead explain_fetched(const Matching& matching, Pair pair) {
  const Both<std::tuple<Source, Space, uint64_t>> slots{*slot_of(matching[kGood], pair[kGood]),
                                                        *slot_of(matching[kBad], pair[kBad])};
  const Space space = std::get<Space>(slots[kGood]);
  const bool is_elsewhere =
      slots[kGood] != slots[kBad] && matching.is_one_thread() &&
      space == std::get<Space>(slots[kBad]) &&
      (space == Space::global || (space == Space::shared && have_one_shared_layout(matching)));
  Lead lead{is_elsewhere ? PartingKind::address : PartingKind::handed};
  lead.is_start = is_elsewhere;
  for (const Side side : kSides) {
    const Graph& graph = matching[side];
    const Value& value = graph[pair[side]];
    Lead::Half& half = lead.halves[side];
    half = {.step = value.step, .place = graph.place(value.step), .shown = {value.step}};
    if (is_elsewhere) half = half_touching(graph, graph.touches[value.from], value.address);
    if (value.source == Source::loaded) {
      half.address = value.address;
      lead.work = Work::loads;
    }
    half.value = pair[side];
  }
  return lead;
}

Lead explain_lone_store(const Matching& matching, Side side, const Touch& store, uint64_t address) {
  std::vector<Visit> theirs;
  for (const Touch& touch : matching[other(side)].touches) {
    if (!is_load(touch))
      theirs.push_back({&touch, touch.address + (address - store.address) % touch.size});
  }
  if (std::optional<Lead> lead = explain_lone(matching, side, {&store, address}, theirs))
    return *lead;
  Lead lead{.kind = PartingKind::access, .work = Work::stores, .is_start = false};
  lead.halves[side] = half_touching(matching[side], store, address);
  lead.limit = "the other build's trace was cut";
  return lead;
}

std::optional<Lead> find_access(const Matching& matching, const Both<Slice>& slices) {
  const Both<std::vector<ValueId>> fetched{fetched_among(matching[kGood], slices[kGood].own),
                                           fetched_among(matching[kBad], slices[kBad].own)};
  std::optional<Lead> earliest;
  for (const Side side : kSides) {
    if (fetched[side].empty()) continue;
    Pair pair{};
    pair[side] = fetched[side].front();
    pair[other(side)] = counterpart_of(matching, side, pair[side], fetched[other(side)]);
    if (pair[other(side)] != kNone && !matching.agree(pair)) {
      keep_earlier(matching, explain_fetched(matching, pair), earliest);
    }
  }
  if (!matching.is_one_thread()) return earliest;
  const bool takes_shared = have_one_shared_layout(matching);
  Both<std::vector<Visit>> visits;
  for (const Side side : kSides) {
    for (const ValueId id : fetched[side]) {
      const Value& value = matching[side][id];
      const Space space = std::get<Space>(*slot_of(matching[side], id));
      if ((space == Space::global || (space == Space::shared && takes_shared)) &&
          !matching.touches(other(side), true, value.address)) {
        visits[side].push_back({&matching[side].touches[value.from], value.address});
      }
    }
  }
  for (const Side side : kSides) {
    if (visits[side].empty()) continue;
    keep_earlier(matching, explain_lone(matching, side, visits[side].front(), visits[other(side)]),
                 earliest);
  }
  return earliest;
}

}  // namespace cudatap::divergence
