"""CuPy's kinds of kernel, each in an NVTX range that is named as the mark on its line."""

import cupy
from cupyx.profiler import time_range as part

twice = cupy.RawKernel('extern "C" __global__ void twice(float* x) { x[threadIdx.x] *= 2; }',
                       "twice")
with part("elementwise"):
    values = cupy.arange(64, dtype=cupy.float32) + 1  # elementwise
with part("raw"):
    twice((1,), (64,), (values,))  # raw
with part("reduction"):
    total = values.sum()  # reduction
with part("product"):
    square = values.reshape(8, 8) @ values.reshape(8, 8)  # product
cupy.cuda.Device().synchronize()
