// Tells a kernel's name from its handle. A driver before CUDA 12.3 cannot, so there the names are
// kept as the program asks for the handles.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "interposer/driver/driver.h"

namespace cudatap {

struct KernelIdentity {
  std::string name;
  // The launch calls take a CUkernel as well as a CUfunction, but each kind has its own queries.
  bool is_library_kernel;
};

class KernelNames {
 public:
  explicit KernelNames(const Driver& driver) : driver_(driver) {}

  bool come_from_driver() const { return driver_.function_name.exists(); }

  // The driver has handed out `handle`.
  void note(const void* handle, const char* name, bool is_library_kernel);
  void note_function_of(CUkernel kernel, CUfunction function);

  // A failed query shows up as an error in compute-sanitizer and cuda-gdb, so say which kind of
  // handle is likelier. It loads nothing.
  std::optional<KernelIdentity> identify(CUfunction handle, bool from_library);

 private:
  const Driver& driver_;
  std::mutex mutex_;
  // A handle that is used again is handed out again first, so nothing need be forgotten.
  std::unordered_map<const void*, KernelIdentity> noted_;
};

}  // namespace cudatap
