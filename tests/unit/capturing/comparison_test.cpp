#include "cmd/replay/comparison.h"

#include <gtest/gtest.h>

#include <cmath>

#include "cmd/blobs/blobs.h"
#include "cmd/fault_memory/elements.h"
#include "common/base/scratch_folder.h"

namespace cudatap::replay {
namespace {

Section section_of(const char* type, uint64_t size = 8) {
  const run::TypeRef scalar = fault_memory::elements_named(type).scalar;
  return {.address = run::kGpuPage, .size = size, .type = scalar, .element_size = scalar->size};
}

ElementError error_between(const char* type, uint64_t recorded, uint64_t replayed) {
  return error_of(section_of(type), {0, recorded, replayed}).value();
}

TEST(ElementError, CountsStepsAcrossZeroAndInEachWidth) {
  EXPECT_EQ(error_between("float32", 0x3f800000, 0x3f7fffff).ulps, 1);
  EXPECT_EQ(error_between("float32", 0x00000002, 0x80000003).ulps, 5);
  EXPECT_EQ(error_between("float32", 0x00000000, 0x80000000).absolute, 0);
  EXPECT_EQ(error_between("bfloat16", 0x3f80, 0x4000).relative, 1);
  EXPECT_TRUE(std::isinf(error_between("float16", 0x3c00, 0x7e00).absolute));
}

TEST(ElementError, OfIntegersIsExactBeyondADouble) {
  EXPECT_EQ(error_between("uint64", UINT64_MAX, UINT64_MAX - 1).absolute, 1);
  EXPECT_EQ(error_between("int8", 0xff, 0x01).absolute, 2);
  EXPECT_FALSE(error_of(section_of("pointer"), {0, 1, 2}));
}

using TwoInts = std::array<int32_t, 2>;

class TwoPieces : public testing::Test {
 protected:
  TwoPieces() {
    blobs::Writer writer(folder_.path());
    const Hash zeros = writer.put(bytes_of(TwoInts{}));
    saved_.pieces = {{run::kGpuPage, 8, zeros, writer.put(bytes_of(TwoInts{1, 2}))},
                     {run::kGpuPage + 8, 8, zeros, writer.put(bytes_of(TwoInts{3, 4}))}};
  }

  Comparison compared(TwoInts first, TwoInts second, bool is_reached, bool is_as_recorded) {
    std::vector sections = {section_of("int32", 16)};
    sections[0].is_reached = is_reached;
    const Plan plan{&saved_, folder_.path()};
    Comparer comparer(plan, sections, {}, is_as_recorded);
    comparer.add(1, bytes_of(second));
    comparer.add(0, bytes_of(first));
    return comparer.result();
  }

 private:
  ScratchFolder folder_;
  run::SavedLaunch saved_;
};

TEST_F(TwoPieces, TheFirstAndTheLargestDoNotDependOnTheOrderOfTheWork) {
  const Difference difference = compared({1, 9}, {10, 5}, true, true).differences.at(0);
  EXPECT_EQ(difference.differing, 3);
  EXPECT_EQ(difference.first.index, 1);
  EXPECT_EQ(difference.largest.value().index, 1);
}

TEST_F(TwoPieces, OnlyAnUnchangedLaunchIsExcusedForLeavingANeighbourAlone) {
  const Comparison excused = compared({0, 2}, {3, 0}, false, true);
  EXPECT_FALSE(excused.differs());
  EXPECT_EQ(excused.changed_by_others, 8);
  EXPECT_TRUE(compared({0, 2}, {3, 0}, false, false).differs());
  EXPECT_TRUE(compared({0, 2}, {3, 0}, true, true).differs());
  EXPECT_TRUE(compared({0, 2}, {3, 5}, false, true).differs());
}

}  // namespace
}  // namespace cudatap::replay
