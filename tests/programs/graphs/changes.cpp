// Scenarios of graphs that are built, changed and launched in every way.

#include <atomic>
#include <cstring>
#include <thread>

#include "graph.h"

namespace {

constexpr int kSlots = 8;

// Its nodes store numbers in slots, which show what a launch has really run.
struct Stores {
  Stores() { tell("slots", address_of(slots)); }

  CUgraphNode add(CUgraph graph, const Nodes& after, int slot, int value) const {
    return add_kernel(graph, after, store, slots + slot, value);
  }

  // Tells the slots as the digits of one number.
  void launch(CUgraphExec graph, const char* name) const {
    std::memset(slots, 0, kSlots * sizeof(int));
    CHECK(cuGraphLaunch(graph, stream));
    CHECK(cuStreamSynchronize(stream));
    long long digits = 0;
    for (int slot = kSlots; slot-- > 0;) digits = digits * 10 + slots[slot];
    tell(name, digits);
  }

  CUcontext context = start();
  // The runtime passes such handles, where a node's query gives the function.
  CUlibrary library = load_library();
  CUfunction to_launch = kernel(library, "store");
  CUkernel store = reinterpret_cast<CUkernel>(to_launch);
  int* slots = pinned_ints(kSlots);
  CUstream stream = create_stream();
};

void change_nodes(const Stores& s) {
  CUgraph graph = create_graph();
  CUgraphNode a = s.add(graph, {}, 0, 1);
  CUgraphNode b = s.add(graph, {}, 1, 2);
  CUgraphNode last = s.add(graph, {a, b}, 2, 3);
  CUgraphExec executable = instantiate(graph);
  s.launch(executable, "built");

  CHECK(try_set(executable, b, s.store, s.slots + 3, 4));
  s.launch(executable, "set");
  CHECK(try_set(executable, s.add(create_graph(), {}, 0, 9), s.store, s.slots, 9) == CUDA_SUCCESS);
  CHECK(try_update(executable, create_graph()) == CUDA_SUCCESS);
  CHECK(with_params([&](const auto& params) { return cuGraphKernelNodeSetParams(a, &params); },
                    s.store, s.slots, 5));
  s.launch(executable, "unchanged");

  const auto set_generically = [&](const CUDA_KERNEL_NODE_PARAMS& kernel) {
    CUgraphNodeParams params{CU_GRAPH_NODE_TYPE_KERNEL};
    std::memcpy(&params.kernel, &kernel, sizeof kernel);
    return cuGraphExecNodeSetParams(executable, last, &params);
  };
  CHECK(with_params(set_generically, s.store, s.slots + 2, 6));
  CHECK(cuGraphNodeSetEnabled(executable, a, 0));
  s.launch(executable, "disabled");

  // The edges pair its nodes with the old ones, not the order in which they were made.
  CUgraph other = create_graph();
  CUgraphNode for_b = s.add(other, {}, 1, 7);
  s.add(other, {s.add(other, {}, 0, 8), for_b}, 2, 9);
  CHECK(try_update(executable, other));
  s.launch(executable, "updated");
  CHECK(cuGraphNodeSetEnabled(executable, a, 1));
  s.launch(executable, "enabled");

  CUgraph clone = nullptr;
  CHECK(cuGraphClone(&clone, graph));
  CHECK(cuGraphExecDestroy(executable));
  CHECK(cuGraphDestroy(graph));
  CUgraphNode first = s.add(clone, {}, 4, 1);
  size_t count = 1;
  CHECK(cuGraphGetNodes(clone, &a, &count));
  CHECK(cuGraphAddDependencies(clone, &first, &a, nullptr, 1));
  CUDA_GRAPH_INSTANTIATE_PARAMS how{};
  CHECK(cuGraphInstantiateWithParams(&executable, clone, &how));
  CHECK(cuGraphDestroy(clone));
  s.launch(executable, "cloned");
}

void change_children(const Stores& s) {
  const auto chain = [&](int value) {
    return capture(s.stream, [&] {
      launch_on(s.stream, s.to_launch, s.slots + 1, value);
      launch_on(s.stream, s.to_launch, s.slots + 2, value + 1);
    });
  };
  CUgraph graph = create_graph();
  CUgraphNode child = add_child(graph, {s.add(graph, {}, 0, 1)}, chain(2));
  s.add(graph, {child}, 3, 4);
  CUgraphExec executable = instantiate(graph);
  s.launch(executable, "nested");
  CHECK(cuGraphExecChildGraphNodeSetParams(executable, child, chain(5)));
  s.launch(executable, "child_set");

  CUgraph embedded = nullptr;
  CUgraphNode inner = nullptr;
  size_t count = 1;
  CHECK(cuGraphChildGraphNodeGetGraph(child, &embedded));
  CHECK(cuGraphGetNodes(embedded, &inner, &count));
  CHECK(try_set(executable, inner, s.store, s.slots + 1, 9));
  s.launch(executable, "inner_set");

  CUgraph outer = create_graph();
  add_child(outer, {add_child(outer, {}, create_graph())}, graph);
  s.launch(instantiate(outer), "twice_nested");
}

// Such a graph can have only one executable at a time.
CUgraphExec with_conditional(const Stores& s) {
  CUgraph graph = create_graph();
  CUgraphNodeParams params{CU_GRAPH_NODE_TYPE_CONDITIONAL};
  params.conditional = {.type = CU_GRAPH_COND_TYPE_IF, .size = 1, .ctx = s.context};
  CHECK(cuGraphConditionalHandleCreate(&params.conditional.handle, graph, s.context, 1,
                                       CU_GRAPH_COND_ASSIGN_DEFAULT));
  CUgraphNode first = s.add(graph, {}, 0, 1);
  CUgraphNode conditional = nullptr;
  CHECK(cuGraphAddNode(&conditional, graph, &first, nullptr, 1, &params));
  CUgraphNode body = s.add(params.conditional.phGraph_out[0], {}, 1, 2);
  CUgraphExec executable = instantiate(graph);
  CHECK(try_set(executable, body, s.store, s.slots + 1, 3));
  return executable;
}

void CUDA_CB add_one(void* number) {
  ++*static_cast<int*>(number);
}

void CUDA_CB count_if_overwritten(void* numbers) {
  int* scratch = static_cast<int*>(numbers);
  if (scratch[0] != 1) ++scratch[1];
}

}  // namespace

