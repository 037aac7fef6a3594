// What types change in a comparison: names, padding, and runs that know different things.

#include <gtest/gtest.h>

#include "comparing.h"
#include "made_types.h"

namespace cudatap::testing {
namespace {

// The rows under the heading of the first difference, or the verdict.
std::string changes(const Program& program) {
  const std::string text = report(program);
  if (!text.starts_with("first")) return text.substr(0, text.find(':'));
  const size_t start = text.find('\n') + 1;
  return text.substr(start, text.find("\n\n") - start);
}

std::string changes_of(const TypeRef& type, const ByteBuffer& in_a, const ByteBuffer& in_b) {
  return changes([&](RunBuilder& r, bool b) {
    r.launch(r.typed_kernel({{"x", type}}), b ? in_b : in_a);
  });
}

TEST(TypedDiff, NamesTheMemberAndItsOperand) {
  EXPECT_EQ(changes([](RunBuilder& r, bool b) {
              r.module({{"weights", 0, 16, {}, 0x20, {.type = array_of(builtin("float"), 4)}}});
              r.constants(pack(1.0F, 1.0F, 1.0F, b ? 0.0F : 0.25F));
              r.launch(r.typed_kernel({{"cfg", config_type()}}, ConstantUse::read),
                       config_bytes(b ? 0.1F : 0.01F, r.allocate(64)));
            }),
            "  argument 0  cfg.dt      c[0x0][0x214]  0.01  ->  0.1\n"
            "  constant    weights[3]  c[0x3][0x2c]   0.25  ->  0");
}

TEST(TypedDiff, LeavesOutPadding) {
  EXPECT_EQ(changes([](RunBuilder& r, bool b) {
              r.module({{"c", 0, sizeof(Config), {}, 0, {.type = config_type()}}});
              const ByteBuffer bytes = config_bytes(1, r.allocate(64), b ? 0xee : 0x11);
              r.constants(bytes);
              r.launch(r.typed_kernel({{"cfg", config_type()}}, ConstantUse::read), bytes);
            }),
            "same");
  EXPECT_EQ(changes_of(struct_of("Closure", 1, {}), pack('a'), pack('b')), "same");
}

TEST(TypedDiff, FindsEveryBitThatIsNotPadding) {
  const TypeRef flags = struct_of("Flags", 4,
                                  {{"low", builtin("unsigned"), 0, 1, 2},
                                   {"high", builtin("unsigned"), 0, 6, 5},
                                   {"last", builtin("uint8_t"), 3}});
  for (int bit = 0; bit < 32; ++bit) {
    const char* member = bit == 1 || bit == 2    ? "x.low"
                         : bit >= 6 && bit <= 10 ? "x.high"
                         : bit >= 24             ? "x.last"
                                                 : "same";
    const std::string found = changes_of(flags, pack(0U), pack(1U << bit));
    EXPECT_NE(found.find(member), std::string::npos) << bit << found;
    EXPECT_EQ(found.find('\n'), std::string::npos) << bit << found;
  }
}

TEST(TypedDiff, AlignsLaunchesWhosePaddingVaries) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              const Id kernel = r.typed_kernel({{"cfg", config_type()}});
              for (int i = 0; i < 6; ++i) {
                if (b && i == 2) continue;
                r.launch(kernel, config_bytes(static_cast<float>(i), 0, b ? 3 * i + 1 : i));
              }
            }),
            "2/- launch: k -> -");
}

TEST(TypedDiff, PairsNoBuffersByStalePointersInPadding) {
  const TypeRef aligned = struct_of("Aligned", 16, {{"p", builtin("int*"), 0}});
  EXPECT_EQ(changes([&](RunBuilder& r, bool b) {
              const uint64_t first = r.allocate_in_new_thread(64);
              const uint64_t second = r.allocate_in_new_thread(64);
              const Id kernel = r.typed_kernel({{"x", aligned}});
              r.launch(kernel, pack(first, b ? second : first));
              r.launch(kernel, pack(second, b ? 0 : first));
            }),
            "same");
}

