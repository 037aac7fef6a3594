#include "cmd/post_mortem/integer_model.h"

#include <algorithm>

#include "cmd/decoding/spelling.h"

namespace cudatap::post_mortem {
namespace {

using decoding::SpelledOperand;
using Kind = SpelledOperand::Kind;

constexpr uint64_t kLow = 0xffffffff;

// The uniform datapath has the same opcodes behind a U.
std::string_view plain_stem(std::string_view stem) {
  if (stem == "R2UR") return "MOV";
  if (stem == "S2UR") return "S2R";
  if (stem == "LDCU") return "LDC";
  return stem.starts_with('U') ? stem.substr(1) : stem;
}

// One instruction, for one of its results. Whatever is not known or not modelled spoils that.
class Model {
 public:
  Model(const decoding::Decoded& instruction, Register wanted, const Sources& sources)
      : spelling_(instruction.listed.text), wanted_(wanted), sources_(sources) {
    std::string_view text = instruction.listed.text;
    text.remove_prefix(spelling_.opcode.end() - text.begin());
    for (const SpelledOperand& operand : spelling_.operands) {
      text.remove_prefix(std::min(text.find_first_not_of(", "), text.size()));
      const bool is_signed = operand.kind != Kind::plain && text.find_first_of("-~") == 0;
      (operand.kind == Kind::predicate ? predicates_ : values_)
          .push_back({&operand, is_signed ? text[0] : ' '});
      if (operand.kind == Kind::predicate && values_.size() <= 1 && !has_source_)
        ++early_predicates_;
      has_source_ |= values_.size() > 1;
      text.remove_prefix(std::min(text.find(','), text.size()));
    }
  }

  Word result() {
    const std::string_view stem = plain_stem(spelling_.stem);
    const uint64_t bits = !spelling_.is_complete ? unknown()
                          : stem == "ISETP"      ? compare()
                          : wants_predicate()    ? carry_of(stem)
                                                 : compute(stem) >> (wants_high_word() ? 32 : 0);
    return is_known_ ? Word(static_cast<uint32_t>(bits)) : std::nullopt;
  }

 private:
  struct Signed {
    const SpelledOperand* operand;
    char sign;
  };

  uint64_t unknown() {
    is_known_ = false;
    return 0;
  }
  uint64_t known(Word word) { return word ? *word : unknown(); }
  bool has(std::string_view modifier) const { return spelling_.has(modifier); }
  bool wants_predicate() const { return wanted_.file >= computation::RegisterFile::predicate; }
  bool wants_high_word() {
    const int word =
        values_.empty() ? -1 : wanted_.number - values_[0].operand->named.number.value_or(0);
    if (word != 0 && word != 1) unknown();
    return word == 1;
  }
  bool is_wanted(size_t predicate) const {
    const decoding::SpelledRegister& named = predicates_[predicate].operand->named;
    return named.file == wanted_.file && named.number == wanted_.number;
  }

  uint64_t register_word(const decoding::SpelledRegister& named, int word = 0) {
    if (!named.number) return 0;
    return is_known_ ? known(sources_.register_value(
                           {named.file, static_cast<uint8_t>(*named.number + word)}))
                     : 0;
  }

  uint64_t word_of(size_t index, int word = 0) {
    if (index >= values_.size()) return unknown();
    const SpelledOperand& operand = *values_[index].operand;
    if (operand.kind == Kind::plain) {
      return operand.offset ? static_cast<uint64_t>(*operand.offset) >> 32 * word & kLow
                            : unknown();
    }
    if (operand.kind == Kind::value_register) return register_word(operand.named, word);
    if (operand.kind != Kind::constant || !operand.bank || operand.has_symbol) return unknown();
    auto offset = static_cast<uint32_t>(operand.offset.value_or(0) + int64_t{4} * word);
    for (const auto& term : operand.terms) offset += static_cast<uint32_t>(register_word(term));
    return known(sources_.constant(*operand.bank, offset));
  }

  uint64_t pair_of(size_t index, bool with_high) {
    return word_of(index) | (with_high ? word_of(index, 1) << 32 : 0);
  }

