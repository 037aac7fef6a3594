#include "interposer/hashing/digest_ring.h"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "common/base/error.h"

namespace cudatap {
namespace {

using content::Digest;
using content::Span;

// One holds the largest address table with the digests of the most pointers that a launch can have.
constexpr size_t kDigestChunk = size_t{2} << 20;
constexpr size_t kChunksOfContext = 8;
constexpr size_t kChunksOfProcess = 1024;
constexpr size_t kCacheLine = 64;
constexpr std::chrono::seconds kPatience{2};

size_t whole_lines(size_t size) {
  return (size + kCacheLine - 1) / kCacheLine * kCacheLine;
}

// Digests hold any value, and a slot's old place may be among them. This is not one to expect.
uint64_t ticket_from(uint64_t count) {
  return content::term(count, monotonic_time()) | 1;
}

}  // namespace

bool DigestRing::has_arrived(const Slot& slot) {
  if (slot.is_saved) return true;
  // The last is the likeliest to be missing.
  for (size_t i = slot.address.digests(); i-- > 0;) {
    if (__atomic_load_n(&slot.digests[i].state, __ATOMIC_ACQUIRE) == Digest::pending) return false;
  }
  return true;
}

bool DigestRing::wait(Lock& lock, const SlotRef& slot, bool (*is_ready)(const Slot&)) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kSpin{200};
  const Clock::time_point start = Clock::now();
  while (!is_ready(*slot)) {
    if (overdue_ && !has_ended(*overdue_)) return false;
    const Clock::duration waited = Clock::now() - start;
    if (waited > kPatience) overdue_ = slot;
    lock.unlock();
    if (waited > kSpin) std::this_thread::sleep_for(kSpin);
    lock.lock();
  }
  return true;
}

void DigestRing::drop_ended() {
  while (!in_flight_.empty() && has_ended(*in_flight_.front())) in_flight_.pop_front();
}

bool DigestRing::wait_for_digests(const SlotRef& slot) {
  Lock lock(mutex_);
  return wait(lock, slot, has_arrived);
}

void DigestRing::wait_for_readers(Span memory, const std::function<bool(const Slot&)>& is_safe) {
  const auto overlaps = [memory](const Span& read) {
    return read.start < memory.end && memory.start < read.end;
  };
  Lock lock(mutex_);
  drop_ended();
  std::vector<SlotRef> readers;
  for (const SlotRef& slot : in_flight_) {
    if (!is_safe(*slot) && std::ranges::any_of(slot->reads, overlaps)) readers.push_back(slot);
  }
  for (const SlotRef& reader : readers) wait(lock, reader, has_ended);
}

void DigestRing::close(Slot& slot) {
  const Lock lock(mutex_);
  slot.is_closed = true;
}

bool DigestRing::is_before(const Slot& slot, uint32_t stream) {
  const Lock lock(mutex_);
  return slot.is_closed && (slot.stream == stream || has_arrived(slot));
}

void DigestRing::save_and_empty(Chunk& chunk) {
  for (const SlotRef& slot : chunk.slots) {
    const segment::DigestSlot& address = slot->address;
    if (address.ticket != 0) {
      late_.append(segment::SavedDigests{address},
                   std::as_bytes(std::span(slot->digests, address.digests())));
    }
    std::byte* ticket = chunk.memory.data() + (address.offset - chunk.file_offset);
    __atomic_exchange_n(reinterpret_cast<uint64_t*>(ticket), 0, __ATOMIC_SEQ_CST);
    slot->is_saved = true;
  }
  std::erase_if(in_flight_, [](const SlotRef& slot) { return slot->is_saved; });
  chunk.slots.clear();
  chunk.used = chunk.table_size = 0;
}

