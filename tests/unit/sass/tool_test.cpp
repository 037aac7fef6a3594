#include "cmd/sass/tool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

namespace cudatap::sass {
namespace {

TEST(Tool, GetsItsInputAndIsHeard) {
  const ToolResult result = run_tool(
      {"/bin/sh", "-c", R"(cat "$0"; echo said >&2; exit 3)", kToolInput}, as_bytes("input"));
  EXPECT_EQ(result.output, "input");
  EXPECT_EQ(result.messages, "said\n");
  EXPECT_EQ(result.failure, "exited with 3");
}

TEST(Tool, IsKilledAtALimit) {
  using std::chrono::seconds;
  EXPECT_EQ(run_tool({"/bin/sleep", "600"}, {}, {.time = seconds(0)}).failure,
            "did not finish in 0 s");
  EXPECT_EQ(run_tool({"/bin/cat", "/dev/zero"}, {}, {.output = 1 << 20}).failure,
            "printed more than 1 MiB");
}

TEST(Tool, GetsNoDescriptorOfOneThatAnotherThreadStarts) {
  const auto descriptors = [] { return run_tool({"/bin/ls", "/proc/self/fd"}, {}).output; };
  const std::string alone = descriptors();
  ASSERT_TRUE(alone.starts_with("0\n1\n"));
  std::atomic<int> with_others = 0;
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 40; ++i) with_others += descriptors() != alone ? 1 : 0;
    });
  }
  threads.clear();
  EXPECT_EQ(with_others, 0);
}

}  // namespace
}  // namespace cudatap::sass
