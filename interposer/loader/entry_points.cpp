#include "interposer/loader/entry_points.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <string_view>

#include "interposer/driver/driver.h"
#include "interposer/driver/dynamic_loader.h"
#include "interposer/hooks/after_stop.h"
#include "interposer/hooks/hooks.h"
#include "interposer/loader/proc_address.h"

namespace cudatap {
namespace {

// cuda.h defines many of the names as macros, so they are only ever pasted or quoted.
enum EntryPoint : size_t {
#define HOOK(name, type, hook) k_##name,
#define PER_THREAD_HOOK HOOK
#include "interposer/loader/entry_points.def"
#undef HOOK
  kEntryPointCount
};

constexpr std::array<const char*, kEntryPointCount> kNames = {
#define HOOK(name, type, hook) #name,
#include "interposer/loader/entry_points.def"
#undef HOOK
#undef PER_THREAD_HOOK
};

// A program either asks the driver for an address, or is linked against the exported name. In
// the second case another preloaded library may come next, and must not be skipped.
enum class Route { looked_up, linked };

using Slots = std::array<std::atomic<void*>, kEntryPointCount>;
constinit Slots in_driver{};
constinit Slots behind_export{};
constinit std::atomic<bool> driver_indexed = false;

// Threads that race here store the same values. There is no lock for a fork to catch held.
bool index_driver() {
  if (driver_indexed.load(std::memory_order_acquire)) return true;
  if (loaded_driver() == nullptr) return false;
  for (size_t entry = 0; entry < kEntryPointCount; ++entry) {
    in_driver[entry] = find_in_driver(kNames[entry]);
  }
  driver_indexed = true;
  return true;
}

[[gnu::noinline]] void* bind_export(EntryPoint entry, const void* caller) {
  const int saved_errno = errno;
  void* next = definition_behind(kNames[entry], caller);
  if (next == nullptr) next = find_in_driver(kNames[entry]);
  behind_export[entry] = next;
  errno = saved_errno;
  return next;
}

template <class Hook, class... Arguments>
CUresult dispatch(const char* name, void* target, CUstream default_stream, Arguments... arguments) {
  // Only a weak reference gets here: it found the export although there is no driver.
  if (target == nullptr) return CUDA_ERROR_NOT_FOUND;
  const auto forward = [&] {
    return reinterpret_cast<CUresult (*)(Arguments...)>(target)(arguments...);
  };
  Call call(
      name, [](const void* closure) { return (*static_cast<decltype(&forward)>(closure))(); },
      &forward, default_stream);
  try {
    if (call.recorded()) {
      Hook()(call, arguments...);
    } else {
      Hook::template after_stop<hooks::AfterStop>(call, arguments...);
    }
  } catch (const std::exception& failure) {
    call.failed(failure);
  }
  return call.finish();
}

template <class Hook, class... Arguments>
[[gnu::noinline]] CUresult dispatch_apart(const char* name, void* target, CUstream default_stream,
                                          Arguments... arguments) {
  return dispatch<Hook>(name, target, default_stream, arguments...);
}

// The driver's own calls go deep enough to overflow the processor's stack of return addresses, so
// each frame between it and the program costs a misprediction. A launch's wrapper is compiled into
// one frame; what a launch seldom needs is marked noinline to stay out of it.
constexpr bool is_hot(EntryPoint entry) {
  return std::string_view(kNames[entry]).starts_with("cuLaunchKernel");
}

template <EntryPoint entry, bool per_thread, class Type, class Hook>
struct Wrapper;

template <EntryPoint entry, bool per_thread, class Hook, class... Arguments>
struct Wrapper<entry, per_thread, CUresult (*)(Arguments...), Hook> {
  template <Route route>
  [[gnu::flatten]] static CUresult call(Arguments... arguments) {
    void* target = (route == Route::linked ? behind_export : in_driver)[entry].load();
    if (target == nullptr) target = bind_export(entry, __builtin_return_address(0));
    CUstream default_stream = per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    if constexpr (is_hot(entry))
      return dispatch<Hook>(kNames[entry], target, default_stream, arguments...);
    return dispatch_apart<Hook>(kNames[entry], target, default_stream, arguments...);
  }
};

}  // namespace

// exports.cpp jumps through the linked_NAME pointers.
#define DEFINE_WRAPPER(quoted, entry, per_thread, type, hook)                                 \
  namespace {                                                                                 \
  struct Hook_##entry {                                                                       \
    void operator()(Call& call, auto... arguments) const { hooks::hook(call, arguments...); } \
    template <class Hooks>                                                                    \
    static void after_stop(Call& call, auto... arguments) {                                   \
      if constexpr (requires { Hooks::hook(call, arguments...); }) {                          \
        if (call.comes_after_own_work()) Hooks::hook(call, arguments...);                     \
      }                                                                                       \
    }                                                                                         \
  };                                                                                          \
  using Wrapper_##entry = Wrapper<entry, per_thread, type, Hook_##entry>;                     \
  }                                                                                           \
  auto* linked_##entry asm("linked_" quoted) = &Wrapper_##entry::call<Route::linked>;
#define HOOK(name, type, hook) DEFINE_WRAPPER(#name, k_##name, false, type, hook)
#define PER_THREAD_HOOK(name, type, hook) DEFINE_WRAPPER(#name, k_##name, true, type, hook)
#include "interposer/loader/entry_points.def"
#undef HOOK
#undef PER_THREAD_HOOK

bool is_hooked_name(const char* name) {
  return std::ranges::find(kNames, std::string_view(name)) != kNames.end();
}

void* wrapper_for(const void* address) {
  if (address == nullptr || !index_driver()) return nullptr;
  const std::array<void*, kEntryPointCount> wrappers = {
#define HOOK(name, type, hook) reinterpret_cast<void*>(&Wrapper_k_##name::call<Route::looked_up>),
#define PER_THREAD_HOOK HOOK
#include "interposer/loader/entry_points.def"
  };
  for (size_t entry = 0; entry < kEntryPointCount; ++entry) {
    if (in_driver[entry] == address) return wrappers[entry];
  }
  return nullptr;
}

bool is_own_export(const void* address) {
  return in_same_object(address, &in_driver);
}

void* definition_behind(const char* name, const void* caller) {
  if (void* global = find_symbol(RTLD_NEXT, name)) return global;
  // A plug-in opened with RTLD_LOCAL also sees the libraries that it depends on.
  Dl_info owner{};
  if (dladdr(caller, &owner) == 0) return nullptr;
  void* plug_in = dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (plug_in == nullptr) {
    dlerror();
    return nullptr;
  }
  void* local = find_symbol(plug_in, name);
  dlclose(plug_in);
  return is_own_export(local) ? nullptr : local;
}

}  // namespace cudatap
