#include "cmd/records/type.h"

#include <algorithm>
#include <bit>

namespace cudatap::run {
namespace {

// Walks recurse, and visit every member of a union. These keep both within bounds for any file.
constexpr uint32_t kDeepestNesting = 128;
constexpr uint64_t kMostParts = uint64_t{1} << 22;

bool is_integer(const Type& type) {
  return type.kind == TypeKind::signed_integer || type.kind == TypeKind::unsigned_integer ||
         type.kind == TypeKind::character || type.kind == TypeKind::boolean;
}

bool has_size_of_its_kind(const Type& type) {
  switch (type.kind) {
    case TypeKind::signed_integer:
    case TypeKind::unsigned_integer:
      return std::has_single_bit(type.size) && type.size <= sizeof(__int128);
    case TypeKind::character:
    case TypeKind::boolean:
    case TypeKind::float8_e4m3:
    case TypeKind::float8_e5m2:
    case TypeKind::float8_e8m0:
      return type.size == 1;
    case TypeKind::float16:
    case TypeKind::bfloat16:
      return type.size == 2;
    case TypeKind::float32:
      return type.size == 4;
    case TypeKind::float64:
    case TypeKind::pointer:
      return type.size == 8;
    case TypeKind::enumeration:
      return type.element && is_integer(*type.element) && type.size == type.element->size &&
             type.size <= sizeof(uint64_t);
    case TypeKind::array:
      return type.element &&
             (type.element->size == 0 ? type.size == 0 : type.size % type.element->size == 0);
    default:
      return true;
  }
}

// Takes the parts that a walk of `type` visits out of `budget`. False if it runs out.
bool is_walkable(const Type& type, uint64_t copies, uint32_t depth, uint64_t& budget) {
  if (depth > kDeepestNesting || copies > budget) return false;
  budget -= copies;
  if (type.kind == TypeKind::array) {
    const uint64_t count = type.size == 0 ? 1 : type.size / type.element->size;
    return is_walkable(*type.element, copies * count, depth + 1, budget);
  }
  return std::ranges::all_of(type.members, [&](const Member& member) {
    return is_walkable(*member.type, copies, depth + 1, budget);
  });
}

std::string flaw_in(const Member& member, uint32_t room) {
  if (!member.type) return "a member has no type";
  const Type& type = *member.type;
  if (member.bit_size == 0 ? member.bit_offset != 0
                           : member.bit_offset > 7 || member.bit_size > 64 ||
                                 member.bit_size > uint64_t{type.size} * 8 ||
                                 (!is_integer(type) && type.kind != TypeKind::enumeration)) {
    return "a bit field does not fit its type";
  }
  return uint64_t{member.offset} + member.size() > room ? "a member lies outside it" : "";
}

void mark_data(const Type& type, uint8_t* bits) {
  if (type.kind == TypeKind::array) {
    for (uint32_t at = 0; at < type.size; at += type.element->size) {
      mark_data(*type.element, bits + at);
    }
  } else if (!type.has_members()) {
    std::fill_n(bits, type.size, 0xff);
  }
  for (const Member& member : type.members) {
    if (member.bit_size == 0) mark_data(*member.type, bits + member.offset);
    for (uint32_t bit = member.bit_offset; bit < member.bit_offset + member.bit_size; ++bit) {
      bits[member.offset + bit / 8] |= static_cast<uint8_t>(1U << bit % 8);
    }
  }
}

}  // namespace

std::vector<uint8_t> data_bits_of(const Type& type) {
  std::vector<uint8_t> bits(type.size);
  mark_data(type, bits.data());
  return bits;
}

std::string flaw_in(const Type& type) {
  if (!has_size_of_its_kind(type)) return "its size does not fit its kind";
  if (!type.has_members() && !type.members.empty()) {
    return "only a struct or a union has members";
  }
  for (const Member& member : type.members) {
    if (std::string flaw = flaw_in(member, type.size); !flaw.empty()) return flaw;
  }
  uint64_t budget = kMostParts;
  return is_walkable(type, 1, 0, budget) ? "" : "it is nested too deeply, or has too many parts";
}

uint64_t parts_of(const Type& type) {
  uint64_t budget = kMostParts;
  is_walkable(type, 1, 0, budget);
  return kMostParts - budget;
}

bool same_layout(const Type& a, const Type& b) {
  if (&a == &b) return true;
  if (a.kind != b.kind || a.size != b.size) return false;
  if (a.kind == TypeKind::array) return same_layout(*a.element, *b.element);
  return std::ranges::equal(a.members, b.members, [](const Member& x, const Member& y) {
    return x.name == y.name && x.offset == y.offset && x.bit_offset == y.bit_offset &&
           x.bit_size == y.bit_size && same_layout(*x.type, *y.type);
  });
}

}  // namespace cudatap::run
