// Takes records out of one ring (common/format/probe_log.h) while the GPU writes to it.
//
// The program can write there too, so nothing in the ring is trusted. A hole is a place that a warp
// has claimed and not yet filled. Whether it ever will cannot be told, so its room is never reused.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "common/format/probe_log.h"

namespace cudatap::probing {

// The number of the first site in the log. Small integers and everyday floats are then no tags.
inline constexpr uint32_t kFirstSite = 0x51'0000;

// In chunks.
struct RecordShape {
  uint8_t first_part = 0;
  uint8_t whole = 0;
};

enum class RecordState : uint8_t {
  complete,
  // Its results never came.
  unfinished,
  // A preview, without results, of a record that is held up. The record itself comes later.
  waiting,
};

struct RawRecords {
  struct Entry {
    // Counted from kFirstSite
    uint32_t site = 0;
    RecordState state = RecordState::complete;
    // In `words`, which has those of all its chunks if it is complete, and else of its first part.
    size_t first_word = 0;
  };

  std::vector<Entry> entries;
  std::vector<uint32_t> words;
};

class RingReader {
 public:
  // By site
  using Shapes = std::span<const RecordShape>;

  // `ring` is zeros, and must outlive this.
  RingReader(std::byte* ring, uint32_t capacity, uint32_t patience_ns);

  // Appends up to `most` records, as far as the first hole, and gives their room back. Returns
  // whether there was any to give.
  bool read(Shapes shapes, size_t most, RawRecords& out);

  // Appends the records behind holes that the last call saw too. Calls must be far enough apart for
  // any store in flight to land: a thread's earlier records are then there, and keep their order.
  // Unless `everywhere`, it stops at a long run of zeros.
  void look_past_holes(Shapes shapes, bool everywhere, RawRecords& out);

  // Appends all that is left, once no more will come. Code that still runs no longer waits.
  void finish(Shapes shapes, RawRecords& out);

  // The library says so.
  bool has_context_ended() const { return start_->ending == probe_log::kContextEnded; }
  uint64_t dropped() const;
  // Records of which not even the first part was written in full.
  uint64_t torn() const { return torn_; }
  // Chunks that were part of no record.
  uint64_t damaged() const { return damaged_; }

 private:
  struct Found;
  using ThreadKey = std::array<uint32_t, sizeof(probe_log::RecordStart) / sizeof(uint32_t)>;

  probe_log::Chunk* chunks_at(uint64_t position) const { return chunks_ + (position & mask_); }
  uint8_t& mark_at(uint64_t position) { return marks_[position & mask_]; }

  bool read_one(Shapes shapes, RawRecords& out);
  std::optional<Found> record_around(Shapes shapes, const probe_log::Chunk& chunk,
                                     uint64_t position, uint64_t earliest) const;
  template <class OnRecord, class OnDamage>
  void scan(Shapes shapes, bool everywhere, const OnRecord& on_record, const OnDamage& on_damage);
  bool take_or_hold(const Found& record, std::set<ThreadKey>& held, RawRecords& out);
  void copy(const Found& record, RecordState state, RawRecords& out) const;

  probe_log::RingStart* start_;
  probe_log::Chunk* chunks_;
  uint32_t mask_;
  uint32_t patience_ns_;
  // The first position whose room has not been given back. Unlike the GPU's, it does not wrap.
  uint64_t tail_ = 0;
  // What look_past_holes() knows of each position. All from `marked_end_` on are 0.
  std::vector<uint8_t> marks_;
  uint64_t marked_end_ = 0;
  uint64_t torn_ = 0;
  uint64_t damaged_ = 0;
};

}  // namespace cudatap::probing
