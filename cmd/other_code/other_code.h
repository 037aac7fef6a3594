// The code that `replay --code` runs in place of the recorded kernel's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/bytes.h"

namespace cudatap::other_code {

struct Request {
  // A cubin, PTX, fat binary, object file, archive, executable, shared library or .cu file.
  std::string path;
  // The mangled name of the kernel that was recorded.
  std::string recorded_kernel;
  // What the user gave with --kernel: a REGEX, or a whole name.
  std::optional<std::string> kernel;
  // The GPU's: 90 for sm_90.
  unsigned sm = 0;
  // The recorded cubin is for that architecture alone, as with sm_90a.
  bool is_arch_specific = false;
  // For nvcc if it is a .cu file. Else for ptxas, and the file's cubins then do not count.
  std::vector<std::string> compiler_options;
};

struct Code {
  ByteBuffer cubin;
  // Mangled, as `cubin` has it.
  std::string kernel;
  // What the user should know of how it was chosen or made. Fit for a terminal.
  std::vector<std::string> notes;
  // What lay beside the cubin, or what it was compiled from.
  std::optional<ByteBuffer> ptx;
};

// Takes what the driver would take for that GPU. Throws Error, and says what the file has.
Code load(const Request& request);

// Whether nvcc compiles it. Other files are known by their content.
inline bool is_source(const std::string& path) {
  return path.ends_with(".cu");
}

// For Request::is_arch_specific.
bool is_arch_specific(Bytes cubin);

}  // namespace cudatap::other_code
