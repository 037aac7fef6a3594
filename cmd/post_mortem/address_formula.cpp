#include "cmd/post_mortem/address_formula.h"

#include <algorithm>

#include "cmd/records/records.h"

namespace cudatap::post_mortem {
namespace {

constexpr size_t kLongestFormula = 100;
constexpr size_t kMostConditions = 32;

}  // namespace

AddressFormula::AddressFormula(const decoding::Routine& routine, uint32_t at,
                               const decoding::Operand& operand, const LaunchValues& launch)
    : routine_(routine), at_(at), operand_(operand), launch_(launch), rewind_(routine, at, at) {
  sources_.register_value = [](Register) { return Word(); };
  sources_.constant = [launch](uint8_t bank, uint32_t offset) {
    if (bank == run::kConstantBank) return word_at(launch.constants, offset);
    if (bank != run::kParameterBank) return Word();
    const Word word = word_at(launch.parameters, uint64_t{offset} - launch.parameter_base);
    return word ? word : launch_size_at(launch.sm, offset, launch.grid, launch.block);
  };
  find_conditions();
}

run::FaultedAccess AddressFormula::access() {
  run::FaultedAccess access =
      describe_access(routine_.instructions[at_], operand_, rewind_, sources_,
                      launch_.parameter_base, launch_.parameters.size());
  // It is the same in every round of a loop.
  access.may_be_later = false;
  return access;
}

bool AddressFormula::is_on_every_way(uint32_t at) const {
  std::vector<bool> seen(routine_.instructions.size());
  for (std::vector<uint32_t> open{0}; !open.empty();) {
    const uint32_t next = open.back();
    open.pop_back();
    if (next == at || seen[next]) continue;
    seen[next] = true;
    open.insert(open.end(), rewind_.flow().successors(next).begin(),
                rewind_.flow().successors(next).end());
  }
  return !seen[at_];
}

void AddressFormula::find_conditions() {
  const control_flow::Flow& flow = rewind_.flow();
  std::vector<bool> leads_there = flow.before(at_, control_flow::Flow::Loops::repeated);
  leads_there[at_] = true;
  if (routine_.instructions[at_].guard) conditions_.push_back({at_, true});
  for (uint32_t at = 0; at < flow.size(); ++at) {
    if (!leads_there[at] || at == at_) continue;
    const decoding::Decoded& code = routine_.instructions[at];
    const bool ends =
        !code.never_runs && (code.stem == "EXIT" || code.stem == "BPT" || code.stem == "RET");
    const bool turns_off =
        std::ranges::any_of(flow.successors(at), [&](uint32_t next) { return !leads_there[next]; });
    if (!ends && !turns_off) {
      has_other_conditions_ |= code.stem == "CALL";
    } else if (code.guard && code.reads.size() == 1 && conditions_.size() < kMostConditions &&
               is_on_every_way(at)) {
      conditions_.push_back({at, !ends && (at + 1 == flow.size() || !leads_there[at + 1])});
    } else {
      has_other_conditions_ = true;
    }
  }
}

// A chain of sole writers ends at values that never change, so no loop can alter the result.
Word AddressFormula::before(uint32_t at, Register wanted, bool& varies) {
  const std::vector<uint32_t>& writers = rewind_.writers_before(at, wanted);
  if (writers.size() != 1 || writers[0] == Rewind::kEntry || depth_ > kLongestFormula) return {};
  const uint32_t writer = writers[0];
  Value& value = results_[{writer, wanted}];
  if (value.turn == 0 || (value.varies && value.turn != turn_)) {
    const decoding::Decoded& code = routine_.instructions[writer];
    value = {.varies = code.stem == "S2R" || code.stem == "S2UR", .turn = turn_};
    Sources sources = sources_;
    sources.register_value = [&](Register source) { return before(writer, source, value.varies); };
    ++depth_;
    value.word = result_of(code, wanted, sources);
    --depth_;
  }
  varies |= value.varies;
  return value.word;
}

std::optional<uint64_t> AddressFormula::address(const run::Dimensions& block,
                                                const run::Dimensions& thread) {
  sources_.block = block;
  sources_.thread = thread;
  ++turn_;
  may_not_run_ = has_other_conditions_;
  bool varies = false;
  for (const Condition& condition : conditions_) {
    const decoding::Guard& guard = *routine_.instructions[condition.at].guard;
    const Word word = before(condition.at, {guard.predicate.file, guard.predicate.first}, varies);
    if (word && ((*word != 0) != guard.is_negated) != condition.runs) return std::nullopt;
    may_not_run_ |= !word;
  }
  return address_from(operand_, [&](Register part) { return before(at_, part, varies); });
}

}  // namespace cudatap::post_mortem
