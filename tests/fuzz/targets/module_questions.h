// Asks a module all that the library does.
#pragma once

#include <algorithm>

#include "common/cubin/module_code.h"
#include "targets.h"

namespace cudatap::fuzz {

// A few, so that an input's time does not grow with their number.
inline std::vector<std::string> first_kernels(const ModuleCode& code) {
  std::vector<std::string> names = code.kernel_names();
  names.resize(std::min<size_t>(names.size(), 4));
  return names;
}

inline void question(const ModuleCode& code, Bytes input) {
  for (const std::string& name : first_kernels(code)) {
    succeeds([&] { require(code.kernel(name).has_value(), "a listed kernel is found"); });
    succeeds([&] { code.parameters(name); });
  }
  for (const std::vector<Variable>& variables : {code.constants(), code.globals()}) {
    for (const Variable& variable : variables) {
      succeeds([&] {
        require(lies_in(input, code.initial_bytes(variable.name)), "values lie in the module");
      });
    }
  }
}

}  // namespace cudatap::fuzz
