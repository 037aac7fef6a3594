// Scenarios of __constant__ memory. Kernels report what they read, as seen.0, seen.1 and so on, so
// that a test can hold the recording against it.

#include <unistd.h>

#include <atomic>
#include <thread>

#include "gpu.h"

namespace {

void tell_seen(const int* seen, int count) {
  CHECK(cuCtxSynchronize());
  for (int index = 0; index < count; ++index) tell("seen." + std::to_string(index), seen[index]);
}

}  // namespace

// VALUE [FILE]
SCENARIO(scale) {
  start();
  CUmodule module = load(word(1, "kernels.cubin"));
  int* seen = pinned_ints(1);
  upload(symbol(module, "scale"), number(0));
  launch(function(module, "read_scale"), seen);
  tell_seen(seen, 1);
}

SCENARIO(constants_written_each_way) {
  start();
  CUmodule module = load();
  CUfunction read_scale = function(module, "read_scale");
  const CUdeviceptr scale = symbol(module, "scale");
  const CUdeviceptr on_device = allocate();
  int* pinned = pinned_ints(1);
  int* seen = pinned_ints(7);
  upload(on_device, 12);

  launch(read_scale, seen);
  upload(scale, 10);
  launch(read_scale, seen + 1);
  *pinned = 11;
  CHECK(cuMemcpyHtoDAsync(scale, pinned, sizeof(int), nullptr));
  launch(read_scale, seen + 2);
  CHECK(cuMemcpyDtoD(scale, on_device, sizeof(int)));
  launch(read_scale, seen + 3);
  CHECK(cuMemsetD32Async(scale, 13, 1, nullptr));
  launch(read_scale, seen + 4);
  launch(function(module, "store"), scale, 14);
  launch(read_scale, seen + 5);
  upload(scale, 10);
  launch(read_scale, seen + 6);
  tell_seen(seen, 7);
}

// STREAM: all is queued before any of it runs, so the bank's value at the call is the wrong one.
SCENARIO(constants_behind_a_gate) {
  start();
  CUmodule module = load();
  CUfunction read_scale = function(module, "read_scale");
  const CUdeviceptr scale = symbol(module, "scale");
  CUstream stream = word(0) == "created" ? create_stream() : nullptr;
  int* seen = pinned_ints(3);
  Gate gate(module, stream);
  for (int index = 0; index < 3; ++index) {
    CHECK(cuMemsetD32Async(scale, 20 + index, 1, stream));
    launch_on(stream, read_scale, seen + index);
  }
  CHECK(cuMemsetD32Async(scale, 99, 1, stream));
  gate.open();
  tell_seen(seen, 3);
}

// The launch that is called first runs last.
SCENARIO(constants_overtaken) {
  start();
  CUmodule module = load();
  CUfunction read_scale = function(module, "read_scale");
  const CUdeviceptr scale = symbol(module, "scale");
  CUstream slow = create_stream();
  CUstream fast = create_stream();
  int* seen = pinned_ints(2);
  Gate gate(module, slow);
  launch_on(slow, read_scale, seen);
  launch_on(fast, read_scale, seen + 1);
  CHECK(cuMemsetD32Async(scale, 30, 1, fast));
  CHECK(cuStreamSynchronize(fast));
  gate.open();
  tell_seen(seen, 2);
}

SCENARIO(constants_never_arrive) {
  start();
  CUmodule module = load();
  CUfunction read_scale = function(module, "read_scale");
  const CUdeviceptr out = allocate();
  launch(read_scale, out);
  CHECK(cuCtxSynchronize());
  const Gate gate(module, nullptr);
  launch(read_scale, out);
  _exit(0);
}

// Two modules of one cubin in one context, then one library in two contexts.
SCENARIO(constants_per_instance) {
  CUcontext contexts[2] = {start()};
  const CUdeviceptr out = allocate();
  CUmodule modules[] = {load(), load()};
  upload(symbol(modules[0], "scale"), 40);
  upload(symbol(modules[1], "scale"), 41);
  for (int index = 0; index < 2; ++index) {
    launch(function(modules[index], "read_scale"), out);
    tell("seen." + std::to_string(index), download(out));
  }

  CUlibrary library = load_library();
  CHECK(cuCtxCreate(&contexts[1], nullptr, 0, 0));
  for (int index = 0; index < 2; ++index) {
    CUdeviceptr scale = 0;
    CHECK(cuCtxSetCurrent(contexts[index]));
    CHECK(cuLibraryGetGlobal(&scale, nullptr, library, "scale"));
    upload(scale, 42 + index);
  }
  for (int index = 0; index < 2; ++index) {
    CHECK(cuCtxSetCurrent(contexts[index]));
    const CUdeviceptr here = allocate();
    launch(kernel(library, "read_scale"), here);
    tell("seen." + std::to_string(2 + index), download(here));
  }
}

