"""Measures the replay of a graph under `cudatap run`, in turns with a native process.

One process can be faster than another throughout, so it takes several pairs of them. It also holds
the recorded replays against unhooked ones of the same graph in the same process.

usage: CUDATAP_BUILD=build python3 tests/bench/graph_replay.py
"""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import machine
from estimate import estimate
from machine import CUDATAP

HERE = Path(__file__).resolve().parent
NODES = 1000
PROCESS_PAIRS = 5
ROUNDS = 5
CASES = [("Kernels with no constants", "plain"), ("Kernels that read constants", "constants")]


class Times(NamedTuple):
    """Seconds for a replay, until it was done and for its call."""

    done: float
    call: float
    done_unhooked: float
    call_unhooked: float


def one_round(process: "subprocess.Popen[str]") -> Times:
    assert process.stdin is not None and process.stdout is not None
    print(file=process.stdin, flush=True)
    if not (line := process.stdout.readline()):
        raise SystemExit(f"{process.args!r} ended early")
    return Times(*map(float, line.split()))


def measure(program: Path, kernel: str) -> tuple[list[tuple[Times, Times]], float]:
    """The native and the recorded times of each round, and the run file's bytes for a replay."""
    run = program.with_name("run.json")
    command = [str(program), str(NODES), kernel]
    native, recorded = (
        subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        for words in (command, [str(CUDATAP), "run", "-q", "-o", str(run), "--", *command]))
    with native, recorded:
        rounds = [(one_round(native), one_round(recorded)) for _ in range(1 + ROUNDS)][1:]
    replays = [line for line in run.read_text().splitlines() if '"type":"graph_launch"' in line]
    end = json.loads(run.read_text())["end"]
    if not replays or end["launches"] != NODES * len(replays) or end["gaps"] or end["notes"]:
        raise SystemExit(f"not every node was recorded: {end}")
    return rounds, sum(map(len, replays)) / len(replays)


def main() -> None:
    print(machine.describe()["gpu"])
    print(f"| {NODES:,} nodes | Native replay, µs | Against native | Against unhooked "
          "| Added to the call, µs | Bytes a replay |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "graph_replay"
        nvcc = machine.tool("nvcc")
        subprocess.run([nvcc, "-O2", "-arch=native", "-o", program, HERE / "graph_replay.cu",
                        "-ldl"], check=True)
        for name, kernel in CASES:
            pairs = [measure(program, kernel) for _ in range(PROCESS_PAIRS)]
            rounds = [one for of_pair, _ in pairs for one in of_pair]
            columns = [
                estimate(native.done * 1e6 for native, _ in rounds).format(0),
                estimate(statistics.median(ours.done / native.done for native, ours in of_pair)
                         for of_pair, _ in pairs).format(3),
                estimate(ours.done / ours.done_unhooked for _, ours in rounds).format(3),
                estimate((ours.call - ours.call_unhooked) * 1e6 for _, ours in rounds).format(1),
                f"{pairs[0][1]:.0f}"]
            print("|", " | ".join([name, *columns]), "|")


if __name__ == "__main__":
    main()
