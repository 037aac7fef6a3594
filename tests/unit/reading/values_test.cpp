// From bytes to text: pointers, types, numbers and names.

#include <gtest/gtest.h>

#include <set>

#include "cmd/render/short_names.h"
#include "cmd/types/scalar.h"
#include "cmd/types/value.h"
#include "common/base/printable.h"
#include "run_builder.h"

namespace cudatap::testing {
namespace {

using run::TypeKind;
using Texts = std::vector<std::string>;

// Every piece of every argument and constant, launch after launch.
Texts values_of(const run_file::Run& run) {
  const types::TypedRun typed(run);
  Texts texts;
  const auto add = [&](const std::vector<types::Variable>& variables, const run_file::Bank& bank) {
    for (const types::Variable& variable : variables) {
      const types::Value value{run, variable, &bank};
      for (const types::Field& field : fields_in(value, 0, variable.size, types::Grain::scalars)) {
        texts.push_back(format_field(value, field));
      }
    }
  };
  for (const run_file::Launch& launch : run.launches) {
    add(typed.arguments(launch.kernel), launch.params());
    if (launch.constants == run_file::kNoId) continue;
    add(typed.constants(run.module_of(launch).id), run.constant_banks[launch.constants]);
  }
  return texts;
}

class Addresses : public ::testing::Test {
 protected:
  void use(uint64_t address) { r_.launch(kernel_, pack(address)); }
  Texts values() { return values_of(r_.finish()); }

