#!/usr/bin/env python3
"""Packs what bisect saw on a GPU, for the tests of tests/unit/divergence.

usage: scripts/test-gpu.sh tests/gpu/test_bisect.py --basetemp FOLDER
       scripts/pack_hunts.py ARCHIVE FOLDER

Each hunt that found a parting gets a folder, named after its kernel and the parting's kind. That
has the element, and for each build the listing of its code and the traces of the threads on the
trail. It needs nvdisasm.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

BUILDS = ("good", "bad")
Json = dict[str, Any]


def without_test_folders(text: str) -> str:
    return re.sub(r'"/[^"]*/(?=bisect/|frameworks/|planted\.py)', '"/src/', text)


def launch_in(run: Path, number: int) -> tuple[Json, str, Path]:
    """The launch, its kernel's name and its cubin."""
    records = json.loads(run.read_text())["records"]

    def find(kind: str, key: str, value: int) -> Json:
        return next(each for each in records if each["type"] == kind and each[key] == value)

    launch = find("launch", "n", number)
    kernel = find("kernel", "id", launch["kernel"])
    cubin = find("module", "id", kernel["module"])["cubin"]
    return launch, kernel["name"], Path(f"{run}.d/{cubin}.cubin")


def listing(cubin: Path, kernel: str) -> str:
    """The sections of the kernel and of all that it calls."""
    text = subprocess.run(["nvdisasm", "--print-code", "--print-line-info-inline", cubin],
                          check=True, capture_output=True, text=True).stdout
    parts = re.split(r"\t\.section\t\.text\.([^,]+)", text)
    sections = dict(zip(parts[1::2], parts[2::2]))
    wanted = [kernel]
    for name in wanted:
        called = dict.fromkeys(re.findall(r"`\(([^)]+)\)", sections[name]))
        wanted += [each for each in called if each in sections and each not in wanted]
    return "".join(f"\t.section\t.text.{name}{sections[name]}" for name in wanted)


def traces(logs: list[Path], threads: list[list[list[int]]]) -> str:
    """One log of these threads, each from the first file that has it."""
    lines: list[Json] = []
    sites = 0
    for log in logs:
        found = []
        numbers = {}
        for line in map(json.loads, log.read_text().splitlines()):
            if line["type"] == "site":
                numbers[line["id"]] = sites
                lines.append({**line, "id": sites})
                sites += 1
            elif line["type"] == "record" and [line["block"], line["thread"]] in threads:
                found.append([line["block"], line["thread"]])
                lines.append({**line, "site": numbers[line["site"]]})
        threads = [thread for thread in threads if thread not in found]
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in [*lines, line])


def pack(report: Json, hunt: Path, packed: Path) -> None:
    name = re.split(r"[<(]", report["launch"]["good"]["kernel"])[0].split()[-1]
    lines = "" if report["line_tables"]["bad"] else "-without-lines"
    folder = packed / f"{name}-{report['trail'][-1]['kind']}{lines}"
    folder.mkdir()
    accounts = [account for each in [*report["trail"], report["stores"]]
                for build in BUILDS if (account := each[build])]
    threads = [[each["block"], each["thread"]] for each in accounts]
    for build in BUILDS:
        launch, kernel, cubin = launch_in(hunt / f"{build}.json", report["launch"][build]["number"])
        logs = sorted(hunt.glob(f"{build}-trace-*.jsonl"))
        (folder / f"{build}.sass").write_text(without_test_folders(listing(cubin, kernel)))
        (folder / f"{build}.jsonl").write_text(without_test_folders(traces(logs, threads)))
    element = report["element"]
    bits = [element[build]["bits"] for build in BUILDS]
    words = [element["address"], *bits, len(bits[0]) // 2 - 1, *launch["block"]]
    (folder / "element").write_text(" ".join(map(str, words)) + "\n")


def main(archive: str, tests: str) -> None:
    with tempfile.TemporaryDirectory() as packed:
        for path in sorted({path.resolve() for path in Path(tests).rglob("report.json")}):
            report = json.loads(path.read_text() or "{}")
            if report.get("trail"):
                pack(report, path.parent / report["folder"], Path(packed))
        subprocess.run(["tar", "--create", "--file", archive, "--use-compress-program", "xz -9e",
                        "--sort=name", "--owner=0", "--group=0", "--mtime=@0", "-C", packed, "."],
                       check=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
