// The floating-point numbers in a register, and the tests for NaN, on the GPU and on the host.
#pragma once

#include "cmd/decoding/spelling.h"
#include "cmd/nan_probes/value_graph.h"

namespace cudatap::nan_probes {

// Of a double, it is the high word.
struct Number {
  computation::KernelRegister holder;
  // `opaque` for 16 bits that may be a half, a bfloat16 or the top of a float.
  run::TypeKind format = run::TypeKind::float32;
  // Whether it reaches the register's top.
  bool is_high = true;
  // Only the NaN that the GPU's arithmetic gives counts, since the bits may be an integer.
  bool is_strict = false;
  // Of a double: the register before it has the low word, which is to count too.
  bool has_low_word = false;

  bool is_narrow() const {
    return format != run::TypeKind::float32 && format != run::TypeKind::float64;
  }
  Forms form() const;
  bool is_nan(uint32_t word) const;
  // Whether it is one that programs and the GPU make, and no integer is likely to be.
  bool is_usual_nan(uint32_t word) const;
};

// Empty unless the word is how a compiler writes the NaN of a float, or the high word of a
// double's.
std::optional<run::TypeKind> format_of_nan_literal(uint32_t bits);

// Whether its operands are the high words of doubles.
bool takes_high_word(const decoding::Spelling& spelling);

// What the opcode takes a register operand as. Empty unless that is floating point of 16 bits or
// more.
std::vector<Number> numbers_in(const decoding::Operand& operand,
                               const decoding::Spelling& spelling);

// The same for the operand's 16 bits at `index`.
Forms form_at(const decoding::Operand& operand, const decoding::Spelling& spelling, uint32_t index);

// What a register holds whose halves have, or are used as, these forms.
std::vector<Number> numbers_of_forms(computation::KernelRegister holder, Forms low, Forms high);

// Truth values. Null stands for true.
computation::NodeRef any_is_nan(std::span<const Number> numbers);
computation::NodeRef are_equal(const computation::NodeRef& one, const computation::NodeRef& other);
computation::NodeRef negated(const computation::NodeRef& truth);
computation::NodeRef both(const computation::NodeRef& first, const computation::NodeRef& second);

}  // namespace cudatap::nan_probes