TEST(TypedDiff, NamesTheMemberOfAUnionThatHasTheDifference) {
  const TypeRef word = struct_of("U", 4, {{"low", builtin("short"), 0}, {"all", builtin("int"), 0}},
                                 TypeKind::overlay);
  EXPECT_EQ(changes_of(word, pack(1), pack(2)), "  argument 0  x.low  c[0x0][0x210]  1  ->  2");
  EXPECT_EQ(changes_of(word, pack(0), pack(65536)),
            "  argument 0  x.all  c[0x0][0x210]  0  ->  65536");
}

TEST(TypedDiff, DoesNotNameAnOptionalsValueByItsPlaceholder) {
  const TypeRef storage = struct_of(
      "U", 4, {{"none", builtin("char"), 0}, {"value", builtin("float"), 0}}, TypeKind::overlay);
  EXPECT_EQ(changes_of(storage, pack(0.1F), pack(0.3F)),
            "  argument 0  x.value  c[0x0][0x210]  0.1  ->  0.3");
}

TEST(TypedDiff, PairsStaticNamesakesByTheirLayouts) {
  const auto table = [](const char* member, uint32_t offset) -> run::ConstantSymbol {
    return {"table", offset, 4,
            {},      offset, {.type = struct_of("P", 4, {{member, builtin("int"), 0}})}};
  };
  EXPECT_EQ(changes([&](RunBuilder& r, bool b) {
              r.module({table(b ? "rows" : "steps", 0), table(b ? "steps" : "rows", 4)});
              r.constants(b ? pack(5, 1) : pack(1, 2));
              r.launch(r.typed_kernel({}, ConstantUse::read), {});
            }),
            "  constant  table.rows  c[0x3][0x4]  2  ->  5");
}

TEST(TypedDiff, TreatsPointersInStructsAsItDoesArguments) {
  EXPECT_EQ(
      changes_of(config_type(), config_bytes(1, 0x7ffc00001000), config_bytes(1, 0x7ffd00002000)),
      "same");
  EXPECT_EQ(
      changes_of(config_type(), config_bytes(1, 0x7ffc00001000), config_bytes(1, 0)),
      "  argument 0  x.input  c[0x0][0x218]  0x7ffc00001000 (in no known allocation)  ->  null");
  EXPECT_NE(changes([](RunBuilder& r, bool b) {
              r.module({{"p", 0, 8, {}, 0, {.type = builtin("int*")}}});
              r.constants(pack(r.allocate(64) - (b ? 4 : 8)));
              r.launch(r.typed_kernel({}, ConstantUse::read), {});
            }).find("8 bytes before allocation 0  ->  4 bytes before allocation 0"),
            std::string::npos);
}

TEST(Tolerance, CoversOnlyWhatIsCertainlyAFiniteFloat) {
  const auto verdict = [](const TypeRef& type, const ByteBuffer& in_a, const ByteBuffer& in_b) {
    const Program program = [&](RunBuilder& r, bool b) {
      r.launch(r.typed_kernel({{"x", type}}), b ? in_b : in_a);
    };
    return name_of(compare(program, {.tolerance = {.relative = 0.01, .absolute = 1e-9}}).verdict);
  };
  EXPECT_EQ(verdict(builtin("double"), pack(100.0), pack(100.9)), "same");
  EXPECT_EQ(verdict(builtin("double"), pack(100.0), pack(101.1)), "different");
  EXPECT_EQ(verdict(builtin("float"), pack(0.0F), pack(-0.0F)), "same");
  EXPECT_EQ(verdict(builtin("__half"), pack(short{0x3c00}), pack(short{0x3c01})), "same");
  EXPECT_EQ(verdict(builtin("float"), pack(0x7f800000), pack(1.0F)), "different");
  EXPECT_EQ(verdict(builtin("float"), pack(0x7fc00000), pack(0x7fc00001)), "different");
  EXPECT_EQ(verdict(builtin("int"), pack(1000), pack(1001)), "different");
  EXPECT_EQ(verdict(made({.size = 4}), pack(1.0F), pack(1.001F)), "different");
  const TypeRef either = struct_of(
      "U", 4, {{"real", builtin("float"), 0}, {"whole", builtin("int"), 0}}, TypeKind::overlay);
  EXPECT_EQ(verdict(either, pack(1), pack(2)), "different");
}

