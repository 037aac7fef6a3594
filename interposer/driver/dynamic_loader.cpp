#include "interposer/driver/dynamic_loader.h"

#include <dlfcn.h>

namespace cudatap {

CUDATAP_NO_SANITIZE Dlsym next_dlsym() {
  static Dlsym known = nullptr;
  Dlsym next = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (next != nullptr) return next;
  // Every glibc for x86-64 has this version, whether dlsym lives in libc or in libdl.
  const auto from_libc = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
  // Another preloaded library may stand between this one and libc.
  next = reinterpret_cast<Dlsym>(from_libc(RTLD_NEXT, "dlsym"));
  if (next == nullptr) next = from_libc;
  __atomic_store_n(&known, next, __ATOMIC_RELAXED);
  return next;
}

void* find_symbol(void* handle, const char* name) {
  void* address = next_dlsym()(handle, name);
  if (address == nullptr) dlerror();
  return address;
}

bool in_same_object(const void* first, const void* second) {
  Dl_info one{};
  Dl_info other{};
  return dladdr(first, &one) != 0 && dladdr(second, &other) != 0 &&
         one.dli_fbase == other.dli_fbase;
}

}  // namespace cudatap
