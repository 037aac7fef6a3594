// Compiles a kernel with NVRTC, to PTX or to a cubin, runs it and prints its result.

#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "scenario.h"

namespace {

constexpr char kSource[] = R"(
__constant__ int bias = 1;
extern "C" __global__ void add_with_bias(int a, int b, int* d) { *d = a + b + bias; }
)";

void check_nvrtc(nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return;
  std::fprintf(stderr, "NVRTC: %s\n", nvrtcGetErrorString(result));
  std::exit(1);
}

std::string device_architecture() {
  int major = 0;
  int minor = 0;
  CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  CHECK(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0));
  return std::to_string(major * 10 + minor);
}

std::vector<char> compile(bool to_cubin) {
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtcCreateProgram(&program, kSource, "bias.cu", 0, nullptr, nullptr));
  const std::string target = (to_cubin ? "-arch=sm_" : "-arch=compute_") + device_architecture();
  const char* options[] = {target.c_str()};
  check_nvrtc(nvrtcCompileProgram(program, 1, options));
  size_t size = 0;
  check_nvrtc((to_cubin ? nvrtcGetCUBINSize : nvrtcGetPTXSize)(program, &size));
  std::vector<char> image(size);
  check_nvrtc((to_cubin ? nvrtcGetCUBIN : nvrtcGetPTX)(program, image.data()));
  check_nvrtc(nvrtcDestroyProgram(&program));
  return image;
}

void run(bool to_cubin) {
  int* d = allocate<int>();
  std::vector<char> image = compile(to_cubin);
  cudaLibrary_t library = nullptr;
  CHECK(cudaLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  // The driver has its own copy by now, and so must a recorder.
  image.assign(image.size(), 0);

  void* bias = nullptr;
  size_t bias_size = 0;
  CHECK(cudaLibraryGetGlobal(&bias, &bias_size, library, "bias"));
  const int new_bias = 1000;
  CHECK(cudaMemcpy(bias, &new_bias, sizeof(new_bias), cudaMemcpyHostToDevice));

  cudaKernel_t kernel = nullptr;
  CHECK(cudaLibraryGetKernel(&kernel, library, "add_with_bias"));
  int a = 10;
  int b = 15;
  void* slots[] = {&a, &b, &d};
  CHECK(cudaLaunchKernel(static_cast<const void*>(kernel), dim3(1), dim3(1), slots, 0, nullptr));
  std::printf("%d\n", fetch(d));
  CHECK(cudaLibraryUnload(library));
}

}  // namespace

int main(int argc, char** argv) {
  return play_scenario(argc, argv, {{"ptx", [] { run(false); }}, {"cubin", [] { run(true); }}});
}
