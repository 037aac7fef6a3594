"""A product of matrices in which tensor cores multiply 0 by inf, and a kernel that reads it."""

import torch

left, right = torch.ones(2, 256, 256, dtype=torch.bfloat16)
left[3, 5] = torch.inf
right[5, 7] = 0
left, right = left.cuda(), right.cuda()
product = left @ right  # product
print("NaNs", (product * 2).cpu().isnan().sum().item())
