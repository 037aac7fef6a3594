#include "interposer/state/contexts.h"

#include <algorithm>
#include <array>

#include "interposer/driver/readable_memory.h"

namespace cudatap {
namespace {

StreamKind kind_of(CUstream handle) {
  if (handle == CU_STREAM_LEGACY) return StreamKind::legacy;
  return handle == CU_STREAM_PER_THREAD ? StreamKind::per_thread : StreamKind::created;
}

unsigned architecture_of(const Driver& driver, CUdevice device) {
  int major = 0;
  int minor = 0;
  driver.device_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  driver.device_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return major * 10 + minor;
}

}  // namespace

ContextRef Contexts::current() {
  CUcontext handle = nullptr;
  driver_.current_context(&handle);
  return context(handle);
}

ContextRef Contexts::context(CUcontext handle) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = contexts_.find(handle); known != contexts_.end()) return known->second;
  }
  segment::Context record{address_of(handle), segment::kNone, 0};
  std::array<char, 256> device_name{};
  if (handle != nullptr) {
    const ContextScope scope(driver_, handle);
    CUdevice device = 0;
    // A destroyed context can still be current. Its handle must not be remembered.
    if (!driver_.context_device.ok(&device)) return context(nullptr);
    driver_.device_name(device_name.data(), device_name.size() - 1, device);
    record.device = device;
    record.sm = architecture_of(driver_, device);
  }
  const std::lock_guard lock(mutex_);
  if (!contexts_.contains(handle)) {
    calls_.append(record, Tail().add_string(device_name.data()).bytes());
    contexts_[handle] = {context_count_++, handle, record.sm};
  }
  return contexts_[handle];
}

std::optional<StreamRef> Contexts::known_stream(const StreamKey& key) {
  const std::lock_guard lock(mutex_);
  const auto known = streams_.find(key);
  if (known == streams_.end()) return std::nullopt;
  return known->second;
}

StreamRef Contexts::stream(CUstream handle, uint32_t thread) {
  const StreamKind kind = kind_of(handle);
  StreamKey key{handle, nullptr, 0};
  CUcontext owner = nullptr;
  if (kind == StreamKind::created) {
    if (const auto known = known_stream(key)) return *known;
    if (!ReadableMemory()(handle, sizeof(void*)) || !driver_.stream_context.ok(handle, &owner)) {
      owner = nullptr;
    }
  }
  // A handle that the driver does not know is filed under the caller's context too.
  if (owner == nullptr) {
    driver_.current_context(&owner);
    key = {handle, owner, kind == StreamKind::per_thread ? thread : segment::kNone};
    if (const auto known = known_stream(key)) return *known;
  }
  const ContextRef in = context(owner);
  if (in.handle != owner) key = {handle, nullptr, segment::kNone};
  const std::lock_guard lock(mutex_);
  if (!streams_.contains(key)) {
    calls_.append(segment::Stream{address_of(handle), in.id, kind,
                                  static_cast<uint8_t>(non_blocking_.count(handle))});
    const bool refused = kind == StreamKind::created && std::get<uint32_t>(key) == segment::kNone;
    streams_[key] = {stream_count_++, handle, in, !refused && in.handle != nullptr};
  }
  return streams_[key];
}

void Contexts::stream_created(CUstream handle, bool non_blocking) {
  const std::lock_guard lock(mutex_);
  if (non_blocking) {
    non_blocking_.insert(handle);
  } else {
    non_blocking_.erase(handle);
  }
}

void Contexts::forget_stream(CUstream handle) {
  const std::lock_guard lock(mutex_);
  non_blocking_.erase(handle);
  streams_.erase({handle, nullptr, 0});
}

std::optional<uint32_t> Contexts::forget_context(CUcontext handle) {
  const std::lock_guard lock(mutex_);
  const auto known = contexts_.find(handle);
  if (handle == nullptr || known == contexts_.end()) return std::nullopt;
  const uint32_t id = known->second.id;
  contexts_.erase(known);
  std::erase_if(streams_, [id](const auto& entry) { return entry.second.context.id == id; });
  return id;
}

bool Contexts::has_several() {
  const std::lock_guard lock(mutex_);
  return contexts_.size() - contexts_.count(nullptr) > 1;
}

bool Contexts::is_alive(uint32_t context) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(contexts_,
                             [context](const auto& entry) { return entry.second.id == context; });
}

void Contexts::note_primary(CUdevice device, CUcontext handle) {
  const std::lock_guard lock(mutex_);
  primaries_[device] = handle;
}

CUcontext Contexts::primary(CUdevice device) {
  const std::lock_guard lock(mutex_);
  return primaries_[device];
}

void Contexts::add_reference(CUcontext handle) {
  const std::lock_guard lock(mutex_);
  ++references_[handle];
}

int Contexts::drop_reference(CUcontext handle) {
  const std::lock_guard lock(mutex_);
  const int left = --references_[handle];
  if (left <= 0) references_.erase(handle);
  return left;
}

void Contexts::capture_begins() {
  ever_captured_ = true;
  open_captures_.fetch_add(1);
}

StreamUse Contexts::use_of(const StreamRef& stream) const {
  // A program that has never captured is spared the question.
  if (!ever_captured_.load(std::memory_order_relaxed)) return StreamUse::runs;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (!driver_.stream_is_capturing.ok(stream.handle, &status)) return StreamUse::rejected;
  return status == CU_STREAM_CAPTURE_STATUS_NONE ? StreamUse::runs : StreamUse::captured;
}

}  // namespace cudatap
