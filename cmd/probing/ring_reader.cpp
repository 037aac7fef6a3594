#include "cmd/probing/ring_reader.h"

#include <algorithm>
#include <cstring>

namespace cudatap::probing {
namespace {

using probe_log::Chunk;
using probe_log::kMostChunks;
using probe_log::kWordsInChunk;

// The bits of a mark. The lowest count the looks that have seen a record's first part.
constexpr uint8_t kTaken = 0x80;
constexpr uint8_t kSeenComplete = 0x40;
constexpr uint8_t kSeenDamaged = 0x20;
constexpr uint8_t kLooks = 0x07;
// A warp also stands still while another process has the GPU, and that needs no preview.
constexpr uint8_t kLooksBeforePreview = 5;

// More than a GPU can drop in a day.
constexpr uint64_t kMostDropped = uint64_t{1} << 52;
constexpr uint64_t kLongRunOfZeros = 1 << 14;

uint32_t tag_in(const Chunk& chunk) {
  return __atomic_load_n(&chunk.tag, __ATOMIC_ACQUIRE);
}

// Both are out of range for a tag that is none.
uint32_t site_in(uint32_t tag) {
  return (tag >> 8) - kFirstSite;
}
uint32_t index_in(uint32_t tag) {
  return (tag & 0xff) - 1;
}

void append_words(const Chunk* chunks, uint32_t count, std::vector<uint32_t>& words) {
  const size_t first = words.size();
  words.resize(first + size_t{count} * kWordsInChunk);
  for (uint32_t i = 0; i < count; ++i) {
    std::memcpy(&words[first + size_t{i} * kWordsInChunk], &chunks[i].words, sizeof chunks->words);
  }
}

}  // namespace

struct RingReader::Found {
  uint64_t position = 0;
  uint32_t site = 0;
  RecordShape shape;
  // How many chunks are there, before the first that is not.
  uint32_t leading = 0;

