#include "interposer/loader/cupti_exports.h"

#include <cupti_result.h>
#include <dlfcn.h>

#include <cerrno>
#include <string_view>

#include "interposer/cupti/loaded_copy.h"
#include "interposer/driver/dynamic_loader.h"
#include "interposer/hooks/hooks.h"
#include "interposer/loader/entry_points.h"

namespace cudatap {
namespace {

// Where a tail call hides the caller, the CUPTI that is loaded is the one that was meant.
void* in_loaded_cupti(const char* name) {
  void* library = loaded_cupti();
  return library != nullptr ? find_symbol(library, name) : nullptr;
}

// All the arguments of these calls are pointers.
template <class... Pointers>
CUptiResult step_aside_and_call(const char* name, const void* caller, Pointers... arguments) {
  const int saved_errno = errno;
  void* target = definition_behind(name, caller);
  if (target == nullptr) target = in_loaded_cupti(name);
  if (target != nullptr) hooks::program_wants_cupti(target);
  errno = saved_errno;
  if (target == nullptr) return CUPTI_ERROR_NOT_INITIALIZED;
  return reinterpret_cast<CUptiResult (*)(Pointers...)>(target)(arguments...);
}

}  // namespace

bool claims_cupti(const char* name) {
  const std::string_view asked = name;
  return asked == "cuptiSubscribe" || asked == "cuptiSubscribe_v2" ||
         asked == "cuptiActivityRegisterCallbacks";
}

#pragma GCC visibility push(default)
extern "C" {

CUptiResult cuptiSubscribe(void* subscriber, void* callback, void* data) {
  return step_aside_and_call(__func__, __builtin_return_address(0), subscriber, callback, data);
}

CUptiResult cuptiSubscribe_v2(void* subscriber, void* callback, void* data, void* parameters) {
  return step_aside_and_call(__func__, __builtin_return_address(0), subscriber, callback, data,
                             parameters);
}

CUptiResult cuptiActivityRegisterCallbacks(void* lend_buffer, void* take_buffer) {
  return step_aside_and_call(__func__, __builtin_return_address(0), lend_buffer, take_buffer);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace cudatap
