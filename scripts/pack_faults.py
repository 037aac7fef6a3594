#!/usr/bin/env python3
"""Packs runs of faults.cu, with their core dumps and that source, for the tests.

usage: scripts/pack_faults.py ARCHIVE SOURCE RUN...

A dump also holds the driver's own code and memory. Those are set to zero, and the files renamed for
their new content. It needs xxhsum.
"""

import json
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

SECTION = struct.Struct("<IIQQQQIIQQ")
GLOBAL_MEMORY, CUBIN, RELOCATED_CUBIN = (0x8000_0000 + number for number in (2, 6, 7))
OWN_KERNEL = b"count_up"


def without_drivers_parts(dump: bytes, allocations: list[range]) -> bytes:
    kept = bytearray(dump)
    table, = struct.unpack_from("<Q", dump, 40)
    for _, kind, _, address, offset, size, *_ in SECTION.iter_unpack(dump[table:]):
        if kind in (CUBIN, RELOCATED_CUBIN):
            is_own = OWN_KERNEL in dump[offset:offset + size]
        else:
            is_own = kind != GLOBAL_MEMORY or any(
                each.start < address + size and address < each.stop for each in allocations)
        if not is_own:
            kept[offset:offset + size] = bytes(size)
    return bytes(kept)


def copy_run(run: Path, folder: Path) -> None:
    text = run.read_text()
    allocations = [range(int(each["address"], 16), int(each["address"], 16) + each["size"])
                   for each in json.loads(text)["records"] if each["type"] == "allocation"]
    files = folder / f"{run.name}.d"
    files.mkdir()
    for file in Path(f"{run}.d").iterdir():
        content = file.read_bytes()
        if file.suffix == ".nvcudmp":
            content = without_drivers_parts(content, allocations)
        name = subprocess.run(["xxhsum", "-H2"], input=content, capture_output=True,
                              check=True).stdout.split()[0].decode()
        (files / (name + file.suffix)).write_bytes(content)
        subprocess.run(["fallocate", "--dig-holes", files / (name + file.suffix)], check=True)
        text = text.replace(file.stem, name)
    (folder / run.name).write_text(text)


def main() -> None:
    if len(sys.argv) < 4:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(sys.argv[2], folder)
        for run in sys.argv[3:]:
            copy_run(Path(run), Path(folder))
        subprocess.run(["tar", "--sparse", "--sort=name", "--owner=0", "--group=0", "-C", folder,
                        "-cJf", Path(sys.argv[1]).resolve(), "."], check=True)


if __name__ == "__main__":
    main()
