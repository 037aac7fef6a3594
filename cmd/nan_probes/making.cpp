#include "cmd/nan_probes/making.h"

#include <set>

#include "cmd/nan_probes/numbers.h"
#include "cmd/probe_plan/operand_items.h"
#include "cmd/sass/statement.h"

namespace cudatap::nan_probes {
namespace {

using computation::NodeRef;
using computation::Operation;
using computation::Scalar;

// What an instruction's text tells of its sources.
struct SpelledSources {
  explicit SpelledSources(const decoding::Spelling& spelling) {
    using Kind = decoding::SpelledOperand::Kind;
    for (size_t i = 1; i < spelling.operands.size(); ++i) {
      const decoding::SpelledOperand& operand = spelling.operands[i];
      const bool is_register = operand.kind == Kind::value_register;
      if (is_register && operand.named.number) {
        ++registers;
        // The halves of one register may differ.
        distinct.emplace(operand.named.file, *operand.named.number,
                         operand.named.suffixes.empty() ? "" : operand.named.suffixes.front());
      }
      has_zero |= (is_register && !operand.named.number) || operand.text == "0" ||
                  operand.text == "-0" || operand.text == "-0.0";
      has_constant |= operand.kind == Kind::constant;
      has_infinity |= operand.text.ends_with("INF");
      has_nan |= operand.text.ends_with("NAN");
    }
  }

  unsigned registers = 0;
  std::set<std::tuple<computation::RegisterFile, uint8_t, std::string_view>> distinct;
  bool has_zero = false;
  bool has_infinity = false;
  bool has_nan = false;
  bool has_constant = false;
};

NodeRef magnitude_of(const probe_plan::OperandValue& value) {
  return apply(Operation::bit_and, Scalar::u32, {value.words[0], computation::number(INT32_MAX)});
}

NodeRef is_zero_or(const NodeRef& magnitude, uint32_t infinity) {
  return negated(both(negated(are_equal(magnitude, computation::number(0))),
                      negated(are_equal(magnitude, computation::number(infinity)))));
}

}  // namespace

bool has_literal_nan(const decoding::Spelling& spelling) {
  return SpelledSources(spelling).has_nan;
}

bool can_make_nan(const decoding::Spelling& spelling) {
  const SpelledSources sources(spelling);
  const std::string_view stem = spelling.stem;
  if (spelling.has("SAT") || stem.find("I2F") != std::string_view::npos) return false;
  if (sources.has_constant || sources.has_nan || stem.ends_with("MMA")) return true;
  if (stem == "MUFU") {
    return !spelling.modifiers.empty() &&
           sass::is_among(" RSQ RSQ64H SQRT LG2 SIN COS ", spelling.modifiers.front());
  }
  const auto has = [stem](std::string_view part) { return stem.find(part) != stem.npos; };
  if (has("ADD")) return sources.registers + (sources.has_infinity ? 1 : 0) >= 2;
  const bool has_edge = sources.has_zero || sources.has_infinity;
  if (has("MUL")) return has_edge || sources.distinct.size() >= 2;
  return has("FMA") && (has_edge || sources.registers >= 2);
}

NodeRef is_undefined_division(const decoding::Decoded& instruction) {
  const std::vector<probe_plan::OperandValue> values = probe_plan::source_values(instruction);
  const SpelledSources sources{decoding::Spelling(instruction.listed.text)};
  if (values.empty() || (values.size() == 1 && sources.registers != 2)) return nullptr;
  const NodeRef dividend = magnitude_of(values.front());
  return both(are_equal(dividend, magnitude_of(values.back())), is_zero_or(dividend, 0x7f800000));
}

NodeRef is_edge_divisor(const decoding::Decoded& instruction) {
  const std::vector<probe_plan::OperandValue> values = probe_plan::source_values(instruction);
  return values.empty() ? nullptr : is_zero_or(magnitude_of(values.front()), 0x7ff00000);
}

NodeRef has_clean_sources(const decoding::Decoded& instruction,
                          const decoding::Spelling& spelling) {
  std::vector<Number> numbers;
  const bool is_matrix = instruction.stem.ends_with("MMA");
  size_t factors = is_matrix ? 2 : 0;
  for (const decoding::Operand& operand : instruction.operands) {
    if (operand.is_result) continue;
    if (factors > 0) {
      --factors;
      continue;
    }
    const std::vector<Number> more = numbers_in(operand, spelling);
    numbers.insert(numbers.end(), more.begin(), more.end());
  }
  return numbers.empty() ? nullptr : negated(any_is_nan(numbers));
}

}  // namespace cudatap::nan_probes
