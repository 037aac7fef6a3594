// How patched code hands its records to cudatap: a ring of pinned host memory for each context.
//
// A record is a row of 32-bit words, written in chunks of three words and a tag. A chunk is one
// 16-byte store, so it is whole once its tag is there, and no fence is needed. Chunks may arrive in
// any order. The reader zeroes what it has read, and then raises `limit`.
//
// Positions count chunks, and wrap at 2^32. A record starts at chunk `position & mask` and does not
// wrap: it runs on into the slack behind the ring, and the chunks that it then stands for at the
// ring's start stay zero. Records follow one another without gaps, and a dropped one has no place.
// A warp may claim the records of several instructions at once, so after a fault whole ones can
// lack.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace cudatap::probe_log {

inline constexpr uint32_t kWordsInChunk = 3;
inline constexpr uint32_t kMostChunks = 255;
inline constexpr uint32_t kMostSites = (1U << 24) - 1;
// A warp claims the records of all its lanes at once.
inline constexpr uint32_t kLeastCapacity = 1U << 15;

struct alignas(16) Chunk {
  std::array<uint32_t, kWordsInChunk> words;
  uint32_t tag;
};

// `site` is unique in the run. `index` is the chunk's in its record. No tag is 0.
constexpr uint32_t tag_of(uint32_t site, uint32_t index) {
  return site << 8 | (index + 1);
}
constexpr uint32_t chunks_for(uint32_t words) {
  return (words + kWordsInChunk - 1) / kWordsInChunk;
}

// A record's first words. The values from before the instruction follow at once, and those from
// after it start a new chunk. They never come if the instruction faults.
struct RecordStart {
  uint32_t launch;
  // x in bits 0 to 15, y in 16 to 25, z in 26 to 31.
  uint32_t thread;
  uint32_t block_x;
  // y in bits 0 to 15, z in 16 to 31.
  uint32_t block_yz;
};

// Nothing that a stray write is likely to leave.
inline constexpr uint64_t kContextEnded = 0x6465'646e'6520'7874;

// The ring's chunks follow it, and then kMostChunks of slack.
struct alignas(4096) RingStart {
  // The position of the first chunk that is unread, plus the capacity.
  std::atomic<uint32_t> limit;
  // How long code waits for `limit` to move before it drops records. Under 2^31.
  uint32_t patience_ns;
  // The library sets it to kContextEnded once no code can write here any more.
  std::atomic<uint64_t> ending;
  // The largest of these is the number of dropped records. The GPU counts in its own memory, and
  // stores each new count at its value modulo the size, where a late smaller one will not hit it.
  alignas(64) std::array<std::atomic<uint64_t>, 4096> dropped;
};

// The bytes of device memory that the writers of one ring share. They start as zeros. The slots
// are for sites that log only samples.
inline constexpr uint32_t kSampleSlotsStart = 128;
inline constexpr uint32_t kSampleSlots = 1U << 16;
inline constexpr uint32_t kWriterStateSize = kSampleSlotsStart + kSampleSlots * sizeof(uint64_t);

// Global memory that expressions may read, in rising order, neither overlapping nor touching.
struct ReadableRange {
  uint64_t begin;
  uint64_t end;
};

// The parameter that a patched kernel has after its own.
struct alignas(8) ExtraParameter {
  // Device addresses: of the RingStart, and of the writers' state.
  uint64_t ring;
  uint64_t writer_state;
  // The low bits of the launch's number.
  uint32_t launch;
  // The capacity in chunks, a power of two, less 1.
  uint32_t mask;
  // An array of ReadableRange in device memory. Set only for a patch that asks for it.
  uint64_t ranges;
  uint32_t range_count;
  // Where the block's shared memory ends, as a shared address: reserved, static and dynamic.
  uint32_t shared_end;
  // The generic address of the original's __constant__ variables.
  uint64_t constants;
};

}  // namespace cudatap::probe_log
