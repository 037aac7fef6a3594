// The types that a name alone tells, and those in a kernel's mangled name.

#include "cmd/declarations/library_types.h"

#include <cuComplex.h>
#include <cuda.h>
#include <cuda_fp8.h>
#include <gtest/gtest.h>

#include <complex>

#include "cmd/declarations/mangled.h"
#include "described.h"

namespace cudatap::testing {
namespace {

using declarations::library_type;
using declarations::written_library_type;

void expect_shapes(std::initializer_list<const char*> names, const std::string& shape) {
  for (const char* name : names) {
    const run::TypeRef type = library_type(name);
    EXPECT_EQ(shape_of(type), shape) << name;
    EXPECT_EQ(type ? type->name : name, name);
  }
}

TEST(LibraryTypes, KnowEverySpellingOfAnInteger) {
  expect_shapes({"char", "const char"}, "char");
  expect_shapes({"signed char", "int8_t", "char signed"}, "signed1");
  expect_shapes({"unsigned char", "std::uint8_t", "std::byte"}, "unsigned1");
  expect_shapes({"short", "short int", "signed short int", "::int16_t"}, "signed2");
  expect_shapes({"short unsigned int", "char16_t"}, "unsigned2");
  expect_shapes({"int", "signed", "int const volatile", "wchar_t"}, "signed4");
  expect_shapes({"unsigned", "unsigned const int", "const uint32_t"}, "unsigned4");
  expect_shapes({"long", "long long int", "long int long", "ptrdiff_t"}, "signed8");
  expect_shapes({"long unsigned int", "unsigned long long", "size_t", "CUdeviceptr"}, "unsigned8");
  expect_shapes({"__int128 unsigned", "unsigned __int128", "__uint128_t"}, "unsigned16");
  expect_shapes({"long long long", "short long", "signed unsigned", "int int", "char int", "void",
                 "unsigned float", "", "const"},
                "null");
}

TEST(LibraryTypes, KnowPointersFromWhatResemblesThem) {
  expect_shapes(
      {"const float*", "float const* __restrict__", "Unknown *const", "S&", "S&&", "void (*)(int)",
       "float (&) [4]", "float (* const) [4]", "void (*(*)(int))(char)",
       "(anonymous namespace)::S (*) [2]", "int S::**", "decltype(nullptr)", "void (*)() noexcept"},
      "pointer");
  expect_shapes({"int S::*", "int (S::*)(int*)", "void (* S::*)(int)", "Pair<int*>", "void (int*)",
                 "decltype (*{parm#1})", "f(int*)::Local", "main::{lambda(int*)#1}"},
                "null");
}

TEST(LibraryTypes, KnowSmallFloats) {
  expect_shapes({"__half", "_Float16", "c10::Half", "cutlass::half_t", "Eigen::half"}, "float16");
  expect_shapes({"__nv_bfloat16", "c10::BFloat16", "cutlass::bfloat16_t"}, "bfloat16");
  expect_shapes({"__nv_fp8_e4m3", "c10::Float8_e4m3fn", "cutlass::float_e4m3_t"}, "float8_e4m3");
  expect_shapes({"__nv_fp8_e5m2", "c10::Float8_e5m2"}, "float8_e5m2");
  expect_shapes({"__nv_fp8x4_e8m0"}, "float8_e8m0[4]");
  expect_shapes({"__nv_bfloat162"}, "{x@0 bfloat16, y@2 bfloat16}");
  expect_shapes({"long double"}, "opaque16");
  expect_shapes({"c10::Float8_e4m3fnuz", "c10::Float8_e5m2fnuz"}, "null");
}

TEST(LibraryTypes, KnowArraysAndComplexNumbersOfKnownTypes) {
  expect_shapes({"std::array<char*, 3ul>", "cuda::std::__4::array<void (*)(int, int), 3>",
                 "std::__1::array<S*, (unsigned long)3>", "int* [3]"},
                "pointer[3]");
  expect_shapes({"std::array<std::array<float, 3ul>, 2ul>", "float [2][3]"}, "float32[3][2]");
  expect_shapes({"std::complex<float>", "c10::complex<float>", "cuda::std::__4::complex<float>",
                 "thrust::THRUST_300001_SM_750_NS::complex<float>", "complex float"},
                "{real@0 float32, imag@4 float32}");
  expect_shapes({"std::array<S, 2ul>", "std::array<int, 0ul>", "std::array<int, 4000000000ul>",
                 "std::array<int, (2)+(1)>", "std::array<int, 2ul>::Inner<int>", "std::array<int>",
                 "mine::array<int, 2>", "mine::std::array<int, 2>", "std::complex<float, 2>"},
                "null");
}

TEST(LibraryTypes, LeaveTheProgramItsOwnNames) {
  expect_shapes({"half", "half2", "complex", "complex<float>", "cuComplex", "uint", "array<int, 2>",
                 "mine::float4", "byte", "myconst"},
                "null");
  EXPECT_EQ(shape_of(written_library_type("const half").type), "float16");
  EXPECT_EQ(shape_of(written_library_type("at::BFloat16").type), "bfloat16");
}

void expect_placement(const char* name, size_t size, size_t alignment) {
  const declarations::AlignedType found = written_library_type(name);
  ASSERT_TRUE(found.type) << name;
  EXPECT_EQ(flaw_in(*found.type), "") << name;
  EXPECT_EQ(found.type->size, size) << name;
  EXPECT_EQ(found.alignment, alignment) << name;
}

void expect_last_member(const char* name, const char* member, size_t offset, bool is_signed) {
  const run::Member last = written_library_type(name).type->members.back();
  EXPECT_EQ(last.name, member) << name;
  EXPECT_EQ(last.offset, offset) << name;
  EXPECT_EQ(last.type->kind != run::TypeKind::unsigned_integer, is_signed) << name;
}

#define EXPECT_PLACEMENT(T) expect_placement(#T, sizeof(T), alignof(T))
#define EXPECT_VECTOR(T, last) \
  EXPECT_PLACEMENT(T),         \
      expect_last_member(#T, #last, offsetof(T, last), std::is_signed_v<decltype(T::last)>)
#define EXPECT_VECTORS(stem)                                                       \
  EXPECT_VECTOR(stem##1, x), EXPECT_VECTOR(stem##2, y), EXPECT_VECTOR(stem##3, z), \
      EXPECT_VECTOR(stem##4, w)
#define EXPECT_WIDE_VECTORS(stem) \
  EXPECT_VECTORS(stem), EXPECT_VECTOR(stem##4_16a, w), EXPECT_VECTOR(stem##4_32a, w)

// CUDA 13 deprecates double4 and its like.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
TEST(LibraryTypes, AgreeWithTheToolkitsHeaders) {
  EXPECT_VECTORS(char), EXPECT_VECTORS(uchar), EXPECT_VECTORS(short), EXPECT_VECTORS(ushort);
  EXPECT_VECTORS(int), EXPECT_VECTORS(uint), EXPECT_VECTORS(float);
  EXPECT_WIDE_VECTORS(long), EXPECT_WIDE_VECTORS(ulong), EXPECT_WIDE_VECTORS(double);
  EXPECT_WIDE_VECTORS(longlong), EXPECT_WIDE_VECTORS(ulonglong);
  EXPECT_VECTOR(dim3, z), EXPECT_VECTOR(cuComplex, y), EXPECT_VECTOR(cuDoubleComplex, y);
  EXPECT_PLACEMENT(half), EXPECT_PLACEMENT(__half2), EXPECT_PLACEMENT(__half_raw);
  EXPECT_PLACEMENT(__half2_raw), EXPECT_PLACEMENT(nv_bfloat16), EXPECT_PLACEMENT(__nv_bfloat162);
  EXPECT_PLACEMENT(__nv_fp8_e4m3), EXPECT_PLACEMENT(__nv_fp8x2_e5m2);
  EXPECT_PLACEMENT(__nv_fp8x4_e8m0), EXPECT_PLACEMENT(CUtensorMap), EXPECT_PLACEMENT(CUdeviceptr);
  EXPECT_PLACEMENT(cudaTextureObject_t), EXPECT_PLACEMENT(std::complex<double>);
  EXPECT_PLACEMENT(long double), EXPECT_PLACEMENT(int_fast16_t), EXPECT_PLACEMENT(uint_fast8_t);
}
#pragma GCC diagnostic pop

std::string types_of(const std::string& mangled, const Sizes& sizes) {
  std::string text;
  for (const run::TypeRef& type :
       declarations::parameter_types(declarations::readable_name(mangled), layout_of(sizes))) {
    text += (text.empty() ? "" : "; ") + (type ? type->name + '=' : "") + shape_of(type);
  }
  return text;
}

TEST(MangledName, TypesParameters) {
  EXPECT_EQ(types_of("_Z1kbcjd6__half13__nv_bfloat16", {1, 1, 4, 8, 2, 2}),
            "bool=bool; char=char; unsigned int=unsigned4; double=float64; __half=float16; "
            "__nv_bfloat16=bfloat16");
  EXPECT_EQ(types_of("_Z5scaleIfEvPKT_S0_", {8, 4}), "float const*=pointer; float=float32");
  EXPECT_EQ(types_of("_Z1kIJifEEvDpT_l", {4, 4, 8}), "int=signed4; float=float32; long=signed8");
  EXPECT_EQ(types_of("_Z1kIJEEviDpT_f", {4, 4}), "int=signed4; float=float32");
  EXPECT_EQ(types_of("_Z1kPFviiEPA4_fi", {8, 8, 4}),
            "void (*)(int, int)=pointer; float (*) [4]=pointer; int=signed4");
  EXPECT_EQ(types_of("_Z1k4PairIPiPFviEEM1Si", {16, 8}),
            "Pair<int*, void (*)(int)>=opaque16; int S::*=opaque8");
  EXPECT_EQ(types_of("_ZN12_GLOBAL__N_11kENS_1SEi", {8, 4}),
            "(anonymous namespace)::S=opaque8; int=signed4");
  EXPECT_EQ(types_of("_Z4eachIZ4mainEUlPiiE_EvT_i", {8, 4}),
            "main::{lambda(int*, int)#1}=opaque8; int=signed4");
  EXPECT_EQ(types_of("_Z1kSt5arrayIPcLm3EE4half", {24, 2}),
            "std::array<char*, 3ul>=pointer[3]; half=opaque2");
  EXPECT_EQ(types_of("__nv_static_25__85daf5b6_4_k_cu_1a2b3c4d__Z4stati", {4}), "int=signed4");
  EXPECT_EQ(types_of("_Z2000" + std::string(2000, 'k') + "Pif", {8, 4}),
            "int*=pointer; float=float32");
}

TEST(MangledName, IsNotTrustedAgainstTheLayout) {
  EXPECT_EQ(types_of("_Z1kii", {4}), "null");
  EXPECT_EQ(types_of("_Z1kii", {4, 8}), "null; null");
  EXPECT_EQ(types_of("_Z1kPi", {4}), "null");
  EXPECT_EQ(types_of("plain", {4}), "null");
}

TEST(MangledName, GivesTheFunctionsName) {
  EXPECT_EQ(declarations::function_name("void ns::scale<float>(float*, int)"), "ns::scale<float>");
  EXPECT_EQ(declarations::function_name("(anonymous namespace)::k(int)"),
            "(anonymous namespace)::k");
  EXPECT_EQ(declarations::function_name("plain"), "plain");
}

}  // namespace
}  // namespace cudatap::testing
