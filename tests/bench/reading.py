"""Times `cudatap diff` on large made-up runs, beside `jq empty` on the same two files.

Needs no GPU. Example: CUDATAP_BUILD=build python3 tests/bench/reading.py --launches 1000000
"""

import argparse
import os
import random
import shutil
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from machine import CUDATAP

KERNELS = 20
BUFFERS = 64
BUFFER_SIZE = 1 << 20

HEAD = """{"format":"cudatap-run","version":1,
"run":{"tool":"reading.py","command":[],"host":"","started":"","address_randomisation":true,\
"options":{"cupti":"off"}},
"records":[
{"type":"process","id":0,"pid":2,"parent_pid":1,"time":0,"executable":"app","command":[],\
"environment":{},"driver_version":13000},
{"type":"thread","id":0,"process":0,"tid":2},
{"type":"context","id":0,"process":0,"handle":"0x1","device":0},
{"type":"stream","id":0,"context":0,"kind":"legacy","handle":"0x0"},
{"type":"module","id":0,"context":0,"source":"cubin",\
"constants":[{"name":"table","offset":0,"size":65536}]}"""

# Each launch as (kernel, step, rate).
Launches = Iterator[tuple[int, int, float]]


def steps(count: int, rate: float = 0.5) -> Launches:
    return ((i % KERNELS, i // KERNELS, rate) for i in range(count))


def with_extras(count: int) -> Launches:
    for i, step in enumerate(steps(count)):
        if i % 1000 == 500:
            yield 0, -1, 0.5
        yield step


def unrelated(count: int) -> Launches:
    chance = random.Random(1)
    return ((chance.randrange(KERNELS), chance.getrandbits(31), 2.0) for _ in range(count))


# What run B launches, and the exit code to expect.
CASES: dict[str, tuple[Callable[[int], Launches], int]] = {
    "the same": (steps, 0),
    "one launch in 1,000 is extra": (with_extras, 1),
    "an argument differs in every launch": (lambda count: steps(count, 0.25), 1),
    "nothing in common": (unrelated, 1),
}


def write_run(path: Path, launches: Launches, base: int) -> None:
    """In the form that cudatap writes. A launch has two scalars, three pointers and constants."""
    buffers = [base + i * BUFFER_SIZE for i in range(BUFFERS)]
    with open(path, "w") as out:
        out.write(HEAD)
        table = struct.pack("<Q16382i", base, *range(16382))
        out.write(f',\n{{"type":"constants","id":0,"bytes":"{table.hex()}"}}')
        for i in range(KERNELS):
            out.write(f',\n{{"type":"kernel","id":{i},"module":0,"name":"_Z3k{i:02}ifPfS_S_",'
                      f'"code":"{i:032x}","params":[[0,4],[4,4],[8,8],[16,8],[24,8]],'
                      '"constants":"read"}')
        for i, address in enumerate(buffers):
            out.write(f',\n{{"type":"allocation","id":{i},"thread":0,"context":0,"time":0,'
                      f'"kind":"device","address":"{address:#x}","size":{BUFFER_SIZE}}}')
        count = 0
        for kernel, step, rate in launches:
            params = struct.pack("<if3Q", step, rate, *buffers[3 * kernel:3 * kernel + 3])
            out.write(f',\n{{"type":"launch","n":{count},"kernel":{kernel},"stream":0,"thread":0,'
                      f'"time":{count * 4000},"grid":[128,1,1],"block":[256,1,1],'
                      f'"shared":0,"params":"{params.hex()}","constants":0,"result":0}}')
            count += 1
        out.write(f'\n],\n"end":{{"exit_code":0,"duration":1,"launches":{count},'
                  f'"launches_seen":{count},"gaps":[],"notes":[]}}}}\n')


def measure(name: str, command: Sequence[str | Path], exit_code: int) -> None:
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == exit_code, f"{name}: exit code {process.returncode}"
    print(f"| {name} | {seconds:.2f} | {usage.ru_utime + usage.ru_stime:.2f} "
          f"| {usage.ru_maxrss * 1024 / 1e6:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=1_000_000)
    parser.add_argument("--no-jq", action="store_true", help="jq needs 2 GB a million launches")
    options = parser.parse_args()
    print("| Case | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        a, b = Path(folder) / "a.json", Path(folder) / "b.json"
        write_run(a, steps(options.launches), 0x7f0000000000)
        for name, (launches, exit_code) in CASES.items():
            write_run(b, launches(options.launches), 0x7e0000000000)
            measure(f"`diff`, {name}", [CUDATAP, "diff", a, b], exit_code)
        if shutil.which("jq") and not options.no_jq:
            measure("`jq empty`", ["jq", "empty", a, b], 0)


if __name__ == "__main__":
    main()
