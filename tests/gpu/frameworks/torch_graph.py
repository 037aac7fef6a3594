"""Trains a small network `eager` or in a `graph`. `scheduled` and `stale` are the same with a rate
that changes, which a replay does not follow."""

import sys

import torch

from digest import print_digest

how = sys.argv[1]
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(4096, 64), torch.nn.GELU(), torch.nn.LayerNorm(64),
                            torch.nn.Linear(64, 10)).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
batches = torch.randn(4, 32, 4096).cuda()
batch = torch.ones(32, 4096, device="cuda")
total = torch.zeros((), device="cuda")


def step():
    optimiser.zero_grad()
    loss = model(batch).square().mean()
    loss.backward()
    optimiser.step()
    return loss.detach()


def warm_up():
    step()
    step()


if how in ("graph", "stale"):
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        warm_up()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()
else:
    warm_up()

for index, data in enumerate(batches):
    batch.copy_(data)
    if how in ("stale", "scheduled") and index == 2:
        optimiser.param_groups[0]["lr"] = 0.005
    if how in ("graph", "stale"):
        graph.replay()
    else:
        loss = step()
    total += loss
print_digest(tensor.detach().cpu().numpy() for tensor in [total, *model.parameters()])
