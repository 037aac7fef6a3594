#include "cmd/sass/index_values.h"

#include <cmath>
#include <map>

#include "cmd/sass/statement.h"
#include "cmd/sass/text.h"
#include "common/cubin/cubin.h"
#include "common/cubin/sass.h"

namespace cudatap::sass {
namespace {

constexpr std::string_view kMoves = " MOV MOV.64 MOV32I R2UR UMOV UMOV.64 ";
constexpr std::string_view kSums = " IADD IADD.64 IADD3 IADD32I UIADD3 UIADD3.64 VIADD ";
constexpr std::string_view kProducts =
    " IMAD IMAD.IADD IMAD.MOV IMAD.MOV.U32 IMAD.SHL.U32 IMAD.U32 IMAD.WIDE IMAD.WIDE.U32 UIMAD "
    "UIMAD.WIDE UIMAD.WIDE.U32 ";
// A multiple of the first source, plus another source.
constexpr std::string_view kScaledPlusSecond = " ISCADD LEA ULEA ";
constexpr std::string_view kScaledPlusThird = " XMAD XMAD.PSL XMAD.PSL.CBCC ";
constexpr std::string_view kLeftShifts = " SHF.L.U32 SHL USHF.L.U32 ";

// What a register holds. Unless it is exact, subscripts come on top, and it is only likely.
struct Held {
  uint32_t base = 0;
  bool exact = false;
  // Before the device link, the variable from whose start `base` counts.
  std::string_view symbol;

  bool has_place_of(const Held& other) const {
    return base == other.base && symbol == other.symbol;
  }
};
using MaybeHeld = std::optional<Held>;

constexpr Held kSubscript;

MaybeHeld sum_of(const MaybeHeld& left, const MaybeHeld& right) {
  if (!left || !right || (!left->symbol.empty() && !right->symbol.empty())) return std::nullopt;
  return Held{left->base + right->base, left->exact && right->exact,
              left->symbol.empty() ? right->symbol : left->symbol};
}

// What is scaled is a subscript, with whatever was added to it: the 1 of `table[i - 1]` says
// nothing of where the table is.
MaybeHeld product_of(const MaybeHeld& left, const MaybeHeld& right) {
  if (!right || !right->exact) return kSubscript;
  if (right->base == 1) return left;
  return left && left->exact ? Held{left->base * right->base, true} : kSubscript;
}

// The AND of a register and a number.
bool is_masking(const Statement& statement) {
  const std::vector<std::string_view>& words = statement.operands;
  if (words.size() < 3 || !words[2].starts_with("0x")) return false;
  return is_among(" LOP.AND LOP32I.AND ", statement.opcode) ||
         (is_among(" LOP3.LUT ULOP3.LUT ", statement.opcode) && words.back() == "0xc0");
}

bool reads_thread_position(const Statement& statement) {
  return statement.operands.size() == 2 && (statement.operands[1].starts_with("SR_TID") ||
                                            statement.operands[1].starts_with("SR_CTAID"));
}

// `HFMA2 R0, -RZ, RZ, 0, 4.76837158203125e-07` is how ptxas moves 8 into R0 when the integer units
// are busy. The bits of so small a half are its value in units of 2^-24.
std::optional<uint32_t> moved_as_halves(const Statement& statement) {
  constexpr int kUnitExponent = 24;
  constexpr double kEndOfEvenSpacing = 0x800;
  const std::vector<std::string_view>& words = statement.operands;
  if (words.size() != 5 || words[1] != "-RZ" || words[2] != "RZ" || words[3] != "0") {
    return std::nullopt;
  }
  double half = 0;
  if (std::from_chars(words[4].begin(), words[4].end(), half).ptr != words[4].end()) {
    return std::nullopt;
  }
  const double bits = std::round(std::ldexp(half, kUnitExponent));
  if (std::signbit(half) || !(bits < kEndOfEvenSpacing)) return std::nullopt;
  return static_cast<uint32_t>(bits);
}

class KnownRegisters {
 public:
  // `literal` is the value of the instruction's constant operand.
  MaybeHeld held_by(std::string_view word, std::optional<uint32_t> literal = std::nullopt) const {
    const bool negated = take_prefix(word, "-");
    MaybeHeld held;
    if (word == "RZ" || word == "URZ") {
      held = {0, true};
    } else if (take_prefix(word, "0x")) {
      if (const auto number = number_in(word, 16)) held = {*number, true};
    } else if (take_prefix(word, "`(") || take_prefix(word, "32@lo(")) {
      if (!word.starts_with('(')) held = {0, false, take_until(word, ")")};
    } else if (word.starts_with("c[")) {
      // The linker may yet change it.
      if (literal) held = {*literal, false};
    } else if (const auto name = register_named(word); name && values_.contains(*name)) {
      held = values_.at(*name);
    }
    if (held && negated) held->base = 0 - held->base;
    return held;
  }

  void doubt_all() {
    for (auto& [name, held] : values_) held.exact = false;
  }

  // Keeps what is alike on both ways to an instruction.
  void meet(const KnownRegisters& other) {
    std::erase_if(values_, [&other](const auto& item) {
      const auto found = other.values_.find(item.first);
      return found == other.values_.end() || !found->second.has_place_of(item.second);
    });
  }

