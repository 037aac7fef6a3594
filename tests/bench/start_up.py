"""What a tool adds to the whole time of a program that does next to nothing."""

import importlib.util
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import machine
from estimate import Estimate, estimate
from loop_process import Folders, LoopFailed

NATIVE = "Native"
ONE_TENSOR = "import torch; assert torch.ones(8, device='cuda').sum().item() == 8"


@dataclass(frozen=True)
class StartUp:
    program: str
    setting: str
    seconds: Estimate
    added_seconds: Estimate
    ratio: Estimate


def measure(folders: Folders, rounds: int) -> list[StartUp]:
    with tempfile.TemporaryDirectory(dir=folders.scratch) as folder:
        run = [str(folders.build / "bin/cudatap"), "run", "-q", "-o", str(Path(folder, "run.json"))]
        tools = {NATIVE: [], "cudatap": [*run, "--"]}
        peers = dict(tools)
        if sanitizer := machine.find_sanitizer():
            peers["compute-sanitizer"] = [sanitizer]
        loop = [str(folders.build / "tests/bench/launch-loop"), "1"]
        times = [*_measure("No CUDA", ["true"], tools, rounds),
                 *_measure("2,101 launches", loop, peers, rounds)]
        if importlib.util.find_spec("torch"):
            times += _measure("PyTorch, one tensor", [sys.executable, "-c", ONE_TENSOR], tools,
                              rounds)
        else:
            print("left out: PyTorch, which was not found", file=sys.stderr)
    return times


def table(times: list[StartUp]) -> list[str]:
    return ["| Program | Setting | Seconds | Added | Against native |", "|---|---|---|---|---|",
            *(f"| {each.program} | {each.setting} | {each.seconds.median:.3f} "
              f"| {each.added_seconds.format(3)} | {each.ratio.format(2)} |" for each in times)]


def _measure(name: str, program: list[str], tools: dict[str, list[str]],
             rounds: int) -> list[StartUp]:
    # The first start reads the program's files from the disk.
    _seconds_of(program)
    seconds: dict[str, list[float]] = {setting: [] for setting in tools}
    for number in range(rounds):
        for setting in list(tools)[::1 if number % 2 == 0 else -1]:
            seconds[setting].append(_seconds_of([*tools[setting], *program]))
    return [StartUp(name, setting, estimate(own),
                    estimate(one - native for one, native in zip(own, seconds[NATIVE])),
                    estimate(one / native for one, native in zip(own, seconds[NATIVE])))
            for setting, own in seconds.items()]


def _seconds_of(command: list[str]) -> float:
    started = time.monotonic()
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode != 0:
        raise LoopFailed(f"{command}: {result.stdout}{result.stderr}")
    return time.monotonic() - started
