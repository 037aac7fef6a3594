// The calls that build graphs, and those that tell what is in one.

#include "tests/stand_in_driver/graphs.h"

#include <algorithm>

namespace stand_in {
namespace {

Graph& graph_at(CUgraph handle) {
  return Handles<Graph>::all().at(handle, CUDA_ERROR_INVALID_VALUE);
}

Node& node_at(CUgraphNode handle) {
  return Handles<Node>::all().at(handle, CUDA_ERROR_INVALID_VALUE);
}

Node& node_at(CUgraphNode handle, CUgraphNodeType type) {
  require(node_at(handle).task.type == type);
  return node_at(handle);
}

Node& add(CUgraphNode* added, CUgraph graph, const CUgraphNode* after, size_t count, Task task) {
  std::vector<Node*> dependencies;
  for (CUgraphNode handle : std::span(after, count)) dependencies.push_back(&node_at(handle));
  Node& node = add_node(graph_at(graph), std::move(dependencies), std::move(task));
  *added = reinterpret_cast<CUgraphNode>(&node);
  return node;
}

void add_any(CUgraphNode* added, CUgraph graph, const CUgraphNode* after, const CUgraphEdgeData*,
             size_t count, CUgraphNodeParams* params) {
  Node& node = add(added, graph, after, count, task_of(*params));
  if (params->type == CU_GRAPH_NODE_TYPE_GRAPH) {
    node.child = &clone_of(graph_at(params->graph.graph));
  } else if (params->type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
    node.child = &Handles<Graph>::all().create({});
    params->conditional.phGraph_out = reinterpret_cast<CUgraph*>(&node.child);
  }
}

void list(const std::vector<Node*>& all, CUgraphNode* nodes, size_t* count) {
  for (size_t i = 0; nodes != nullptr && i < *count; ++i) {
    nodes[i] = i < all.size() ? reinterpret_cast<CUgraphNode>(all[i]) : nullptr;
  }
  *count = nodes != nullptr ? std::min(*count, all.size()) : all.size();
}

}  // namespace

Node& add_node(Graph& graph, std::vector<Node*> dependencies, Task task) {
  Node& node = Handles<Node>::all().create({std::move(task), std::move(dependencies)});
  graph.nodes.push_back(&node);
  return node;
}

Graph& clone_of(const Graph& graph) {
  Graph& clone = Handles<Graph>::all().create({});
  std::map<const Node*, Node*> copies;
  for (const Node* node : graph.nodes) {
    Node& copy = add_node(clone, node->dependencies, node->task);
    if (node->child != nullptr) copy.child = &clone_of(*node->child);
    copy.original = node;
    copies[node] = &copy;
  }
  for (Node* copy : clone.nodes) {
    for (Node*& dependency : copy->dependencies) dependency = copies.at(dependency);
  }
  return clone;
}

void destroy(Graph& graph) {
  for (Node* node : graph.nodes) {
    if (node->child != nullptr) destroy(*node->child);
    Handles<Node>::all().destroy(*node);
  }
  Handles<Graph>::all().destroy(graph);
}

Task kernel_task(const CUDA_KERNEL_NODE_PARAMS& p) {
  // Unlike a launch, a node takes no CUkernel in place of a function.
  if (p.func != nullptr) Handles<Function>::all().at(p.func);
  return kernel_task(
      {p.gridDimX, p.gridDimY, p.gridDimZ, p.blockDimX, p.blockDimY, p.blockDimZ, p.sharedMemBytes},
      current_context(), p.func != nullptr ? p.func : reinterpret_cast<CUfunction>(p.kern),
      p.kernelParams, p.extra);
}

Task task_of(const CUgraphNodeParams& params) {
  if (params.type == CU_GRAPH_NODE_TYPE_KERNEL) {
    return kernel_task(reinterpret_cast<const CUDA_KERNEL_NODE_PARAMS&>(params.kernel));
  }
  require(params.type == CU_GRAPH_NODE_TYPE_GRAPH || params.type == CU_GRAPH_NODE_TYPE_CONDITIONAL,
          CUDA_ERROR_NOT_SUPPORTED);
  return {params.type};
}

}  // namespace stand_in

using namespace stand_in;

ENTRY(cuGraphCreate, , 10000, 2, [](CUgraph* graph, unsigned) {
  *graph = reinterpret_cast<CUgraph>(&Handles<Graph>::all().create({}));
});
ENTRY(cuGraphClone, , 10000, 2, [](CUgraph* clone, CUgraph graph) {
  *clone = reinterpret_cast<CUgraph>(&clone_of(graph_at(graph)));
});
ENTRY(cuGraphDestroy, , 10000, 1, [](CUgraph graph) { destroy(graph_at(graph)); });

ENTRY(cuGraphAddNode, _v2, 12030, 6, add_any);
ENTRY(cuGraphAddKernelNode, _v2, 12000, 5,
      [](auto* node, auto graph, auto* after, auto n, auto* p) {
        add(node, graph, after, n, kernel_task(*p));
      });
ENTRY(cuGraphAddMemcpyNode, , 10000, 6,
      [](auto* node, auto graph, auto* after, auto n, auto* p, auto) {
        add(node, graph, after, n, copy_task(*p));
      });
