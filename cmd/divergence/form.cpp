#include "cmd/divergence/form.h"

#include <bit>
#include <cstdlib>

#include "cmd/decoding/spelling.h"
#include "cmd/diff/mix.h"
#include "cmd/divergence/numbers.h"
#include "cmd/sass/statement.h"
#include "cmd/sass/text.h"

namespace cudatap::divergence {
namespace {

using decoding::Spelling;
using sass::is_among;
using Spelled = decoding::SpelledOperand::Kind;

// An instruction on uniform registers computes what its twin does.
std::string_view plain_stem(std::string_view stem) {
  if (stem.starts_with('U')) stem.remove_prefix(1);
  return stem == "I2FP" ? "I2F" : stem;
}

Operation integer_operation(std::string_view stem, const Spelling& spelling) {
  if (stem == "IMAD") {
    if (spelling.has("WIDE")) return Operation::multiply_add_wide;
    return spelling.has("HI") ? Operation::multiply_add_high : Operation::multiply_add;
  }
  if (spelling.has("HI") || spelling.has("64")) return Operation::other;
  if (is_among(" IADD3 IADD VIADD ", stem)) return Operation::sum;
  if (stem == "LEA") return Operation::shift_add;
  return stem == "SHF" && spelling.has("L") ? Operation::shift_left : Operation::other;
}

Operation operation_of(std::string_view stem, const Spelling& spelling, std::string_view text) {
  if (is_among(" MOV R2UR LDC LDCU ", stem)) return Operation::move;
  if (is_among(" SEL FSEL ", stem)) return Operation::select;
  if (is_among(" ISETP FSETP DSETP ", stem)) return Operation::comparison;
  if (stem == "SHFL") return Operation::shuffle;
  if (is_among(" S2R S2UR CS2R CS2UR LEPC ", stem)) {
    if (text.ends_with("SRZ")) return Operation::move;
    const bool ticks = text.find("CLOCK") != text.npos || text.find("TIMER") != text.npos ||
                       text.find("VIRT") != text.npos;
    return ticks ? Operation::clock : Operation::special_register;
  }
  if (stem.ends_with("MMA") ||
      is_among(" VOTE VOTEU MATCH REDUX CREDUX ELECT B2R MOVM LDSM LDTM LDGMC SYNCS TEX TLD TLD4 "
               "TXD SULD ATOM ATOMG ATOMS ",
               stem)) {
    return Operation::collective;
  }
  if (spelling.has("SAT")) return Operation::other;
  if (is_among(" FADD DADD ", stem)) return Operation::real_sum;
  if (is_among(" FMUL DMUL ", stem)) return Operation::real_product;
  if (is_among(" FFMA DFMA ", stem)) return Operation::real_multiply_add;
  return integer_operation(stem, spelling);
}

Cut cut_of(const Spelling& spelling) {
  for (const std::string_view modifier : spelling.modifiers) {
    if (is_among(" LT GE LTU GEU ", modifier)) return Cut::at_least;
    if (is_among(" GT LE GTU LEU ", modifier)) return Cut::above;
    if (is_among(" EQ NE EQU NEU ", modifier)) return Cut::equal;
  }
  return Cut::none;
}

// By the opcode, since an instruction with numbers for operands has no shapes.
run::TypeKind real_kind_of(std::string_view stem) {
  if (is_among(" DADD DMUL DFMA DSETP ", stem)) return run::TypeKind::float64;
  return is_among(" FADD FMUL FFMA FSETP FSET FSEL FMNMX FCHK MUFU ", stem) ? run::TypeKind::float32
                                                                            : run::TypeKind::opaque;
}

// Labels and keywords have none.
std::optional<uint64_t> literal_of(const decoding::SpelledOperand& operand, run::TypeKind real) {
  if (operand.offset) return static_cast<uint32_t>(*operand.offset);
  const std::string text = operand.text.ends_with("NAN") ? "nan" : operand.text;
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0') return std::nullopt;
  return real == run::TypeKind::float64 ? std::bit_cast<uint64_t>(value)
                                        : std::bit_cast<uint32_t>(static_cast<float>(value));
}

uint32_t operand_spelled(const decoding::Decoded& instruction,
                         const decoding::SpelledOperand& spelled, bool is_result) {
  for (uint32_t index = 0; index < instruction.operands.size(); ++index) {
    const decoding::Operand& operand = instruction.operands[index];
    const bool is_it = spelled.kind == Spelled::constant
                           ? operand.name == spelled.text
                           : operand.kind == decoding::Operand::Kind::registers &&
                                 operand.registers.file == spelled.named.file &&
                                 operand.registers.first == spelled.named.number;
    if (is_it && operand.is_result == is_result) return index;
  }
  return traces::kNone;
}

// Results lead the text. Those that go to RZ or PT are no operands, and can only be told by that.
size_t count_results(const decoding::Decoded& instruction, const Spelling& spelling) {
  auto left = std::ranges::count(instruction.operands, true, &decoding::Operand::is_result);
  size_t count = 0;
  for (const decoding::SpelledOperand& spelled : spelling.operands) {
    const bool is_true = spelled.kind == Spelled::predicate && !spelled.named.number;
    if (left <= 0 && !is_true) break;
    if (spelled.kind == Spelled::all_predicates) left = 0;
    if (spelled.named.number) --left;
    ++count;
  }
  return count;
}

}  // namespace

Form::Form(const decoding::Decoded& instruction) {
  std::string_view text = instruction.listed.text;
  const Spelling spelling(text);
  const std::string_view stem = plain_stem(spelling.stem);
  operation = operation_of(stem, spelling, text);
  real = real_kind_of(stem);
  is_unsigned = spelling.has("U32");
  cut = cut_of(spelling);
  name = diff::key_of(stem);
  for (const std::string_view modifier : spelling.modifiers) {
    if (!is_among(" FTZ RN F32 S32 MMA ", modifier)) name = diff::mix(name, diff::key_of(modifier));
  }

  // With one number to convert, packing it with zero gives the same.
  const bool packs_one = stem == "F2FP" && spelling.operands.size() == 3 &&
                         spelling.operands[1].kind == Spelled::value_register &&
                         !spelling.operands[1].named.number;
  if (packs_one || stem == "F2F") {
    name = diff::key_of("F2F");
    for (const std::string_view modifier : spelling.modifiers) {
      if (is_among(" F16 BF16 F64 ", modifier)) name = diff::mix(name, diff::key_of(modifier));
    }
  }

  text.remove_prefix(spelling.opcode.end() - text.begin());
  const size_t results = count_results(instruction, spelling);
  for (size_t position = 0; position < spelling.operands.size(); ++position) {
    const std::string_view word = sass::trimmed(sass::take_until(text, ","));
    const decoding::SpelledOperand& spelled = spelling.operands[position];
    if (position < results + (packs_one ? 1 : 0) || spelled.kind == Spelled::brackets) continue;
    if (spelled.kind == Spelled::plain) {
      if (const auto literal = literal_of(spelled, real)) terms.push_back({.literal = *literal});
    } else if (stem.ends_with("MNMX") && spelled.kind == Spelled::predicate &&
               !spelled.named.number) {
      // PT makes it the minimum, and !PT the maximum.
      name = diff::mix(name, diff::key_of(word));
    } else if (spelled.kind == Spelled::all_predicates) {
      for (uint32_t index = 0; index < instruction.operands.size(); ++index) {
        const decoding::Operand& operand = instruction.operands[index];
        if (operand.is_result || operand.shape.kind != run::TypeKind::boolean) continue;
        terms.push_back({.operand = index, .is_predicate = true});
      }
    } else {
      terms.push_back({.operand = operand_spelled(instruction, spelled, false),
                       .literal = spelled.kind == Spelled::predicate ? 1U : 0U,
                       .is_predicate = spelled.kind == Spelled::predicate,
                       .is_negated = word.starts_with('-'),
                       .is_inverted = word.starts_with('~') || word.starts_with('!'),
                       .is_magnitude = word.find('|') != word.npos});
    }
  }
}

}  // namespace cudatap::divergence
