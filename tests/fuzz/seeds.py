"""Makes the fuzzers' first inputs from what the repository and a build with tests have.

usage: python3 tests/fuzz/seeds.py FOLDER [TARGET...]

It fills FOLDER/TARGET, and takes the build from CUDATAP_BUILD. Seeds are small, since a fuzzer's
speed and aim both fall with their size.
"""

import ctypes
import functools
import gzip
import hashlib
import itertools
import json
import re
import shlex
import struct
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

import harness  # noqa: E402
import small_dumps  # noqa: E402

RECORDINGS = harness.ROOT / "tests/recordings"
FATBIN_HEADER = struct.Struct("<IHHQ")
PTX, CUBIN = 1, 2
LZ4, ZSTD = 0x2000, 0x8000
LARGEST_RECORDING = 16_000

# Options of `cudatap run`, and a program of tests/programs. Together they write each type of record.
RECORDED = [
    "--timing --verify scenarios every_call",
    "scenarios attributes",
    "scenarios rejected",
    "scenarios allocations",
    "scenarios copies",
    "scenarios memsets",
    "scenarios descriptors",
    "scenarios constants_written_each_way",
    "scenarios context_ends",
    "scenarios unload",
    "scenarios fork_later",
    "ordering/calls play 'launch A fill x' 'record A e' 'wait N e' 'launch B fill x' 'see e' 'sync A'",
    "tensors tensors",
    "mistake_scenarios host_in_struct",
    "mistake_scenarios other_device",
    "graph_scenarios constants node",
    "graph_scenarios two_streams",
    "--hash graph_scenarios constants node",
    "--hash buffers script 'device a 64' 'device b 64' 'fill a 64 1' 'copy b a 8' 'launch multiply b a 16 3'",
    "--stacks call_sites nested_ranges",
    "--stacks call_sites replayed_graph",
    "--crash crashes fault context",
    "--capture=add scenarios add 1 2",
]


def built(pattern):
    return [path.read_bytes() for path in sorted(harness.BUILD.glob("tests/**/" + pattern))]


def archived(name, suffix):
    with tarfile.open(RECORDINGS / name, "r|xz") as archive:
        for member in archive:
            if member.name.endswith(suffix):
                yield archive.extractfile(member).read()


def written(target):
    """Those of seeds/TARGET.txt, a line each, in which \\n stands for a line break."""
    path = HERE / "seeds" / f"{target}.txt"
    lines = path.read_bytes().splitlines() if path.exists() else []
    return [line.replace(b"\\n", b"\n") for line in lines]


def fatbin_entries(container):
    """Each with its header."""
    at = FATBIN_HEADER.size
    while at < len(container):
        header_size, size = struct.unpack_from("<IQ", container, at + 4)
        yield container[at:at + header_size + size]
        at += header_size + size


@functools.cache
def all_entries():
    return [entry for container in built("*.fatbin") for entry in fatbin_entries(container)]


def unpacked(kind, largest):
    zstd = ctypes.CDLL("libzstd.so.1")
    for entry in all_entries():
        its_kind, header_size, packed_size, flags, size = struct.unpack_from("<H2xI8xI20xQ8xQ", entry)
        if its_kind != kind or flags & LZ4 or max(size, len(entry)) > largest:
            continue
        if flags & ZSTD:
            content = ctypes.create_string_buffer(size)
            zstd.ZSTD_decompress(content, ctypes.c_size_t(size), entry[header_size:],
                                 ctypes.c_size_t(packed_size))
            yield content.raw
        else:
            yield entry[header_size:]


def fatbin():
    small = sorted((entry for entry in all_entries() if len(entry) < 6000), key=len)
    for pair in zip(small, small[1:] + [b""]):
        entries = b"".join(pair)
        yield FATBIN_HEADER.pack(0xba55ed50, 1, FATBIN_HEADER.size, len(entries)) + entries


def cubin():
    largest = 40_000
    yield from unpacked(CUBIN, largest)
    yield from (file for file in built("*.cubin") if len(file) < largest)


def ptx():
    for text in unpacked(PTX, 16_000):
        yield re.sub(rb"//.*", b"", text.rstrip(b"\0"))


