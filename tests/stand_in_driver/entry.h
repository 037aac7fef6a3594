// Declares the stand-in driver's entry points, and says what happens around each call.
//
// STAND_IN_LOG=FILE          appends the name of each call to FILE
// STAND_IN_FAIL=NAME:RESULT  makes every call of NAME fail with RESULT
// STAND_IN_ERRNO=1           makes each call leave an errno of its own, where it else keeps errno
// STAND_IN_CORE=FILE         is what any core dump consists of
// STAND_IN_END_WAITS=1       has a context's end wait for its work, which it else drops
// STAND_IN_JIT_CUBIN=FILE    is what any PTX compiles to
// STAND_IN_MAJOR=N           gives the devices that major compute capability
// STAND_IN_MOVES_RANGES=1    never reserves a range at the address that is asked for
// STAND_IN_PAGEABLE=1        has the devices say that they can reach pageable memory
// STAND_IN_PATCHED=FILE      appends a line of JSON for each kernel with probes that runs
// STAND_IN_REFUSE_PATCHED=1  makes the launch of such a kernel fail
// STAND_IN_RUN_ON=1|crash    writes dumps in a way that cannot be made to fail; then raises SIGSEGV
#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>

#include "tests/stand_in_driver/tool.h"

namespace stand_in {

// Ends the current call with `result`.
struct Refusal {
  CUresult result;
};

inline void require(bool condition, CUresult result = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Refusal{result};
}

// One call into the driver. It holds the driver's only lock.
class Call {
 public:
  explicit Call(const char* name);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  static Call& current();
  // Refuses the call where the driver is not ready, or where a test asked for that.
  void admit() const;
  // Lets other threads into the driver for a moment.
  static void yield();
  // Whether the null stream means the thread's own: a _ptsz or _ptds call.
  bool per_thread() const;
  CUresult fail(CUresult result) { return result_ = result; }
  uint32_t correlation() const { return correlation_; }

 private:
  const char* name_;
  int saved_errno_;
  uint32_t correlation_;
  CUresult result_ = CUDA_SUCCESS;
};

// Opens the file each time, since a program may close any descriptor.
void append_line(const char* path, const std::string& text);

const Tool* attached_tool();
// The tool hears of it once the current call has let go of the lock.
void announce_module(CUcontext context, const void* cubin, size_t size);

// Tells cuGetProcAddress of one variant of `base`.
struct Variant {
  Variant(const char* base, int version, bool per_thread, void* address);
};

template <class Body, class... Arguments>
CUresult enter(const char* name, Body body, Arguments... arguments) {
  Call call(name);
  try {
    call.admit();
    body(arguments...);
    return CUDA_SUCCESS;
  } catch (const Refusal& refusal) {
    return call.fail(refusal.result);
  }
}

template <int kIndex, class Function>
struct Parameter;
template <class First, class... Rest>
struct Parameter<0, CUresult(First, Rest...)> {
  using Type = First;
};
template <int kIndex, class First, class... Rest>
struct Parameter<kIndex, CUresult(First, Rest...)> : Parameter<kIndex - 1, CUresult(Rest...)> {};

}  // namespace stand_in

#define STAND_IN_EACH_0(item, f)
#define STAND_IN_EACH_1(item, f) item(f, 0)
#define STAND_IN_EACH_2(item, f) STAND_IN_EACH_1(item, f), item(f, 1)
#define STAND_IN_EACH_3(item, f) STAND_IN_EACH_2(item, f), item(f, 2)
#define STAND_IN_EACH_4(item, f) STAND_IN_EACH_3(item, f), item(f, 3)
#define STAND_IN_EACH_5(item, f) STAND_IN_EACH_4(item, f), item(f, 4)
#define STAND_IN_EACH_6(item, f) STAND_IN_EACH_5(item, f), item(f, 5)
#define STAND_IN_EACH_7(item, f) STAND_IN_EACH_6(item, f), item(f, 6)
#define STAND_IN_EACH_8(item, f) STAND_IN_EACH_7(item, f), item(f, 7)
#define STAND_IN_EACH_9(item, f) STAND_IN_EACH_8(item, f), item(f, 8)
#define STAND_IN_EACH_10(item, f) STAND_IN_EACH_9(item, f), item(f, 9)
#define STAND_IN_EACH_11(item, f) STAND_IN_EACH_10(item, f), item(f, 10)
#define STAND_IN_EACH_12(item, f) STAND_IN_EACH_11(item, f), item(f, 11)
#define STAND_IN_EACH_13(item, f) STAND_IN_EACH_12(item, f), item(f, 12)
#define STAND_IN_EACH_14(item, f) STAND_IN_EACH_13(item, f), item(f, 13)
#define STAND_IN_EACH_15(item, f) STAND_IN_EACH_14(item, f), item(f, 14)
#define STAND_IN_EACH_16(item, f) STAND_IN_EACH_15(item, f), item(f, 15)
#define STAND_IN_PARAMETER(f, index) stand_in::Parameter<index, decltype(f)>::Type a##index
#define STAND_IN_ARGUMENT(f, index) a##index
#define STAND_IN_AFTER_COMMA(...) __VA_OPT__(, ) __VA_ARGS__

// It goes by another name in C++, where cuda.h has declared `symbol` with other parameter names.
#define STAND_IN_EXPORT(base, symbol, version, per_thread, count, body)                        \
  extern "C" [[gnu::visibility("default")]] decltype(symbol) symbol##_export asm(#symbol);     \
  CUresult symbol##_export(STAND_IN_EACH_##count(STAND_IN_PARAMETER, symbol)) {                \
    return stand_in::enter(                                                                    \
        #symbol, body STAND_IN_AFTER_COMMA(STAND_IN_EACH_##count(STAND_IN_ARGUMENT, symbol))); \
  }                                                                                            \
  static const stand_in::Variant symbol##_variant(#base, version, per_thread,                  \
                                                  reinterpret_cast<void*>(&symbol##_export))

// ENTRY(cuMemAlloc, _v2, 3020, 2, body) exports cuMemAlloc_v2, which cuGetProcAddress gives from
// version 3020 on. It has 2 parameters, whose types come from cuda.h. Use it at global scope.
#define ENTRY(base, suffix, version, count, ...)         \
  static const auto base##suffix##_body = (__VA_ARGS__); \
  STAND_IN_EXPORT(base, base##suffix, version, false, count, base##suffix##_body)

// The same, with a twin for the per-thread default stream, whose name ends in `twin`.
#define TWINS(base, suffix, twin, version, count, ...)                                        \
  ENTRY(base, suffix, version, count, __VA_ARGS__);                                           \
  STAND_IN_EXPORT(base, base##suffix##twin, (version) < 7000 ? 7000 : (version), true, count, \
                  base##suffix##_body)
