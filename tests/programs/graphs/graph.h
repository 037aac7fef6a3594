// The driver calls that the scenarios of graphs share.
#pragma once

#include <type_traits>
#include <vector>

#include "gpu.h"

using Nodes = std::vector<CUgraphNode>;

// Calls `use` with the parameters of a node of one thread. A CUkernel has a field of its own.
template <class Use, class Handle, class... Arguments>
CUresult with_params(const Use& use, Handle kernel, Arguments... arguments) {
  void* slots[] = {&arguments..., nullptr};
  CUDA_KERNEL_NODE_PARAMS params{nullptr, 1, 1, 1, 1, 1, 1, 0, slots};
  if constexpr (std::is_same_v<Handle, CUkernel>) {
    params.kern = kernel;
  } else {
    params.func = kernel;
  }
  return use(params);
}

template <class... Arguments>
CUgraphNode add_kernel(CUgraph graph, const Nodes& after, Arguments... arguments) {
  CUgraphNode node = nullptr;
  const auto add = [&](const CUDA_KERNEL_NODE_PARAMS& params) {
    return cuGraphAddKernelNode(&node, graph, after.data(), after.size(), &params);
  };
  CHECK(with_params(add, arguments...));
  return node;
}

template <class... Arguments>
CUresult try_set(CUgraphExec graph, CUgraphNode node, Arguments... arguments) {
  return with_params(
      [&](const auto& params) { return cuGraphExecKernelNodeSetParams(graph, node, &params); },
      arguments...);
}

inline CUgraphNode add_child(CUgraph graph, const Nodes& after, CUgraph child) {
  CUgraphNode node = nullptr;
  CHECK(cuGraphAddChildGraphNode(&node, graph, after.data(), after.size(), child));
  return node;
}

inline CUgraph create_graph() {
  CUgraph graph = nullptr;
  CHECK(cuGraphCreate(&graph, 0));
  return graph;
}

inline CUgraphExec instantiate(CUgraph graph, unsigned long long flags = 0) {
  CUgraphExec executable = nullptr;
  CHECK(cuGraphInstantiate(&executable, graph, flags));
  return executable;
}

inline CUresult try_update(CUgraphExec graph, CUgraph from) {
  CUgraphExecUpdateResultInfo failure{};
  return cuGraphExecUpdate(graph, from, &failure);
}

template <class Body>
CUgraph capture(CUstream stream, const Body& body) {
  CUgraph graph = nullptr;
  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
  body();
  CHECK(cuStreamEndCapture(stream, &graph));
  return graph;
}

inline CUevent create_event() {
  CUevent event = nullptr;
  CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  return event;
}
