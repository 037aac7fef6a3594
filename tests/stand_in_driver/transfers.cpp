// Copies and memsets.

#include <cstring>

#include "tests/stand_in_driver/graphs.h"

namespace stand_in {
namespace {

struct Array {
  std::string bytes;  // One row
};

struct Extent {
  size_t width;
  size_t height = 1;
  size_t depth = 1;
};

struct Side {
  CUmemorytype type;
  CUdeviceptr address;
  size_t pitch = 0;
  size_t rows = 0;  // In a layer

  size_t span(const Extent& extent) const {
    return ((extent.depth - 1) * rows + extent.height - 1) * pitch + extent.width;
  }
  bool pageable() const { return type != CU_MEMORYTYPE_ARRAY && !is_known(address); }
};

Side host(const void* address) {
  return {CU_MEMORYTYPE_HOST, reinterpret_cast<CUdeviceptr>(address)};
}

Side device(CUdeviceptr address) {
  return {CU_MEMORYTYPE_DEVICE, address};
}

Side unified(CUdeviceptr address) {
  return {CU_MEMORYTYPE_UNIFIED, address};
}

Side array(CUarray handle, size_t offset) {
  const char* bytes = Handles<Array>::all().at(handle).bytes.data();
  return {CU_MEMORYTYPE_ARRAY, reinterpret_cast<CUdeviceptr>(bytes) + offset};
}

std::byte* bytes_of(const Side& side, const Extent& extent) {
  if (side.type != CU_MEMORYTYPE_DEVICE && !is_known(side.address)) {
    return reinterpret_cast<std::byte*>(side.address);
  }
  std::byte* bytes = find_bytes(side.address, side.span(extent));
  require(bytes != nullptr);
  return bytes;
}

// With `is_staged`, it copies what the source holds now.
Work copy_work(const Side& to, const Side& from, const Extent& extent, bool is_staged) {
  std::byte* target = bytes_of(to, extent);
  const std::byte* source = bytes_of(from, extent);
  return [=, staged = cudatap::ByteBuffer(source, source + (is_staged ? from.span(extent) : 0))] {
    for (size_t layer = 0; layer < extent.depth; ++layer) {
      for (size_t row = 0; row < extent.height; ++row) {
        const size_t offset = (layer * from.rows + row) * from.pitch;
        std::memmove(target + (layer * to.rows + row) * to.pitch,
                     (staged.empty() ? source : staged.data()) + offset, extent.width);
      }
    }
    return true;
  };
}

Task copy_task(const Side& to, const Side& from, const Extent& extent) {
  const auto kind = [](const Side& side) {
    return side.type == CU_MEMORYTYPE_DEVICE ? side.type : CU_MEMORYTYPE_UNIFIED;
  };
  return {.type = CU_GRAPH_NODE_TYPE_MEMCPY,
          .work = copy_work(to, from, extent, false),
          .copy = {.srcMemoryType = kind(from),
                   .srcDevice = from.address,
                   .srcPitch = from.pitch,
                   .srcHeight = from.rows,
                   .dstMemoryType = kind(to),
                   .dstDevice = to.address,
                   .dstPitch = to.pitch,
                   .dstHeight = to.rows,
                   .WidthInBytes = extent.width,
                   .Height = extent.height,
                   .Depth = extent.depth}};
}

// As on a GPU, a copy from pageable memory reads it at once, and one to it waits for the stream. A
// graph's node does neither.
void copy_async(const Side& to, const Side& from, const Extent& extent, CUstream stream) {
  Queue& queue = queue_of(stream);
  if (extent.width == 0) return;
  if (is_captured(queue)) return enqueue(queue, copy_task(to, from, extent));
  enqueue(queue, copy_work(to, from, extent, from.pageable()));
  if (to.pageable()) wait_for(queue);
}

void copy(const Side& to, const Side& from, const Extent& extent) {
  copy_async(to, from, extent, nullptr);
  wait_for(queue_of(nullptr));
}

Side strided(CUmemorytype type, const void* host_address, CUdeviceptr address, size_t offset,
             size_t pitch, size_t rows) {
  require(type != CU_MEMORYTYPE_ARRAY, CUDA_ERROR_NOT_SUPPORTED);
  if (type == CU_MEMORYTYPE_HOST) address = host(host_address).address;
  return {type, address + offset, pitch, rows};
}

void copy_2d_async(const CUDA_MEMCPY2D* c, CUstream stream) {
  copy_async(strided(c->dstMemoryType, c->dstHost, c->dstDevice,
                     c->dstY * c->dstPitch + c->dstXInBytes, c->dstPitch, 0),
             strided(c->srcMemoryType, c->srcHost, c->srcDevice,
                     c->srcY * c->srcPitch + c->srcXInBytes, c->srcPitch, 0),
             {c->WidthInBytes, c->Height}, stream);
}

void copy_2d(const CUDA_MEMCPY2D* c) {
  copy_2d_async(c, nullptr);
  wait_for(queue_of(nullptr));
}

template <class Use>
auto with_sides(const CUDA_MEMCPY3D* c, const Use& use) {
  const size_t to = (c->dstZ * c->dstHeight + c->dstY) * c->dstPitch + c->dstXInBytes;
  const size_t from = (c->srcZ * c->srcHeight + c->srcY) * c->srcPitch + c->srcXInBytes;
  return use(strided(c->dstMemoryType, c->dstHost, c->dstDevice, to, c->dstPitch, c->dstHeight),
             strided(c->srcMemoryType, c->srcHost, c->srcDevice, from, c->srcPitch, c->srcHeight),
             Extent{c->WidthInBytes, c->Height, c->Depth});
}

void copy_3d_async(const CUDA_MEMCPY3D* c, CUstream stream) {
  with_sides(c, [stream](auto... sides) { copy_async(sides..., stream); });
}

Side batch_side(const CUmemcpy3DOperand& operand, const CUextent3D& extent) {
  require(operand.type == CU_MEMCPY_OPERAND_TYPE_POINTER, CUDA_ERROR_NOT_SUPPORTED);
  const auto& place = operand.op.ptr;
  return {CU_MEMORYTYPE_UNIFIED, place.ptr, place.rowLength != 0 ? place.rowLength : extent.width,
          place.layerHeight != 0 ? place.layerHeight : extent.height};
}

template <class T>
void fill_2d_async(CUdeviceptr address, size_t pitch, T value, size_t width, size_t height,
                   CUstream stream) {
  enqueue(queue_of(stream), memset_task({address, pitch, value, sizeof value, width, height}));
}

const auto fill_2d = [](CUdeviceptr address, size_t pitch, auto value, size_t width, size_t rows) {
  fill_2d_async(address, pitch, value, width, rows, nullptr);
};

const auto fill_async = [](CUdeviceptr address, auto value, size_t count, CUstream stream) {
  fill_2d_async(address, 0, value, count, 1, stream);
};

const auto fill = [](CUdeviceptr address, auto value, size_t count) {
  fill_async(address, value, count, nullptr);
};

}  // namespace

Task copy_task(const CUDA_MEMCPY3D& copy) {
  return with_sides(&copy, [](auto... sides) { return copy_task(sides...); });
}

Task memset_task(const CUDA_MEMSET_NODE_PARAMS& p) {
  std::byte* target =
      bytes_of({CU_MEMORYTYPE_DEVICE, p.dst, p.pitch}, {p.width * p.elementSize, p.height});
  const auto work = [=] {
    for (size_t i = 0; i < p.width * p.height; ++i) {
      std::memcpy(target + i / p.width * p.pitch + i % p.width * p.elementSize, &p.value,
                  p.elementSize);
    }
    return true;
  };
  return {.type = CU_GRAPH_NODE_TYPE_MEMSET, .work = work, .memset = p};
}

}  // namespace stand_in