SCENARIO(changes) {
  const Stores stores;
  change_nodes(stores);
  change_children(stores);
}

// NODES REPLAYS [recapture]: a chain between two launches, whose kernels alternate.
SCENARIO(replays) {
  start();
  CUmodule module = load();
  CUfunction tag = function(module, "tag");
  CUfunction nothing = function(module, "nothing");
  CUstream stream = create_stream();
  const auto chain = [&] {
    for (int i = 0; i < number(0); ++i) launch_on(stream, i % 2 == 0 ? tag : nothing, i, 0);
  };
  launch_on(stream, tag, -1, 0);
  CUgraphExec graph = instantiate(capture(stream, chain));
  for (int i = 0; i < number(1); ++i) {
    if (word(2) == "recapture") CHECK(try_update(graph, capture(stream, chain)));
    CHECK(cuGraphLaunch(graph, stream));
  }
  launch_on(stream, tag, -2, 0);
  CHECK(cuStreamSynchronize(stream));
}

// WRITER: `host` uploads between two replays, `node` sets the constant between two readers, and
// `branch` does so beside them.
SCENARIO(constants) {
  start();
  CUmodule module = load();
  CUfunction read_scale = function(module, "read_scale");
  const CUdeviceptr scale = symbol(module, "scale");
  int* seen = pinned_ints(2);
  CUgraph graph = create_graph();
  Nodes last = {add_kernel(graph, {}, read_scale, seen)};
  if (word(0) != "host") {
    CUcontext context = nullptr;
    CUgraphNode writer = nullptr;
    const CUDA_MEMSET_NODE_PARAMS fill{scale, 0, 70, sizeof(int), 1, 1};
    CHECK(cuCtxGetCurrent(&context));
    CHECK(cuGraphAddMemsetNode(&writer, graph, last.data(), word(0) == "node", &fill, context));
    last.push_back(writer);
  }
  add_kernel(graph, last, read_scale, seen + 1);
  CUgraphExec executable = instantiate(graph);
  for (int i = 0; i < 2; ++i) {
    upload(scale, 10 + i);
    CHECK(cuGraphLaunch(executable, nullptr));
    CHECK(cuCtxSynchronize());
    for (int k = 0; k < 2; ++k) tell("seen." + std::to_string(2 * i + k), seen[k]);
  }
}

