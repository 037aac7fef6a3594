"""Normalises rows with a Triton kernel, between kernels of PyTorch. Tests plant bugs in copies."""

import hashlib

import torch
import triton
import triton.language as tl

ROWS, COLUMNS = 32, 200


@triton.jit
def layer_norm(values, weights, result, columns, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    inside = column < columns
    start = tl.program_id(0) * columns
    x = tl.load(values + start + column, mask=inside, other=0.0)  # the load
    mean = tl.sum(x, axis=0) / columns
    centred = tl.where(inside, x - mean, 0.0)  # the mask
    variance = tl.sum(centred * centred, axis=0) / columns
    scale = 1 / tl.sqrt(variance + 1e-5)  # the epsilon
    weight = tl.load(weights + column, mask=inside)
    tl.store(result + start + column, centred * scale * weight, mask=inside)  # the store


torch.manual_seed(0)
values = torch.randn(ROWS, COLUMNS).cuda() + 1
weights = torch.rand(COLUMNS).cuda()
result = torch.zeros_like(values)
layer_norm[(ROWS,)](values, weights, result, COLUMNS, BLOCK=256)
print(hashlib.sha256((result * 2).cpu().numpy().tobytes()).hexdigest())
