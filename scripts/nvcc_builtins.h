// What nvcc declares by itself, so that clang-tidy can read .cu files. Clang's own CUDA headers
// support only the toolkits that are older than it. Add a built-in when a kernel first uses it.
#pragma once
#pragma clang system_header

// Clang's <new> calls these on the device.
#include <stdlib.h>
extern "C" __attribute__((device)) void* malloc(size_t);
extern "C" __attribute__((device)) void free(void*);

#include <cuda_runtime.h>

#undef __global__
#undef __host__
#undef __device__
#undef __constant__
#undef __shared__
#undef __managed__
#undef __grid_constant__
#undef __launch_bounds__
#define __global__ __attribute__((global))
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __launch_bounds__(...)
// An empty definition also suits the standard library, which writes __attribute__((__noinline__)).
#define __noinline__

extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ uint3 blockDim, gridDim;

extern "C" __device__ int printf(const char*, ...);
extern "C" __device__ void __assert_fail(const char*, const char*, unsigned, const char*);
__device__ double exp(double);
__device__ double sin(double);
__device__ float sinf(float);
template <class T>
__device__ T tex1Dfetch(cudaTextureObject_t, int);
__device__ void __syncthreads();
__device__ void __trap();
__device__ void __threadfence();
__device__ void __threadfence_system();
__device__ long long clock64();
__device__ void __syncwarp();
__device__ int __syncthreads_count(int);
__device__ unsigned __ballot_sync(unsigned, int);
template <class T>
__device__ T __shfl_xor_sync(unsigned, T, int);
__device__ void* __cvta_shared_to_generic(size_t);
__device__ void* __cvta_local_to_generic(size_t);
__device__ void* memcpy(void*, const void*, size_t);
__device__ int atomicAdd(int*, int);
__device__ int atomicMin(int*, int);

// Arithmetic
__device__ unsigned long long __umul64hi(unsigned long long, unsigned long long);
__device__ long long __mul64hi(long long, long long);
__device__ int __mulhi(int, int);
__device__ unsigned __umulhi(unsigned, unsigned);
__device__ unsigned __funnelshift_lc(unsigned, unsigned, unsigned);
__device__ unsigned __funnelshift_r(unsigned, unsigned, unsigned);
__device__ unsigned __byte_perm(unsigned, unsigned, unsigned);
__device__ int __popc(unsigned);
__device__ int __clz(int);
__device__ int abs(int);
__device__ unsigned __brev(unsigned);
__device__ int min(int, int);
__device__ unsigned max(unsigned, unsigned);
__device__ int __dp4a(int, int, int);
__device__ float fabsf(float);
__device__ float floorf(float);
__device__ float __saturatef(float);
__device__ float fminf(float, float);
__device__ float fmaxf(float, float);
__device__ float __fadd_rz(float, float);
__device__ float __fmul_rd(float, float);
__device__ float __fmul_ru(float, float);
__device__ float fmaf(float, float, float);
__device__ float __fmul_rn(float, float);
__device__ float sqrtf(float);
__device__ float __expf(float);
__device__ float __fdividef(float, float);
__device__ unsigned __float_as_uint(float);
struct __half;
struct __nv_bfloat16;
__device__ __half __float2half(float);
__device__ __half operator*(const __half&, const __half&);
__device__ __nv_bfloat16 operator*(const __nv_bfloat16&, const __nv_bfloat16&);
__device__ bool isnan(float);
__device__ bool isinf(float);
__device__ double log(double);
__device__ float sqrt(float);
__device__ double sqrt(double);
__device__ double fabs(double);
__device__ double rint(double);
__device__ double __dadd_rd(double, double);
__device__ double __dmul_rz(double, double);
__device__ double fma(double, double, double);
__device__ double __fma_ru(double, double, double);
__device__ int __float2int_rn(float);
__device__ unsigned __float2uint_rz(float);
__device__ long long __float2ll_rd(float);
__device__ int __double2int_ru(double);
__device__ unsigned long long __double2ull_rz(double);
__device__ float __uint2float_rz(unsigned);
__device__ float __ll2float_ru(long long);
__device__ float __double2float_rd(double);

// cuda_runtime.h declares these for nvcc alone.
template <class T>
cudaError_t cudaMemcpyToSymbol(const T&, const void*, size_t, size_t = 0,
                               cudaMemcpyKind = cudaMemcpyHostToDevice);
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T&, const void*, size_t, size_t, cudaMemcpyKind,
                                    cudaStream_t);
template <class T>
cudaError_t cudaMemcpyFromSymbol(void*, const T&, size_t);
template <class T>
cudaError_t cudaGetSymbolAddress(void**, const T&);
template <class T>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, T*);
template <class T>
cudaError_t cudaFuncSetAttribute(T*, cudaFuncAttribute, int);
template <class T>
cudaError_t cudaFuncSetCacheConfig(T*, cudaFuncCache);

__device__ void __nanosleep(unsigned);
__device__ float atomicAdd(float*, float);
__device__ unsigned atomicAdd(unsigned*, unsigned);
__device__ unsigned long long atomicAdd(unsigned long long*, unsigned long long);
__device__ unsigned long long atomicExch(unsigned long long*, unsigned long long);
__device__ unsigned atomicExch(unsigned*, unsigned);
__device__ unsigned atomicCAS(unsigned*, unsigned, unsigned);
__device__ unsigned long long __shfl_down_sync(unsigned, unsigned long long, unsigned);
__device__ unsigned long min(unsigned long, unsigned long);
template <class T>
__device__ T __ldg(const T*);

namespace cooperative_groups {
struct grid_group {
  __device__ void sync() const;
  __device__ unsigned long long thread_rank() const;
};
__device__ grid_group this_grid();
struct cluster_group {
  __device__ void sync() const;
  __device__ unsigned block_rank() const;
  template <class T>
  __device__ T* map_shared_rank(T*, unsigned) const;
};
__device__ cluster_group this_cluster();
}  // namespace cooperative_groups

// In place of <cuda_pipeline.h> and <mma.h>, which Clang cannot read.
#define _CUDA_PIPELINE_H_
__device__ void __pipeline_memcpy_async(void*, const void*, size_t);
__device__ void __pipeline_commit();
__device__ void __pipeline_wait_prior(size_t);
namespace nvcuda::wmma {
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major };
template <class Use, int, int, int, class T, class Layout = void>
struct fragment {};
template <class... T>
__device__ void fill_fragment(T&&...);
template <class... T>
__device__ void load_matrix_sync(T&&...);
template <class... T>
__device__ void mma_sync(T&&...);
template <class... T>
__device__ void store_matrix_sync(T&&...);
}  // namespace nvcuda::wmma

// What <<<...>>> turns into, by Clang's version.
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = nullptr);
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void* = nullptr);
