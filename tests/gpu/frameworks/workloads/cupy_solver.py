"""Conjugate gradients and a stencil in CuPy, whose arrays come from its memory pool."""

import os

os.environ["CUPY_ACCELERATORS"] = ""  # compiling the CUB reductions takes many seconds

import cupy  # noqa: E402
import numpy  # noqa: E402

random = numpy.random.default_rng(0)
root = cupy.asarray(random.standard_normal((256, 256), dtype=numpy.float32))
matrix = root @ root.T + 256 * cupy.eye(256, dtype=cupy.float32)
residual = cupy.asarray(random.standard_normal(256, dtype=numpy.float32))
solution, direction = cupy.zeros_like(residual), residual.copy()
for _ in range(5):
    image = matrix @ direction
    before = (residual * residual).sum()
    length = before / (direction * image).sum()
    solution += length * direction
    residual -= length * image
    direction = residual + (residual * residual).sum() / before * direction
    root[1:-1, 1:-1] = 0.25 * (root[2:, 1:-1] + root[:-2, 1:-1] + root[1:-1, 2:] + root[1:-1, :-2])
print("largest", float(cupy.sort(solution)[-1]), "mean", float(root.mean()))
