#include "cmd/collect/site_python_lines.h"

#include <optional>
#include <utility>

namespace cudatap {
namespace {

// Each returns the distance from the function's first line.

// 3.9: pairs of a step in the bytecode, and the step in the source that takes effect there.
std::optional<int64_t> lines_in_steps(Bytes table, uint64_t offset) {
  int64_t lines = 0;
  uint64_t start = 0;
  for (size_t at = 0; at + 1 < table.size(); at += 2) {
    start += static_cast<uint8_t>(table[at]);
    if (start > offset) break;
    lines += static_cast<int8_t>(table[at + 1]);
  }
  return lines;
}

// 3.10: pairs of a stretch's length, and its step in the source.
std::optional<int64_t> lines_in_stretches(Bytes table, uint64_t offset) {
  constexpr int8_t kNoLine = -128;
  int64_t lines = 0;
  uint64_t end = 0;
  for (size_t at = 0; at + 1 < table.size(); at += 2) {
    const auto step = static_cast<int8_t>(table[at + 1]);
    if (step != kNoLine) lines += step;
    end += static_cast<uint8_t>(table[at]);
    if (offset < end) return step != kNoLine ? std::optional(lines) : std::nullopt;
  }
  return std::nullopt;
}

// Six bits a byte, lowest first. The lowest bit of the number is its sign.
int64_t signed_varint(Bytes bytes) {
  constexpr uint8_t kMore = 0x40;
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size() && i < 6; ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    value |= static_cast<uint64_t>(byte % kMore) << 6 * i;
    if ((byte & kMore) == 0) break;
  }
  const auto size = static_cast<int64_t>(value >> 1);
  return (value & 1) != 0 ? -size : size;
}

// From 3.11: entries whose first byte alone has the top bit, with a form and a count of
// instructions.
std::optional<int64_t> lines_in_locations(Bytes table, uint64_t offset) {
  constexpr int kSameLine = 10;
  constexpr int kWithVarint = 13;
  constexpr int kNoLocation = 15;
  int64_t lines = 0;
  uint64_t end = 0;
  for (size_t at = 0; at < table.size(); ++at) {
    const auto head = static_cast<uint8_t>(table[at]);
    if (head < 0x80) continue;
    const int form = head >> 3 & 15;
    if (form >= kSameLine && form != kNoLocation) {
      lines += form < kWithVarint ? form - kSameLine : signed_varint(table.subspan(at + 1));
    }
    end += 2 * ((head & 7) + 1);
    if (offset < end) return form != kNoLocation ? std::optional(lines) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

uint32_t python_line(const segment::PythonCode& code, Bytes table, uint64_t offset) {
  const std::optional<int64_t> lines = code.minor_version == 9 ? lines_in_steps(table, offset)
                                       : code.minor_version == 10
                                           ? lines_in_stretches(table, offset)
                                           : lines_in_locations(table, offset);
  const int64_t line = lines ? code.first_line + *lines : 0;
  return std::in_range<uint32_t>(line) ? static_cast<uint32_t>(line) : 0;
}

}  // namespace cudatap
