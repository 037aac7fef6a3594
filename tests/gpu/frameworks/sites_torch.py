"""The parts of a training step in NVTX ranges. A comment names each line that cudatap must find."""

import torch
from torch.cuda.nvtx import range as part


class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(_, tensor):
        return tensor * 2  # custom forward

    @staticmethod
    def backward(_, gradient):
        return gradient * 2  # custom backward


@torch.compile  # compiled
def fused(tensor):
    return (tensor.sin() * 3 + 1).sum()


model = torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.GELU(), torch.nn.Linear(64, 8)).cuda()
optimiser = torch.optim.AdamW(model.parameters())
batch = torch.randn(16, 32, device="cuda")  # batch
for _ in range(2):
    with part("step"):
        with part("forward"):
            loss = Doubled.apply(model(batch)).square().mean()  # forward
        with part("backward"):
            loss.backward()  # backward
        with part("optimiser"):
            optimiser.step()  # optimiser
    torch.cuda.synchronize()

leaf = torch.randn(1000, device="cuda", requires_grad=True)
for name in ("warm-up", "compiled"):
    with part(name):
        total = fused(leaf)
        total.backward()  # compiled backward
torch.cuda.synchronize()
