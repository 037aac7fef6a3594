"""One call each of many operations, to meet the argument structs of many libraries' kernels."""

import torch
from torch import nn

torch.manual_seed(0)
for dtype in (torch.float32, torch.float64, torch.float16):
    for size in (7, 300):
        left = torch.randn(size, size, device="cuda", dtype=dtype)
        left @ left[0], left[0] @ left[1], left @ left, left[None].expand(3, -1, -1) @ left
        torch.addmm(left[0], left[:2], left), left.sort(), left.topk(3), left.cumsum(1)
        left.flip(0), left.triu(), left[left > 0], left.argmax(1), left.std(0), left.median()
        torch.cat([left, left.t()]), left.softmax(1), left.flatten().unique()
square = torch.randn(96, 96, device="cuda")
positive = square @ square.t() + torch.eye(96, device="cuda")
torch.linalg.cholesky(positive), torch.linalg.qr(square), torch.linalg.solve(positive, square)
torch.linalg.eigh(positive), torch.fft.fft2(square), square.relu().to_sparse_csr() @ square

layers = [(nn.LSTM(16, 16), (5, 4, 16)), (nn.ConvTranspose2d(4, 8, 3), (2, 4, 9, 9)),
          (nn.Conv2d(8, 8, 3, padding=1, groups=8), (2, 8, 9, 9)),
          (nn.Conv3d(4, 8, 3, padding=1), (2, 4, 6, 6, 6)), (nn.GroupNorm(2, 8), (2, 8, 9))]
for layer, shape in layers:
    optimiser = torch.optim.Adam(layer.cuda().parameters(), fused=True)
    result = layer(torch.randn(shape, device="cuda", requires_grad=True))
    (result[0] if isinstance(result, tuple) else result).sum().backward()
    optimiser.step()
    torch.cuda.empty_cache()
torch.cuda.synchronize()
