// Alignment past the trials of autotuners. Each made-up one launches as the real one does.

#include <gtest/gtest.h>

#include <array>

#include "cmd/diff/ignore_rules.h"
#include "learning.h"

namespace cudatap::testing {
namespace {

// Three builds of scale(float* in, float* out, int factor), for three tile sizes.
class Tiles {
 public:
  explicit Tiles(RunBuilder& r) : r_(r), in_(r.allocate(4096)), out_(r.allocate(4096)) {
    for (const char* code : {"c0", "c1", "c2"}) {
      kernels_.push_back(r.kernel("scale", {{{0, 8}, {8, 8}, {16, 4}}}, ConstantUse::none, code));
    }
  }

  void launch(int tile, int times = 1) {
    r_.next.grid[0] = 16 >> tile;
    for (int i = 0; i < times; ++i) r_.launch(kernels_.at(tile), pack(in_, out_, factor));
    r_.next.grid[0] = 1;
  }

  // As triton.testing.do_bench.
  void time(int tile, int warm_ups, int rounds) {
    if (!fill_) fill_ = r_.kernel("fill", std::vector<run::Parameter>{{0, 8}});
    const uint64_t cache = r_.allocate({.address = in_ + (1 << 24), .size = 1 << 20});
    const auto timed = [&](int count) {
      for (int i = 0; i < count; ++i) {
        r_.launch(*fill_, pack(cache));
        launch(tile);
      }
    };
    launch(tile);
    timed(5);
    launch(tile, warm_ups);
    timed(rounds);
    r_.free(cache);
  }

  int factor = 2;

