#include "interposer/graphs/graph_reading.h"

#include <algorithm>
#include <queue>

namespace cudatap {
namespace {

static_assert(static_cast<int>(NodeKind::conditional) == CU_GRAPH_NODE_TYPE_CONDITIONAL);

std::vector<uint32_t> sinks_of(const std::vector<ListedNode>& listed) {
  std::vector<bool> is_awaited(listed.size());
  for (const ListedNode& node : listed) {
    for (const uint32_t dependency : node.dependencies) is_awaited[dependency] = true;
  }
  std::vector<uint32_t> sinks;
  for (uint32_t i = 0; i < listed.size(); ++i) {
    if (!is_awaited[i]) sinks.push_back(i);
  }
  return sinks;
}

// The earliest node that can run comes next, so a capture keeps the order of its calls.
std::vector<uint32_t> execution_order(const std::vector<ListedNode>& listed) {
  std::vector<size_t> waiting(listed.size());
  std::vector<std::vector<uint32_t>> dependents(listed.size());
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
  for (uint32_t i = 0; i < listed.size(); ++i) {
    waiting[i] = listed[i].dependencies.size();
    for (const uint32_t dependency : listed[i].dependencies) dependents[dependency].push_back(i);
    if (waiting[i] == 0) ready.push(i);
  }
  std::vector<uint32_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const uint32_t dependent : dependents[order.back()]) {
      if (--waiting[dependent] == 0) ready.push(dependent);
    }
  }
  return order;
}

// Its functions return false if the driver refuses a query.
class GraphReader {
 public:
  GraphReader(const GraphDriver& driver, NodeOrigins& origins, GraphReading& reading)
      : driver_(driver), origins_(origins), reading_(reading) {}

  // The graph's first nodes wait for those in `entry`.
  bool read(CUgraph graph, const std::vector<uint32_t>& entry, std::vector<ListedNode>& listed) {
    reading_.has_user_objects |= origins_.has_user_objects(graph);
    if (!list(graph, listed)) return false;
    const std::vector<uint32_t> order = execution_order(listed);
    for (const uint32_t i : order) {
      Node node;
      if (listed[i].dependencies.empty()) node.after = entry;
      for (const uint32_t dependency : listed[i].dependencies) {
        node.after.push_back(listed[dependency].place);
      }
      if (!read_work(listed[i], node)) return false;
      listed[i].place = static_cast<uint32_t>(reading_.nodes.size());
      reading_.nodes.push_back(std::move(node));
    }
    return order.size() == listed.size();
  }

 private:
  bool list(CUgraph graph, std::vector<ListedNode>& listed) const {
    std::vector<CUgraphNode> handles;
    if (!driver_.list_nodes(graph, handles)) return false;
    std::unordered_map<CUgraphNode, uint32_t> indices(handles.size());
    for (uint32_t i = 0; i < handles.size(); ++i) indices.emplace(handles[i], i);
    std::vector<CUgraphNode> dependencies;
    for (CUgraphNode handle : handles) {
      if (!driver_.list_dependencies(handle, dependencies)) return false;
      listed.push_back({handle});
      for (CUgraphNode dependency : dependencies) {
        const auto index = indices.find(dependency);
        if (index == indices.end()) return false;
        listed.back().dependencies.push_back(index->second);
      }
    }
    return true;
  }

  bool read_child(ListedNode& listed, Node& node) {
    CUgraph child = nullptr;
    if (!driver_.child_graph.ok(listed.handle, &child) || !read(child, node.after, listed.children))
      return false;
    if (!listed.children.empty()) node.after.clear();
    for (const uint32_t sink : sinks_of(listed.children)) {
      node.after.push_back(listed.children[sink].place);
    }
    return true;
  }

  bool read_work(ListedNode& listed, Node& node) {
    CUgraphNodeType type{};
    if (!driver_.node_type.ok(listed.handle, &type)) return false;
    node.kind = static_cast<NodeKind>(std::min<unsigned>(type, unsigned(NodeKind::unknown)));
    switch (node.kind) {
      case NodeKind::kernel:
        return node.work.emplace<KernelWork>(origins_.kernel_of(listed.handle)) != nullptr;
      case NodeKind::copy:
      case NodeKind::memset:
        // The driver need not tell of every kind of copy. Such a node may write anywhere.
        if (auto transfer = origins_.transfer_of(listed.handle, type)) node.work = *transfer;
        return true;
      case NodeKind::host:
        return driver_.host_params.ok(listed.handle, &node.work.emplace<CUDA_HOST_NODE_PARAMS>());
      case NodeKind::wait_event:
        return driver_.awaited_event.ok(listed.handle, &node.work.emplace<CUevent>());
      case NodeKind::record_event:
        return driver_.recorded_event.ok(listed.handle, &node.work.emplace<CUevent>());
      case NodeKind::child:
        return read_child(listed, node);
      default:
        return true;
    }
  }

  const GraphDriver& driver_;
  NodeOrigins& origins_;
  GraphReading& reading_;
};

}  // namespace

std::optional<GraphReading> read_graph(const GraphDriver& driver, NodeOrigins& origins,
                                       CUgraph graph) {
  GraphReading reading;
  if (!GraphReader(driver, origins, reading).read(graph, {}, reading.listed)) return std::nullopt;
  return reading;
}

// The driver pairs the sinks in their order, and from there each node's dependencies in theirs.
std::optional<std::vector<uint32_t>> pair_nodes(const std::vector<ListedNode>& old,
                                                const std::vector<ListedNode>& update) {
  if (old.size() != update.size()) return std::nullopt;
  std::vector<uint32_t> partners(old.size(), segment::kNone);
  std::vector<uint32_t> open;
  const auto pair = [&](const std::vector<uint32_t>& olds, const std::vector<uint32_t>& updates) {
    if (olds.size() != updates.size()) return false;
    for (size_t i = 0; i < olds.size(); ++i) {
      if (partners[olds[i]] == segment::kNone) {
        partners[olds[i]] = updates[i];
        open.push_back(olds[i]);
      }
      if (partners[olds[i]] != updates[i]) return false;
    }
    return true;
  };
  if (!pair(sinks_of(old), sinks_of(update))) return std::nullopt;
  while (!open.empty()) {
    const uint32_t node = open.back();
    open.pop_back();
    if (!pair(old[node].dependencies, update[partners[node]].dependencies)) return std::nullopt;
  }
  return partners;
}

}  // namespace cudatap
