// Scenarios for `check`. With the word `healthy` last, each leaves its mistake out. Their kernels
// read their pointers and make no access, so none of them faults.

#include <thread>

#include "arguments.h"
#include "caching_allocator.h"
#include "graphs/graph.h"

namespace {

constexpr size_t kGranule = 2 << 20;
constexpr long kBlock = 512;
constexpr CUmemAccessDesc kForFirstDevice{{CU_MEM_LOCATION_TYPE_DEVICE, 0},
                                          CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

int static_number = 0;

bool is_healthy() {
  return word_count() > 0 && word(word_count() - 1) == "healthy";
}

CUfunction start_with_pointers() {
  start();
  return function(load(), "pointers");
}

CUdeviceptr tensor(CUdeviceptr block, long size = kBlock) {
  c10::reportMemoryUsageToProfiler(reinterpret_cast<void*>(block), size, 1, 2, c10::kCuda);
  return block;
}

void finish() {
  CHECK(cuCtxSynchronize());
}

}  // namespace

// WHERE: stack, thread_stack, heap or static.
SCENARIO(host) {
  CUfunction pointers = start_with_pointers();
  const auto play = [pointers] {
    start();
    int local = 0;
    std::vector<int> on_heap(4);
    int* address = word(0) == "heap"     ? on_heap.data()
                   : word(0) == "static" ? &static_number
                                         : &local;
    if (is_healthy()) address = pinned_ints(1);
    for (int step = 0; step < 3; ++step) launch(pointers, nullptr, address);
    finish();
  };
  word(0) == "thread_stack" ? std::thread(play).join() : play();
}

SCENARIO(host_in_struct) {
  start();
  int local = 0;
  const Settings settings{1, 0.5F, is_healthy() ? nullptr : &local};
  launch(function(load(), "_Z5mixedcdsfy8Settings"), 'a', 1.0, short{2}, 3.0F, 4ULL, settings);
  finish();
}

SCENARIO(freed) {
  CUfunction pointers = start_with_pointers();
  const CUdeviceptr buffer = allocate(64);
  launch(pointers, buffer + 8, nullptr);
  if (!is_healthy()) CHECK(cuMemFree(buffer));
  launch(pointers, buffer + 8, nullptr);
  finish();
}

// A constant keeps a freed buffer. Only one of the two kernels reads it.
SCENARIO(freed_constant) {
  start();
  CUmodule module = load();
  const CUdeviceptr out = allocate(8);
  const CUdeviceptr buffer = allocate();
  upload(symbol(module, "target"), buffer);
  launch(function(module, "read_others"), out);
  if (!is_healthy()) CHECK(cuMemFree(buffer));
  launch(function(module, "read_scale"), out);
  launch(function(module, "read_others"), out);
  finish();
}

// The freed tensor starts where the live one ends. The twin passes that as the end of a range.
SCENARIO(freed_tensor) {
  CUfunction pointers = start_with_pointers();
  const CUdeviceptr live = tensor(allocate(4 * kBlock));
  const CUdeviceptr freed = tensor(tensor(live + kBlock), -kBlock);
  launch(pointers, is_healthy() ? live : 0, freed);
  finish();
}

// The twin's tensor is made and given back in the capture, so it is in the graph's own pool.
SCENARIO(graph_input) {
  CUfunction pointers = start_with_pointers();
  CUstream stream = create_stream();
  const CUdeviceptr block = allocate(4 * kBlock);
  if (!is_healthy()) tensor(block);
  CUgraphExec graph = instantiate(capture(stream, [&] {
    if (is_healthy()) tensor(block);
    launch_on(stream, pointers, nullptr, nullptr);
    launch_on(stream, pointers, nullptr, block);
  }));
  CHECK(cuGraphLaunch(graph, stream));
  tensor(block, -kBlock);
  if (is_healthy()) launch_on(stream, pointers, block, nullptr);
  tensor(block, 2 * kBlock);
  for (int step = 0; step < 2; ++step) CHECK(cuGraphLaunch(graph, stream));
  finish();
}

// MISTAKE: unmapped, unmapped_since or no_access.
SCENARIO(reserved) {
  CUfunction pointers = start_with_pointers();
  const std::string mistake = is_healthy() ? "" : word(0);
  const CUmemAllocationProp memory{CU_MEM_ALLOCATION_TYPE_PINNED, {}, kForFirstDevice.location};
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr range = 0;
  CHECK(cuMemAddressReserve(&range, 4 * kGranule, 0, 0, 0));
  CHECK(cuMemCreate(&handle, kGranule, &memory, 0));
  const CUdeviceptr mapped = range + kGranule;
  CHECK(cuMemMap(mapped, kGranule, 0, handle, 0));
  if (mistake != "no_access") CHECK(cuMemSetAccess(mapped, kGranule, &kForFirstDevice, 1));
  if (mistake == "unmapped_since") CHECK(cuMemUnmap(mapped, kGranule));
  // The start of a sparse range, and the end of its mapped part.
  if (mistake.empty()) launch(pointers, range, mapped + kGranule);
  launch(pointers, nullptr, mistake == "unmapped" ? mapped + kGranule + 8 : mapped + 8);
  finish();
}

// MISTAKE: never_enabled or disabled.
SCENARIO(other_device) {
  CUcontext other = start(1);
  const CUdeviceptr buffer = allocate();
  CUfunction pointers = start_with_pointers();
  if (is_healthy() || word(0) == "disabled") CHECK(cuCtxEnablePeerAccess(other, 0));
  if (!is_healthy() && word(0) == "disabled") CHECK(cuCtxDisablePeerAccess(other));
  launch(pointers, pinned_ints(1), buffer);
  finish();
}

SCENARIO(rejected_in_capture) {
  start();
  CUfunction nothing = function(load(), "nothing");
  CUstream stream = create_stream();
  CUgraph graph = nullptr;
  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
  tell("result", cuLaunchKernel(nothing, 1, 1, 70000, 1, 1, 1, 0, stream, nullptr, nullptr));
  cuStreamEndCapture(stream, &graph);
}
