"""One launch or so with each struct that PyTorch leaves partly uninitialised."""

import torch
from torch.nn import attention, functional

torch.manual_seed(0)
block = torch.randn(4, 6, 10).cuda()
picks = torch.tensor([4, 1]).cuda()
block[:, ::2].mul(0.5)
block.sum(1)
block.prod(1)
block[:, picks]
block.flip(1)
block.take(picks)
block.topk(2, 1)
torch.cat([block, block], 1)
torch.cat([block[:, ::2], block[:, ::3]], 1)
torch._assert_async(picks[0], "short")

weights = [block.clone(), torch.randn(70000).cuda()]
torch._foreach_mul_(weights, 0.25)
torch._foreach_div_(weights, [2.0, 3.0])
torch._foreach_norm(weights)
for each in weights:
    each.grad = each.clone()
torch.optim.AdamW(weights, lr=0.125, fused=True).step()

heads = torch.randn(1, 2, 64, 64).cuda()
with attention.sdpa_kernel(attention.SDPBackend.EFFICIENT_ATTENTION):
    functional.scaled_dot_product_attention(heads, heads, heads, dropout_p=0.1)
heads = heads.bfloat16()
with attention.sdpa_kernel(attention.SDPBackend.CUDNN_ATTENTION):
    functional.scaled_dot_product_attention(heads, heads, heads, dropout_p=0.1)
torch.cuda.synchronize()
