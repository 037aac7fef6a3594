// The hash of a buffer's content, and what the kernel that computes it is given and hands back.
// nvcc compiles this for the GPU, and the stand-in driver for the host.
//
// A hash is the sum of one term for each 8-byte word, so threads may add in any order. Zeros add
// nothing: a buffer that is rounded up with them has the hash of the shorter one.
#pragma once

#include <cstdint>

namespace cudatap::content {

inline constexpr const char* kKernelName = "cudatap_hash";
inline constexpr uint32_t kThreadsOfBlock = 256;
// What a block reads at once.
inline constexpr uint64_t kBytesOfRound = uint64_t{16} << 10;
inline constexpr uint32_t kRangesOfJob = 32;
inline constexpr uint32_t kWorkspaces = 64;
inline constexpr uint32_t kCovers = 6;
inline constexpr uint64_t kWord = sizeof(uint64_t);

// Each step is one to one, so a change within one word always shows. The last three keep the sum
// from being linear in the index, which would miss two equal words that move in opposite ways.
constexpr uint64_t term(uint64_t word, uint64_t index) {
  uint64_t bits = word * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 32) * ((2 * index + 1) * 0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 32) * 0x94d049bb133111eb;
  return bits ^ bits >> 32;
}

struct Span {
  uint64_t start;
  uint64_t end;
};

struct UpperHalves {
  uint32_t lowest;
  uint32_t reach;
};

// What a word may be the address of. Three lists of Spans follow each other, each sorted: tensors
// and variables, other allocations, and the host's own memory.
struct AddressTable {
  uint64_t address;
  uint32_t inner;
  uint32_t outer;
  uint32_t host;
  // The lists are in host memory, so two tests keep nearly all other words from them: one of the
  // upper half, and one against a few wide spans that cover the lists'.
  UpperHalves halves[2];
  Span covers[kCovers];

  constexpr bool may_hold(uint64_t word) const {
    const auto upper = static_cast<uint32_t>(word >> 32);
    return upper - halves[0].lowest <= halves[0].reach ||
           upper - halves[1].lowest <= halves[1].reach;
  }
  constexpr bool is_covered(uint64_t word) const {
    bool found = false;
    for (const Span& cover : covers) found |= word - cover.start <= cover.end - cover.start;
    return found;
  }
};

// What words count as in the relative hash: (word & kept) + added, from `first` to `last`. The
// pointers of a buffer mostly lead to one allocation, so a thread keeps the last of these.
struct Relocation {
  uint64_t first = 1;
  uint64_t last = 0;
  uint64_t kept = ~uint64_t{0};
  uint64_t added = 0;

  constexpr bool holds(uint64_t word) const { return word >= first && word <= last; }
  constexpr uint64_t of(uint64_t word) const { return (word & kept) + added; }

  // Returns the span that has `word` in it or just past its end, or null. Narrows this to the words
  // that would get the same answer.
  constexpr const Span* narrow(const Span* spans, uint32_t count, uint64_t word) {
    uint32_t low = 0;
    while (low < count) {
      const uint32_t middle = (low + count) / 2;
      const uint64_t start = spans[middle].start;
      if (start <= word) {
        low = middle + 1;
        first = start > first ? start : first;
      } else {
        count = middle;
        last = start <= last ? start - 1 : last;
      }
    }
    if (low == 0) return nullptr;
    const uint64_t end = spans[low - 1].end;
    if (word <= end) {
      last = end < last ? end : last;
      return &spans[low - 1];
    }
    first = end >= first ? end + 1 : first;
    return nullptr;
  }
};

constexpr Relocation relocation_of(uint64_t word, const AddressTable& table, const Span* spans) {
  constexpr uint64_t kOffsetMark = uint64_t{0xa5c3} << 48;
  constexpr uint64_t kHostAddress = uint64_t{0xa5c4} << 48;
  Relocation found{0, ~uint64_t{0}};
  const Span* span = found.narrow(spans, table.inner, word);
  if (span == nullptr) span = found.narrow(spans + table.inner, table.outer, word);
  if (span != nullptr) {
    found.added = kOffsetMark - span->start;
  } else if (found.narrow(spans + table.inner + table.outer, table.host, word) != nullptr) {
    found.kept = 0;
    found.added = kHostAddress;
  }
  return found;
}

// Hashes of only what a launch changed, for a buffer whose other bytes may be leftovers. A byte
// that is written with the value that it had looks unwritten, so equal hashes show that two
// launches wrote the same, but other hashes show the opposite only if the places are the same.
struct Changes {
  // Of the 4-byte words in which any byte changed.
  uint32_t words;
  // Of the bytes that changed, and of where they are. Places of 0 prove nothing.
  uint32_t bytes;
  uint32_t byte_places;
  // The same for the changed 4-byte words between two others. Bytes are often written with the
  // values that they had, and whole words seldom.
  uint32_t inner_words;
  uint32_t inner_places;
};

// The kernel writes it to pinned host memory, `state` last.
struct Digest {
  enum State : uint32_t { pending, arrived, skipped };

  uint64_t raw;
  uint64_t relative;
  // When the GPU began and ended, in nanoseconds on its own clock.
  uint64_t start;
  uint64_t end;
  Changes changes;
  uint32_t state;
};

