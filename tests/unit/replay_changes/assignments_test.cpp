// --set: which bytes an assignment changes, what it says, and what it refuses.

#include "cmd/assignments/assignments.h"

#include <gtest/gtest.h>

#include "common/base/error.h"
#include "common/base/hex.h"
#include "made_types.h"
#include "run_builder.h"

namespace cudatap::testing {
namespace {

// A launch beside an allocation of 256 bytes at 0x1000, with the constant `ns::weights`.
class Assigning {
 public:
  using Arguments = std::vector<std::pair<std::string, TypeRef>>;

  Assigning(const Arguments& arguments, const ByteBuffer& bytes)
      : params(bytes), run_(record(arguments, bytes)), typed_(run_) {}
  // One argument, `x`, all zeros.
  explicit Assigning(const TypeRef& type) : Assigning({{"x", type}}, ByteBuffer(type->size)) {}
  explicit Assigning(const char* type) : Assigning(builtin(type)) {}

  // What it says, or why it refuses.
  std::string set(const std::string& assignment) {
    const ByteBuffer before = params;
    try {
      return assignments::apply(assignment, typed_, run_.launches[0], params, constants);
    } catch (const Error& error) {
      EXPECT_EQ(params, before);
      return error.what();
    }
  }
  // The arguments afterwards as one number, or the refusal.
  std::string bits(const std::string& value) {
    const std::string said = set("x=" + value);
    return said.starts_with("--set") ? said : to_hex(ByteBuffer(params.rbegin(), params.rend()));
  }

  ByteBuffer params;
  std::vector<replay::VariableValue> constants{{"_ZN2ns7weightsE", pack(1.0F, 2.0F, 3.0F)}};

 private:
  static run_file::Run record(const Arguments& arguments, const ByteBuffer& bytes) {
    RunBuilder builder;
    builder.module({{.name = "_ZN2ns7weightsE",
                     .size = 12,
                     .declaration = {.type = array_of(builtin("float"), 3)}},
                    {.name = "unread", .offset = 12, .size = 4}});
    builder.allocate({.address = 0x1000, .size = 256});
    builder.launch(builder.typed_kernel(arguments), bytes);
    return builder.finish();
  }