def operands():
    lines = {}
    for path in sorted(harness.ROOT.glob("tests/kernels/old/*.sass")):
        for line in path.read_bytes().splitlines():
            lines[re.sub(rb"[\d\s]|0x\w+", b"", line)] = b" ".join(line.split())
    return lines.values()


def listing():
    """Stretches of real listings, which between them have each opcode that those have."""
    head = b".section .text.k\n.type k,@function\nk:\n"
    seen = set()
    for text in archived("hunts.tar.xz", ".sass"):
        lines = [b" ".join(line.split()) for line in text.splitlines()]
        for start in range(0, len(lines), 25):
            stretch = b"\n".join(lines[start:start + 25])
            opcodes = set(re.findall(rb"\*/ (?:@\S+ )?(\S+)", stretch))
            if not opcodes <= seen:
                seen |= opcodes
                yield head + stretch


def core_dump():
    for dump in itertools.islice(archived("faults.tar.xz", ".nvcudmp"), 6):
        if len(dump) < 2 << 20:
            yield from (small_dumps.shrunk(dump, with_code) for with_code in (False, True))


@functools.cache
def recordings():
    """For each of RECORDED: the files of its folder as the program ends, and its run file."""
    keep_folder = '"$@"; cp -rL "$CUDATAP_RECORDING" "$0"'
    found = []
    with tempfile.TemporaryDirectory() as scratch, harness.Cudatap(scratch) as cudatap:
        for number, line in enumerate(RECORDED):
            words = shlex.split(line)
            options = [word for word in words if word.startswith("--")]
            program, *arguments = words[len(options):]
            copy = Path(scratch, str(number))
            cudatap.run("run", *options, "-o", f"{copy}.json", "--", "sh", "-c", keep_folder, copy,
                        harness.PROGRAMS / program, *arguments)
            files = {str(path.relative_to(copy)): path.read_bytes()
                     for path in sorted(copy.rglob("*"))
                     if path.is_file() and not path.name.startswith("spare.")}
            found.append((files, copy.with_suffix(".json").read_bytes()))
    return found


def pieces_of(name, content):
    """As targets/segments.cpp takes them."""
    content = content[:1 << 20]
    pieces = [(match.start(), match.group())
              for match in re.finditer(rb"[^\0]+(?:\0{1,200}[^\0]+)*", content)]
    for offset, piece in [*pieces, (len(content), b"")]:
        yield b"\n==%s@%d\n%s" % (name.encode(), offset, piece)


def segments():
    for files, _ in recordings():
        packed = (b"".join(pieces_of(name, content)) for name, content in files.items())
        yield b"".join(file for file in packed if len(file) < LARGEST_RECORDING)


def baseline():
    """Its program passes its own process id, so an argument varies."""
    with tempfile.TemporaryDirectory() as scratch, harness.Cudatap(scratch) as cudatap:
        cudatap.run("baseline", "--runs", 2, "-o", "b.json", "sh", "-c", '"$0" add 1 $$',
                    harness.PROGRAMS / "scenarios")
        return Path(scratch, "b.json").read_bytes()


def run_file():
    kept = [path.read_bytes() for path in sorted(RECORDINGS.glob("*.json"))]
    kept += archived("captured.tar.xz", ".json")
    kept += itertools.islice(archived("faults.tar.xz", ".json"), 6)
    made = [text for _, text in recordings()] + [baseline()]
    small = sorted((text for text in kept + made if len(text) < LARGEST_RECORDING), key=len)
    return small + kept_otherwise(small[0]) + [json.dumps(json.loads(small[1]), indent=1,
                                                          sort_keys=True).encode()]


def ignore_file():
    return kept_otherwise(b"\n".join(written("ignore_file")[:3]))


def kept_otherwise(text):
    return [gzip.compress(text, mtime=0), text.decode().replace("\n", "\r\n").encode("utf-16"),
            text.decode().encode("utf-8-sig")]


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    every = re.findall(r"TARGET\((\w+)\)", (HERE / "targets/targets.def").read_text())
    for target in sys.argv[2:] or every:
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for stale in folder.iterdir():
            stale.unlink()
        for seed in [*written(target), *globals().get(target, list)()]:
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main()
