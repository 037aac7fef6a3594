#include "cmd/types/typed_run.h"

#include <set>

#include "cmd/declarations/mangled.h"

namespace cudatap::types {
namespace {

bool tells_more(const TypeRef& candidate, const TypeRef& known) {
  return candidate &&
         (!known || (known->kind == TypeKind::opaque && candidate->kind != TypeKind::opaque));
}

void keep(std::string objection, std::vector<std::string>& objections) {
  if (!objection.empty()) objections.push_back(std::move(objection));
}

}  // namespace

TypedRun::TypedRun(const run_file::Run& run, declarations::Signatures* signatures) : run_(run) {
  for (const run::Kernel& kernel : run.kernels) kernels_.push_back(scope_of(kernel, signatures));
  for (const run::Module& module : run.modules) modules_.push_back(scope_of(module, signatures));
}

TypedRun::Scope TypedRun::scope_of(const run::Kernel& kernel,
                                   declarations::Signatures* signatures) {
  Scope scope{declarations::readable_name(kernel.name)};
  if (!kernel.params) return scope;
  const std::vector<run::Parameter>& layout = *kernel.params;
  std::vector<run::Declaration> known = kernel.declarations;
  known.resize(layout.size());
  const std::vector<TypeRef> mangled = declarations::parameter_types(scope.name, layout);
  for (size_t i = 0; i < layout.size(); ++i) {
    if (!tells_more(mangled[i], known[i].type)) continue;
    known[i].type = mangled[i];
    known[i].type_source = run::Source::mangled_name;
  }
  if (signatures != nullptr) {
    keep(signatures->complete_kernel(scope.name, layout, known), scope.objections);
  }
  for (size_t i = 0; i < layout.size(); ++i) {
    Variable& argument = scope.variables.emplace_back(known[i], layout[i].offset, layout[i].size);
    if (kernel.banks) argument.bank_offset = kernel.banks->parameter_base + argument.offset;
  }
  return scope;
}

TypedRun::Scope TypedRun::scope_of(const run::Module& module,
                                   declarations::Signatures* signatures) {
  Scope scope;
  for (const run::ConstantSymbol& symbol : module.constants) {
    const std::string name = declarations::readable_name(symbol.name);
    run::Declaration known = symbol.declaration;
    if (signatures != nullptr) {
      keep(signatures->complete_constant(name, symbol.size, known), scope.objections);
    }
    known.name = name;
    scope.variables.emplace_back(known, symbol.offset, symbol.size, symbol.address_offsets)
        .bank_offset = symbol.bank_offset;
  }
  return scope;
}

std::vector<std::string> TypedRun::remarks(run::Id kernel) const {
  const run::Id module = run_.kernels[kernel].module;
  std::vector<std::string> all;
  for (const auto* part : {&run_.kernels[kernel].remarks, &run_.modules[module].remarks,
                           &kernels_[kernel].objections, &modules_[module].objections}) {
    for (const std::string& remark : *part) {
      if (std::ranges::find(all, remark) == all.end()) all.push_back(remark);
    }
  }
  return all;
}

std::vector<std::string> TypedRun::objections() const {
  std::set<std::string> all;
  for (const auto* scopes : {&kernels_, &modules_}) {
    for (const Scope& scope : *scopes) all.insert(scope.objections.begin(), scope.objections.end());
  }
  return {all.begin(), all.end()};
}

}  // namespace cudatap::types
