#!/usr/bin/env python3
"""Keeps what one version of the format stores, and what cudatap says of it, for the tests.

usage: scripts/record_version.py record CUDATAP FOLDER         on a GPU machine with nvcc
       scripts/record_version.py pack CUDATAP FOLDER ARCHIVE   anywhere, with xxhsum

The runs of a released version are never recorded again. Pack them anew only for a corrected answer.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pack_faults import copy_run

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ["examples/blur.cu", "tests/gpu/programs/replayed.cu",
           "tests/gpu/programs/verdicts/faults.cu", "tests/gpu/programs/verdicts/nans.cu"]
RUNS = {
    "a.json": "run --hash --stacks ./blur 6",
    "b.json": "run --hash --stacks ./blur 8",
    "timed.json": "run --timing --verify ./blur 6",
    "measured.json": "run --read-banks ./blur 6",
    "baseline.json": "baseline --hash ./blur 6",
    "captured.json": "run --capture . ./replayed variables",
    "graph.json": "run --capture scale ./replayed graph",
    "nan.json": "run --nan ./nans padding",
    "fault.json": "run --crash ./faults rays",
}
QUESTIONS = [
    *(question.format(run) for run in RUNS
      for question in ("show {}", "show {} --launch 0", "check {}", "diff {0} {0}")),
    "diff a.json b.json",
    "diff baseline.json a.json",
    "diff baseline.json b.json",
    "bank measured.json --launch 0",
    "dump graph.json --launch 1 --arg 0 --when before",
    "dump graph.json --launch 1 --arg 0 --when after",
    "dump fault.json --launch 0 --arg 0 --count 64",
]


def record(cudatap: Path, folder: Path) -> None:
    # A run names its program's path and its host. Neither should tell of the machine that made it.
    with tempfile.TemporaryDirectory(prefix="cudatap.", dir="/tmp") as scratch:
        shutil.copytree(ROOT / "tests/gpu/programs", f"{scratch}/tests/gpu/programs")
        shutil.copytree(ROOT / "examples", f"{scratch}/examples",
                        ignore=shutil.ignore_patterns("recordings"))
        for source in SOURCES:
            subprocess.run(["nvcc", "-g", "-lineinfo", "-arch=native", "-o", Path(source).stem,
                            source], cwd=scratch, check=True)
        for name, command in RUNS.items():
            verb, *words = command.split()
            # The program that faults has no exit code of 0.
            subprocess.run([cudatap, verb, "-o", name, *words], cwd=scratch, check=False)
            text = Path(scratch, name).read_text()
            shutil.copytree(f"{scratch}/{name}.d", folder / f"{name}.d")
            (folder / name).write_text(re.sub('"host":"[^"]*"', '"host":"gpu-host"', text, count=1))


def answer(cudatap: Path, folder: Path, question: str) -> dict[str, object]:
    words = [*question.split(), "--json"]
    result = subprocess.run([cudatap, *words], cwd=folder, capture_output=True, text=True,
                            check=False)
    if not result.stdout:
        raise SystemExit(f"cudatap {question}: {result.stderr}")
    return {"arguments": words, "exit_code": result.returncode, "output": result.stdout}


def pack(cudatap: Path, runs: Path, archive: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for run in RUNS:
            if any((runs / f"{run}.d").glob("*.nvcudmp")):
                copy_run(runs / run, folder)
            else:
                shutil.copy(runs / run, folder)
                shutil.copytree(runs / f"{run}.d", folder / f"{run}.d")
        answers = [answer(cudatap, folder, question) for question in QUESTIONS]
        (folder / "answers").write_text(json.dumps(answers))
        subprocess.run(["tar", "--sparse", "--sort=name", "--owner=0", "--group=0", "-C", folder,
                        "-cJf", archive, "."], check=True)


def main() -> None:
    match sys.argv[1:2], [Path(each).resolve() for each in sys.argv[2:]]:
        case ["record"], [cudatap, folder]:
            record(cudatap, folder)
        case ["pack"], [cudatap, folder, archive]:
            pack(cudatap, folder, archive)
        case _:
            raise SystemExit(__doc__)


if __name__ == "__main__":
    main()
