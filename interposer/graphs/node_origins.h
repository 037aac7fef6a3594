// Records each call that gives a node its work, and remembers it until the graph is instantiated.
//
// The driver tells a node's parameters at any time, but not the call that set them, the tensors
// that its pointers meant then, or which of its attributes were asked for.
#pragma once

#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "interposer/graphs/graph_driver.h"
#include "interposer/graphs/node_work.h"

namespace cudatap {

class NodeOrigins {
 public:
  NodeOrigins(Recorder& recorder, const GraphDriver& driver)
      : recorder_(recorder), driver_(driver) {}

  // Call all of these after the driver has, but `forget` before it.
  void capture_began(CUstream stream);
  void capture_ended(CUstream stream);
  void launch_captured(const LaunchRequest& request, CUresult result);
  void transfer_captured(CUstream stream);
  void kernel_added(CUgraphNode node);
  void kernel_set(CUgraphNode node);
  void attribute_set(CUgraphNode node, const CUlaunchAttribute& attribute);
  void attributes_copied(CUgraphNode to, CUgraphNode from);
  void cloned(CUgraph clone, CUgraph original);
  void user_object_retained(CUgraph graph);
  void forget(CUgraph graph);
  void forget(CUgraphNode node);

  // What the node holds now. Null if the driver does not tell.
  KernelWork kernel_of(CUgraphNode node);
  std::optional<Transfer> transfer_of(CUgraphNode node, CUgraphNodeType type);
  bool has_user_objects(CUgraph graph);

  // For a node of an executable graph, which keeps the context and the attributes of `before`.
  KernelWork set_again(const KernelSetting& before, const CUDA_KERNEL_NODE_PARAMS& params);
  Transfer with_buffers(Transfer transfer);

 private:
  using Attributes = std::vector<CUlaunchAttribute>;

  KernelWork record(const LaunchRequest& request, const StreamRef& stream,
                    std::optional<CUresult> captured);
  KernelWork record_node(CUgraphNode node, const Attributes& attributes);
  LaunchRequest request_of(const CUDA_KERNEL_NODE_PARAMS& params, const Attributes& attributes);
  Attributes queried_attributes(CUgraphNode node) const;
  Attributes attributes_of(CUgraphNode node);
  bool has_range_filter() const { return recorder_.control.range[0] != '\0'; }
  bool range_encloses_capture(CUstream stream);
  NodeWork find(CUgraphNode node);
  void keep(CUgraphNode node, NodeWork work);

  Recorder& recorder_;
  const GraphDriver& driver_;
  // Only the series' lock guards it.
  uint32_t settings_ = 0;
  std::mutex mutex_;
  std::unordered_map<CUgraphNode, NodeWork> origins_;
  std::unordered_set<CUgraph> with_user_objects_;
  // The range of --range was open already when their capture began.
  std::unordered_set<CUgraph> captured_in_range_;
};

}  // namespace cudatap
