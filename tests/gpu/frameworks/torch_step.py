"""Two training steps of a tiny network. With --profile, counts the second one's kernels."""

import json
import sys
import tempfile

import torch


def step():
    model.zero_grad()
    loss = model(batch).square().mean()
    loss.backward()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.sub_(parameter.grad, alpha=0.1)
    return loss.item()


def profile_step():
    activities = [torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=activities) as profile:
        step()
        torch.cuda.synchronize()
    with tempfile.TemporaryDirectory() as folder:
        profile.export_chrome_trace(f"{folder}/trace.json")
        with open(f"{folder}/trace.json", encoding="utf-8", errors="replace") as trace:
            return sum(event.get("cat") == "kernel" for event in json.load(trace)["traceEvents"])


torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.ReLU(), torch.nn.Linear(64, 8)).cuda()
batch = torch.randn(16, 32, device="cuda")
step()
if sys.argv[1:] == ["--profile"]:
    print("kernels", profile_step())
else:
    print("loss", step())