// WHAT: `conditional`, `device_launch`, `device_update`, or `unlaunched` for a conditional node in
// a graph that never runs.
SCENARIO(unseen) {
  const Stores s;
  CUgraph graph = create_graph();
  CUgraphNode first = s.add(graph, {}, 0, 1);
  if (word(0) == "device_update") {
    CUkernelNodeAttrValue value{};
    value.deviceUpdatableKernelNode.deviceUpdatable = 1;
    CHECK(cuGraphKernelNodeSetAttribute(first, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
                                        &value));
  }
  if (word(0) == "device_launch") instantiate(graph, CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
  if (word(0) == "unlaunched") with_conditional(s);
  s.launch(word(0) == "conditional" ? with_conditional(s) : instantiate(graph), "stored");
}

// A launch that a capture rejects, a graph launch into a capture, and a node whose buffer is freed.
SCENARIO(mistakes) {
  start();
  CUfunction pointers = function(load(), "pointers");
  CUstream stream = create_stream();
  CUdeviceptr buffers[] = {allocate(), allocate()};
  void* slots[] = {&buffers[0], &buffers[1]};
  CUgraph graph = capture(stream, [&] { launch_on(stream, pointers, buffers[0], buffers[1]); });
  CUgraphExec executable = instantiate(graph);
  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  tell("too_wide", cuLaunchKernel(pointers, 1, 1, 1, 2048, 1, 1, 0, stream, slots, nullptr));
  tell("into_capture", cuGraphLaunch(executable, stream));
  cuStreamEndCapture(stream, &graph);
  CHECK(cuGraphLaunch(executable, stream));
  CHECK(cuCtxSynchronize());
  CHECK(cuMemFree(buffers[1]));
  allocate();
  CHECK(cuGraphLaunch(executable, stream));
  CHECK(cuCtxSynchronize());
}

// [pageable]: a node of each kind that can run alone, launched before and after it is changed.
SCENARIO(every_kind) {
  CUcontext context = start();
  CUfunction multiply = function(load("contents/contents.cubin"), "multiply");
  const CUdeviceptr in = allocate(16);
  const CUdeviceptr out = allocate(16);
  static int pageable[4];
  int* results = word(0) == "pageable" ? pageable : pinned_ints(4);
  CUDA_MEMSET_NODE_PARAMS fill{in, 0, 3, sizeof(int), 4, 1};
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                     .srcDevice = out,
                     .dstMemoryType = CU_MEMORYTYPE_HOST,
                     .dstHost = results,
                     .WidthInBytes = 2 * sizeof(int),
                     .Height = 1,
                     .Depth = 1};
  CUDA_HOST_NODE_PARAMS host{add_one, results};
  CUevent started = create_event();
  CUevent done = create_event();
  CUgraph child = create_graph();
  add_kernel(child, {}, multiply, out, in, 4, 5);
  CUgraph graph = create_graph();
  Nodes n(8);
  CHECK(cuGraphAddEventWaitNode(&n[0], graph, nullptr, 0, started));
  CHECK(cuGraphAddMemsetNode(&n[1], graph, &n[0], 1, &fill, context));
  n[2] = add_child(graph, {n[1]}, child);
  n[3] = add_kernel(graph, {n[2]}, multiply, out, out, 4, 2);
  CHECK(cuGraphAddEmptyNode(&n[4], graph, &n[3], 1));
  CHECK(cuGraphAddMemcpyNode(&n[5], graph, &n[4], 1, &copy, context));
  CHECK(cuGraphAddHostNode(&n[6], graph, &n[5], 1, &host));
  CHECK(cuGraphAddEventRecordNode(&n[7], graph, &n[6], 1, done));
  CUgraphExec executable = instantiate(graph);
  CUstream beside = create_stream();
  const auto launch_and_tell = [&](const std::string& name) {
    std::memset(results, 0, 4 * sizeof(int));
    CHECK(cuEventRecord(started, beside));
    CHECK(cuGraphLaunch(executable, create_stream()));
    CHECK(cuStreamWaitEvent(beside, done, 0));
    CHECK(cuStreamSynchronize(beside));
    for (int i = 0; i < 4; ++i) tell(name + '.' + std::to_string(i), results[i]);
  };
  launch_and_tell("before");
  fill.value = 4;
  copy.dstHost = results + 2;
  host.userData = results + 3;
  CHECK(cuGraphExecMemsetNodeSetParams(executable, n[1], &fill, context));
  CHECK(cuGraphNodeSetEnabled(executable, n[3], 0));
  CHECK(cuGraphExecMemcpyNodeSetParams(executable, n[5], &copy, context));
  CHECK(cuGraphExecHostNodeSetParams(executable, n[6], &host));
  launch_and_tell("after");
  CHECK(cuGraphExecDestroy(executable));
}

// [UPDATES]: the second launch of a graph waits for the first, which its own stream holds back.
SCENARIO(two_streams) {
  start();
  CUmodule module = load();
  CUfunction store = function(module, "store");
  const CUdeviceptr out = allocate();
  CUgraph graph = create_graph();
  CUgraphNode node = add_kernel(graph, {}, store, out, 1);
  CUgraphExec executable = instantiate(graph);
  CUstream held = create_stream();
  CUstream other = create_stream();
  CHECK(cuGraphLaunch(executable, held));
  Gate gate(module, held);
  CHECK(cuGraphLaunch(executable, held));
  for (int i = 0; i < number(0, 1); ++i) CHECK(try_set(executable, node, store, out, 2));
  CHECK(cuGraphLaunch(executable, other));
  gate.open();
  tell("last", download(out));
}

