"""Measures how fast `run --hash` hashes, against how fast the GPU reads, in the same process.

usage: CUDATAP_BUILD=build python3 tests/bench/hashing.py
"""

import json
import subprocess
import tempfile
from pathlib import Path

import machine
from estimate import estimate
from machine import CUDATAP

HERE = Path(__file__).resolve().parent
ROUNDS = 9
GIGABYTE = 10**9
CASES = [("1 GB of random bits", GIGABYTE, "random"),
         ("1 GB of ints below 32,768", GIGABYTE, "tokens"),
         ("1 GB of pointers", GIGABYTE, "pointers"),
         ("100 MB that only a kernel wrote, so with a copy", GIGABYTE // 10, "random"),
         ("4 KB", 4096, "random")]


def measure(program: Path, size: int, content: str) -> list[tuple[float, float]]:
    """For each round, the seconds of one reading and of one hashed launch."""
    run = program.with_name("run.json")
    output = subprocess.run(
        [CUDATAP, "run", "--hash", "--kernel", "hashed", "-o", run, "--",
         program, str(size), content, str(ROUNDS)],
        check=True, capture_output=True, text=True).stdout
    document = json.loads(run.read_text())
    hashes = [buffer["hash"] for record in document["records"] if record["type"] == "contents"
              for buffer in record["buffers"] if "size" not in buffer and "after" not in buffer]
    if len(hashes) != document["end"]["launches"] or len(set(hashes)) != 1:
        raise SystemExit(f"not every launch has the whole buffer's hash: {document['end']}")
    return [(float(read), float(launch)) for read, launch in map(str.split, output.splitlines())]


def main() -> None:
    print(machine.describe()["gpu"])
    print("| Buffer | Read, GB/s | Hash, GB/s | Hash against read, % | Launch, µs |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "hashing"
        nvcc = machine.tool("nvcc")
        subprocess.run([nvcc, "-O2", "-arch=native", "-o", program, HERE / "hashing.cu"],
                       check=True)
        for name, size, content in CASES:
            rounds = measure(program, size, content)
            columns = [estimate(size / read / GIGABYTE for read, _ in rounds).format(0),
                       estimate(2 * size / launch / GIGABYTE for _, launch in rounds).format(0),
                       estimate(200 * read / launch for read, launch in rounds).format(1),
                       estimate(launch * 1e6 for _, launch in rounds).format(0)]
            print("|", " | ".join([name, *columns]), "|")


if __name__ == "__main__":
    main()
