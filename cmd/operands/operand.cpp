#include "cmd/operands/operand.h"

#include <algorithm>
#include <charconv>

#include "cmd/operands/opcode.h"
#include "common/base/error.h"
#include "common/cubin/cubin.h"
#include "common/cubin/sass.h"

namespace cudatap::banks {
namespace {

constexpr uint32_t kLastBank = 31;  // An instruction has 5 bits for it
// With a sign, as offsets have.
constexpr int64_t kBankEnd = kBankSize;
constexpr uint32_t kWordSize = 4;
// Handles are parameters or lie behind them, and no architecture has a lower base.
constexpr int64_t kFirstHandleWord = 0x140 / kWordSize;

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}
char to_upper(char letter) {
  return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}
bool is_in_word(char letter) {
  const char upper = to_upper(letter);
  return is_digit(letter) || (upper >= 'A' && upper <= 'Z') || letter == '_' || letter == '.' ||
         letter == '$';
}

// `word` is in upper case. A number that is too large for any operand comes out as such.
std::optional<int64_t> to_number(std::string_view word) {
  const bool hexadecimal = word.starts_with("0X");
  if (hexadecimal) word.remove_prefix(2);
  uint32_t number = 0;
  const auto [end, failure] =
      std::from_chars(word.begin(), word.end(), number, hexadecimal ? 16 : 10);
  if (word.empty() || end != word.end()) return std::nullopt;
  return failure == std::errc() ? number : UINT32_MAX;
}

// R4 or RZ for the `kind` R; P0 or PT for the `kind` P.
bool is_register(std::string_view word, std::string_view kind) {
  if (!word.starts_with(kind)) return false;
  word.remove_prefix(kind.size());
  return word == "Z" || word == "T" || (!word.empty() && std::ranges::all_of(word, is_digit));
}

class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text) {}

  size_t position() const { return position_; }
  std::string_view rest() const { return text_.substr(position_); }
  std::string_view since(size_t begin) const { return text_.substr(begin, position_ - begin); }
  void advance(size_t count) { position_ += std::min(count, rest().size()); }

  // Text from a web page or a report may have no-break spaces.
  bool skip_spaces() {
    const size_t begin = position_;
    while (take_here(" ") || take_here("\t") || take_here("\xc2\xa0")) {
    }
    return position_ != begin;
  }
  bool take_here(std::string_view token) {
    const bool found = rest().starts_with(token);
    if (found) position_ += token.size();
    return found;
  }
  // Moves past spaces only if `token` follows them.
  bool take(std::string_view token) {
    Cursor ahead = *this;
    ahead.skip_spaces();
    if (!ahead.take_here(token)) return false;
    *this = ahead;
    return true;
  }
  std::string_view take_word() {
    const size_t begin = position_;
    while (position_ < text_.size() && is_in_word(text_[position_])) ++position_;
    return since(begin);
  }
  std::string take_upper_word() {
    std::string word(take_word());
    std::ranges::transform(word, word.begin(), to_upper);
    return word;
  }

 private:
  std::string_view text_;
  size_t position_ = 0;
};

// Reads the brackets of one operand, from just behind the first `[`.
class BracketParser {
 public:
  BracketParser(Cursor& cursor, size_t begin) : cursor_(cursor) { operand_.begin = begin; }

  Operand parse(bool bank_in_register) {
    if (bank_in_register) {
      cursor_.skip_spaces();
      if (!is_register(cursor_.take_upper_word(), "UR")) fail("cx takes a uniform register");
      between_brackets();
    } else if (starts_with_bank()) {
      bank();
      between_brackets();
    }
    address();
    if (!operand_.bank && !bank_in_register) {
      if (operand_.symbol.empty()) fail("it does not start with the number of a bank");
      operand_.bank = kVariableBank;
    }
    return operand_;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) {
    constexpr size_t kLongest = 60;
    cursor_.advance(cursor_.rest().find_first_of(",;\r\n"));
    std::string_view text = cursor_.since(operand_.begin).substr(0, kLongest);
    text = text.substr(0, text.find_last_not_of(' ') + 1);
    throw Error("'" + std::string(text) + "' is not a constant operand: " + cause +
                ". Write one as in c[0x0][0x210]");
  }

  bool starts_with_bank() const {
    const std::string_view rest = cursor_.rest();
    return rest.substr(0, rest.find(']')).find('`') == std::string_view::npos;
  }

  void bank() {
    cursor_.skip_spaces();
    const std::optional<int64_t> number = to_number(cursor_.take_upper_word());
    if (!number) fail("it does not start with the number of a bank");
    if (*number > kLastBank) fail("banks go from 0x0 to 0x1f");
    operand_.bank = static_cast<uint32_t>(*number);
  }

  void between_brackets() {
    if (!cursor_.take("]")) fail("a ] must follow the bank");
    if (!cursor_.take("[")) fail("it has no offset");
  }

  // A sum of at most one register, one symbol and one number.
  void address() {
    std::optional<int64_t> offset;
    bool has_register = false;
    do {
      const bool negative = cursor_.take("-");
      cursor_.skip_spaces();
      if (!negative && operand_.symbol.empty() && !offset && cursor_.take_here("`")) {
        offset = symbol();
        continue;
      }
      std::string word = cursor_.take_upper_word();
      if (word.ends_with(".REUSE")) word.resize(word.rfind('.'));
      if (!negative && !has_register && (is_register(word, "R") || is_register(word, "UR"))) {
        has_register = true;
        if (!word.ends_with('Z')) operand_.index = word;
      } else if (!offset) {
        offset = number(word, negative);
      } else {
        fail("it has more than one offset");
      }
    } while (cursor_.take("+") || Cursor(cursor_).take("-"));
    if (!cursor_.take("]")) fail("a ] must follow the offset");
    operand_.offset = static_cast<uint32_t>(offset.value_or(0) & (kBankEnd - 1));
  }

