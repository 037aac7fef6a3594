// As much of libcudart as a small program that nvcc linked with `-cudart shared` needs. Like the
// real one, it hands the driver the address of each fat binary's wrapper.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <map>
#include <string>

namespace {

struct Registered {
  CUlibrary library;
  std::string name;
};

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared = 0;
  CUstream stream = nullptr;
};

Configuration pending;

// By the address of a kernel's stub or a variable's shadow.
std::map<const void*, Registered>& registered() {
  static std::map<const void*, Registered> all;
  return all;
}

cudaError_t as_error(CUresult result) {
  return static_cast<cudaError_t>(result);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
extern "C" {

CUlibrary __cudaRegisterFatBinary(const void* wrapper) {
  CUcontext context = nullptr;
  CUlibrary library = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuLibraryLoadData(&library, wrapper, nullptr, nullptr, 0, nullptr, nullptr, 0);
  return library;
}

void __cudaRegisterFatBinaryEnd(CUlibrary /*library*/) {}
void __cudaUnregisterFatBinary(CUlibrary /*library*/) {}
char __cudaInitModule(CUlibrary /*library*/) {
  return 1;
}

void __cudaRegisterFunction(CUlibrary library, const void* stub, char* /*unused*/,
                            const char* name) {
  registered()[stub] = {library, name};
}

void __cudaRegisterVar(CUlibrary library, const void* shadow, char* /*unused*/, const char* name) {
  registered()[shadow] = {library, name};
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, CUstream stream) {
  pending = {grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, CUstream* stream) {
  *grid = pending.grid;
  *block = pending.block;
  *shared = pending.shared;
  *stream = pending.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(CUkernel* kernel, const void* stub) {
  const Registered& known = registered().at(stub);
  return as_error(cuLibraryGetKernel(kernel, known.library, known.name.c_str()));
}

cudaError_t __cudaLaunchKernel(CUkernel kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared, CUstream stream) {
  return as_error(cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), grid.x, grid.y, grid.z,
                                 block.x, block.y, block.z, static_cast<unsigned>(shared), stream,
                                 arguments, nullptr));
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                             size_t shared, CUstream stream) {
  CUkernel kernel = nullptr;
  __cudaGetKernel(&kernel, stub);
  return __cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

cudaError_t cudaMemcpyToSymbol(const void* shadow, const void* from, size_t size, size_t offset,
                               cudaMemcpyKind /*kind*/) {
  const Registered& known = registered().at(shadow);
  CUdeviceptr address = 0;
  cuLibraryGetGlobal(&address, nullptr, known.library, known.name.c_str());
  return as_error(cuMemcpyHtoD(address + offset, from, size));
}

cudaError_t cudaMalloc(void** address, size_t size) {
  return as_error(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(address), size));
}

cudaError_t cudaFree(void* address) {
  return as_error(cuMemFree(reinterpret_cast<CUdeviceptr>(address)));
}

cudaError_t cudaDeviceSynchronize() {
  return as_error(cuCtxSynchronize());
}

cudaError_t cudaGetLastError() {
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t /*error*/) {
  return "the stand-in driver refused";
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
