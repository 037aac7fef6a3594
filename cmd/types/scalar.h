// Numbers as text. Different bits always give different text.
#pragma once

#include <optional>
#include <string>

#include "cmd/records/type.h"
#include "common/base/bytes.h"

namespace cudatap::types {

// Exact. Empty unless `kind` is of floating point.
std::optional<double> real_value(run::TypeKind kind, Bytes bytes);

// Floating-point values get the fewest digits that read back as the same value; a NaN shows its
// bits. An opaque value or a pointer prints as one little-endian hexadecimal number.
std::string format_scalar(run::TypeKind kind, Bytes bytes);

// The enumerator's name, "(read | write)" for flags, or else the number.
std::string format_enumeration(const run::Type& type, Bytes bytes);

// An array of `char` as a string literal, without the NULs at its end.
std::string format_text(Bytes bytes);

// Whether 8 untyped bytes are more likely one double than two 4-byte values.
bool looks_like_double(Bytes bytes);

// Up to 8 untyped bytes at `at` in `value`, with what they could plausibly be:
// "0x3e800000 (as float 0.25)".
std::string format_untyped(Bytes value, uint32_t at, uint32_t size);
// The same for a variable of 4 bytes, which may have been given a double by mistake.
std::string format_lone_word(Bytes word);
// What to add to the value of a float argument that looks like that mistake. Mostly empty.
std::string doubt_about_float(Bytes word);

}  // namespace cudatap::types
