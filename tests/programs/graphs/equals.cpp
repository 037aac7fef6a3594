// Scenarios that do the same work one launch at a time and in graphs.

#include <array>
#include <utility>

#include "caching_allocator.h"
#include "graph.h"

namespace {

constexpr int kSteps = 3;
constexpr int kCount = 4;
constexpr long kBytes = 512;

CUfunction load_multiply() {
  start();
  return function(load("contents/contents.cubin"), "multiply");
}

// Each step fills a buffer of its own, which two branches of two launches then read.
struct Branches {
  Branches() {
    for (CUdeviceptr& buffer : of_step) buffer = allocate(kBytes);
    CHECK(cuMemsetD32(in, 1, kBytes / sizeof(int)));
    CHECK(cuCtxSynchronize());
  }

  // Calls `use` with the kernel and the arguments of one of a step's five launches.
  template <class Use>
  auto with_launch(int step, size_t index, const Use& use) const {
    const std::array<CUdeviceptr, 5> to = {of_step[step], left, right, left, right};
    const std::array<CUdeviceptr, 5> from = {in, of_step[step], of_step[step], left, right};
    const std::array<int, 5> by = {step + 2, 3, 5, 7, 7};
    return use(multiply, to[index], from[index], kCount, by[index]);
  }

  void launch_step(int step, CUstream main, CUstream side) const {
    for (size_t i = 0; i < 5; ++i) {
      with_launch(step, i,
                  [&](auto... all) { launch_on(i % 2 == 0 && i > 0 ? side : main, all...); });
      if (i == 0) order(main, side);
    }
    order(side, main);
  }

  void order(CUstream first, CUstream second) const {
    if (first == second) return;
    CHECK(cuEventRecord(event, first));
    CHECK(cuStreamWaitEvent(second, event, 0));
  }

  // The nodes by their launches' indices. The right branch is made first, and whole.
  Nodes build(CUgraph graph) const {
    Nodes nodes(5);
    for (const size_t i : {0, 2, 4, 1, 3}) {
      const Nodes after = i == 0 ? Nodes() : Nodes{nodes[i < 3 ? 0 : i - 2]};
      nodes[i] = with_launch(0, i, [&](auto... all) { return add_kernel(graph, after, all...); });
    }
    return nodes;
  }

  CUfunction multiply = load_multiply();
  CUdeviceptr in = allocate(kBytes);
  CUdeviceptr left = allocate(kBytes);
  CUdeviceptr right = allocate(kBytes);
  std::array<CUdeviceptr, kSteps> of_step{};
  CUevent event = create_event();
};

// Hands out blocks of one segment as PyTorch does: the one that was given back last. They lie
// apart, since the end of one would else be the start of the next.
class Pool {
 public:
  CUdeviceptr take() {
    if (free_.empty()) free_.push_back(std::exchange(next_, next_ + 2 * kBytes));
    const CUdeviceptr block = free_.back();
    free_.pop_back();
    report(block, kBytes);
    return block;
  }
  void give_back(CUdeviceptr block) {
    report(block, -kBytes);
    free_.push_back(block);
  }

 private:
  static void report(CUdeviceptr block, long size) {
    c10::reportMemoryUsageToProfiler(reinterpret_cast<void*>(block), size, 0, 0, c10::kCuda);
  }

  CUdeviceptr next_ = allocate(32 * kBytes);
  std::vector<CUdeviceptr> free_;
};

}  // namespace

// HOW: `eager`, `forked`, `captured`, `built`, or `stale`, which updates only one of two readers.
SCENARIO(branches) {
  const Branches work;
  CUstream main = create_stream();
  CUstream side = create_stream();
  CUgraph built = create_graph();
  const bool by_hand = word(0) == "built" || word(0) == "stale";
  const Nodes nodes = by_hand ? work.build(built) : Nodes();
  CUgraphExec graph = by_hand ? instantiate(built) : nullptr;
  for (int step = 0; step < kSteps; ++step) {
    if (word(0) == "eager") work.launch_step(step, nullptr, nullptr);
    if (word(0) == "forked") work.launch_step(step, main, side);
    if (word(0) == "captured") {
      CUgraph captured = capture(main, [&] { work.launch_step(step, main, side); });
      if (graph == nullptr) graph = instantiate(captured);
      CHECK(try_update(graph, captured));
      CHECK(cuGraphDestroy(captured));
    }
    for (size_t i = 0; by_hand && i < (word(0) == "stale" ? 2 : 3); ++i) {
      CHECK(
          work.with_launch(step, i, [&](auto... all) { return try_set(graph, nodes[i], all...); }));
    }
    if (graph != nullptr) CHECK(cuGraphLaunch(graph, CU_STREAM_PER_THREAD));
  }
  tell("left", download(work.left));
  tell("right", download(work.right));
}

// HOW [MISTAKE]: `eager` or `graph` steps, after one to warm up, that make tensors and give them
// back. With `swapped` a step reads the wrong one of them. With `rebound` it hands its result to
// the next step by name, which a replay does not repeat.
SCENARIO(pool) {
  CUfunction multiply = load_multiply();
  CUstream stream = create_stream();
  Pool ordinary;
  Pool of_graph;
  const CUdeviceptr total = ordinary.take();
  CUdeviceptr in = ordinary.take();
  CUdeviceptr workspace = ordinary.take();
  CHECK(cuMemsetD32Async(in, 1, kBytes / sizeof(int), stream));
  const auto step = [&](Pool& pool) {
    const CUdeviceptr first = pool.take();
    const CUdeviceptr second = pool.take();
    launch_on(stream, multiply, workspace, in, kCount, 2);
    launch_on(stream, multiply, first, workspace, kCount, 3);
    launch_on(stream, multiply, second, first, kCount, 5);
    const CUdeviceptr out = pool.take();
    launch_on(stream, multiply, out, word(1) == "swapped" && &pool == &of_graph ? first : second,
              kCount, 7);
    pool.give_back(first);
    pool.give_back(second);
    if (word(1) == "rebound") in = out;
    return out;
  };
  CUdeviceptr out = step(ordinary);
  CUgraphExec graph = nullptr;
  if (word(0) == "graph") {
    graph = instantiate(capture(stream, [&] {
      workspace = of_graph.take();
      out = step(of_graph);
    }));
  }
  for (int i = 0; i < kSteps; ++i) {
    if (graph != nullptr) CHECK(cuGraphLaunch(graph, stream));
    if (graph == nullptr) out = step(ordinary);
    launch_on(stream, multiply, total, out, kCount, 1);
  }
  tell("total", download(total));
}

// HOW: `eager` or `graph` steps that allocate in stream order. The eager launches may overlap,
// which a graph would say with an edge.
SCENARIO(stream_order) {
  start();
  CUfunction pointers = function(load(), "pointers");
  CUstream stream = create_stream();
  const auto step = [&] {
    CUdeviceptr scratch = 0;
    CHECK(cuMemAllocAsync(&scratch, kBytes, stream));
    CUlaunchAttribute overlap{CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    overlap.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, stream, &overlap, word(0) == "eager"};
    void* slots[] = {&scratch, &scratch};
    CHECK(cuLaunchKernelEx(&config, pointers, slots, nullptr));
  };
  CUgraphExec graph = nullptr;
  if (word(0) == "graph") {
    graph = instantiate(capture(stream, step), CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
  }
  for (int i = 0; i < kSteps; ++i) graph != nullptr ? CHECK(cuGraphLaunch(graph, stream)) : step();
  CHECK(cuCtxSynchronize());
}
