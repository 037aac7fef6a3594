// The driver's functions with which the library reads graphs, and runs their nodes.
#pragma once

#include <vector>

#include "interposer/driver/driver.h"

namespace cudatap {

struct GraphDriver : Driver {
  F<PFN_cuGraphGetNodes_v10000> nodes{"cuGraphGetNodes"};
  F<PFN_cuGraphNodeGetType_v10000> node_type{"cuGraphNodeGetType"};
  F<PFN_cuGraphChildGraphNodeGetGraph_v10000> child_graph{"cuGraphChildGraphNodeGetGraph"};
  F<PFN_cuGraphKernelNodeGetParams_v12000> kernel_params{"cuGraphKernelNodeGetParams_v2"};
  F<PFN_cuGraphKernelNodeGetAttribute_v11000> kernel_attribute{"cuGraphKernelNodeGetAttribute"};
  F<PFN_cuGraphMemcpyNodeGetParams_v10000> copy_params{"cuGraphMemcpyNodeGetParams"};
  F<PFN_cuGraphMemsetNodeGetParams_v10000> memset_params{"cuGraphMemsetNodeGetParams"};
  F<PFN_cuGraphHostNodeGetParams_v10000> host_params{"cuGraphHostNodeGetParams"};
  F<PFN_cuGraphEventRecordNodeGetEvent_v11010> recorded_event{"cuGraphEventRecordNodeGetEvent"};
  F<PFN_cuGraphEventWaitNodeGetEvent_v11010> awaited_event{"cuGraphEventWaitNodeGetEvent"};

  F<PFN_cuLaunchHostFunc_v10000> launch_host{"cuLaunchHostFunc"};
  F<PFN_cuMemcpyAsync_v4000> copy_row{"cuMemcpyAsync"};
  F<PFN_cuMemcpy3DAsync_v3020> copy{"cuMemcpy3DAsync_v2"};
  F<PFN_cuMemsetD2D8Async_v3020> fill_8{"cuMemsetD2D8Async"};
  F<PFN_cuMemsetD2D16Async_v3020> fill_16{"cuMemsetD2D16Async"};
  F<PFN_cuMemsetD2D32Async_v3020> fill_32{"cuMemsetD2D32Async"};
  F<PFN_cuPointerGetAttributes_v7000> pointer_attributes{"cuPointerGetAttributes"};

  // In the order of their creation, also in a clone. False if the driver refuses.
  bool list_nodes(CUgraph graph, std::vector<CUgraphNode>& list) const {
    size_t count = 0;
    if (!nodes.ok(graph, nullptr, &count)) return false;
    list.resize(count);
    return count == 0 || nodes.ok(graph, list.data(), &count);
  }

  // In the order of the edges. False if the driver refuses.
  bool list_dependencies(CUgraphNode node, std::vector<CUgraphNode>& list) const {
    size_t count = 0;
    const auto ask = [&](CUgraphNode* room, CUgraphEdgeData* edges) {
      return dependencies_.exists() ? dependencies_.ok(node, room, edges, &count)
                                    : plain_dependencies_.ok(node, room, &count);
    };
    if (!ask(nullptr, nullptr)) return false;
    list.resize(count);
    // Without room for these, the driver refuses a node that has a programmatic edge.
    std::vector<CUgraphEdgeData> edges(count);
    return count == 0 || ask(list.data(), edges.data());
  }

  // Null unless it is a child graph node.
  CUgraph child_of(CUgraphNode node) const {
    CUgraphNodeType type{};
    CUgraph child = nullptr;
    if (node_type.ok(node, &type) && type == CU_GRAPH_NODE_TYPE_GRAPH) child_graph(node, &child);
    return child;
  }

  // The graph that the stream's capture builds, or null.
  CUgraph being_captured(CUstream stream) const { return capture_of(stream).graph; }

  // The node that the call just before has added to a capture, or null.
  CUgraphNode last_captured(CUstream stream) const {
    const Capture capture = capture_of(stream);
    return capture.count == 1 ? *capture.last : nullptr;
  }

 private:
  struct Capture {
    CUgraph graph = nullptr;
    const CUgraphNode* last = nullptr;
    size_t count = 0;
  };

  Capture capture_of(CUstream stream) const {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    Capture found;
    const CUgraphEdgeData* edges = nullptr;
    auto& [graph, last, count] = found;
    const bool known =
        capture_info_.exists()
            ? capture_info_.ok(stream, &status, nullptr, &graph, &last, &edges, &count)
            : plain_capture_info_.ok(stream, &status, nullptr, &graph, &last, &count);
    return known && status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? found : Capture{};
  }

  // Edges have data from CUDA 12.3 on. Older drivers have only the plain forms.
  F<PFN_cuStreamGetCaptureInfo_v12030> capture_info_{"cuStreamGetCaptureInfo_v3"};
  F<PFN_cuGraphNodeGetDependencies_v12030> dependencies_{"cuGraphNodeGetDependencies_v2"};
  F<CUresult (*)(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**,
                 size_t*)>
      plain_capture_info_{"cuStreamGetCaptureInfo_v2"};
  F<CUresult (*)(CUgraphNode, CUgraphNode*, size_t*)> plain_dependencies_{
      "cuGraphNodeGetDependencies"};
};

}  // namespace cudatap
