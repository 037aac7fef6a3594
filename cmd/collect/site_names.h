// What the names in a frame tell: how to spell its function, and whose code it is.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "cmd/records/sites.h"

namespace cudatap {

// "ns::Solver<float>::step" from "void ns::Solver<float>::step(int) const". Long template arguments
// become "<...>": PyTorch's run to kilobytes.
std::string brief_function(std::string_view demangled);

// Whether a source file is the system's, the toolkit's or an installed package's.
bool is_library_source(std::string_view path);

// False for the system's, the toolkit's and installed packages' code, for generated code, and for
// code of which nothing is known. `binary_path` is that of the frame's binary.
bool is_own_native_frame(const run::Frame& frame, std::string_view binary_path);
bool is_own_python_frame(const run::Frame& frame);

// nvcc gives each kernel a host function of the same name, which `<<<>>>` calls. Its line is the
// kernel's definition, so by its file it would pass for the user's call.
class KernelStubs {
 public:
  void add_kernel(const std::string& mangled);
  // `function` is mangled, or the bare name that DWARF has for an inlined static function.
  bool has(const std::string& function) const;

 private:
  std::set<std::string> signatures_;
  std::set<std::string> bare_names_;
};

}  // namespace cudatap
