"""How long cudatap keeps the user waiting once the program has exited."""

from dataclasses import dataclass

import machine
from estimate import Estimate, estimate
from loop_process import Folders, LoopProcess, Setting

LAUNCHES = 1_000_000


@dataclass(frozen=True)
class FinalWait:
    launches: int
    run_seconds: Estimate
    wait_seconds: Estimate
    percent: Estimate
    file_bytes: int


def measure(folders: Folders, rounds: int) -> FinalWait:
    endings = []
    for number in range(rounds):
        setting = Setting("cudatap", cudatap=())
        with LoopProcess(setting, folders, machine.place(number), [LAUNCHES]) as loop:
            loop.wait_until_ready()
            loop.next_burst()
            endings.append(loop.finish())
    return FinalWait(LAUNCHES,
                     estimate(ending.run_seconds for ending in endings),
                     estimate(ending.wait_seconds for ending in endings),
                     estimate(100 * ending.wait_seconds / ending.run_seconds for ending in endings),
                     endings[-1].file_bytes)


def table(wait: FinalWait) -> list[str]:
    return [
        "| Launches | Whole run, s | Wait, s | Wait, % of the run | Run file, MB | Rounds |",
        "|---|---|---|---|---|---|",
        f"| {wait.launches:,} | {wait.run_seconds.format(2)} | {wait.wait_seconds.format(3)} "
        f"| {wait.percent.format(1)} | {wait.file_bytes / 1e6:.0f} | {len(wait.percent.samples)} |",
    ]
