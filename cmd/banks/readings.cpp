#include "cmd/banks/readings.h"

#include <fmt/core.h>

#include "cmd/banks/debugger.h"
#include "cmd/types/scalar.h"

namespace cudatap::banks {
namespace {

using run::TypeKind;
using types::format_scalar;
using types::kWordSize;

struct Reading {
  const char* label;
  TypeKind kind;
  uint32_t size;  // Of one number
};

std::optional<Reading> reading_of(ReadAs as, Bytes bytes) {
  const auto size = static_cast<uint32_t>(bytes.size());
  const bool is_word = size == kWordSize;
  const bool is_wide = size == sizeof(double);
  if (as == ReadAs::integer && (is_word || is_wide)) {
    return Reading{is_word ? "int" : "int64", TypeKind::signed_integer, size};
  }
  if (as == ReadAs::half && size % 2 == 0) return Reading{"half", TypeKind::float16, 2};
  if (as == ReadAs::bfloat16 && size % 2 == 0) return Reading{"bfloat16", TypeKind::bfloat16, 2};
  if (as == ReadAs::float32 && is_word) return Reading{"float", TypeKind::float32, size};
  if (is_wide && (as == ReadAs::float64 || types::looks_like_double(bytes))) {
    return Reading{"double", TypeKind::float64, size};
  }
  return std::nullopt;
}

}  // namespace

bool tells_reading(const Access& access) {
  return access.size <= sizeof(double) && (access.as != ReadAs::unknown || access.size < kWordSize);
}

void add_reading(Entry& entry, ReadAs as) {
  const Bytes bytes = entry.bytes;
  const std::string bits = format_scalar(TypeKind::opaque, bytes);
  entry.guessed = true;
  entry.command = print_bits(entry);
  if (const std::optional<Reading> reading = reading_of(as, bytes)) {
    std::string numbers;
    for (size_t at = 0; at < bytes.size(); at += reading->size) {
      numbers += at == 0 ? "" : " and ";
      numbers += format_scalar(reading->kind, bytes.subspan(at, reading->size));
    }
    entry.value = fmt::format("{} (as {} {})", bits, reading->label, numbers);
    entry.command = print_as(entry, reading->kind, reading->size);
  } else if (as == ReadAs::float64_high && bytes.size() == kWordSize) {
    ByteBuffer whole(sizeof(double));
    std::ranges::copy(bytes, whole.begin() + kWordSize);
    entry.value = fmt::format("{} (as the high half of a double near {})", bits,
                              format_scalar(TypeKind::float64, whole));
  } else if (as == ReadAs::handle) {
    entry.value = bits + " (as the handle of a texture or surface)";
  } else {
    entry.value = types::format_untyped(bytes, 0, entry.size);
  }
}

}  // namespace cudatap::banks
