#include "interposer/sites/frame_rule.h"

#include <alloca.h>
#include <gtest/gtest.h>
#include <unwind.h>

#include <csignal>
#include <cstdlib>

namespace cudatap {
namespace {

using ReturnAddresses = std::vector<uintptr_t>;

struct BothStacks {
  ReturnAddresses by_runtime;
  // Empty where a frame had no rule.
  ReturnAddresses by_rules;
};

BothStacks both_stacks;

[[gnu::noinline]] void take_both_stacks() {
  both_stacks = {};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void*) {
        if (const uintptr_t address = _Unwind_GetIP(context)) {
          both_stacks.by_runtime.push_back(address);
        }
        return _URC_NO_REASON;
      },
      nullptr);
  ReturnAddresses found;
  for (FrameRegisters frame = FrameRegisters::of_caller();;) {
    found.push_back(frame.return_address);
    const std::optional<FrameRule> rule = frame_rule_at(frame.return_address);
    if (!rule) return;
    if (rule->is_outermost) break;
    frame = rule->caller_of(frame);
  }
  // The two calls above return to different places.
  found.front() = both_stacks.by_runtime.front();
  both_stacks.by_rules = found;
}

[[gnu::noinline]] void with_alloca(int depth) {
  auto* room = static_cast<volatile char*>(alloca(100 * depth + 1));
  room[0] = 1;
  depth > 0 ? with_alloca(depth - 1) : take_both_stacks();
  room[0] = 2;
}

TEST(FrameRule, LeadsWhereTheRuntimesUnwinderDoes) {
  with_alloca(3);
  EXPECT_GT(both_stacks.by_rules.size(), 8U);
  EXPECT_EQ(both_stacks.by_rules, both_stacks.by_runtime);
}

// The C library is optimised, and has other uses for rbp.
TEST(FrameRule, KeepsTrackOfRbpThroughCodeWithoutFramePointers) {
  std::vector<int> numbers(40);
  std::qsort(numbers.data(), numbers.size(), sizeof(int), [](const void*, const void*) {
    with_alloca(1);
    EXPECT_EQ(both_stacks.by_rules, both_stacks.by_runtime);
    return 0;
  });
  EXPECT_FALSE(both_stacks.by_rules.empty());
}

TEST(FrameRule, IsNoneForASignalsFrameOrWithoutATable) {
  const auto earlier = std::signal(SIGUSR1, [](int) { take_both_stacks(); });
  std::raise(SIGUSR1);
  std::signal(SIGUSR1, earlier);
  EXPECT_GT(both_stacks.by_runtime.size(), 8U);
  EXPECT_TRUE(both_stacks.by_rules.empty());
  EXPECT_FALSE(frame_rule_at(reinterpret_cast<uintptr_t>(&both_stacks)));
}

}  // namespace
}  // namespace cudatap