  void execute(const Statement& statement, std::optional<uint32_t> literal) {
    const std::optional<uint32_t> count = statement.registers_written();
    if (count == 0) return;
    if (is_among(" CAL CALL JCAL ", statement.stem())) return values_.clear();
    const std::string_view first = statement.operands.empty() ? "" : statement.operands.front();
    if (count && (first == "RZ" || first == "URZ")) return;
    // Up to sm_62, R2.CC also sets the carry.
    const std::optional<Register> target = register_named(first.substr(0, first.find(".CC")));
    if (!count || !target) doubt_all();
    if (!target) return;
    MaybeHeld result = result_of(statement, literal);
    if (result && (statement.guarded || count != 1)) result->exact = false;
    if (const auto old = values_.find(*target);
        result && statement.guarded && old != values_.end() && !old->second.has_place_of(*result)) {
      result.reset();
    }
    for (uint32_t i = 0; i < count.value_or(1); ++i) {
      values_.erase({target->first, target->second + i});
    }
    if (result) values_[*target] = *result;
  }

 private:
  MaybeHeld result_of(const Statement& statement, std::optional<uint32_t> literal) const {
    const std::string_view opcode = statement.opcode;
    if (is_among(" HFMA2 HFMA2.MMA ", opcode)) {
      const std::optional<uint32_t> bits = moved_as_halves(statement);
      return bits ? MaybeHeld({*bits, true}) : std::nullopt;
    }
    if (is_among(kLeftShifts, opcode) || is_masking(statement) ||
        reads_thread_position(statement)) {
      return kSubscript;
    }
    std::vector<MaybeHeld> sources;
    for (size_t i = 1; i < statement.operands.size(); ++i) {
      sources.push_back(held_by(statement.operands[i], literal));
    }
    // A second source of MOV is a mask of lanes.
    if (sources.size() == 1) {
      return is_among(kMoves, opcode) || is_among(" LDC LDCU ULDC ", opcode) ? sources[0]
                                                                             : std::nullopt;
    }
    if (sources.size() == 2 && is_among(kSums, opcode)) return sum_of(sources[0], sources[1]);
    if (sources.size() != 3) return std::nullopt;
    if (is_among(kSums, opcode)) return sum_of(sum_of(sources[0], sources[1]), sources[2]);
    if (is_among(kProducts, opcode)) return sum_of(product_of(sources[0], sources[1]), sources[2]);
    if (is_among(kScaledPlusSecond, opcode)) return sum_of(kSubscript, sources[1]);
    if (is_among(kScaledPlusThird, opcode)) return sum_of(kSubscript, sources[2]);
    return std::nullopt;
  }

  std::map<Register, Held> values_;
};

// Carries the registers along branches that lead forward. A loop keeps the base with which it was
// entered, since stepping through an array stays in it.
class Paths {
 public:
  KnownRegisters& enter(const Instruction& instruction) {
    for (const std::string& label : instruction.labels) {
      if (auto branch = waiting_.extract(label)) merge(current_, branch.mapped());
    }
    if (!current_) current_.emplace();
    if (!instruction.labels.empty()) current_->doubt_all();
    return *current_;
  }

  void leave(const Statement& statement) {
    for (const std::string_view label : statement.targets()) merge(waiting_[label], current_);
    if (!statement.falls_through()) current_.reset();
  }

 private:
  // Empty where no path leads.
  using State = std::optional<KnownRegisters>;

  static void merge(State& into, const State& other) {
    if (!into) {
      into = other;
    } else if (other) {
      into->meet(*other);
    }
  }

  State current_;
  std::map<std::string_view, State> waiting_;
};

// What the hardware makes of an index beyond a bank's size is not documented.
bool is_within_a_bank(uint32_t index) {
  return index < kBankSize || 0 - index < kBankSize;
}

void note_index(const Held& index, ConstantRead& read) {
  constexpr uint16_t kLongestStepBack = 0x100;
  banks::Operand& operand = read.operand;
  if (!is_within_a_bank(index.base)) return;
  if (index.exact) {
    read.index_value = index.base;
    return;
  }
  if (!index.symbol.empty()) {
    if (operand.bank != kVariableBank || !operand.symbol.empty()) return;
    operand.symbol = index.symbol;
  }
  // A displacement such as -0x4 belongs to the subscript.
  const auto step_back = static_cast<uint16_t>(0 - operand.offset);
  operand.index_base = index.base + (step_back <= kLongestStepBack ? step_back : 0);
}

}  // namespace

void derive_index_values(Function& function, const LiteralSource& literal_at) {
  Paths paths;
  for (Instruction& instruction : function.instructions) {
    KnownRegisters& known = paths.enter(instruction);
    std::optional<uint32_t> literal;
    for (ConstantRead& read : instruction.reads) {
      literal = literal_at(read.operand);
      if (const MaybeHeld index = known.held_by(read.operand.index)) note_index(*index, read);
    }
    const Statement statement(instruction.text);
    known.execute(statement, literal);
    paths.leave(statement);
  }
}

}  // namespace cudatap::sass