using namespace stand_in;

TWINS(cuMemcpy, , _ptds, 4000, 3,
      [](auto to, auto from, size_t size) { copy(unified(to), unified(from), {size}); });
TWINS(cuMemcpyHtoD, _v2, _ptds, 3020, 3,
      [](auto to, auto* from, size_t size) { copy(device(to), host(from), {size}); });
TWINS(cuMemcpyDtoH, _v2, _ptds, 3020, 3,
      [](auto* to, auto from, size_t size) { copy(host(to), device(from), {size}); });
TWINS(cuMemcpyDtoD, _v2, _ptds, 3020, 3,
      [](auto to, auto from, size_t size) { copy(device(to), device(from), {size}); });
TWINS(cuMemcpyPeer, , _ptds, 4000, 5, [](auto to, CUcontext, auto from, CUcontext, size_t size) {
  copy(device(to), device(from), {size});
});

TWINS(cuMemcpyAsync, , _ptsz, 4000, 4, [](auto to, auto from, size_t size, CUstream stream) {
  copy_async(unified(to), unified(from), {size}, stream);
});
TWINS(cuMemcpyHtoDAsync, _v2, _ptsz, 3020, 4, [](auto to, auto* from, size_t size, auto stream) {
  copy_async(device(to), host(from), {size}, stream);
});
TWINS(cuMemcpyDtoHAsync, _v2, _ptsz, 3020, 4, [](auto* to, auto from, size_t size, auto stream) {
  copy_async(host(to), device(from), {size}, stream);
});
TWINS(cuMemcpyDtoDAsync, _v2, _ptsz, 3020, 4, [](auto to, auto from, size_t size, auto stream) {
  copy_async(device(to), device(from), {size}, stream);
});

