// Takes a snapshot of a constant bank in stream order, with one asynchronous copy and no waiting.
//
// The copies land in a tmpfs file that is pinned in chunks, so the collector reads them itself,
// also after a crash. A chunk is used again once all its copies have arrived and are saved.
#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <unordered_set>
#include <vector>

#include "common/format/ring.h"
#include "interposer/state/modules.h"

namespace cudatap {

struct SnapshotRequest {
  segment::SnapshotState state = segment::SnapshotState::none;
  ring::SlotAddress slot{};
};

class ConstantRing {
 public:
  ConstantRing(const Driver& driver, Series& late, std::string path);

  [[gnu::noinline]] SnapshotRequest request(const ConstantBank& bank, const StreamRef& stream);

  // The context is gone, and with it its pinning and any copy that has not arrived.
  void retire(uint32_t context) { free_chunks(context, true); }
  // The context takes no more snapshots, but its copies may still arrive. Those chunks stay taken.
  void release(uint32_t context) { free_chunks(context, false); }

 private:
  struct Chunk {
    Mapping memory;
    uint32_t file_offset = 0;
    // The context that has pinned it, if one has.
    std::optional<uint32_t> context;
    CUdeviceptr device_address = 0;
    size_t used = 0;
    std::vector<ring::SlotAddress> slots;

    std::byte* at(const ring::SlotAddress& slot) const {
      return memory.data() + (slot.offset - file_offset);
    }
    bool all_arrived() const;
  };

  Chunk* chunk_with_room(uint32_t context, size_t size, segment::SnapshotState& refusal);
  Chunk* unpinned_chunk(uint32_t context, segment::SnapshotState& refusal);
  bool pin(Chunk& chunk, uint32_t context);
  void save_and_empty(Chunk& chunk);
  void free_chunks(uint32_t context, bool copies_are_dead);

  const Driver& driver_;
  Series& late_;
  const std::string path_;
  std::mutex mutex_;
  // In the order of use: a context fills its last one.
  std::list<Chunk> chunks_;
  uint64_t ticket_sequence_;
  // Values that the late series has in full. Forgetting one only costs space.
  std::unordered_set<Hash> saved_;
  // Contexts in which pinning has failed, so that it is not tried at every launch.
  std::unordered_set<uint32_t> unpinnable_;
};

}  // namespace cudatap