  // What an adder takes: -x is ~x + 1, which carries if x is 0.
  uint64_t addend(size_t index, uint64_t bits, uint64_t mask = kLow) const {
    const char sign = index < values_.size() ? values_[index].sign : ' ';
    return sign == ' ' ? bits : (bits ^ mask) + (sign == '-' ? 1 : 0);
  }
  uint64_t addend(size_t index) { return addend(index, word_of(index)); }

  uint64_t extended(uint64_t word) const {
    return has("U32") ? word : static_cast<uint64_t>(static_cast<int32_t>(word));
  }

  bool truth(size_t index) {
    if (index >= predicates_.size()) return unknown() != 0;
    const decoding::SpelledRegister& named = predicates_[index].operand->named;
    return (!named.number || register_word(named) != 0) != named.is_negated;
  }

  uint64_t carries_in() {
    uint64_t sum = 0;
    for (size_t i = early_predicates_; i < predicates_.size(); ++i) sum += truth(i) ? 1 : 0;
    return sum;
  }

  // These have 32 bits, and their carries above them.
  std::optional<uint64_t> narrow_sum(std::string_view stem) {
    if (stem == "LEA") return shift_add() + carries_in();
    if ((stem == "IADD3" || stem == "IADD" || stem == "VIADD") && !has("64") && !has("16x2")) {
      uint64_t sum = carries_in();
      for (size_t i = 1; i < values_.size(); ++i) sum += addend(i);
      return sum;
    }
    if (stem != "IMAD" || has("WIDE") || has("HI")) return std::nullopt;
    return (word_of(1) * addend(2) & kLow) + addend(3) + carries_in();
  }

  uint64_t carry_of(std::string_view stem) {
    const std::optional<uint64_t> sum = narrow_sum(stem);
    for (size_t i = 0; sum && i < early_predicates_; ++i) {
      if (is_wanted(i)) return *sum >> 32 > i ? 1 : 0;
    }
    return unknown();
  }

  uint64_t shift_add() {
    uint64_t whole = pair_of(1, false) | (values_.size() > 4 ? word_of(3) << 32 : 0);
    if (has("SX32")) whole = static_cast<uint64_t>(static_cast<int32_t>(whole));
    whole <<= word_of(values_.size() - 1) % 32;
    return addend(1, has("HI") ? whole >> 32 : whole & kLow) + addend(2);
  }

  uint64_t funnel_shift() {
    const uint64_t width = has("U64") || has("S64") ? 64 : 32;
    const uint64_t count = has("W") ? word_of(2) % width : std::min(word_of(2), width);
    const uint64_t bits = word_of(1) | word_of(3) << 32;
    const bool is_signed = has("S32") || has("S64");
    const auto filled =
        static_cast<uint64_t>(static_cast<int64_t>(bits) >> std::min<uint64_t>(count, 63));
    const uint64_t whole = !has("L") && is_signed ? filled
                           : count == 64          ? 0
                           : has("L")             ? bits << count
                                                  : bits >> count;
    return has("HI") ? whole >> 32 : whole & kLow;
  }

  uint64_t look_up() {
    const uint64_t a = word_of(1);
    const uint64_t b = word_of(2);
    const uint64_t c = word_of(3);
    const uint64_t table = word_of(4);
    uint64_t bits = 0;
    for (unsigned entry = 0; entry < 8; ++entry) {
      if ((table >> entry & 1) == 0) continue;
      bits |=
          ((entry & 4) != 0 ? a : ~a) & ((entry & 2) != 0 ? b : ~b) & ((entry & 1) != 0 ? c : ~c);
    }
    return bits & kLow;
  }

  uint64_t special_register() {
    const std::string& name = values_.size() == 2 ? values_[1].operand->text : "";
    const size_t axis = name.empty() ? 3 : std::string_view("XYZ").find(name.back());
    if (axis < 3 && name.starts_with("SR_TID.")) return sources_.thread[axis];
    if (axis < 3 && name.starts_with("SR_CTAID.")) return sources_.block[axis];
    return name == "SRZ" ? 0 : unknown();
  }

  uint64_t compare() {
    if (has("U64") || has("S64") || predicates_.size() < 3) return unknown();
    const auto a = static_cast<int64_t>(extended(word_of(0)));
    const auto b = static_cast<int64_t>(extended(word_of(1)));
    bool holds = a < b   ? has("LT") || has("LE") || has("NE")
                 : a > b ? has("GT") || has("GE") || has("NE")
                         : has("EQ") || has("LE") || has("GE");
    if (has("EX") && a == b) holds = truth(3);
    holds = holds == is_wanted(0);
    const bool other = truth(2);
    return (has("XOR") ? holds != other : has("OR") ? holds || other : holds && other) ? 1 : 0;
  }

