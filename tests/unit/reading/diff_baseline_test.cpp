// What a baseline learns of values, and of launches that come and go.

#include <gtest/gtest.h>

#include <array>

#include "learning.h"
#include "made_types.h"

namespace cudatap::testing {
namespace {

using diff::Reason;

// Another in each run, in every byte.
uint32_t seed_of(int run, int launch = 0) {
  return 0x9e3779b9U * static_cast<uint32_t>(1 + run + 16 * launch);
}

Id opaque_kernel(RunBuilder& r, uint32_t size) {
  return r.kernel("k", std::vector<run::Parameter>{{0, size}});
}

std::string places_in(const diff::Comparison& comparison) {
  std::string text;
  for (const diff::Difference& group : comparison.differences) {
    for (const diff::Change& change : group.changes) {
      text += std::to_string(group.a.value_or(group.b.value_or(0))) + ' ' + change.name + ';';
    }
  }
  return text;
}

TEST(Baseline, BlindsASeedOnlyInTheLaunchesWhereItVaried) {
  const Learning learning([](RunBuilder& r, int run) {
    const Id k = r.int_kernel('k');
    for (int i = 0; i < 20; ++i)
      r.launch(k, pack(i % 2 == 0 ? seed_of(run, i) : 7U + (run == 4 && i == 5)));
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_EQ(learning.comparison(3).totals.ignored[Reason::varies], 10);
  EXPECT_EQ(learning.against(4), "5/5 argument 0: 7 -> 8");
  EXPECT_EQ(learning.comparison(3, {.strict = true}).differences.at(0).count, 10);
}

TEST(Baseline, StillSeesWhatSharesAWordWithWhatVaries) {
  const Learning learning([](RunBuilder& r, int run) {
    const uint32_t flag_and_padding = seed_of(run) << 8 | (run == 5 ? 0 : 1);
    r.launch(opaque_kernel(r, 12), pack(seed_of(run), run == 4 ? 0.2F : 0.1F, flag_and_padding));
  });
  EXPECT_EQ(learning.against(3), "same");
  // Untyped, the two read as one double.
  EXPECT_EQ(places_in(learning.comparison(4)), "0 argument 0+0x0;");
  EXPECT_EQ(places_in(learning.comparison(5)), "0 argument 0+0x8;");
}

TEST(Baseline, LetsACounterCarryIntoItsHigherBytes) {
  const Learning learning([](RunBuilder& r, int run) {
    r.launch(opaque_kernel(r, 8), pack(run < 3 ? 10 + run : 100'000'000, run == 4 ? 1 : 2));
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_EQ(places_in(learning.comparison(4)), "0 argument 0+0x4;");
}

TEST(Baseline, TakesAStaleHostAddressInOneLaunchForAllOfTheKernel) {
  const Learning learning([](RunBuilder& r, int run) {
    const Id k = opaque_kernel(r, 16);
    const uint64_t stale = (run < 3 ? 0x7ffc00000000 : 0x560000000000) + seed_of(run);
    r.host_ranges = {{0x7ffd00000000, 0x7ffd00001000}};
    r.launch(k, pack(1UL, stale));
    r.launch(k, pack(run == 4 ? 2UL : 1UL, run < 3 ? 0 : stale));
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_EQ(places_in(learning.comparison(4)), "1 argument 0+0x0;");
}

TEST(Baseline, TakesNoNumberForHalfOfAnAddress) {
  // As the stack moves: the first run has no randomisation.
  const auto with_stack = [](RunBuilder& r, int run) {
    const uint64_t stack = uint64_t{run == 0 ? 0x7fffU : 0x7e00U + run} << 32;
    r.host_ranges = {{stack, stack + 4096}};
    return opaque_kernel(r, 8);
  };
  for (const int count : {30'000, 32'767}) {
    const Learning beside_seed([&](RunBuilder& r, int run) {
      const Id k = with_stack(r, run);
      r.launch(k, pack(seed_of(run), run == 4 ? 7 : count));
      r.launch(k, pack(run == 5 ? 2 : 1, count));
    });
    EXPECT_EQ(beside_seed.against(3), "same");
    for (const int run : {4, 5}) EXPECT_NE(beside_seed.against(run), "same") << count << ' ' << run;
  }
  const Learning varying([&](RunBuilder& r, int run) {
    const Id k = with_stack(r, run);
    r.launch(k, pack(1, 30'000 + run));
    r.launch(k, pack(1, run == 4 ? 6 : 5));
  });
  EXPECT_EQ(varying.against(3), "same");
  EXPECT_EQ(places_in(varying.comparison(4)), "1 argument 0+0x4;");
}

TEST(Baseline, TakesWhatAgreesByChanceForVarying) {
  const Learning learning([](RunBuilder& r, int run) {
    const Id add = r.add_kernel();
    for (int i = 0; i < 40; ++i)
      r.launch(add, pack(i, static_cast<int>(seed_of(run * 5, i) * seed_of(run + i) >> 31), 0UL));
  });
  EXPECT_NE(learning.plain(0, 3), "same");
  for (int run = 3; run < 8; ++run) EXPECT_EQ(learning.against(run), "same");
}

TEST(Baseline, KeepsAMarginForAFloatThatVariesALittle) {
  static constexpr std::array kNorms = {1.0F, 1.0000001F, 0.9999999F, 1.000004F, 1.01F};
  for (const bool is_typed : {true, false}) {
    const Learning learning([is_typed](RunBuilder& r, int run) {
      const Id k = is_typed ? r.typed_kernel({{"norm", builtin("float")}}) : opaque_kernel(r, 4);
      r.launch(k, pack(kNorms.at(run)));
      r.launch(k, pack(run == 3 ? 2.0000002F : 2.0F));
    });
    EXPECT_EQ(learning.against(3), "same");
    EXPECT_EQ(places_in(learning.comparison(4)), "0 argument 0;");
  }
}

TEST(Baseline, KeepsNoMarginForAClockOrARandomFloat) {
  const Learning learning([](RunBuilder& r, int run) {
    const Id k = r.typed_kernel({{"now", builtin("double")}, {"draw", builtin("float")}});
    r.launch(k,
             pack(1.8e9 + (run < 3 ? run : 3e7), std::array{0.5F, 0.50001F, 0.9F, -4.0F}.at(run)));
  });
  EXPECT_EQ(learning.against(3), "same");
}

TEST(Baseline, LearnsGridsPointersKernelsAndCode) {
  const Learning learning([](RunBuilder& r, int run) {
    const std::array buffers = {r.allocate(64), r.allocate(128)};
    const Id step =
        r.kernel("_Z4stepPfS_", {{{0, 8}, {8, 8}}}, ConstantUse::none, std::to_string(run));
    r.next.grid[0] = 1 + run;
    r.next.block[0] = run == 4 ? 64 : 32;
    r.launch(step, pack(buffers.at(run % 2) + 4 * run, buffers.at(run == 5 ? 1 : 0)));
    r.next.grid[0] = 1;
    r.next.block[0] = 32;
    r.launch(r.int_kernel(run == 6 ? 'z' : "xy"[run % 2]), pack(0));
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_TRUE(learning.comparison(3).code_changes.empty());
  EXPECT_EQ(places_in(learning.comparison(4)), "0 block;");
  EXPECT_EQ(places_in(learning.comparison(5)), "0 argument 1;");
  EXPECT_EQ(learning.against(6), "1/1 kernel: x(int) -> z(int)");
}

TEST(Baseline, LetsAPoolMoveItsBlocksButSeesSwappedInputs) {
  const Learning learning([](RunBuilder& r, int run) {
    const uint64_t pool = r.allocate(2 << 20);
    const uint64_t other = r.allocate(2 << 20);
    const Id make = r.step_kernel();
    const Id subtract = r.kernel("subtract", {{{0, 8}, {8, 8}, {16, 8}}});
    // Only the last block moves among the baseline's runs. Later, the first two trade places.
    const uint64_t x = pool + (run < 3 ? 0x100 : run == 4 ? 0x400 : 0x200);
    const uint64_t y = pool + (run < 3 ? 0x200 : run == 4 ? 0x300 : 0x100);
    const uint64_t z = pool + 0x1000UL * (1 + run) + (run == 5 ? 4 : 0);
    r.launch(make, pack(pool, x));
    r.launch(make, pack(pool, y));
    r.launch(subtract, run == 4 ? pack(y, x, z) : pack(x, y, z));
    for (uint64_t i = 0; i < 4; ++i)
      r.launch(make, pack(other, other + 0x100 * (run == 6 && i == 3 ? 9 : i)));
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_EQ(places_in(learning.comparison(5)), "2 argument 2;");
  EXPECT_EQ(places_in(learning.comparison(6)), "6 argument 1;");
  EXPECT_EQ(places_in(learning.comparison(4)), "2 argument 0;2 argument 1;");
}

TEST(Baseline, FindsOneChangedConstantAmongThousandsThatVary) {
  constexpr uint32_t kTable = 8000;
  const Learning learning([](RunBuilder& r, int run) {
    // A later build has moved them in the bank.
    const uint32_t first = run < 3 ? 0 : 8;
    r.module({{"table", first, kTable}, {"scale", first + kTable, 4}});
    const Id k = r.kernel("k", std::vector<run::Parameter>{}, ConstantUse::read);
    ByteBuffer bank(first + kTable + 4, std::byte(run + 1));
    for (int i = 0; i < 6; ++i) {
      std::ranges::copy(pack(run == 4 && i >= 3 ? 4 : 3), bank.end() - 4);
      if (i % 3 == 0) r.constants(bank);
      r.launch(k, {});
    }
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_EQ(learning.comparison(3).totals.ignored[Reason::varies], 6 * kTable / 4);
  const diff::Comparison changed = learning.comparison(4);
  EXPECT_EQ(places_in(changed), "3 constant scale;");
  EXPECT_EQ(changed.differences.at(0).count, 3);
}

TEST(Baseline, PlacesAnExtraLaunchAmongLaunchesThatAllVary) {
  const Learning learning([](RunBuilder& r, int run) {
    // The seeds share each part of the alignment's sketch with a counter.
    const Id k = opaque_kernel(r, 96);
    for (int i = 0; i < 30; ++i) {
      std::array<uint32_t, 24> words{};
      for (size_t w = 0; w < words.size(); ++w) words.at(w) = w % 2 == 0 ? seed_of(run, i) : i;
      r.launch(k, pack(words));
      words[1] = 99;
      if (run == 3 && i == 10) r.launch(k, pack(words));
    }
  });
  EXPECT_EQ(learning.against(3), "-/11 launch: - -> k");
}

TEST(Baseline, WantsWholeRoundsOfALoopWhoseLengthVaried) {
  // Each has one odd round, or only such.
  static constexpr std::array kOdd = {"ac", "abbc", "acb", "bc"};
  for (const auto& good : {std::array{10, 8, 12}, std::array{10, 11, 13}, std::array{10, 9, 7}}) {
    for (const int rounds : {6, 10, 15}) {
      const Learning learning([&](RunBuilder& r, int run) {
        std::map<char, Id> kernels;
        for (const char name : {'a', 'b', 'c', 'x'}) kernels[name] = r.int_kernel(name);
        r.launch(kernels['x'], pack(0));
        for (int i = 0; i < (run < 3 ? good.at(run) : rounds); ++i) {
          const bool is_odd = run >= 4 && (run % 2 == 0 || i == 4);
          for (const char name : std::string_view(is_odd ? kOdd.at(run / 2 - 2) : "abc")) {
            r.launch(kernels[name], pack(0));
          }
        }
        r.launch(kernels['x'], pack(1));
      });
      EXPECT_EQ(learning.against(3), "same");
      for (int run = 4; run < 12; ++run) {
        EXPECT_NE(learning.against(run), "same") << good[1] << ' ' << rounds << ' ' << run;
      }
    }
  }
}

TEST(Baseline, TakesAnyNumberOfRoundsOfALoopWhoseLengthVaried) {
  for (const int round : {1, 3, 100}) {
    const Learning learning([round](RunBuilder& r, int run) {
      const Id k = r.int_kernel('k');
      const Id x = r.int_kernel('x');
      const int rounds = std::array{10, 9, 12, 2, 40, 10, 10, 10}.at(run);
      r.launch(x, pack(0));
      for (int i = 0; i < rounds * round; ++i) {
        r.next.grid[0] = 1 + i % round;
        r.launch(k, pack(run == 7 && i == 4 ? -1 : i));
        if (run == 5 && i == 4) r.launch(x, pack(5));
      }
      r.next.grid[0] = 1;
      r.launch(x, pack(1));
      r.launch(x, pack(2));
      if (run == 6) r.launch(k, pack(-1));
    });
    EXPECT_EQ(learning.against(3), "same");
    EXPECT_EQ(learning.against(4), "same");
    EXPECT_EQ(learning.comparison(4).totals.ignored[Reason::varying_launch], 30 * round);
    EXPECT_EQ(learning.against(5), "-/6 launch: - -> x(int)");
    EXPECT_EQ(learning.against(6), "-/" + std::to_string(10 * round + 3) + " launch: - -> k(int)");
    EXPECT_EQ(learning.against(7), "5/5 argument 0: 4 -> -1");
  }
}

TEST(Baseline, TakesALaunchOnATimerAnywhereAndAnOccasionalOneInItsPlace) {
  const Learning learning([](RunBuilder& r, int run) {
    const Id k = r.int_kernel('k');
    for (int i = 0; i < 40; ++i) {
      if (i == 3 + 7 * run) r.launch(r.int_kernel('t'), pack(0));
      if ((i == 35 && run % 2 == 1) || (i == 1 && run == 4)) r.launch(r.int_kernel('o'), pack(0));
      r.launch(k, pack(i));
    }
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_EQ(learning.against(4), "-/1 launch: - -> o(int)");
}

TEST(Baseline, TakesAStreamThatSomeRunsLack) {
  const Learning learning([](RunBuilder& r, int run) {
    const Id k = r.int_kernel('k');
    for (int i = 0; i < (run == 4 ? 3 : 2); ++i) r.launch(k, pack(i));
    r.stream();
    if (run % 2 == 1) r.launch(k, pack(9));
  });
  EXPECT_EQ(learning.against(3), "same");
  EXPECT_EQ(learning.against(4), "-/2 launch: - -> k(int)");
}

}  // namespace
}  // namespace cudatap::testing
