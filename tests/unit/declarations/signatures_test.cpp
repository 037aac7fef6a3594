// What --signature takes, how it is matched, and what it refuses.

#include "cmd/declarations/signatures.h"

#include <gtest/gtest.h>

#include <fstream>

#include "cmd/declarations/mangled.h"
#include "common/base/error.h"
#include "described.h"
#include "mutated.h"

namespace cudatap::testing {
namespace {

using declarations::Signatures;
using Texts = std::vector<std::string>;

// "name: shape" for each, with a '!' after what is from the signature.
std::string outcome_of(const std::string& remark, std::span<const run::Declaration> all) {
  std::string text;
  for (const run::Declaration& each : all) {
    text += (text.empty() ? "" : "; ") + each.name +
            (each.name_source == run::Source::signature ? "!: " : ": ") + shape_of(each.type) +
            (each.type_source == run::Source::signature ? "!" : "");
  }
  if (remark.empty()) return text;
  EXPECT_EQ(text.find('!'), std::string::npos) << text;
  return remark.substr(remark.find("`: ") + 3);
}

// For a kernel of which the name tells all that is known.
std::string applied(const Texts& texts, std::string_view readable, const Sizes& sizes) {
  const std::vector<run::Parameter> layout = layout_of(sizes);
  std::vector<run::Declaration> all;
  for (const run::TypeRef& type : declarations::parameter_types(readable, layout)) {
    all.push_back(
        {.type = type, .type_source = type ? run::Source::mangled_name : run::Source::none});
  }
  const std::string remark = Signatures(texts).complete_kernel(readable, layout, all);
  return outcome_of(remark, all);
}

std::string applied_to_constant(const std::string& text, std::string_view name, uint32_t size) {
  run::Declaration declaration;
  const std::string remark = Signatures({&text, 1}).complete_constant(name, size, declaration);
  return outcome_of(remark, {&declaration, 1});
}

std::string error_of(const std::string& text) {
  try {
    const Signatures signatures({&text, 1});
    return "accepted";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Signatures, TakeAKernelAsPeoplePasteIt) {
  for (const char* text : {
           "saxpy(int n, float a, const float* __restrict__ x, float* y)",
           "void saxpy(int n, float a = 1.0f, const float x[], float y[N][M]);",
           "extern \"C\" __global__ void __launch_bounds__(256) saxpy(const __grid_constant__ int "
           "n,\n"
           "  float a,  // scale, (\n  Unknown<1, 2>* x, void (*y)(int, int)) {\n#if "
           "A\n{}\n#endif\n}",
           "#ifndef K_H\n#define K_H\n#include <cstdio>\n#define REAL float\n#define R "
           "__restrict__\n"
           "__device__ float f(Thing t) { return '}'; }\n__device__ Thing thing;\n"
           "namespace ns { extern \"C\" { __global__ void saxpy(int, REAL, float*, float*);\n"
           "__global__ void saxpy(int32_t n, REAL a, float* R x, float& y) {} } }\n"
           "void launch(Stream s) {}\nint main() { saxpy<<<1, 1>>>(); }\n#endif\n",
       }) {
    EXPECT_EQ(applied({text}, "saxpy", {4, 4, 8, 8}),
              "n!: signed4!; a!: float32!; x!: pointer!; y!: pointer!")
        << text;
  }
  EXPECT_EQ(applied({"k(unsigned int, half, struct S*)"}, "k", {4, 2, 8}),
            ": unsigned4!; : float16!; : pointer!");
  EXPECT_EQ(applied({"k(void)"}, "k", {}), "");
}

TEST(Signatures, SpellTheTypesOfParameters) {
  const Texts texts = {"k(float const* __restrict__ a, float b[][4], int c[3], std::size_t d)"};
  std::vector<run::Declaration> all(4);
  ASSERT_EQ(Signatures(texts).complete_kernel("k", layout_of({8, 8, 8, 8}), all), "");
  Texts names;
  for (const run::Declaration& each : all) names.push_back(each.type->name);
  EXPECT_EQ(names, (Texts{"const float*", "float (*)[4]", "int*", "std::size_t"}));
}

TEST(Signatures, MatchTheEndOfAName) {
  EXPECT_EQ(applied({"k(float x)"}, "void ns::k<float>(float)", {4}), "x!: float32");
  EXPECT_EQ(applied({"ns::k(int x)"}, "top::ns::(anonymous namespace)::k(int)", {4}),
            "x!: signed4");
  EXPECT_EQ(applied({"namespace ns { void k(int x); }"}, "k(int)", {4}), ": signed4");
  EXPECT_EQ(applied({"ns::k(int x)"}, "other::k(int)", {4}), ": signed4");
  EXPECT_EQ(applied({"k(int x)"}, "kk(int)", {4}), ": signed4");
  const Texts instances = {"k(int any); k<uint32_t, 2>(int two); k<const half*, 3>(int three)"};
  EXPECT_EQ(applied(instances, "void k<unsigned int, 2u>(int)", {4}), "two!: signed4");
  EXPECT_EQ(applied(instances, "void k<__half const*, 3>(int)", {4}), "three!: signed4");
  EXPECT_EQ(applied(instances, "void k<float, 2>(int)", {4}), "any!: signed4");
}

TEST(Signatures, TellOverloadsApart) {
  const Texts texts = {"struct A { int a; }; struct B { float b; };",
                       "k(int i); k(float f); k(A a); k(B b); k(int* p); k(float* q)"};
  EXPECT_EQ(applied(texts, "k(float)", {4}), "f!: float32");
  EXPECT_EQ(applied(texts, "k(float*)", {8}), "q!: pointer");
  EXPECT_EQ(applied(texts, "k(ns::B)", {4}), "b!: {b@0 float32}!");
  EXPECT_EQ(applied(texts, "k", {4}), "two declarations fit it, and they differ");
}

TEST(Signatures, NameTheParametersOfATemplate) {
  const Texts texts = {
      "template <class T, int N = 1> __global__ void k(typename T::P p, T* x, int n) {}",
      "template <class... A> void each(int n, A... args)"};
  EXPECT_EQ(applied(texts, "void k<S, 1>(S::P, S*, int)", {12, 8, 4}),
            "p!: opaque12; x!: pointer; n!: signed4");
  EXPECT_EQ(applied(texts, "void each<float, bool>(int, float, bool)", {4, 4, 1}),
            "n!: signed4; args#0!: float32; args#1!: bool");
}

TEST(Signatures, CompleteTypesByTheirNames) {
  const Texts texts = {
      "typedef struct { float dt; } Config; enum class Mode : char;"
      "template <class T, int N> struct LargeUint { T limbs[N]; };"
      "template <Kind K> struct Tagged { char c[K]; };"};
  EXPECT_EQ(
      applied(texts, "k(ns::Config, LargeUint<unsigned int, 12>, Mode, Other)", {4, 48, 1, 4}),
      ": {dt@0 float32}!; : {limbs@0 unsigned4[12]}!; : enum char!; : opaque4");
  EXPECT_EQ(
      applied(texts, "k(std::array<(anonymous namespace)::Config, 2ul>, f(int)::Config)", {8, 4}),
      ": {dt@0 float32}[2]!; : {dt@0 float32}!");
  EXPECT_EQ(applied(texts, "k(Gemm<int, 3>::Config, Tagged<(Kind)2>)", {4, 2}),
            ": {dt@0 float32}!; : {c@0 char[2]}!");
  EXPECT_EQ(applied(texts, "k(half, LargeUint<half, 2>, LargeUint<Other, 1>)", {2, 4, 4}),
            ": opaque2; : opaque4; : opaque4");
  EXPECT_EQ(
      applied({"k(LargeUint<uint32_t, 2> x)", texts[0]}, "k(LargeUint<unsigned int, 2>)", {8}),
      "x!: {limbs@0 unsigned4[2]}!");
  EXPECT_EQ(applied({"struct cuComplex { float r, i; };"}, "k(cuComplex)", {8}),
            ": {r@0 float32, i@4 float32}!");
}

TEST(Signatures, GiveALayoutToAClosureAndLeaveADeclaredTypeOpaque) {
  EXPECT_EQ(applied({"struct F { int* p; }; each(F f)"},
                    "void each<main::{lambda(int)#1}>(main::{lambda(int)#1})", {8}),
            "f!: {p@0 pointer}!");
  EXPECT_EQ(applied({"struct S; k(S s, const CUtensorMap map)"}, "k(S, CUtensorMap_st)", {12, 128}),
            "s!: opaque12; map!: opaque128");
}

TEST(Signatures, YieldToBetterSources) {
  using run::TypeKind;
  const auto inner = std::make_shared<run::Type>(run::Type{TypeKind::opaque, "Inner", 4});
  const auto outer = std::make_shared<run::Type>(
      run::Type{TypeKind::structure, "Outer", 4, nullptr, {{"inner", inner}}});
  const auto outcome = [&](const std::string& text) {
    std::vector<run::Declaration> all = {
        {"o", run::Source::host_dwarf, outer, run::Source::host_dwarf}, {}};
    const std::string remark = Signatures({&text, 1}).complete_kernel("k", layout_of({4, 4}), all);
    return outcome_of(remark, all);
  };
  EXPECT_EQ(outcome("struct Outer { int x; }; k(Outer mine, int n)"),
            "o: {inner@0 opaque4}; n!: signed4!");
  EXPECT_EQ(outcome("struct Inner { float f; };"), "o: {inner@0 {f@0 float32}}!; : null");
  EXPECT_EQ(outcome("struct Outer { short a, b; }; k(Outer o, int n)"),
            "the binary has another `Outer` for argument 0");
  EXPECT_EQ(outcome("struct Outer; k(Outer n, int o)"),
            "it calls argument 1 `o`, but that is argument 0");
}

TEST(Signatures, AreNotUsedAgainstTheBinary) {
  EXPECT_EQ(applied({"k(int a)"}, "k", {4, 4}), "it declares 1 parameter, but the kernel has 2");
  EXPECT_EQ(applied({"k(int a, int b)"}, "k", {4, 8}), "argument 1 has 8 bytes, but `int` has 4");
  EXPECT_EQ(applied({"k(int a, int b)"}, "k(int, float)", {4, 4}),
            "argument 1 is `float` in the binary, not `int`");
  EXPECT_EQ(applied({"struct A { int a; }; k(A a)"}, "k(B)", {4}),
            "argument 0 is `B` in the binary, not `A`");
  EXPECT_EQ(applied({"template <class T> struct A { T a; }; k(A<int> a)"}, "k(A<float>)", {4}),
            "the binary has another `A<float>` for argument 0");
  EXPECT_EQ(applied({"struct A { int a; };"}, "k(A)", {8}),
            "`A` has 8 bytes in the binary, but 4 as it is defined");
  EXPECT_EQ(applied({"template <class T> struct A { T a; B b; };"}, "k(A<int>)", {8}),
            "`A<int>` cannot be laid out: the type `B` is unknown: define it first");
}

TEST(Signatures, TypeConstants) {
  EXPECT_EQ(applied_to_constant("__constant__ float weights[5];", "ns::weights", 20),
            ": float32[5]!");
  EXPECT_EQ(applied_to_constant("float w[]", "w", 12), ": float32[3]!");
  EXPECT_EQ(
      applied_to_constant(
          "#define N 1 + 1\n__device__ __constant__ const int a = 1, w[N * 3] = {1, 2};", "w", 16),
      ": signed4[4]!");
  EXPECT_EQ(applied_to_constant("float w[5]", "w", 16), "it has 16 bytes, but `float[5]` has 20");
  EXPECT_EQ(applied_to_constant("double w[]", "w", 12), "it has 12 bytes, but `double[]` has 8");
  EXPECT_EQ(applied_to_constant("__constant__ int a; float w;", "w", 4), ": null");
}

TEST(Signatures, KnowWhichWereNeverAskedFor) {
  EXPECT_TRUE(Signatures(Texts{}).empty());
  Signatures signatures(Texts{"a(); ns::b(); k(int x);", "__constant__ int a, w;"});
  EXPECT_FALSE(signatures.empty());
  run::Declaration declaration;
  signatures.complete_kernel("a", {}, {});
  signatures.complete_kernel("k", {}, {});
  signatures.complete_constant("w", 4, declaration);
  EXPECT_EQ(signatures.unused(), (Texts{"a", "ns::b"}));
}

TEST(Signatures, ComeFromFiles) {
  const std::string path = ::testing::TempDir() + "signature" + std::to_string(getpid()) + ".h";
  std::ofstream(path) << "\xef\xbb\xbfstruct S {\r\n\tflaot x;\r\n};\r\n";
  EXPECT_EQ(error_of('@' + path), "--signature @" + path +
                                      ", line 2: the type `flaot` is unknown: define it first\n"
                                      "   flaot x;\n"
                                      "   ^");
  std::ofstream(path) << std::string(size_t{2} << 20, ' ');
  EXPECT_NE(error_of('@' + path).find("more than 1 MiB"), std::string::npos);
  std::remove(path.c_str());
  EXPECT_NE(error_of('@' + path).find("No such file"), std::string::npos);
}

TEST(Signatures, PointAtAnError) {
  EXPECT_EQ(error_of("k(int n float a)"),
            "--signature: expected `,` or `)`, not `float`\n"
            "  k(int n float a)\n"
            "          ^");
  EXPECT_EQ(error_of("k(int n, Config c)"),
            "--signature: the type `Config` is unknown: define it, or declare `struct Config;` to "
            "leave it untyped\n"
            "  k(int n, Config c)\n"
            "           ^");
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(Signatures, RefuseWhatTheyCannotLayOutForCertain) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "expected a declaration"},
      {"saxpy", "expected a kernel with its parameters"},
      {"int saxpy(int n)", "no kernel that returns void"},
      {"k(int n", "never closed"},
      {"k(int n,)", "a parameter is missing"},
      {"k(int n) /* ", "never ends"},
      {"k(long float x)", "is no type"},
      {"k(void x)", "has no size"},
      {"struct B {}; struct S : virtual B {};", "virtual bases"},
      {"struct S { virtual ~S(); };", "virtual functions"},
      {"struct S { std::vector<int> v; };", "is unknown"},
      {"struct S { using type = int; Unknown::type a; };", "is unknown"},
      {"using type = int; struct S { Unknown<1>::type a; };", "is unknown"},
      {"struct S { S s; };", "contains itself"},
      {"struct S; struct T { S s; };", "before its definition"},
      {"struct S {}; struct S {};", "defined twice"},
      {"struct S {} struct T {}", "`;` or a `,` missing"},
      {"struct S { int a[N]; };", "the value of `N` is unknown"},
      {"constexpr int N = f(); struct S { int a[N]; };", "the value of `N` is unknown"},
      {"struct S { int a[1 / 0]; };", "divides by 0"},
      {"struct S { int a[1 << 40]; };", "shifts"},
      {"struct S { int a[1L << 40]; };", "too large"},
      {"struct S { int n, a[]; };", "needs its bound"},
      {"struct S { float f : 3; };", "a bit field"},
      {"struct S { FIELDS(a); };", "a macro"},
      {"struct S { int a ALIGNED(8); };", "a macro"},
      {"struct ALIGNED(8) S { int a; };", "a macro"},
      {"struct S { int a;\n#ifdef X\nint b;\n#endif\n};", "which way this went"},
      {"#pragma pack(1)\nstruct S { int a; };", "#pragma pack"},
      {"struct E {}; struct S { [[no_unique_address]] E e; };", "not supported"},
      {"struct E {}; struct S : E { E e; };", "two empty classes"},
      {"struct B { int i = 0; char c; }; struct S : B { char d; };",
       "padding at the end of a base"},
      {"struct [[gnu::packed]] S { char c; __half h; };", "how they pack"},
      {"typedef int I __attribute__((aligned(8)));", "on a typedef"},
      {"__align__(16) struct S { int a; };", "after `struct`"},
      {"template <class T> struct S {}; template <> struct S<int> { int a; }; k(S<int> s)",
       "specialised"},
      {"template <class... T> struct S {}; k(S<int> s)", "packs"},
      {"template <int N> struct S { S<N + 1> a, b; }; k(S<0> s)", "too deeply"},
      {"#define A B B B B\n#define B C C C C\n#define C " + repeated("; ", 10000) + "\nA",
       "expands too far"},
      {"int a[" + repeated("(", 2000) + '1' + repeated(")", 2000) + ']', "too deeply"},
      {repeated("struct { ", 2000) + repeated("};", 2000), "too deeply"},
      {"k(int " + repeated("(*", 2000) + repeated(")", 2000) + ')', "too deeply"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string error = error_of(text);
    EXPECT_NE(error.substr(0, error.find('\n')).find(cause), std::string::npos) << error;
  }
}

// Whether the text was accepted. Any exception but Error fails the test.
bool survives(const std::string& text) {
  try {
    const auto opaque =
        std::make_shared<run::Type>(run::Type{run::TypeKind::opaque, "S<short>", 8});
    std::vector<run::Declaration> found = {{.type = opaque}, {}};
    Signatures({&text, 1}).complete_kernel("k<1>", layout_of({8, 8}), found);
    for (const run::Declaration& declaration : found) {
      EXPECT_EQ(declaration.type ? flaw_in(*declaration.type) : "", "") << text;
    }
    return true;
  } catch (const Error& error) {
    EXPECT_TRUE(std::string_view(error.what()).ends_with('^')) << error.what() << '\n' << text;
    return false;
  }
}

TEST(Signatures, ThatAreDamagedOnlyGiveErrors) {
  const std::string texts[] = {
      "extern \"C\" __global__ void __launch_bounds__(8) k(struct S s, float (*m)[2] = 0) { /**/ }",
      "#ifndef H\n#define H\n#define N (2 << 1)\n__constant__ half w[N ? N : 'a'] = {};\n#endif",
      "template <class T, int N = 4> struct S { T a[N]; S<T>* f(); }; k<1>(S<short> s, int S::*p)",
      "template <class T> using S = std::array<T, 8 / sizeof(T)>; template <int> k(S<T> s, A... a)",
      "enum class E : char { a, b = -a }; struct S { E e : 2, : 0; union { long l; }; }; k(S, S)",
      "class B { B() : i{0} {} int i; }; struct alignas(8) S : B { bool operator<(S) const; };",
      "namespace a::b { typedef struct [[gnu::packed]] { void (*f)(int); } S; } using namespace a;",
      "constexpr auto n{~0U % 3}; using a::T; struct S { char c[(int)n + 1] __align__(8); } s;"};
  Mutator mutator;
  for (const std::string& text : texts) {
    ASSERT_EQ(error_of(text), "accepted");
    int accepted = 0;
    for (int i = 0; i < 400; ++i) accepted += survives(mutator.mutated(text)) ? 1 : 0;
    EXPECT_GT(accepted, 0) << text;
    EXPECT_LT(accepted, 400) << text;
  }
}

TEST(Signatures, BoundWhatTemplatesMultiply) {
  std::string text = "template <class T> struct Two { T a, b; }; using T0 = char;";
  for (int i = 0; i < 40; ++i) {
    text += "using T" + std::to_string(i + 1) + " = Two<T" + std::to_string(i) + ">;";
  }
  EXPECT_EQ(error_of(text + "k(T8 t, T40* p)"), "accepted");
  EXPECT_NE(error_of(text + "k(T40 t)").find("too "), std::string::npos);
}

}  // namespace
}  // namespace cudatap::testing
