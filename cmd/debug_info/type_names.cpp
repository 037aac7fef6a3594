#include "cmd/debug_info/type_names.h"

#include <algorithm>

#include "cmd/debug_info/spelling.h"

namespace cudatap::debug_info {
namespace {

// A function type can double the length of a name at every level.
constexpr size_t kLongestName = size_t{4} << 20;
constexpr size_t kMostText = size_t{256} << 20;

// In a cubin, a type without a name is "__C10" or demangles to "Outer::{unnamed type#1}".
bool is_made_up(std::string_view name) {
  constexpr std::string_view kNumbered = "__C";
  return unqualified(name).starts_with("{unnamed type#") ||
         (name.starts_with(kNumbered) &&
          name.find_first_not_of("0123456789", kNumbered.size()) == std::string_view::npos);
}

std::string own_name(const Die& entry) {
  // In a cubin, a base without its tail padding and its virtual bases.
  constexpr std::string_view kSubobject = "__SO__";
  const std::string_view name = entry.name();
  if (name.empty()) return entry.tag() == DW_TAG_namespace ? "(anonymous namespace)" : "";
  std::string plain = name.starts_with(kSubobject)
                          ? respelled("_Z" + std::string(name.substr(kSubobject.size())))
                          : respelled(name);
  return is_made_up(plain) ? "" : plain;
}

}  // namespace

std::string TypeNames::of_type(const Die& type) {
  const int tag = type.tag();
  if (is_aggregate(tag) || tag == DW_TAG_enumeration_type) return qualified(type);
  const Declarator& parts = declarator(type, 0);
  return parts.left + parts.right;
}

std::string TypeNames::of_array(const Die& type, size_t skipped) {
  const Declarator& parts = declarator(type, 0);
  size_t start = 0;
  while (skipped-- > 0) start = parts.right.find(']', start) + 1;
  return parts.left + parts.right.substr(start);
}

// A template's instance has the typedefs of whichever use came first, so that a count may be a
// "vector<float>::size_type", in a cubin just a "size_type".
bool TypeNames::is_telling(const Die& alias) {
  const std::optional<Die> type = peeled(alias);
  const bool is_nameless = type && type->name().empty() &&
                           (is_aggregate(type->tag()) || type->tag() == DW_TAG_enumeration_type);
  const std::string name = qualified(alias);
  if (is_nameless ||
      (alias.name().starts_with("_Z") && name.find("{lambda") != std::string::npos)) {
    return true;
  }
  const std::string_view last = unqualified(name);
  return name.find('<') == std::string::npos && last != "type" && !last.ends_with("_type") &&
         !last.ends_with("iterator");
}

void TypeNames::set(const Die& type, std::string_view name) {
  qualified_.try_emplace(type.key(), name);
}

const TypeNames::Declarator& TypeNames::declarator(const std::optional<Die>& type, int depth) {
  static const Declarator nothing{.left = "void"};
  if (!type) return nothing;
  if (const auto known = declarators_.find(type->key()); known != declarators_.end()) {
    return known->second;
  }
  check_depth(depth);
  Declarator made = make_declarator(*type, depth + 1);
  text_size_ += made.left.size() + made.right.size();
  if (text_size_ > kMostText) damaged("the names of its types are too long");
  return declarators_[type->key()] = std::move(made);
}

TypeNames::Declarator TypeNames::make_declarator(const Die& type, int depth) {
  switch (const int tag = type.tag()) {
    case DW_TAG_pointer_type:
      return with_pointer(type, "*", depth);
    case DW_TAG_reference_type:
      return with_pointer(type, "&", depth);
    case DW_TAG_rvalue_reference_type:
      return with_pointer(type, "&&", depth);
    case DW_TAG_ptr_to_member_type:
      return with_pointer(type, declarator(type.target(DW_AT_containing_type), depth).left + "::*",
                          depth);
    case DW_TAG_const_type:
    case DW_TAG_volatile_type: {
      const std::string word = tag == DW_TAG_const_type ? "const" : "volatile";
      Declarator parts = declarator(type.type(), depth);
      // GCC qualifies both an array and its elements.
      if (parts.left.ends_with('*')) {
        parts.left += " " + word;
      } else if (!parts.left.starts_with(word + " ") && !parts.left.ends_with(" " + word)) {
        parts.left.insert(0, word + " ");
      }
      return parts;
    }
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
      return declarator(type.type(), depth);
    case DW_TAG_array_type: {
      Declarator parts = declarator(type.type(), depth);
      std::string lengths;
      for (const std::optional<uint64_t>& length : dimensions_of(type)) {
        lengths += "[" + (length ? std::to_string(*length) : "") + "]";
      }
      parts.right.insert(0, lengths);
      return parts;
    }
    case DW_TAG_subroutine_type: {
      Declarator parts = declarator(type.type(), depth);
      parts.right.insert(0, parameter_list(type, depth));
      return parts;
    }
    case DW_TAG_base_type:
      // A cubin drops the "long", but keeps the size.
      if (type.name() == "double" && type.number(DW_AT_byte_size) == 2 * sizeof(double)) {
        return {.left = "long double"};
      }
      [[fallthrough]];
    case DW_TAG_unspecified_type:
      return {.left = respelled(type.name())};
    default: {
      if (tag == DW_TAG_typedef && !is_telling(type)) return declarator(type.type(), depth);
      std::string name = qualified(type, depth);
      return {.left = name.empty() ? "{unnamed}" : std::move(name)};
    }
  }
}

TypeNames::Declarator TypeNames::with_pointer(const Die& type, const std::string& symbol,
                                              int depth) {
  Declarator parts = declarator(type.type(), depth);
  if (parts.right.starts_with('[') || parts.right.starts_with('(')) {
    parts.left += " (";
    parts.right.insert(0, ")");
  } else if (symbol.ends_with("::*")) {
    parts.left += ' ';
  }
  parts.left += symbol;
  return parts;
}

std::string TypeNames::parameter_list(const Die& function, int depth) {
  std::string list;
  for (const Die& parameter : parameters_of(function)) {
    if (parameter.has(DW_AT_artificial)) continue;
    const Declarator& parts = declarator(parameter.type(), depth);
    list += (list.empty() ? "" : ", ") + parts.left + parts.right;
    if (list.size() > kLongestName) damaged("the name of a type is too long");
  }
  return "(" + list + ")";
}

std::string TypeNames::qualified(const Die& entry, int depth) {
  if (const auto known = qualified_.find(entry.key()); known != qualified_.end()) {
    return known->second;
  }
  check_depth(depth);
  std::string name;
  if (const std::optional<Die> declaration = entry.target(DW_AT_specification)) {
    name = qualified(*declaration, depth + 1);
  } else {
    name = own_name(entry);
    // A mangled name has its scope in it.
    const bool needs_scope = !name.empty() && !entry.name().starts_with("_Z");
    if (const std::optional<Die> scope = needs_scope ? scope_of(entry) : std::nullopt) {
      const std::string outer = qualified(*scope, depth + 1);
      if (!outer.empty()) name.insert(0, outer + "::");
    }
  }
  return qualified_[entry.key()] = name;
}

// An entry has no link to its parent, but lies between it and the parent's next sibling.
std::optional<Die> TypeNames::scope_of(const Die& entry) {
  std::optional<Die> scope;
  Die parent = entry.unit();
  for (int depth = 0;; check_depth(++depth)) {
    auto known = children_.find(parent.key());
    if (known == children_.end()) known = children_.emplace(parent.key(), parent.children()).first;
    const std::vector<Die>& children = known->second;
    const auto after = std::ranges::upper_bound(children, entry.key(), {}, &Die::key);
    if (after == children.begin()) return std::nullopt;
    parent = *std::prev(after);
    if (parent.key() == entry.key()) return scope;
    // What is local to a function goes by its own name.
    if (parent.tag() != DW_TAG_namespace && !is_aggregate(parent.tag())) return std::nullopt;
    scope = parent.target(DW_AT_signature).value_or(parent);
  }
}

}  // namespace cudatap::debug_info
