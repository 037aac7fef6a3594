"""Replays a graph whose input has been freed and reused. With `healthy`, it keeps the input."""

import sys

import torch

rows = torch.ones(1000, device="cuda")
out = torch.empty(1 << 20, device="cuda")[:1000]
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    torch.mul(rows, 2, out=out)  # captured
if sys.argv[1:] != ["healthy"]:
    del rows  # freed
other = torch.zeros(1000, device="cuda")
graph.replay()
print("sum", out.sum().item())
