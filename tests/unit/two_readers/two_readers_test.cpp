// The one place where cudatap itself starts a thread.

#include <gtest/gtest.h>

#include "cmd/run_file/reader.h"

namespace cudatap::run_file {
namespace {

TEST(TwoReaders, ReadWhatOneDoes) {
  const std::string first = RECORDINGS "/torch-step.json";
  const std::string second = RECORDINGS "/blur-timing-verify.json";
  const auto runs = read_runs(first, second);
  EXPECT_EQ(runs.first.launches.size(), read_run(first).launches.size());
  EXPECT_EQ(runs.second.launches.size(), read_run(second).launches.size());
  EXPECT_NE(runs.first.launches.size(), runs.second.launches.size());
}

}  // namespace
}  // namespace cudatap::run_file
