// A library that is linked with the driver, for a program that is not.

#include <cuda.h>

// Launches tag(5, 6), and returns whether any call failed.
extern "C" int launch_tag(const char* cubin_path) {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction tag = nullptr;
  int arguments[] = {5, 6};
  void* slots[] = {&arguments[0], &arguments[1]};
  return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
         cuModuleLoad(&module, cubin_path) || cuModuleGetFunction(&tag, module, "tag") ||
         cuLaunchKernel(tag, 1, 1, 1, 1, 1, 1, 0, nullptr, slots, nullptr) || cuCtxSynchronize();
}
