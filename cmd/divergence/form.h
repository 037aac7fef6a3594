// What an instruction computes and from what, in terms that two compilations have in common.
#pragma once

#include <vector>

#include "cmd/traces/code.h"

namespace cudatap::divergence {

enum class Operation : uint8_t {
  // Told apart by Form::name.
  other,
  move,
  select,
  sum,
  product,
  high_product,
  // The product of the first two sources plus the third: in its low word, its high word, or both.
  multiply_add,
  multiply_add_high,
  multiply_add_wide,
  // The first source, shifted left by the last, plus the second.
  shift_add,
  shift_left,
  real_sum,
  real_product,
  real_multiply_add,
  negation,
  inversion,
  magnitude,
  comparison,
  special_register,
  clock,
  shuffle,
  // It depends on other lanes or on memory too, as a vote, a matrix product or a texture does.
  collective,
  // Between a double and its two registers.
  join,
  part,
};

// One of the text's source operands.
struct Term {
  // Into the instruction's operands, or kNone for a number, RZ or PT.
  uint32_t operand = traces::kNone;
  uint64_t literal = 0;
  bool is_predicate = false;
  // -, ~ or !, and |…|
  bool is_negated = false;
  bool is_inverted = false;
  bool is_magnitude = false;
};

// The four orderings are two cuts, each with its opposite.
enum class Cut : uint8_t { none, at_least, above, equal };

struct Form {
  explicit Form(const decoding::Decoded& instruction);

  Operation operation = Operation::other;
  // Of the opcode, without what only says how it rounds or which registers it uses.
  uint64_t name = 0;
  // Without addresses.
  std::vector<Term> terms;
  // Of its floating-point sources, or else `opaque`.
  run::TypeKind real = run::TypeKind::opaque;
  bool is_unsigned = false;
  Cut cut = Cut::none;
};

}  // namespace cudatap::divergence
