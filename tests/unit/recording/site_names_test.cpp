#include "cmd/collect/site_names.h"

#include <gtest/gtest.h>

#include "cmd/collect/site_python_lines.h"

namespace cudatap {
namespace {

TEST(BriefFunction, KeepsTheNameAlone) {
  const std::pair<const char*, const char*> cases[] = {
      {"main", "main"},
      {"void ns::Solver<float>::step(int) const", "ns::Solver<float>::step"},
      {"std::vector<int, std::allocator<int> > (anonymous namespace)::make<4>(char const*)",
       "(anonymous namespace)::make<4>"},
      {"void at::run<at::Functor<float, float, void (*)(int)> >(at::Iterator&)", "at::run<...>"},
      {"f(int)::{lambda(int)#2}::operator()(int) const", "f::{lambda#2}::operator()"},
      {"A::g() const::{lambda()#1}::operator()() const &&", "A::g::{lambda#1}::operator()"},
      {"A::operator<(A const&) const", "A::operator<"},
      {"A& operator<< <int>(A&, int)", "operator<<<int>"},
      {"A::operator->()", "A::operator->"},
      {"operator new(unsigned long)", "operator new"},
      {"__device_stub__Z3addiiPi(int, int, int*)", "__device_stub_..."},
      {"broken<(", "broken<("},
      {"", ""}};
  for (const auto& [demangled, brief] : cases) EXPECT_EQ(brief_function(demangled), brief);
}

TEST(OwnFrame, GoesByTheSourceWhereThereIsALine) {
  const auto is_own = [](const char* file, const char* binary = "/home/me/app") {
    return is_own_native_frame({.function = "cudaSolve", .file = file, .line = 1}, binary);
  };
  EXPECT_TRUE(is_own("/home/me/cuda/solver.cu"));
  EXPECT_FALSE(is_own("/usr/include/c++/12/bits/invoke.h"));
  EXPECT_FALSE(is_own("/opt/cuda/bin/../include/cuda_runtime.h"));
  EXPECT_FALSE(is_own("/opt/cuda/include/cccl/thrust/sort.h"));
  EXPECT_FALSE(is_own("/tmp/tmpxft_1-6_solver.cudafe1.stub.c"));
  EXPECT_FALSE(is_own("/build/Blas.cpp", "/opt/libtorch/lib/libtorch_cuda.so"));
}

TEST(OwnFrame, GoesByTheFunctionWhereThereIsNone) {
  const auto is_own = [](const char* function) {
    return is_own_native_frame({.function = function}, "/home/me/app");
  };
  for (const char* own : {"main", "cuda_step", "solver::run"}) EXPECT_TRUE(is_own(own)) << own;
  for (const char* other : {"", "_start", "cudaLaunchKernel", "libcudart_static_4d8b",
                            "cublasSgemm", "thrust::sort<...>"}) {
    EXPECT_FALSE(is_own(other)) << other;
  }
}

TEST(KernelStubs, TellsAKernelFromTheFunctionOfItsNameThatLaunchesIt) {
  KernelStubs stubs;
  stubs.add_kernel("_ZN7kernels5scaleEPi");
  EXPECT_TRUE(stubs.has("_ZN7kernels5scaleEPi"));
  EXPECT_TRUE(stubs.has("scale"));
  EXPECT_FALSE(stubs.has("_Z5scalePi"));
  EXPECT_FALSE(stubs.has("main"));
}

// The end-to-end tests hold the lines against those of whichever Python runs them.
TEST(PythonLine, ReadsEachFormat) {
  const auto line = [](uint32_t version, std::initializer_list<uint8_t> table, uint64_t offset) {
    return python_line({version, 10}, std::as_bytes(std::span(table.begin(), table.end())), offset);
  };
  EXPECT_EQ(line(9, {0, 1, 4, 2, 6, 0xff}, 2), 11U);
  EXPECT_EQ(line(9, {0, 1, 4, 2, 6, 0xff}, 4), 13U);
  EXPECT_EQ(line(9, {0, 1, 4, 2, 6, 0xff}, 10), 12U);
  EXPECT_EQ(line(10, {4, 1, 2, 0x80, 6, 2}, 2), 11U);
  EXPECT_EQ(line(10, {4, 1, 2, 0x80, 6, 2}, 4), 0U);
  EXPECT_EQ(line(10, {4, 1, 2, 0x80, 6, 2}, 6), 13U);
  // One instruction on the next line, two with no line, and one 100 lines on.
  const std::initializer_list<uint8_t> locations = {0xd8, 4, 9, 0xf9, 0xe8, 0x48, 3};
  EXPECT_EQ(line(12, locations, 0), 11U);
  EXPECT_EQ(line(12, locations, 4), 0U);
  EXPECT_EQ(line(12, locations, 6), 111U);
  EXPECT_EQ(line(12, locations, 8), 0U);
  EXPECT_EQ(line(12, {0xe8, 0x7f}, 0), 0U);
}

}  // namespace
}  // namespace cudatap
