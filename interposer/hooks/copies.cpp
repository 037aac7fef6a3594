// The hooks of copies and memsets. They record where, how much and on which stream, not the data.

#include <vector>

#include "interposer/capture/recorder.h"
#include "interposer/driver/readable_memory.h"
#include "interposer/hooks/hooks.h"

namespace cudatap::hooks {
namespace {

using segment::Copy;
using segment::CopySide;

struct Destination {
  segment::Submission submission;
  StreamRef stream;
  // It goes where a graph may be run node by node.
  bool takes_turn;
};

Destination destination(Call& call, AsyncOn stream) {
  Recorder& recorder = call.recorder();
  const uint32_t thread = recorder.threads.current();
  recorder.sites.note(thread);
  const StreamRef on = recorder.contexts.stream(call.named(stream.value_or(nullptr)), thread);
  const bool steps = recorder.steps_graphs;
  const StreamUse use = stream || steps ? recorder.contexts.use_of(on) : StreamUse::runs;
  return {{thread, on.id, stream.has_value(), stream && use == StreamUse::captured},
          on,
          steps && use == StreamUse::runs};
}

AddressRange written_by(const Copy& copy) {
  return {copy.to.address, copy.width + copy.to.pitch * (copy.height * copy.depth - 1)};
}

AddressRange written_by(const segment::Memset& fill) {
  return {fill.address, fill.width * fill.element_size + fill.pitch * (fill.height - 1)};
}

template <class Record>
void submit(Call& call, Record record, AsyncOn stream) {
  const Destination to = destination(call, stream);
  std::optional<StreamTurns::Turn> turn;
  if (to.takes_turn) turn.emplace(call.recorder().stream_turns, to.stream);
  record.submission = to.submission;
  const AddressRange written = written_by(record);
  const BankAccesses::Scope access(call.recorder().bank_accesses, {}, {&written, 1});
  const PendingCall pending = call.recorder().calls.append(record);
  if constexpr (std::is_same_v<Record, Copy>) {
    CrashWatch* watch = call.recorder().crash_watch.get();
    if (watch != nullptr && call.recorder().contexts.use_of(to.stream) == StreamUse::runs)
      watch->await_copy(record, to.stream);
  }
  std::optional<HashedWrite> hashed;
  if (to.takes_turn && call.recorder().hasher.is_on())
    hashed.emplace(call.recorder().hasher, record, to.stream);
  pending.returned(call.forward());
  if (hashed) hashed->returned(call.forward());
  if (to.submission.captured != 0 && call.recorder().hasher.is_on()) {
    note_captured_transfer(call, *stream);
  }
}

template <class CopyAt>
void submit_batch(Call& call, size_t count, CUstream stream, const CopyAt& copy_at) {
  const Destination to = destination(call, stream);
  std::optional<StreamTurns::Turn> turn;
  if (to.takes_turn) turn.emplace(call.recorder().stream_turns, to.stream);
  std::vector<AddressRange> written;
  std::vector<PendingCall> pending;
  std::vector<Copy> to_hash;
  for (size_t i = 0; i < count; ++i) {
    Copy copy = copy_at(i);
    copy.submission = to.submission;
    if (to.takes_turn && call.recorder().hasher.is_on()) to_hash.push_back(copy);
    written.push_back(written_by(copy));
    pending.push_back(call.recorder().calls.append(copy));
  }
  const BankAccesses::Scope access(call.recorder().bank_accesses, {}, written);
  for (const PendingCall& one : pending) one.returned(call.forward());
  // One by one and afterwards, since there may be more of them than the hasher has workspaces.
  for (const Copy& copy : to_hash) {
    HashedWrite(call.recorder().hasher, copy, to.stream).returned(call.forward());
  }
}

CopySide host(const void* address) {
  return {MemoryKind::host, address_of(address)};
}
CopySide device(CUdeviceptr address) {
  return {MemoryKind::device, address};
}
CopySide unified(CUdeviceptr address) {
  return {MemoryKind::unified, address};
}
CopySide array(CUarray handle) {
  return {MemoryKind::array, address_of(handle)};
}

// One side of a 2D or 3D copy, which starts `offset` bytes into linear memory.
CopySide side(CUmemorytype type, const void* on_host, CUdeviceptr on_device, CUarray in_array,
              uint64_t offset, uint64_t pitch) {
  if (type == CU_MEMORYTYPE_ARRAY) return array(in_array);
  if (type == CU_MEMORYTYPE_HOST) return {MemoryKind::host, address_of(on_host) + offset, pitch};
  return {type == CU_MEMORYTYPE_DEVICE ? MemoryKind::device : MemoryKind::unified,
          on_device + offset, pitch};
}

template <class Shape>
void copy_shape(Call& call, const Shape* shape, AsyncOn stream) {
  if (!ReadableMemory().holds(shape)) return;
  const Shape& s = *shape;
  uint64_t to_row = s.dstY;
  uint64_t from_row = s.srcY;
  uint64_t depth = 1;
  if constexpr (requires { s.Depth; }) {
    to_row += s.dstZ * s.dstHeight;
    from_row += s.srcZ * s.srcHeight;
    depth = s.Depth;
  }
  submit(call,
         Copy{side(s.dstMemoryType, s.dstHost, s.dstDevice, s.dstArray,
                   to_row * s.dstPitch + s.dstXInBytes, s.dstPitch),
              side(s.srcMemoryType, s.srcHost, s.srcDevice, s.srcArray,
                   from_row * s.srcPitch + s.srcXInBytes, s.srcPitch),
              s.WidthInBytes, s.Height, depth},
         stream);
}

}  // namespace

void copy_unified(Call& call, CUdeviceptr to, CUdeviceptr from, size_t size, AsyncOn stream) {
  submit(call, Copy{unified(to), unified(from), size}, stream);
}

void copy_peer(Call& call, CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from,
               CUcontext /*from_context*/, size_t size, AsyncOn stream) {
  copy(call, to, from, size, stream);
}

void copy(Call& call, CUdeviceptr to, const void* from, size_t size, AsyncOn stream) {
  submit(call, Copy{device(to), host(from), size}, stream);
}

void copy(Call& call, void* to, CUdeviceptr from, size_t size, AsyncOn stream) {
  submit(call, Copy{host(to), device(from), size}, stream);
}

void copy(Call& call, CUdeviceptr to, CUdeviceptr from, size_t size, AsyncOn stream) {
  submit(call, Copy{device(to), device(from), size}, stream);
}

void copy(Call& call, CUarray to, size_t /*to_offset*/, CUdeviceptr from, size_t size) {
  submit(call, Copy{array(to), device(from), size}, {});
}

void copy(Call& call, CUdeviceptr to, CUarray from, size_t /*from_offset*/, size_t size) {
  submit(call, Copy{device(to), array(from), size}, {});
}

void copy(Call& call, CUarray to, size_t /*to_offset*/, const void* from, size_t size,
          AsyncOn stream) {
  submit(call, Copy{array(to), host(from), size}, stream);
}

void copy(Call& call, void* to, CUarray from, size_t /*from_offset*/, size_t size, AsyncOn stream) {
  submit(call, Copy{host(to), array(from), size}, stream);
}

void copy(Call& call, CUarray to, size_t /*to_offset*/, CUarray from, size_t /*from_offset*/,
          size_t size) {
  submit(call, Copy{array(to), array(from), size}, {});
}

void copy(Call& call, const CUDA_MEMCPY2D* shape, AsyncOn stream) {
  copy_shape(call, shape, stream);
}

void copy(Call& call, const CUDA_MEMCPY3D* shape, AsyncOn stream) {
  copy_shape(call, shape, stream);
}

void copy(Call& call, const CUDA_MEMCPY3D_PEER* shape, AsyncOn stream) {
  copy_shape(call, shape, stream);
}

void copy_batch(Call& call, CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                CUmemcpyAttributes* /*attributes*/, size_t* /*indices*/, size_t /*attribute_count*/,
                CUstream stream) {
  ReadableMemory readable;
  if (!readable.holds(to, count) || !readable.holds(from, count) || !readable.holds(sizes, count)) {
    return;
  }
  submit_batch(call, count, stream, [&](size_t i) {
    return Copy{unified(to[i]), unified(from[i]), sizes[i]};
  });
}

void copy_batch(Call& call, CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                CUmemcpyAttributes* attributes, size_t* indices, size_t attribute_count,
                size_t* /*failed*/, CUstream stream) {
  copy_batch(call, to, from, sizes, count, attributes, indices, attribute_count, stream);
}

void copy_batch(Call& call, size_t count, CUDA_MEMCPY3D_BATCH_OP* copies,
                unsigned long long /*flags*/, CUstream stream) {
  if (!ReadableMemory().holds(copies, count)) return;
  submit_batch(call, count, stream, [&](size_t i) {
    const CUDA_MEMCPY3D_BATCH_OP& one = copies[i];
    const auto operand = [&](const CUmemcpy3DOperand& of) -> CopySide {
      if (of.type == CU_MEMCPY_OPERAND_TYPE_ARRAY) return array(of.op.array.array);
      return {MemoryKind::unified, of.op.ptr.ptr,
              of.op.ptr.rowLength != 0 ? of.op.ptr.rowLength : one.extent.width};
    };
    return Copy{operand(one.dst), operand(one.src), one.extent.width, one.extent.height,
                one.extent.depth};
  });
}

void copy_batch(Call& call, size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, size_t* /*failed*/,
                unsigned long long flags, CUstream stream) {
  copy_batch(call, count, copies, flags, stream);
}

void fill_rows(Call& call, CUdeviceptr address, size_t pitch, uint32_t value, uint32_t element_size,
               size_t width, size_t height, AsyncOn stream) {
  submit(call, segment::Memset{address, value, element_size, width, height, pitch}, stream);
}

}  // namespace cudatap::hooks
