#include "cmd/declarations/mangled.h"

#include "cmd/declarations/library_types.h"
#include "cmd/declarations/spelling.h"
#include "common/base/mangled_name.h"

namespace cudatap::declarations {
namespace {

// Null if the type cannot have this size.
run::TypeRef parameter_type(std::string_view name, uint32_t size) {
  run::TypeRef known = library_type(name);
  if (known && known->kind != run::TypeKind::opaque) return known->size == size ? known : nullptr;
  return std::make_shared<run::Type>(run::Type{run::TypeKind::opaque, std::string(name), size});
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

std::vector<run::TypeRef> parameter_types(std::string_view readable,
                                          std::span<const run::Parameter> layout) {
  std::vector<run::TypeRef> unknown(layout.size());
  const std::vector<std::string_view> names = listed_parameters(readable);
  if (names.size() != layout.size()) return unknown;
  std::vector<run::TypeRef> types;
  for (size_t i = 0; i < names.size(); ++i) {
    types.push_back(parameter_type(names[i], layout[i].size));
    if (!types.back()) return unknown;
  }
  return types;
}

}  // namespace cudatap::declarations
