// Finding the right declaration for each kind of kernel, and what is said where sources disagree.
#include <gtest/gtest.h>

#include "cmd/debug_info/layout_difference.h"
#include "cmd/debug_info/spelling.h"
#include "programs.h"

namespace cudatap::debug_info {
namespace {

using Lines = std::vector<std::string>;
using run::Source;

// The second has -rdc, no optimisation, DWARF 4, type units and compressed sections.
const auto kBuilds = testing::Values("kinds.so", "kinds.rdc.so");

class Kinds : public testing::TestWithParam<std::tuple<const char*, Given>> {
 protected:
  static Given given() { return std::get<1>(GetParam()); }
  static const Records& records(const std::string& mark = "plain") {
    return declared(std::get<0>(GetParam()), mark, given());
  }
};

INSTANTIATE_TEST_SUITE_P(, Kinds,
                         testing::Combine(kBuilds, testing::Values(Given::host, Given::device,
                                                                   Given::both)));

TEST_P(Kinds, KernelsOfEveryLinkage) {
  const Records& all = records();
  EXPECT_EQ(signature(all.kernel("plain")), "float* out, Pair pair, int ?");
  EXPECT_EQ(signature(all.kernel("overloaded(int")), "int* counts, int first");
  EXPECT_EQ(signature(all.kernel("overloaded(float")), "float* values, unsigned int second");
  for (const char* name : {"scoped", "hidden", "internal", "c_linkage"}) {
    EXPECT_EQ(signature(all.kernel(name)), "float* out, Pair pair") << name;
  }
  EXPECT_EQ(signature(all.kernel("referring")), "const Pair& pair, float* out");
  EXPECT_EQ(signature(all.kernel("generic<float")), "float* out, float value");
  EXPECT_EQ(signature(all.kernel("generic<unsigned")), "uint64_t* out, uint64_t value");
}

TEST_P(Kinds, ConstantsOfEveryLinkage) {
  const Records& all = records();
  for (const char* name : {"agreed", "outer::inner::nested", "(anonymous namespace)::concealed"}) {
    EXPECT_EQ(layout(*all.constant(name).type), "{0 int first; 4 float second}") << name;
  }
  EXPECT_EQ(all.constant("per_type<short>").type->name, "short[2]");
}

TEST_P(Kinds, EachFileHasItsOwnStaticNames) {
  const bool is_one_module = std::get<0>(GetParam()) == std::string("kinds.rdc.so");
  for (const std::string file : {"kinds", "twin"}) {
    const std::string expected = file == "kinds" ? "{0 int left; 4 int right}" : "{0 double whole}";
    const Records& all = records(file + "_cu");
    const auto is_its = [&](const std::string& name, const char* part) {
      return name.find(part) != std::string::npos &&
             (!is_one_module || name.find(file + "_cu") != std::string::npos);
    };
    Lines found;
    for (const run::Kernel& kernel : all.kernels) {
      if (!is_its(kernel.name, "_Z4twin")) continue;
      found.push_back(layout(*kernel.declarations.at(1).type));
      EXPECT_EQ(kernel.declarations[1].name, file == "kinds" ? "local" : "other");
    }
    for (const run::ConstantSymbol& symbol : all.module.constants) {
      if (is_its(symbol.name, "setting")) found.push_back(layout(*symbol.declaration.type));
    }
    EXPECT_EQ(found, (Lines{expected, expected}));
  }
}

TEST_P(Kinds, EachLambdaHasItsOwnCaptures) {
  const Records& all = records();
  const auto captures = [&](const std::string& kernel) {
    return layout(*all.kernel("each<" + kernel).declarations.at(0).type);
  };
  const std::string pair = "{0 int first; 4 float second}";
  const std::string closure =
      given() == Given::host ? "{0 int* f1; 8 int f2; 12 " + pair + " f3; 20 short[3] f4}"
                             : "{0 int* out; 8 int value; 12 " + pair + " pair; 20 short[3] table}";
  EXPECT_EQ(captures("launch_lambdas<int>(int*, int)::{lambda()#1}"), closure);
  EXPECT_EQ(captures("Wrapped<launch_lambdas<int>"), "{0 int before; 8 " + closure + " body}");
  EXPECT_EQ(captures("launch_lambdas<float>(float*, float)::{lambda()#3}"), "{}");
  // A type unit has the wrapper without the lambda that it was made from.
  const bool has_names =
      given() != Given::host || std::get<0>(GetParam()) == std::string("kinds.so");
  EXPECT_EQ(captures("launch_lambdas<float>(float*, float)::{lambda()#2}"),
            has_names ? "{0 float* out; 8 float value}" : "{0 float* f1; 8 float f2}");
  EXPECT_EQ(captures("Owner"),
            has_names ? "{0 Owner* this; 8 int amount}" : "{0 Owner* f1; 8 int f2}");
}

TEST_P(Kinds, TypedefsOfTemplatesAreSeenThrough) {
  EXPECT_EQ(signature(records().kernel("mixed")),
            "launch_kinds(float*)::{lambda((anonymous namespace)::Local)#1} body, "
            "(anonymous namespace)::Local value");
}

TEST_P(Kinds, AnUnusedGridConstantShiftsNothing) {
  EXPECT_EQ(signature(records().kernel("sparse")), given() == Given::device
                                                       ? "? unused, ? used, short count"
                                                       : "Pair unused, Pair used, short count");
}

TEST_P(Kinds, AwkwardLayouts) {
  const Records& all = records();
  const auto of = [&](size_t index) {
    return layout(*all.kernel("awkward").declarations.at(index).type);
  };
  EXPECT_TRUE(of(1).starts_with("{0 char count; 4 int[0] none; 4 int[")) << of(1);
  EXPECT_EQ(of(2), "{0 char tag; 1.0:31 uint32_t across; 5 uint64_t whole}");
  EXPECT_EQ(of(3), "{0 Copied{0 long value; 8 char mark}; 9 char more}");
  EXPECT_TRUE(of(4).ends_with("long double* extended}")) << of(4);
  if (given() == Given::host) {
    EXPECT_EQ(of(4),
              "{0 wchar_t wide; 4 char16_t unit; 8 decltype(nullptr) null; 16 ?16 method; "
              "32 const char* const* names; 40 long double* extended}");
    // Dynamic is only declared, and the place of a virtual base is not a constant.
    EXPECT_EQ(of(5),
              "{0 ?16 dynamic; 16 {0 Diamond{0 int (**)() __vptr; 8 char own}; 9 char last; "
              "10 ?6 <unknown at 10>} deeper}");
  } else {
    EXPECT_EQ(of(5),
              "{0 {0 const long* __vptr; 8 int own} dynamic; 16 {0 Diamond{0 const long* __vptr; "
              "8 char own}; 9 char last; 12 Shared{0 int common}} deeper}");
  }
}

TEST_P(Kinds, OnlyTrueDisagreementsAreRemarked) {
  const Records& all = records();
  const run::Declaration& resized = all.kernel("resized").declarations.at(1);
  const std::string sizes = "parameter value has 4 bytes on the host and 8 on the device";
  if (given() == Given::host) {
    EXPECT_EQ(all.remarks(), Lines{sizes});
    EXPECT_EQ(resized.type, nullptr);
    return;
  }
  const std::string moved = ".width is at byte 4 on the host and at byte 0 on the device";
  const Lines remarks = {
      "host and device lay out c_reordered differently: c_reordered" + moved,
      "host and device lay out parameter value differently: value" + moved,
      sizes + ": value.extra is missing on the host and at byte 4 on the device"};
  EXPECT_EQ(all.remarks(), given() == Given::both ? remarks : Lines());
  EXPECT_EQ(layout(*resized.type), "{0 int count; 4 int extra}");
  EXPECT_EQ(layout(*all.constant("c_reordered").type), "{0 int width; 4 int height}");
  EXPECT_EQ(all.constant("c_reordered").type_source, Source::device_dwarf);
}

run::Kernel declared_alone(const Image& image, const std::string& name,
                           const std::vector<run::Parameter>& params) {
  HostFiles files;
  run::Kernel kernel{.name = name, .params = params};
  Declarer(image.cubin, image.host, files).declare(kernel);
  return kernel;
}

TEST(HostFunctions, AreNotTakenForKernels) {
  const Image image = image_in("kinds.so", "plain");
  EXPECT_TRUE(declared_alone(image, "host_only", {{0, 8}, {8, 8}}).declarations.empty());
  EXPECT_TRUE(declared_alone(image, "_ZN3cpu5plainEPf4Pairi", {{0, 8}, {8, 8}, {16, 4}})
                  .declarations.empty());
}

TEST(Clang, HasStubsOfItsOwn) {
#ifdef CUDATAP_HAS_CLANG
  const std::string file = "twin.clang.so";
  const Image image{HostImage{fixture_path(file), section_of(file, ".nvFatBinSegment").offset}};
  EXPECT_EQ(signature(declared_alone(image, "_Z12only_in_twinPf", {{0, 8}})), "float* out");
  EXPECT_EQ(
      signature(declared_alone(image, "_ZL4twinPN12_GLOBAL__N_15LocalES0_", {{0, 8}, {8, 8}})),
      "(anonymous namespace)::Local* result, (anonymous namespace)::Local other");
  EXPECT_EQ(signature(declared_alone(image, "_Z11launch_twini", {{0, 4}})), "");
#else
  GTEST_SKIP() << "CMake found no clang++";
#endif
}

TEST(RecordedLayout, OverrulesTheDwarf) {
  const Image image = image_in("kinds.so", "plain");
  const run::Kernel fewer = declared_alone(image, "c_linkage", {{0, 8}});
  const std::string start = "the kernel's parameters number 1, but 2 in the debug information of ";
  EXPECT_TRUE(fewer.declarations.empty());
  EXPECT_EQ(fewer.remarks, (Lines{start + "the cubin", start + fixture_path("kinds.so")}));

  const run::Kernel wider = declared_alone(image, "c_linkage", {{0, 8}, {8, 12}});
  EXPECT_EQ(signature(wider), "float* out, ? pair");
  EXPECT_EQ(wider.remarks.at(0),
            "parameter pair has 12 bytes, but 8 in the cubin's debug information");
}

TEST(UnknownSourceFile, GivesOnlyWhatAllFilesAgreeOn) {
  Image image = image_in("kinds.so", "plain");
  image.host = HostImage{fixture_path("kinds.so"), section_of("kinds.so", ".nv_fatbin").offset};
  const Records all = declared(image, Given::host);
  EXPECT_EQ(all.constant("setting").type, nullptr);
  EXPECT_EQ(all.constant("agreed").type->name, "Pair");
  EXPECT_EQ(signature(all.kernel("twin")), "(anonymous namespace)::Local* ?, ? ?");
  EXPECT_EQ(signature(all.kernel("scoped")), "float* out, Pair pair");
}

TEST(EmbeddedImage, GetsNothingFromTheFileAroundIt) {
  Image image = image_in("kinds.so", "plain");
  image.host = HostImage{fixture_path("kinds.so"), section_of("kinds.so", ".rodata").offset};
  const Records all = declared(image, Given::host);
  EXPECT_TRUE(all.kernel("plain").declarations.empty());
  EXPECT_EQ(all.remarks(), Lines());
}

TEST(LineTable, LeadsToNamesInTheSource) {
  const Records all = declared({.cubin = bytes_in("kinds.lineinfo.cubin")}, Given::device);
  EXPECT_EQ(signature(all.kernel("plain")), "? out, ? pair, ? ?");
  EXPECT_EQ(signature(all.kernel("overloaded(int")), "? counts, ? first");
  EXPECT_EQ(signature(all.kernel("overloaded(float")), "? values, ? second");
  EXPECT_EQ(signature(all.kernel("c_linkage")), "? out, ? pair");
  EXPECT_EQ(signature(all.kernel("generic<float")), "? out, ? value");
  EXPECT_EQ(signature(all.kernel("each<Owner")), "? body");
  EXPECT_EQ(all.kernel("plain").declarations[0].name_source, Source::source_file);
  EXPECT_EQ(all.remarks(), Lines());
}

TEST(Spelling, IsTheSameForEveryCompiler) {
  const std::pair<const char*, const char*> cases[] = {
      {"long unsigned int", "unsigned long"},
      {"long long int", "long long"},
      {"long double", "long double"},
      {"signed char", "signed char"},
      {"__int128 unsigned", "unsigned __int128"},
      {"A<unsigned,12UL>", "A<unsigned int, 12>"},
      {"A<B<short int [3]> >", "A<B<short[3]>>"},
      {"A<float const*, B<int> const, char* const>", "A<const float*, const B<int>, char* const>"},
      {"A<const struct B *,void (*)(int,float)>", "A<const B*, void (*)(int, float)>"},
      {"A<const _GLOBAL__N__31a456ff_4_k_cu_240d94a7::B>", "A<const (anonymous namespace)::B>"},
      {"A<const struct lambda [] type at line 61784, col. 22,int>", "A<const {lambda}, int>"},
      {"A<__nv_dl_wrapper_t<__nv_dl_tag<int (*)(), main, 1>, int>, int>", "A<{lambda}, int>"},
      {"_ZN1q1WIyE1IE", "q::W<unsigned long long>::I"},
      {"interval<longest>", "interval<longest>"},
  };
  for (const auto& [given, expected] : cases) EXPECT_EQ(respelled(given), expected);
}

run::TypeRef scalar(run::TypeKind kind, const char* name, uint32_t size) {
  return std::make_shared<run::Type>(run::Type{kind, name, size});
}

TEST(LayoutDifference, NamesTheFirstMember) {
  const run::TypeRef whole = scalar(run::TypeKind::signed_integer, "int", 4);
  const run::TypeRef real = scalar(run::TypeKind::float32, "float", 4);
  const auto between = [](std::vector<run::Member> host, std::vector<run::Member> device) {
    return first_difference({run::TypeKind::structure, "S", 8, nullptr, std::move(host)},
                            {run::TypeKind::structure, "S", 8, nullptr, std::move(device)}, "s");
  };
  EXPECT_EQ(between({{"a", whole}}, {{"a", real}}),
            "s.a is int on the host and float on the device");
  EXPECT_EQ(between({{"a", whole}, {"b", whole, 4}}, {{"a", whole}}),
            "s.b is at byte 4 on the host and missing on the device");
  EXPECT_EQ(between({{"a", whole, 0, 1, 3}}, {{"a", whole, 0, 0, 3}}),
            "s.a is at bit 1 of byte 0 on the host and at byte 0 on the device");
  EXPECT_EQ(between({{"a", whole, 0, 0, 3}}, {{"a", whole}}),
            "s.a has 3 bits on the host and 32 on the device");
}

}  // namespace
}  // namespace cudatap::debug_info