ENTRY(cuGraphAddMemsetNode, , 10000, 6,
      [](auto* node, auto graph, auto* after, auto n, auto* p, auto) {
        add(node, graph, after, n, memset_task(*p));
      });
ENTRY(cuGraphAddHostNode, , 10000, 5, [](auto* node, auto graph, auto* after, auto n, auto* p) {
  add(node, graph, after, n, host_task(*p));
});
ENTRY(cuGraphAddEmptyNode, , 10000, 4, [](auto... arguments) { add(arguments..., {}); });
ENTRY(cuGraphAddEventRecordNode, , 11010, 5,
      [](auto* node, auto graph, auto* after, auto n, auto event) {
        add(node, graph, after, n, {.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD, .event = event});
      });
ENTRY(cuGraphAddEventWaitNode, , 11010, 5,
      [](auto* node, auto graph, auto* after, auto n, auto event) {
        add(node, graph, after, n, {.type = CU_GRAPH_NODE_TYPE_WAIT_EVENT, .event = event});
      });
ENTRY(cuGraphAddChildGraphNode, , 10000, 5,
      [](auto* node, auto graph, auto* after, auto n, auto child) {
        add(node, graph, after, n, {CU_GRAPH_NODE_TYPE_GRAPH}).child = &clone_of(graph_at(child));
      });
// The body of a conditional node runs once.
ENTRY(cuGraphConditionalHandleCreate, , 12030, 5, [](auto* handle, auto...) { *handle = 1; });

ENTRY(cuGraphAddDependencies, _v2, 12030, 5,
      [](CUgraph, auto* from, auto* to, auto*, size_t count) {
        for (size_t i = 0; i < count; ++i) node_at(to[i]).dependencies.push_back(&node_at(from[i]));
      });

ENTRY(cuGraphKernelNodeSetParams, _v2, 12000, 2, [](CUgraphNode handle, auto* params) {
  Task& task = node_at(handle, CU_GRAPH_NODE_TYPE_KERNEL).task;
  Task changed = kernel_task(*params);
  changed.attributes = task.attributes;
  task = std::move(changed);
});
ENTRY(cuGraphKernelNodeSetAttribute, , 11000, 3, [](CUgraphNode node, auto id, auto* value) {
  node_at(node, CU_GRAPH_NODE_TYPE_KERNEL).task.attributes[id] = *value;
});

ENTRY(cuGraphGetNodes, , 10000, 3,
      [](CUgraph graph, auto* nodes, size_t* count) { list(graph_at(graph).nodes, nodes, count); });
ENTRY(cuGraphNodeGetDependencies, _v2, 12030, 4,
      [](CUgraphNode node, auto* nodes, auto*, size_t* count) {
        list(node_at(node).dependencies, nodes, count);
      });
ENTRY(cuGraphNodeGetDependencies, , 10000, 3, [](CUgraphNode node, auto* nodes, size_t* count) {
  list(node_at(node).dependencies, nodes, count);
});
ENTRY(cuGraphNodeGetType, , 10000, 2,
      [](CUgraphNode node, CUgraphNodeType* type) { *type = node_at(node).task.type; });
ENTRY(cuGraphChildGraphNodeGetGraph, , 10000, 2, [](CUgraphNode node, CUgraph* graph) {
  *graph = reinterpret_cast<CUgraph>(node_at(node, CU_GRAPH_NODE_TYPE_GRAPH).child);
});
ENTRY(cuGraphKernelNodeGetParams, _v2, 12000, 2, [](CUgraphNode handle, auto* params) {
  Node& node = node_at(handle, CU_GRAPH_NODE_TYPE_KERNEL);
  *params = node.task.kernel;
  node.slots.clear();
  for (const auto& parameter : Handles<Function>::all().at(params->func).parameters) {
    node.slots.push_back(&node.task.bank[parameter.offset]);
  }
  params->kernelParams = node.slots.data();
});
ENTRY(cuGraphKernelNodeGetAttribute, , 11000, 3, [](CUgraphNode node, auto id, auto* value) {
  *value = node_at(node, CU_GRAPH_NODE_TYPE_KERNEL).task.attributes[id];
});
ENTRY(cuGraphMemcpyNodeGetParams, , 10000, 2, [](CUgraphNode node, auto* params) {
  *params = node_at(node, CU_GRAPH_NODE_TYPE_MEMCPY).task.copy;
});
ENTRY(cuGraphMemsetNodeGetParams, , 10000, 2, [](CUgraphNode node, auto* params) {
  *params = node_at(node, CU_GRAPH_NODE_TYPE_MEMSET).task.memset;
});
ENTRY(cuGraphHostNodeGetParams, , 10000, 2, [](CUgraphNode node, auto* params) {
  *params = node_at(node, CU_GRAPH_NODE_TYPE_HOST).task.host;
});
ENTRY(cuGraphEventRecordNodeGetEvent, , 11010, 2, [](CUgraphNode node, CUevent* event) {
  *event = node_at(node, CU_GRAPH_NODE_TYPE_EVENT_RECORD).task.event;
});
ENTRY(cuGraphEventWaitNodeGetEvent, , 11010, 2, [](CUgraphNode node, CUevent* event) {
  *event = node_at(node, CU_GRAPH_NODE_TYPE_WAIT_EVENT).task.event;
});
