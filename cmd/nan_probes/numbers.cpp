#include "cmd/nan_probes/numbers.h"

#include <algorithm>

namespace cudatap::nan_probes {
namespace {

using computation::NodeRef;
using computation::Operation;
using computation::Scalar;
using run::TypeKind;

// As they stand at the top of a word.
struct Patterns {
  uint32_t magnitude;
  uint32_t infinity;
  // What arithmetic gives, and what the constant NAN is.
  uint32_t computed;
  uint32_t quiet;
};

Patterns patterns_of(const Number& number) {
  if (number.format == TypeKind::float32) return {0x7fffffff, 0x7f800000, 0x7fffffff, 0x7fc00000};
  if (number.format == TypeKind::float64) return {0x7fffffff, 0x7ff00000, 0xfff80000, 0x7ff80000};
  const bool is_half = number.format == TypeKind::float16;
  const unsigned shift = number.is_high ? 16 : 0;
  return {0x7fffU << shift, (is_half ? 0x7c00U : 0x7f80U) << shift, 0x7fffU << shift,
          (is_half ? 0x7e00U : 0x7fc0U) << shift};
}

// The bits that a strict test compares. A double's NaN may have either sign.
uint32_t strict_mask(const Number& number) {
  if (number.format == TypeKind::float64) return 0x7fffffff;
  return !number.is_narrow() ? 0xffffffff : number.is_high ? 0xffff0000 : 0xffff;
}

NodeRef test_for_nan(const Number& number) {
  const NodeRef word = computation::value_of(number.holder);
  const auto masked = [&](uint32_t mask) {
    return mask == UINT32_MAX
               ? word
               : apply(Operation::bit_and, Scalar::u32, {word, computation::number(mask)});
  };
  const Patterns patterns = patterns_of(number);
  if (number.is_strict) {
    const uint32_t mask = strict_mask(number);
    return apply(Operation::equal, Scalar::u32,
                 {masked(mask), computation::number(patterns.computed & mask)});
  }
  if (number.has_low_word) {
    computation::KernelRegister low = number.holder;
    --low.number;
    const NodeRef bits = apply(Operation::pair, Scalar::u64, {computation::value_of(low), word});
    const NodeRef real = apply(Operation::recast, Scalar::f64, {bits});
    return apply(Operation::not_equal, Scalar::u32, {real, real});
  }
  if (number.format == TypeKind::float32) {
    const NodeRef real = apply(Operation::recast, Scalar::f32, {word});
    return apply(Operation::not_equal, Scalar::u32, {real, real});
  }
  return apply(Operation::less, Scalar::u32,
               {computation::number(patterns.infinity), masked(patterns.magnitude)});
}

// Whether the instruction reads this half of the register. "R4.H1_H1" reads only the high one.
bool reads_half(const decoding::Spelling& spelling, const decoding::Registers& registers,
                bool is_high) {
  const bool is_packed = spelling.stem.starts_with('H') || spelling.stem == "F2FP";
  for (size_t i = 1; i < spelling.operands.size(); ++i) {
    const decoding::SpelledRegister& named = spelling.operands[i].named;
    if (named.file != registers.file || named.number != registers.first) continue;
    const bool only_high = named.has("H1_H1") || named.has("H1");
    const bool only_low = named.has("H0_H0") || named.has("H0_NH0") || (!is_packed && !only_high);
    if (is_high ? !only_low : !only_high) return true;
  }
  return false;
}

TypeKind narrow_format(Forms tops) {
  if (tops == kHalf) return TypeKind::float16;
  return (tops & kHalf) == 0 ? TypeKind::bfloat16 : TypeKind::opaque;
}

}  // namespace

Forms Number::form() const {
  if (format == TypeKind::float16) return kHalf;
  if (format == TypeKind::float32) return kFloatTop;
  return format == TypeKind::float64 ? kDoubleTop : kBfloat;
}

bool Number::is_nan(uint32_t word) const {
  const Patterns patterns = patterns_of(*this);
  if (is_strict) return ((word ^ patterns.computed) & strict_mask(*this)) == 0;
  return (word & patterns.magnitude) > patterns.infinity;
}

bool Number::is_usual_nan(uint32_t word) const {
  const Patterns patterns = patterns_of(*this);
  return ((word ^ patterns.computed) & strict_mask(*this)) == 0 ||
         (word & patterns.magnitude) == patterns.quiet;
}

std::optional<TypeKind> format_of_nan_literal(uint32_t bits) {
  if (bits == 0x7fc00000) return TypeKind::float32;
  if (bits == 0x7ff80000 || bits == 0xfff80000) return TypeKind::float64;
  return std::nullopt;
}

bool takes_high_word(const decoding::Spelling& spelling) {
  return spelling.has("RCP64H") || spelling.has("RSQ64H");
}

std::vector<Number> numbers_in(const decoding::Operand& operand,
                               const decoding::Spelling& spelling) {
  std::vector<Number> numbers;
  if (operand.kind != decoding::Operand::Kind::registers) return numbers;
  const bool is_high_word = takes_high_word(spelling);
  const TypeKind format = is_high_word ? TypeKind::float64 : operand.shape.kind;
  const decoding::Registers& registers = operand.registers;
  for (unsigned i = 0; i < registers.count; ++i) {
    const computation::KernelRegister holder{
        registers.file, static_cast<uint8_t>(registers.first + i), operand.is_result};
    if (format == TypeKind::float32 ||
        (format == TypeKind::float64 && (i % 2 == 1 || is_high_word))) {
      numbers.push_back({.holder = holder,
                         .format = format,
                         .has_low_word = format == TypeKind::float64 && !is_high_word});
    } else if (format == TypeKind::float16 || format == TypeKind::bfloat16) {
      for (const bool is_high : {false, true}) {
        if (operand.is_result || reads_half(spelling, registers, is_high)) {
          numbers.push_back({holder, format, is_high});
        }
      }
    }
  }
  return numbers;
}

Forms form_at(const decoding::Operand& operand, const decoding::Spelling& spelling,
              uint32_t index) {
  if (takes_high_word(spelling)) return index == 1 ? kDoubleTop : kRest;
  switch (operand.shape.kind) {
    case TypeKind::float16:
      return kHalf;
    case TypeKind::bfloat16:
      return kBfloat;
    case TypeKind::float32:
      return index % 2 == 1 ? kFloatTop : kRest;
    case TypeKind::float64:
      return index % 4 == 3 ? kDoubleTop : kRest;
    default:
      return kOther;
  }
}

std::vector<Number> numbers_of_forms(computation::KernelRegister holder, Forms low, Forms high) {
  constexpr Forms kNarrowTops = kAnyTop & ~kDoubleTop;
  std::vector<Number> numbers;
  // The low bits of a float look like a NaN of 16 bits all too often.
  if ((low & kNarrowTops) != 0 && (low & kRest) == 0) {
    numbers.push_back({holder, narrow_format(low & kNarrowTops), false});
  }
  const Forms tops = high & kAnyTop;
  if (tops == kDoubleTop) {
    numbers.push_back({holder, TypeKind::float64});
  } else if (tops == kFloatTop && (low & kAnyTop) == 0 && (low & kRest) != 0) {
    numbers.push_back({holder, TypeKind::float32});
  } else if (tops != 0) {
    const bool is_wide_too = (low & kRest) != 0;
    numbers.push_back({holder, is_wide_too ? TypeKind::opaque : narrow_format(tops & kNarrowTops)});
  }
  return numbers;
}

NodeRef any_is_nan(std::span<const Number> numbers) {
  NodeRef none;
  for (const Number& number : numbers) none = both(none, negated(test_for_nan(number)));
  return negated(none);
}

NodeRef are_equal(const NodeRef& one, const NodeRef& other) {
  return apply(Operation::equal, Scalar::u32, {one, other});
}

NodeRef negated(const NodeRef& truth) {
  if (!truth) return computation::number(0);
  return apply(Operation::equal, Scalar::u32, {truth, computation::number(0)});
}

NodeRef both(const NodeRef& first, const NodeRef& second) {
  if (!first || !second) return first ? first : second;
  return apply(Operation::choose, Scalar::u32, {first, second, computation::number(0)});
}

}  // namespace cudatap::nan_probes
