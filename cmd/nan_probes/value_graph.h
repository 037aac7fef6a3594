// How values flow through a kernel. A value is 16 bits, since halves and bfloat16s are packed,
// and the top 16 bits of a wider number nearly tell whether it is NaN.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace cudatap::nan_probes {

using ValueId = uint32_t;
// A register's, the low one first.
using Halves = std::array<ValueId, 2>;

// A set of things that 16 bits can be. It is empty for a number in the code that is no NaN.
using Forms = uint8_t;
inline constexpr Forms kHalf = 1;
inline constexpr Forms kBfloat = 2;
inline constexpr Forms kFloatTop = 4;
inline constexpr Forms kDoubleTop = 8;
inline constexpr Forms kAnyTop = kHalf | kBfloat | kFloatTop | kDoubleTop;
// The other bits of a float or a double.
inline constexpr Forms kRest = 16;
// An integer, or bits of which nothing is known.
inline constexpr Forms kOther = 32;
// A number in the code that is NaN only if it is a half.
inline constexpr Forms kNanIfHalf = 64;

class ValueGraph {
 public:
  // Zero with either sign, and what a register holds before anything is written to it.
  static constexpr ValueId kNothing = 0;

  enum class Kind : uint8_t {
    // A NaN among its inputs can make it one.
    computed,
    // It is one of its inputs.
    copy,
    // The same, in memory whose addresses are not told apart.
    memory,
    // The same, and known to be part of a floating-point number, however it was put together.
    real,
  };

  ValueGraph() { add(Kind::computed, 0); }

  ValueId add(Kind kind, Forms forms, std::vector<ValueId> inputs = {});
  void add_input(ValueId value, ValueId input) { values_[value].inputs.push_back(input); }
  const std::vector<ValueId>& inputs(ValueId value) const { return values_[value].inputs; }
  // An instruction takes it as this.
  void use(ValueId value, Forms as);

  // Call it once, when all is added.
  void settle();
  // What it may be a copy of.
  Forms forms(ValueId value) const { return values_[value].forms; }
  // The same without what has been through memory.
  Forms near_forms(ValueId value) const { return values_[value].near_forms; }
  // What its copies in registers are taken as, and all its copies.
  Forms near_uses(ValueId value) const { return values_[value].near_uses; }
  Forms uses(ValueId value) const { return values_[value].uses; }

  // By value: whether it leads to one of `ends`.
  std::vector<bool> leading_to(std::span<const ValueId> ends) const;

 private:
  struct Value {
    Kind kind;
    Forms forms;
    Forms near_forms;
    Forms near_uses = 0;
    Forms uses = 0;
    std::vector<ValueId> inputs;
  };

  void spread_forms(Forms Value::*forms, bool through_memory);
  void spread_uses(Forms Value::*uses, bool through_memory);

  std::vector<Value> values_;
};

}  // namespace cudatap::nan_probes
