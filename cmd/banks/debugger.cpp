#include "cmd/banks/debugger.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace cudatap::banks {
namespace {

using run::TypeKind;

constexpr uint32_t kWidestInteger = 8;

std::string integer_type(uint32_t size, bool is_signed) {
  const char* name = size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long";
  return fmt::format("{}{}", is_signed ? "" : "unsigned ", name);
}

std::string load(const Entry& place, std::string_view type) {
  return fmt::format("*(@constant {}*)$_cuda_const_bank({:#x}, {:#x})", type, place.bank,
                     place.offset);
}

std::string print_each(const Entry& place, std::string_view format, std::string_view type,
                       uint32_t size) {
  const uint32_t count = place.size / size;
  return fmt::format("print{} {}{}", format, load(place, type),
                     count > 1 ? fmt::format("@{}", count) : "");
}

const run::Type& without_enumeration(const run::Type& type) {
  return type.kind == TypeKind::enumeration && type.element ? *type.element : type;
}

// The one scalar type that fills `type` with no gap, or null.
const run::Type* sole_scalar(const run::Type& type) {
  if (type.kind == TypeKind::array) return sole_scalar(*type.element);
  if (type.kind == TypeKind::overlay) return nullptr;
  if (type.kind != TypeKind::structure) return &without_enumeration(type);
  const run::Type* scalar = nullptr;
  uint32_t filled = 0;
  for (const run::Member& member : type.members) {
    const run::Type* next = member.bit_size == 0 ? sole_scalar(*member.type) : nullptr;
    if (next == nullptr || member.offset != filled) return nullptr;
    if (scalar != nullptr && (next->kind != scalar->kind || next->size != scalar->size)) {
      return nullptr;
    }
    scalar = next;
    filled += member.type->size;
  }
  return filled == type.size ? scalar : nullptr;
}

std::string print_bit_field(const Entry& place, TypeKind kind) {
  if (place.size > kWidestInteger || place.bit_size == 8 * kWidestInteger) return print_bits(place);
  const std::string bits =
      fmt::format("({} >> {}) & {:#x}", load(place, integer_type(std::bit_ceil(place.size), false)),
                  place.bit_offset, (uint64_t{1} << place.bit_size) - 1);
  if (kind != TypeKind::signed_integer && kind != TypeKind::character) return "print " + bits;
  return fmt::format("print (long)(({0}) ^ {1:#x}) - (long){1:#x}", bits,
                     uint64_t{1} << (place.bit_size - 1));
}

}  // namespace

std::string print_bits(const Entry& place) {
  const uint32_t widest = place.size == kWidestInteger ? kWidestInteger : sizeof(uint32_t);
  const uint32_t size = uint32_t{1} << std::countr_zero(place.offset | place.size | widest);
  return print_each(place, "/x", integer_type(size, false), size);
}

std::string print_as(const Entry& place, TypeKind kind, uint32_t size) {
  if (!std::has_single_bit(size) || size > kWidestInteger) return print_bits(place);
  switch (kind) {
    case TypeKind::float32:
      return print_each(place, "", "float", size);
    case TypeKind::float64:
      return print_each(place, "", "double", size);
    case TypeKind::pointer:
      return print_each(place, "", "void*", size);
    case TypeKind::character:
      return print_each(place, "", integer_type(size, true), size);
    case TypeKind::signed_integer:
      return print_each(place, size == 1 ? "/d" : "", integer_type(size, true), size);
    case TypeKind::unsigned_integer:
    case TypeKind::boolean:
      return print_each(place, size == 1 ? "/u" : "", integer_type(size, false), size);
    default:
      return print_each(place, "/x", integer_type(size, false), size);
  }
}

std::string print_as(const Entry& place, const run::Type& type) {
  if (place.bit_size != 0) return print_bit_field(place, without_enumeration(type).kind);
  const run::Type* scalar = sole_scalar(type);
  return scalar != nullptr && scalar->kind != TypeKind::opaque
             ? print_as(place, scalar->kind, scalar->size)
             : print_bits(place);
}

}  // namespace cudatap::banks