  bool is_complete() const { return leading == shape.whole; }
  bool has_first_part() const { return leading >= shape.first_part; }
};

RingReader::RingReader(std::byte* ring, uint32_t capacity, uint32_t patience_ns)
    : start_(reinterpret_cast<probe_log::RingStart*>(ring)),
      chunks_(reinterpret_cast<Chunk*>(start_ + 1)),
      mask_(capacity - 1),
      patience_ns_(patience_ns),
      marks_(capacity) {
  start_->patience_ns = patience_ns;
  start_->limit.store(capacity, std::memory_order_release);
}

bool RingReader::read_one(Shapes shapes, RawRecords& out) {
  const bool is_marked = tail_ < marked_end_;
  if (is_marked && (mark_at(tail_) & kTaken) != 0) {
    mark_at(tail_++) = 0;
    return true;
  }
  Chunk* chunks = chunks_at(tail_);
  const uint32_t tag = tag_in(*chunks);
  if (index_in(tag) != 0 || site_in(tag) >= shapes.size()) return false;
  const uint32_t count = shapes[site_in(tag)].whole;
  if (count == 0) return false;
  for (uint32_t i = 1; i < count; ++i) {
    if (tag_in(chunks[i]) != tag + i) return false;
  }
  out.entries.push_back({site_in(tag), RecordState::complete, out.words.size()});
  append_words(chunks, count, out.words);
  std::fill_n(chunks, count, Chunk{});
  for (uint32_t i = 0; is_marked && i < count; ++i) mark_at(tail_ + i) = 0;
  tail_ += count;
  return true;
}

bool RingReader::read(Shapes shapes, size_t most, RawRecords& out) {
  const uint64_t first = tail_;
  const size_t before = out.entries.size();
  while (out.entries.size() - before < most && tail_ - first <= mask_ && read_one(shapes, out)) {
  }
  // Comparing also mends what the program has overwritten.
  if (start_->patience_ns != patience_ns_) start_->patience_ns = patience_ns_;
  const auto limit = static_cast<uint32_t>(tail_ + mask_ + 1);
  if (start_->limit.load(std::memory_order_relaxed) != limit) {
    start_->limit.store(limit, std::memory_order_release);
  }
  return tail_ != first;
}

// The record that `chunk` claims to be of, unless its place or its neighbours gainsay that.
std::optional<RingReader::Found> RingReader::record_around(Shapes shapes, const Chunk& chunk,
                                                           uint64_t position,
                                                           uint64_t earliest) const {
  const uint32_t tag = tag_in(chunk);
  const uint32_t index = index_in(tag);
  if (site_in(tag) >= shapes.size()) return std::nullopt;
  Found record{position - index, site_in(tag), shapes[site_in(tag)]};
  if (index >= record.shape.whole || index > position - earliest) return std::nullopt;
  const Chunk* chunks = chunks_at(record.position);
  if (chunks + index != &chunk || record.position + record.shape.whole > tail_ + mask_ + 1) {
    return std::nullopt;
  }
  for (uint32_t i = 0; i < record.shape.whole; ++i) {
    const uint32_t other = tag_in(chunks[i]);
    if (other != 0 && other != tag - index + i) return std::nullopt;
    if (other != 0 && record.leading == i) ++record.leading;
  }
  return record;
}

template <class OnRecord, class OnDamage>
void RingReader::scan(Shapes shapes, bool everywhere, const OnRecord& on_record,
                      const OnDamage& on_damage) {
  const uint64_t capacity = uint64_t{mask_} + 1;
  const uint64_t next_lap = (tail_ | mask_) + 1;
  uint64_t earliest = tail_;
  uint64_t last_in_use = tail_;
  for (uint64_t position = tail_; position < tail_ + capacity;) {
    if (position < marked_end_ && (mark_at(position) & kTaken) != 0) {
      earliest = last_in_use = ++position;
      continue;
    }
    Chunk* chunk = chunks_at(position);
    if (position - next_lap < kMostChunks && tag_in(chunk[capacity]) != 0) {
      // Rubbish in the slack must not hide a record at the ring's start.
      const bool is_hidden =
          tag_in(*chunk) != 0 && record_around(shapes, *chunk, position, earliest);
      if (!is_hidden) chunk += capacity;
    }
    if (tag_in(*chunk) == 0) {
      if (!everywhere && position > std::max(last_in_use, marked_end_) + kLongRunOfZeros) return;
      ++position;
    } else if (const std::optional<Found> record =
                   record_around(shapes, *chunk, position, earliest)) {
      on_record(*record);
      earliest = last_in_use = position = record->position + record->shape.whole;
    } else {
      on_damage(position, *chunk);
      last_in_use = ++position;
    }
  }
}

void RingReader::copy(const Found& record, RecordState state, RawRecords& out) const {
  out.entries.push_back({record.site, state, out.words.size()});
  append_words(chunks_at(record.position),
               state == RecordState::complete ? record.shape.whole : record.shape.first_part,
               out.words);
}

// `held` has the threads with an earlier record that is still in the ring. Returns whether it took
// this one.
bool RingReader::take_or_hold(const Found& record, std::set<ThreadKey>& held, RawRecords& out) {
  Chunk* chunks = chunks_at(record.position);
  if (record.leading < probe_log::chunks_for(ThreadKey().size())) return false;
  const ThreadKey thread = {chunks[0].words[0], chunks[0].words[1], chunks[0].words[2],
                            chunks[1].words[0]};
  uint8_t& mark = mark_at(record.position);
  if (record.is_complete() && (mark & kSeenComplete) != 0 && !held.contains(thread)) {
    copy(record, RecordState::complete, out);
    std::fill_n(chunks, record.shape.whole, Chunk{});
    for (uint32_t i = 0; i < record.shape.whole; ++i) mark_at(record.position + i) = kTaken;
    return true;
  }
  held.insert(thread);
  if (record.is_complete()) mark |= kSeenComplete;
  if (record.has_first_part() && (mark & kLooks) < kLooksBeforePreview &&
      (++mark & kLooks) == kLooksBeforePreview) {
    copy(record, RecordState::waiting, out);
  }
  return false;
}

void RingReader::look_past_holes(Shapes shapes, bool everywhere, RawRecords& out) {
  std::set<ThreadKey> held;
  std::vector<std::pair<uint64_t, Chunk*>> rubbish;
  // Rubbish beyond the last record may be where no warp has been yet, and the tail must not pass
  // the writers.
  size_t rubbish_before_a_record = 0;
  scan(
      shapes, everywhere,
      [&](const Found& record) {
        marked_end_ = std::max(marked_end_, record.position + record.shape.whole);
        if (take_or_hold(record, held, out)) rubbish_before_a_record = rubbish.size();
      },
      [&](uint64_t position, Chunk& chunk) {
        marked_end_ = std::max(marked_end_, position + 1);
        if ((mark_at(position) & kSeenDamaged) != 0) rubbish.emplace_back(position, &chunk);
        mark_at(position) |= kSeenDamaged;
      });
  rubbish.resize(rubbish_before_a_record);
  for (const auto& [position, chunk] : rubbish) {
    *chunk = {};
    mark_at(position) = kTaken;
  }
  damaged_ += rubbish.size();
}

void RingReader::finish(Shapes shapes, RawRecords& out) {
  start_->patience_ns = patience_ns_ = 0;
  scan(
      shapes, true,
      [&](const Found& record) {
        if (!record.has_first_part()) {
          ++torn_;
          return;
        }
        copy(record, record.is_complete() ? RecordState::complete : RecordState::unfinished, out);
      },
      [&](uint64_t, const Chunk&) { ++damaged_; });
}

uint64_t RingReader::dropped() const {
  uint64_t most = 0;
  for (size_t i = 0; i < start_->dropped.size(); ++i) {
    const uint64_t count = start_->dropped[i].load(std::memory_order_relaxed);
    if (count % start_->dropped.size() == i && count < kMostDropped) most = std::max(most, count);
  }
  return most;
}

}  // namespace cudatap::probing
