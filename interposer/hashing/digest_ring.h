// The pinned memory that the hash kernel reads its address table from and writes its digests to.
//
// It is a tmpfs file, pinned in chunks. A chunk is used again once all its digests have arrived and
// are saved to the late series.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "common/format/contents.h"
#include "interposer/state/contexts.h"

namespace cudatap {

class DigestRing {
 public:
  // The place for the digests of one launch or write.
  struct Slot {
    segment::DigestSlot address{};
    uint32_t context = 0;
    uint32_t stream = 0;
    // What its kernels read.
    std::vector<content::Span> reads;
    // Valid until the slot is closed. `room` is for the caller's own use.
    content::Digest* digests = nullptr;
    std::byte* room = nullptr;
    CUdeviceptr digests_on_device = 0;
    CUdeviceptr spans_on_device = 0;
    // All its kernels are queued.
    bool is_closed = false;
    bool is_saved = false;
  };
  using SlotRef = std::shared_ptr<Slot>;

  DigestRing(const Driver& driver, Series& late, std::string path)
      : driver_(driver), late_(late), path_(std::move(path)) {}

  // The stream's context must be current. Null if no memory can be pinned, or none comes free.
  SlotRef take(const StreamRef& stream, std::vector<content::Span> reads,
               const std::vector<content::Span>& table, size_t room = 0);
  // Call it once the slot's kernels are queued.
  void close(Slot& slot);
  // Whether kernels that are queued in `stream` from now on run after those of `slot`.
  bool is_before(const Slot& slot, uint32_t stream);

  // These wait for the GPU. A kernel may be waiting for this very thread, so they give up after a
  // while, and do not wait again until what they waited for has ended.
  bool wait_for_digests(const SlotRef& slot);
  void wait_for_readers(content::Span memory, const std::function<bool(const Slot&)>& is_safe);

  // The context is gone, and with it its pinning and any digest that has not arrived.
  void retire(uint32_t context);

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Chunk {
    Mapping memory;
    uint32_t file_offset = 0;
    // The context that has pinned it, or kNone.
    uint32_t context = segment::kNone;
    CUdeviceptr on_device = 0;
    size_t used = 0;
    std::vector<SlotRef> slots;
    // The last address table in it.
    size_t table_at = 0;
    size_t table_size = 0;
  };

  static bool has_arrived(const Slot& slot);
  static bool has_ended(const Slot& slot) { return slot.is_closed && has_arrived(slot); }
  bool wait(Lock& lock, const SlotRef& slot, bool (*is_ready)(const Slot&));
  void drop_ended();
  Chunk* chunk_with_room(Lock& lock, uint32_t context, size_t size);
  bool pin_another(uint32_t context);
  void save_and_empty(Chunk& chunk);

  const Driver& driver_;
  Series& late_;
  const std::string path_;
  std::mutex mutex_;
  // In the order of use: a context fills its last one.
  std::list<Chunk> chunks_;
  std::deque<SlotRef> in_flight_;
  SlotRef overdue_;
  uint64_t tickets_ = 0;
};

}  // namespace cudatap