struct Range {
  uint64_t address;
  uint64_t size;
  // Unless `pitch` is 0, only the first `width` bytes of each row count.
  uint64_t width;
  uint64_t pitch;
  // Of a place that keeps the words from before a launch until after it, or 0.
  uint64_t copy;
  uint64_t digest;
  // The blocks from the previous range's `end_block` to this one's hash it.
  uint32_t end_block;

  constexpr uint64_t words() const { return (size + kWord - 1) / kWord; }
};

// The kernel's only parameter. Jobs that can run at the same time have different workspaces.
struct Job {
  AddressTable table;
  uint32_t workspace;
  uint32_t is_after;
  Range ranges[kRangesOfJob];
};

// The indices of what is added up.
enum Sum : uint32_t {
  kRaw,
  kRelativeLessRaw,
  kWords,
  kBytes,
  kBytePlaces,
  kInnerWords,
  kInnerPlaces,
  kChangedAddresses,
  kInnerCount,
  kKeptInInner,
  kSums
};

// A range as the one who hashes it can read it.
struct RangeView {
  const Range& range;
  const AddressTable& table;
  const Span* spans;
  const uint8_t* bytes;
  uint64_t* copy;

  constexpr uint64_t word(uint64_t index) const {
    uint64_t at = index * kWord;
    if (range.pitch == 0 && range.address % kWord == 0 && at + kWord <= range.size) {
      return static_cast<const uint64_t*>(static_cast<const void*>(bytes))[index];
    }
    uint64_t word = 0;
    uint64_t column = range.pitch != 0 ? at % range.pitch : 0;
    for (uint32_t shift = 0; shift < 64 && at < range.size; shift += 8, ++at) {
      if (range.pitch == 0 || column < range.width) word |= uint64_t{bytes[at]} << shift;
      if (++column == range.pitch) column = 0;
    }
    return word;
  }

  // What the word counts as in the relative hash.
  constexpr uint64_t relocated(uint64_t word, Relocation& recent) const {
    if (!recent.holds(word)) {
      if (!table.may_hold(word) || !table.is_covered(word)) return word;
      recent = relocation_of(word, table, spans);
    }
    return recent.of(word);
  }

  // All that the kernel does for one word.
  constexpr void add(uint64_t index, bool is_after, Relocation& recent, uint64_t* sums) const {
    const uint64_t now = word(index);
    const uint64_t raw = term(now, index);
    const uint64_t relative = relocated(now, recent);
    sums[kRaw] += raw;
    if (relative != now) sums[kRelativeLessRaw] += term(relative, index) - raw;
    if (copy == nullptr) return;
    if (!is_after) {
      copy[index] = now;
    } else if (now != copy[index]) {
      add_change(index, now, relative, sums);
    }
  }

 private:
  static constexpr uint64_t kLowHalf = 0xffffffff;

  // 0xff for each byte that is not 0.
  static constexpr uint64_t byte_mask(uint64_t bits) {
    constexpr uint64_t kLowBits = 0x7f7f7f7f7f7f7f7f;
    return (((((bits & kLowBits) + kLowBits) | bits) & ~kLowBits) >> 7) * 0xff;
  }

  constexpr void add_change(uint64_t index, uint64_t now, uint64_t relative, uint64_t* sums) const {
    const uint64_t changed = byte_mask(now ^ copy[index]);
    sums[kBytes] += term(now & changed, index);
    sums[kBytePlaces] += term(changed, index);
    if (relative != now) {
      sums[kWords] += term(relative, index);
      sums[kChangedAddresses] += 1;
      return;
    }
    const bool low = (changed & kLowHalf) != 0;
    const bool high = changed >> 32 != 0;
    sums[kWords] += term(now & ((low ? kLowHalf : 0) | (high ? ~kLowHalf : 0)), index);
    if (!low || !high) return;

    const bool below = index == 0 || (word(index - 1) ^ copy[index - 1]) >> 32 != 0;
    const bool above =
        index + 1 == range.words() || ((word(index + 1) ^ copy[index + 1]) & kLowHalf) != 0;
    const uint64_t inner = (below ? kLowHalf : 0) | (above ? ~kLowHalf : 0);
    sums[kInnerWords] += term(now & inner, index);
    sums[kInnerPlaces] += term(inner, index);
    sums[kInnerCount] += (below ? 1 : 0) + (above ? 1 : 0);
    // The odd bytes hold the exponents of floats, which often stay.
    const uint64_t kept = byte_mask(now) & ~changed & inner & 0x0001000100010001;
    sums[kKeptInInner] += kept * 0x0001000100010001 >> 48;
  }
};

// Without its times and state.
constexpr Digest digest_of(const uint64_t* sums) {
  // By chance, one even byte in 256 is written with the value that it had. More of them mean that
  // the words have gaps in them, as structs with padding do.
  constexpr uint64_t kWordsPerKeptByte = 64;
  const bool are_whole = sums[kKeptInInner] * kWordsPerKeptByte <= sums[kInnerCount];
  const auto fold = [sums](Sum sum) { return static_cast<uint32_t>(sums[sum]); };
  Digest digest{};
  digest.raw = sums[kRaw];
  digest.relative = sums[kRaw] + sums[kRelativeLessRaw];
  digest.changes = {fold(kWords), fold(kBytes),
                    sums[kChangedAddresses] == 0 ? fold(kBytePlaces) : 0, fold(kInnerWords),
                    are_whole ? fold(kInnerPlaces) : 0};
  return digest;
}

}  // namespace cudatap::content
