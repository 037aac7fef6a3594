#include "interposer/state/kernel_names.h"

#include "interposer/driver/readable_memory.h"

namespace cudatap {

void KernelNames::note(const void* handle, const char* name, bool is_library_kernel) {
  if (come_from_driver()) return;
  const std::lock_guard lock(mutex_);
  noted_.insert_or_assign(handle, KernelIdentity{name, is_library_kernel});
}

void KernelNames::note_function_of(CUkernel kernel, CUfunction function) {
  if (come_from_driver()) return;
  if (const auto identity = identify(reinterpret_cast<CUfunction>(kernel), true)) {
    note(function, identity->name.c_str(), false);
  }
}

std::optional<KernelIdentity> KernelNames::identify(CUfunction handle, bool from_library) {
  if (!ReadableMemory()(handle, sizeof(void*))) return std::nullopt;
  if (!come_from_driver()) {
    const std::lock_guard lock(mutex_);
    const auto noted = noted_.find(handle);
    return noted != noted_.end() ? std::optional(noted->second) : std::nullopt;
  }
  for (const bool as_kernel : {from_library, !from_library}) {
    const char* name = nullptr;
    const bool known = as_kernel ? driver_.kernel_name.ok(&name, reinterpret_cast<CUkernel>(handle))
                                 : driver_.function_name.ok(&name, handle);
    if (known && name != nullptr) return KernelIdentity{name, as_kernel};
  }
  return std::nullopt;
}

}  // namespace cudatap
