#!/usr/bin/env python3
"""Prints the time of a small training step, to be compared with and without cudatap.

It is bound by Python and the launch calls, so it is the worst case. `ranges` is the PyTorch step
with an NVTX range around every operator.
"""

import argparse
import contextlib
import statistics
import time
from collections.abc import Callable
from typing import Any

ROUNDS = 15
STEPS = 10


def torch_steps(with_ranges: bool) -> Callable[[], None]:
    import torch  # type: ignore

    layer = torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 2).cuda()
    optimiser = torch.optim.AdamW(model.parameters())
    batch = torch.randn(8, 32, 128, device="cuda")

    def steps() -> None:
        with torch.autograd.profiler.emit_nvtx() if with_ranges else contextlib.nullcontext():
            for _ in range(STEPS):
                optimiser.zero_grad()
                model(batch).square().mean().backward()
                optimiser.step()
        torch.cuda.synchronize()
    return steps


def jax_steps() -> Callable[[], None]:
    import jax  # type: ignore

    def loss(weights: Any) -> Any:
        return jax.numpy.tanh(weights @ weights).mean()

    step = jax.jit(lambda weights: weights - jax.grad(loss)(weights))
    start = jax.numpy.ones((64, 64))

    def steps() -> None:
        weights = start
        for _ in range(STEPS):
            weights = step(weights)
        weights.block_until_ready()
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["torch", "ranges", "jax"])
    kind = parser.parse_args().step
    steps = jax_steps() if kind == "jax" else torch_steps(kind == "ranges")
    steps()
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        steps()
        times.append((time.perf_counter() - started) / STEPS)
    print(f"{1e3 * statistics.median(times):.3f} ms a step")


if __name__ == "__main__":
    main()
