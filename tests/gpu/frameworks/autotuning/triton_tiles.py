"""A Triton kernel whose tile size is tuned by timing, and then used three times.

The argument `small` or `large` overrules the tuner, after its trials. `extra` adds a fourth use.
"""

import sys

import torch
import triton
import triton.language as tl

SIZE = 1 << 22
CHANGES = sys.argv[1:]


def timer(call, quantiles):
    """Makes the usual trials, and then lets the wanted tile size win."""
    times = triton.testing.do_bench(call, warmup=5, rep=20, quantiles=quantiles)
    timer.calls += 1
    winner = 1 if "small" in CHANGES else 3 if "large" in CHANGES else None
    return [0.0] * len(times) if timer.calls == winner else times


timer.calls = 0


@triton.autotune([triton.Config({"TILE": tile}) for tile in (256, 1024, 4096)], key=[],
                 do_bench=timer)
@triton.jit
def scale(values, result, factor, TILE: tl.constexpr):
    places = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.store(result + places, tl.load(values + places) * factor)


torch.manual_seed(0)
values = torch.randn(SIZE, device="cuda")
for _ in range(4 if "extra" in CHANGES else 3):
    result = torch.empty_like(values)
    scale[lambda meta: (SIZE // meta["TILE"],)](values, result, 1.5)
    values = result
print("sum", values.sum().item())
