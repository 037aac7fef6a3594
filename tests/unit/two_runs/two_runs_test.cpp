// The work that cudatap does on two runs at once, which TSan sees only here.

#include <gtest/gtest.h>

#include <random>

#include "cmd/diff/compare.h"
#include "cmd/run_reader/reader.h"
#include "run_builder.h"

namespace cudatap::run_file {
namespace {

TEST(TwoRuns, AreReadAsOneIs) {
  const std::string first = RECORDINGS "/torch-step.json";
  const std::string second = RECORDINGS "/blur-timing-verify.json";
  const auto runs = read_runs(first, second);
  EXPECT_EQ(runs.first.launches.size(), read_run(first).launches.size());
  EXPECT_EQ(runs.second.launches.size(), read_run(second).launches.size());
  EXPECT_NE(runs.first.launches.size(), runs.second.launches.size());
}

// Enough for threads to be used. The first `unrelated` launches are random, and then one is extra.
Run long_run(bool is_b, int unrelated) {
  constexpr int kLaunches = 21'000;
  testing::RunBuilder builder;
  const std::array kernels = {builder.int_kernel('a'), builder.int_kernel('b'),
                              builder.int_kernel('c'), builder.add_kernel()};
  const uint64_t sum = builder.allocate(4);
  std::mt19937 chance(is_b ? 1 : 2);
  for (int i = 0; i < unrelated; ++i) {
    builder.launch(kernels[chance() % 3], testing::pack(is_b ? i + 1 : -i));
  }
  for (int i = unrelated; i < kLaunches; ++i) {
    if (is_b && i == kLaunches - 100) builder.launch(kernels[3], testing::pack(-1, 0, sum));
    builder.launch(kernels[3], testing::pack(i, 0, sum));
  }
  return builder.finish();
}

TEST(TwoRuns, AlignAgainAfterALongStretchWithNothingInCommon) {
  const run_file::Run a = long_run(false, 20'000);
  const run_file::Run b = long_run(true, 20'000);
  const diff::Comparison comparison = diff::compare(types::TypedRun(a), types::TypedRun(b));
  EXPECT_EQ(comparison.totals.same, 1000U);
  EXPECT_EQ(comparison.differences.back().b, 20'900U);
  EXPECT_EQ(comparison.differences.back().changes.front().kind, diff::ChangeKind::extra);
}

}  // namespace
}  // namespace cudatap::run_file
