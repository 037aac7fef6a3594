#include "cmd/divergence/excerpt.h"

#include <algorithm>
#include <cstring>

#include "cmd/divergence/numbers.h"

namespace cudatap::divergence {
namespace {

// The start shows where the values come from, and the end what is made of them.
constexpr size_t kStepsAtEachEnd = 6;

std::vector<Number> elements_of(const decoding::Shape& shape, Bytes bytes) {
  const uint32_t size = std::min<uint32_t>(shape.element_size, sizeof(uint64_t));
  std::vector<Number> elements;
  for (size_t at = 0; size > 0 && at + size <= std::min<size_t>(shape.size, bytes.size());
       at += size) {
    Number& element = elements.emplace_back(Number{0, size, shape.kind});
    std::memcpy(&element.bits, bytes.data() + at, size);
  }
  return elements;
}

// The registers of an address add nothing to the address itself.
bool is_part_of_address(const decoding::Decoded& instruction, const decoding::Operand& operand) {
  const std::string& text = instruction.listed.text;
  const size_t close = text.rfind(']');
  if (operand.kind != decoding::Operand::Kind::registers || operand.is_result ||
      close == text.npos) {
    return false;
  }
  const auto& operands = instruction.operands;
  return std::any_of(&operand, operands.data() + operands.size(), [](const auto& later) {
    return later.kind == decoding::Operand::Kind::address;
  });
}

// A load or a shuffle has only bits. What they are shows where they are used.
void add_types(const Graph& graph, StepId step, ShownStep& shown) {
  for (const Value& value : graph.values) {
    if (value.step != step || graph[value.origin].kind != run::TypeKind::float32) continue;
    for (ShownOperand& operand : shown.operands) {
      for (Number& element : operand.elements) {
        if (element.kind == run::TypeKind::opaque && element.size == value.size &&
            element.bits == value.bits) {
          element.kind = run::TypeKind::float32;
        }
      }
    }
  }
}

void add_steps(const Graph& graph, std::vector<StepId> steps, Account& account) {
  std::ranges::sort(steps);
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  if (steps.size() > 2 * kStepsAtEachEnd) {
    account.steps_left_out = steps.size() - 2 * kStepsAtEachEnd;
    steps.erase(steps.begin() + kStepsAtEachEnd, steps.end() - kStepsAtEachEnd);
  }
  for (const StepId step : steps) {
    account.steps.push_back(shown_step(graph.code, graph.trace, graph.trace.steps[step]));
    account.steps.back().place = graph.place(step);
    add_types(graph, step, account.steps.back());
  }
}

void add_carry(const Graph& graph, ValueId sum, Account& account) {
  for (const ValueId input : graph[sum].inputs) {
    if (!graph[input].is_predicate()) continue;
    account.carry = account.carry.value_or(false) || graph[input].bits != 0;
    const Value& flag = graph.origin(input);
    if (flag.source == Source::computed) account.carry_from = graph.place(flag.step);
  }
}

}  // namespace

ShownStep shown_step(const traces::Code& code, const traces::Trace& trace,
                     const traces::Step& step) {
  const traces::Site& site = code[step.site];
  const decoding::Decoded& instruction = site.instruction;
  ShownStep shown{{site.line, site.function, instruction.listed.offset},
                  instruction.listed.text,
                  step.is_executed,
                  site.is_branch && instruction.guard};
  for (size_t index = 0; index < instruction.operands.size(); ++index) {
    const decoding::Operand& operand = instruction.operands[index];
    const auto is_same = [&operand](const ShownOperand& earlier) {
      return earlier.name == operand.name && earlier.is_result == operand.is_result;
    };
    std::vector<Number> elements =
        elements_of(operand.shape, std::as_bytes(trace.operand(step, index)));
    if (!step.is_executed || elements.empty() || is_part_of_address(instruction, operand) ||
        std::ranges::any_of(shown.operands, is_same)) {
      continue;
    }
    shown.operands.push_back({operand.name, operand.is_result, std::move(elements)});
  }
  return shown;
}

Parting parting_of(const Matching& matching, const Lead& lead) {
  Parting parting{.kind = lead.kind, .work = lead.work, .is_start = lead.is_start};
  for (const Side side : kSides) {
    const Graph& graph = matching[side];
    const Lead::Half& half = lead.halves[side];
    Account& account = parting.builds[side];
    account = {graph.thread, half.place, std::nullopt, half.address, half.count, half.then};
    if (half.value != kNone) account.value = graph[half.value].number();
    account.is_fused = lead.kind == PartingKind::fused && graph[half.value].is_fused;
    if (lead.kind == PartingKind::carry) add_carry(graph, half.value, account);
    add_steps(graph, half.shown, account);
  }
  const bool is_good_unoptimised =
      matching[kGood].moments.size() > 3 * matching[kBad].moments.size();
  if (parting.builds[kGood].place && (is_good_unoptimised || !parting.builds[kBad].place)) {
    parting.leading = kGood;
  }
  if (parting.builds[kGood].value && parting.builds[kBad].value) {
    parting.ulps = ulps_between(*parting.builds[kGood].value, *parting.builds[kBad].value);
  }
  return parting;
}

}  // namespace cudatap::divergence
