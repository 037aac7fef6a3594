#include "learning.h"

#include <gtest/gtest.h>

#include "cmd/diff/learner.h"

namespace cudatap::testing {
namespace {

diff::Comparison compare_runs(const run_file::Run& a, const run_file::Run& b,
                              const diff::Options& options) {
  return diff::compare(types::TypedRun(a), types::TypedRun(b), options);
}

}  // namespace

Learning::Learning(NumberedProgram program) : program_(std::move(program)), baseline_(record(0)) {
  diff::Learner learner(baseline_);
  for (const int run : {1, 2}) compare_runs(baseline_, record(run), {.learner = &learner});
  baseline_.baseline = std::make_shared<run_file::Baseline>(learner.baseline());
  run_file::finish_baseline(baseline_);
}

run_file::Run Learning::record(int run) const {
  RunBuilder builder(0x200000000 + (static_cast<uint64_t>(run) << 32));
  program_(builder, run);
  return builder.finish();
}

diff::Comparison Learning::comparison(int run, const diff::Options& options) const {
  return compare_runs(baseline_, record(run), options);
}

std::string Learning::against(int run, const diff::Options& options) const {
  const diff::Comparison result = comparison(run, options);
  EXPECT_EQ(name_of(compare_runs(record(run), baseline_, options).verdict), name_of(result.verdict))
      << "with the baseline as B, against run " << run;
  return outline(result);
}

std::string Learning::plain(int a, int b, const diff::Options& options) const {
  return outline(compare_runs(record(a), record(b), options));
}

}  // namespace cudatap::testing
