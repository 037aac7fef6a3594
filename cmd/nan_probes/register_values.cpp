#include "cmd/nan_probes/register_values.h"

#include <algorithm>

namespace cudatap::nan_probes {

RegisterValues::RegisterValues(const Blocks& blocks, ValueGraph& graph)
    : blocks_(blocks), graph_(graph), heads_(blocks.all.size()), left_(blocks.all.size()) {}

void RegisterValues::start_block(uint32_t block) {
  const std::vector<Block::Way>& ways = blocks_.all[block].ways_in;
  const bool goes_on = ways.size() == 1 && ways[0].from + 1 == block && !ways[0].callee;
  block_ = block;
  heads_[block] = goes_on ? heads_[block - 1] : block;
  if (goes_on) return;
  state_.assign(2 * kRegisterPlaces, kAsAtHead);
  predicates_.clear();
  shown_.clear();
}

void RegisterValues::end_block(const decoding::Decoded& last) {
  left_[block_] = state_;
  // A branch with a second predicate, or with .DIV, may fall through although its guard holds.
  if (guard_ && last.opcode == "BRA" && last.operands.empty()) shown_.insert(*guard_ ^ 1);
}

RegisterValues::Condition RegisterValues::condition_of(const decoding::Guard& guard) {
  const auto [known, is_new] =
      predicates_.try_emplace({guard.predicate.file, guard.predicate.first}, next_condition_);
  if (is_new) next_condition_ += 2;
  return known->second | (guard.is_negated ? 1 : 0);
}

void RegisterValues::start_instruction(const decoding::Decoded& instruction) {
  guard_ = instruction.guard ? std::optional(condition_of(*instruction.guard)) : std::nullopt;
}

void RegisterValues::end_instruction(const decoding::Decoded& instruction) {
  for (const auto& [place, halves] : writes_) {
    for (size_t i = 0; i < halves.size(); ++i) {
      const size_t half = 2 * place + i;
      if (!guard_) {
        state_[half] = halves[i];
        continue;
      }
      const ValueId old = state_[half] != kAsAtHead ? state_[half] : at_head(heads_[block_], half);
      state_[half] = graph_.add(ValueGraph::Kind::copy, 0, {halves[i], given(old, *guard_ ^ 1)});
      choices_[state_[half]] = *guard_;
    }
  }
  writes_.clear();
  if (guard_ && instruction.opcode == "EXIT" && instruction.operands.empty()) {
    shown_.insert(*guard_ ^ 1);
  }
  if (!instruction.is_understood) predicates_.clear();
  for (const decoding::Registers& some : instruction.writes) {
    predicates_.erase({some.file, some.first});
  }
}

ValueId RegisterValues::given(ValueId value, std::optional<Condition> condition) const {
  const auto holds = [&](Condition one) { return one == condition || shown_.contains(one); };
  for (auto choice = choices_.find(value); choice != choices_.end();
       choice = choices_.find(value)) {
    if (!holds(choice->second) && !holds(choice->second ^ 1)) break;
    value = graph_.inputs(value)[holds(choice->second) ? 0 : 1];
  }
  return value;
}

Halves RegisterValues::read(size_t place) {
  Halves halves{};
  for (size_t i = 0; i < halves.size(); ++i) {
    ValueId& value = state_[2 * place + i];
    if (value == kAsAtHead) value = at_head(heads_[block_], 2 * place + i);
    halves[i] = given(value, guard_);
  }
  return halves;
}

ValueId RegisterValues::at_head(uint32_t head, size_t half) {
  const auto [known, is_new] = at_heads_.try_emplace({head, half});
  if (is_new) {
    known->second = graph_.add(ValueGraph::Kind::copy, 0);
    untied_.push_back(known->first);
  }
  return known->second;
}

ValueId RegisterValues::left_by(uint32_t block, size_t half) {
  const ValueId value = left_[block][half];
  return value != kAsAtHead ? value : at_head(heads_[block], half);
}

void RegisterValues::finish() {
  const ValueId unknown = graph_.add(ValueGraph::Kind::computed, kOther);
  while (!untied_.empty()) {
    const auto [head, half] = untied_.back();
    untied_.pop_back();
    const ValueId value = at_head(head, half);
    for (const Block::Way& way : blocks_.all[head].ways_in) {
      const Callee* callee = way.callee ? &blocks_.callees[*way.callee] : nullptr;
      const bool is_result = callee != nullptr && callee->results.test(half / 2);
      if (!is_result || way.may_skip_call) graph_.add_input(value, left_by(way.from, half));
      if (!is_result) continue;
      if (callee->returns.empty()) graph_.add_input(value, unknown);
      for (const uint32_t end : callee->returns) {
        const ValueId result = left_by(end, half);
        const bool is_real = blocks_.all[end].is_arithmetic;
        graph_.add_input(value, is_real ? graph_.add(ValueGraph::Kind::real, 0, {result}) : result);
      }
    }
  }
}

}  // namespace cudatap::nan_probes
