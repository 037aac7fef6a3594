#!/usr/bin/env python3
"""Measures on a real GPU what recording costs a PyTorch training step, and prints it as Markdown.

The step is that of a small transformer. It is bound by Python and the launch calls, so it is the
worst case. Each setting has several processes, since one process differs from the next by more than
cudatap adds. They take turns on the same cores, and ratios are taken within a round.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import machine
from estimate import estimate

STEPS_A_TURN = 5
# These settings are close, and need many processes and rounds. The rest get one and few.
CLOSE = ("Native", "cudatap", "cudatap `--crash`")
FEW_ROUNDS = 7
# Python's thread and autograd's.
CORES = set(sorted(os.sched_getaffinity(0))[-2:])

# Each with the options of `cudatap run`, or None without it.
SETTINGS: dict[str, list[str] | None] = {
    "Native": None,
    "cudatap": [],
    "cudatap `--crash`": ["--crash"],
    "cudatap `--keep-aslr`": ["--keep-aslr"],
    "`torch.profiler`": None,
    "cudatap `--stacks`": ["--stacks"],
    "cudatap `--hash`": ["--hash"],
}


def serve(profiled: bool) -> None:
    """Takes a turn for each line of stdin, and prints the seconds of a step."""
    sys.path.insert(0, str(machine.ROOT / "tests/gpu/frameworks/workloads"))
    import torch  # type: ignore
    import transformer  # type: ignore

    step = transformer.trainer()
    for _ in sys.stdin:
        # Starting and ending the profiler is not counted.
        with torch.profiler.profile() if profiled else contextlib.nullcontext():
            step()
            torch.cuda.synchronize()
            started = time.perf_counter()
            for _ in range(STEPS_A_TURN):
                step()
            torch.cuda.synchronize()
            seconds = time.perf_counter() - started
        # Only now, so that the processes warm up side by side.
        for thread in os.listdir("/proc/self/task"):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), CORES)
        print(seconds / STEPS_A_TURN, flush=True)


class Worker:
    def __init__(self, setting: str, cudatap: Path, output: Path) -> None:
        options = SETTINGS[setting]
        self.output = None if options is None else output
        recorder = [] if options is None else [str(cudatap), "run", "-q", "-o", str(output),
                                               *options]
        self.process = subprocess.Popen([*recorder, sys.executable, __file__, "--serve", setting],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self) -> None:
        assert self.process.stdin
        print(file=self.process.stdin, flush=True)

    def answer(self) -> float:
        assert self.process.stdout
        return float(self.process.stdout.readline())

    def turn(self) -> float:
        self.ask()
        return self.answer()

    def finish(self) -> int:
        """Returns the number of launches that it recorded."""
        assert self.process.wait() == 0
        if self.output is None:
            return 0
        end = json.loads("{" + self.output.read_text().splitlines()[-1])["end"]
        assert not end["gaps"] and end["launches"] > 0, end
        return int(end["launches"])


def measure(cudatap: Path, folder: Path, processes: int, rounds: int) -> None:
    counts = {setting: processes if setting in CLOSE else 1 for setting in SETTINGS}
    workers = [(setting, Worker(setting, cudatap, folder / f"{i}.{k}.json"))
               for i, setting in enumerate(SETTINGS) for k in range(counts[setting])]
    for _, worker in workers:
        worker.ask()
    for _, worker in workers:
        worker.answer()
    times: dict[str, list[float]] = {setting: [] for setting in SETTINGS}
    for number in range(rounds):
        turns: dict[str, list[float]] = {setting: [] for setting in SETTINGS}
        for setting, worker in workers[::1 if number % 2 == 0 else -1]:
            if setting in CLOSE or number < FEW_ROUNDS:
                turns[setting].append(worker.turn())
        for setting, seconds in turns.items():
            times[setting] += [statistics.median(seconds)] if seconds else []
    for _, worker in workers:
        assert worker.process.stdin
        worker.process.stdin.close()
    launches = {(setting, worker.finish()) for setting, worker in workers}
    assert len(launches) == len(SETTINGS), f"the recordings have {launches} launches"

    print("| Setting | ms a step | Against native | Processes | Rounds |\n|---|---|---|---|---|")
    for setting, seconds in times.items():
        ratio = estimate(own / native for own, native in zip(seconds, times["Native"]))
        print(f"| {setting} | {1e3 * statistics.median(seconds):.2f} | {ratio.format(3)} "
              f"| {counts[setting]} | {len(seconds)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=6, help="native ones, and recorded ones")
    parser.add_argument("--rounds", type=int, default=45)
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        return serve("profiler" in arguments.serve)
    print("; ".join(machine.describe().values()) + ".\n")
    with tempfile.TemporaryDirectory() as folder:
        measure(machine.CUDATAP, Path(folder), arguments.processes, arguments.rounds)


if __name__ == "__main__":
    main()