 private:
  RunBuilder& r_;
  uint64_t in_;
  uint64_t out_;
  std::vector<Id> kernels_;
  std::optional<Id> fill_;
};

enum TunedRun : uint8_t {
  fewer = 3,
  more,
  last_wins,
  extra_use,
  one_use_less,
  other_factor,
  stranger,
  cached
};

// Each tile gets `rounds` trials or so, and then the winner is used three times.
NumberedProgram triton(int rounds, int winner) {
  return [=](RunBuilder& r, int run) {
    Tiles tiles(r);
    tiles.factor = run == other_factor ? 3 : 2;
    r.launch(r.int_kernel('a'), pack(0));
    const int usual = run == fewer ? 1 : rounds * (run == more ? 3 : 1) + run % 3;
    for (int tile = 0; tile < 3 && run != cached; ++tile) {
      // The last one's numbers happen to agree among the baseline's runs.
      const int count = tile == 2 && run < 3 ? rounds : usual;
      tiles.time(tile, 1 + count / 4, count);
      if (run == stranger && tile == 1) r.launch(r.int_kernel('x'), pack(0));
    }
    tiles.launch(run == last_wins ? 2 : winner, 3 + (run == extra_use) - (run == one_use_less));
    r.launch(r.int_kernel('z'), pack(0));
  };
}

// Of the first difference: how far it is from the end of A, or else of B, and what it is.
std::string from_the_end(const diff::Comparison& comparison) {
  if (comparison.differences.empty()) return "none";
  const diff::Difference& first = comparison.differences.front();
  const uint64_t left =
      first.a ? comparison.totals.launches_a - *first.a : comparison.totals.launches_b - *first.b;
  return std::to_string(left) + ' ' + std::string(name_of(first.changes[0].kind)) + " x" +
         std::to_string(first.count) + (comparison.differences.size() > 1 ? " and more" : "");
}

TEST(Tuning, TakesFarMoreTrialsThanAreAlignedExactly) {
  EXPECT_EQ(from_the_end(Learning(triton(900, 0)).comparison(last_wins)), "4 configuration x3");
}

TEST(Tuning, TakesAnyNumberOfTrialsButNothingElse) {
  const Learning learning(triton(8, 0));
  for (const int run : {fewer, more, cached}) EXPECT_EQ(learning.against(run), "same") << run;
  EXPECT_EQ(from_the_end(learning.comparison(last_wins)), "4 configuration x3");
  EXPECT_EQ(from_the_end(learning.comparison(extra_use)), "2 extra x1");
  EXPECT_EQ(from_the_end(learning.comparison(one_use_less)), "2 missing x1");
  EXPECT_EQ(learning.comparison(other_factor).differences.at(0).changes.at(0).name, "argument 2");
  const diff::Comparison strange = learning.comparison(stranger);
  ASSERT_EQ(strange.differences.size(), 1);
  EXPECT_EQ(strange.differences[0].kernel, "x(int)");
}

TEST(Tuning, TellsTheLastCandidatesTrialsFromItsUse) {
  const Learning learning(triton(8, 2));
  EXPECT_EQ(learning.against(more), "same");
  EXPECT_EQ(from_the_end(learning.comparison(extra_use)), "2 extra x1");
  EXPECT_EQ(from_the_end(learning.comparison(one_use_less)), "2 missing x1");
}

TEST(Tuning, IsOneDifferenceWithNoBaselineAndNoneWithARule) {
  const Learning learning(triton(8, 0));
  EXPECT_EQ(learning.plain(0, more), "1/1 trials: 90 launches -> 204 launches");
  EXPECT_EQ(learning.plain(0, cached), "1/- trials: 90 launches -> 0 launches");
  EXPECT_EQ(learning.plain(0, last_wins),
            "91/103 x3 grid: 16x1x1 -> 4x1x1\n1/1 trials: 90 launches -> 102 launches");
  EXPECT_EQ(learning.against(more, {.strict = true}), learning.plain(0, more));
  diff::IgnoreRules rules({});
  rules.parse("trials", "rules");
  EXPECT_EQ(learning.plain(0, more, {.rules = &rules}), "same");
  EXPECT_EQ(learning.plain(0, last_wins, {.rules = &rules}), "91/103 x3 grid: 16x1x1 -> 4x1x1");
}

TEST(Tuning, SeesTheProgramsOwnLaunchesBetweenTwoTunings) {
  const Learning learning([](RunBuilder& r, int run) {
    Tiles tiles(r);
    for (int tile = 0; tile < 2; ++tile) tiles.time(tile, 3, 20 + run);
    tiles.launch(0, run == 4 ? 2 : 1);
    r.launch(r.int_kernel('a'), pack(run == 5 ? 1 : 0));
    tiles.time(2, 3, 20 + run);
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_EQ(learning.against(4), "-/125 launch: - -> scale");
  EXPECT_EQ(learning.against(5), "109/129 argument 0: 0 -> 1");
}

TEST(Tuning, NeedsNoLaunchBetweenTheTrials) {
  const Learning learning([](RunBuilder& r, int run) {
    Tiles tiles(r);
    // One candidate's loss is the next one's gain.
    for (int tile = 0; tile < 3; ++tile) tiles.launch(tile, 20 + (tile - 1) * run);
    tiles.launch(run == 4 ? 2 : 0, run == 5 ? 4 : 3);
    r.launch(r.int_kernel('z'), pack(0));
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_EQ(learning.against(4), "60/60 x3 grid: 16x1x1 -> 4x1x1");
  EXPECT_EQ(learning.against(5), "-/63 launch: - -> scale");
}

// A program of phases looks the same.
TEST(Tuning, SeesAnArgumentThatChangesAmongTheTrials) {
  const Learning learning([](RunBuilder& r, int run) {
    Tiles tiles(r);
    for (int tile = 0; tile < 3; ++tile) {
      tiles.launch(tile, 10);
      tiles.factor = run == 4 && tile == 1 ? 3 : 2;
      tiles.launch(tile, 10 + run);
      tiles.factor = 2;
    }
    r.launch(r.int_kernel('z'), pack(0));
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_EQ(learning.against(4),
            "21/34 argument 2: 0x00000002 (as int 2) -> 0x00000003 (as int 3)");
}

// As cuDNN: each algorithm runs twice, and some take several launches.
TEST(Tuning, TakesAnyCandidateOnceTheChoiceHasVaried) {
  const Learning learning([](RunBuilder& r, int run) {
    const uint64_t images = r.allocate(64);
    std::map<char, Id> kernels;
    const auto launch = [&](std::string_view names) {
      for (const char name : names) {
        if (!kernels.contains(name))
          kernels[name] = r.kernel({name}, std::vector<run::Parameter>{{0, 8}});
        r.launch(kernels[name], pack(images));
      }
    };
    launch("aabbcdecdefgfg");
    for (int step = 0; step < 2; ++step) {
      launch(std::array{"a", "b", "a", "cde", "fg", "aa", "x", ""}.at(run));
      launch("yz");
    }
  });
  EXPECT_EQ(learning.plain(0, 1), "14/14 x2 kernel: a -> b");
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_EQ(learning.against(4), "same");
  for (const int run : {5, 6, 7}) EXPECT_NE(learning.against(run), "same") << run;
}

TEST(Tuning, TakesTheTilesOfAnotherCandidatesDescriptorButNotAnotherTensor) {
  const Learning learning([](RunBuilder& r, int run) {
    const uint64_t tensor = r.allocate(4096);
    std::vector<Id> kernels;
    for (const char* code : {"c0", "c1", "c2"})
      kernels.push_back(r.kernel("product", {{{{0, 128}}}}, ConstantUse::none, code));
    const Id fill = r.kernel("fill", std::vector<run::Parameter>{{0, 8}});
    const auto launch = [&](int tile, uint64_t rows, uint64_t pitch) {
      r.next.grid[0] = 16 >> tile;
      // The baseline's winners happen to agree in their box.
      r.launch(kernels[tile], r.descriptor(tensor, rows, pitch, tile == 2 ? 16 : 8, tile == 2));
      r.next.grid[0] = 1;
    };
    for (int trial = 0; trial < 3 * (6 + run); ++trial) {
      r.launch(fill, pack(tensor));
      launch(trial / (6 + run), 8, 64);
    }
    r.launch(r.int_kernel('y'), pack(0));
    launch(run < 3 ? run % 2 : 2, run == 4 ? 4 : 8, run == 5 ? 128 : 64);
  });
  EXPECT_EQ(learning.against(3), "same");
  for (const int run : {4, 5}) EXPECT_NE(learning.against(run), "same") << run;
}

// cuDNN's algorithms share the kernels that convert a layout. One of those then seems to stand
// between the trials, also in the winner's use.
TEST(Tuning, TakesACandidateOfWhichOneLaunchPassedForATrial) {
  const Learning learning([](RunBuilder& r, int run) {
    const uint64_t images = r.allocate(64);
    std::map<char, Id> kernels;
    const std::string winner = std::array{"pqa", "pqb", "pqa", "d", "x"}.at(run);
    const std::string tuned = "ddpqapqapqbpqb" + winner + "yrqerqerqfrqfw";
    for (const char name : tuned + winner + "z") {
      if (!kernels.contains(name)) {
        kernels[name] = r.kernel({name}, std::vector<run::Parameter>{{0, 8}});
      }
      r.launch(kernels[name], pack(images));
    }
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_NE(learning.against(4), "same");
}

// As XLA: on a stream of its own, in any order, and from any thread of a pool.
TEST(Tuning, TakesTrialsInAnyOrderFromAnyThread) {
  const Learning learning([](RunBuilder& r, int run) {
    const Id own_stream = r.next.stream;
    r.stream();
    const std::vector<run::Parameter> pointer = {{0, 8}};
    const uint64_t flag = r.allocate(4);
    const Id delay = r.kernel("delay", pointer);
    const Id prepare = r.kernel("prepare", {{{0, 8}, {8, 4}}});
    for (int k = 0; k < 5; ++k) {
      const int fusion = (k * (1 + run % 4) + run) % 5;
      if (k == 0 || (k + run) % 3 != 0) r.thread();
      const uint64_t scratch = r.allocate(64);
      r.launch(prepare, pack(scratch, fusion));
      for (int tile = 0; tile < 3; ++tile) {
        const Id candidate = r.kernel("fusion" + std::to_string(fusion), pointer);
        r.next.grid[0] = 1 + tile;
        r.launch(candidate, pack(scratch));
        r.next.grid[0] = 1;
        r.launch(delay, pack(flag));
        r.next.grid[0] = 1 + tile;
        r.launch(candidate, pack(scratch));
        r.next.grid[0] = 1;
      }
    }
    r.next.stream = own_stream;
    r.next.thread = 0;
    r.launch(r.int_kernel('k'), pack(run == 7 ? 1 : 0));
  });
  for (const int run : {3, 4, 5, 6}) EXPECT_EQ(learning.against(run), "same") << run;
  EXPECT_EQ(learning.against(7), "50/50 argument 0: 0 -> 1");
}

TEST(Tuning, LeavesOneSurplusInAProgramOfPhasesAsItIs) {
  const std::string text = outline([](RunBuilder& r, bool b) {
    Tiles tiles(r);
    for (int tile = 0; tile < 3; ++tile) tiles.launch(tile, b && tile == 1 ? 11 : 10);
  });
  EXPECT_EQ(text, "-/20 launch: - -> scale");
}

}  // namespace
}  // namespace cudatap::testing
