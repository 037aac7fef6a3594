#!/usr/bin/env python3
"""Measures on a real GPU what recording costs, and prints it as Markdown.

parts:
  loop    a loop of small launches with default options, against native
  peers   the same with --timing, with constants, under CUPTI tracing and compute-sanitizer
  threads the same loop, from eight threads at once
  start   the whole time of a program that does next to nothing
  wait    from the program's exit to cudatap's, after a million launches
  memory  the program's resident memory, against native
  growth  that memory over ten million launches (needs about 3 GB of disk)
"""

import argparse
import dataclasses
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import final_wait
import loop_time
import machine
import start_up
import target_memory
from loop_process import Folders, LoopFailed

ROOT = Path(__file__).resolve().parents[2]
FULL = {"loop_rounds": 17, "peer_rounds": 4, "wait_rounds": 3, "growth_launches": 10_000_000}
QUICK = {"loop_rounds": 3, "peer_rounds": 1, "wait_rounds": 1, "growth_launches": 1_000_000}
QUICK_PARTS = ["loop", "wait", "memory"]


@dataclasses.dataclass(frozen=True)
class Part:
    title: str
    measure: Callable[[Folders, argparse.Namespace], Any]
    table: Callable[[Any], list[str]]


PARTS = {
    "loop": Part("A launch with default options",
                 lambda folders, sizes: loop_time.measure_defaults(folders, sizes.loop_rounds),
                 loop_time.table),
    "peers": Part("Other settings and tools",
                  lambda folders, sizes: loop_time.measure_peers(folders, sizes.peer_rounds),
                  loop_time.table),
    "threads": Part("Eight threads at once",
                    lambda folders, sizes: loop_time.measure_threads(folders, sizes.peer_rounds),
                    loop_time.table),
    "start": Part("Starting and ending",
                  lambda folders, sizes: start_up.measure(folders, sizes.peer_rounds),
                  start_up.table),
    "wait": Part("The wait at the end",
                 lambda folders, sizes: final_wait.measure(folders, sizes.wait_rounds),
                 final_wait.table),
    "memory": Part("The program's memory",
                   lambda folders, _: target_memory.measure(folders),
                   target_memory.table),
    "growth": Part("Its memory over a long run",
                   lambda folders, sizes: target_memory.measure_growth(folders,
                                                                       sizes.growth_launches),
                   target_memory.growth_table),
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument("--quick", action="store_true",
                        help=f"few rounds, and by default only {', '.join(QUICK_PARTS)}")
    for name, default in FULL.items():
        parser.add_argument("--" + name.replace("_", "-"), type=positive, metavar="N",
                            help=f"default: {default:,}; with --quick {QUICK[name]:,}")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every sample here")
    parser.add_argument("--build", type=Path, metavar="DIR", help="a build folder or bundle",
                        default=os.environ.get("CUDATAP_BUILD") or ROOT / "build")
    parser.add_argument("--scratch", type=Path, metavar="DIR", default=tempfile.gettempdir(),
                        help="where the runs are written (default: %(default)s)")
    arguments = parser.parse_args()
    for name, default in (QUICK if arguments.quick else FULL).items():
        setattr(arguments, name, getattr(arguments, name) or default)
    arguments.parts = arguments.parts or (QUICK_PARTS if arguments.quick else list(PARTS))
    for name in arguments.parts:
        if name not in PARTS:
            parser.error(f"'{name}' is not one of {', '.join(PARTS)}")
    if not (arguments.build / "tests/bench/launch-loop").exists():
        parser.error(f"{arguments.build} lacks the benchmark's programs: build it with its tests")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    folders = Folders(arguments.build.resolve(), arguments.scratch)
    hardware = machine.describe()
    results: dict[str, Any] = {"machine": hardware}
    print("; ".join(hardware.values()) + ".")
    print("Figures are medians, with their 95% interval (up to eight rounds, the extremes).")
    failed = False
    for name in arguments.parts:
        part = PARTS[name]
        started = time.monotonic()
        try:
            results[name] = part.measure(folders, arguments)
        except LoopFailed as failure:
            print(f"{name} failed: {failure}", file=sys.stderr)
            failed = True
            continue
        print("", f"### {part.title}", "", *part.table(results[name]), sep="\n", flush=True)
        print(f"({name} took {time.monotonic() - started:.0f} s)", file=sys.stderr)
        if arguments.json:  # After each part, so that an interrupted run keeps what it has
            arguments.json.write_text(json.dumps(results, default=dataclasses.asdict) + "\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
