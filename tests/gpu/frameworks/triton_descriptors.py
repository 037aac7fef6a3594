"""Copies a matrix through TMA, with descriptors that Triton encodes on the host."""

import torch
import triton
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def copy_tile(source, target):
    target.store([0, 0], source.load([0, 0]))


matrix = torch.randn(48, 64, device="cuda", dtype=torch.float16)
copy = torch.zeros_like(matrix)
copy_tile[(1,)](*(TensorDescriptor.from_tensor(each, [16, 64]) for each in (matrix, copy)))
print("copied", torch.equal(copy[:16], matrix[:16]))