// A CUkernel runs in its stream's context, whichever is current.
SCENARIO(constants_of_the_streams_context) {
  start();
  CUlibrary library = load_library();
  CUdeviceptr scale = 0;
  CHECK(cuLibraryGetGlobal(&scale, nullptr, library, "scale"));
  upload(scale, 50);
  CUstream stream = create_stream();
  int* seen = pinned_ints(1);
  CUcontext other = nullptr;
  CHECK(cuCtxCreate(&other, nullptr, 0, 0));
  launch_on(stream, kernel(library, "read_scale"), seen);
  CUcontext current = nullptr;
  CHECK(cuCtxGetCurrent(&current));
  CHECK(current != other);
  CHECK(cuStreamSynchronize(stream));
  tell_seen(seen, 1);
}

// FILE KERNEL COUNT
SCENARIO(repeat) {
  start();
  CUfunction repeated = function(load(word(0)), word(1).c_str());
  const CUdeviceptr out = allocate();
  for (int index = 0; index < number(2); ++index) launch(repeated, out, 0);
  CHECK(cuCtxSynchronize());
}

// FILE COUNT PACE: before launch i the table's last byte becomes i % 7 + 1. PACE is `gated`,
// `paused` (waits for the test after every 100 launches) or `free`.
SCENARIO(table) {
  start();
  CUmodule module = load(word(0));
  CUmodule gate_module = load();
  CUfunction read_table = function(module, "read_table");
  CUdeviceptr table = 0;
  size_t size = 0;
  CHECK(cuModuleGetGlobal(&table, &size, module, "table"));
  const int count = number(1);
  int* seen = pinned_ints(count);
  const auto launch_all = [&] {
    for (int index = 0; index < count; ++index) {
      CHECK(cuMemsetD8Async(table + size - 1, static_cast<uint8_t>(index % 7 + 1), 1, nullptr));
      launch(read_table, seen + index, static_cast<int>(size - 1));
      if (word(2) == "paused" && index % 100 == 99) wait_for_test();
    }
  };
  if (word(2) == "gated") {
    Gate gate(gate_module, nullptr);
    launch_all();
    gate.open();
  } else {
    launch_all();
  }
  tell_seen(seen, count);
}

// COUNT: another thread keeps writing the constant, on the same stream.
SCENARIO(constants_raced) {
  CUcontext context = start();
  CUmodule module = load();
  CUfunction read_scale = function(module, "read_scale");
  const CUdeviceptr scale = symbol(module, "scale");
  CUfunction store = function(module, "store");
  int* seen = pinned_ints(number(0));
  launch(read_scale, seen);
  std::atomic<bool> done = false;
  std::thread writer([&] {
    CHECK(cuCtxSetCurrent(context));
    for (int value = 0; !done; ++value) {
      if (value % 3 == 0) CHECK(cuMemsetD32Async(scale, value, 1, nullptr));
      if (value % 3 == 1) CHECK(cuMemcpyHtoD(scale, &value, sizeof value));
      if (value % 3 == 2) launch(store, scale, value);
      usleep(10);
    }
  });
  for (int index = 1; index < number(0); ++index) launch(read_scale, seen + index);
  done = true;
  writer.join();
  tell_seen(seen, number(0));
}

// VALUE: `pointers` reads no constant by name, but is handed the address of one the second time.
SCENARIO(constant_by_argument) {
  start();
  CUmodule module = load();
  CUfunction pointers = function(module, "pointers");
  const CUdeviceptr scale = symbol(module, "scale");
  const CUdeviceptr other = allocate();
  upload(scale, number(0));
  launch(pointers, other, other);
  launch(pointers, other, scale);
  CHECK(cuCtxSynchronize());
}

// COUNT: the first device's launches fill its share of the ring. Then the second launches.
SCENARIO(ring_filled_by_another_device) {
  start();
  CUfunction read_table = function(load("large_table.cubin"), "read_table");
  int* seen = pinned_ints(1);
  Gate gate(load(), nullptr);
  for (int index = 0; index < number(0); ++index) launch(read_table, seen, 0);
  gate.open();
  start(1);
  launch(function(load(), "read_scale"), allocate());
  CHECK(cuCtxSynchronize());
}
