#include "cmd/sass/index_values.h"

#include <cmath>
#include <map>

#include "cmd/sass/text.h"

namespace cudatap::sass {
namespace {

// Each name has a space on either side. No branch or call is among them.
constexpr std::string_view kWriteNoRegister =
    " DSETP FSETP ISETP NOP PLOP3 ST STG STL STS UISETP UPLOP3 ";
constexpr std::string_view kWriteOneRegister =
    " FADD FFMA FMUL FSEL HADD2 HFMA2 IADD IADD3 IADD32I IMAD ISCADD LD LDC LDCU LDG LDL LDS LEA "
    "LOP LOP3 LOP32I MOV MOV32I PRMT R2UR S2R S2UR SEL SHF SHL SHR UIADD3 UIMAD ULDC ULEA ULOP3 "
    "UMOV UPRMT USEL USHF VIADD XMAD ";
constexpr std::string_view kWriteUpToTwo = " CS2R DADD DFMA DMUL F2F F2I I2F LEPC ";

constexpr std::string_view kMoves = " MOV MOV32I R2UR UMOV ";
constexpr std::string_view kSums = " IADD IADD3 IADD32I UIADD3 VIADD ";
constexpr std::string_view kProducts =
    " IMAD IMAD.IADD IMAD.MOV IMAD.MOV.U32 IMAD.SHL.U32 IMAD.U32 UIMAD ";

bool is_among(std::string_view names, std::string_view name) {
  return names.find(std::string(1, ' ').append(name).append(1, ' ')) != std::string_view::npos;
}

bool is_predicate(std::string_view word) {
  take_prefix(word, "!");
  take_prefix(word, "U");
  return take_prefix(word, "P") && (word == "T" || number_in(word, 10));
}

struct Statement {
  explicit Statement(std::string_view text) : guarded(text.starts_with('@')) {
    if (guarded) take_until(text, " ");
    opcode = take_until(text, " ");
    while (!text.empty()) {
      std::string_view word = trimmed(take_until(text, ","));
      word = word.substr(0, word.find(".reuse"));
      if (!is_predicate(word)) operands.push_back(word);
    }
  }

  std::string_view stem() const { return opcode.substr(0, opcode.find('.')); }
  bool mentions(std::string_view part) const { return opcode.find(part) != std::string_view::npos; }

  bool guarded;
  std::string_view opcode;
  std::vector<std::string_view> operands;  // Without predicates
};

// Uniform or not, and its number.
using Register = std::pair<bool, uint32_t>;

std::optional<Register> register_named(std::string_view word) {
  const bool uniform = take_prefix(word, "U");
  if (!take_prefix(word, "R")) return std::nullopt;
  const std::optional<uint32_t> number = number_in(word, 10);
  return number ? std::optional(Register(uniform, *number)) : std::nullopt;
}

// At most how many registers it writes, from its first one on.
std::optional<uint32_t> registers_written(const Statement& statement) {
  if (is_among(kWriteNoRegister, statement.stem())) return 0;
  if (is_among(kWriteUpToTwo, statement.stem())) return 2;
  if (!is_among(kWriteOneRegister, statement.stem()) || statement.mentions(".256")) {
    return std::nullopt;
  }
  if (statement.mentions(".128")) return 4;
  return statement.mentions(".64") || statement.mentions(".WIDE") ? 2 : 1;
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
  std::optional<uint32_t> value_of(std::string_view word) const {
    const bool negated = take_prefix(word, "-");
    std::optional<uint32_t> value;
    if (word == "RZ" || word == "URZ") {
      value = 0;
    } else if (take_prefix(word, "0x")) {
      value = number_in(word, 16);
    } else if (const auto name = register_named(word); name && values_.contains(*name)) {
      value = values_.at(*name);
    }
    return value && negated ? 0 - *value : value;
  }

  void forget_all() { values_.clear(); }

  void execute(const Statement& statement) {
    const std::optional<uint32_t> count = registers_written(statement);
    if (count == 0) return;
    const std::string_view first = statement.operands.empty() ? "" : statement.operands.front();
    if (count && (first == "RZ" || first == "URZ")) return;
    // Up to sm_62, R2.CC also sets the carry.
    const std::optional<Register> target = register_named(first.substr(0, first.find(".CC")));
    if (!count || !target) return forget_all();
    const std::optional<uint32_t> value = statement.guarded ? std::nullopt : result_of(statement);
    for (uint32_t i = 0; i < *count; ++i) values_.erase({target->first, target->second + i});
    if (value) values_[*target] = *value;
  }

 private:
  std::optional<uint32_t> result_of(const Statement& statement) const {
    if (is_among(" HFMA2 HFMA2.MMA ", statement.opcode)) return moved_as_halves(statement);
    std::vector<uint32_t> sources;
    for (size_t i = 1; i < statement.operands.size(); ++i) {
      const std::optional<uint32_t> value = value_of(statement.operands[i]);
      if (!value) return std::nullopt;
      sources.push_back(*value);
    }
    // A second source of MOV is a mask of lanes.
    if (is_among(kMoves, statement.opcode) && sources.size() == 1) return sources[0];
    if (is_among(kSums, statement.opcode) && (sources.size() == 2 || sources.size() == 3)) {
      return sources[0] + sources[1] + (sources.size() == 3 ? sources[2] : 0);
    }
    if (is_among(kProducts, statement.opcode) && sources.size() == 3) {
      return sources[0] * sources[1] + sources[2];
    }
    return std::nullopt;
  }

  std::map<Register, uint32_t> values_;
};

// What the hardware makes of an index beyond a bank's size is not documented.
bool is_within_a_bank(uint32_t index) {
  constexpr uint32_t kBankSize = 0x10000;
  return index < kBankSize || 0 - index < kBankSize;
}

}  // namespace

void derive_index_values(Function& function) {
  KnownRegisters known;
  for (Instruction& instruction : function.instructions) {
    if (!instruction.labels.empty()) known.forget_all();
    for (ConstantRead& read : instruction.reads) {
      const std::optional<uint32_t> value = known.value_of(read.operand.index);
      if (value && is_within_a_bank(*value)) read.index_value = value;
    }
    known.execute(Statement(instruction.text));
  }
}

}  // namespace cudatap::sass
