// Allocations of every kind.

#include <sys/mman.h>

#include "tests/stand_in_driver/state.h"

namespace stand_in {
namespace {

struct Allocation {
  // The driver keeps a device allocation's bytes elsewhere. A reserved one has none until mapped.
  enum class Kind { device, host, registered, reserved };

  Context* context = nullptr;
  Kind kind = Kind::device;
  CUdeviceptr address = 0;
  size_t size = 0;
  std::byte* bytes = nullptr;
  // Of a reserved one, by the number of each granule that is mapped: whether it has been given
  // access.
  std::map<size_t, bool> granules;
};

using Kind = Allocation::Kind;

constexpr size_t kDeviceMemory = size_t{1} << 36;
constexpr size_t kPitchAlignment = 512;
constexpr size_t kMappingGranularity = 2 << 20;

std::byte* map_pages(size_t size, int protection, CUdeviceptr wanted = 0) {
  void* pages = mmap(reinterpret_cast<void*>(wanted), size, protection,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(pages != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  return static_cast<std::byte*>(pages);
}

// Addresses come from mmap, so that they vary with address randomisation as the real ones do.
CUdeviceptr allocate(Context* context, Kind kind, size_t size) {
  require(size > 0);
  require(size <= kDeviceMemory, CUDA_ERROR_OUT_OF_MEMORY);
  std::byte* bytes = kind == Kind::reserved ? nullptr : map_pages(size, PROT_READ | PROT_WRITE);
  const std::byte* address = kind == Kind::host ? bytes : map_pages(size, PROT_NONE);
  return Handles<Allocation>::all()
      .create({context, kind, reinterpret_cast<CUdeviceptr>(address), size, bytes})
      .address;
}

CUdeviceptr allocate_now(Kind kind, size_t size) {
  refuse_during_capture();
  return allocate(&current_context(), kind, size);
}

// Stream-ordered memory belongs to a pool of the device, and outlives the context.
void allocate_in_order(CUdeviceptr* address, size_t size, CUstream stream) {
  enqueue(queue_of(stream), [] { return true; });
  *address = allocate(nullptr, Kind::device, size);
}

Allocation* holding(CUdeviceptr address) {
  for (Allocation* allocation : Handles<Allocation>::all().live()) {
    if (address - allocation->address < allocation->size) return allocation;
  }
  return nullptr;
}

Allocation& starting_at(CUdeviceptr address) {
  Allocation* allocation = holding(address);
  require(allocation != nullptr && allocation->address == address);
  return *allocation;
}

void release(Allocation& allocation) {
  if (allocation.kind != Kind::registered) {
    munmap(reinterpret_cast<void*>(allocation.address), allocation.size);
    if (allocation.kind != Kind::host && allocation.bytes != nullptr) {
      munmap(allocation.bytes, allocation.size);
    }
  }
  Handles<Allocation>::all().destroy(allocation);
}

// Calls `visit` with the number of each granule that `size` bytes at `address` touch.
template <class Visit>
void for_each_granule(const Allocation& range, CUdeviceptr address, size_t size, Visit visit) {
  const size_t offset = address - range.address;
  for (size_t i = offset / kMappingGranularity; i * kMappingGranularity < offset + size; ++i) {
    visit(i);
  }
}

Allocation& reserved_around(CUdeviceptr address) {
  Allocation* range = holding(address);
  require(range != nullptr && range->kind == Kind::reserved);
  return *range;
}

bool current_device_can_read(const Allocation& allocation, CUdeviceptr address) {
  if (allocation.kind == Kind::reserved) {
    const auto granule =
        allocation.granules.find((address - allocation.address) / kMappingGranularity);
    return granule != allocation.granules.end() && granule->second;
  }
  return allocation.kind != Kind::device || allocation.context == nullptr ||
         allocation.context->device == current_context().device ||
         current_context().peers.contains(allocation.context->device);
}

unsigned attribute_of(const Allocation& allocation, CUpointer_attribute attribute,
                      CUdeviceptr address) {
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return current_device_can_read(allocation, address)
                 ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE
                 : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return (allocation.context != nullptr ? *allocation.context : current_context()).device;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return allocation.kind == Kind::host || allocation.kind == Kind::registered
                 ? CU_MEMORYTYPE_HOST
                 : CU_MEMORYTYPE_DEVICE;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return 0;
    default:
      throw Refusal{CUDA_ERROR_NOT_SUPPORTED};
  }
}

void free_now(CUdeviceptr address) {
  wait_for(current_context());
  if (address != 0) free_memory(address);
}

void free_host(void* address) {
  free_now(reinterpret_cast<CUdeviceptr>(address));
}

void allocate_host(void** address, size_t size) {
  *address = reinterpret_cast<void*>(allocate_now(Kind::host, size));
}

}  // namespace

CUdeviceptr allocate_device(Context& context, size_t size) {
  return allocate(&context, Kind::device, size);
}

void free_memory(CUdeviceptr address) {
  release(starting_at(address));
}

std::byte* find_bytes(CUdeviceptr address, size_t size) {
  const Allocation* allocation = holding(address);
  if (allocation == nullptr || allocation->bytes == nullptr) return nullptr;
  const size_t offset = address - allocation->address;
  bool is_there = size <= allocation->size - offset;
  if (is_there && allocation->kind == Kind::reserved) {
    for_each_granule(*allocation, address, size,
                     [&](size_t i) { is_there &= allocation->granules.contains(i); });
  }
  return is_there ? allocation->bytes + offset : nullptr;
}

bool is_known(CUdeviceptr address) {
  return holding(address) != nullptr;
}

void release_memory(Context& context) {
  for (Allocation* allocation : Handles<Allocation>::all().live()) {
    if (allocation->context == &context) release(*allocation);
  }
}

}  // namespace stand_in

using namespace stand_in;

ENTRY(cuMemAlloc, _v2, 3020, 2,
      [](CUdeviceptr* address, size_t size) { *address = allocate_now(Kind::device, size); });

ENTRY(cuMemAllocPitch, _v2, 3020, 5,
      [](CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned) {
        *pitch = (width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
        *address = allocate_now(Kind::device, *pitch * height);
      });

ENTRY(cuMemAllocManaged, , 6000, 3, [](CUdeviceptr* address, size_t size, unsigned) {
  *address = allocate_now(Kind::host, size);
});

ENTRY(cuMemFree, _v2, 3020, 1, free_now);

ENTRY(cuMemGetAddressRange, _v2, 3020, 3, [](CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  const Allocation* allocation = holding(address);
  require(allocation != nullptr, CUDA_ERROR_NOT_FOUND);
  if (base != nullptr) *base = allocation->address;
  if (size != nullptr) *size = allocation->size;
});

TWINS(cuMemAllocAsync, , _ptsz, 11020, 3, allocate_in_order);

ENTRY(cuDeviceGetDefaultMemPool, , 11020, 2,
      [](CUmemoryPool* pool, CUdevice) { *pool = reinterpret_cast<CUmemoryPool>(0x900); });

ENTRY(cuMemPoolSetAccess, , 11020, 3, [](CUmemoryPool, auto*, size_t) {});

TWINS(cuMemAllocFromPoolAsync, , _ptsz, 11020, 4,
      [](CUdeviceptr* address, size_t size, CUmemoryPool, CUstream stream) {
        allocate_in_order(address, size, stream);
      });

TWINS(cuMemFreeAsync, , _ptsz, 11020, 2, [](CUdeviceptr address, CUstream stream) {
  starting_at(address);
  enqueue(queue_of(stream), [address] {
    free_memory(address);
    return true;
  });
});

ENTRY(cuGraphAddMemAllocNode, , 11040, 5,
      [](CUgraphNode* node, CUgraph, auto*, size_t, CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
        parameters->dptr = allocate(nullptr, Kind::device, parameters->bytesize);
        *node = reinterpret_cast<CUgraphNode>(holding(parameters->dptr));
      });

ENTRY(cuMemAllocHost, _v2, 3020, 2, allocate_host);
ENTRY(cuMemHostAlloc, , 2020, 3,
      [](void** address, size_t size, unsigned) { allocate_host(address, size); });
ENTRY(cuMemFreeHost, , 2000, 1, free_host);

ENTRY(cuMemHostRegister, _v2, 6050, 3, [](void* bytes, size_t size, unsigned) {
  refuse_during_capture();
  const auto address = reinterpret_cast<CUdeviceptr>(bytes);
  require(!is_known(address), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  Handles<Allocation>::all().create(
      {&current_context(), Kind::registered, address, size, static_cast<std::byte*>(bytes)});
});

ENTRY(cuMemHostUnregister, , 4000, 1, free_host);

ENTRY(cuMemHostGetDevicePointer, _v2, 3020, 3, [](CUdeviceptr* address, void* bytes, unsigned) {
  current_context();
  *address = reinterpret_cast<CUdeviceptr>(bytes);
  require(find_bytes(*address, 1) == bytes);
});

// The other process is imagined: a handle opens as a megabyte of new memory.
ENTRY(cuIpcOpenMemHandle, _v2, 11000, 3, [](CUdeviceptr* address, const auto&, unsigned) {
  *address = allocate_now(Kind::device, 1 << 20);
});

ENTRY(cuIpcCloseMemHandle, , 4010, 1, free_now);

ENTRY(cuMemGetAllocationGranularity, , 10020, 3,
      [](size_t* granularity, auto*, auto) { *granularity = kMappingGranularity; });

ENTRY(cuMemAddressReserve, , 10020, 5,
      [](CUdeviceptr* address, size_t size, size_t, CUdeviceptr wanted, auto) {
        require(size % kMappingGranularity == 0);
        if (wanted != 0 && std::getenv("STAND_IN_MOVES_RANGES") == nullptr) {
          const std::byte* granted = map_pages(size, PROT_NONE, wanted);
          *address =
              Handles<Allocation>::all()
                  .create({nullptr, Kind::reserved, reinterpret_cast<CUdeviceptr>(granted), size})
                  .address;
          return;
        }
        *address = allocate(nullptr, Kind::reserved, size);
      });

ENTRY(cuMemAddressFree, , 10020, 2, [](CUdeviceptr address, size_t) { free_memory(address); });

ENTRY(cuMemCreate, , 10020, 4,
      [](CUmemGenericAllocationHandle* handle, size_t, auto*, auto) { *handle = 1; });

ENTRY(cuMemRelease, , 10020, 1, [](CUmemGenericAllocationHandle) {});
// Any handle serves as a multicast object's.
ENTRY(cuMulticastAddDevice, , 12010, 2, [](CUmemGenericAllocationHandle, CUdevice) {});

ENTRY(cuMemMap, , 10020, 5, [](CUdeviceptr address, size_t size, size_t, auto, auto) {
  Allocation& range = reserved_around(address);
  if (range.bytes == nullptr) range.bytes = map_pages(range.size, PROT_READ | PROT_WRITE);
  for_each_granule(range, address, size, [&](size_t i) { range.granules[i] = false; });
});

ENTRY(cuMemSetAccess, , 10020, 4, [](CUdeviceptr address, size_t size, auto*, size_t) {
  require(find_bytes(address, size) != nullptr);
  Allocation& range = reserved_around(address);
  for_each_granule(range, address, size, [&](size_t i) { range.granules[i] = true; });
});

ENTRY(cuMemUnmap, , 10020, 2, [](CUdeviceptr address, size_t size) {
  require(find_bytes(address, size) != nullptr);
  Allocation& range = reserved_around(address);
  for_each_granule(range, address, size, [&](size_t i) { range.granules.erase(i); });
});

ENTRY(cuPointerGetAttribute, , 4000, 3, [](void* value, auto attribute, CUdeviceptr address) {
  require(holding(address) != nullptr);
  *static_cast<unsigned*>(value) = attribute_of(*holding(address), attribute, address);
});