  run_file::Run run_;
  types::TypedRun typed_;
};

TypeRef untyped_bytes(uint32_t size) {
  return made({.size = size});
}

#define EXPECT_SAYS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)

TEST(Assignments, NameAnArgumentInThreeWays) {
  Assigning launch({{"n", builtin("int")}, {"m", builtin("int")}}, pack(1, 2));
  EXPECT_EQ(launch.set("m=5"), "m 2 -> 5");
  EXPECT_EQ(launch.set("arg0 = -7"), "n 1 -> -7");
  EXPECT_EQ(launch.set("1=5"), "m stays 5");
  EXPECT_EQ(launch.params, pack(-7, 5));
  EXPECT_SAYS(
      launch.set("k=1"),
      "nothing named 'k'. It has the arguments n, m, and the constants ns::weights, unread");
  EXPECT_SAYS(launch.set("arg2=1"), "nothing named 'arg2'");
  EXPECT_SAYS(launch.set("n"), "give NAME=VALUE");
  EXPECT_SAYS(launch.set("n="), "the value of n is missing");
}

TEST(Assignments, ChangeAConstant) {
  Assigning launch("int");
  EXPECT_EQ(launch.set("weights[2]=0.5"), "ns::weights[2] 3 -> 0.5");
  EXPECT_EQ(launch.set("ns::weights={1, 4, 5}"), "ns::weights[1] 2 -> 4, ns::weights[2] 0.5 -> 5");
  EXPECT_SAYS(launch.set("weights={7, 8, x}"), "'x' is not a number");
  EXPECT_SAYS(launch.set("weights={7}"), "with 3 values");
  EXPECT_SAYS(launch.set("weights[3]=1"), "has no element [3]");
  EXPECT_EQ(launch.constants[0].bytes, pack(1.0F, 4.0F, 5.0F));
  EXPECT_SAYS(launch.set("unread=0x1"), "no value of unread");
}

TEST(Assignments, KeepIntegersInRange) {
  Assigning byte("signed char");
  EXPECT_EQ(byte.bits("-128"), "80");
  EXPECT_EQ(byte.bits("0xff"), "ff");
  EXPECT_EQ(byte.bits("'a'"), "61");
  EXPECT_SAYS(byte.bits("128"), "outside the range of signed char, -128 to 127");
  EXPECT_SAYS(byte.bits("0x100"), "outside the range");
  EXPECT_SAYS(byte.bits("010"), "octal");
  EXPECT_SAYS(byte.bits("1.0"), "not an integer");
  EXPECT_SAYS(Assigning("unsigned").bits("-1"), "0 to 4294967295");
  Assigning wide("__uint128_t");
  EXPECT_EQ(wide.bits("340282366920938463463374607431768211455"), std::string(32, 'f'));
  EXPECT_SAYS(wide.bits("340282366920938463463374607431768211456"), "more than 128 bits");
  EXPECT_EQ(Assigning("bool").bits("true"), "01");
  EXPECT_SAYS(Assigning("bool").bits("2"), "true or false");
}

TEST(Assignments, RoundOnce) {
  Assigning half("__half");
  // 1 + 2^-11 is a tie. The nearest double to the second is that tie too.
  EXPECT_EQ(half.bits("1.00048828125"), "3c00");
  EXPECT_EQ(half.bits("1.00048828125000000000000001"), "3c01");
  EXPECT_EQ(half.bits("1.00146484375"), "3c02");
  EXPECT_EQ(half.bits("1.00146484374999999999999999"), "3c01");
  EXPECT_EQ(half.bits("65519.99"), "7bff");
  EXPECT_SAYS(half.bits("65520"), "too large");
  EXPECT_EQ(half.bits("-6e-8"), "8001");
  EXPECT_SAYS(half.bits("1e-9"), "would make it 0");
  EXPECT_EQ(Assigning("float").bits("1.00000005960464477539062500001"), "3f800001");
  EXPECT_EQ(Assigning("float").bits("3.4028235e38"), "7f7fffff");
  EXPECT_EQ(Assigning("__nv_bfloat16").bits("0.1"), "3dcd");
  EXPECT_EQ(Assigning("double").bits("0.1"), "3fb999999999999a");
  EXPECT_EQ(Assigning("double").bits("0.1f"), "3fb99999a0000000");
  EXPECT_EQ(Assigning("__nv_fp8_e4m3").bits("464"), "7e");
  EXPECT_SAYS(Assigning("__nv_fp8_e4m3").bits("465"), "too large");
  EXPECT_EQ(Assigning("__nv_fp8_e8m0").bits("0.25"), "7d");
  EXPECT_SAYS(Assigning("__nv_fp8_e8m0").bits("3"), "powers of two");
}

TEST(Assignments, TakeSpecialFloats) {
  Assigning real("float");
  EXPECT_EQ(real.bits("-0.0"), "80000000");
  EXPECT_EQ(real.bits("-inf"), "ff800000");
  EXPECT_EQ(real.bits("nan"), "7fc00000");
  EXPECT_EQ(real.bits("nan(0xffc00001)"), "ffc00001");
  EXPECT_EQ(real.bits("0x1.8p1"), "40400000");
  EXPECT_EQ(real.bits("0x1.8fp0f"), "3fc78000");
  EXPECT_SAYS(real.bits("0x1.8f"), "a digit or a suffix");
  EXPECT_SAYS(real.bits("nan(0x1)"), "bits of a NaN");
  EXPECT_SAYS(real.bits("0x3f800000"), "x+0x0=(uint32_t)0x3f800000");
  EXPECT_SAYS(real.bits("(int)3"), "leave out the cast");
  EXPECT_SAYS(real.set("x+0x0=(uint32_t)0x3f800000"), "-> 1065353216");
  EXPECT_EQ(real.params, pack(1.0F));
  EXPECT_EQ(Assigning("double").bits("nan"), "7ff8000000000000");
  EXPECT_EQ(Assigning("__nv_fp8_e4m3").bits("nan"), "7f");
  EXPECT_SAYS(Assigning("__nv_fp8_e4m3").bits("inf"), "no infinity");
}

TEST(Assignments, TakeEnumerators) {
  Assigning mode(made({.kind = TypeKind::enumeration,
                       .name = "Mode",
                       .size = 1,
                       .element = builtin("signed char"),
                       .enumerators = {{"read", 1}, {"write", 2}, {"none", 0xff}}}));
  EXPECT_EQ(mode.set("x=Mode::write"), "x 0 -> write");
  EXPECT_EQ(mode.bits("(read | write)"), "03");
  EXPECT_EQ(mode.bits("none"), "ff");
  EXPECT_EQ(mode.bits("7"), "07");
  EXPECT_SAYS(mode.bits("red"), "It takes a number, read, write, none");
}

TEST(Assignments, ChangeOnlyTheBitsOfAField) {
  Assigning launch({{"x", struct_of("Bits", 4,
                                    {{"low", builtin("unsigned"), 0, 0, 5},
                                     {"high", builtin("int"), 0, 5, 6}})}},
                   pack(0xffffffffU));
  EXPECT_EQ(launch.set("x.high=-32"), "x.high -1 -> -32");
  EXPECT_EQ(launch.params, pack(0xfffffc1fU));
  EXPECT_SAYS(launch.set("x.low=32"), "unsigned : 5, 0 to 31");
  EXPECT_EQ(launch.set("x={0, 1}"), "x.low 31 -> 0, x.high -32 -> 1");
  EXPECT_EQ(launch.params, pack(0xfffff820U));
}

TEST(Assignments, TakeListsAndLeavePadding) {
  Assigning launch({{"cfg", config_type()}}, config_bytes(0.01F, 0x1000, 0xee));
  EXPECT_EQ(launch.set("cfg.dt=0.1"), "cfg.dt 0.01 -> 0.1");
  EXPECT_EQ(launch.set("cfg+0x4=0.2"), "cfg.dt 0.1 -> 0.2");
  EXPECT_EQ(launch.set("cfg={.dt = 3, input = null}"),
            "cfg.dt 0.2 -> 3, cfg.input allocation 0 + 0x0 -> null");
  launch.set("cfg={'a', 2, cfg.input + 16, 7}");
  EXPECT_EQ(launch.params, config_bytes(2, 0x1010, 0xee));
  EXPECT_SAYS(launch.set("cfg={1, 2}"), "give all in their order");
  EXPECT_SAYS(launch.set("cfg={dx = 1}"), "tag, dt, input, steps: none is named dx");
  EXPECT_SAYS(launch.set("cfg={{1, 2}"), "too few");

  Assigning either(
      struct_of("U", 4, {{"i", builtin("int")}, {"f", builtin("float")}}, TypeKind::overlay));
  EXPECT_SAYS(either.bits("{1, 2}"), "share their bytes");
  EXPECT_SAYS(either.set("x+0=1"), "are unknown");
  EXPECT_EQ(either.bits("{f = 1}"), "3f800000");

  Assigning text(array_of(builtin("char"), 4));
  EXPECT_EQ(text.set(R"(x="a,\n")"), R"(x "" -> "a,\n")");
  EXPECT_SAYS(text.bits(R"("four")"), "no room");
}

TEST(Assignments, TakePointersFromTheRecordedArguments) {
  const TypeRef pointer = builtin("float*");
  Assigning launch({{"a", pointer}, {"b", pointer}, {"n", builtin("int")}},
                   pack(uint64_t{0x1000}, uint64_t{0x1080}, 1));
  EXPECT_EQ(launch.set("a=b-0x10"), "a allocation 0 + 0x0 -> allocation 0 + 0x70");
  EXPECT_EQ(launch.set("b=arg0"), "b allocation 0 + 0x80 -> allocation 0 + 0x0");
  EXPECT_SAYS(launch.set("a=0x9000"), "-> 0x9000 (in no known allocation)");
  EXPECT_SAYS(launch.set("a=1"), "a pointer takes null");
  EXPECT_SAYS(launch.set("a=n"), "n is not a pointer");
  EXPECT_SAYS(launch.set("a=b-0x2000"), "not a number of bytes");
}

TEST(Assignments, GuessNoType) {
  Assigning word(untyped_bytes(4));
  EXPECT_SAYS(word.bits("3"), "the type of x is unknown. Name it, as in (float)0.5 or (int)3");
  EXPECT_EQ(word.set("x=(float)0.5"), "x 0 -> 0.5");
  EXPECT_EQ(word.bits("0x3"), "00000003");
  EXPECT_SAYS(word.bits("0x100000000"), "outside the range");
  EXPECT_SAYS(word.bits("(double)1"), "x has 4 bytes, and double has 8");
  EXPECT_SAYS(word.bits("(Config)1"), "not a type that a cast can name");
  EXPECT_SAYS(word.set("x.dt=1"), "the type of x is unknown");

  Assigning block(untyped_bytes(12));
  EXPECT_SAYS(block.bits("0x1"), "Set a part");
  EXPECT_SAYS(block.set("x+0x8=0x1"), "8 or 16 digits");
  EXPECT_SAYS(block.set("x+0x8=(double)1"), "would pass the end");
  EXPECT_SAYS(block.set("x+12=(char)1"), "no offset in x");
  EXPECT_SAYS(block.bits("{(int)1}"), "the list has 4");
  block.set("x={(int)1, 0x00000002, (float)3}");
  EXPECT_EQ(block.set("x+0x8=(float)0.25"), "x+0x8 3 -> 0.25");
  EXPECT_EQ(block.params, pack(1, 2, 0.25F));
}

}  // namespace
}  // namespace cudatap::testing
