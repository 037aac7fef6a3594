#include <gtest/gtest.h>

#include "common/format/content_hash.h"

namespace cudatap::content {
namespace {

// Tensors that touch, in and at the ends of allocations that touch, and host memory over one.
constexpr Span kThreeLists[] = {{10, 14}, {14, 15}, {18, 20}, {33, 36},  // inner
                                {10, 20}, {20, 25}, {30, 40},            // outer
                                {2, 5},   {38, 50}};
constexpr AddressTable kTableOfLists{.inner = 4, .outer = 3, .host = 2};

uint64_t by_search(uint64_t word) {
  constexpr size_t kPrecedence[] = {3, 2, 1, 0, 6, 5, 4, 8, 7};
  for (const size_t i : kPrecedence) {
    if (word < kThreeLists[i].start || word > kThreeLists[i].end) continue;
    return i < 7 ? (uint64_t{0xa5c3} << 48) + word - kThreeLists[i].start : uint64_t{0xa5c4} << 48;
  }
  return word;
}

TEST(Relocation, IsRightForEveryWordThatItHolds) {
  for (uint64_t asked = 0; asked < 60; ++asked) {
    const Relocation found = relocation_of(asked, kTableOfLists, kThreeLists);
    ASSERT_TRUE(found.holds(asked));
    for (uint64_t word = 0; word < 60; ++word) {
      if (!found.holds(word)) continue;
      EXPECT_EQ(found.of(word), by_search(word)) << word << ", after asking for " << asked;
    }
  }
}

TEST(Relocation, HoldsForAWholeTensor) {
  const Relocation found = relocation_of(34, kTableOfLists, kThreeLists);
  EXPECT_EQ(std::pair(found.first, found.last), std::pair(uint64_t{33}, uint64_t{36}));
  EXPECT_FALSE(Relocation().holds(0) || Relocation().holds(1));
}

}  // namespace
}  // namespace cudatap::content
