// The hooks of the calls that allocate, map and free memory.
//
// An allocation is recorded after the call and a free before it, so that an address which passes
// from one thread to another is never in two allocations at once.

#include "common/format/limits.h"
#include "interposer/capture/recorder.h"
#include "interposer/hooks/hooks.h"
#include "interposer/probes/probes.h"

namespace cudatap::hooks {
namespace {

void record(Call& call, segment::Allocation allocation, AsyncOn stream = {}) {
  Recorder& recorder = call.recorder();
  allocation.thread = recorder.threads.current();
  recorder.sites.note(allocation.thread);
  if (stream) {
    const StreamRef on = recorder.contexts.stream(call.named(*stream), allocation.thread);
    allocation.stream = on.id;
    allocation.context = on.context.id;
    if (recorder.contexts.use_of(on) == StreamUse::captured) {
      allocation.kind = AllocationKind::graph;
    }
  } else {
    allocation.context = recorder.contexts.current().id;
  }
  recorder.calls.append(allocation, bytes_of('\0'));
  recorder.hasher.allocated(allocation);
  if (recorder.crash_watch) recorder.crash_watch->allocated(allocation);
  if (Probes* probes = Probes::of(recorder)) probes->memory.add(allocation);
}

void record_host(Call& call, AllocationKind kind, void* address, size_t size) {
  // With unified addressing, only registered and write-combined memory can have a second address.
  CUdeviceptr on_device = 0;
  if (address == nullptr) return;
  const RelaxedCaptureScope relaxed(call.recorder().driver);
  call.recorder().driver.host_device_pointer(&on_device, address, 0);
  record(call, {.kind = kind,
                .address = address_of(address),
                .size = size,
                .device_address = on_device != address_of(address) ? on_device : 0});
}

void record_import(Call& call, const CUdeviceptr* address) {
  if (!call.succeeds()) return;
  record(call, {AllocationKind::imported, *address, call.recorder().driver.extent_from(*address)});
}

void record_map_change(Call& call, CUdeviceptr address, size_t size, bool mapped) {
  Recorder& recorder = call.recorder();
  if (call.succeeds()) {
    recorder.calls.append(segment::MapChange{address, size, recorder.threads.current(), mapped});
  }
}

[[gnu::noinline]] void record_hashed_tensor(Recorder& recorder, const segment::Tensor& tensor) {
  if (tensor.size < 0) recorder.hasher.freeing_tensor(tensor.address);
  recorder.calls.append(tensor);
  if (tensor.size > 0) recorder.hasher.tensor_allocated(tensor.address, tensor.size);
}

void set_multicast(Call& call, CUmemGenericAllocationHandle memory, bool is_multicast) {
  if (is_multicast) call.recorder().has_multicast = true;
  call.recorder().hasher.set_multicast(memory, is_multicast);
  if (Probes* probes = Probes::of(call.recorder()))
    probes->memory.set_multicast(memory, is_multicast);
}

// Memory must not go while a launch is being saved.
template <class Free>
void between_saved_launches(Recorder& recorder, const Free& free) {
  recorder.saves_launches ? recorder.admit(free) : free();
}

// Forwards the call, and returns whether it succeeded.
bool changes_access(Call& call) {
  Probes* probes = Probes::of(call.recorder());
  if (probes != nullptr) probes->memory.wait_for_all();
  if (call.succeeds() && probes != nullptr) probes->memory.access_changed();
  return call.succeeds();
}

void record_rights(Call& call, segment::Access access, std::span<const CUmemAccessDesc> rights) {
  access.thread = call.recorder().threads.current();
  for (const CUmemAccessDesc& right : rights) {
    if (right.location.type != CU_MEM_LOCATION_TYPE_DEVICE) continue;
    access.device = right.location.id;
    access.granted = right.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE ? 1 : 0;
    call.recorder().calls.append(access);
  }
}

void record_peer_access(Call& call, CUcontext peer, bool granted) {
  Recorder& recorder = call.recorder();
  segment::Access access{AccessKind::peer, static_cast<uint8_t>(granted),
                         recorder.threads.current()};
  if (!recorder.driver.context_device.ok(&access.device)) return;
  const ContextScope in_peer(recorder.driver, peer);
  if (recorder.driver.context_device.ok(&access.peer)) recorder.calls.append(access);
}

}  // namespace

void allocate(Call& call, CUdeviceptr* address, size_t size) {
  if (call.succeeds()) record(call, {AllocationKind::device, *address, size});
}

void allocate_pitched(Call& call, CUdeviceptr* address, size_t* pitch, size_t /*width*/,
                      size_t height, unsigned /*element_size*/) {
  if (call.succeeds()) record(call, {AllocationKind::pitched, *address, *pitch * height, *pitch});
}

void allocate_managed(Call& call, CUdeviceptr* address, size_t size, unsigned /*flags*/) {
  if (call.succeeds()) record(call, {AllocationKind::managed, *address, size});
}

void allocate_async(Call& call, CUdeviceptr* address, size_t size, CUstream stream) {
  // Asked for no bytes, the driver gives a null pointer.
  if (call.succeeds() && *address != 0) {
    record(call, {AllocationKind::async, *address, size}, stream);
  }
}

void allocate_from_pool(Call& call, CUdeviceptr* address, size_t size, CUmemoryPool /*pool*/,
                        CUstream stream) {
  allocate_async(call, address, size, stream);
}

void allocate_host(Call& call, void** address, size_t size, unsigned /*flags*/) {
  if (call.succeeds()) record_host(call, AllocationKind::pinned, *address, size);
}

void register_host(Call& call, void* address, size_t size, unsigned /*flags*/) {
  if (call.succeeds()) record_host(call, AllocationKind::registered, address, size);
}

void reserve_addresses(Call& call, CUdeviceptr* address, size_t size, size_t /*alignment*/,
                       CUdeviceptr /*wanted*/, unsigned long long /*flags*/) {
  if (call.succeeds()) record(call, {AllocationKind::reserved, *address, size});
}

void map(Call& call, CUdeviceptr address, size_t size, size_t /*offset*/,
         CUmemGenericAllocationHandle memory, unsigned long long /*flags*/) {
  record_map_change(call, address, size, true);
  if (!call.succeeds()) return;
  call.recorder().hasher.mapped(address, size, memory);
  if (Probes* probes = Probes::of(call.recorder())) probes->memory.map(address, size, memory);
}

void unmap(Call& call, CUdeviceptr address, size_t size) {
  call.recorder().hasher.unmapping(address, size);
  if (Probes* probes = Probes::of(call.recorder())) probes->memory.unmap(address, size);
  between_saved_launches(call.recorder(), [&] {
    record_map_change(call, address, size, false);
    return call.forward();
  });
}

// A multicast object gets its devices before it is mapped, whether it was created or imported.
void add_multicast_device(Call& call, CUmemGenericAllocationHandle memory, CUdevice /*device*/) {
  if (call.succeeds()) set_multicast(call, memory, true);
}

void release_handle(Call& call, CUmemGenericAllocationHandle memory) {
  set_multicast(call, memory, false);
}

void set_access(Call& call, CUdeviceptr address, size_t size, const CUmemAccessDesc* rights,
                size_t count) {
  if (!changes_access(call)) return;
  record_rights(call, {.kind = AccessKind::range, .address = address, .size = size},
                {rights, count});
}

void set_access(Call& call, CUmemoryPool /*pool*/, const CUmemAccessDesc* rights, size_t count) {
  if (changes_access(call)) record_rights(call, {AccessKind::pool}, {rights, count});
}

void set_access(Call& call, CUcontext peer, unsigned /*flags*/) {
  if (changes_access(call)) record_peer_access(call, peer, true);
}

void set_access(Call& call, CUcontext peer) {
  if (changes_access(call)) record_peer_access(call, peer, false);
}

void open_ipc_memory(Call& call, CUdeviceptr* address, CUipcMemHandle /*handle*/,
                     unsigned /*flags*/) {
  record_import(call, address);
}

void import_from_pool(Call& call, CUdeviceptr* address, CUmemoryPool /*pool*/,
                      CUmemPoolPtrExportData* /*data*/) {
  record_import(call, address);
}

void map_external_memory(Call& call, CUdeviceptr* address, CUexternalMemory /*memory*/,
                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* buffer) {
  if (call.succeeds()) record(call, {AllocationKind::imported, *address, buffer->size});
}

void map_graphics_resource(Call& call, CUdeviceptr* address, size_t* size,
                           CUgraphicsResource /*resource*/) {
  if (!call.succeeds() || address == nullptr) return;
  if (size != nullptr) {
    record(call, {AllocationKind::imported, *address, *size});
  } else {
    record_import(call, address);
  }
}

void add_allocation_node(Call& call, CUgraphNode* /*node*/, CUgraph /*graph*/,
                         const CUgraphNode* /*after*/, size_t /*after_count*/,
                         CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  if (call.succeeds())
    record(call, {AllocationKind::graph, parameters->dptr, parameters->bytesize});
}

void add_node(Call& call, CUgraphNode* /*node*/, CUgraph /*graph*/, const CUgraphNode* /*after*/,
              size_t /*after_count*/, CUgraphNodeParams* parameters) {
  if (call.succeeds() && parameters->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
    record(call, {AllocationKind::graph, parameters->alloc.dptr, parameters->alloc.bytesize});
  }
}

void add_node(Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
              const CUgraphEdgeData* /*edges*/, size_t after_count, CUgraphNodeParams* parameters) {
  add_node(call, node, graph, after, after_count, parameters);
}

// `waits`: the driver first waits for the context's work.
static void record_release(Call& call, CUdeviceptr address, AsyncOn stream, bool waits) {
  // Freeing null is the usual way to make the runtime start.
  if (address == 0) return;
  Recorder& recorder = call.recorder();
  segment::Free record{address, recorder.threads.current(), segment::kNone};
  recorder.sites.note(record.thread);
  if (stream) record.stream = recorder.contexts.stream(call.named(*stream), record.thread).id;
  recorder.hasher.freeing(address, record.stream);
  if (recorder.crash_watch) {
    if (waits) recorder.crash_watch->await_context();
    recorder.crash_watch->freeing(address);
  }
  if (Probes* probes = Probes::of(recorder)) probes->memory.remove(address, record.stream);
  between_saved_launches(recorder, [&] {
    const PendingCall pending = recorder.calls.append(record);
    pending.returned(call.forward());
    return call.forward();
  });
}

void release(Call& call, CUdeviceptr address, AsyncOn stream) {
  record_release(call, address, stream, !stream);
}

// PyTorch reports under its allocator's lock, so no block is in two tensors at once.
void tensor_reported(const void* block, int64_t size) {
  // Before any call to the driver there is no segment, and nothing to start a recorder for.
  if (block == nullptr || size == 0 || Recorder::existing() == nullptr) return;
  Call call(
      "", [](const void*) { return CUDA_SUCCESS; }, nullptr, nullptr);
  try {
    if (!call.recorded()) return;
    Recorder& recorder = call.recorder();
    const uint32_t thread = recorder.threads.current();
    recorder.sites.note(thread);
    const segment::Tensor tensor{address_of(block), size, thread};
    if (recorder.hasher.is_on()) return record_hashed_tensor(recorder, tensor);
    recorder.calls.append(tensor);
  } catch (const std::exception& failure) {
    call.failed(failure);
  }
}

void release_host(Call& call, void* address) {
  release(call, address_of(address));
}

void release_addresses(Call& call, CUdeviceptr address, size_t /*size*/) {
  record_release(call, address, {}, false);
}

}  // namespace cudatap::hooks
