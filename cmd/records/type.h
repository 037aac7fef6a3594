// The layout of a C++ type, as far as it takes to print a value and to tell data from padding.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/format/kinds.h"

namespace cudatap::run {

enum class TypeKind : uint8_t {
  // Only the bytes are known. None of them counts as padding.
  opaque,
  signed_integer,
  unsigned_integer,
  // Plain `char`. The signed and unsigned ones are integers.
  character,
  boolean,
  float8_e4m3,
  float8_e5m2,
  float8_e8m0,
  float16,
  bfloat16,
  float32,
  float64,
  // References too. A pointer to a member is an offset, and opaque.
  pointer,
  enumeration,
  array,
  // Classes and closures too.
  structure,
  overlay,
};

struct Type;
// Types are shared and never change. They cannot form a cycle, since a pointer has only a name.
using TypeRef = std::shared_ptr<const Type>;

struct Member {
  // Empty for a base, and for an anonymous struct or union.
  std::string name;
  TypeRef type;
  uint32_t offset = 0;
  // A bit field has `bit_size` bits, from bit `bit_offset` (0 to 7) of the byte at `offset`.
  uint8_t bit_offset = 0;
  uint8_t bit_size = 0;
  bool is_base = false;

  // The bytes that it touches.
  uint32_t size() const;
};

struct Enumerator {
  std::string name;
  // As many low bits as the enumeration has; the others are zero.
  uint64_t value = 0;

  bool operator==(const Enumerator&) const = default;
};

struct Type {
  TypeKind kind = TypeKind::opaque;
  // As C++ spells it: "const float*", "ns::Config", "uint32_t[12]". Empty if it has none.
  std::string name;
  uint32_t size = 0;
  // Of an array, which has `size / element->size` of them; of an enumeration, its integer type.
  TypeRef element;
  // Of a structure or an overlay. What no member covers is padding.
  std::vector<Member> members;
  std::vector<Enumerator> enumerators;

  bool has_members() const { return kind == TypeKind::structure || kind == TypeKind::overlay; }
};

inline uint32_t Member::size() const {
  return bit_size == 0 ? type->size : (bit_offset + bit_size + 7U) / 8;
}

// Empty if `type` is consistent in itself, and else what is wrong with it. It must hold for every
// Type that is made, and for what it refers to: all who walk a type rely on it.
std::string flaw_in(const Type& type);

// How many values and members a walk of it visits.
uint64_t parts_of(const Type& type);

// Whether both give each bit the same member name and the same reading. Type names do not count.
bool same_layout(const Type& a, const Type& b);

// For each byte, the bits that are not padding.
std::vector<uint8_t> data_bits_of(const Type& type);

// From the best to the worst.
enum class Source : uint8_t {
  device_dwarf,
  host_dwarf,
  source_file,
  mangled_name,
  signature,
  none
};

// What is known of a parameter or a `__constant__` variable, and from where.
struct Declaration {
  // Of a parameter. Empty if unknown.
  std::string name;
  Source name_source = Source::none;
  // Null if unknown. Else its size is the variable's.
  TypeRef type;
  Source type_source = Source::none;
};

}  // namespace cudatap::run

template <>
inline constexpr auto cudatap::kNames<cudatap::run::TypeKind> = std::to_array<std::string_view>(
    {"opaque", "signed", "unsigned", "char", "bool", "float8_e4m3", "float8_e5m2", "float8_e8m0",
     "float16", "bfloat16", "float32", "float64", "pointer", "enum", "array", "struct", "union"});
template <>
inline constexpr auto cudatap::kNames<cudatap::run::Source> = std::to_array<std::string_view>(
    {"device_dwarf", "host_dwarf", "source_file", "mangled_name", "signature", "none"});
