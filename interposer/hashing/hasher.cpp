#include "interposer/hashing/hasher.h"

#include "interposer/hashing/hasher_state.h"

namespace cudatap {

Hasher::Hasher(const Recording& recording, const Driver& driver, Series& calls, Series& late,
               uint32_t process) {
  if (recording.control().hash != 0) {
    state_ = std::make_unique<State>(recording, driver, calls, late, process);
  }
}

Hasher::~Hasher() = default;

void Hasher::follow(Modules& modules) {
  if (!is_on()) return;
  modules.on_variable([this](const segment::Allocation& variable) { allocated(variable); });
}

void Hasher::prepare(const StreamRef& stream) {
  if (!is_on() || !stream.settled) return;
  const ContextScope in_context(state_->driver, stream.context.handle);
  state_->operation_in(stream);
}

void Hasher::allocated(const segment::Allocation& allocation) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.add(allocation);
}

void Hasher::tensor_allocated(uint64_t address, uint64_t size) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.add_tensor(address, size);
}

void Hasher::mapped(uint64_t address, uint64_t size, CUmemGenericAllocationHandle memory) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.map(address, size, state_->multicast_objects.contains(memory));
}

void Hasher::set_multicast(CUmemGenericAllocationHandle memory, bool is_multicast) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  if (is_multicast) {
    state_->multicast_objects.insert(memory);
  } else {
    state_->multicast_objects.erase(memory);
  }
}

void Hasher::context_ended(uint32_t context) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.remove_context(context);
  state_->kernels.erase(context);
  state_->ring.retire(context);
}

// A stale pointer can have made the hash kernel read memory that the program does not know is in
// use, so the program's own care does not keep it there.
void Hasher::freeing(uint64_t address, uint32_t stream) {
  if (!is_on()) return;
  State::Lock lock(state_->mutex);
  const std::shared_ptr<LiveBuffer> buffer = state_->buffers.remove(address);
  lock.unlock();
  if (!buffer) return;
  const segment::Allocation& freed = buffer->allocation;
  const bool driver_waits = stream == segment::kNone && is_freed_in_order(freed.kind);
  state_->ring.wait_for_readers({buffer->start(), buffer->end()}, [&](const auto& slot) {
    return slot.is_closed &&
           (slot.stream == stream || (driver_waits && slot.context == freed.context));
  });
}

void Hasher::freeing_tensor(uint64_t address) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.remove_tensor(address);
}

void Hasher::unmapping(uint64_t address, uint64_t size) {
  if (!is_on()) return;
  State::Lock lock(state_->mutex);
  state_->buffers.unmap(address, size);
  lock.unlock();
  state_->ring.wait_for_readers({address, address + size}, [](const auto&) { return false; });
}

void Hasher::unloading(const LoadedImage* image) {
  if (!is_on() || image == nullptr) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.remove_owner(address_of(image));
}

void Hasher::wait_for_all() {
  if (is_on()) state_->ring.wait_for_readers({0, UINT64_MAX}, [](const auto&) { return false; });
}

std::shared_ptr<const PointedBuffers> Hasher::buffers_now(Bytes parameters) {
  if (!is_on()) return nullptr;
  auto pointed = std::make_shared<PointedBuffers>();
  const State::Lock lock(state_->mutex);
  state_->buffers.find_all(parameters, *pointed);
  return pointed;
}

}  // namespace cudatap
