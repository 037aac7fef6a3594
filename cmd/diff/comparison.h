// What comparing two runs found, as plain values. docs/diff.md gives each field's meaning.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cmd/diff/ignored.h"
#include "common/format/kinds.h"

namespace cudatap::diff {

enum class Verdict : uint8_t { same, different, unknown };
enum class ChangeKind : uint8_t {
  kernel,
  extra,
  missing,
  configuration,
  argument,
  constant,
  result,
  exit,
  code,
  input,
  output,
  repeats
};

// Why a launch's buffers differ, where both runs have their hashes.
enum class Origin : uint8_t { arguments, inputs, code, nondeterminism };

struct Change {
  ChangeKind kind = ChangeKind::argument;
  // "grid", "argument 1", "constant weights+0xc"
  std::string name;
  // Empty where that run has no such thing.
  std::optional<std::string> a;
  std::optional<std::string> b;
  std::string note;
  // For an argument or a constant: "cfg.dt", or as much of that as is known; and "c[0x0][0x21c]".
  std::string path;
  std::string operand;
  std::optional<uint32_t> argument;
};

// The launches of one kernel that differ in the same places. The values are the first one's.
struct Difference {
  // Launch numbers. Both are empty for the program's ending.
  std::optional<uint64_t> a;
  std::optional<uint64_t> b;
  std::string kernel;
  // In A, or in B where A lacks the launch or its call site. Empty if that is unknown.
  std::string called_from;
  std::optional<Origin> origin;
  uint64_t count = 1;
  std::vector<Change> changes;
  uint64_t more_changes = 0;
};

struct CodeChange {
  std::string kernel;
  std::string a;
  std::string b;
  uint64_t launches = 0;
};

struct Totals {
  uint64_t launches_a = 0;
  uint64_t launches_b = 0;
  // Launches with a counterpart, and those of them that are the same.
  uint64_t compared = 0;
  uint64_t same = 0;
  // Launches that differ and are in no group, because there were too many groups.
  uint64_t ungrouped = 0;
  uint64_t pointers_matched = 0;
  uint64_t addresses_not_compared = 0;
  // Launches that differ only in buffers which an earlier difference had changed.
  uint64_t inherited = 0;
  uint64_t buffers_compared = 0;
  Ignored ignored;
  uint64_t kernels_with_code_not_compared = 0;
};

struct Comparison {
  Verdict verdict = Verdict::unknown;
  // The first divergence first; the program's ending last.
  std::vector<Difference> differences;
  std::vector<CodeChange> code_changes;
  // What could hide a difference.
  std::vector<std::string> unseen;
  std::vector<std::string> notes;
  Totals totals;
};

}  // namespace cudatap::diff

template <>
inline constexpr auto cudatap::kNames<cudatap::diff::Verdict> =
    std::to_array<std::string_view>({"same", "different", "unknown"});
template <>
inline constexpr auto cudatap::kNames<cudatap::diff::ChangeKind> = std::to_array<std::string_view>(
    {"kernel", "extra", "missing", "configuration", "argument", "constant", "result", "exit",
     "code", "input", "output", "repeats"});
template <>
inline constexpr auto cudatap::kNames<cudatap::diff::Origin> =
    std::to_array<std::string_view>({"arguments", "inputs", "code", "nondeterminism"});
