// Types and layouts as the tests of declarations spell them.
#pragma once

#include <string>
#include <vector>

#include "cmd/records/records.h"
#include "cmd/records/type.h"

namespace cudatap::testing {

using Sizes = std::vector<uint32_t>;

inline std::vector<run::Parameter> layout_of(const Sizes& sizes) {
  std::vector<run::Parameter> layout;
  uint32_t offset = 0;
  for (const uint32_t size : sizes) {
    layout.push_back({offset, size});
    offset += size;
  }
  return layout;
}

// "signed4", "float32[3]", "{x@0 float32, y@4 float32}", and "null". It also reports a flaw.
inline std::string shape_of(const run::TypeRef& type) {
  using run::TypeKind;
  if (!type) return "null";
  if (std::string flaw = flaw_in(*type); !flaw.empty()) return flaw;
  if (type->kind == TypeKind::array) {
    return shape_of(type->element) + '[' + std::to_string(type->size / type->element->size) + ']';
  }
  std::string text(kNames<TypeKind>[static_cast<size_t>(type->kind)]);
  if (type->kind == TypeKind::structure || type->kind == TypeKind::overlay) {
    text = type->kind == TypeKind::overlay ? "union{" : "{";
    for (const run::Member& member : type->members) {
      if (!text.ends_with('{')) text += ", ";
      text += member.name + '@' + std::to_string(member.offset) + ' ' + shape_of(member.type);
    }
    return text + '}';
  }
  if (type->kind == TypeKind::enumeration) return "enum " + shape_of(type->element);
  return type->kind <= TypeKind::unsigned_integer ? text + std::to_string(type->size) : text;
}

}  // namespace cudatap::testing
