// Scenarios of allocations, copies, memsets, and pointers into them.

#include "arguments.h"
#include "gpu.h"

namespace {

CUdeviceptr told(const char* name, CUdeviceptr address) {
  tell(name, static_cast<long long>(address));
  return address;
}

CUdeviceptr as_device(const void* address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

}  // namespace

// Makes one allocation of each kind, passes the address of its byte 16 to a kernel, and frees it.
SCENARIO(allocations) {
  start();
  CUfunction pointers = function(load(), "pointers");
  const auto use = [&](const char* name, CUdeviceptr address) {
    launch(pointers, told(name, address) + 16, nullptr);
    CHECK(cuCtxSynchronize());
  };
  CUdeviceptr address = allocate(1000);
  use("device", address);
  CHECK(cuMemFree(address));

  size_t pitch = 0;
  CHECK(cuMemAllocPitch(&address, &pitch, 100, 3, 4));
  tell("pitch", static_cast<long long>(pitch));
  use("pitched", address);
  CHECK(cuMemFree(address));

  CHECK(cuMemAllocAsync(&address, 1001, nullptr));
  use("async", address);
  CHECK(cuMemFreeAsync(address, nullptr));

  CUmemoryPool pool = nullptr;
  CHECK(cuDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cuMemAllocFromPoolAsync(&address, 1002, pool, nullptr));
  use("pool", address);
  CHECK(cuMemFreeAsync(address, nullptr));

  CHECK(cuMemAllocManaged(&address, 1003, CU_MEM_ATTACH_GLOBAL));
  use("managed", address);
  CHECK(cuMemFree(address));

  void* host = nullptr;
  CHECK(cuMemAllocHost(&host, 1004));
  use("alloc_host", as_device(host));
  CHECK(cuMemFreeHost(host));

  CHECK(cuMemHostAlloc(&host, 1005, CU_MEMHOSTALLOC_DEVICEMAP));
  use("host_alloc", as_device(host));
  CHECK(cuMemFreeHost(host));

  alignas(4096) static char own[4096];
  CHECK(cuMemHostRegister(own, sizeof own, CU_MEMHOSTREGISTER_DEVICEMAP));
  CHECK(cuMemHostGetDevicePointer(&address, own, 0));
  use("registered", address);
  CHECK(cuMemHostUnregister(own));

  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  size_t granule = 0;
  CHECK(cuMemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  tell("granule", static_cast<long long>(granule));
  CUmemGenericAllocationHandle physical = 0;
  CHECK(cuMemCreate(&physical, granule, &properties, 0));
  CHECK(cuMemAddressReserve(&address, 2 * granule, 0, 0, 0));
  CHECK(cuMemMap(address + granule, granule, 0, physical, 0));
  use("reserved", address);
  CHECK(cuMemUnmap(address + granule, granule));
  CHECK(cuMemAddressFree(address, 2 * granule));
}

SCENARIO(graph_allocations) {
  start();
  CUgraph graph = nullptr;
  CHECK(cuGraphCreate(&graph, 0));
  CUDA_MEM_ALLOC_NODE_PARAMS parameters{};
  parameters.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  parameters.poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  parameters.bytesize = 2000;
  CUgraphNode node = nullptr;
  CHECK(cuGraphAddMemAllocNode(&node, graph, nullptr, 0, &parameters));
  told("node", parameters.dptr);

  CUstream stream = create_stream();
  CUdeviceptr captured = 0;
  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  CHECK(cuMemAllocAsync(&captured, 2001, stream));
  CHECK(cuStreamEndCapture(stream, &graph));
  told("captured", captured);
}

SCENARIO(imported_memory) {
  start();
  CUdeviceptr address = 0;
  CHECK(cuIpcOpenMemHandle(&address, {}, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  CHECK(cuIpcCloseMemHandle(told("address", address)));
}

SCENARIO(failed_memory_calls) {
  start();
  CUdeviceptr address = 0;
  tell("too_large", cuMemAlloc(&address, size_t{1} << 50));
  address = told("address", allocate(64));
  tell("inner_free", cuMemFree(address + 8));
  int value = 0;
  tell("null_copy", cuMemcpyHtoD(0, &value, sizeof value));
  launch(function(load(), "pointers"), address + 8, nullptr);
  CHECK(cuCtxSynchronize());
}

// Each copy has a width of its own, by which the test knows it.
SCENARIO(copies) {
  CUcontext context = start();
  const CUdeviceptr a = told("a", allocate(1 << 16));
  const CUdeviceptr b = told("b", allocate(1 << 16));
  int* host = pinned_ints(1 << 14);
  told("host", as_device(host));
  CUstream stream = create_stream(CU_STREAM_DEFAULT);

  CHECK(cuMemcpyHtoD(a + 8, host, 1));
  CHECK(cuMemcpyDtoH(host, a, 2));
  CHECK(cuMemcpyDtoD(b, a, 3));
  CHECK(cuMemcpy(b, as_device(host), 4));
  CHECK(cuMemcpyPeer(b, context, a, context, 5));
  CHECK(cuMemcpyHtoDAsync(a, host, 6, stream));
  CHECK(cuMemcpyDtoHAsync(host, b, 7, stream));
  CHECK(cuMemcpyDtoDAsync(b, a, 8, stream));
  CHECK(cuMemcpyAsync(a, b, 9, nullptr));

  CUDA_MEMCPY2D flat{};
  flat.srcMemoryType = CU_MEMORYTYPE_HOST;
  flat.srcHost = host;
  flat.srcPitch = 64;
  flat.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  flat.dstDevice = a;
  flat.dstPitch = 512;
  flat.dstXInBytes = 4;
  flat.dstY = 2;
  flat.Height = 3;
  flat.WidthInBytes = 10;
  CHECK(cuMemcpy2D(&flat));
  flat.WidthInBytes = 11;
  CHECK(cuMemcpy2DUnaligned(&flat));
  flat.WidthInBytes = 12;
  CHECK(cuMemcpy2DAsync(&flat, stream));

  CUDA_MEMCPY3D solid{};
  solid.srcMemoryType = solid.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  solid.srcDevice = a;
  solid.dstDevice = b;
  solid.srcPitch = solid.dstPitch = 512;
  solid.srcHeight = solid.dstHeight = 4;
  solid.srcZ = 1;
  solid.Height = 3;
  solid.Depth = 2;
  solid.WidthInBytes = 13;
  CHECK(cuMemcpy3D(&solid));
  solid.WidthInBytes = 14;
  CHECK(cuMemcpy3DAsync(&solid, stream));

  CUdeviceptr targets[] = {b, b + 64};
  CUdeviceptr sources[] = {a, a + 128};
  size_t sizes[] = {15, 16};
  CUmemcpyAttributes attributes{};
  attributes.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  size_t first = 0;
  CHECK(cuMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream));

  CUDA_MEMCPY3D_BATCH_OP operation{};
  operation.src.type = operation.dst.type = CU_MEMCPY_OPERAND_TYPE_POINTER;
  operation.src.op.ptr = {a, 32, 4};
  operation.dst.op.ptr = {b, 64, 4};
  operation.extent = {17, 3, 2};
  operation.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  CHECK(cuMemcpy3DBatchAsync(1, &operation, 0, stream));

  CUarray array = nullptr;
  const CUDA_ARRAY_DESCRIPTOR shape = {64, 0, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  CHECK(cuArrayCreate(&array, &shape));
  told("array", as_device(array));
  CHECK(cuMemcpyHtoA(array, 0, host, 18));
  CHECK(cuMemcpyAtoD(b, array, 0, 19));
  CHECK(cuCtxSynchronize());
}

// Memset i has the value i + 1.
SCENARIO(memsets) {
  start();
  const CUdeviceptr a = told("a", allocate(1 << 16));
  CUstream stream = create_stream(CU_STREAM_DEFAULT);
  CHECK(cuMemsetD8(a, 1, 10));
  CHECK(cuMemsetD16(a, 2, 10));
  CHECK(cuMemsetD32(a, 3, 10));
  CHECK(cuMemsetD2D8(a, 512, 4, 10, 3));
  CHECK(cuMemsetD2D16(a, 512, 5, 10, 3));
  CHECK(cuMemsetD2D32(a, 512, 6, 10, 3));
  CHECK(cuMemsetD8Async(a, 7, 10, stream));
  CHECK(cuMemsetD16Async(a, 8, 10, stream));
  CHECK(cuMemsetD32Async(a, 9, 10, stream));
  CHECK(cuMemsetD2D8Async(a, 512, 10, 10, 3, stream));
  CHECK(cuMemsetD2D16Async(a, 512, 11, 10, 3, stream));
  CHECK(cuMemsetD2D32Async(a, 512, 12, 10, 3, stream));
  CHECK(cuCtxSynchronize());
}

// CHANGE: passes pointers as arguments, in a struct and in a constant. `moved` changes every
// address and nothing else; each other CHANGE is one real difference.
SCENARIO(pointers) {
  start();
  const std::string change = word(0);
  CUmodule module = load();
  if (change == "moved") allocate(300);
  const CUdeviceptr a = told("a", allocate(256));
  const CUdeviceptr b = allocate(256);
  const CUdeviceptr second = change == "aliased" ? a : change == "null" ? 0 : b;
  launch(function(module, "pointers"), a + (change == "offset" ? 4 : 0), second);
  const Settings settings = {1, 1, reinterpret_cast<int*>(b + (change == "in_struct" ? 12 : 8))};
  launch(function(module, "_Z5mixedcdsfy8Settings"), 'x', 1.0, short{1}, 1.0F, 1ULL, settings);
  upload(symbol(module, "target"), b + (change == "in_constant" ? 20 : 16));
  launch(function(module, "read_scale"), a);
  launch(function(module, "store"), told("counter", symbol(module, "counter")), 1);
  CHECK(cuCtxSynchronize());
}