bool DigestRing::pin_another(uint32_t context) {
  auto chunk = std::ranges::find(chunks_, segment::kNone, &Chunk::context);
  if (chunk == chunks_.end()) {
    if (chunks_.size() == kChunksOfProcess) return false;
    const auto offset = static_cast<uint32_t>(chunks_.size() * kDigestChunk);
    try {
      File file(path_, O_RDWR | O_CREAT);
      file.reserve(offset, kDigestChunk);
      chunk = chunks_.insert(chunk,
                             {Mapping(file, Mapping::Access::write, offset, kDigestChunk), offset});
    } catch (const SystemError&) {
      return false;
    }
  }
  const RelaxedCaptureScope relaxed(driver_);
  const CUresult result =
      driver_.host_register(chunk->memory.data(), kDigestChunk, CU_MEMHOSTREGISTER_DEVICEMAP);
  if ((result != CUDA_SUCCESS && result != CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED) ||
      !driver_.host_device_pointer.ok(&chunk->on_device, chunk->memory.data(), 0)) {
    return false;
  }
  chunk->context = context;
  chunks_.splice(chunks_.end(), chunks_, chunk);
  return true;
}

DigestRing::Chunk* DigestRing::chunk_with_room(Lock& lock, uint32_t context, size_t size) {
  const auto is_own = [context](const Chunk& chunk) { return chunk.context == context; };
  const auto is_busy = [](const SlotRef& slot) { return !has_ended(*slot); };
  while (size <= kDigestChunk) {
    const auto last = std::find_if(chunks_.rbegin(), chunks_.rend(), is_own);
    if (last != chunks_.rend() && last->used + size <= kDigestChunk) return &*last;

    SlotRef awaited;
    for (auto chunk = chunks_.begin(); chunk != chunks_.end(); ++chunk) {
      if (!is_own(*chunk)) continue;
      const auto busy = std::find_if(chunk->slots.rbegin(), chunk->slots.rend(), is_busy);
      if (busy == chunk->slots.rend()) {
        save_and_empty(*chunk);
        chunks_.splice(chunks_.end(), chunks_, chunk);
        return &chunks_.back();
      }
      if (!awaited) awaited = *busy;
    }
    const auto own = static_cast<size_t>(std::ranges::count_if(chunks_, is_own));
    if (own < kChunksOfContext && pin_another(context)) return &chunks_.back();
    if (!awaited || !wait(lock, awaited, has_ended)) break;
  }
  return nullptr;
}

DigestRing::SlotRef DigestRing::take(const StreamRef& stream, std::vector<Span> reads,
                                     const std::vector<Span>& table, size_t room) {
  auto slot = std::make_shared<Slot>();
  slot->address.ranges = static_cast<uint32_t>(reads.size());
  slot->context = stream.context.id;
  slot->stream = stream.id;
  slot->reads = std::move(reads);
  const Bytes spans = std::as_bytes(std::span(table));
  const size_t size = whole_lines(slot->address.size()) + whole_lines(room);

  Lock lock(mutex_);
  Chunk* chunk = chunk_with_room(lock, slot->context, size + whole_lines(spans.size()));
  if (chunk == nullptr) return nullptr;
  std::byte* memory = chunk->memory.data();
  if (!spans.empty() && (spans.size() != chunk->table_size ||
                         std::memcmp(spans.data(), memory + chunk->table_at, spans.size()) != 0)) {
    chunk->table_at = chunk->used;
    chunk->table_size = spans.size();
    std::memcpy(memory + chunk->used, spans.data(), spans.size());
    chunk->used += whole_lines(spans.size());
  }
  std::byte* place = memory + chunk->used;
  std::memset(place, 0, slot->address.size());
  // Nobody looks for the digests of a slot that was taken for its room.
  slot->address.ticket = room == 0 ? ticket_from(++tickets_) : 0;
  slot->address.offset = static_cast<uint32_t>(chunk->file_offset + chunk->used);
  __atomic_store_n(reinterpret_cast<uint64_t*>(place), slot->address.ticket, __ATOMIC_RELEASE);
  slot->digests = reinterpret_cast<Digest*>(place + sizeof(uint64_t));
  slot->room = place + whole_lines(slot->address.size());
  slot->digests_on_device = chunk->on_device + chunk->used + sizeof(uint64_t);
  slot->spans_on_device = chunk->on_device + chunk->table_at;
  chunk->used += size;
  chunk->slots.push_back(slot);
  drop_ended();
  in_flight_.push_back(slot);
  return slot;
}

void DigestRing::retire(uint32_t context) {
  const Lock lock(mutex_);
  for (Chunk& chunk : chunks_) {
    if (chunk.context != context) continue;
    save_and_empty(chunk);
    chunk.context = segment::kNone;
  }
}

}  // namespace cudatap
