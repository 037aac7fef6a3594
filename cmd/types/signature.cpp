#include "cmd/types/signature.h"

#include <optional>

#include "common/base/mangled_name.h"

namespace cudatap::types {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

struct Scalar {
  std::string_view name;
  Encoding encoding;
  uint32_t size;
};

constexpr Scalar kScalars[] = {
    {"bool", Encoding::boolean, 1},
    {"char", Encoding::signed_integer, 1},
    {"signed char", Encoding::signed_integer, 1},
    {"short", Encoding::signed_integer, 2},
    {"int", Encoding::signed_integer, 4},
    {"wchar_t", Encoding::signed_integer, 4},
    {"long", Encoding::signed_integer, 8},
    {"long long", Encoding::signed_integer, 8},
    {"__int128", Encoding::signed_integer, 16},
    {"unsigned char", Encoding::unsigned_integer, 1},
    {"char8_t", Encoding::unsigned_integer, 1},
    {"unsigned short", Encoding::unsigned_integer, 2},
    {"char16_t", Encoding::unsigned_integer, 2},
    {"unsigned int", Encoding::unsigned_integer, 4},
    {"char32_t", Encoding::unsigned_integer, 4},
    {"unsigned long", Encoding::unsigned_integer, 8},
    {"unsigned long long", Encoding::unsigned_integer, 8},
    {"unsigned __int128", Encoding::unsigned_integer, 16},
    {"__half", Encoding::float16, 2},
    {"_Float16", Encoding::float16, 2},
    {"c10::Half", Encoding::float16, 2},
    {"__nv_bfloat16", Encoding::bfloat16, 2},
    {"c10::BFloat16", Encoding::bfloat16, 2},
    {"float", Encoding::float32, 4},
    {"double", Encoding::float64, 8},
    {"decltype(nullptr)", Encoding::pointer, 8},
};

// Where the parenthesis opens that closes at the end of `text`.
size_t parameter_list_start(std::string_view text) {
  if (!text.ends_with(')')) return kNowhere;
  size_t depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    if (text[i] == ')') ++depth;
    if (text[i] == '(' && --depth == 0) return i;
  }
  return kNowhere;
}

// The first `wanted` outside all brackets.
size_t find_outermost(std::string_view text, std::string_view wanted) {
  int brackets = 0;
  int angles = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (brackets == 0 && angles == 0 && text.substr(i).starts_with(wanted)) return i;
    const char c = text[i];
    if (c == '(' || c == '[' || c == '{') ++brackets;
    if (c == ')' || c == ']' || c == '}') --brackets;
    // Within other brackets, these may be comparisons.
    if (brackets == 0 && c == '<') ++angles;
    if (brackets == 0 && c == '>') --angles;
  }
  return kNowhere;
}

std::vector<std::string_view> split_parameters(std::string_view list) {
  std::vector<std::string_view> parameters;
  while (!list.empty()) {
    const size_t comma = find_outermost(list, ", ");
    // An empty pack leaves an empty place.
    if (comma != 0) parameters.push_back(list.substr(0, comma));
    list.remove_prefix(comma == kNowhere ? list.size() : comma + 2);
  }
  return parameters;
}

std::string_view without_qualifiers(std::string_view name) {
  for (const std::string_view qualifier : {" const", " volatile", " restrict", " __restrict"}) {
    if (name.ends_with(qualifier)) {
      return without_qualifiers(name.substr(0, name.size() - qualifier.size()));
    }
  }
  return name;
}

bool is_pointer(std::string_view name) {
  // A pointer to a member is an offset.
  if (name.ends_with("::*")) return false;
  const bool to_function_or_array =
      find_outermost(name, "(*") != kNowhere || find_outermost(name, "(&") != kNowhere;
  return name.ends_with('*') || name.ends_with('&') || to_function_or_array;
}

// Empty if the type cannot have this size.
std::optional<Encoding> encoding_of(std::string_view name, uint32_t size) {
  name = without_qualifiers(name);
  if (is_pointer(name)) return size == 8 ? std::optional(Encoding::pointer) : std::nullopt;
  for (const Scalar& scalar : kScalars) {
    if (scalar.name != name) continue;
    return size == scalar.size ? std::optional(scalar.encoding) : std::nullopt;
  }
  return Encoding::opaque;
}

}  // namespace

std::string readable_name(const std::string& mangled) {
  return demangle(mangled);
}

std::string_view function_name(std::string_view readable) {
  // Only a template's name spells the return type, and a kernel's is void, however it is spelled.
  std::string_view name = readable.substr(0, parameter_list_start(readable));
  const size_t space = find_outermost(name, " ");
  return space == kNowhere ? name : name.substr(space + 1);
}

std::vector<Type> parameter_types(std::string_view readable,
                                  std::span<const run::Parameter> layout) {
  std::vector<Type> unknown(layout.size());
  const size_t start = parameter_list_start(readable);
  if (start == kNowhere) return unknown;
  const auto names = split_parameters(readable.substr(start + 1, readable.size() - start - 2));
  if (names.size() != layout.size()) return unknown;
  std::vector<Type> types;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::optional<Encoding> encoding = encoding_of(names[i], layout[i].size);
    if (!encoding) return unknown;
    types.push_back({*encoding, std::string(names[i])});
  }
  return types;
}

}  // namespace cudatap::types
