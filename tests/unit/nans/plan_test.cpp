// Which instructions get a site, and when it logs.

#include "watched_code.h"

namespace cudatap::nan_probes {
namespace {

TEST(NanPlan, HasTheStoreAndOnlyWhatLeadsToIt) {
  const WatchedCode code{"LDG.E R4, [R2.64]", "LDG.E R5, [R2.64+0x4]", "LDG.E R6, [R2.64+0x8]",
                         "FMUL R7, R6, R4",   "FMUL R8, R4, R5",       "STG.E [R2.64], R8"};
  EXPECT_EQ(code.sites(), "0 loaded float32, 1 loaded float32, 4 made float32, 5 stored float32");
}

TEST(NanPlan, LeavesCopiesAndIntegersAlone) {
  const WatchedCode code{"LDG.E R4, [R2.64]", "STG.E [R2.64+0x4], R4", "FMUL R5, R4, R6",
                         "F2I.TRUNC.NTZ R5, R5", "STG.E [R2.64+0x8], R5"};
  EXPECT_EQ(code.sites(), "");
}

TEST(NanPlan, SkipsArithmeticThatOnlyPassesANanOn) {
  const WatchedCode code{"FMUL R4, R4, 0.5", "FADD R4, R4, 1",  "FMUL R4, R4, R4",
                         "MUFU.EX2 R4, R4",  "MUFU.LG2 R4, R4", "STG.E [R2.64], R4"};
  EXPECT_EQ(code.sites(), "4 made float32, 5 stored float32");
}

TEST(NanPlan, TakesTheStepsOfADoublesReciprocalForItsDivision) {
  const WatchedCode code{"MUFU.RCP64H R3, R5",     "DFMA R8, -R4, R2, 1",
                         "DFMA R8, R8, R8, R8",    {"MOV R15, 0x3ff00000", 0x3ff00000},
                         "DFMA R10, -R4, R8, R14", "DFMA R8, R8, R10, R8",
                         "DMUL R6, R6, 2",         "DFMA R8, R6, R8, R6",
                         "STG.E.64 [R12.64], R8"};
  EXPECT_EQ(code.sites(), "0 made float64, 7 made float64, 8 stored float64");
}

TEST(NanPlan, FollowsHalvesThroughPacking) {
  const WatchedCode code{"LDG.E.U16 R4, [R2.64]", "HADD2.F32 R4, -RZ, R4.H0_H0",
                         "F2FP.BF16.F32.PACK_AB R5, R4, R6", "PRMT R5, R5, 0x7632, RZ",
                         "STG.E.U16 [R2.64], R5"};
  EXPECT_EQ(code.sites(), "0 loaded float16, 4 stored bfloat16");
}

TEST(NanPlan, FollowsValuesThroughSharedMemoryAndSpills) {
  const WatchedCode code{"FADD R4, R5, R6",  "STS [R0], R4",     "LDS R7, [R0+0x4]",
                         "STL [R1+0x8], R7", "LDL R8, [R1+0x8]", "STG.E [R2.64], R8"};
  EXPECT_EQ(code.sites(), "0 made float32, 5 stored float32");
}

TEST(NanPlan, WatchesSharedMemoryThatABulkCopyDrainsWhereANumberEntersIt) {
  const WatchedCode code{"UTMALDG.2D [UR8], [UR4]", "FMUL R4, R4, 0.5", "STS [R0], R4",
                         "LDS R5, [R0+0x4]",        "STS [R0+0x8], R5", "UTMASTG.2D [UR8], [UR4]"};
  EXPECT_EQ(code.sites(), "2 staged float32");
}

TEST(NanPlan, TellsAConstantNanFromAMask) {
  const WatchedCode code{{"LOP3.LUT R4, R4, 0xffffe000, RZ, 0xc0, !PT", 0xffffe000},
                         "FMUL R4, R4, 0.5",
                         {"FSEL R5, R4, +QNAN , P0", 0x7fc00000},
                         "STG.E [R2.64], R5"};
  EXPECT_EQ(code.sites(), "2 literal float32, 3 stored float32");
}

TEST(NanPlan, CountsWhatItCannotFollow) {
  const WatchedCode code{"FANCY R4, R5", "F2FP.SATFINITE.E4M3.F32.PACK_AB_MERGE_C R4, R5, R6, RZ"};
  const std::map<std::string, uint32_t> causes{{"cudatap does not know what FANCY does", 1},
                                               {"floating point of 8 bits is not followed", 1}};
  EXPECT_EQ(code.left_out(), causes);
}

TEST(NanCondition, TakesNoInfinityForANan) {
  WatchedCode code{"FADD R4, R5, R6",   "STG.E [R2.64], R4", "HADD2 R7, R5, R6",
                   "STG.E [R2.64], R7", "DADD R8, R8, R10",  "STG.E.64 [R2.64], R8"};
  EXPECT_FALSE(code.run({}, 1, {{4, 0xff800000}}));
  EXPECT_TRUE(code.run({}, 1, {{4, 0xff800001}}));
  EXPECT_FALSE(code.run({}, 3, {{7, 0xfc007c00}}));
  EXPECT_TRUE(code.run({}, 3, {{7, 0x00007c01}}));
  EXPECT_TRUE(code.run({}, 3, {{7, 0xfe000000}}));
  EXPECT_FALSE(code.run({}, 5, {{8, kNan}, {9, 0x7fefffff}}));
  EXPECT_FALSE(code.run({}, 5, {{9, 0xfff00000}}));
  EXPECT_TRUE(code.run({}, 5, {{9, 0xfff80000}}));
}

TEST(NanCondition, NorThatOfADoubleWhichIsAlsoComparedAsAFloat) {
  WatchedCode code{"LDG.E.64 R4, [R2.64]", "FSETP.GEU.AND P1, PT, |R5|, 6.5e-37, PT",
                   "DMUL R6, R4, R8", "STG.E.64 [R2.64], R6"};
  EXPECT_FALSE(code.run({}, 0, {}, {{5, 0x7ff00000}}));
  EXPECT_TRUE(code.run({}, 0, {}, {{5, 0x7ff80000}}));
}

TEST(NanCondition, HoldsForArithmeticOnlyIfItsOperandsHadNone) {
  WatchedCode code{"FMUL R4, R4, R5", "STG.E [R2.64], R4"};
  EXPECT_TRUE(code.run({}, 0, {{5, kInfinity}}, {{4, kNan}}));
  EXPECT_FALSE(code.run({}, 0, {{4, kNan}, {5, kOne}}, {{4, kNan}}));
  EXPECT_FALSE(code.run({}, 0, {{4, kOne}, {5, kInfinity}}, {{4, kInfinity}}));
}

TEST(NanCondition, LeavesOutTheStack) {
  WatchedCode code{"FMUL R4, R4, 0.5", "ST.E [R2.64], R4"};
  EXPECT_FALSE(code.run({}, 1, {{2, 0xfffcc0}, {3, kStack}, {4, kNan}}));
  EXPECT_TRUE(code.run({}, 1, {{2, 0x1000000}, {3, kStack}, {4, kNan}}));
  EXPECT_TRUE(code.run({}, 1, {{3, kGlobal}, {4, kNan}}));
}

}  // namespace
}  // namespace cudatap::nan_probes
