// What is made of the records of a launch.

#include "watched_code.h"

namespace cudatap::nan_probes {
namespace {

using run::NanRole;

run::Nan only_nan(WatchedCode& code) {
  const Stories::Told told = code.told();
  EXPECT_EQ(told.nans.size(), 1U);
  EXPECT_TRUE(told.gaps.empty());
  return told.nans.at(0);
}

std::string only_gap(WatchedCode& code) {
  const Stories::Told told = code.told();
  EXPECT_TRUE(told.nans.empty());
  EXPECT_EQ(told.gaps.size(), 1U);
  return told.gaps.at(0).why;
}

class StoriesOfAProduct : public testing::Test {
 protected:
  void load(WatchedCode::Thread thread) {
    EXPECT_TRUE(code_.run(thread, 0, {{2, 0x40}, {3, kGlobal}}, {{4, 0xffffffff}}));
  }
  void make(WatchedCode::Thread thread) {
    EXPECT_TRUE(code_.run(thread, 1, {{5, kInfinity}}, {{6, kNan}}));
  }
  void store(WatchedCode::Thread thread) {
    EXPECT_TRUE(code_.run(thread, 2, {{2, 0x40}, {3, kGlobal}, {6, kNan}}));
  }

  WatchedCode code_{"LDG.E R4, [R2.64]", "FMUL R6, R4, R5", "STG.E [R2.64+0x8], R6"};
};

TEST_F(StoriesOfAProduct, LeaveOutANanThatIsNotStored) {
  load({});
  make({.x = 1});
  EXPECT_TRUE(code_.told().nans.empty());
}

TEST_F(StoriesOfAProduct, AreOfTheLowestThreadAndOfItsOwnOrigin) {
  load({.x = 9});
  store({.x = 9});
  make({.x = 7});
  store({.x = 7});
  const run::Nan nan = only_nan(code_);
  EXPECT_TRUE(run::is_proven(nan));
  EXPECT_EQ(nan.exit.thread[0], 7U);
  EXPECT_EQ(nan.exit.address, (uint64_t{kGlobal} << 32) + 0x48);
  ASSERT_EQ(nan.origins.size(), 2U);
  EXPECT_EQ(nan.origins[0].cause, "0 * inf");
  EXPECT_EQ(nan.origins[0].operands.at(1).value, "inf");
  EXPECT_EQ(nan.origins[1].role, NanRole::loaded);
  EXPECT_EQ(nan.origins[1].bits, 0xffffffff);
}

TEST_F(StoriesOfAProduct, HaveNoOriginThatCameAfterTheStore) {
  store({});
  make({});
  EXPECT_TRUE(only_nan(code_).origins.empty());
}

TEST_F(StoriesOfAProduct, AreToldOnceForTheFirstLaunchThoughItLogsLast) {
  for (uint64_t launch = 1000; launch >= 3; --launch) {
    make({.launch = launch});
    store({.launch = launch});
  }
  const run::Nan nan = only_nan(code_);
  EXPECT_EQ(nan.launch, 3U);
  EXPECT_EQ(nan.repeats, 997U);
}

TEST(NanStories, BlameTheLastNanThatAThreadMade) {
  WatchedCode code{"MUFU.RSQ R4, R4", "FMNMX R4, RZ, R4, !PT", "FADD R5, R4, -R6",
                   "STG.E [R2.64], R5"};
  code.run({}, 0, {{4, 0xbf800000}}, {{4, kNan}});
  code.run({}, 2, {{4, kInfinity}, {6, kInfinity}}, {{5, kNan}});
  code.run({}, 3, {{5, kNan}});
  EXPECT_EQ(only_nan(code).origins.at(0).cause, "inf - inf");
}

TEST(NanStories, BlameADivisionAndNotItsSteps) {
  WatchedCode code{"MUFU.RCP R6, R5", "FCHK P0, R4, R5", "FFMA R7, -R5, R6, 1",
                   "FFMA R8, R4, R7, RZ", "STG.E [R2.64], R8"};
  EXPECT_FALSE(code.run({}, 1, {{4, kOne}}));
  code.run({}, 1, {});
  code.run({}, 2, {{6, kInfinity}}, {{7, kNan}});
  code.run({}, 4, {{8, kNan}});
  EXPECT_EQ(only_nan(code).origins.at(0).cause, "0 / 0");
}

TEST(NanStories, TakeTheCauseFromTheHalfThatBecameNan) {
  WatchedCode code{"HFMA2 R6, R4, 1, 1, -R5", "STG.E [R2.64], R6"};
  code.run({}, 0, {{4, 0x7c000000}, {5, 0x7c000000}}, {{6, 0x7fff0000}});
  code.run({}, 1, {{6, 0x7fff0000}});
  const run::Nan nan = only_nan(code);
  EXPECT_EQ(nan.origins.at(0).cause, "inf - inf");
  EXPECT_EQ(nan.exit.address, 2U);
}

TEST(NanStories, NameAProductWhoseFactorsCannotBeSeenAndNoCounter) {
  WatchedCode code{"UTMALDG.2D [UR8], [UR4]",
                   "LDS R4, [R0]",
                   "IADD3 R5, R4, 0x1, RZ",
                   "STS [R0+0x4], R4",
                   "HGMMA.64x8x16.F32.BF16 R24, gdesc[UR4], R24",
                   "STG.E [R2.64], R24"};
  EXPECT_TRUE(code.run({}, 1, {}, {{4, 0xffffffff}}));
  code.run({}, 5, {{24, kNan}});
  const run::Nan nan = only_nan(code);
  EXPECT_TRUE(nan.origins.empty());
  EXPECT_TRUE(nan.unseen.starts_with("HGMMA"));
}

class StoriesOfANumberOrAnInteger : public testing::Test {
 protected:
  void make_and_store(WatchedCode::Thread maker) {
    EXPECT_TRUE(code_.run(maker, 0, {{5, kInfinity}}, {{4, kNan}}));
    EXPECT_TRUE(code_.run({}, 3, {{7, kNan}}));
  }

