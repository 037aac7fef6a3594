#include "interposer/graphs/stepping.h"

#include <algorithm>

namespace cudatap {
namespace {

// 0 for pageable memory. Unlike its singular form, the call does not fail there.
unsigned memory_type_at(const GraphDriver& driver, uint64_t address) {
  if (address == 0) return CU_MEMORYTYPE_ARRAY;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* answer = &type;
  driver.pointer_attributes(1, &attribute, &answer, address);
  return type;
}

// A graph touches host memory when its node runs. A stream's copy does so during the call, or waits
// for the stream, if either side is pageable or both are the host's.
bool is_queued_like_a_node(const GraphDriver& driver, const Transfer& transfer) {
  const auto [to, from] = transfer.addresses();
  const unsigned written = memory_type_at(driver, to);
  const unsigned read = memory_type_at(driver, from);
  return written != 0 && read != 0 && (written != CU_MEMORYTYPE_HOST || read != CU_MEMORYTYPE_HOST);
}

// A memset node has a context of its own, where a stream's memset needs access from the stream's.
bool is_out_of_reach(const GraphDriver& driver, const Transfer& transfer) {
  const auto* fill = std::get_if<CUDA_MEMSET_NODE_PARAMS>(&transfer.params);
  if (fill == nullptr) return false;
  unsigned flags = CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
  driver.pointer_attribute(&flags, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, fill->dst);
  return flags != CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
}

// Since it made the node, the program may have unloaded the kernel, or lowered its limit of shared
// memory.
bool can_be_launched(Recorder& recorder, const KernelSetting& setting) {
  if (setting.kernel.parameters == nullptr ||
      !recorder.kernels.is_loaded(setting.handle, setting.stream.context, setting.kernel)) {
    return false;
  }
  const Driver& driver = recorder.driver;
  int limit = 0;
  return setting.shared == 0 ||
         (driver.function_attribute.ok(&limit, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       setting.kernel.function) &&
          setting.shared <= static_cast<uint32_t>(limit));
}

WhyWhole why_whole(const Graphs& graphs, const Node& node, const StreamRef& stream) {
  if (!node.enabled) return WhyWhole::none;
  switch (node.kind) {
    case NodeKind::kernel:
      if (node.kernel()->stream.context.id != stream.context.id) return WhyWhole::other_context;
      return can_be_launched(graphs.recorder, *node.kernel()) ? WhyWhole::none : WhyWhole::kernel;
    case NodeKind::copy:
    case NodeKind::memset: {
      const auto* transfer = std::get_if<Transfer>(&node.work);
      if (transfer == nullptr) return WhyWhole::node_kind;
      if (!is_queued_like_a_node(graphs.driver, *transfer)) return WhyWhole::host_copy;
      return is_out_of_reach(graphs.driver, *transfer) ? WhyWhole::other_context : WhyWhole::none;
    }
    case NodeKind::host:
    case NodeKind::child:
    case NodeKind::empty:
    case NodeKind::wait_event:
    case NodeKind::record_event:
      return WhyWhole::none;
    default:
      return WhyWhole::node_kind;
  }
}

// A capture turns these into edges. The order of one stream is at least as strict as any edge.
bool makes_an_edge(const CUlaunchAttribute& attribute) {
  return attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION ||
         attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
         attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT ||
         attribute.id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE;
}

CUresult run_kernel(const GraphDriver& driver, const KernelSetting& setting, CUstream stream) {
  const NodeLaunch launch(setting, stream);
  std::vector<void*> slots;
  for (const segment::Parameter& parameter : *setting.kernel.parameters) {
    slots.push_back(const_cast<std::byte*>(setting.parameters.data()) + parameter.offset);
  }
  const CUlaunchConfig config = launch.request().config();
  return driver.launch_ex(&config, setting.handle, slots.data(), nullptr);
}

// A captured plain copy is a node of one row, which may be wider than the largest pitch.
CUresult run_copy(const GraphDriver& driver, const Transfer& transfer, CUstream stream) {
  const auto& shape = std::get<CUDA_MEMCPY3D>(transfer.params);
  const auto [to, from] = transfer.addresses();
  if (shape.Height != 1 || shape.Depth != 1 || to == 0 || from == 0) {
    return driver.copy(&shape, stream);
  }
  return driver.copy_row(to, from, shape.WidthInBytes, stream);
}

CUresult run_memset(const GraphDriver& driver, const CUDA_MEMSET_NODE_PARAMS& fill,
                    CUstream stream) {
  // A node of one row need not have a pitch.
  const size_t pitch = fill.height > 1 ? fill.pitch : fill.width * fill.elementSize;
  switch (fill.elementSize) {
    case sizeof(uint8_t):
      return driver.fill_8(fill.dst, pitch, static_cast<uint8_t>(fill.value), fill.width,
                           fill.height, stream);
    case sizeof(uint16_t):
      return driver.fill_16(fill.dst, pitch, static_cast<uint16_t>(fill.value), fill.width,
                            fill.height, stream);
    default:
      return driver.fill_32(fill.dst, pitch, fill.value, fill.width, fill.height, stream);
  }
}

}  // namespace

NodeLaunch::NodeLaunch(const KernelSetting& setting, CUstream stream)
    : attributes_(setting.node_attributes()) {
  std::erase_if(attributes_, makes_an_edge);
  request_ = {.api = LaunchApi::ex,
              .function = setting.handle,
              .grid = setting.grid,
              .block = setting.block,
              .shared = setting.shared,
              .stream = stream,
              .arguments = {.packed = setting.parameters},
              .attributes = attributes_};
}

WhyWhole why_whole(const Graphs& graphs, const Executable& executable, const StreamRef& stream) {
  // Only a launch of the graph itself keeps its user objects alive while it runs.
  if (executable.has_user_objects()) return WhyWhole::user_object;
  for (const Node& node : executable.nodes()) {
    if (const WhyWhole why = why_whole(graphs, node, stream); why != WhyWhole::none) return why;
  }
  return WhyWhole::none;
}

CUresult run_node(const GraphDriver& driver, const Node& node, CUstream stream) {
  switch (node.kind) {
    case NodeKind::kernel:
      return run_kernel(driver, *node.kernel(), stream);
    case NodeKind::copy:
      return run_copy(driver, std::get<Transfer>(node.work), stream);
    case NodeKind::memset:
      return run_memset(
          driver, std::get<CUDA_MEMSET_NODE_PARAMS>(std::get<Transfer>(node.work).params), stream);
    case NodeKind::host: {
      const auto& host = std::get<CUDA_HOST_NODE_PARAMS>(node.work);
      return driver.launch_host(stream, host.fn, host.userData);
    }
    case NodeKind::wait_event:
      return driver.wait_event(stream, std::get<CUevent>(node.work), CU_EVENT_WAIT_DEFAULT);
    case NodeKind::record_event:
      return driver.record_event(std::get<CUevent>(node.work), stream);
    default:
      return CUDA_SUCCESS;
  }
}

std::string in_words(WhyWhole why) {
  const std::string start = "its graph has to run whole, since ";
  switch (why) {
    case WhyWhole::gap:
      return start + "the device can decide what it runs, or a change was missed";
    case WhyWhole::node_kind:
      return start + "it has a kind of node that no stream can run";
    case WhyWhole::host_copy:
      return start + "it copies pageable memory, or from host to host";
    case WhyWhole::other_context:
      return start + "it has nodes of another context";
    case WhyWhole::user_object:
      return start + "it holds user objects";
    case WhyWhole::kernel:
      return start + "one of its kernels can no longer be launched by itself";
    case WhyWhole::busy_stream:
      return start + "another thread was stuck in a call on its stream";
    default:
      return start + "the driver does not describe its stream";
  }
}

CUevent event_after(const Graphs& graphs, const Executable::LastLaunch& last) {
  return last.event != nullptr && graphs.recorder.contexts.is_alive(last.context) ? last.event
                                                                                  : nullptr;
}

void await_last_launch(const Graphs& graphs, const Executable::LastLaunch& last,
                       const StreamRef& stream) {
  CUevent event = last.stream != stream.id ? event_after(graphs, last) : nullptr;
  if (event != nullptr) graphs.driver.wait_event(stream.handle, event, CU_EVENT_WAIT_DEFAULT);
}

void mark_last_launch(const Graphs& graphs, Executable::LastLaunch& last, const StreamRef& stream) {
  const GraphDriver& driver = graphs.driver;
  if (last.context != stream.context.id) {
    if (CUevent event = event_after(graphs, last)) driver.destroy_event(event);
    if (!driver.create_event.ok(&last.event, CU_EVENT_DISABLE_TIMING)) last.event = nullptr;
    last.context = stream.context.id;
  }
  if (last.event != nullptr) driver.record_event(last.event, stream.handle);
}

}  // namespace cudatap
