// The names of a kernel's parameters, from its source file.

#include "cmd/declarations/source_names.h"

#include <gtest/gtest.h>

#include "cmd/declarations/library_types.h"
#include "mutated.h"

namespace cudatap::testing {
namespace {

// The names with a comma after each, or "none". A type is unknown if its name is empty.
std::string names_at(std::string_view source, uint32_t line,
                     std::initializer_list<std::string_view> type_names) {
  std::vector<run::TypeRef> types;
  for (const std::string_view name : type_names) {
    types.push_back(declarations::library_type(name));
    if (types.back() || name.empty()) continue;
    types.back() =
        std::make_shared<run::Type>(run::Type{run::TypeKind::opaque, std::string(name), 4});
  }
  const auto names = declarations::parameter_names(source, line, "k", types);
  if (!names) return "none";
  std::string text;
  for (const std::string& name : *names) text += name + ',';
  return text;
}

std::string names_in(const std::string& list, std::initializer_list<std::string_view> type_names) {
  return names_at("__global__ void k(" + list + ") {}", 1, type_names);
}

constexpr std::string_view kSpreadKernel =
    "\xef\xbb\xbf#include <cstdio> // it's\r\n"
    "const char* s = R\"x(\" __global__ void k(int no) {\r\n)x\";\r\n"
    "template <class T, int N = (3 > 2)>\r\n"
    "__global__ void\r\n"
    "#if FAST\r\n"
    "__launch_bounds__(256, 2)\r\n"
    "#endif\r\n"
    "k(int n,  // count, of (rows\r\n"
    "  /* float old, */ const Pair<T, Pair<int, T>>* RESTRICT pairs,\r\n"
    "  const char* label = \"a, b)\", char c = ')')\r\n"
    "{\r\n"
    "  k<<<1, 1>>>(1'000, 0);\r\n"
    "}\r\n\r\n\r\n";

TEST(SourceNames, AreFoundFromAnyLineOfTheHead) {
  for (uint32_t line = 4; line <= 13; ++line) {
    EXPECT_EQ(names_at(kSpreadKernel, line, {"int", "P*", "char const*", "char"}),
              "n,pairs,label,c,")
        << line;
  }
  EXPECT_EQ(names_at(kSpreadKernel, 15, {"int", "P*", "char const*", "char"}), "none");
  EXPECT_EQ(names_at(kSpreadKernel, 2, {"int"}), "none");
}

TEST(SourceNames, StandAnywhereInADeclarator) {
  EXPECT_EQ(names_in("void (*f)(int a, int b), float m[N][4], float (&r)[2], int (S::*p)(int x)",
                     {"void*", "void*", "void*", ""}),
            "f,m,r,p,");
  EXPECT_EQ(names_in("const __grid_constant__ Config c, [[maybe_unused]] int a, "
                     "int b __attribute__((unused)), CUTLASS_GRID_CONSTANT typename Op::P const p",
                     {"Config", "int", "int", "Op::P"}),
            "c,a,b,p,");
  EXPECT_EQ(names_in("int M, float* RP A, GLOBAL(float) x, decltype(*q) y, T CONSTANT",
                     {"int", "float*", "float*", "", ""}),
            "M,A,x,y,CONSTANT,");
  EXPECT_EQ(names_in("int a = b < c, int d = e > f", {"int", "int"}), "a,d,");
  EXPECT_EQ(names_in("void", {}), "");
}

TEST(SourceNames, AreNotMadeOfTypes) {
  EXPECT_EQ(names_in("unsigned int, const Foo, ns::Foo, struct Foo, Foo const, float* RESTRICT, "
                     "Pair<int, Foo>, void (*)(int x), float[N], MACRO Foo, int last",
                     {"", "", "", "", "", "", "", "", "", "Foo", ""}),
            ",,,,,,,,,,last,");
}

TEST(SourceNames, NumberAPack) {
  EXPECT_EQ(names_in("int n, Args... args", {"int", "float", "char*"}), "n,args#0,args#1,");
  EXPECT_EQ(names_in("int n, Args... args", {"int"}), "n,");
  EXPECT_EQ(names_in("A... a, B... b", {"int", "int"}), "none");
}

TEST(SourceNames, TellOverloadsApart) {
  const std::string source =
      "__global__ void k(int declared);\n"
      "__global__ void k(int a) {}\n"
      "__global__ void k(float b) {} __global__ void k(float* c) {}\n"
      "void k(int host) {}\n"
      "__device__ void k(int device) {}\n"
      "template <> KERNEL void k<int>(int special) noexcept {}\n";
  EXPECT_EQ(names_at(source, 1, {"int"}), "none");
  EXPECT_EQ(names_at(source, 2, {"int"}), "a,");
  EXPECT_EQ(names_at(source, 2, {"float"}), "none");
  EXPECT_EQ(names_at(source, 3, {"float"}), "b,");
  EXPECT_EQ(names_at(source, 3, {"float*"}), "c,");
  EXPECT_EQ(names_at(source, 3, {""}), "none");
  EXPECT_EQ(names_at(source, 4, {"int"}), "none");
  EXPECT_EQ(names_at(source, 5, {"int"}), "none");
  EXPECT_EQ(names_at(source, 6, {"int"}), "special,");
}

TEST(SourceNames, AreNotTakenFromAnEditedFile) {
  EXPECT_EQ(names_in("int a, int b", {"int"}), "none");
  EXPECT_EQ(names_in("float a, int b", {"int", "float"}), "none");
  EXPECT_EQ(names_in("int* a, float* b", {"float*", "int*"}), "none");
  EXPECT_EQ(names_in("Foo* a", {"long"}), "none");
  EXPECT_EQ(names_in("int a", {"Config"}), "none");
  EXPECT_EQ(names_in("real a, index_t* b, int c", {"float", "int*", "Traits<float>::type"}),
            "a,b,c,");
}

TEST(SourceNames, AreNotGuessedThroughThePreprocessor) {
  EXPECT_EQ(names_in("int a\n#if X\n, int b\n#endif\n", {"int", "int"}), "none");
  EXPECT_EQ(names_in("int count MORE", {"int"}), "none");
  EXPECT_EQ(names_in("float* RP, float* RP", {"float*", "float*"}), "none");
  EXPECT_EQ(names_at("#define RP __restrict__\n__global__ void k(float* RP) {}", 2, {""}), "none");
  EXPECT_EQ(names_at("#define float double\n__global__ void k(float x) {}", 2, {"double"}), "x,");
  EXPECT_EQ(names_at("#define MAKE(T) \\\n__global__ void k(T x) {}\nMAKE(int)", 3, {""}), "none");
  EXPECT_EQ(names_at("#if A\n__global__ void k(int a)\n#else\n__global__ void k(int b)\n#endif\n{}",
                     4, {"int"}),
            "none");
}

TEST(SourceNames, SurviveDamagedSource) {
  Mutator mutator;
  const std::vector<run::TypeRef> types(4);
  int found = 0;
  for (int i = 0; i < 500; ++i) {
    const auto names = declarations::parameter_names(mutator.mutated(kSpreadKernel), 9, "k", types);
    if (!names) continue;
    ++found;
    EXPECT_EQ(names->size(), types.size());
  }
  EXPECT_GT(found, 100);
}

}  // namespace
}  // namespace cudatap::testing
