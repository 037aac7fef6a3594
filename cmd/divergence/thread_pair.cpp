#include "cmd/divergence/thread_pair.h"

#include <algorithm>

#include "cmd/divergence/excerpt.h"
#include "cmd/divergence/numbers.h"
#include "cmd/divergence/trips.h"

namespace cudatap::divergence {
namespace {

// Each takes a pass over both threads.
constexpr size_t kMostPardons = 64;
constexpr size_t kMostValuesInPasses = 5'000'000;
constexpr int kMostReasons = 4;

using Rounding = Matching::Rounding;

Both<Slice> slices_of(const Matching& matching, const Both<std::vector<ValueId>>& starts,
                      Both<StepId> users = {kNone, kNone}) {
  return {Slice(matching, kGood, starts[kGood], users[kGood]),
          Slice(matching, kBad, starts[kBad], users[kBad])};
}

// At one step, the cause is named before what follows from it.
std::optional<Lead> earliest_lead(const Matching& matching, const Both<Slice>& slices) {
  std::optional<Lead> earliest = find_branch(matching, slices);
  keep_earlier(matching, find_access(matching, slices), earliest);
  keep_earlier(matching, find_longer_loop(matching, slices), earliest);
  for (const Pair& pair : computed_pairs(matching, slices)) {
    keep_earlier(matching, descend(matching, pair), earliest);
  }
  return earliest;
}

Lead lead_for(const Matching& matching, Pair values, Both<StepId> users) {
  std::optional<Lead> lead =
      earliest_lead(matching, slices_of(matching, {{{values[kGood]}, {values[kBad]}}}, users));
  if (lead && (lead->is_start || lead->kind == PartingKind::handed)) return std::move(*lead);
  Lead direct = descend(matching, values);
  if (direct.kind == PartingKind::extra ||
      (!direct.is_start && direct.kind != PartingKind::handed)) {
    for (const Pair& pair : {values, direct.values()}) {
      if (pair[kGood] == kNone || pair[kBad] == kNone) continue;
      if (auto trips = explain_early_value(matching, pair)) return std::move(*trips);
    }
    if (auto trips = explain_folded_loop(matching, values)) return std::move(*trips);
  }
  return !lead || direct.is_start || direct.kind == PartingKind::handed ? direct : *lead;
}

bool is_like_rounding(const Matching& matching, const Lead& lead) {
  if (lead.kind == PartingKind::fused || lead.kind == PartingKind::rounding) return true;
  const Pair values = lead.values();
  return lead.kind == PartingKind::handed && ulps_between(matching[kGood][values[kGood]].number(),
                                                          matching[kBad][values[kBad]].number())
                                                     .value_or(UINT64_MAX) <= kFewUlps;
}

bool is_on_line_of(const Matching& matching, const Lead& a, const Lead& b) {
  return std::ranges::any_of(kSides, [&](Side side) {
    const auto& first = a.halves[side].place;
    const auto& second = b.halves[side].place;
    return matching.has_lines() && first && second && first->line == second->line;
  });
}

// What made a test's operands, a loop's bound or an address differ.
std::optional<Lead> reason_for(const Matching& matching, const Lead& lead) {
  const Both<std::vector<ValueId>> behind{lead.halves[kGood].behind, lead.halves[kBad].behind};
  if (behind[kGood].empty() && behind[kBad].empty()) return std::nullopt;
  const Both<Slice> slices = slices_of(matching, behind);
  std::optional<Lead> reason;
  if (lead.kind == PartingKind::trips) {
    if (const auto pair = pair_behind_loop(matching, slices)) reason = descend(matching, *pair);
  } else if (lead.kind == PartingKind::branch || lead.kind == PartingKind::address) {
    reason = earliest_lead(matching, slices);
    // The registers of an address need not correspond, since the instruction has an offset too.
    if (!reason && lead.kind == PartingKind::branch && behind[kGood].size() == 1 &&
        behind[kBad].size() == 1) {
      reason = descend(matching, {behind[kGood].front(), behind[kBad].front()});
    }
  }
  if (!reason || !is_before(matching, *reason, lead)) return std::nullopt;
  if (reason->kind == PartingKind::handed || is_like_rounding(matching, *reason)) return reason;
  return reason->is_start && !is_on_line_of(matching, *reason, lead) ? reason : std::nullopt;
}

// A rounding can be the reason, so the rest of the way is by the bits.
Trail trail_from(const Matching& matching, Lead lead) {
  const Matching exact({&matching[kGood], &matching[kBad]}, Rounding::counts);
  Trail trail;
  for (int depth = 0; depth <= kMostReasons; ++depth) {
    trail.partings.push_back(parting_of(matching, lead));
    trail.limit = lead.limit;
    if (lead.kind == PartingKind::handed) trail.handed = lead.values();
    std::optional<Lead> reason = reason_for(matching, lead);
    if (!reason && lead.kind == PartingKind::branch) reason = reason_for(exact, lead);
    if (!reason) break;
    lead = std::move(*reason);
  }
  return trail;
}

}  // namespace

// A -G build rounds otherwise all over, which must not hide a real error. So roundings are forgiven
// one by one, until the values agree or something else is left.
Trail trace_values(Both<const Graph*> graphs, Pair values, Both<StepId> users) {
  const Matching exact(graphs, Rounding::counts);
  const Lead first = lead_for(exact, values, users);
  const size_t size = graphs[kGood]->values.size() + graphs[kBad]->values.size();
  std::vector<Pair> pardons;
  bool takes_handed = false;
  bool is_unverified = first.kind == PartingKind::rounding;
  while (pardons.size() < std::min(kMostPardons, 2 + kMostValuesInPasses / size)) {
    const Matching forgiving(graphs, Rounding::is_forgiven, pardons);
    if (forgiving.agree(values)) {
      Trail trail = trail_from(exact, first);
      trail.is_all_rounding =
          is_like_rounding(exact, first) && (!takes_handed || pardons.size() == 1);
      trail.has_unverified_rounding = is_unverified;
      return trail;
    }
    const Lead lead = lead_for(forgiving, values, users);
    if (!is_like_rounding(forgiving, lead)) {
      // Where nothing else can be proved, a rounding that can is the better answer.
      if (!lead.is_start && lead.kind != PartingKind::handed && first.is_start) break;
      Trail trail = trail_from(forgiving, lead);
      trail.has_other_rounding =
          is_like_rounding(exact, first) && trail.partings.back().kind > PartingKind::rounding;
      return trail;
    }
    if (std::ranges::count(pardons, lead.values()) > 0) break;
    is_unverified |= lead.kind == PartingKind::rounding;
    takes_handed |= lead.kind == PartingKind::handed;
    pardons.push_back(lead.values());
  }
  return trail_from(exact, first);
}

Trail trace_lone_store(Both<const Graph*> graphs, Side side, const Touch& store, uint64_t address) {
  const Matching matching(graphs, Rounding::is_forgiven);
  Both<StepId> users{kNone, kNone};
  users[side] = store.step;
  std::optional<Lead> lead = find_branch(matching, slices_of(matching, {}, users));
  keep_earlier(matching, explain_lone_store(matching, side, store, address), lead);
  return trail_from(matching, std::move(*lead));
}

}  // namespace cudatap::divergence
