// Programs whose GPU work faults or hangs.

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>
#include <numeric>
#include <thread>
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

CUdeviceptr launch_faulting(CUstream stream) {
  const CUdeviceptr input = counted(16);
  try_launch(stream, function(load("contents/contents.cubin"), "multiply"), nullptr, input, 1, 3);
  return input;
}

// It goes on until the first of these is set.
int* launch_waiting(CUstream stream) {
  int* flags = pinned_ints(2);
  flags[0] = flags[1] = 0;
  launch_on(stream, function(load(), "hold"), flags);
  return flags;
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

// STREAMS HEALTHY: the launches go round the streams. One in the last stream faults after those.
SCENARIO(one_of_many) {
  start();
  CUfunction multiply = function(load("contents/contents.cubin"), "multiply");
  const CUdeviceptr input = counted(16);
  std::vector<CUstream> streams(number(0, 1));
  for (CUstream& stream : streams) stream = create_stream();
  for (int i = 0; i < number(1, 0); ++i)
    launch_on(streams[i % streams.size()], multiply, input, input, 1, 1);
  try_launch(streams.back(), multiply, nullptr, input, 1, 1);
  for (int i = 0; i < 5; ++i) try_launch(streams.back(), multiply, input, input, 1, 1);
  tell("first", cuCtxSynchronize());
}

// It goes on launching, a millisecond apart, until it is told of the fault.
SCENARIO(drip) {
  start();
  CUfunction store = function(load(), "store");
  CUstream stream = create_stream();
  const CUdeviceptr buffer = allocate();
  launch_faulting(stream);
  CUresult result = CUDA_SUCCESS;
  for (; result == CUDA_SUCCESS; usleep(1000)) result = try_launch(stream, store, buffer, 1);
  tell("first", result);
}

// It loads the driver's debugger itself, and no dump follows.
SCENARIO(own_debugger) {
  start();
  tell("loaded", dlsym(dlopen("libcudadebugger.so.1", RTLD_LAZY), "write_dump") != nullptr);
  launch_faulting(create_stream());
  tell("first", cuCtxSynchronize());
}

// Launch 0 faults, and the device is reset. Launch 1 does as THEN says: fault, hang or nothing bad.
SCENARIO(reset) {
  start();
  launch_faulting(create_stream());
  tell("first", cuCtxSynchronize());
  CHECK(cuDevicePrimaryCtxReset(0));
  start();
  CUstream stream = create_stream();
  if (word(0) == "fault") launch_faulting(stream);
  if (word(0) == "hang") launch_waiting(stream);
  if (word(0) == "store") launch_on(stream, function(load(), "store"), counted(16), 7);
  tell("second", cuCtxSynchronize());
}

// Launch 1 faults on device 1, and is waited for while device 0 is current.
SCENARIO(other_device) {
  CUcontext first = start(0);
  launch_on(create_stream(), function(load(), "store"), allocate(), 1);
  start(1);
  CUstream stream = create_stream();
  launch_faulting(stream);
  CHECK(cuCtxSetCurrent(first));
  tell("first", cuStreamSynchronize(stream));
}

// The same, but the fault comes only during the wait.
SCENARIO(other_device_later) {
  CUcontext first = start(0);
  launch_on(create_stream(), function(load(), "store"), allocate(), 1);
  start(1);
  CUstream stream = create_stream();
  CUfunction multiply = function(load("contents/contents.cubin"), "multiply");
  const CUdeviceptr input = counted(16);
  int* flags = launch_waiting(stream);
  launch_on(stream, multiply, nullptr, input, 1, 3);
  std::thread release([flags] {
    usleep(200'000);
    __atomic_store_n(flags, 1, __ATOMIC_RELEASE);
  });
  CHECK(cuCtxSetCurrent(first));
  tell("first", cuStreamSynchronize(stream));
  release.join();
}

// Launch 0 faults on device 0. That error comes again while device 1 runs the healthy launch 1.
SCENARIO(told_twice) {
  start(0);
  CUstream faulted = create_stream();
  launch_faulting(faulted);
  tell("first", cuStreamSynchronize(faulted));
  start(1);
  CUstream healthy = create_stream();
  launch_on(healthy, function(load(), "store"), allocate(), 1);
  tell("second", cuStreamSynchronize(faulted));
  CHECK(cuStreamSynchronize(healthy));
}

// A context with no launch of its own waits for device 1, while device 0 faults.
SCENARIO(bystander) {
  CUcontext idle = start(1);
  CUstream waiting = create_stream();
  CUcontext busy = nullptr;
  CHECK(cuCtxCreate(&busy, nullptr, 0, 1));
  CUstream held = create_stream();
  int* flags = launch_waiting(held);
  CUevent event = nullptr;
  CHECK(cuEventCreate(&event, 0));
  CHECK(cuEventRecord(event, held));
  std::thread bystander([=] {
    CHECK(cuCtxSetCurrent(idle));
    CHECK(cuStreamWaitEvent(waiting, event, 0));
    tell("bystander", cuStreamSynchronize(waiting));
  });
  start(0);
  // For that wait to begin.
  usleep(200'000);
  CUstream stream = create_stream();
  launch_faulting(stream);
  const CUresult own = cuStreamSynchronize(stream);
  __atomic_store_n(flags, 1, __ATOMIC_RELEASE);
  bystander.join();
  tell("first", own);
}

// It does not wait for its launch, which faults, and ends its context as the runtime does.
SCENARIO(unawaited) {
  start();
  launch_faulting(nullptr);
  cuDevicePrimaryCtxRelease(0);
}

SCENARIO(abandon) {
  start();
  launch_waiting(create_stream());
  _exit(0);
}

SCENARIO(hanging_reset) {
  start();
  launch_waiting(create_stream());
  tell("hanging", 1);
  cuDevicePrimaryCtxReset(0);
}

// The main thread exits alone.
SCENARIO(hanging_worker) {
  start();
  CUstream stream = create_stream();
  launch_waiting(stream);
  std::thread([stream] { cuStreamSynchronize(stream); }).detach();
  tell("hanging", 1);
  syscall(SYS_exit, 0);
}

// The same, before the first launch.
SCENARIO(late_worker) {
  std::thread([] {
    while (std::ifstream("/proc/self/maps").peek() != EOF) usleep(1000);
    start();
    launch_on(create_stream(), function(load(), "store"), allocate(), 1);
    std::exit(cuCtxSynchronize());
  }).detach();
  syscall(SYS_exit, 0);
}

// Each node waits in vain.
SCENARIO(hanging_graph) {
  start();
  CUfunction hold = function(load(), "hold");
  int* flags = pinned_ints(4);
  std::fill_n(flags, 4, 0);
  CUstream stream = create_stream();
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  for (int* own : {flags, flags + 2}) launch_on(stream, hold, own);
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiate(&executable, graph, 0));
  CHECK(cuGraphLaunch(executable, stream));
  tell("hanging", 1);
  cuCtxSynchronize();
}

// Tells whether a kernel's first use, or the free of a reserved range, waits for a running kernel.
SCENARIO(beside_a_kernel) {
  start();
  CUlibrary library = load_library();
  CUdeviceptr range = 0;
  CHECK(cuMemAddressReserve(&range, 2 << 20, 0, 0, 0));
  const CUdeviceptr buffer = allocate();
  int* flags = launch_waiting(create_stream());
  std::thread([flags] {
    sleep(4);
    __atomic_store_n(flags, 1, __ATOMIC_RELEASE);
  }).detach();
  launch_on(create_stream(), kernel(library, "store"), buffer, 1);
  CHECK(cuMemAddressFree(range, 2 << 20));
  tell("waited", __atomic_exchange_n(flags, 1, __ATOMIC_ACQ_REL));
  CHECK(cuCtxSynchronize());
}
