"""Runs CuPy's generated kernels, its built-in sort, and a RawModule that has a constant."""

import os

os.environ["CUPY_ACCELERATORS"] = ""  # compiling the CUB reductions takes many seconds

import cupy  # noqa: E402
import numpy  # noqa: E402

from digest import print_digest  # noqa: E402

SOURCE = """
__constant__ float coefficients[3];
extern "C" __global__ void polynomial(const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = coefficients[0] + x[i] * (coefficients[1] + x[i] * coefficients[2]);
}
"""

x = cupy.asarray(numpy.random.default_rng(0).standard_normal(4096, dtype=numpy.float32))
y = cupy.empty_like(x)
module = cupy.RawModule(code=SOURCE)
polynomial = module.get_function("polynomial")
coefficients = cupy.ndarray((3,), cupy.float32, module.get_global("coefficients"))
coefficients.set(numpy.array([0.5, -2.0, 0.25], dtype=numpy.float32))
polynomial((16,), (256,), (x, y))
results = [y, cupy.sort(y), (cupy.sin(y) * x).reshape(64, 64).sum(axis=1)]
print_digest(result.get() for result in results)
