"""Training steps of a model that torch.compile turns into Triton kernels and CUDA graphs."""

import os

os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # a pool of workers takes longer to start

import torch  # noqa: E402
from torch import nn  # noqa: E402

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(128, 256), nn.GELU(), nn.LayerNorm(256), nn.Linear(256, 10)).cuda()
compiled = torch.compile(model, mode="reduce-overhead")
optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
for _ in range(5):
    rows = torch.randn(64, 128, device="cuda")
    optimiser.zero_grad()
    loss = compiled(rows).square().mean()
    loss.backward()
    optimiser.step()
    print("loss", loss.item())
