// The exported dlsym. The CUDA runtime and most libraries open the driver themselves, so exporting
// the driver's names alone would see nothing of them.

#include <dlfcn.h>

#include <cerrno>
#include <cstring>

#include "interposer/driver/dynamic_loader.h"
#include "interposer/hooks/hooks.h"
#include "interposer/loader/cupti_exports.h"
#include "interposer/loader/entry_points.h"

#ifndef __x86_64__
#error "The jumps in dlsym.cpp and exports.cpp are written for x86-64."
#endif

namespace cudatap {
namespace {

// What CUPTI does with the driver is not the program's work.
bool is_in_cupti(const void* code) {
  Dl_info owner{};
  return dladdr(code, &owner) != 0 && std::strstr(owner.dli_fname, "libcupti.") != nullptr;
}

void* look_up_hooked_name(void* handle, const char* name) {
  const void* caller = __builtin_return_address(0);
  void* address = next_dlsym()(handle, name);
  if (address == nullptr) return nullptr;
  const int saved_errno = errno;
  // A program that probes for CUDA must not find this library's exports in its place.
  if (is_own_export(address)) address = definition_behind(name, caller);
  if (address == nullptr) {
    // Failing once more leaves dlerror a message. It must not become a tail call, in which
    // RTLD_NEXT would count from the caller and find the export again.
    next_dlsym()(RTLD_NEXT, name);
  } else if (!is_in_cupti(caller)) {
    if (claims_cupti(name)) hooks::program_wants_cupti(address);
    if (void* wrapper = wrapper_for(address)) address = wrapper;
  }
  errno = saved_errno;
  return address;
}

}  // namespace

// Sanitizers call dlsym before they are ready, so other names must get by with no library call.
extern "C" [[gnu::used]] CUDATAP_NO_SANITIZE Dlsym choose_dlsym(void* handle, const char* name) {
  const LookupListener listener = __atomic_load_n(&lookup_listener, __ATOMIC_ACQUIRE);
  if (listener != nullptr && handle != RTLD_DEFAULT && handle != RTLD_NEXT) listener(handle);
  const bool from_cuda = name != nullptr && name[0] == 'c' && name[1] == 'u' &&
                         ((name[2] >= 'A' && name[2] <= 'Z') || name[2] == 'p');
  if (from_cuda && handle != RTLD_NEXT && (is_hooked_name(name) || claims_cupti(name))) {
    return look_up_hooked_name;
  }
  return next_dlsym();
}

// dlsym finds the scope of RTLD_NEXT and RTLD_DEFAULT from its return address, so the one that is
// chosen must be jumped to, whatever the optimisation level.
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  endbr64
  push %rdi
  .cfi_adjust_cfa_offset 8
  push %rsi
  .cfi_adjust_cfa_offset 8
  sub $8, %rsp
  .cfi_adjust_cfa_offset 8
  call choose_dlsym
  add $8, %rsp
  .cfi_adjust_cfa_offset -8
  pop %rsi
  .cfi_adjust_cfa_offset -8
  pop %rdi
  .cfi_adjust_cfa_offset -8
  jmp *%rax
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");

}  // namespace cudatap
