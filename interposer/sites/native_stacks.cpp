#include "interposer/sites/native_stacks.h"

#include <unwind.h>

#include <algorithm>

#include "interposer/driver/loader_walks.h"
#include "interposer/driver/mapped_file.h"

namespace cudatap {
namespace {

struct Unwinding {
  const LoadedObject& own;
  const LoadedObject& boundary;
  // Reserved beforehand, since no exception may pass through the unwinder.
  std::vector<segment::Frame>& frames;
};

_Unwind_Reason_Code add_return_address(_Unwind_Context* context, void* closure) {
  const Unwinding& unwinding = *static_cast<const Unwinding*>(closure);
  int was_interrupted = 0;
  const uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
  if (address == 0 || unwinding.boundary.holds(address)) return _URC_END_OF_STACK;
  // A signal leaves the address of an instruction, and a call that of the next one.
  if (!unwinding.own.holds(address)) {
    unwinding.frames.push_back({segment::kNone, address + (was_interrupted != 0)});
  }
  return unwinding.frames.size() < kDeepestStack ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

NativeStacks::NativeStacks(Series& calls, StackRecords& records)
    : calls_(calls),
      records_(records),
      own_(object_at(reinterpret_cast<uintptr_t>(&add_return_address))) {}

uint32_t NativeStacks::take(const LoadedObject& boundary) {
  std::vector<segment::Frame> frames;
  frames.reserve(kDeepestStack);
  Unwinding unwinding{own_, boundary, frames};
  {
    const LoaderWalk walk;
    _Unwind_Backtrace(add_return_address, &unwinding);
  }
  const uint64_t unloads = count_of_unloads();
  {
    const std::lock_guard lock(mutex_);
    if (unloads > unloads_) loaded_.clear();
    unloads_ = std::max(unloads_, unloads);
    for (segment::Frame& frame : frames) frame = frame_at(frame.offset);
  }
  return records_.id_of(frames, false);
}

segment::Frame NativeStacks::frame_at(uintptr_t return_address) {
  const uintptr_t call = return_address - 1;
  auto binary =
      std::ranges::find_if(loaded_, [call](const Binary& each) { return each.object.holds(call); });
  if (binary == loaded_.end()) {
    LoadedObject object = object_at(call);
    if (!object.holds(call)) return {segment::kNone, 0};
    const uint32_t id = record_binary(object);
    binary = loaded_.insert(loaded_.end(), {std::move(object), id});
  }
  return {binary->id, return_address - binary->object.bias};
}

uint32_t NativeStacks::record_binary(const LoadedObject& object) {
  const MappedFile file =
      file_mapped_at(reinterpret_cast<const void*>(object.start)).value_or(MappedFile{object.name});
  return binaries_.id_of(
      hash_of(Tail().add(file.version).add_string(file.path).bytes()), [&](uint32_t) {
        calls_.append(segment::Binary{file.version}, Tail().add_string(file.path).bytes());
      });
}

}  // namespace cudatap
