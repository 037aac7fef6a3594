// The parts of a variable, found by offset or by name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cmd/types/variable.h"

namespace cudatap::types {

inline constexpr uint32_t kWordSize = 4;

// A variable with its bytes in one launch.
struct Value {
  const run_file::Run& run;
  const Variable& variable;
  // Null where they are not known.
  const run_file::Bank* bank;

  Bytes bytes() const { return variable.bytes_in(*bank); }
};

struct Field {
  enum class Role : uint8_t {
    value,
    // Up to 8 bytes of something opaque.
    untyped,
    padding,
    // A TMA descriptor whose encoding call was recorded.
    descriptor,
  };

  Role role = Role::value;
  // What follows the variable's name: "", ".cfg.dt", "[3]", or "+0x8" where no name reaches.
  std::string path;
  // Null unless it is a value.
  const Type* type = nullptr;
  // The bytes that it touches, from the variable's start.
  uint32_t at = 0;
  uint32_t size = 0;
  // As in run::Member.
  uint8_t bit_offset = 0;
  uint8_t bit_size = 0;

  uint64_t first_bit() const { return uint64_t{at} * 8 + bit_offset; }
  uint64_t end_bit() const { return first_bit() + (bit_size != 0 ? bit_size : uint64_t{size} * 8); }
};

enum class Grain : uint8_t {
  scalars,
  // What reads well on one line stays whole: an array of scalars, a vector type, and an array's
  // element if it has only a few scalars in it or the array is long.
  rows,
};

// The fields that overlap `size` bytes at `at`, each whole, in the order of declaration. Padding is
// among them. So is every member of a union, so they may overlap.
std::vector<Field> fields_in(const Value& value, uint32_t at, uint32_t size, Grain grain);

// The scalar that has this bit of the variable, without its path, which is slow to make. In a union
// it is the first that is no mere byte: those are mostly raw storage, or stand for "no value".
std::optional<Field> scalar_with_bit(const Variable& variable, uint64_t bit);

// That scalar with its path, or else the untyped word, the descriptor or the padding.
Field field_with_bit(const Value& value, uint64_t bit);

// The untyped words and descriptors that an opaque field consists of.
std::vector<Field> words_of(const Value& value, const Field& opaque);

// What a path leads to, which may be an aggregate. Throws Error, and says what there is.
Field find_field(const Variable& variable, std::string_view path);

}  // namespace cudatap::types
