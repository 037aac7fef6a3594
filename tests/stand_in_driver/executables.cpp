// Executable graphs: their updates and their launches.

#include <algorithm>
#include <set>

#include "tests/stand_in_driver/graphs.h"

namespace stand_in {
namespace {

struct Executable {
  Graph* graph = nullptr;
  uint64_t launched = 0;
  std::shared_ptr<uint64_t> finished = std::make_shared<uint64_t>();
};

Executable& executable_at(CUgraphExec handle) {
  return Handles<Executable>::all().at(handle, CUDA_ERROR_INVALID_VALUE);
}

// A child graph's nodes come after those of the graph itself.
void give_ids(Graph& graph, uint64_t& next) {
  for (Node* node : graph.nodes) node->id = next++;
  for (Node* node : graph.nodes) {
    if (node->child != nullptr) give_ids(*node->child, next);
  }
}

void instantiate(CUgraphExec* handle, CUgraph graph) {
  Graph& original = Handles<Graph>::all().at(graph, CUDA_ERROR_INVALID_VALUE);
  const bool has_conditional = std::ranges::any_of(original.nodes, [](const Node* node) {
    return node->task.type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
  });
  require(!has_conditional || original.executables.use_count() == 1, CUDA_ERROR_NOT_SUPPORTED);
  Graph& copy = clone_of(original);
  copy.executables = original.executables;
  uint64_t next = 1;
  give_ids(copy, next);
  *handle = reinterpret_cast<CUgraphExec>(&Handles<Executable>::all().create({&copy}));
}

Node* copy_in(Graph& graph, CUgraphNode original) {
  for (Node* node : graph.nodes) {
    if (node->original == reinterpret_cast<Node*>(original)) return node;
    Node* inner = node->child != nullptr ? copy_in(*node->child, original) : nullptr;
    if (inner != nullptr) return inner;
  }
  return nullptr;
}

Node& copy_of(CUgraphExec executable, CUgraphNode original) {
  Node* node = copy_in(*executable_at(executable).graph, original);
  require(node != nullptr);
  return *node;
}

void set_task(CUgraphExec executable, CUgraphNode original, Task task) {
  Node& node = copy_of(executable, original);
  require(node.task.type == task.type);
  task.attributes = node.task.attributes;
  node.task = std::move(task);
}

std::vector<Node*> sinks_in(const Graph& graph) {
  std::vector<Node*> sinks = graph.nodes;
  for (const Node* node : graph.nodes) {
    for (Node* dependency : node->dependencies) std::erase(sinks, dependency);
  }
  return sinks;
}

void pair_up(const std::vector<Node*>& own, const std::vector<Node*>& theirs,
             std::map<Node*, Node*>& pairs) {
  constexpr CUresult kFailure = CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
  require(own.size() == theirs.size(), kFailure);
  for (size_t i = 0; i < own.size(); ++i) {
    const auto [pair, is_new] = pairs.emplace(own[i], theirs[i]);
    require(pair->second == theirs[i] && own[i]->task.type == theirs[i]->task.type, kFailure);
    if (!is_new) continue;
    pair_up(own[i]->dependencies, theirs[i]->dependencies, pairs);
    if (own[i]->child != nullptr) {
      pair_up(sinks_in(*own[i]->child), sinks_in(*theirs[i]->child), pairs);
    }
  }
}

void update(const Graph& graph, CUgraph from) {
  std::map<Node*, Node*> pairs;
  pair_up(sinks_in(graph), sinks_in(Handles<Graph>::all().at(from)), pairs);
  for (const auto& [own, theirs] : pairs) own->task = theirs->task;
}

// The branch that was made last runs first, so that nothing can count on the order of creation.
void run_nodes(const std::vector<Node*>& nodes, Queue& queue, uint32_t correlation,
               std::set<const Node*>& queued) {
  for (auto last = nodes.rbegin(); last != nodes.rend(); ++last) {
    const Node& node = **last;
    if (!queued.insert(&node).second) continue;
    run_nodes(node.dependencies, queue, correlation, queued);
    if (node.child != nullptr) {
      const bool is_body = node.task.type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
      run_nodes(node.child->nodes, queue, is_body ? 0 : correlation, queued);
    } else if (node.enabled) {
      enqueue_node(queue, node.task, {.correlation = correlation, .node = node.id});
    }
  }
}

void launch_graph(CUgraphExec handle, CUstream stream) {
  Queue& queue = queue_of(stream);
  Executable& executable = executable_at(handle);
  // That invalidates a capture.
  if (is_captured(queue)) wait_for(queue);
  enqueue(queue, [turn = executable.launched, finished = executable.finished] {
    return *finished == turn;
  });
  ++executable.launched;
  std::set<const Node*> queued;
  run_nodes(executable.graph->nodes, queue, Call::current().correlation(), queued);
  enqueue(queue, [finished = executable.finished] { return ++*finished != 0; });
}

}  // namespace
}  // namespace stand_in

using namespace stand_in;

ENTRY(cuGraphInstantiateWithFlags, , 11040, 3,
      [](CUgraphExec* executable, CUgraph graph, auto) { instantiate(executable, graph); });
TWINS(cuGraphInstantiateWithParams, , _ptsz, 12000, 3,
      [](CUgraphExec* executable, CUgraph graph, auto*) { instantiate(executable, graph); });
ENTRY(cuGraphExecDestroy, , 10000, 1, [](CUgraphExec handle) {
  destroy(*executable_at(handle).graph);
  Handles<Executable>::all().destroy(executable_at(handle));
});
TWINS(cuGraphLaunch, , _ptsz, 10000, 2, launch_graph);

ENTRY(cuGraphExecUpdate, _v2, 12000, 3, [](CUgraphExec executable, CUgraph from, auto*) {
  update(*executable_at(executable).graph, from);
});
ENTRY(cuGraphExecChildGraphNodeSetParams, , 11010, 3, [](auto executable, auto node, CUgraph from) {
  require(copy_of(executable, node).child != nullptr);
  update(*copy_of(executable, node).child, from);
});
ENTRY(cuGraphNodeSetEnabled, , 11060, 3, [](auto executable, auto node, unsigned enabled) {
  require(copy_of(executable, node).task.type <= CU_GRAPH_NODE_TYPE_MEMSET);
  copy_of(executable, node).enabled = enabled != 0;
});
ENTRY(cuGraphExecNodeSetParams, , 12020, 3,
      [](auto executable, auto node, auto* p) { set_task(executable, node, task_of(*p)); });
ENTRY(cuGraphExecKernelNodeSetParams, _v2, 12000, 3,
      [](auto executable, auto node, auto* p) { set_task(executable, node, kernel_task(*p)); });
ENTRY(cuGraphExecMemcpyNodeSetParams, , 10020, 4,
      [](auto executable, auto node, auto* p, auto) { set_task(executable, node, copy_task(*p)); });
ENTRY(cuGraphExecMemsetNodeSetParams, , 10020, 4, [](auto executable, auto node, auto* p, auto) {
  set_task(executable, node, memset_task(*p));
});
ENTRY(cuGraphExecHostNodeSetParams, , 10020, 3,
      [](auto executable, auto node, auto* p) { set_task(executable, node, host_task(*p)); });
