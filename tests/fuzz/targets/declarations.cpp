// C++ as text. The first byte says what follows:
//   m  a mangled name      r  a demangled one      s  a --signature      p  a kernel's source
#include <array>

#include "cmd/declarations/mangled.h"
#include "cmd/declarations/signatures.h"
#include "cmd/declarations/source_names.h"
#include "targets.h"

namespace cudatap::fuzz {
namespace {

constexpr std::array<run::Parameter, 3> kLayout{{{0, 8}, {8, 4}, {16, 16}}};

void require_sound(const run::TypeRef& type, uint32_t size) {
  require(!type || (type->size == size && run::flaw_in(*type).empty()),
          "a type has its variable's size, and no flaw");
}

bool read_name(const std::string& readable) {
  declarations::function_name(readable);
  const std::vector<run::TypeRef> types = declarations::parameter_types(readable, kLayout);
  require(types.size() == kLayout.size(), "each parameter has an entry");
  for (size_t i = 0; i < types.size(); ++i) require_sound(types[i], kLayout[i].size);
  return types.front() != nullptr;
}

bool read_signature(const std::string& text) {
  // That would name a file.
  if (text.starts_with('@')) return false;
  return succeeds([&text] {
    declarations::Signatures signatures({&text, 1});
    for (const char* kernel : {"k", "void n::k<float, 2>(float*, int, S)"}) {
      std::array<run::Declaration, kLayout.size()> found;
      signatures.complete_kernel(kernel, kLayout, found);
      for (size_t i = 0; i < found.size(); ++i) require_sound(found[i].type, kLayout[i].size);
    }
    run::Declaration constant;
    signatures.complete_constant("c", 16, constant);
    require_sound(constant.type, 16);
    for (const char* name : {"S", "n::T<float, 2>"}) {
      if (const run::TypeRef type = signatures.type_named(name)) require_sound(type, type->size);
    }
    signatures.unused();
  });
}

bool read_source(const std::string& text) {
  const std::array<run::TypeRef, kLayout.size()> unknown;
  const auto names = declarations::parameter_names(text, 2, "k", unknown);
  require(!names || names->size() == unknown.size(), "each parameter has a name");
  return names.has_value();
}

}  // namespace

bool fuzz_declarations(Bytes input) {
  if (input.empty()) return false;
  const std::string text(as_text(input).substr(1));
  switch (as_text(input).front()) {
    case 'm':
      return read_name(declarations::readable_name(text));
    case 'r':
      return read_name(text);
    case 'p':
      return read_source(text);
    default:
      return read_signature(text);
  }
}

}  // namespace cudatap::fuzz
