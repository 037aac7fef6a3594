#include "interposer/capture/constant_ring.h"

#include <fcntl.h>

#include <algorithm>

#include "common/base/error.h"

namespace cudatap {
namespace {

using segment::SnapshotState;

// The driver queues about a thousand operations on a stream before it makes the caller wait, so
// this covers a full queue of launches with the largest bank.
constexpr size_t kChunkSize = size_t{1} << 20;
constexpr int kMostChunksOfContext = 64;
constexpr size_t kMostChunks = 1024;
constexpr size_t kMostRememberedValues = 4096;

// SplitMix64: it maps a counter one to one onto numbers that no data resembles.
uint64_t scramble(uint64_t counter) {
  uint64_t bits = counter * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// Takes the ticket off the slot, so that nobody reads it or waits for it.
void vacate(std::byte* slot) {
  __atomic_exchange_n(reinterpret_cast<uint64_t*>(slot), 0, __ATOMIC_SEQ_CST);
}

}  // namespace

ConstantRing::ConstantRing(const Driver& driver, Series& late, std::string path)
    : driver_(driver),
      late_(late),
      path_(std::move(path)),
      // Far from any counter that the program might put through the same generator.
      ticket_sequence_(monotonic_time() | uint64_t{1} << 63) {}

bool ConstantRing::Chunk::all_arrived() const {
  // The last is the likeliest to be missing.
  return std::all_of(slots.rbegin(), slots.rend(), [this](const ring::SlotAddress& slot) {
    return !ring::holds(at(slot), slot.ticket) || ring::has_arrived(at(slot), slot);
  });
}

void ConstantRing::save_and_empty(Chunk& chunk) {
  for (const ring::SlotAddress& slot : chunk.slots) {
    std::byte* place = chunk.at(slot);
    if (!ring::holds(place, slot.ticket)) continue;
    segment::Snapshot record{.ticket = slot.ticket};
    const Bytes bank(place + ring::kBankOffset, slot.bank_size);
    if (ring::has_arrived(place, slot)) {
      record.hash = hash_of(bank);
      if (saved_.size() == kMostRememberedValues) saved_.clear();
      if (saved_.insert(record.hash).second) record.size_in_tail = slot.bank_size;
    }
    late_.append(record, bank.first(record.size_in_tail));
    vacate(place);
  }
  chunk.slots.clear();
  chunk.used = 0;
}

ConstantRing::Chunk* ConstantRing::unpinned_chunk(uint32_t context, SnapshotState& refusal) {
  refusal = SnapshotState::ring_full;
  const auto is_own = [&](const Chunk& chunk) { return chunk.context == context; };
  if (std::ranges::count_if(chunks_, is_own) == kMostChunksOfContext) return nullptr;
  const auto retired =
      std::ranges::find_if(chunks_, [](const Chunk& chunk) { return !chunk.context; });
  if (retired != chunks_.end()) return &*retired;
  if (chunks_.size() == kMostChunks) return nullptr;
  const auto offset = static_cast<uint32_t>(chunks_.size() * kChunkSize);
  try {
    File file(path_, O_RDWR | O_CREAT);
    file.reserve(offset, kChunkSize);
    chunks_.push_back({Mapping(file, Mapping::Access::write, offset, kChunkSize), offset});
    return &chunks_.back();
  } catch (const SystemError&) {
    // A small /dev/shm costs snapshots, not the recording.
    if (chunks_.empty()) refusal = SnapshotState::no_ring;
    return nullptr;
  }
}

bool ConstantRing::pin(Chunk& chunk, uint32_t context) {
  const RelaxedCaptureScope relaxed(driver_);
  const CUresult result = driver_.host_register(
      chunk.memory.data(), kChunkSize, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED) return false;
  chunk.context = context;
  chunk.device_address = 0;
  driver_.host_device_pointer(&chunk.device_address, chunk.memory.data(), 0);
  return true;
}

ConstantRing::Chunk* ConstantRing::chunk_with_room(uint32_t context, size_t size,
                                                   SnapshotState& refusal) {
  const auto last = std::find_if(chunks_.rbegin(), chunks_.rend(),
                                 [&](const Chunk& chunk) { return chunk.context == context; });
  if (last != chunks_.rend() && last->used + size <= kChunkSize) return &*last;

  auto next = std::ranges::find_if(
      chunks_, [&](const Chunk& chunk) { return chunk.context == context && chunk.all_arrived(); });
  if (next != chunks_.end()) {
    save_and_empty(*next);
  } else {
    // A copy to memory that is not pinned would wait for the stream.
    refusal = SnapshotState::no_ring;
    Chunk* fresh = unpinnable_.contains(context) ? nullptr : unpinned_chunk(context, refusal);
    if (fresh == nullptr) return nullptr;
    if (!pin(*fresh, context)) {
      unpinnable_.insert(context);
      refusal = SnapshotState::no_ring;
      return nullptr;
    }
    next = std::ranges::find_if(chunks_, [&](const Chunk& chunk) { return &chunk == fresh; });
  }
  chunks_.splice(chunks_.end(), chunks_, next);
  return &chunks_.back();
}

SnapshotRequest ConstantRing::request(const ConstantBank& bank, const StreamRef& stream) {
  const ContextScope in_context(driver_, stream.context.handle);
  const size_t size = ring::slot_size(bank.size);
  SnapshotRequest request;
  std::byte* place = nullptr;
  CUdeviceptr flag = 0;
  {
    const std::lock_guard lock(mutex_);
    Chunk* chunk = chunk_with_room(stream.context.id, size, request.state);
    if (chunk == nullptr) return request;
    request.slot = {scramble(++ticket_sequence_),
                    static_cast<uint32_t>(chunk->file_offset + chunk->used), bank.size};
    place = chunk->at(request.slot);
    flag = chunk->device_address + chunk->used + ring::flag_offset(bank.size);
    std::fill_n(reinterpret_cast<uint64_t*>(place), size / sizeof(uint64_t), request.slot.ticket);
    chunk->slots.push_back(request.slot);
    chunk->used += size;
  }

  if (!driver_.copy_to_host_async.ok(place + ring::kBankOffset, bank.address, bank.size,
                                     stream.handle)) {
    const std::lock_guard lock(mutex_);
    vacate(place);
    return {SnapshotState::copy_failed};
  }
  // Without its flag the slot never counts as arrived. It stays taken, as the copy is on its way.
  if (ring::needs_flag(bank.size) &&
      !driver_.stream_write_value.ok(stream.handle, flag, ring::flag_value(request.slot.ticket),
                                     CU_STREAM_WRITE_VALUE_DEFAULT)) {
    return {SnapshotState::copy_failed};
  }
  request.state = SnapshotState::requested;
  return request;
}

void ConstantRing::free_chunks(uint32_t context, bool copies_are_dead) {
  const std::lock_guard lock(mutex_);
  for (Chunk& chunk : chunks_) {
    if (chunk.context != context || !(copies_are_dead || chunk.all_arrived())) continue;
    save_and_empty(chunk);
    chunk.context.reset();
  }
}

}  // namespace cudatap
