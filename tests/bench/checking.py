"""Times `cudatap check` on made-up runs of growing length, to show that its time is linear.

Needs no GPU. Example: CUDATAP_BUILD=build python3 tests/bench/checking.py --launches 1000000
"""

import argparse
import struct
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from machine import CUDATAP
from reading import HEAD, measure

BASE = 0x7f0000000000
SEGMENT = 1 << 30
BLOCK = 512
LIVE_TENSORS = 1000


def launch(n: int, pointers: tuple[int, int], grid_y: int = 1, result: int = 0) -> str:
    return (f'{{"type":"launch","n":{n},"kernel":0,"stream":0,"thread":0,"time":{n * 4000},'
            f'"grid":[128,{grid_y},1],"block":[256,1,1],"shared":0,'
            f'"params":"{struct.pack("<2Q", *pointers).hex()}","constants":0,"result":{result}}}')


def allocation(number: int, kind: str, address: int, size: int) -> str:
    return (f'{{"type":"allocation","id":{number},"thread":0,"context":0,"time":{number * 4000},'
            f'"kind":"{kind}","address":"{address:#x}","size":{size}}}')


def steady(count: int) -> Iterator[str]:
    return (launch(n, (BASE, BASE + BLOCK)) for n in range(count))


def with_tensors(count: int, lag: int = 1) -> Iterator[str]:
    """Each launch makes a tensor, reads the one from `lag` launches before, and frees one."""
    def block(n: int) -> int:
        return BASE + max(n, 0) % (SEGMENT // BLOCK) * BLOCK

    for n in range(count):
        yield allocation(n + 1, "tensor", block(n), BLOCK)
        yield launch(n, (block(n - lag) + 8, block(n)))
        if n >= LIVE_TENSORS:
            old = n - LIVE_TENSORS
            yield (f'{{"type":"free","thread":0,"time":{n * 4000},"result":0,'
                   f'"address":"{block(old):#x}","allocation":{old + 1}}}')


def rejected(count: int) -> Iterator[str]:
    return (launch(n, (BASE, BASE), grid_y=0, result=1) for n in range(count))


# The run's records, and the exit code of `check --strict`.
CASES: dict[str, tuple[Callable[[int], Iterator[str]], int]] = {
    "healthy": (steady, 0),
    "a new tensor for each launch": (with_tensors, 0),
    "each launch reads a freed tensor": (lambda count: with_tensors(count, 2 * LIVE_TENSORS), 1),
    "each launch is rejected": (rejected, 1),
}


def write_run(path: Path, records: Iterator[str], launches: int) -> None:
    table = struct.pack("<Q16382i", BASE + SEGMENT - 8, *range(16382))
    with open(path, "w") as out:
        out.write(f'{HEAD},\n{{"type":"constants","id":0,"bytes":"{table.hex()}"}},\n'
                  '{"type":"kernel","id":0,"module":0,"name":"_Z1kPKfPf",'
                  '"params":[[0,8],[8,8]],"constants":"read"},\n')
        out.write(allocation(0, "device", BASE, SEGMENT))
        out.writelines(",\n" + record for record in records)
        out.write(f'\n],\n"end":{{"exit_code":0,"duration":1,"launches":{launches},'
                  f'"launches_seen":{launches},"gaps":[],"notes":[]}}}}\n')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=1_000_000, help="of the longest runs")
    longest = parser.parse_args().launches
    print("| Case | Launches | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.json"
        for name, (records, exit_code) in CASES.items():
            for count in (longest // 10, longest):
                write_run(path, records(count), count)
                measure(f"{name} | {count:,}", [CUDATAP, "check", "--strict", path], exit_code)


if __name__ == "__main__":
    main()