  uint64_t extreme() {
    if (values_.size() != 3 || predicates_.size() != 1 ||
        spelling_.modifiers.size() > (has("U32") ? 1U : 0U))
      return unknown();
    const auto a = static_cast<int64_t>(extended(word_of(1)));
    const auto b = static_cast<int64_t>(extended(word_of(2)));
    return static_cast<uint64_t>(truth(0) ? std::min(a, b) : std::max(a, b));
  }

  uint64_t compute(std::string_view stem) {
    const bool high = wants_high_word();
    if (const std::optional<uint64_t> sum = narrow_sum(stem)) return *sum;
    if (stem == "IMAD") {
      const bool needs_high = high || has("HI");
      const uint64_t whole = extended(word_of(1)) * extended(addend(2) & kLow) +
                             addend(3, pair_of(3, needs_high), UINT64_MAX) + carries_in();
      return has("HI") ? whole >> 32 : whole;
    }
    if (stem == "IADD" && has("64")) {
      return addend(1, pair_of(1, high), UINT64_MAX) + addend(2, pair_of(2, high), UINT64_MAX) +
             carries_in();
    }
    const bool is_plain = spelling_.modifiers.size() == (has("64") ? 1 : 0);
    const auto moved = [&](size_t index) {
      return high ? word_of(index, 1) << 32 : word_of(index);
    };
    if ((stem == "MOV" || stem == "LDC") && is_plain && predicates_.empty()) return moved(1);
    if (stem == "SEL" && is_plain) return moved(truth(0) ? 1 : 2);
    if (stem == "SHF") return funnel_shift();
    if (stem == "LOP3") return look_up();
    if (stem == "IMNMX" || stem == "VIMNMX") return extreme();
    return stem == "S2R" || stem == "CS2R" ? special_register() : unknown();
  }

  const decoding::Spelling spelling_;
  const Register wanted_;
  const Sources& sources_;
  // The first value is the result.
  std::vector<Signed> values_;
  std::vector<Signed> predicates_;
  // Those before the first source, which are results.
  size_t early_predicates_ = 0;
  bool has_source_ = false;
  bool is_known_ = true;
};

}  // namespace

Word result_of(const decoding::Decoded& instruction, Register wanted, const Sources& sources) {
  return instruction.is_understood ? Model(instruction, wanted, sources).result() : std::nullopt;
}

bool adds_to(const decoding::Decoded& instruction, Register target) {
  const decoding::Spelling spelling(instruction.listed.text);
  const std::string_view stem = plain_stem(spelling.stem);
  const bool is_sum = stem == "IADD3" || stem == "IADD" || stem == "VIADD";
  if ((!is_sum && stem != "IMAD" && stem != "LEA") ||
      target.file >= computation::RegisterFile::predicate ||
      instruction.listed.text.find_first_of('~') != std::string::npos ||
      (stem == "IMAD" && spelling.has("HI"))) {
    return false;
  }
  const std::string name = (target.file == computation::RegisterFile::uniform ? "-UR" : "-R");
  if (instruction.listed.text.find(name) != std::string::npos) return false;
  const bool is_wide = spelling.has("WIDE") || spelling.has("64");
  size_t index = 0;
  int uses = 0;
  bool is_addend = false;
  for (const SpelledOperand& operand : spelling.operands) {
    if (operand.kind == Kind::predicate || index++ == 0) continue;
    if (operand.kind != Kind::value_register || operand.named.file != target.file ||
        !operand.named.number)
      continue;
    // IMAD R2, R2, 0x1, R4 is how ptxas spells many sums.
    const bool is_added =
        is_sum || index == (stem == "LEA" ? 3 : 4) || (index == 2 && spelling.has("IADD"));
    const int word = target.number - *operand.named.number;
    if (word != 0 && (word != 1 || !is_wide || !is_added)) continue;
    ++uses;
    is_addend = is_added && (!is_wide || operand.named.number == spelling.operands[0].named.number);
  }
  return uses == 1 && is_addend;
}

}  // namespace cudatap::post_mortem
