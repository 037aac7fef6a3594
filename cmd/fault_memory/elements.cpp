#include "cmd/fault_memory/elements.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cmd/declarations/library_types.h"
#include "common/base/error.h"

namespace cudatap::fault_memory {

using run::TypeKind;

std::optional<Elements> elements_of(const run::TypeRef& type) {
  if (!type || type->kind == TypeKind::opaque || type->kind == TypeKind::overlay)
    return std::nullopt;
  if (type->kind == TypeKind::enumeration) return elements_of(type->element);
  if (type->kind != TypeKind::array && type->kind != TypeKind::structure) return Elements{type};
  const auto first = elements_of(type->members.empty() ? type->element : type->members[0].type);
  if (!first || first->size() == 0) return std::nullopt;
  const bool is_uniform =
      type->kind == TypeKind::array ||
      (type->members.size() * first->size() == type->size &&
       std::ranges::all_of(type->members, [&](const run::Member& each) {
         return each.type->kind == first->scalar->kind && each.type->size == first->scalar->size;
       }));
  return is_uniform ? std::optional(Elements{first->scalar, type->size / first->scalar->size})
                    : std::nullopt;
}

Elements elements_named(const std::string& name) {
  static const std::map<std::string, std::string> kOthers = {{"float16", "__half"},
                                                             {"bfloat16", "__nv_bfloat16"},
                                                             {"float32", "float"},
                                                             {"float64", "double"},
                                                             {"pointer", "void*"}};
  const auto other = kOthers.find(name);
  for (const std::string& spelling : {other != kOthers.end() ? other->second : name, name + "_t"}) {
    if (const auto elements = elements_of(declarations::written_library_type(spelling).type))
      return *elements;
  }
  throw Error(
      "--type '" + name +
      "' is not known; try float32, float64, float16, bfloat16, int32, uint8, float4 or pointer");
}

bool numpy_lacks(const Elements& elements) {
  const TypeKind kind = elements.scalar->kind;
  return kind == TypeKind::bfloat16 ||
         (kind >= TypeKind::float8_e4m3 && kind <= TypeKind::float8_e8m0);
}

std::string npy_header(const Elements& elements, uint64_t count) {
  const TypeKind kind = elements.scalar->kind;
  const uint32_t size = elements.scalar->size;
  const char code =
      size > 8                                                                              ? 'V'
      : kind == TypeKind::float16 || kind == TypeKind::float32 || kind == TypeKind::float64 ? 'f'
      : kind == TypeKind::signed_integer || kind == TypeKind::character                     ? 'i'
      : kind == TypeKind::boolean                                                           ? 'b'
                                                                                            : 'u';
  std::string text =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},{}), }}", code, size,
                  count, elements.width > 1 ? fmt::format(" {}", elements.width) : "");
  // The magic, the version and the length take 10 bytes, and the data start at a multiple of 64.
  constexpr size_t kStart = 10;
  constexpr size_t kAlignment = 64;
  text.append(kAlignment - 1 - (kStart + text.size()) % kAlignment, ' ').push_back('\n');
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(text.size()) + '\0' + text;
}

}  // namespace cudatap::fault_memory
