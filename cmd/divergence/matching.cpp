#include "cmd/divergence/matching.h"

#include <algorithm>

#include "cmd/diff/mix.h"
#include "cmd/divergence/numbers.h"

namespace cudatap::divergence {

using diff::mix;

bool is_commutative(Operation operation) {
  return operation == Operation::sum || operation == Operation::product ||
         operation == Operation::high_product || operation == Operation::real_sum ||
         operation == Operation::real_product;
}

Matching::Matching(Both<const Graph*> graphs, Rounding rounding, std::span<const Pair> pardons)
    : graphs_(graphs),
      has_lines_(graphs[kGood]->code.has_lines() && graphs[kBad]->code.has_lines()) {
  for (const Side side : kSides) {
    const Graph& graph = *graphs_[side];
    for (const Value& value : graph.values) names_[side].push_back(value.bits);
    for (const traces::Site& site : graph.code.sites()) {
      if (site.ends_loop && line_key(site.line) != 0) loop_lines_.insert(line_key(site.line));
    }
    for (const Touch& touch : graph.touches) {
      if (touch.space == computation::Space::local) continue;
      auto& bytes = bytes_[side][touch.kind == traces::AccessKind::load ? 1 : 0];
      for (uint32_t byte = 0; byte < touch.size; ++byte) bytes.insert(touch.address + byte);
    }
  }
  if (rounding == Rounding::is_forgiven) rename(pardons);

  for (const Side side : kSides) {
    std::unordered_set<uint64_t> theirs;
    for (ValueId id = 0; id < names_[other(side)].size(); ++id) {
      for (const uint64_t mark : marks(other(side), id)) theirs.insert(mark);
    }
    const auto is_theirs = [&theirs](uint64_t mark) { return theirs.contains(mark); };
    for (ValueId id = 0; id < names_[side].size(); ++id) {
      const Value& value = (*graphs_[side])[id];
      common_[side].push_back(value.origin != id
                                  ? common_[side][value.origin]
                                  : value.is_fixed || value.source <= Source::coordinate ||
                                        std::ranges::any_of(marks(side, id), is_theirs));
    }
  }
}

bool Matching::is_telling(Side side, ValueId value) const {
  return divergence::is_telling(name(side, value), (*graphs_[side])[value].size);
}

uint64_t Matching::line_key(const sass::SourceLine& line) const {
  if (!has_lines_ || line.line == 0) return 0;
  const auto [known, is_new] = line_keys_.try_emplace(&line);
  if (is_new) {
    const std::string_view file = traces::file_name_of(line);
    const bool is_in_both =
        graphs_[kGood]->code.has_file(file) && graphs_[kBad]->code.has_file(file);
    known->second = mix(is_in_both ? diff::key_of(file) : 0, line.line);
  }
  return known->second;
}

uint64_t Matching::formula(Side side, const Value& value) const {
  std::vector<uint64_t> names;
  names.reserve(value.inputs.size());
  for (const ValueId input : value.inputs) names.push_back(name(side, input));
  if (is_commutative(value.operation)) std::ranges::sort(names);
  uint64_t key = value.method;
  for (const uint64_t input : names) key = mix(key, input);
  return key;
}

void Matching::rename(std::span<const Pair> pardons) {
  const Graph& good = *graphs_[kGood];
  const Graph& bad = *graphs_[kBad];
  std::unordered_map<uint64_t, ValueId> formulas;
  for (ValueId id = 0; id < good.values.size(); ++id) {
    if (good[id].source == Source::computed) formulas.emplace(formula(kGood, good[id]), id);
  }
  std::vector<uint64_t>& names = names_[kBad];
  const auto is_renamed = [&](ValueId input) { return names[input] != bad[input].bits; };
  for (ValueId id = 0; id < bad.values.size(); ++id) {
    const Value& value = bad[id];
    if (value.is_predicate()) continue;
    if (const auto pardon = std::ranges::find(pardons, id, [](Pair pair) { return pair[kBad]; });
        pardon != pardons.end()) {
      names[id] = good[(*pardon)[kGood]].bits;
    } else if (value.source == Source::copied) {
      names[id] = names[value.origin];
    } else if (value.source == Source::computed) {
      const auto twin = formulas.find(formula(kBad, value));
      if (twin != formulas.end() && (value.is_fused || good[twin->second].is_fused ||
                                     std::ranges::any_of(value.inputs, is_renamed))) {
        names[id] = good[twin->second].bits;
      }
    }
  }
}

// Two values that share one of these count as the same.
std::vector<uint64_t> Matching::marks(Side side, ValueId id) const {
  const Graph& graph = *graphs_[side];
  const Value& value = graph[id];
  if (value.origin != id || value.is_predicate()) return {};
  const uint64_t bits = name(side, id);
  if (is_telling(side, id)) return {mix(bits, value.size)};
  const uint64_t by_source = mix(bits, static_cast<uint64_t>(value.source));
  if (value.source == Source::computed) {
    return {mix(bits, formula(side, value)), mix(by_source, line_of(side, id))};
  }
  if (value.source != Source::loaded ||
      graph.touches[value.from].space != computation::Space::global) {
    return {by_source};
  }
  // Each build has its own `static` tables, so those are at other addresses.
  return {touches(other(side), true, value.address) ? mix(bits, value.address) : by_source};
}

}  // namespace cudatap::divergence
