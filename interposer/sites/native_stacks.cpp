#include "interposer/sites/native_stacks.h"

#include <unwind.h>

#include <algorithm>
#include <utility>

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
      own_(object_at(reinterpret_cast<uintptr_t>(&add_return_address))) {
  frames_.reserve(kDeepestStack);
}

uint32_t NativeStacks::take(const LoadedObject& boundary) {
  const uint64_t unloads = count_of_unloads();
  const std::lock_guard lock(mutex_);
  if (unloads > unloads_) {
    unloads_ = unloads;
    loaded_.clear();
    forget_places();
  }
  if (!follow_rules(boundary)) unwind(boundary);
  return records_.id_of(frames_, false);
}

bool NativeStacks::follow_rules(const LoadedObject& boundary) {
  frames_.clear();
  FrameRegisters frame = FrameRegisters::of_caller();
  while (frame.return_address != 0 && !boundary.holds(frame.return_address)) {
    const Place& place = place_of(frame.return_address);
    if (!place.has_rule) return false;
    if (!own_.holds(place.address)) frames_.push_back({place.binary, place.offset});
    if (place.rule.is_outermost || frames_.size() == kDeepestStack) break;
    frame = place.rule.caller_of(frame);
  }
  return true;
}

void NativeStacks::unwind(const LoadedObject& boundary) {
  frames_.clear();
  Unwinding unwinding{own_, boundary, frames_};
  {
    const LoaderWalk walk;
    _Unwind_Backtrace(add_return_address, &unwinding);
  }
  for (segment::Frame& frame : frames_) frame = frame_at(frame.offset);
}

void NativeStacks::forget_places() {
  if (std::exchange(taken_places_, 0) != 0) std::ranges::fill(places_, Place{});
}

const NativeStacks::Place& NativeStacks::place_of(uintptr_t return_address) {
  if (taken_places_ == places_.size() / 2) forget_places();
  size_t at = return_address * 0x9e3779b97f4a7c15 >> (64 - kPlaceBits);
  for (; places_[at].address != 0; at = (at + 1) % places_.size()) {
    if (places_[at].address == return_address) return places_[at];
  }
  const segment::Frame frame =
      own_.holds(return_address) ? segment::Frame{} : frame_at(return_address);
  // Code that is in no file can change with no unload.
  const LoaderWalk walk;
  const std::optional<FrameRule> rule =
      frame.code != segment::kNone ? frame_rule_at(return_address) : std::nullopt;
  ++taken_places_;
  return places_[at] = {return_address, frame.offset, static_cast<uint32_t>(frame.code),
                        rule.has_value(), rule.value_or(FrameRule{})};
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