  // The tools print the offsets from 0x8000 as negative.
  int64_t number(const std::string& word, bool negative) {
    const std::optional<int64_t> size = to_number(word);
    if (!size) fail("its offset is neither decimal nor hexadecimal with 0x");
    if (negative ? *size > kBankEnd / 2 : *size >= kBankEnd) {
      fail("a bank has 64 KiB, so offsets go from -0x8000 to 0xffff");
    }
    return negative ? -*size : *size;
  }

  // `(own) or `((own + 0x8)). Gives the addend, if there is one.
  std::optional<int64_t> symbol() {
    size_t depth = 0;
    while (cursor_.take("(")) ++depth;
    cursor_.skip_spaces();
    operand_.symbol = cursor_.take_word();
    if (operand_.symbol.empty()) fail("a symbol must follow the `");
    std::optional<int64_t> addend;
    if (cursor_.take("+") || Cursor(cursor_).take("-")) {
      const bool negative = cursor_.take("-");
      cursor_.skip_spaces();
      addend = number(cursor_.take_upper_word(), negative);
    }
    for (; depth > 0; --depth) {
      if (!cursor_.take(")")) fail("a ) must follow the symbol");
    }
    return addend;
  }

  Cursor& cursor_;
  Operand operand_;
};

// Narrows the operand to the half or the byte that a suffix such as .H1_H1 or .B2 names.
void select_part(Operand& operand, std::string_view suffixes) {
  while (!suffixes.empty()) {
    suffixes.remove_prefix(1);
    const std::string_view name = suffixes.substr(0, suffixes.find('.'));
    suffixes.remove_prefix(name.size());
    if (name == "H0" || name == "H1" || name == "H0_H0" || name == "H1_H1") {
      operand.offset += name[1] == '1' ? 2 : 0;
      operand.width = 2;
    } else if (name.size() == 2 && name[0] == 'B' && name[1] >= '0' && name[1] <= '3') {
      operand.offset += name[1] - '0';
      if (operand.width != 2) operand.width = 1;
    } else if (name == "F32") {
      operand.width = kWordSize;
      operand.read_as = ReadAs::float32;
    }
  }
}

// Goes through the text word by word, and keeps track of the instruction that it is in.
class LineScanner {
 public:
  LineScanner(std::string_view text, unsigned sm) : cursor_(text), sm_(sm) {}

  std::vector<Operand> scan() && {
    while (!cursor_.rest().empty()) {
      const char next = cursor_.rest().front();
      if (is_in_word(next)) {
        word();
      } else if (cursor_.take_here("::")) {
        cursor_.take_word();
      } else {
        if (next == ',' && !in_predicate_) ++position_;
        if (std::string_view(";:\n}").find(next) != std::string_view::npos) opcode_.reset();
        cursor_.advance(1);
      }
    }
    return std::move(operands_);
  }

 private:
  void word() {
    const size_t begin = cursor_.position();
    const std::string word = cursor_.take_upper_word();
    in_predicate_ = is_register(word, "P") || is_register(word, "UP");
    if ((word == "C" || word == "CX") && cursor_.take("[")) {
      bracketed(begin, word == "CX");
    } else if (auto opcode = Opcode::named(word); opcode && cursor_.skip_spaces()) {
      opcode_ = std::move(opcode);
      position_ = 0;
    } else if (opcode_ && opcode_->takes_handle()) {
      handle(begin, word);
    }
  }

  void bracketed(size_t begin, bool bank_in_register) {
    Operand operand = BracketParser(cursor_, begin).parse(bank_in_register);
    cursor_.take_here("|");
    const std::string suffixes = cursor_.rest().starts_with('.') ? cursor_.take_upper_word() : "";
    operand.end = cursor_.position();
    if (suffixes.empty() && cursor_.since(begin).ends_with('|')) --operand.end;
    if (opcode_) {
      const Read read = opcode_->read_at(position_, sm_);
      operand.width = read.width;
      operand.read_as = read.as;
    }
    if (!opcode_ || !opcode_->ignores_selector()) select_part(operand, suffixes);
    operands_.push_back(std::move(operand));
  }

  // The first numbers among the operands: the word up to sm_62, and later the bank and the word.
  // From sm_90 a uniform register stands in their place.
  void handle(size_t begin, const std::string& word) {
    if (is_register(word, "UR")) opcode_.reset();
    if (!word.starts_with("0X") || cursor_.rest().starts_with(']')) return;
    std::optional<int64_t> number = to_number(word);
    if (number == 0 && cursor_.take(",")) {
      cursor_.skip_spaces();
      number = to_number(cursor_.take_upper_word());
    }
    opcode_.reset();
    if (!number || *number < kFirstHandleWord || *number >= kBankEnd / kWordSize) return;
    operands_.push_back({.bank = 0,
                         .offset = static_cast<uint32_t>(*number) * kWordSize,
                         .width = kWordSize,
                         .read_as = ReadAs::handle,
                         .begin = begin,
                         .end = cursor_.position()});
  }

  Cursor cursor_;
  unsigned sm_;
  std::optional<Opcode> opcode_;
  size_t position_ = 0;
  bool in_predicate_ = false;
  std::vector<Operand> operands_;
};

}  // namespace

std::vector<Operand> operands_in(std::string_view text, unsigned sm) {
  return LineScanner(text, sm).scan();
}

}  // namespace cudatap::banks