  RunBuilder r_;
  Id kernel_ = r_.kernel("_Z1kPf", std::vector<run::Parameter>{{0, 8}});
};

TEST_F(Addresses, ReadAsAllocationAndOffset) {
  r_.allocate({.address = 0x1000, .size = 0x100});
  for (const uint64_t address : {0, 0xfff, 0x1000, 0x1010, 0x1100, 0x1101}) use(address);
  EXPECT_EQ(values(), (Texts{"null", "0xfff (in no known allocation)", "allocation 0 + 0x0",
                             "allocation 0 + 0x10", "allocation 0 + 0x100 (its end)",
                             "0x1101 (in no known allocation)"}));
}

TEST_F(Addresses, FollowFreesAndReuse) {
  use(0x1000);
  r_.allocate({.address = 0x1000, .size = 0x100});
  r_.free(0x1000, 1);
  use(0x1000);
  r_.free(0x1000);
  use(0x1000);
  r_.allocate({.address = 0x1000, .size = 0x10});
  use(0x1000);
  use(0x1020);
  EXPECT_EQ(values(), (Texts{"0x1000 (in no known allocation)", "allocation 0 + 0x0",
                             "allocation 0 + 0x0 (freed)", "allocation 1 + 0x0",
                             "allocation 0 + 0x20 (freed)"}));
}

TEST_F(Addresses, TakeTheInnermostAllocation) {
  r_.allocate({.kind = AllocationKind::reserved, .address = 0x1000, .size = 0x1000});
  r_.allocate({.kind = AllocationKind::symbol, .address = 0x1100, .size = 16, .name = "_ZN2ns1vE"});
  use(0x1104);
  use(0x1200);
  r_.free(0x1100);
  use(0x1104);
  EXPECT_EQ(values(),
            (Texts{"allocation 1 + 0x4 (ns::v)", "allocation 0 + 0x200", "allocation 0 + 0x104"}));
}

TEST_F(Addresses, TakeTheNewerAllocationWhereAFreeWentUnrecorded) {
  r_.allocate({.kind = AllocationKind::symbol, .address = 0x1000, .size = 0x10});
  r_.allocate({.address = 0x1000, .size = 0x100});
  use(0x1004);
  EXPECT_EQ(values(), Texts{"allocation 1 + 0x4"});
}

TEST_F(Addresses, UseTheDeviceAddressOfHostMemory) {
  r_.allocate({.address = 0x9000, .size = 0x100, .device_address = 0x1000});
  use(0x1008);
  use(0x9010);
  EXPECT_EQ(values(), (Texts{"allocation 0 + 0x8", "allocation 0 + 0x10"}));
}

TEST_F(Addresses, StayWithinTheirProcess) {
  r_.allocate({.address = 0x1000, .size = 0x100});
  r_.process("/bin/child");
  r_.launch(r_.kernel("_Z1kPf", std::vector<run::Parameter>{{0, 8}}), pack(0x1000UL));
  EXPECT_EQ(values(), Texts{"0x1000 (in no known allocation)"});
}

TEST_F(Addresses, AreFoundInIntegersAndStructsButNotInDoubles) {
  const uint64_t p = r_.allocate({.address = 0x1000, .size = 0x100});
  r_.launch(r_.kernel("_Z1kdm1S", {{{0, 8}, {8, 8}, {20, 12}}}), pack(p, p, 0, 7, p + 4));
  EXPECT_EQ(values(), (Texts{"2.0237e-320", "allocation 0 + 0x0", "0x00000007 (as int 7)",
                             "allocation 0 + 0x4"}));
}

TEST_F(Addresses, InOneConstantValueChangeWithTime) {
  r_.module({{"table", 8, 8}});
  const Id kernel = r_.kernel("k", std::vector<run::Parameter>{}, ConstantUse::read);
  r_.constants(pack(0UL, 0x1008UL));
  r_.allocate({.address = 0x1000, .size = 0x100});
  r_.launch(kernel, {});
  r_.free(r_.allocate(64));
  r_.launch(kernel, {});
  r_.free(0x1000);
  r_.launch(kernel, {});
  r_.allocate({.address = 0x1004, .size = 0x100});
  r_.launch(kernel, {});
  const run_file::Run run = r_.finish();
  EXPECT_EQ(values_of(run), (Texts{"allocation 0 + 0x8", "allocation 0 + 0x8",
                                   "allocation 0 + 0x8 (freed)", "allocation 2 + 0x4"}));
  EXPECT_EQ(run.constant_banks.size(), 3);
}

template <class T>
std::string text_of(TypeKind kind, T value) {
  return types::format_scalar(kind, bytes_of(value));
}

TEST(Scalars, PrintExactly) {
  EXPECT_EQ(text_of(TypeKind::signed_integer, int8_t{-128}), "-128");
  EXPECT_EQ(text_of(TypeKind::signed_integer, INT64_MIN), "-9223372036854775808");
  EXPECT_EQ(text_of(TypeKind::unsigned_integer, UINT64_MAX), "18446744073709551615");
  EXPECT_EQ(text_of(TypeKind::signed_integer, -(__int128_t{1} << 64)), "-18446744073709551616");
  EXPECT_EQ(text_of(TypeKind::boolean, uint8_t{2}), "true (0x02)");
  EXPECT_EQ(text_of(TypeKind::float32, 0.1F), "0.1");
  EXPECT_EQ(text_of(TypeKind::float32, -0.0F), "-0.0");
  EXPECT_EQ(text_of(TypeKind::float32, 0x7fc00001), "nan(0x7fc00001)");
  EXPECT_EQ(text_of(TypeKind::float64, 0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(text_of(TypeKind::float16, uint16_t{0x2e66}), "0.1");
  EXPECT_EQ(text_of(TypeKind::float16, uint16_t{0xfc00}), "-inf");
  EXPECT_EQ(text_of(TypeKind::float16, uint16_t{0x0001}), "6e-08");
  EXPECT_EQ(text_of(TypeKind::bfloat16, uint16_t{0xbfc0}), "-1.5");
}

TEST(Scalars, AreNotFilledUpWithZerosThatTheyLack) {
  EXPECT_EQ(text_of(TypeKind::float16, uint16_t{0x7bff}), "65504");
  EXPECT_EQ(text_of(TypeKind::float16, uint16_t{0xf800}), "-32768");
  EXPECT_EQ(text_of(TypeKind::bfloat16, uint16_t{0x4580}), "4096");
  EXPECT_EQ(text_of(TypeKind::bfloat16, uint16_t{0x4e6e}), "1e+09");
  EXPECT_EQ(text_of(TypeKind::float32, 4294967296.0F), "4294967296");
  EXPECT_EQ(text_of(TypeKind::float32, 1e6F), "1000000");
  EXPECT_EQ(text_of(TypeKind::float32, 1e11F), "1e+11");
}

// The values are those of the OCP specifications for 8-bit floating point and microscaling.
TEST(Scalars, OfEightBitsPrintTheirExactValues) {
  const auto all = [](TypeKind kind, std::initializer_list<uint8_t> patterns) {
    std::string text;
    for (const uint8_t bits : patterns) text += text_of(kind, bits) + ' ';
    return text;
  };
  EXPECT_EQ(all(TypeKind::float8_e4m3, {0x01, 0x08, 0x38, 0x7e, 0x7f, 0x80, 0xfe, 0xff}),
            "0.001953125 0.015625 1 448 nan(0x7f) -0.0 -448 nan(0xff) ");
  EXPECT_EQ(all(TypeKind::float8_e5m2, {0x01, 0x3c, 0x7b, 0x7c, 0x7d, 0xfc}),
            "1.52587890625e-05 1 57344 inf nan(0x7d) -inf ");
  EXPECT_EQ(all(TypeKind::float8_e8m0, {0x7e, 0x7f, 0x82, 0xff}), "0.5 1 8 nan(0xff) ");
}

TEST(Scalars, WithNoTypeMayBeHalfOfADoubleOrOfAnAddress) {
  RunBuilder r;
  r.launch(r.kernel("k", std::vector<run::Parameter>{{0, 4}}), pack(0.1));
  r.launch(r.kernel("k", std::vector<run::Parameter>{{0, 4}}), pack(0.33));
  r.launch(r.kernel("k", std::vector<run::Parameter>{{0, 8}}), pack(0x7ffc00000010));
  EXPECT_EQ(
      values_of(r.finish()),
      (Texts{"0x9999999a (as int -1717986918 or float -1.5881868e-23, or the lower half of a "
             "double such as 0.1)",
             "0x51eb851f (as float 126443839488 or int 1374389535, or the lower half of a "
             "double such as 0.33)",
             "0x00000010 (as int 16)",
             "0x00007ffc (as int 32764, or the upper half of address 0x7ffc00000010, which is "
             "in no known allocation)"}));
}

TEST(Scalars, OfSixteenBitsAllPrintDifferently) {
  for (const TypeKind kind : {TypeKind::float16, TypeKind::bfloat16}) {
    std::set<std::string> texts;
    for (int bits = 0; bits <= 0x8000; ++bits)
      texts.insert(text_of(kind, static_cast<uint16_t>(bits)));
    EXPECT_EQ(texts.size(), 0x8001);
  }
}

TEST(Scalars, WithNoTypeShowTheirBitsAndLabelledReadings) {
  RunBuilder r;
  r.launch(r.kernel("k", std::vector<run::Parameter>{{0, 26}}),
           pack(-3, 0.25F, 0.1, 0.5, int16_t{-2}));
  EXPECT_EQ(values_of(r.finish()),
            (Texts{"0xfffffffd (as int -3)", "0x3e800000 (as float 0.25)",
                   "0x3fb999999999999a (as double 0.1)", "0x00000000 (as int or float 0)",
                   "0x3fe00000 (as float 1.75, or the upper half of double 0.5)",
                   "0xfffe (as int16 -2)"}));
}

Texts shortened(const Texts& names) {
  const render::ShortNames short_names(names);
  Texts texts;
  for (const std::string& name : names) texts.push_back(short_names.of(name));
  return texts;
}

TEST(ShortNames, KeepWhatTellsKernelsApart) {
  EXPECT_EQ(
      shortened({"void ns::advect<float>(float*)", "(anonymous namespace)::k(int)", "c_name"}),
      (Texts{"ns::advect<float>", "k", "c_name"}));
  EXPECT_EQ(shortened({"k(int)", "k(float)"}), (Texts{"k(int)", "k(float)"}));
  const auto torch = [](const std::string& functor, const std::string& type) {
    return "void at::native::vectorized_elementwise_kernel<4, at::native::" + functor + '<' + type +
           ">, std::array<char*, 2ul> >(int)";
  };
  EXPECT_EQ(shortened({torch("Fill", "float"), torch("Fill", "long"),
                       torch("(anonymous namespace)::Mul", "float")}),
            (Texts{"vectorized_elementwise_kernel<...> [Fill, float]",
                   "vectorized_elementwise_kernel<...> [Fill, long]",
                   "vectorized_elementwise_kernel<...> [Mul]"}));
  const std::string gemm = "sm90_xmma_gemm_f32f32_tf32f32_f32_tn_n_tilesize128x128x32_warpgroup_";
  EXPECT_EQ(shortened({gemm + "split_on", gemm + "split_off"})[1],
            gemm.substr(0, 53) + "... [off]");
}

TEST(Printable, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(printable("a\x1b[2J\n\xc2\x9b\xff \xc3\xa9"), "a\\x1b[2J\\x0a\\xc2\\x9b\\xff \xc3\xa9");
  EXPECT_EQ(valid_utf8("\xed\xa0"), "\xef\xbf\xbd\xef\xbf\xbd");
}

}  // namespace
}  // namespace cudatap::testing
