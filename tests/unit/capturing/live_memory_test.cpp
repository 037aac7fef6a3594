#include "cmd/capturing/live_memory.h"

#include <gtest/gtest.h>

#include <random>

#include "cmd/replay_plan/address_ranges.h"

namespace cudatap::capturing {
namespace {

constexpr uint64_t kBase = 0x7f0000000000;
constexpr uint64_t kMegabyte = 1 << 20;

run::Allocation allocated(uint64_t offset, uint64_t size,
                          AllocationKind kind = AllocationKind::device) {
  return {.kind = kind, .address = kBase + offset, .size = size};
}

std::pair<uint64_t, uint64_t> extent_at(const LiveMemory& memory, uint64_t offset) {
  const std::optional<Region> buffer = memory.buffer_at(kBase + offset);
  return buffer ? std::pair(buffer->start - kBase, buffer->end - kBase) : std::pair(0UL, 0UL);
}

TEST(LiveMemory, AnEndCountsOnlyWhereNothingStarts) {
  const LiveMemory memory({allocated(0, 512), allocated(512, 100)}, {}, false);
  EXPECT_EQ(extent_at(memory, 512), std::pair(512UL, 612UL));
  EXPECT_EQ(extent_at(memory, 612), std::pair(512UL, 612UL));
  EXPECT_TRUE(memory.may_hold(kBase + 612));
  EXPECT_FALSE(memory.buffer_at(kBase + 613));
  EXPECT_FALSE(LiveMemory({}, {}, false).buffer_at(0));
}

TEST(LiveMemory, ALaunchReachesTensorsAndFreeBlocksAndANodeWholeSegments) {
  const std::vector all = {allocated(0, 1024 * kMegabyte),
                           allocated(512, 512, AllocationKind::tensor),
                           allocated(4096, 512, AllocationKind::tensor)};
  const LiveMemory memory(all, {}, false);
  EXPECT_EQ(extent_at(memory, 600), std::pair(512UL, 1024UL));
  EXPECT_EQ(extent_at(memory, 2000), std::pair(1024UL, 4096UL));
  EXPECT_EQ(extent_at(memory, 4608), std::pair(4608UL, 4608 + 256 * kMegabyte));
  EXPECT_EQ(extent_at(LiveMemory(all, {}, true), 600), std::pair(0UL, 1024 * kMegabyte));
}

TEST(LiveMemory, OfAReservedRangeOnlyTheMappedStretchCounts) {
  const auto mapped = [](uint64_t from, uint64_t to) {
    return std::pair(kBase + from * kMegabyte, kBase + to * kMegabyte);
  };
  const LiveMemory memory({allocated(0, 64 * kMegabyte, AllocationKind::reserved)},
                          {mapped(0, 2), mapped(2, 6), mapped(10, 12)}, false);
  EXPECT_EQ(extent_at(memory, 100), std::pair(0UL, 6 * kMegabyte));
  EXPECT_FALSE(memory.buffer_at(kBase + 8 * kMegabyte));
  EXPECT_EQ(extent_at(memory, 11 * kMegabyte), std::pair(10 * kMegabyte, 12 * kMegabyte));
}

TEST(LiveMemory, PiecesAreTheSameWhoeverAsksAndStayInTheirPages) {
  std::mt19937_64 random(7);
  std::vector<run::Allocation> all;
  for (uint64_t offset = 0; all.size() < 60; offset += random() % 3 * kMegabyte) {
    const uint64_t size = 1 + random() % (5 * kMegabyte);
    all.push_back(allocated(offset, size));
    if (random() % 2 == 0)
      all.push_back(allocated(offset + size / 3, size / 2, AllocationKind::tensor));
    offset += size;
  }
  const LiveMemory memory(all, {}, false);
  const std::vector<Region> pieces = memory.pieces_over(0, UINT64_MAX);
  uint64_t covered = 0;
  for (const Region& piece : pieces) {
    covered += piece.size();
    EXPECT_EQ(piece.start / run::kGpuPage, (piece.end - 1) / run::kGpuPage);
    const uint64_t inside = piece.start + random() % piece.size();
    EXPECT_EQ(memory.pieces_over(inside, inside + 1), std::vector{piece});
  }
  for (const run::Allocation& each : all)
    covered -= each.kind == AllocationKind::tensor ? 0 : each.size;
  EXPECT_EQ(covered, 0);
}

TEST(AddressRanges, AreRoundedOutAndJoinedWhereTheyMeet) {
  using replay::Range;
  EXPECT_EQ(replay::rounded_out({{70, 5}, {3, 40}, {10, 2}, {48, 1}, {96, 16}}, 16),
            (std::vector<Range>{{0, 80}, {96, 16}}));
}

}  // namespace
}  // namespace cudatap::capturing