TWINS(cuMemcpy2D, _v2, _ptds, 3020, 1, copy_2d);
TWINS(cuMemcpy2DUnaligned, _v2, _ptds, 3020, 1, copy_2d);
TWINS(cuMemcpy2DAsync, _v2, _ptsz, 3020, 2, copy_2d_async);
TWINS(cuMemcpy3DAsync, _v2, _ptsz, 3020, 2, copy_3d_async);
TWINS(cuMemcpy3D, _v2, _ptds, 3020, 1, [](const CUDA_MEMCPY3D* description) {
  copy_3d_async(description, nullptr);
  wait_for(queue_of(nullptr));
});

TWINS(cuMemcpyBatchAsync, _v2, _ptsz, 13000, 8,
      [](auto* to, auto* from, size_t* sizes, size_t count, auto*, auto*, size_t, CUstream stream) {
        for (size_t index = 0; index < count; ++index) {
          copy_async(unified(to[index]), unified(from[index]), {sizes[index]}, stream);
        }
      });

TWINS(cuMemcpy3DBatchAsync, _v2, _ptsz, 13000, 4,
      [](size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, auto, CUstream stream) {
        for (const CUDA_MEMCPY3D_BATCH_OP& c : std::span(copies, count)) {
          copy_async(batch_side(c.dst, c.extent), batch_side(c.src, c.extent),
                     {c.extent.width, c.extent.height, c.extent.depth}, stream);
        }
      });

ENTRY(cuArrayCreate, _v2, 3020, 2, [](CUarray* handle, const CUDA_ARRAY_DESCRIPTOR* shape) {
  require(
      shape->Format == CU_AD_FORMAT_UNSIGNED_INT8 && shape->NumChannels == 1 && shape->Height == 0,
      CUDA_ERROR_NOT_SUPPORTED);
  Array& created = Handles<Array>::all().create({std::string(shape->Width, '\0')});
  *handle = reinterpret_cast<CUarray>(&created);
});
TWINS(cuMemcpyHtoA, _v2, _ptds, 3020, 4, [](CUarray to, size_t offset, auto* from, size_t size) {
  copy(array(to, offset), host(from), {size});
});
TWINS(cuMemcpyAtoD, _v2, _ptds, 3020, 4, [](auto to, CUarray from, size_t offset, size_t size) {
  copy(device(to), array(from, offset), {size});
});

TWINS(cuMemsetD8, _v2, _ptds, 3020, 3, fill);
TWINS(cuMemsetD16, _v2, _ptds, 3020, 3, fill);
TWINS(cuMemsetD32, _v2, _ptds, 3020, 3, fill);
TWINS(cuMemsetD8Async, , _ptsz, 3020, 4, fill_async);
TWINS(cuMemsetD16Async, , _ptsz, 3020, 4, fill_async);
TWINS(cuMemsetD32Async, , _ptsz, 3020, 4, fill_async);
TWINS(cuMemsetD2D8, _v2, _ptds, 3020, 5, fill_2d);
TWINS(cuMemsetD2D16, _v2, _ptds, 3020, 5, fill_2d);
TWINS(cuMemsetD2D32, _v2, _ptds, 3020, 5, fill_2d);
TWINS(cuMemsetD2D8Async, , _ptsz, 3020, 6, fill_2d_async<unsigned char>);
TWINS(cuMemsetD2D16Async, , _ptsz, 3020, 6, fill_2d_async<unsigned short>);
TWINS(cuMemsetD2D32Async, , _ptsz, 3020, 6, fill_2d_async<unsigned>);

// Pinned memory is the memory that the driver keeps at its own address.
ENTRY(cuPointerGetAttributes, , 7000, 4,
      [](unsigned count, auto* attributes, void** data, CUdeviceptr address) {
        require(count == 1 && *attributes == CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                CUDA_ERROR_NOT_SUPPORTED);
        const bool is_pinned = find_bytes(address, 1) == reinterpret_cast<std::byte*>(address);
        const unsigned type = is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        *static_cast<unsigned*>(*data) = is_known(address) ? type : 0;
      });
