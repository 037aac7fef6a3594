#include "interposer/graphs/executable.h"

#include <algorithm>

#include "interposer/graphs/constant_doubts.h"

namespace cudatap {
namespace {

GraphGap gap_in(const Node& node) {
  if (node.kind == NodeKind::conditional) return GraphGap::conditional;
  if (node.kind == NodeKind::unknown) return GraphGap::unknown_node;
  const auto is_updatable = [](const CUlaunchAttribute& attribute) {
    return attribute.id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE &&
           attribute.value.deviceUpdatableKernelNode.deviceUpdatable != 0;
  };
  return node.kernel() != nullptr && std::ranges::any_of(node.kernel()->attributes, is_updatable)
             ? GraphGap::device_update
             : GraphGap::none;
}

}  // namespace

Executable::Executable(std::optional<GraphReading> reading) {
  if (reading) {
    graph_ = std::move(*reading);
    index(graph_.listed);
  } else {
    lose_track();
  }
}

void Executable::index(const std::vector<ListedNode>& listed) {
  for (const ListedNode& node : listed) {
    by_handle_.emplace(node.handle, &node);
    index(node.children);
  }
}

void Executable::lose_track() {
  is_followed_ = false;
  by_handle_.clear();
  graph_ = {};
  plan_ = {.gap = GraphGap::not_followed};
}

const ListedNode* Executable::listing_of(CUgraphNode handle) {
  has_changed_ = true;
  const auto known = by_handle_.find(handle);
  if (known != by_handle_.end()) return known->second;
  // The nodes in a conditional's body can be set too, and are a gap already.
  if (std::ranges::count(graph_.nodes, NodeKind::conditional, &Node::kind) == 0) lose_track();
  return nullptr;
}

const Node* Executable::find(CUgraphNode handle) {
  const ListedNode* listed = listing_of(handle);
  return listed != nullptr ? &graph_.nodes[listed->place] : nullptr;
}

void Executable::set_work(CUgraphNode handle, NodeWork work) {
  const ListedNode* listed = listing_of(handle);
  if (listed == nullptr) return;
  Node& node = graph_.nodes[listed->place];
  if (node.work.index() != work.index() && node.work.index() != 0) return lose_track();
  node.work = std::move(work);
}

void Executable::set_enabled(CUgraphNode handle, bool enabled) {
  if (const ListedNode* listed = listing_of(handle)) graph_.nodes[listed->place].enabled = enabled;
}

// An update leaves disabled nodes disabled.
bool Executable::take_work(const std::vector<ListedNode>& own,
                           const std::vector<ListedNode>& theirs, const GraphReading& from) {
  const auto partners = pair_nodes(own, theirs);
  for (size_t i = 0; partners && i < own.size(); ++i) {
    const ListedNode& partner = theirs[(*partners)[i]];
    Node& node = graph_.nodes[own[i].place];
    if (node.kind != from.nodes[partner.place].kind) return false;
    if (node.kind == NodeKind::child && !take_work(own[i].children, partner.children, from)) {
      return false;
    }
    node.work = from.nodes[partner.place].work;
  }
  return partners.has_value();
}

void Executable::take_work(const std::vector<ListedNode>& own,
                           const std::optional<GraphReading>& from) {
  has_changed_ = true;
  if (!from || !take_work(own, from->listed, *from)) return lose_track();
  graph_.has_user_objects |= from->has_user_objects;
}

void Executable::update(const std::optional<GraphReading>& from) {
  take_work(graph_.listed, from);
}

void Executable::update_child(CUgraphNode handle, const std::optional<GraphReading>& from) {
  if (const ListedNode* listed = listing_of(handle)) take_work(listed->children, from);
}

void Executable::write_graph(Series& calls, uint32_t& next_id) {
  Tail tail;
  for (const Node& node : graph_.nodes) {
    tail.add(segment::GraphNode{node.kind, static_cast<uint32_t>(node.after.size())});
    for (const uint32_t earlier : node.after) tail.add(earlier);
    plan_.states.push_back({.node = static_cast<uint32_t>(plan_.states.size())});
  }
  calls.append_with<segment::Graph>(tail.bytes().size(), [&](auto& graph, std::byte* place) {
    graph.nodes = static_cast<uint32_t>(graph_.nodes.size());
    std::ranges::copy(tail.bytes(), place);
    plan_.id = next_id++;
  });
}

std::vector<segment::NodeState> Executable::plan_nodes() {
  plan_.kernels = plan_.selected = plan_.in_range = 0;
  plan_.has_node_to_save = false;
  plan_.gap = GraphGap::none;
  std::vector<segment::NodeState> states(graph_.nodes.size());
  for (uint32_t i = 0; i < states.size(); ++i) {
    const Node& node = graph_.nodes[i];
    states[i].node = i;
    if (plan_.gap == GraphGap::none) plan_.gap = gap_in(node);
    const KernelSetting* setting = node.kernel();
    if (setting == nullptr) continue;
    states[i].kernel_node = setting->id;
    states[i].disabled = !node.enabled;
    states[i].in_range = setting->in_range;
    if (!node.enabled) continue;
    ++plan_.kernels;
    plan_.has_node_to_save |= setting->kernel.is_to_save;
    plan_.selected += setting->is_selected() ? 1 : 0;
    plan_.in_range += setting->is_selected() && setting->in_range ? 1 : 0;
  }
  return states;
}

void Executable::plan_constants(std::vector<segment::NodeState>& states) {
  std::vector<LaunchPlan::Bank>& banks = plan_.banks;
  for (LaunchPlan::Bank& bank : banks) bank.is_read = false;
  std::unordered_map<size_t, std::vector<bool>> doubts;
  for (size_t i = 0; i < states.size(); ++i) {
    const KernelSetting* setting = graph_.nodes[i].kernel();
    if (setting == nullptr || states[i].disabled || !setting->needs_constants()) continue;
    const ConstantBank& bank = setting->kernel.bank;
    const size_t index = std::ranges::find_if(banks,
                                              [&](const LaunchPlan::Bank& known) {
                                                return known.bank.address == bank.address &&
                                                       known.bank.size == bank.size;
                                              }) -
                         banks.begin();
    if (index == banks.size()) banks.push_back({bank});
    const auto [in_doubt, is_new] = doubts.try_emplace(index);
    if (is_new) {
      in_doubt->second = constants_in_doubt(graph_.nodes, bank);
      banks[index].may_change = std::ranges::any_of(
          graph_.nodes, [&](const Node& node) { return may_change(node, bank); });
    }
    states[i].constants_in_doubt = in_doubt->second[i];
    if (states[i].constants_in_doubt) continue;
    states[i].snapshot = static_cast<uint32_t>(index);
    banks[index].is_read = true;
  }
}

const LaunchPlan& Executable::publish(Series& calls, uint32_t& next_id) {
  if (!is_followed_ || !has_changed_) return plan_;
  if (plan_.id == segment::kNone) write_graph(calls, next_id);
  std::vector<segment::NodeState> states = plan_nodes();
  plan_constants(states);
  segment::GraphUpdate update{plan_.id, 0};
  Tail tail;
  for (size_t i = 0; i < states.size(); ++i) {
    if (states[i] == plan_.states[i]) continue;
    tail.add(states[i]);
    ++update.nodes;
  }
  if (update.nodes != 0) calls.append(update, tail.bytes());
  plan_.states = std::move(states);
  has_changed_ = false;
  return plan_;
}

}  // namespace cudatap
