// Fills any record at random, and spells out all that it holds, with no help from the run file's
// writer or reader. A record that gains a field does not compile until its list here has it.
#pragma once

#include <cmath>
#include <concepts>
#include <tuple>

#include "cmd/records/contents.h"
#include "cmd/records/faults.h"
#include "cmd/records/graph.h"
#include "cmd/records/host_memory.h"
#include "cmd/records/limits.h"
#include "cmd/records/nan.h"
#include "cmd/records/records.h"
#include "cmd/records/saved_launch.h"
#include "cmd/records/sites.h"
#include "cmd/records/sync.h"
#include "common/base/hex.h"
#include "seeded.h"

namespace cudatap::testing {

#define RECORD_FIELDS(Record, ...)                \
  template <class Same>                           \
  requires std::same_as<const Same, const Record> \
  auto fields_of(Same& record) {                  \
    auto& [__VA_ARGS__] = record;                 \
    return std::tie(__VA_ARGS__);                 \
  }

// NOLINTBEGIN(bugprone-macro-parentheses)
RECORD_FIELDS(run::Options, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
RECORD_FIELDS(run::Header, a, b, c, d, e, f)
RECORD_FIELDS(run::Process, a, b, c, d, e, f, g, h, i)
RECORD_FIELDS(run::Thread, a, b, c)
RECORD_FIELDS(run::Context, a, b, c, d, e, f)
RECORD_FIELDS(run::Stream, a, b, c, d, e)
RECORD_FIELDS(run::Enumerator, a, b)
RECORD_FIELDS(run::Member, a, b, c, d, e, f)
RECORD_FIELDS(run::Type, a, b, c, d, e, f)
RECORD_FIELDS(run::Declaration, a, b, c, d)
RECORD_FIELDS(run::ConstantSymbol, a, b, c, d, e, f)
RECORD_FIELDS(run::Module, a, b, c, d, e, f, g, h)
RECORD_FIELDS(run::Parameter, a, b)
RECORD_FIELDS(BankReads, a, b)
RECORD_FIELDS(run::BankRegion, a, b, c, d, e, f, g, h)
RECORD_FIELDS(run::BankLayout, a, b, c, d, e, f)
RECORD_FIELDS(run::Kernel, a, b, c, d, e, f, g, h, i, j)
RECORD_FIELDS(run::Attribute, a, b, c, d)
RECORD_FIELDS(run::Launch, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
RECORD_FIELDS(run::Allocation, a, b, c, d, e, f, g, h, i, j, k, l)
RECORD_FIELDS(run::Free, a, b, c, d, e, f, g, h)
RECORD_FIELDS(run::MapChange, a, b, c, d, e)
RECORD_FIELDS(run::CopySide, a, b, c)
RECORD_FIELDS(run::Copy, a, b, c, d, e, f, g, h, i, j, k, l)
RECORD_FIELDS(run::Memset, a, b, c, d, e, f, g, h, i, j, k, l, m)
RECORD_FIELDS(run::Timing, a, b, c)
RECORD_FIELDS(run::Gap, a, b)
RECORD_FIELDS(run::Verification, a, b, c)
RECORD_FIELDS(run::End, a, b, c, d, e, f, g, h)
RECORD_FIELDS(Hash, a, b)
RECORD_FIELDS(LimitValues, a)
RECORD_FIELDS(content::Changes, a, b, c, d, e)
RECORD_FIELDS(run::Sync, a, b, c, d, e, f, g, h, i, j)
RECORD_FIELDS(run::Frame, a, b, c, d, e, f, g, h)
RECORD_FIELDS(run::Stack, a, b)
RECORD_FIELDS(run::Site, a, b, c, d, e)
RECORD_FIELDS(run::Fault, a, b, c, d, e, f)
RECORD_FIELDS(run::Unfinished, a, b, c)
RECORD_FIELDS(run::Progress, a, b, c, d)
RECORD_FIELDS(run::Timeout, a, b, c)
RECORD_FIELDS(run::DeviceLine, a, b)
RECORD_FIELDS(run::CodePlace, a, b, c, d)
RECORD_FIELDS(run::ThreadGroup, a, b, c, d, e, f)
RECORD_FIELDS(run::FaultedThread, a, b, c, d)
RECORD_FIELDS(run::FaultedAccess, a, b, c, d, e, f)
RECORD_FIELDS(run::FaultedWarp, a, b, c, d, e, f, g, h, i)
RECORD_FIELDS(run::DumpedGrid, a, b, c, d, e, f, g)
RECORD_FIELDS(run::KeptFile, a, b)
RECORD_FIELDS(run::CoreDump, a, b, c, d, e, f, g, h)
RECORD_FIELDS(run::NanSourceLine, a, b)
RECORD_FIELDS(run::NanOperand, a, b)
RECORD_FIELDS(run::NanSighting, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
RECORD_FIELDS(run::Nan, a, b, c, d, e)
RECORD_FIELDS(run::NanGap, a, b, c)
RECORD_FIELDS(run::NanCoverage, a, b, c, d, e)
RECORD_FIELDS(run::Piece, a, b, c, d)
RECORD_FIELDS(run::ReachedBuffer, a, b)
RECORD_FIELDS(run::SavedVariable, a, b, c, d)
RECORD_FIELDS(run::FunctionAttribute, a, b)
RECORD_FIELDS(run::SavedLaunch, a, b, c, d, e, f, g, h, i, j, k, l, m)
RECORD_FIELDS(run::LaunchLimits, a, b, c)
RECORD_FIELDS(run::Access, a, b, c, d, e, f, g, h)
RECORD_FIELDS(run::HostRegion, a, b, c, d)
RECORD_FIELDS(run::ContentHash, a, b)
RECORD_FIELDS(run::BufferContent, a, b, c, d, e, f, g, h, i, j)
RECORD_FIELDS(run::Write, a, b, c, d, e, f, g, h, i)
RECORD_FIELDS(run::Capture, a, b, c, d, e)
RECORD_FIELDS(run::GraphNode, a, b)
RECORD_FIELDS(run::Graph, a, b)
RECORD_FIELDS(run::HostRange, a, b)
RECORD_FIELDS(run::HostMemory, a, b, c, d)
// NOLINTEND(bugprone-macro-parentheses)
#undef RECORD_FIELDS

inline std::string random_text(Random& random) {
  constexpr std::array kParts{"a", "0x1", " ", "\"", "\\", "/", "\n", "\x1b", "}],", "é", "😀"};
  std::string text;
  for (uint32_t left = random.below(4); left > 0; --left)
    text += kParts[random.below(kParts.size())];
  return text;
}

// Views and types stay empty. Numbers are of any width, and often at an end of their range.
template <class Value>
void fill(Random& random, Value& value) {
  if constexpr (std::is_same_v<Value, Bytes> || std::is_same_v<Value, run::TypeRef>) {
    return;
  } else if constexpr (std::is_same_v<Value, bool>) {
    value = random.one_in(2);
  } else if constexpr (std::is_integral_v<Value> || std::is_same_v<Value, std::byte>) {
    const uint64_t bits = random.one_in(4) ? UINT64_MAX : random.bits();
    value = static_cast<Value>(random.one_in(4) ? random.below(2) : bits >> random.below(64));
  } else if constexpr (std::is_same_v<Value, double>) {
    value =
        std::ldexp(static_cast<int32_t>(random.bits()), static_cast<int>(random.below(80)) - 60);
  } else if constexpr (std::is_enum_v<Value>) {
    value = static_cast<Value>(random.below(kNames<Value>.size()));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = random_text(random);
  } else if constexpr (requires { value.has_value(); }) {
    if (random.one_in(2)) fill(random, value.emplace(typename Value::value_type{}));
  } else if constexpr (requires { typename Value::mapped_type; }) {
    // The keys are cudatap's own, and need no escaping.
    for (uint32_t left = random.below(3); left > 0; --left)
      fill(random, value[std::string(left, 'K')]);
  } else if constexpr (std::ranges::range<Value>) {
    if constexpr (requires { value.resize(0); }) value.resize(random.below(3));
    for (auto& item : value) fill(random, item);
  } else {
    std::apply([&random](auto&... field) { (fill(random, field), ...); }, fields_of(value));
  }
}

template <class Record>
Record any(Random& random) {
  Record record{};
  fill(random, record);
  return record;
}

template <class Value>
std::string spelled(const Value& value) {
  if constexpr (std::is_same_v<Value, std::string>) {
    return '`' + value + '`';
  } else if constexpr (std::is_same_v<Value, double>) {
    return to_hex(bytes_of(value));
  } else if constexpr (std::is_enum_v<Value>) {
    return std::to_string(static_cast<int>(value));
  } else if constexpr (std::is_integral_v<Value>) {
    return std::to_string(value);
  } else if constexpr (requires { *value; }) {
    return value ? spelled(*value) : "none";
  } else if constexpr (requires { value.second; }) {
    return spelled(value.first) + '=' + spelled(value.second);
  } else if constexpr (std::ranges::range<Value>) {
    std::string text = "[";
    for (const auto& item : value) text += spelled(item) + ' ';
    return text + ']';
  } else {
    std::string text = "{";
    std::apply([&text](auto&... field) { ((text += spelled(field) + ' '), ...); },
               fields_of(value));
    return text + '}';
  }
}

template <class... Tables>
std::string lines_of(const Tables&... tables) {
  std::string lines;
  const auto add = [&lines](const auto& table) {
    for (const auto& record : table) lines += spelled(record) + '\n';
  };
  (add(tables), ...);
  return lines;
}

}  // namespace cudatap::testing
