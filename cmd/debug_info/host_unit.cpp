// For a kernel k(Pair p), nvcc writes this host code:
//
//   void __device_stub__Z1k4Pair(Pair& __par0) { ... }
//   void k(Pair __cuda_0) { __device_stub__Z1k4Pair(__cuda_0); }
//
// The stub proves that there is such a kernel, and gives the types. The function gives the place in
// the source and, for a template, the names. Neither is found by its address, so it does not matter
// whether it was inlined or folded with another.
#include "cmd/debug_info/host_unit.h"

#include <algorithm>
#include <iterator>

#include "cmd/debug_info/spelling.h"
#include "cmd/declarations/mangled.h"
#include "common/base/mangled_name.h"

namespace cudatap::debug_info {
namespace {

constexpr std::string_view kNvccStub = "__device_stub_";
constexpr std::string_view kClangStub = "__device_stub__";
constexpr std::string_view kRegistration = "__cudaRegisterLinkedBinary_";

template <class Map>
std::vector<Die> entries_named(const Map& entries, std::string_view name) {
  std::vector<Die> found;
  const auto [first, last] = entries.equal_range(name);
  for (auto entry = first; entry != last; ++entry) found.push_back(entry->second);
  return found;
}

// The stub takes a struct by reference, and a true reference as a pointer.
std::optional<Die> passed_type(const Die& stub_parameter) {
  const std::optional<Die> type = stub_parameter.type();
  return type && type->tag() == DW_TAG_reference_type ? type->type() : type;
}

bool is_renamed(const Die& parameter) {
  return parameter.name().starts_with("__cuda_");
}

bool are_same_type(std::optional<Die> a, std::optional<Die> b) {
  for (int depth = 0;; check_depth(++depth)) {
    a = peeled(a);
    b = peeled(b);
    if (!a || !b) return !a && !b;
    if (a->key() == b->key()) return true;
    const int tag = a->tag();
    const bool are_derived_alike = is_pointer(tag) ? is_pointer(b->tag())
                                                   : tag == b->tag() && !is_aggregate(tag) &&
                                                         tag != DW_TAG_enumeration_type &&
                                                         a->name() == b->name();
    if (!are_derived_alike) return false;
    a = a->type();
    b = b->type();
  }
}

// A stub's parameter that holds a lambda has a typedef with the device's mangled name for its type.
// That tells the lambdas of one function apart: each "{lambda(int)#2}" must be the kernel's too.
bool has_closures_of(const Die& stub, const SymbolName& kernel) {
  for (const Die& parameter : parameters_of(stub)) {
    const std::optional<Die> type = passed_type(parameter);
    if (!type || type->tag() != DW_TAG_typedef) continue;
    const std::string name = demangle(std::string(type->name()));
    for (size_t at = 0; (at = name.find("{lambda", at)) != std::string::npos; ++at) {
      const std::string closure = name.substr(at, name.find('}', at) - at + 1);
      if (kernel.readable.find(closure) == std::string::npos) return false;
    }
  }
  return true;
}

std::string qualified_function(const std::string& readable) {
  return respelled(without_template_arguments(declarations::function_name(readable)));
}

}  // namespace

SymbolName::SymbolName(const std::string& symbol)
    : mangled(without_file_id(symbol)),
      readable(demangle(symbol)),
      qualified(qualified_function(readable)) {}

std::optional<HostUnit> HostUnit::from(const Die& root) {
  // nvcc hands the host's compiler a file such as tmpxft_0001_k.cudafe1.cpp.
  const std::string_view name = root.name();
  const bool is_from_nvcc = name.find(".cudafe1.") != std::string_view::npos;
  if (!is_from_nvcc && !name.ends_with(".cu")) return std::nullopt;
  return HostUnit(root, is_from_nvcc);
}

std::optional<uint64_t> HostUnit::wrapper() {
  identify();
  return wrapper_;
}

std::string_view HostUnit::file_id() {
  identify();
  return file_id_;
}

void HostUnit::identify() {
  if (is_identified_) return;
  for (const Die& entry : root_.children()) {
    const int tag = entry.tag();
    if (tag == DW_TAG_variable && entry.name() == "__fatDeviceText") {
      wrapper_ = entry.address();
      if (wrapper_) break;
    }
    if (tag == DW_TAG_subprogram && entry.name().starts_with(kRegistration)) {
      file_id_ = entry.name().substr(kRegistration.size());
    }
  }
  is_identified_ = true;
}

void HostUnit::index() {
  if (is_indexed_) return;
  functions_.clear();
  variables_.clear();
  stubs_.clear();
  index_scope(root_, 0);
  is_indexed_ = true;
}

void HostUnit::index_scope(const Die& scope, int depth) {
  check_depth(depth);
  for (const Die& entry : scope.children()) {
    const int tag = entry.tag();
    if (tag == DW_TAG_namespace) index_scope(entry, depth + 1);
    if (tag != DW_TAG_subprogram && tag != DW_TAG_variable) continue;
    // An entry with an origin is a copy, from which optimisation may have removed parameters.
    if (entry.is_declaration() || entry.has(DW_AT_abstract_origin)) continue;
    const std::string_view name = entry.name().substr(0, entry.name().find('<'));
    if (tag == DW_TAG_variable) {
      variables_.emplace(name, entry);
    } else if (is_from_nvcc_ && name.starts_with(kNvccStub)) {
      stubs_.emplace(without_file_id(name.substr(kNvccStub.size())), entry);
    } else {
      functions_.emplace(name, entry);
    }
  }
}

std::vector<Die> HostUnit::nvcc_stubs(const SymbolName& name) const {
  std::vector<Die> found = entries_named(stubs_, name.mangled);
  if (!found.empty()) return found;

  // The stub of an extern "C" kernel has the name that the kernel would have in C++.
  if (!name.mangled.starts_with("_Z")) {
    const std::string counted = std::to_string(name.mangled.size()) + name.mangled;
    for (const auto& [mangled, stub] : stubs_) {
      if (mangled.find(counted) != std::string::npos &&
          unqualified(declarations::function_name(demangle(mangled))) == name.mangled) {
        found.push_back(stub);
      }
    }
    return found;
  }

  // Where the kernel's name has a closure type, "Ul", the stub's has "Unv" and nvcc's own encoding
  // of an extended lambda, which no demangler reads. Up to there the two are equal.
  for (size_t at = 0; (at = name.mangled.find("Ul", at)) != std::string::npos; ++at) {
    const std::string start = name.mangled.substr(0, at) + "Unv";
    for (auto stub = stubs_.lower_bound(start);
         stub != stubs_.end() && stub->first.starts_with(start); ++stub) {
      if (has_closures_of(stub->second, name)) found.push_back(stub->second);
    }
  }
  return found;
}

std::vector<FoundKernel> HostUnit::from_nvcc_stub(const Die& stub, const SymbolName& name,
                                                  TypeReader& types) const {
  FoundKernel typed;
  std::vector<std::optional<Die>> passed;
  for (const Die& parameter : parameters_of(stub)) {
    passed.push_back(passed_type(parameter));
    typed.parameters.push_back({.type = types.read(passed.back())});
  }

  const bool has_c_linkage = !name.mangled.starts_with("_Z");
  const bool is_template = declarations::function_name(name.readable).ends_with('>');
  std::vector<FoundKernel> found;
  for (const Die& function : entries_named(functions_, unqualified(name.qualified))) {
    if (function.name().ends_with('>') != is_template) continue;
    const std::vector<Die> parameters = parameters_of(function);
    const auto fits = [&](const Die& parameter, const std::optional<Die>& type) {
      return (is_template || is_renamed(parameter)) && are_same_type(parameter.type(), type);
    };
    if (!std::ranges::equal(parameters, passed, fits)) continue;
    if (!has_c_linkage &&
        without_template_arguments(types.names().qualified(function)) != name.qualified) {
      continue;
    }
    FoundKernel& kernel = found.emplace_back(typed);
    kernel.place = function.place();
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (!is_renamed(parameters[i])) kernel.parameters[i].name = parameters[i].name();
      const std::optional<Die> type = parameters[i].type();
      if (type && type->tag() == DW_TAG_reference_type)
        kernel.parameters[i].type = types.read(type);
    }
  }
  if (found.empty()) found.push_back(std::move(typed));
  return found;
}

