// The driver's interface as of CUDA 13.0, also where the toolkit is as old as 12.4. What is hooked
// must not depend on the toolkit: the program and the driver may be newer than it.
//
// A toolkit that has these declarations checks them: an alias may be repeated only for the same
// type, and the assertions hold for its structs as for the ones here.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <cstddef>

#if CUDA_VERSION < 12080

struct CUmemcpyAttributes;

enum CUtensorMapIm2ColWideMode : unsigned {};

enum CUmemcpy3DOperandType : unsigned { CU_MEMCPY_OPERAND_TYPE_ARRAY = 2 };

// Of the structs, only what the hooks read has a name.
struct CUmemcpy3DOperand {
  CUmemcpy3DOperandType type;
  union {
    struct {
      CUdeviceptr ptr;
      size_t rowLength;
    } ptr;
    struct {
      CUarray array;
    } array;
    std::byte whole[32];
  } op;
};

struct CUDA_MEMCPY3D_BATCH_OP {
  CUmemcpy3DOperand src;
  CUmemcpy3DOperand dst;
  struct {
    size_t width;
    size_t height;
    size_t depth;
  } extent;
  std::byte rest[8];
};

#endif

static_assert(CU_MEMCPY_OPERAND_TYPE_ARRAY == 2 && sizeof(CUmemcpy3DOperandType) == 4 &&
              sizeof(CUtensorMapIm2ColWideMode) == 4);
static_assert(offsetof(CUmemcpy3DOperand, type) == 0 &&
              offsetof(CUmemcpy3DOperand, op.ptr.ptr) == 8 &&
              offsetof(CUmemcpy3DOperand, op.ptr.rowLength) == 16 &&
              offsetof(CUmemcpy3DOperand, op.array.array) == 8);
static_assert(offsetof(CUDA_MEMCPY3D_BATCH_OP, src) == 0 &&
              offsetof(CUDA_MEMCPY3D_BATCH_OP, dst) == 40 &&
              offsetof(CUDA_MEMCPY3D_BATCH_OP, extent.width) == 80 &&
              offsetof(CUDA_MEMCPY3D_BATCH_OP, extent.height) == 88 &&
              offsetof(CUDA_MEMCPY3D_BATCH_OP, extent.depth) == 96 &&
              sizeof(CUDA_MEMCPY3D_BATCH_OP) == 112);

using PFN_cuGreenCtxStreamCreate_v12050 = CUresult (*)(CUstream*, CUgreenCtx, unsigned, int);
using PFN_cuCtxRecordEvent_v12050 = CUresult (*)(CUcontext, CUevent);
using PFN_cuCtxWaitEvent_v12050 = CUresult (*)(CUcontext, CUevent);

using PFN_cuEventElapsedTime_v12080 = CUresult (*)(float*, CUevent, CUevent);
using PFN_cuMemcpyBatchAsync_v12080 = CUresult (*)(CUdeviceptr*, CUdeviceptr*, size_t*, size_t,
                                                   CUmemcpyAttributes*, size_t*, size_t, size_t*,
                                                   CUstream);
using PFN_cuMemcpy3DBatchAsync_v12080 = CUresult (*)(size_t, CUDA_MEMCPY3D_BATCH_OP*, size_t*,
                                                     unsigned long long, CUstream);
using PFN_cuTensorMapEncodeIm2colWide_v12080 = CUresult (*)(
    CUtensorMap*, CUtensorMapDataType, cuuint32_t, void*, const cuuint64_t*, const cuuint64_t*, int,
    int, cuuint32_t, cuuint32_t, const cuuint32_t*, CUtensorMapInterleave,
    CUtensorMapIm2ColWideMode, CUtensorMapSwizzle, CUtensorMapL2promotion, CUtensorMapFloatOOBfill);

using PFN_cuCtxSynchronize_v13000 = CUresult (*)(CUcontext);
using PFN_cuMemcpyBatchAsync_v13000 = CUresult (*)(CUdeviceptr*, CUdeviceptr*, size_t*, size_t,
                                                   CUmemcpyAttributes*, size_t*, size_t, CUstream);
using PFN_cuMemcpy3DBatchAsync_v13000 = CUresult (*)(size_t, CUDA_MEMCPY3D_BATCH_OP*,
                                                     unsigned long long, CUstream);
