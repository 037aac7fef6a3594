// Programs whose GPU work faults or hangs.

#include <unistd.h>

#include <numeric>
#include <vector>

#include "../gpu.h"

namespace {

// It holds 0, 1, 2 and so on.
CUdeviceptr counted(size_t count, CUdeviceptr address = 0) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  if (address == 0) address = allocate(count * sizeof(int));
  CHECK(cuMemcpyHtoD(address, values.data(), count * sizeof(int)));
  return address;
}

CUresult wait_by(const std::string& way, CUstream stream, CUdeviceptr buffer) {
  int word = 0;
  if (way == "stream") return cuStreamSynchronize(stream);
  if (way == "copy") return cuMemcpyDtoH(&word, buffer, sizeof word);
  if (way != "query") return cuCtxSynchronize();
  CUresult state = CUDA_ERROR_NOT_READY;
  while (state == CUDA_ERROR_NOT_READY) state = cuStreamQuery(stream);
  return state;
}

}  // namespace

// WAY INTS: launches 0 and 1 are seen to finish, and 4 of 0 to 5 faults. It reads a buffer of INTS.
SCENARIO(fault) {
  start();
  CUmodule module = load();
  CUfunction store = function(module, "store");
  CUfunction multiply = function(load("contents/contents.cubin"), "multiply");
  CUstream stream = create_stream(CU_STREAM_DEFAULT);
  const CUdeviceptr input = counted(number(1, 64));
  const CUdeviceptr other = counted(1024);
  int* flags = pinned_ints(3);
  flags[0] = flags[1] = flags[2] = 0;
  launch_on(stream, store, other, 7);
  launch_on(stream, store, other + 4, 8);
  CHECK(cuStreamSynchronize(stream));
  launch_on(stream, function(module, "hold"), flags);
  launch_on(stream, store, other + 8, 9);
  launch_on(stream, multiply, nullptr, input + 8, 1, 3);
  launch_on(stream, store, flags + 2, 1);
  __atomic_store_n(flags, 1, __ATOMIC_RELEASE);
  tell("first", wait_by(word(0), stream, other));
  tell("second", cuCtxSynchronize());
  tell("later_kernel", flags[2]);
  std::exit(1);
}

// Two streams hang, the first with a launch behind. With CHILD, so does a process of its own group.
SCENARIO(hang) {
  if (word(0) == "child") {
    const pid_t child = fork();
    if (child == 0) {
      setsid();
      execlp("env", "env", "-i", "sleep", "60", nullptr);
    }
    tell("child", child);
  }
  start();
  CUmodule module = load();
  CUfunction store = function(module, "store");
  CUfunction hold = function(module, "hold");
  int* flags = pinned_ints(4);
  std::fill_n(flags, 4, 0);
  const CUdeviceptr buffer = allocate();
  CUstream first = create_stream();
  launch_on(first, store, buffer, 1);
  launch_on(first, hold, flags);
  launch_on(first, store, buffer, 2);
  launch_on(create_stream(), hold, flags + 2);
  tell("hanging", 1);
  tell("synchronise", cuCtxSynchronize());
}

SCENARIO(healthy) {
  start();
  CUfunction store = function(load(), "store");
  CUstream stream = create_stream();
  const CUdeviceptr buffer = allocate();
  for (int i = 0; i < 100; ++i) launch_on(stream, store, buffer, i);
  CHECK(cuStreamSynchronize(stream));
}
