// Graphs and their nodes. A stream is given the same tasks, which a capture makes nodes of.
#pragma once

#include "tests/stand_in_driver/state.h"

namespace stand_in {

struct Node;

struct Graph {
  // In the order of their creation.
  std::vector<Node*> nodes;
  // Each executable that was made of it shares this.
  std::shared_ptr<bool> executables = std::make_shared<bool>();
};

// What a node does. An update replaces all of it.
struct Task {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  Work work;
  // With no arguments: those are in `bank`.
  CUDA_KERNEL_NODE_PARAMS kernel{};
  std::string bank;
  std::map<CUlaunchAttributeID, CUlaunchAttributeValue> attributes;
  CUDA_MEMCPY3D copy{};
  CUDA_MEMSET_NODE_PARAMS memset{};
  CUDA_HOST_NODE_PARAMS host{};
  CUevent event = nullptr;
};

struct Node {
  Task task;
  std::vector<Node*> dependencies;
  // Of a child graph node, or the body of a conditional one.
  Graph* child = nullptr;
  // In an executable graph: the node that it is a copy of, and CUPTI's id.
  const Node* original = nullptr;
  uint64_t id = 0;
  bool enabled = true;
  // What cuGraphKernelNodeGetParams has handed out.
  std::vector<void*> slots;
};

// graphs.cpp
Node& add_node(Graph& graph, std::vector<Node*> dependencies, Task task);
Graph& clone_of(const Graph& graph);
void destroy(Graph& graph);
Task kernel_task(const CUDA_KERNEL_NODE_PARAMS& params);
Task task_of(const CUgraphNodeParams& params);

// launches.cpp
Task kernel_task(const CUlaunchConfig& config, Context& context, CUfunction handle, void** slots,
                 void** extra);

// transfers.cpp
Task copy_task(const CUDA_MEMCPY3D& copy);
Task memset_task(const CUDA_MEMSET_NODE_PARAMS& p);

// streams.cpp
Task host_task(const CUDA_HOST_NODE_PARAMS& host);
// It adds a node to the graph instead, if the stream is being captured.
void enqueue(Queue& queue, Task task);
bool is_captured(const Queue& queue);
// For the nodes of a graph that is being launched.
void enqueue_node(Queue& queue, const Task& task, const KernelRun& origin);

}  // namespace stand_in
