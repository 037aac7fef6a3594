"""Looks up a row that the table lacks, while PyTorch holds as many GB as the argument says."""

import sys

import torch

ballast = [torch.ones(1 << 28, device="cuda") for _ in range(int(sys.argv[1]))]
table = torch.arange(40, dtype=torch.float32, device="cuda").reshape(10, 4)
rows = torch.tensor([1, 2, 12345, 3], device="cuda")
try:
    print(torch.nn.functional.embedding(rows, table).sum().item())
except RuntimeError as error:
    print(str(error).splitlines()[0])
    sys.exit(1)
