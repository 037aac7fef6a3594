// What holds of `diff` for any program, from the writing of its run files on.

#include "cmd/diff/compare.h"
#include "random_program.h"

namespace cudatap::testing {
namespace {

diff::Comparison compared(const ProgramRun& a, const ProgramRun& b) {
  return diff::compare(types::TypedRun(a.run), types::TypedRun(b.run));
}

std::string told(const diff::Comparison& comparison) {
  std::string text(name_of(comparison.verdict));
  for (const diff::Difference& group : comparison.differences) {
    text +=
        "\n" + std::to_string(group.a.value_or(-1)) + "/" + std::to_string(group.b.value_or(-1));
    for (const diff::Change& change : group.changes) {
      text += " " + change.name + ": " + change.a.value_or("-") + " -> " + change.b.value_or("-");
    }
  }
  return text;
}

void expect_the_same(Random& random, bool moves, bool reorders) {
  const RandomProgram program(random);
  const Circumstances first{random.bits(), random.bits()};
  const Circumstances second{first.places + (moves ? 1 : 0), first.turns + (reorders ? 1 : 0)};
  const ProgramRun a = run_of(program, first);
  const diff::Comparison comparison = compared(a, run_of(program, second));
  EXPECT_EQ(told(comparison), "same");
  EXPECT_EQ(comparison.totals.same, a.run.launches.size());
  EXPECT_EQ(comparison.totals.addresses_not_compared, 0U);
}

TEST(AnyRun, EqualsItselfAtOtherAddresses) {
  for_many_seeds(40, [](Random& random) { expect_the_same(random, true, false); });
}

TEST(AnyRun, EqualsItselfWithItsStreamsInterleavedOtherwise) {
  for_many_seeds(40, [](Random& random) { expect_the_same(random, false, true); });
}

TEST(AnyRun, EqualsItselfWithBoth) {
  for_many_seeds(40, [](Random& random) { expect_the_same(random, true, true); });
}

// Changes one byte. A pointer stays in its buffer.
void change(Random& random, RandomProgram::Value& value) {
  const auto other_bits = static_cast<uint8_t>(1 + random.below(255));
  if (value.bytes.empty() || (value.buffer && random.one_in(2))) {
    value.offset = value.offset % 256 == 0 && value.offset != 0 ? value.offset - other_bits
                                                                : value.offset ^ other_bits;
  } else {
    value.bytes[random.below(value.bytes.size())] ^= std::byte{other_bits};
  }
}

// Gives the start of the change's name.
std::string change(Random& random, RandomProgram::Call& call) {
  const uint32_t choice = random.below(4);
  if (choice == 0) {
    const uint32_t bit = 1U << random.below(31);
    if (call.priority && random.one_in(2)) return *call.priority ^= bit, "attribute priority";
    if (random.one_in(4)) return call.shared ^= bit, "shared";
    const bool is_grid = random.one_in(2);
    (is_grid ? call.grid : call.block)[random.below(3)] ^= bit;
    return is_grid ? "grid" : "block";
  }
  if (choice == 1 && !call.constants.empty()) {
    change(random, call.constants[random.below(call.constants.size())]);
    return "constant c";
  }
  const uint32_t argument = random.below(call.arguments.size());
  change(random, call.arguments[argument]);
  return "argument " + std::to_string(argument);
}

TEST(AnyChangedByte, IsFoundAtItsLaunchAndNowhereElse) {
  for_many_seeds(200, [](Random& random) {
    RandomProgram program(random);
    const ProgramRun a = run_of(program, {random.bits(), random.bits()});
    const uint32_t stream = random.below(program.streams.size());
    const uint32_t call = random.below(program.streams[stream].size());
    const std::string name = change(random, program.streams[stream][call]);
    const ProgramRun b = run_of(program, {random.bits(), random.bits()});

    const diff::Comparison comparison = compared(a, b);
    SCOPED_TRACE(name + ": " + told(comparison));
    EXPECT_EQ(comparison.verdict, diff::Verdict::different);
    ASSERT_EQ(comparison.differences.size(), 1U);
    const diff::Difference& found = comparison.differences.front();
    EXPECT_EQ(found.count, 1U);
    ASSERT_EQ(found.changes.size(), 1U);
    EXPECT_TRUE(found.changes.front().name.starts_with(name));
    // Of two streams that are alike in one run, either may be named there.
    const auto is_that_call = [call](const ProgramRun& run, std::optional<uint64_t> launch) {
      return std::ranges::any_of(run.numbers, [&](const std::vector<uint64_t>& numbers) {
        return call < numbers.size() && numbers[call] == launch;
      });
    };
    EXPECT_TRUE(is_that_call(a, found.a) && is_that_call(b, found.b));
    EXPECT_TRUE(found.a == a.numbers[stream][call] || found.b == b.numbers[stream][call]);
  });
}

}  // namespace
}  // namespace cudatap::testing
