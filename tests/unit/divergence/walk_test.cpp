// The walk back, on traces from a GPU. The programs are those of tests/gpu/programs/bisect, and
// the lines are those that they had then.

#include <gtest/gtest.h>

#include "cmd/render/bisect/sentences.h"
#include "recorded_hunt.h"

namespace cudatap::divergence {
namespace {

struct Planted {
  // Ends with the kind of parting.
  std::string hunt;
  uint32_t line;
};

class EarliestParting : public testing::TestWithParam<Planted> {};

TEST_P(EarliestParting, IsAtThePlantedLineWhicheverBuildIsTheGoodOne) {
  RecordedHunt hunt(GetParam().hunt);
  for (int turn = 0; turn < 2; ++turn, hunt.swap_builds()) {
    const Story story = hunt.walk();
    ASSERT_FALSE(story.trail.empty()) << story.limit;
    const Parting& last = story.trail.back();
    const std::string kind(kNames<PartingKind>.at(static_cast<size_t>(last.kind)));
    EXPECT_NE(GetParam().hunt.find('-' + kind), std::string::npos) << render::parting_text(last);
    EXPECT_EQ(last.builds[last.leading].place->line.line, GetParam().line);
    EXPECT_TRUE(last.is_start);
    EXPECT_EQ(story.limit, "");
    EXPECT_EQ(story.is_all_rounding, last.kind <= PartingKind::rounding);
  }
}

INSTANTIATE_TEST_SUITE_P(Recorded, EarliestParting,
                         testing::ValuesIn(std::vector<Planted>{
                             {"add_modulo-carry", 20},
                             {"sum_rows-trips", 21},
                             {"copy_rows-trips", 21},
                             {"relax-fused", 38},
                             {"layer_norm-constant", 21},
                             {"layer_norm-extra", 19},
                             {"branch-branch", 20},
                             {"branch-branch-without-lines", 0},
                             {"guard-branch", 30},
                             {"wrong_index-extra", 37},
                             {"constant-constant", 46},
                             {"constant-constant-without-lines", 0},
                             {"bound-trips", 52},
                             {"steps-trips", 60},
                             {"reduction-constant", 70},
                             {"shuffle-constant", 81},
                             {"fast_math-rounding", 88},
                             {"cancellation-fused", 95},
                             {"vector-computation", 101},
                             {"halves-computation", 108},
                             {"doubles-fused", 115},
                             {"overflow-overflow", 122},
                             {"mix-constant", 131},
                             {"count-branch", 141},
                             {"atomic-constant", 150},
                             {"scatter-extra", 155},
                             {"among_roundings-constant", 172},
                             {"tiles-address", 187},
                             {"tables-extra", 199},
                             {"approximation-rounding", 165},
                             {"count_rows-trips", 21},
                             {"steps-trips-without-lines", 60},
                             {"folded_test-branch", 206}}),
                         [](const auto& each) {
                           std::string name = each.param.hunt;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(Walk, TellsWhereEachBuildHasItsCarryFrom) {
  EXPECT_EQ(render::parting_text(RecordedHunt("add_modulo-carry").walk().trail.at(0)),
            "another carry: the same operands, but the carry in is 1 in good and 0 in bad. It was "
            "set at carry_chain.cu:20 in good and carry_chain.cu:54 in bad");
}

TEST(Walk, CountsTheTripsOfAnUnrolledLoop) {
  EXPECT_EQ(render::parting_text(RecordedHunt("steps-trips").walk().trail.at(0)),
            "another trip count: planted.cu:61 computes 9 results in good and 7 in bad");
}

TEST(Walk, LooksPastRoundingsThatComeBeforeAnError) {
  EXPECT_TRUE(RecordedHunt("constant-constant").walk().has_other_rounding);
}

TEST(Walk, FollowsAReductionToTheThreadThatErred) {
  std::vector<uint32_t> threads;
  for (const Parting& parting : RecordedHunt("reduction-constant").walk().trail) {
    threads.push_back(parting.builds[kBad].thread.thread[0]);
  }
  EXPECT_EQ(threads, (std::vector<uint32_t>{0, 1, 5, 37}));
}

TEST(Walk, NamesNoLineFromATraceThatEndsBeforeTheStore) {
  RecordedHunt hunt("constant-constant");
  traces::Trace& trace = hunt.logs[kGood].threads.begin()->second;
  trace.steps.resize(100);
  trace.is_cut = true;
  const Story story = hunt.walk();
  EXPECT_TRUE(story.trail.empty());
  EXPECT_TRUE(story.stores[kGood] && story.stores[kBad]);
  EXPECT_EQ(story.limit, "the good build's trace was cut after 100 instructions, before the store");
}

TEST(Walk, CountsNoTripsOfAThreadThatWentOnUnseen) {
  RecordedHunt hunt("copy_rows-trips");
  hunt.logs[kBad].threads.begin()->second.is_cut = true;
  const Story story = hunt.walk();
  EXPECT_EQ(story.trail.at(0).kind, PartingKind::access);
  EXPECT_FALSE(story.trail.at(0).is_start);
  EXPECT_EQ(story.limit, "the other build's trace was cut");
}

TEST(Walk, NamesNoThreadWhereProbesChangeTheResult) {
  RecordedHunt hunt("relax-fused");
  hunt.element.values[kBad].bits ^= 0x100;
  const Story story = hunt.walk();
  EXPECT_FALSE(story.stores[kGood] || story.stores[kBad] || story.is_all_rounding);
  EXPECT_TRUE(story.limit.starts_with("under probes no thread stores the value")) << story.limit;
}

}  // namespace
}  // namespace cudatap::divergence
