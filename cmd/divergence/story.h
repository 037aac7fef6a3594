// Where two builds of a kernel part, as plain values. docs/bisect.md gives each field's meaning.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "cmd/traces/trace.h"
#include "common/format/kinds.h"

namespace cudatap::divergence {

using Side = size_t;
inline constexpr Side kGood = 0;
inline constexpr Side kBad = 1;
inline constexpr std::array kSides{kGood, kBad};
inline constexpr std::array kSideNames{"good", "bad"};
constexpr Side other(Side side) {
  return 1 - side;
}

template <class T>
using Both = std::array<T, 2>;

struct Place {
  // Its number is 0 without line tables.
  sass::SourceLine line;
  // Empty in the kernel's own function.
  std::string function;
  uint32_t offset = 0;
};

struct Number {
  uint64_t bits = 0;
  uint32_t size = 4;
  run::TypeKind kind = run::TypeKind::opaque;
};

struct ShownOperand {
  std::string name;
  bool is_result = false;
  // A vector has several.
  std::vector<Number> elements;
};

struct ShownStep {
  Place place;
  std::string instruction;
  bool is_executed = true;
  // One that its guard decides.
  bool is_branch = false;
  std::vector<ShownOperand> operands;
};

// What one build does where they part. What does not apply, or was not seen, is empty.
struct Account {
  traces::Thread thread;
  std::optional<Place> place;
  std::optional<Number> value;
  std::optional<uint64_t> address;
  // Of trips: how often the line does its work.
  std::optional<uint64_t> count;
  // Of a branch, a line that only this build goes on to; of trips, the line that is counted.
  std::optional<sass::SourceLine> then;
  // Of a sum: whether its product was not rounded.
  bool is_fused = false;
  // Of a carry: what comes in, and the instruction that set it.
  std::optional<bool> carry;
  std::optional<Place> carry_from;
  std::vector<ShownStep> steps;
  uint64_t steps_left_out = 0;
};

enum class PartingKind : uint8_t {
  // One rounds a product before it adds, and the other does not. The host has confirmed it.
  fused,
  // Other instructions, and results that are as close as roundings or approximations leave them.
  rounding,
  carry,
  constant,
  operand,
  computation,
  // One cuts a product to 32 bits, and the other does not.
  overflow,
  // One computes further with a value that the other takes as it is.
  extra,
  branch,
  trips,
  address,
  // One loads or stores at an address where the other does not.
  access,
  // The values come from other threads.
  handed,
};

// What an address or an access is for, and what trips are counted by. With the last two, the
// shorter build has only the value of an earlier trip, or a constant in place of the loop.
enum class Work : uint8_t { none, loads, stores, arithmetic, early_value, constant };

struct Parting {
  PartingKind kind = PartingKind::computation;
  Both<Account> builds;
  // The build whose place names it. That is the bad one, unless it has none or the good one is
  // built with -G: an optimiser may give an instruction the line of its neighbour.
  Side leading = kBad;
  Work work = Work::none;
  // False where the builds are proved to differ here, and may have begun to before.
  bool is_start = true;
  // Between the two values, if they are finite floating-point numbers.
  std::optional<uint64_t> ulps;
};

// The instruction that gave the differing element its value in one build.
struct Store {
  traces::Thread thread;
  ShownStep step;
  Number value;
  bool is_atomic = false;
  // All that write the element.
  uint64_t threads = 1;
};

struct Story {
  // Empty where no thread of that build was seen to store it.
  Both<std::optional<Store>> stores;
  // From the store back. Each is the reason for the one before it, and the last is the earliest.
  std::vector<Parting> trail;
  // Set where the stored values agree but for the roundings that were found.
  bool is_all_rounding = false;
  // Set where one of those is only as small as a rounding, and not verified to be one.
  bool has_unverified_rounding = false;
  // Set where roundings differ too, and the trail leads past them to something else.
  bool has_other_rounding = false;
  // Why the walk ended before a start. Empty if it did not.
  std::string limit;
};

// Results this close count as rounding.
inline constexpr uint64_t kFewUlps = 4;
// The same where the hardware's approximations take part, as in __sinf and __expf.
inline constexpr uint64_t kUlpsOfApproximation = 1024;

}  // namespace cudatap::divergence

template <>
inline constexpr auto cudatap::kNames<cudatap::divergence::PartingKind> =
    std::to_array<std::string_view>({"fused", "rounding", "carry", "constant", "operand",
                                     "computation", "overflow", "extra", "branch", "trips",
                                     "address", "access", "handed"});
template <>
inline constexpr auto cudatap::kNames<cudatap::divergence::Work> = std::to_array<std::string_view>(
    {"none", "loads", "stores", "arithmetic", "early_value", "constant"});
