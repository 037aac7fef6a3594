"""Data-parallel steps under torchrun. With the argument `extra`, rank 1 makes one launch more.

The ranks talk through gloo, since NCCL does not let two share a GPU.
"""

import sys

import torch
import torch.distributed as group

group.init_process_group("gloo")
torch.cuda.set_device(group.get_rank() % torch.cuda.device_count())
torch.manual_seed(0)
model = torch.nn.Linear(64, 64).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
rows = torch.randn(group.get_world_size(), 32, 64)[group.get_rank()].cuda()
for step in range(3):
    optimiser.zero_grad()
    model(rows).square().mean().backward()
    if sys.argv[1:] == ["extra"] and (group.get_rank(), step) == (1, 1):
        model.weight.grad.clamp_(-1, 1)  # extra
    for parameter in model.parameters():
        group.all_reduce(parameter.grad)
    optimiser.step()
group.destroy_process_group()