// Clang's stub is the kernel's own declaration, with __device_stub__k in its linkage name.
std::vector<FoundKernel> HostUnit::from_clang_stubs(const SymbolName& name,
                                                    TypeReader& types) const {
  std::vector<FoundKernel> found;
  for (const Die& stub : entries_named(functions_, unqualified(name.qualified))) {
    std::string readable = demangle(std::string(stub.linkage_name()));
    const size_t prefix = readable.find(kClangStub);
    if (prefix == std::string::npos || readable.erase(prefix, kClangStub.size()) != name.readable) {
      continue;
    }
    FoundKernel& kernel = found.emplace_back();
    for (const Die& parameter : parameters_of(stub)) {
      kernel.parameters.push_back({std::string(parameter.name()), types.read(parameter.type())});
    }
  }
  return found;
}

std::vector<FoundKernel> HostUnit::kernels(const SymbolName& name, TypeReader& types) {
  index();
  if (!is_from_nvcc_) return from_clang_stubs(name, types);
  std::vector<FoundKernel> found;
  for (const Die& stub : nvcc_stubs(name)) {
    std::ranges::move(from_nvcc_stub(stub, name, types), std::back_inserter(found));
  }
  return found;
}

std::vector<run::TypeRef> HostUnit::constants(const SymbolName& name, TypeReader& types) {
  index();
  std::vector<run::TypeRef> found;
  // GCC leaves the arguments out of the name of a variable template's instance.
  for (const Die& variable : entries_named(variables_, unqualified(name.qualified))) {
    if (without_template_arguments(types.names().qualified(variable)) == name.qualified) {
      found.push_back(types.read(variable.type()));
    }
  }
  return found;
}

}  // namespace cudatap::debug_info
