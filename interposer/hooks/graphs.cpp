// The hooks of the calls that build, change and launch graphs. A change counts once the driver has
// accepted it.

#include "interposer/graphs/replay.h"
#include "interposer/graphs/stepping.h"
#include "interposer/hooks/hooks.h"
#include "interposer/probes/probes.h"

namespace cudatap::hooks {
namespace {

Graphs& graphs_of(Call& call) {
  return Graphs::of(call.recorder());
}

NodeOrigins& origins_of(Call& call) {
  return graphs_of(call).origins;
}

template <class Change>
void change_executable(Call& call, CUgraphExec handle, const Change& change) {
  if (!call.succeeds()) return;
  const std::shared_ptr<Executable> executable = graphs_of(call).find(handle);
  if (!executable) return;
  const std::lock_guard lock(executable->mutex);
  change(*executable);
}

template <class Params>
void set_transfer(Call& call, CUgraphExec graph, CUgraphNode node, const Params* params) {
  change_executable(call, graph, [&](Executable& executable) {
    executable.set_work(node, origins_of(call).with_buffers({*params}));
  });
}

// The forms of the parameters agree in what they both have.
template <class Params>
CUDA_KERNEL_NODE_PARAMS as_current_form(const Params& p) {
  return {p.func,      p.gridDimX,  p.gridDimY,       p.gridDimZ,     p.blockDimX,
          p.blockDimY, p.blockDimZ, p.sharedMemBytes, p.kernelParams, p.extra};
}

void note_child(Call& call, CUgraphNode node, CUgraph child) {
  origins_of(call).cloned(graphs_of(call).driver.child_of(node), child);
}

void note_added_node(Call& call, const CUgraphNode* node, const CUgraphNodeParams* params) {
  if (!call.succeeds()) return;
  if (params->type == CU_GRAPH_NODE_TYPE_KERNEL) origins_of(call).kernel_added(*node);
  if (params->type == CU_GRAPH_NODE_TYPE_GRAPH) note_child(call, *node, params->graph.graph);
}

}  // namespace

void note_captured_transfer(Call& call, CUstream stream) {
  if (call.succeeds()) origins_of(call).transfer_captured(call.named(stream));
}

void add_kernel_node(Call& call, CUgraphNode* node, CUgraph /*graph*/, const CUgraphNode* /*after*/,
                     size_t /*after_count*/, const void* /*params*/) {
  if (call.succeeds()) origins_of(call).kernel_added(*node);
}

void add_child_node(Call& call, CUgraphNode* node, CUgraph /*graph*/, const CUgraphNode* /*after*/,
                    size_t /*after_count*/, CUgraph child) {
  if (call.succeeds()) note_child(call, *node, child);
}

void add_any_node(Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                  size_t after_count, CUgraphNodeParams* params) {
  add_node(call, node, graph, after, after_count, params);
  note_added_node(call, node, params);
}

void add_any_node(Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                  const CUgraphEdgeData* edges, size_t after_count, CUgraphNodeParams* params) {
  add_node(call, node, graph, after, edges, after_count, params);
  note_added_node(call, node, params);
}

void set_kernel_node(Call& call, CUgraphNode node, const void* /*params*/) {
  if (call.succeeds()) origins_of(call).kernel_set(node);
}

void set_any_node(Call& call, CUgraphNode node, CUgraphNodeParams* params) {
  if (!call.succeeds()) return;
  if (params->type == CU_GRAPH_NODE_TYPE_KERNEL) origins_of(call).kernel_set(node);
  if (params->type == CU_GRAPH_NODE_TYPE_GRAPH) note_child(call, node, params->graph.graph);
}

void set_node_attribute(Call& call, CUgraphNode node, CUkernelNodeAttrID id,
                        const CUkernelNodeAttrValue* value) {
  if (call.succeeds()) origins_of(call).attribute_set(node, {.id = id, .value = *value});
}

void copy_node_attributes(Call& call, CUgraphNode to, CUgraphNode from) {
  if (call.succeeds()) origins_of(call).attributes_copied(to, from);
}

void clone_graph(Call& call, CUgraph* clone, CUgraph original) {
  if (call.succeeds()) origins_of(call).cloned(*clone, original);
}

void retain_user_object(Call& call, CUgraph graph, CUuserObject /*object*/, unsigned /*count*/,
                        unsigned /*flags*/) {
  if (call.succeeds()) origins_of(call).user_object_retained(graph);
}

void destroy_graph(Call& call, CUgraph graph) {
  origins_of(call).forget(graph);
}

void destroy_node(Call& call, CUgraphNode node) {
  origins_of(call).forget(node);
}

void instantiate(Call& call, CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  if (call.succeeds()) graphs_of(call).instantiated(*executable, graph, flags);
}

void instantiate(Call& call, CUgraphExec* executable, CUgraph graph, CUgraphNode* /*failed*/,
                 char* /*log*/, size_t /*log_size*/) {
  instantiate(call, executable, graph, 0ULL);
}

void instantiate(Call& call, CUgraphExec* executable, CUgraph graph,
                 CUDA_GRAPH_INSTANTIATE_PARAMS* params) {
  if (call.succeeds()) instantiate(call, executable, graph, params->flags);
}

void destroy_executable(Call& call, CUgraphExec graph) {
  Graphs& graphs = graphs_of(call);
  const std::shared_ptr<Executable> executable = graphs.forget(graph);
  if (!executable || !call.succeeds()) return;
  if (CUevent event = event_after(graphs, executable->last_launch)) {
    graphs.driver.destroy_event(event);
  }
}

void update_executable(Call& call, CUgraphExec graph, CUgraph from, void* /*failure*/,
                       CUgraphExecUpdateResult* /*result*/) {
  change_executable(call, graph,
                    [&](Executable& executable) { executable.update(graphs_of(call).read(from)); });
}

void enable_node(Call& call, CUgraphExec graph, CUgraphNode node, unsigned enabled) {
  change_executable(call, graph,
                    [&](Executable& executable) { executable.set_enabled(node, enabled != 0); });
}

void update_node(Call& call, CUgraphExec graph, CUgraphNode node,
                 const CUDA_KERNEL_NODE_PARAMS_v2* params) {
  change_executable(call, graph, [&](Executable& executable) {
    const Node* before = executable.find(node);
    if (before == nullptr || before->kernel() == nullptr) return;
    executable.set_work(node, origins_of(call).set_again(*before->kernel(), *params));
  });
}

void update_node(Call& call, CUgraphExec graph, CUgraphNode node,
                 const CUDA_KERNEL_NODE_PARAMS_v1* params) {
  if (!call.succeeds()) return;
  const CUDA_KERNEL_NODE_PARAMS current = as_current_form(*params);
  update_node(call, graph, node, &current);
}

void update_node(Call& call, CUgraphExec graph, CUgraphNode node, const CUDA_MEMCPY3D* params,
                 CUcontext /*context*/) {
  set_transfer(call, graph, node, params);
}

void update_node(Call& call, CUgraphExec graph, CUgraphNode node,
                 const CUDA_MEMSET_NODE_PARAMS* params, CUcontext /*context*/) {
  set_transfer(call, graph, node, params);
}

void update_node(Call& call, CUgraphExec graph, CUgraphNode node,
                 const CUDA_HOST_NODE_PARAMS* params) {
  change_executable(call, graph,
                    [&](Executable& executable) { executable.set_work(node, *params); });
}

void update_node(Call& call, CUgraphExec graph, CUgraphNode node, CUevent event) {
  change_executable(call, graph, [&](Executable& executable) { executable.set_work(node, event); });
}

void update_node(Call& call, CUgraphExec graph, CUgraphNode node, CUgraph child) {
  change_executable(call, graph, [&](Executable& executable) {
    executable.update_child(node, graphs_of(call).read(child));
  });
}

void update_any_node(Call& call, CUgraphExec graph, CUgraphNode node, CUgraphNodeParams* params) {
  if (!call.succeeds()) return;
  switch (params->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: {
      CUDA_KERNEL_NODE_PARAMS kernel = as_current_form(params->kernel);
      kernel.kern = params->kernel.kern;
      return update_node(call, graph, node, &kernel);
    }
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return set_transfer(call, graph, node, &params->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET: {
      const CUDA_MEMSET_NODE_PARAMS_v2& p = params->memset;
      const CUDA_MEMSET_NODE_PARAMS fill{p.dst, p.pitch, p.value, p.elementSize, p.width, p.height};
      return set_transfer(call, graph, node, &fill);
    }
    case CU_GRAPH_NODE_TYPE_HOST: {
      const CUDA_HOST_NODE_PARAMS host{params->host.fn, params->host.userData};
      return update_node(call, graph, node, &host);
    }
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return update_node(call, graph, node, params->graph.graph);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return update_node(call, graph, node, params->eventWait.event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return update_node(call, graph, node, params->eventRecord.event);
    default:
      return;
  }
}

void launch_graph(Call& call, CUgraphExec graph, CUstream stream) {
  RecordedReplay replay(graphs_of(call), graph, call.named(stream));
  if (replay.is_stepped()) call.answer(replay.step());
  replay.returned(call.recorder().admit([&call] { return call.forward(); }));
}

}  // namespace cudatap::hooks
