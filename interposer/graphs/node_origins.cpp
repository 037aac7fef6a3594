#include "interposer/graphs/node_origins.h"

#include <algorithm>

#include "common/format/graph_records.h"
#include "interposer/capture/launch_record.h"

namespace cudatap {
namespace {

bool still_holds(const KernelSetting& setting, const CUDA_KERNEL_NODE_PARAMS& now) {
  if (now.func != setting.kernel.function && now.func != setting.handle &&
      reinterpret_cast<CUfunction>(now.kern) != setting.handle) {
    return false;
  }
  if (setting.grid != std::array{now.gridDimX, now.gridDimY, now.gridDimZ} ||
      setting.block != std::array{now.blockDimX, now.blockDimY, now.blockDimZ} ||
      setting.shared != now.sharedMemBytes) {
    return false;
  }
  ReadableMemory readable;
  return setting.parameters ==
         Arguments({now.kernelParams, now.extra}, setting.kernel.parameters, readable).bank();
}

}  // namespace

NodeWork NodeOrigins::find(CUgraphNode node) {
  const std::lock_guard lock(mutex_);
  const auto known = origins_.find(node);
  return known != origins_.end() ? known->second : NodeWork();
}

void NodeOrigins::keep(CUgraphNode node, NodeWork work) {
  const std::lock_guard lock(mutex_);
  if (node == nullptr || work.index() == 0) {
    origins_.erase(node);
  } else {
    origins_.insert_or_assign(node, std::move(work));
  }
}

KernelWork NodeOrigins::record(const LaunchRequest& request, const StreamRef& stream,
                               std::optional<CUresult> captured) {
  const uint32_t thread = recorder_.threads.current();
  const SiteRef site = recorder_.sites.note(thread);
  const LaunchTarget target{thread, stream,
                            recorder_.kernels.find(request.function, stream.context)};
  const ConstantBank& bank = target.kernel.bank;
  ReadableMemory readable;
  const Arguments arguments(request.arguments, target.kernel.parameters, readable);
  const LaunchRecord launch(request, target, arguments, {});
  auto setting = std::make_shared<KernelSetting>(KernelSetting{
      .handle = request.function,
      .kernel = target.kernel,
      .stream = stream,
      .api = request.api,
      .grid = request.grid,
      .block = request.block,
      .shared = request.shared,
      .attributes = {launch.attributes().begin(), launch.attributes().end()},
      .parameters = arguments.bank(),
      .handed_constants = bank.size != 0 && arguments.point_into({bank.address, bank.size}),
      .in_range = captured && has_range_filter() && site.selected &&
                  !range_encloses_capture(stream.handle)});
  if (!target.kernel.selected) return setting;
  setting->buffers = recorder_.hasher.buffers_now(setting->parameters);
  recorder_.host_memory.before_launch();
  recorder_.calls.append_with<segment::KernelNode>(launch.tail_size(),
                                                   [&](segment::KernelNode& node, std::byte* tail) {
                                                     launch.fill(0, node.launch, tail);
                                                     node.result = captured.value_or(CUDA_SUCCESS);
                                                     node.captured = captured.has_value();
                                                     if (node.result == CUDA_SUCCESS)
                                                       setting->id = settings_++;
                                                   });
  return setting;
}

LaunchRequest NodeOrigins::request_of(const CUDA_KERNEL_NODE_PARAMS& params,
                                      const Attributes& attributes) {
  auto* kernel = reinterpret_cast<CUfunction>(params.kern);
  return {.api = LaunchApi::plain,
          .function = params.func != nullptr ? params.func : kernel,
          .grid = {params.gridDimX, params.gridDimY, params.gridDimZ},
          .block = {params.blockDimX, params.blockDimY, params.blockDimZ},
          .shared = params.sharedMemBytes,
          .arguments = {params.kernelParams, params.extra},
          .attributes = attributes};
}

KernelWork NodeOrigins::record_node(CUgraphNode node, const Attributes& attributes) {
  CUDA_KERNEL_NODE_PARAMS params{};
  if (!driver_.kernel_params.ok(node, &params)) {
    keep(node, {});
    return nullptr;
  }
  // The driver gives both handles, and a library's code is known by the CUkernel.
  if (recorder_.images.of(params.kern)) params.func = nullptr;
  const ContextScope in_context(recorder_.driver, params.ctx);
  const StreamRef stream = recorder_.contexts.stream(CU_STREAM_LEGACY, recorder_.threads.current());
  KernelWork setting = record(request_of(params, attributes), stream, std::nullopt);
  keep(node, setting);
  return setting;
}

// The driver answers for the others with defaults that depend on how the node was made.
NodeOrigins::Attributes NodeOrigins::queried_attributes(CUgraphNode node) const {
  Attributes attributes;
  for (const CUlaunchAttributeID id :
       {CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
        CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, CU_LAUNCH_ATTRIBUTE_PRIORITY,
        CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE}) {
    CUlaunchAttribute attribute{.id = id};
    if (driver_.kernel_attribute.ok(node, id, &attribute.value) &&
        std::ranges::any_of(attribute.value.pad, [](char byte) { return byte != 0; })) {
      attributes.push_back(attribute);
    }
  }
  return attributes;
}

NodeOrigins::Attributes NodeOrigins::attributes_of(CUgraphNode node) {
  const NodeWork origin = find(node);
  const auto* setting = std::get_if<KernelWork>(&origin);
  return setting != nullptr ? (*setting)->node_attributes() : queried_attributes(node);
}

bool NodeOrigins::range_encloses_capture(CUstream stream) {
  CUgraph graph = driver_.being_captured(stream);
  const std::lock_guard lock(mutex_);
  return captured_in_range_.contains(graph);
}

void NodeOrigins::capture_began(CUstream stream) {
  const uint32_t thread = recorder_.threads.current();
  const SiteRef site = recorder_.sites.note(thread);
  if (has_range_filter()) {
    CUgraph graph = driver_.being_captured(stream);
    const std::lock_guard lock(mutex_);
    captured_in_range_.erase(graph);
    if (site.selected) captured_in_range_.insert(graph);
  }
  recorder_.calls.append(segment::Capture{thread, recorder_.contexts.stream(stream, thread).id, 0});
}

void NodeOrigins::capture_ended(CUstream stream) {
  const uint32_t thread = recorder_.threads.current();
  recorder_.sites.note(thread);
  recorder_.calls.append(segment::Capture{thread, recorder_.contexts.stream(stream, thread).id, 1});
}

void NodeOrigins::launch_captured(const LaunchRequest& request, CUresult result) {
  const StreamRef stream = recorder_.contexts.stream(request.stream, recorder_.threads.current());
  CUgraphNode node = result == CUDA_SUCCESS ? driver_.last_captured(stream.handle) : nullptr;
  keep(node, record(request, stream, result));
}

void NodeOrigins::transfer_captured(CUstream stream) {
  CUgraphNode node = driver_.last_captured(stream);
  CUgraphNodeType type{};
  if (node == nullptr || !driver_.node_type.ok(node, &type)) return;
  // A copy of no bytes adds no node, and leaves an earlier one the last.
  if (auto transfer = transfer_of(node, type)) keep(node, std::move(*transfer));
}

void NodeOrigins::kernel_added(CUgraphNode node) {
  record_node(node, {});
}

void NodeOrigins::kernel_set(CUgraphNode node) {
  record_node(node, attributes_of(node));
}

void NodeOrigins::attribute_set(CUgraphNode node, const CUlaunchAttribute& attribute) {
  Attributes attributes = attributes_of(node);
  std::erase_if(attributes, [&](const CUlaunchAttribute& old) { return old.id == attribute.id; });
  attributes.push_back(attribute);
  record_node(node, attributes);
}

void NodeOrigins::attributes_copied(CUgraphNode to, CUgraphNode from) {
  record_node(to, attributes_of(from));
}

void NodeOrigins::cloned(CUgraph clone, CUgraph original) {
  std::vector<CUgraphNode> copies;
  std::vector<CUgraphNode> nodes;
  if (clone == original || !driver_.list_nodes(clone, copies) ||
      !driver_.list_nodes(original, nodes) || copies.size() != nodes.size()) {
    return;
  }
  if (has_user_objects(original)) user_object_retained(clone);
  for (size_t i = 0; i < nodes.size(); ++i) {
    keep(copies[i], find(nodes[i]));
    if (CUgraph child = driver_.child_of(nodes[i])) cloned(driver_.child_of(copies[i]), child);
  }
}

void NodeOrigins::user_object_retained(CUgraph graph) {
  const std::lock_guard lock(mutex_);
  with_user_objects_.insert(graph);
}

bool NodeOrigins::has_user_objects(CUgraph graph) {
  const std::lock_guard lock(mutex_);
  return with_user_objects_.contains(graph);
}

void NodeOrigins::forget(CUgraph graph) {
  std::vector<CUgraphNode> nodes;
  if (!ReadableMemory()(graph, sizeof(void*)) || !driver_.list_nodes(graph, nodes)) return;
  for (CUgraphNode node : nodes) forget(node);
  const std::lock_guard lock(mutex_);
  with_user_objects_.erase(graph);
  captured_in_range_.erase(graph);
}

void NodeOrigins::forget(CUgraphNode node) {
  if (!ReadableMemory()(node, sizeof(void*))) return;
  keep(node, {});
  if (CUgraph child = driver_.child_of(node)) forget(child);
}

KernelWork NodeOrigins::kernel_of(CUgraphNode node) {
  // What the driver holds counts: a call that has no hook may have made or changed the node.
  const NodeWork origin = find(node);
  const auto* setting = std::get_if<KernelWork>(&origin);
  CUDA_KERNEL_NODE_PARAMS params{};
  if (setting != nullptr && driver_.kernel_params.ok(node, &params) &&
      still_holds(**setting, params)) {
    return *setting;
  }
  return record_node(node, queried_attributes(node));
}

std::optional<Transfer> NodeOrigins::transfer_of(CUgraphNode node, CUgraphNodeType type) {
  Transfer transfer;
  const bool told =
      type == CU_GRAPH_NODE_TYPE_MEMCPY
          ? driver_.copy_params.ok(node, &transfer.params.emplace<CUDA_MEMCPY3D>())
          : type == CU_GRAPH_NODE_TYPE_MEMSET &&
                driver_.memset_params.ok(node, &transfer.params.emplace<CUDA_MEMSET_NODE_PARAMS>());
  if (!told) return std::nullopt;
  const NodeWork origin = find(node);
  const auto* captured = std::get_if<Transfer>(&origin);
  if (captured == nullptr || captured->addresses() != transfer.addresses()) {
    return with_buffers(std::move(transfer));
  }
  transfer.buffers = captured->buffers;
  return transfer;
}

Transfer NodeOrigins::with_buffers(Transfer transfer) {
  transfer.buffers = recorder_.hasher.buffers_now(bytes_of(transfer.addresses()));
  return transfer;
}

KernelWork NodeOrigins::set_again(const KernelSetting& before,
                                  const CUDA_KERNEL_NODE_PARAMS& params) {
  const Attributes attributes = before.node_attributes();
  return record(request_of(params, attributes), before.stream, std::nullopt);
}

}  // namespace cudatap
