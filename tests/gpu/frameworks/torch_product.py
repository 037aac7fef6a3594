"""Products through cuBLAS, in three precisions."""

import torch

torch.manual_seed(0)
for kind in (torch.float32, torch.bfloat16, torch.float64):
    left, right = torch.randn(2, 1024, 1024).to(kind).cuda()
    print("sum", (left @ right).cpu().double().sum().item())