  WatchedCode code_{"FMUL R4, R4, R5", "IADD3 R6, R6, 0x1, RZ", "SEL R7, R4, R6, P0",
                    "STG.E [R2.64], R7"};
};

TEST_F(StoriesOfANumberOrAnInteger, NeedANanThatLeadsToTheStore) {
  EXPECT_FALSE(code_.run({}, 3, {{7, 0xffffffff}}));
  EXPECT_TRUE(code_.run({}, 3, {{7, kNan}}));
  EXPECT_TRUE(code_.told().nans.empty() && code_.told().gaps.empty());
}

TEST_F(StoriesOfANumberOrAnInteger, AreProvenInOneThread) {
  make_and_store({});
  EXPECT_TRUE(run::is_proven(only_nan(code_)));
}

TEST_F(StoriesOfANumberOrAnInteger, AreInDoubtInOneBlock) {
  make_and_store({.x = 1});
  EXPECT_FALSE(run::is_proven(only_nan(code_)));
}

TEST_F(StoriesOfANumberOrAnInteger, AreAGapAcrossBlocks) {
  make_and_store({.block = 1});
  EXPECT_EQ(only_gap(code_), "it stored bits that may be a NaN or an integer");
}

TEST(NanStories, AreAGapWhereAGenericAddressIsInNoAllocation) {
  WatchedCode code{"FMUL R4, R4, 0.5", "ST.E [R2.64], R4"};
  code.run({}, 1, {{3, kGlobal + 1}, {4, kNan}});
  EXPECT_TRUE(only_gap(code).starts_with("one was stored to shared memory, or"));
  code.run({.x = 1}, 1, {{3, kGlobal}, {4, kNan}});
  EXPECT_EQ(only_nan(code).exit.thread[0], 1U);
}

}  // namespace
}  // namespace cudatap::nan_probes
