"""Measures capturing and replaying 4 GB, beside a plain copy to the host and a write to that disk.

usage: CUDATAP_BUILD=build python3 tests/bench/capture.py [--rounds N] [--folder DIR]
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import machine
from estimate import estimate
from machine import BUILD, CUDATAP

PROGRAM = BUILD / "tests/bench/capture"
SIZE = 4 << 30
CASES = {"read": "A kernel that reads 4 GB", "rewrite": "One that rewrites them, so 8 GB are saved"}


@dataclass
class Took:
    seconds: float
    # Of the command and its descendants together, at the worst moment that was seen.
    megabytes: float
    output: str


def resident_megabytes(pid: int) -> float:
    try:
        children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                    for child in (task / "children").read_text().split()]
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGESIZE") / 1e6 + sum(map(resident_megabytes, children))


def take(*command: object) -> Took:
    start = time.perf_counter()
    most = 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            most = max(most, resident_megabytes(process.pid))
            time.sleep(0.005)
        seconds = time.perf_counter() - start
        output = process.communicate()[0]
    if process.returncode != 0:
        raise SystemExit(f"{command} exited with {process.returncode}: {output}")
    return Took(seconds, most, output)


def one_round(folder: Path, case: str) -> dict[str, float]:
    folder.mkdir()
    plain = float(take(PROGRAM, SIZE, case, folder / "plain").output)
    (folder / "plain").unlink()
    # It starts the driver and ends, as a replay has to.
    native = take(PROGRAM, SIZE, case)
    run = folder / "run.json"
    capture = take(CUDATAP, "run", "-q", "--capture", "captured", "-o", run, PROGRAM, SIZE, case)
    replay = take(CUDATAP, "replay", run)
    shutil.rmtree(folder)
    added = [capture.seconds - native.seconds, replay.seconds - native.seconds]
    return {"Plain, s": plain, "Native program, s": native.seconds, "Capture adds, s": added[0],
            "Replay adds, s": added[1], "Both against plain": sum(added) / plain,
            "Host memory, MB": max(capture.megabytes, replay.megabytes)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--folder", help="where the files go; the temporary folder unless given")
    arguments = parser.parse_args()
    print(machine.describe()["gpu"])
    with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
        for case, name in CASES.items():
            rounds = [one_round(Path(scratch) / "round", case) for _ in range(arguments.rounds)]
            print(f"\n| {name} | Median |\n|---|---|")
            for figure in rounds[0]:
                digits = 0 if figure.endswith("MB") else 2
                print(f"| {figure} | {estimate(each[figure] for each in rounds).format(digits)} |")


if __name__ == "__main__":
    main()