// Each thread captures, updates and launches a graph of its own, and all launch a shared one.
SCENARIO(threads) {
  constexpr int kThreads = 4;
  constexpr int kRounds = 20;
  CUcontext context = start();
  CUfunction tag = function(load(), "tag");
  CUgraph built = create_graph();
  add_kernel(built, {add_kernel(built, {}, tag, -1, 0)}, tag, -1, 1);
  CUgraphExec shared = instantiate(built);
  const auto work = [&](int id, CUstream stream) {
    CHECK(cuCtxSetCurrent(context));
    CUgraphExec own = nullptr;
    for (int round = 0; round < kRounds; ++round) {
      CUgraph graph = capture(stream, [&] { launch_on(stream, tag, id, round); });
      if (own == nullptr) own = instantiate(graph);
      CHECK(try_update(own, graph));
      CHECK(cuGraphDestroy(graph));
      CHECK(cuGraphLaunch(own, stream));
      CHECK(cuGraphLaunch(shared, stream));
    }
  };
  {
    std::vector<std::jthread> workers;
    workers.reserve(kThreads);
    for (int id = 0; id < kThreads; ++id) workers.emplace_back(work, id, create_stream());
  }
  CHECK(cuCtxSynchronize());
}

// STREAM: a graph stores a number and checks it at its end, while another thread stores others.
// That thread uses the `same` stream, or the `legacy` one, which is in order with it.
SCENARIO(one_piece) {
  constexpr int kRounds = 100;
  constexpr int kNodes = 8;
  CUcontext context = start();
  CUmodule module = load();
  CUfunction store = function(module, "store");
  int* scratch = pinned_ints(2);
  scratch[1] = 0;
  CUgraph graph = create_graph();
  CUgraphNode last = add_kernel(graph, {}, store, scratch, 1);
  for (int i = 0; i < kNodes; ++i) last = add_kernel(graph, {last}, function(module, "tag"), i, 0);
  const CUDA_HOST_NODE_PARAMS check{count_if_overwritten, scratch};
  CUgraphNode checker = nullptr;
  CHECK(cuGraphAddHostNode(&checker, graph, &last, 1, &check));
  CUgraph other = create_graph();
  add_kernel(other, {}, store, scratch, 2);
  CUgraphExec executables[] = {instantiate(graph), instantiate(other)};
  CUstream stream = create_stream(CU_STREAM_DEFAULT);
  CUstream beside = word(0) == "same" ? stream : nullptr;

  std::atomic<bool> has_begun = false;
  std::atomic<bool> is_done = false;
  std::thread overwriter([&] {
    CHECK(cuCtxSetCurrent(context));
    for (int i = 0; i < 10 * kRounds && !is_done; ++i) {
      CHECK(cuGraphLaunch(executables[1], beside));
      launch_on(beside, store, scratch, 3);
      CHECK(cuMemsetD32Async(address_of(scratch), 4, 1, beside));
      has_begun = true;
    }
  });
  while (!has_begun) std::this_thread::yield();
  for (int i = 0; i < kRounds; ++i) {
    CHECK(cuGraphLaunch(executables[0], stream));
    std::this_thread::yield();
  }
  is_done = true;
  overwriter.join();
  CHECK(cuCtxSynchronize());
  tell("overwritten", scratch[1]);
}

// WHAT a graph's node can no longer do in a stream: its kernel is `unloaded`, or it fills memory of
// another `device`. Only the stand-in lets the first pass.
SCENARIO(not_alone) {
  CUcontext other = start(word(0) == "device" ? 1 : 0);
  const CUdeviceptr out = allocate();
  start();
  CUgraph graph = create_graph();
  CUmodule module = load();
  add_kernel(graph, {}, function(module, "tag"), 1, 2);
  const CUDA_MEMSET_NODE_PARAMS fill{out, 0, 7, sizeof(int), 1, 1};
  CUgraphNode node = nullptr;
  CHECK(cuGraphAddMemsetNode(&node, graph, nullptr, 0, &fill, other));
  CUgraphExec executable = instantiate(graph);
  if (word(0) == "unloaded") {
    CHECK(cuModuleUnload(module));
    launch(function(load(), "nothing"));
  }
  CHECK(cuGraphLaunch(executable, nullptr));
  tell("filled", download(out));
}

// A graph is launched, and destroyed after its context.
SCENARIO(outlives_context) {
  start();
  CUgraph graph = create_graph();
  add_kernel(graph, {}, function(load(), "tag"), 1, 2);
  CUgraphExec executable = instantiate(graph);
  CHECK(cuGraphLaunch(executable, nullptr));
  CHECK(cuDevicePrimaryCtxReset(0));
  cuGraphExecDestroy(executable);
}
