"""Fills tensors of known addresses and sizes, one of them from a graph's private pool."""

import torch

tensors = [torch.empty(count, device="cuda") for count in (1000, 3000, 5 << 20)]
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    tensors.append(torch.zeros(2000, device="cuda"))
for number, tensor in enumerate(tensors):
    tensor[4:].fill_(1234.5)
    print(f"address.{number}={tensor.data_ptr()}")
    print(f"size.{number}={tensor.nbytes}")

with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU],
                            profile_memory=True) as profile:
    torch.empty(1 << 20, device="cuda")
print(f"profiled={max(event.device_memory_usage for event in profile.events())}")
