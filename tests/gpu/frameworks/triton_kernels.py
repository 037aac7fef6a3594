"""Runs two Triton kernels with fixed tile sizes, since autotuning picks by timing."""

import torch
import triton
import triton.language as tl

from digest import print_digest

SIZE = 64


@triton.jit
def multiply(left, right, product, SIZE: tl.constexpr):
    tile = tl.arange(0, SIZE)[:, None] * SIZE + tl.arange(0, SIZE)[None, :]
    tl.store(product + tile, tl.dot(tl.load(left + tile), tl.load(right + tile)))


@triton.jit
def softmax_rows(values, result, temperature, SIZE: tl.constexpr):
    row = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    scaled = tl.load(values + row) / temperature
    powers = tl.exp(scaled - tl.max(scaled, axis=0))
    tl.store(result + row, powers / tl.sum(powers, axis=0))


torch.manual_seed(0)
left = torch.randn(SIZE, SIZE, device="cuda", dtype=torch.float16)
right = torch.randn(SIZE, SIZE, device="cuda", dtype=torch.float16)
product = torch.empty(SIZE, SIZE, device="cuda")
result = torch.empty_like(product)
multiply[(1,)](left, right, product, SIZE=SIZE)
softmax_rows[(SIZE,)](product, result, 2.5, SIZE=SIZE)
print_digest([product.cpu().numpy(), result.cpu().numpy()])
