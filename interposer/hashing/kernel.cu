// The kernel that hashes ranges of memory. The blocks of a range take its rounds in turn, and the
// last of them to end hands its digest to the host.

#include "../../common/format/content_hash.h"

using namespace cudatap::content;

namespace {

constexpr uint32_t kWarp = 32;
constexpr uint32_t kWarps = kThreadsOfBlock / kWarp;
constexpr uint64_t kWordsOfRound = kBytesOfRound / kWord;
// That a thread has in flight.
constexpr uint32_t kLoads = kBytesOfRound / kThreadsOfBlock / sizeof(ulonglong2);

// All zeros between jobs, but for `relocation`.
struct Totals {
  unsigned long long sums[kSums];
  unsigned long long start;
  uint32_t ended_blocks;
  // The first that a block has found, for the others to start from. The lists are in host memory.
  enum : uint32_t { kNone, kClaimed, kThere };
  uint32_t relocation_state;
  uint64_t relocation[sizeof(Relocation) / kWord];
};

__device__ Totals all_totals[kWorkspaces][kRangesOfJob];

__device__ uint64_t nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ bool is_empty(const Relocation& relocation) {
  return relocation.first > relocation.last;
}

__device__ void take_shared(const volatile Totals& totals, Relocation& own) {
  if (!is_empty(own) || totals.relocation_state != Totals::kThere) return;
  __threadfence();
  own = {totals.relocation[0], totals.relocation[1], totals.relocation[2], totals.relocation[3]};
}

__device__ void share(const Relocation& own, Totals& totals) {
  if (is_empty(own) ||
      atomicCAS(&totals.relocation_state, Totals::kNone, Totals::kClaimed) != Totals::kNone) {
    return;
  }
  volatile uint64_t* words = totals.relocation;
  words[0] = own.first;
  words[1] = own.last;
  words[2] = own.kept;
  words[3] = own.added;
  __threadfence();
  atomicExch(&totals.relocation_state, Totals::kThere);
}

__device__ uint64_t first_pair_of(uint64_t round) {
  return round * (kWordsOfRound / 2) + threadIdx.x;
}

// Hashes a whole round, as RangeView::add would where it compares nothing.
__device__ void add_round(const RangeView& view, uint64_t round, Relocation& recent, Totals& totals,
                          uint64_t* sums) {
  const auto* pairs = reinterpret_cast<const ulonglong2*>(view.bytes);
  const uint64_t own = first_pair_of(round);
  ulonglong2 loaded[kLoads];
#pragma unroll
  for (uint32_t i = 0; i < kLoads; ++i) loaded[i] = __ldg(pairs + own + i * kThreadsOfBlock);
  uint64_t raw = 0;
  bool may_have_address = false;
#pragma unroll
  for (uint32_t i = 0; i < kLoads; ++i) {
    const uint64_t pair = own + i * kThreadsOfBlock;
    raw += term(loaded[i].x, 2 * pair) + term(loaded[i].y, 2 * pair + 1);
    may_have_address |= view.table.may_hold(loaded[i].x) | view.table.may_hold(loaded[i].y);
    if (view.copy != nullptr) reinterpret_cast<ulonglong2*>(view.copy)[pair] = loaded[i];
  }
  sums[kRaw] += raw;
  if (!may_have_address) return;

  sums[kRelativeLessRaw] -= raw;
  take_shared(totals, recent);
  bool are_alike = true;
#pragma unroll
  for (const ulonglong2& words : loaded) are_alike &= recent.holds(words.x) & recent.holds(words.y);
  if (are_alike) {
#pragma unroll
    for (uint32_t i = 0; i < kLoads; ++i) {
      const uint64_t pair = own + i * kThreadsOfBlock;
      sums[kRelativeLessRaw] +=
          term(recent.of(loaded[i].x), 2 * pair) + term(recent.of(loaded[i].y), 2 * pair + 1);
    }
    return;
  }
#pragma unroll 1
  for (uint32_t i = 0; i < 2 * kLoads; ++i) {
    const uint64_t index = 2 * (own + i / 2 * kThreadsOfBlock) + i % 2;
    const uint64_t word = __ldg(reinterpret_cast<const uint64_t*>(pairs) + index);
    sums[kRelativeLessRaw] += term(view.relocated(word, recent), index);
  }
  if (threadIdx.x == 0) share(recent, totals);
}

// Hashes a whole round and compares it with its copy. Most of a workspace stays as it was, and
// where it has not, these loads have brought the words to the cache.
__device__ void compare_round(const RangeView& view, uint64_t round, uint64_t* sums) {
  const uint64_t own = first_pair_of(round);
  uint64_t raw = 0;
  bool is_plain = true;
#pragma unroll
  for (uint32_t i = 0; i < kLoads; ++i) {
    const uint64_t pair = own + i * kThreadsOfBlock;
    const ulonglong2 now = __ldg(reinterpret_cast<const ulonglong2*>(view.bytes) + pair);
    const ulonglong2 before = __ldg(reinterpret_cast<const ulonglong2*>(view.copy) + pair);
    raw += term(now.x, 2 * pair) + term(now.y, 2 * pair + 1);
    is_plain &= (now.x == before.x) & (now.y == before.y) & !view.table.may_hold(now.x) &
                !view.table.may_hold(now.y);
  }
  if (is_plain) {
    sums[kRaw] += raw;
    return;
  }
  Relocation recent;
#pragma unroll 1
  for (uint32_t i = 0; i < 2 * kLoads; ++i) {
    view.add(2 * (own + i / 2 * kThreadsOfBlock) + i % 2, true, recent, sums);
  }
}

// Adds the first `count` sums of all of the block's threads to `totals`.
__device__ void add_up(const uint64_t* sums, uint32_t count, Totals& totals) {
  __shared__ unsigned long long of_warps[kSums][kWarps];
#pragma unroll
  for (uint32_t i = 0; i < kSums; ++i) {
    if (i >= count) break;
    unsigned long long sum = sums[i];
    for (uint32_t step = kWarp / 2; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
    if (threadIdx.x % kWarp == 0) of_warps[i][threadIdx.x / kWarp] = sum;
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (uint32_t i = 0; i < count; ++i) {
    unsigned long long sum = 0;
    for (const unsigned long long part : of_warps[i]) sum += part;
    if (sum != 0) atomicAdd(&totals.sums[i], sum);
  }
}

// Hashes every `blocks`-th round. Each kind is compiled by itself, since the one that compares has
// no registers to spare.
template <bool kCompares>
__device__ void add_rounds(const RangeView& view, uint64_t round, uint32_t blocks, Totals& totals) {
  Relocation recent;
  const Range& range = view.range;
  uint64_t sums[kSums] = {};
  const bool is_even = range.pitch == 0 && range.address % sizeof(ulonglong2) == 0;
  for (const uint64_t whole = is_even ? range.size / kBytesOfRound : 0; round < whole;
       round += blocks) {
    kCompares ? compare_round(view, round, sums) : add_round(view, round, recent, totals, sums);
  }
  for (; round * kWordsOfRound < range.words(); round += blocks) {
    const uint64_t end = min((round + 1) * kWordsOfRound, range.words());
    for (uint64_t index = round * kWordsOfRound + threadIdx.x; index < end;
         index += kThreadsOfBlock) {
      view.add(index, kCompares, recent, sums);
    }
  }
  add_up(sums, kCompares ? kSums : kWords, totals);
}

__device__ void hand_over(Totals& totals, Digest& out) {
  uint64_t sums[kSums];
  for (uint32_t i = 0; i < kSums; ++i) sums[i] = atomicExch(&totals.sums[i], 0);
  Digest digest = digest_of(sums);
  digest.start = atomicExch(&totals.start, 0);
  digest.end = nanoseconds();
  totals.ended_blocks = 0;
  totals.relocation_state = Totals::kNone;
  out = digest;
  __threadfence_system();
  *static_cast<volatile uint32_t*>(&out.state) = Digest::arrived;
}

}  // namespace

extern "C" __global__ void __launch_bounds__(kThreadsOfBlock, 4)
    cudatap_hash(const __grid_constant__ Job job) {
  uint32_t which = 0;
  while (blockIdx.x >= job.ranges[which].end_block) ++which;
  const Range range = job.ranges[which];
  const uint32_t first_block = which > 0 ? job.ranges[which - 1].end_block : 0;
  Totals& totals = all_totals[job.workspace][which];
  if (blockIdx.x == first_block && threadIdx.x == 0) atomicExch(&totals.start, nanoseconds());

  const RangeView view{range, job.table, reinterpret_cast<const Span*>(job.table.address),
                       reinterpret_cast<const uint8_t*>(range.address),
                       reinterpret_cast<uint64_t*>(range.copy)};
  const uint32_t blocks = range.end_block - first_block;
  if (job.is_after != 0 && range.copy != 0) {
    add_rounds<true>(view, blockIdx.x - first_block, blocks, totals);
  } else {
    add_rounds<false>(view, blockIdx.x - first_block, blocks, totals);
  }
  if (threadIdx.x != 0) return;
  __threadfence();
  if (atomicAdd(&totals.ended_blocks, 1) + 1 == blocks) {
    __threadfence();
    hand_over(totals, *reinterpret_cast<Digest*>(range.digest));
  }
}