// Only run A has types.
std::string with_one_side_typed(const std::string& code_of_b, float dt_in_b, int padding_in_b) {
  return changes([&](RunBuilder& r, bool b) {
    const Id kernel = b ? r.kernel("k", std::vector<run::Parameter>{{0, sizeof(Config)}},
                                   ConstantUse::none, code_of_b)
                        : r.typed_kernel({{"cfg", config_type()}});
    ByteBuffer bytes = config_bytes(b ? dt_in_b : 1, 0);
    bytes[1] = static_cast<std::byte>(b ? padding_in_b : 0);
    r.launch(kernel, bytes);
  });
}

TEST(TypedDiff, TrustsOneRunsPaddingOnlyIfTheCodeIsTheSame) {
  EXPECT_EQ(with_one_side_typed("c0de", 1, 9), "same");
  EXPECT_EQ(with_one_side_typed("other", 1, 0), "same");
  EXPECT_EQ(with_one_side_typed("other", 1, 9), "cannot tell");
  EXPECT_EQ(with_one_side_typed("other", 2, 0),
            "  argument 0  cfg.dt  c[0x0][0x214]  1  ->  2  read with A's types; B has none");
}

TEST(TypedDiff, ReadsAConstantThatMovedWithOneRunsType) {
  const diff::Comparison comparison = compare([](RunBuilder& r, bool b) {
    r.module({{"c", b ? 8U : 0U, sizeof(Config), {}, 0, {.type = b ? nullptr : config_type()}}});
    ByteBuffer bytes = config_bytes(b ? 2 : 1, r.allocate(64), b ? 0xee : 0);
    bytes.insert(bytes.begin(), b ? 8 : 0, std::byte{});
    r.constants(bytes);
    r.launch(r.typed_kernel({}, ConstantUse::read), {});
  });
  EXPECT_EQ(outline(comparison), "0/0 constant c+0x4: 1 -> 2");
  ASSERT_EQ(comparison.unseen.size(), 1);
  EXPECT_NE(comparison.unseen[0].find("1 launch"), std::string::npos);
}

TEST(TypedDiff, AlignsLaunchesWhosePaddingOnlyOneRunKnows) {
  for (const int missing : {0, 2, 5}) {
    EXPECT_EQ(outline([&](RunBuilder& r, bool b) {
                const Id kernel =
                    b ? r.kernel("k", std::vector<run::Parameter>{{0, sizeof(Config)}})
                      : r.typed_kernel({{"cfg", config_type()}});
                for (int i = 0; i < 6; ++i) {
                  if (b && i == missing) continue;
                  ByteBuffer bytes = config_bytes(1, 0, 0xee);
                  bytes[offsetof(Config, tag)] = static_cast<std::byte>(i);
                  r.launch(kernel, bytes);
                }
              }),
              std::to_string(missing) + "/- launch: k -> -");
  }
}

TEST(TypedDiff, SeesAMemberThatMovedIntoPadding) {
  EXPECT_EQ(changes([](RunBuilder& r, bool b) {
              std::vector<run::Member> members = {{"n", builtin("short"), 0}};
              if (b) members.push_back({"extra", builtin("short"), 2});
              r.launch(r.typed_kernel({{"x", struct_of("S", 4, members)}}),
                       pack(short{1}, static_cast<short>(b ? 5 : 0)));
            }),
            "  argument 0  x+0x2  c[0x0][0x212]  bytes 0000  ->  5  "
            "the layouts differ: in B this is x.extra");
}

}  // namespace
}  // namespace cudatap::testing
