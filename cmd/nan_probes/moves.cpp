#include "cmd/nan_probes/moves.h"

#include "cmd/sass/text.h"

namespace cudatap::nan_probes {
namespace {

using Spelled = decoding::SpelledOperand::Kind;

class Move {
 public:
  Move(const decoding::Spelling& spelling, const OperandReader& read, ValueGraph& graph)
      : spelling_(spelling), read_(read), graph_(graph) {
    for (size_t i = 0; i < spelling.operands.size(); ++i) {
      if (spelling.operands[i].kind != Spelled::predicate) positions_.push_back(i);
    }
  }

  std::optional<Halves> result() {
    std::string_view stem = spelling_.stem;
    sass::take_prefix(stem, "U");
    const size_t sources = positions_.empty() ? 0 : positions_.size() - 1;
    if (sources >= 1 && (stem == "MOV" || stem == "R2UR" || stem == "SHFL")) return source(0);
    if (sources >= 1 && stem == "MOVM") return either(source(0), swapped(source(0)));
    if (sources == 2 && (stem == "SEL" || stem == "FSEL")) return either(source(0), source(1));
    if (sources < 3) return std::nullopt;
    if (stem == "IMAD" && !spelling_.has("X") && !spelling_.has("HI")) return multiply_add();
    if (spelling_.opcode == "LEA" && is_number(2, kHalfBits)) return packed(source(1), source(0));
    if (stem == "SHF" && is_number(1, kHalfBits)) return shift();
    if (stem == "PRMT" && spelling_.modifiers.empty()) return permutation();
    if (stem == "LOP3" && sources == 4) return logic();
    return std::nullopt;
  }

 private:
  static constexpr uint32_t kHalfBits = 16;
  static constexpr ValueId kZero = ValueGraph::kNothing;

  const decoding::SpelledOperand& operand(size_t index) const {
    return spelling_.operands[positions_[index + 1]];
  }
  Halves source(size_t index) const { return read_(positions_[index + 1]); }
  std::optional<uint32_t> number(size_t index) const {
    const decoding::SpelledOperand& one = operand(index);
    if (one.kind == Spelled::value_register && !one.named.number) return 0;
    if (one.kind != Spelled::plain || !one.offset) return std::nullopt;
    return static_cast<uint32_t>(*one.offset);
  }
  bool is_number(size_t index, uint32_t value) const { return number(index) == value; }

  static Halves swapped(Halves halves) { return {halves[1], halves[0]}; }
  Halves either(Halves first, Halves second) {
    return {graph_.add(ValueGraph::Kind::copy, 0, {first[0], second[0]}),
            graph_.add(ValueGraph::Kind::copy, 0, {first[1], second[1]})};
  }
  // It may be one of them, or have only some of their bits.
  ValueId blend(std::vector<ValueId> inputs) {
    return graph_.add(ValueGraph::Kind::copy, kOther, std::move(inputs));
  }
  // low + (high << 16)
  Halves packed(Halves low, Halves high) {
    return {low[0], low[1] == kZero ? high[0] : blend({high[0], low[1]})};
  }

  std::optional<Halves> multiply_add() {
    if (is_number(0, 0) || is_number(1, 0)) return source(2);
    if (is_number(1, 1) && is_number(2, 0)) return source(0);
    if (is_number(1, 1U << kHalfBits)) return packed(source(2), source(0));
    return std::nullopt;
  }

  // Of the pair whose high word is the third source.
  std::optional<Halves> shift() {
    if (spelling_.has("S32") || spelling_.has("S64")) return std::nullopt;
    const bool is_left = spelling_.has("L");
    if (is_left != spelling_.has("HI")) {
      return is_left ? Halves{kZero, source(0)[0]} : Halves{source(2)[1], kZero};
    }
    return Halves{source(0)[1], source(2)[0]};
  }

  Halves permutation() {
    const Halves first = source(0);
    const Halves second = source(2);
    const std::vector<ValueId> all = {first[0], first[1], second[0], second[1]};
    Halves halves{};
    for (size_t i = 0; i < halves.size(); ++i) {
      const uint32_t low_byte = number(1).value_or(1) >> 8 * i & 0xf;
      const uint32_t high_byte = number(1).value_or(1) >> (8 * i + 4) & 0xf;
      if (!number(1)) {
        halves[i] = blend(all);
      } else if (low_byte < 8 && low_byte % 2 == 0 && high_byte == low_byte + 1) {
        halves[i] = all[low_byte / 2];
      } else {
        std::vector<ValueId> inputs = {all[low_byte % 8 / 2], all[high_byte % 8 / 2]};
        const bool is_zero = inputs[0] == kZero && inputs[1] == kZero;
        halves[i] = is_zero ? kZero : graph_.add(ValueGraph::Kind::computed, kOther, inputs);
      }
    }
    return halves;
  }

  // Works the table out for what the numbers among its sources leave open. The sign does not count:
  // whatever is done to it, a NaN stays one.
  ValueId logic_half(size_t half, const std::array<Halves, 3>& sources, uint32_t table) {
    constexpr std::array<uint32_t, 3> kColumns = {0xf0, 0xcc, 0xaa};
    constexpr uint32_t kMagnitude = 0x7fff;
    uint32_t rows = 0xff;
    std::vector<ValueId> inputs;
    for (size_t i = 0; i < kColumns.size(); ++i) {
      if (const std::optional<uint32_t> whole = number(i)) {
        const uint32_t bits = *whole >> kHalfBits * half & kMagnitude;
        if (bits == 0 || bits == kMagnitude) rows &= bits == 0 ? ~kColumns[i] : kColumns[i];
      } else if (sources[i][half] == kZero) {
        rows &= ~kColumns[i];
      } else {
        inputs.push_back(sources[i][half]);
      }
    }
    if ((table & rows) == 0) return kZero;
    for (size_t i = 0; i < kColumns.size(); ++i) {
      if (!number(i) && ((table ^ kColumns[i]) & rows) == 0) return sources[i][half];
    }
    return blend(std::move(inputs));
  }

  std::optional<Halves> logic() {
    const std::optional<uint32_t> table = number(3);
    if (!table) return std::nullopt;
    const std::array<Halves, 3> sources = {source(0), source(1), source(2)};
    return Halves{logic_half(0, sources, *table), logic_half(1, sources, *table)};
  }

  const decoding::Spelling& spelling_;
  const OperandReader& read_;
  ValueGraph& graph_;
  // Of the operands that are no predicates: the result, and then the sources.
  std::vector<size_t> positions_;
};

}  // namespace

std::optional<Halves> moved_by(const decoding::Spelling& spelling, const OperandReader& read,
                               ValueGraph& graph) {
  return Move(spelling, read, graph).result();
}

}  // namespace cudatap::nan_probes
