"""Healthy PyTorch on several streams. With `no_wait` or `no_record_stream` it has that mistake."""

import functools
import sys
import threading

import torch

MISTAKE = sys.argv[1] if len(sys.argv) > 1 else ""
STEPS = 40

torch.manual_seed(0)
model = torch.nn.Sequential(
    torch.nn.Conv2d(3, 16, 3, padding=1), torch.nn.BatchNorm2d(16), torch.nn.ReLU(),
    torch.nn.Flatten(), torch.nn.Linear(16 * 32 * 32, 10)).cuda()
optimiser = torch.optim.AdamW(model.parameters())
main, upload, download = torch.cuda.current_stream(), torch.cuda.Stream(), torch.cuda.Stream()


def pinned_batch():
    return torch.randn(64, 3, 32, 32).pin_memory()


# Pinning queries the events of earlier uploads, and so often supplies the missing order.
if MISTAKE == "no_wait":
    pinned_batch = functools.cache(pinned_batch)


def prefetch():
    with torch.cuda.stream(upload):
        return pinned_batch().cuda(non_blocking=True)  # upload


def train():
    """The next batch comes in, and the last output goes out, beside each step."""
    outputs = torch.empty(STEPS, 64, 10).pin_memory()
    following = prefetch()
    for step in range(STEPS):
        if MISTAKE != "no_wait":
            main.wait_stream(upload)
        batch = following
        if MISTAKE != "no_record_stream":
            batch.record_stream(main)
        following = prefetch()
        output = model(batch)
        download.wait_stream(main)
        with torch.cuda.stream(download):
            outputs[step].copy_(output.detach(), non_blocking=True)
        output.record_stream(download)
        optimiser.zero_grad()
        output.square().mean().backward()
        optimiser.step()


def branches():
    """Two streams share the forward pass, so autograd has to order the backward pass."""
    weights = torch.randn(512, 512, device="cuda", requires_grad=True)
    for _ in range(STEPS):
        parts = []
        for stream in upload, download:
            stream.wait_stream(main)
            with torch.cuda.stream(stream):
                parts.append(torch.fft.rfft((weights @ weights).clone()).abs())
        for stream, part in zip((upload, download), parts):
            main.wait_stream(stream)
            part.record_stream(main)
        sum(parts).sum().backward()


def serve():
    with torch.cuda.stream(torch.cuda.Stream()), torch.no_grad():
        for _ in range(STEPS):
            model(torch.randn(8, 3, 32, 32).cuda()).argmax().item()


train()
torch.cuda.synchronize()
if not MISTAKE:
    branches()
    model.eval()
    servers = [threading.Thread(target=serve) for _ in range(3)]
    for server in servers:
        server.start()
    for server in servers:
        server.join()
    graphed = torch.cuda.make_graphed_callables(
        torch.nn.Linear(64, 64).cuda(), (torch.randn(8, 64, device="cuda"),))
    for _ in range(STEPS):
        graphed(torch.randn(8, 64).pin_memory().cuda(non_blocking=True)).sum().backward()
    torch.cuda.synchronize()
