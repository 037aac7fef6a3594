// A library of the user's own, to preload or to open: it wraps getppid through RTLD_NEXT.

#include <dlfcn.h>
#include <unistd.h>

extern "C" void shim_look_up(void* handle, const char* name, void** address) {
  *address = dlsym(handle, name);
}

// Negated, so that a caller can tell that it came through here exactly once.
pid_t getppid() noexcept {
  return -reinterpret_cast<pid_t (*)()>(dlsym(RTLD_NEXT, "getppid"))();
}
