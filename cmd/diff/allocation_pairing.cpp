#include "cmd/diff/allocation_pairing.h"

#include <map>

#include "cmd/declarations/mangled.h"

namespace cudatap::diff {
namespace {

using run::Id;
using run_file::kNoId;

// A name that several have maps to kNoId.
std::map<std::string, Id> variables_by_name(const run_file::Run& run, std::span<const Id> ids) {
  std::map<std::string, Id> variables;
  for (const Id id : ids) {
    if (run.allocations[id].kind != AllocationKind::symbol) continue;
    const auto [entry, is_new] =
        variables.emplace(declarations::readable_name(run.allocations[id].name), id);
    if (!is_new) entry->second = kNoId;
  }
  return variables;
}

bool have_one_name(const run::Allocation& a, const run::Allocation& b) {
  return a.name == b.name ||
         declarations::readable_name(a.name) == declarations::readable_name(b.name);
}

}  // namespace

AllocationPairing::AllocationPairing(const run_file::Run& a, const run_file::Run& b)
    : a_(a),
      b_(b),
      in_b_(a.allocations.size(), kNoId),
      in_a_(b.allocations.size(), kNoId),
      fixed_in_a_(a.allocations.size()),
      first_uses_(a.allocations.size()) {}

void AllocationPairing::fix(Id a, Id b) {
  in_b_[a] = b;
  in_a_[b] = a;
  fixed_in_a_[a] = true;
}

void AllocationPairing::fix_variables(std::span<const Id> a, std::span<const Id> b) {
  const std::map<std::string, Id> others = variables_by_name(b_, b);
  for (const auto& [name, id] : variables_by_name(a_, a)) {
    const auto other = others.find(name);
    if (id != kNoId && other != others.end() && other->second != kNoId) fix(id, other->second);
  }
}

bool AllocationPairing::link(Id a, Id b) {
  if (in_b_[a] == kNoId && in_a_[b] == kNoId &&
      have_one_name(a_.allocations[a], b_.allocations[b])) {
    in_b_[a] = b;
    in_a_[b] = a;
    links_.push_back(a);
  }
  return in_b_[a] == b;
}

void AllocationPairing::part(Id a) {
  if (a == kNoId || in_b_[a] == kNoId || is_fixed_in_a(a)) return;
  in_a_[in_b_[a]] = kNoId;
  in_b_[a] = kNoId;
}

void AllocationPairing::unlink_after(size_t count) {
  for (; links_.size() > count; links_.pop_back()) part(links_.back());
}

uint32_t& AllocationPairing::uses_ahead(Id a, Id b) {
  Uses& first = first_uses_[a];
  if (first.with == kNoId) first.with = b;
  return first.with == b ? first.count : other_uses_[uint64_t{a} << 32 | b];
}

void AllocationPairing::expect_use(Id a, Id b) {
  if (!is_fixed_in_a(a)) ++uses_ahead(a, b);
}

void AllocationPairing::pass_use(Id a, Id b) {
  if (!is_fixed_in_a(a)) --uses_ahead(a, b);
}

bool AllocationPairing::relink_if_better(Id a, Id b) {
  if (is_fixed_in_a(a) || is_fixed_in_b(b)) return false;
  const Id old_b = in_b_[a];
  const Id old_a = in_a_[b];
  const uint64_t against = uint64_t{old_b == kNoId ? 0 : uses_ahead(a, old_b)} +
                           (old_a == kNoId ? 0 : uses_ahead(old_a, b));
  if (uses_ahead(a, b) <= against || !have_one_name(a_.allocations[a], b_.allocations[b])) {
    return false;
  }
  if (old_b != kNoId) in_a_[old_b] = kNoId;
  if (old_a != kNoId) in_b_[old_a] = kNoId;
  in_b_[a] = b;
  in_a_[b] = a;
  return true;
}

}  // namespace cudatap::diff
