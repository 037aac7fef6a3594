"""Files past docs/limits.md, under a cap on memory. Such a file is never read to its end."""

import gzip
import json
import os
import struct

import pytest

from content_hashes import Scripts
from kept_runs import RECORDINGS, memory_cap, refusal
from pages import replayed_graph
from replays import capture

ADD = (RECORDINGS / "add-10-15.json").read_bytes()
HEAD, LAUNCH, TAIL = ADD.partition(
    next(line for line in ADD.splitlines(True) if b'"type":"launch"' in line))
CAP = 320
BLOCK = 128 << 10


def gzip_bomb(start, piece):
    """About 1 GiB."""
    return gzip.compress(start) + gzip.compress(piece * ((1 << 20) // len(piece))) * 1024


def zstd_bomb(size, byte=b"\0", start=b"", window_log=17):
    """A frame of `start` as it is, and then of blocks that repeat one byte."""
    def block(kind, length, content, is_last=False):
        return struct.pack("<I", length << 3 | kind << 1 | is_last)[:3] + content

    header = struct.pack("<IBBQ", 0xfd2fb528, 0xc0, (window_log - 10) << 3, len(start) + size)
    return (header + block(0, len(start), start) + block(1, BLOCK, byte) * (size // BLOCK) +
            block(0, 0, b"", True))


@pytest.mark.parametrize("make, cause", [
    (lambda: gzip_bomb(HEAD, b" "), "white space does not end within 64 MiB"),
    (lambda: gzip_bomb(HEAD + b'{"type":"', b"a"), "a value does not end within 64 MiB"),
    (lambda: gzip_bomb(HEAD, b"["), "a value is nested more than 64 deep"),
    (lambda: gzip_bomb(HEAD, b'{"type":"new"},\n'), "more than two records a byte"),
    (lambda: gzip_bomb(HEAD, LAUNCH), "two launches have the number 0"),
    (lambda: gzip_bomb(b"{", b'"a":1,'), "it has more than 1,000 members"),
    (lambda: zstd_bomb(60 << 20, b" ", HEAD) + zstd_bomb(60 << 20, b" ", LAUNCH),
     "more than 5,000 times its size"),
    (lambda: zstd_bomb(1 << 31, b" ", HEAD, window_log=31), "a window of more than 128 MiB"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bomb_is_refused(cudatap, make, cause):
    cap = memory_cap(CAP)
    (cudatap.directory / "bomb").write_bytes(make())
    assert cause in refusal(cudatap, "show", "bomb", **cap)


def test_a_bomb_as_an_ignore_file_or_a_signature(cudatap):
    (cudatap.directory / "bomb").write_bytes(gzip_bomb(b"", b"#"))
    for option in ("--ignore=bomb", "--signature=@bomb"):
        assert "bomb has more than 1 MiB" in refusal(
            cudatap, "check", RECORDINGS / "graph.json", option, **memory_cap(CAP))


def test_an_ignore_files_patterns_have_one_limit_together(cudatap):
    check = ["check", RECORDINGS / "add-10-15.json", "--ignore=rules"]
    (cudatap.directory / "rules").write_text("kernel a{1,1990}\n" * 1000)
    assert "rules:5: the file's patterns take more" in refusal(cudatap, *check, **memory_cap(CAP))
    (cudatap.directory / "rules").write_text("".join(f"kernel ^k{i}$\n" for i in range(20_000)))
    assert cudatap.run(*check, **memory_cap(CAP)).exit_code == 0


@pytest.mark.parametrize("depth, exit_code", [(64, 0), (65, 2)])
def test_the_limit_of_nesting_is_the_same_in_any_layout(cudatap, depth, exit_code):
    for gap in (b"", b"\n"):
        record = b'{"type":"new",%s"in":%s1%s},\n' % (gap, b"[" * (depth - 1), b"]" * (depth - 1))
        (cudatap.directory / "run").write_bytes(HEAD + record + LAUNCH + TAIL)
        assert cudatap.run("show", "run").exit_code == exit_code


def test_a_file_past_the_limit_is_refused_by_its_size(cudatap):
    (cudatap.directory / "run").write_bytes(HEAD)
    os.truncate(cudatap.directory / "run", (64 << 30) + 1)
    assert "run has more than 64 GiB" in refusal(cudatap, "show", "run", **memory_cap(CAP))


def with_records(cudatap, records):
    run = json.loads(ADD)
    run["records"] += records
    (cudatap.directory / "run").write_text(json.dumps(run))
    return "run"


def test_short_records_cannot_claim_much_memory(cudatap):
    cap = memory_cap(CAP)
    kernels = [{"type": "kernel", "id": index, "module": 0, "name": "k", "constants": "none",
                "params": [[0, 250_000]]} for index in range(1, 5000)]
    assert cudatap.run("show", with_records(cudatap, kernels), **cap).exit_code == 0
    module = {"type": "module", "id": 1, "context": 0, "source": "cubin",
              "constants": [{"name": "c", "offset": 0, "size": 65536}] * 5000}
    assert "more than a GPU has" in refusal(cudatap, "show", with_records(cudatap, [module]), **cap)


FIRST_TYPE = ADD.count(b'"type":"data_type"')


def unions(first, levels):
    """Types of 8 bytes. Each has twice the parts of the one before it."""
    return [{"type": "data_type", "id": first, "kind": "pointer", "name": "p", "size": 8},
            *({"type": "data_type", "id": first + level + 1, "kind": "union", "name": "u",
               "size": 8, "members": [{"name": "m", "data_type": first + level, "offset": 0}] * 2}
              for level in range(levels))]


def uses_of(data_type, use, count):
    typed = {"data_type": data_type["id"], "type_source": "host_dwarf"}
    if use == "member":
        return [{**data_type, "id": data_type["id"] + n} for n in range(1, count + 1)]
    if use == "parameter":
        return [{"type": "kernel", "id": n, "module": 0, "name": "k", "constants": "none",
                 "params": [[0, data_type["size"]]], "declarations": [typed]}
                for n in range(1, count + 1)]
    return [{"type": "module", "id": n, "context": 0, "source": "cubin",
             "constants": [{"name": "c", "offset": 0, "size": data_type["size"], **typed}]}
            for n in range(1, count + 1)]


@pytest.mark.parametrize("use", ["member", "parameter", "constant"])
def test_the_parts_of_all_types_have_one_limit_together(cudatap, use):
    cap = memory_cap(CAP)
    types = unions(FIRST_TYPE, 20)
    few = with_records(cudatap, types + uses_of(types[-1], use, 10))
    assert cudatap.run("show", few, **cap).exit_code == 0
    many = with_records(cudatap, types + uses_of(types[-1], use, 10_000))
    assert "past a limit: its data types and their uses have more than 250 million" in refusal(
        cudatap, "show", many, **cap)


@pytest.mark.parametrize("use", ["parameter", "constant"])
def test_a_table_that_is_loaded_again_and_again_is_within_that_limit(cudatap, use):
    cap = memory_cap(2 * CAP)
    types = [{"type": "data_type", "id": FIRST_TYPE, "kind": "char", "name": "char", "size": 1},
             {"type": "data_type", "id": FIRST_TYPE + 1, "kind": "array", "name": "table",
              "size": 32_000, "element": FIRST_TYPE}]
    run = with_records(cudatap, types + uses_of(types[-1], use, 8000))
    assert cudatap.run("show", run, **cap).exit_code == 0


def test_a_run_that_does_not_fit_in_memory_says_so(cudatap):
    node = {**json.loads(LAUNCH.rstrip(b",\n")), "type": "kernel_node", "id": 0}
    records = replayed_graph(node, nodes=10_000, replays=1000)
    assert "run does not fit in the memory" in refusal(
        cudatap, "show", with_records(cudatap, records), **memory_cap(CAP))


def test_too_many_launches_of_nodes_are_past_a_limit_and_no_damage(cudatap):
    records = [{"type": "graph", "id": 0, "nodes": [{"kind": "kernel"}]},
               {"type": "graph_launch", "thread": 0, "stream": 0, "time": 1, "handle": "0x1",
                "result": 0, "graph": 0, "n": 1, "launches": 20_000_001}]
    assert "run is past a limit: its graphs launch" in refusal(
        cudatap, "show", with_records(cudatap, records))


def test_bombs_and_huge_files_beside_a_run(cudatap):
    cap = memory_cap(CAP)
    run = capture(cudatap, *Scripts(cudatap).command("device a 32; fill a 32 0; launch stamp a"))
    folder = cudatap.directory / f"{run.path.name}.d"
    dump = ["dump", run, "--launch", 0, "--arg", 0, "--when", "before"]
    for blob in folder.glob("*.zst"):
        blob.write_bytes(zstd_bomb(2 << 30))
    assert ".zst has changed since it was written" in refusal(cudatap, *dump, **cap)
    for kept in folder.iterdir():
        os.truncate(kept, 8 << 30)
    assert ".zst has changed since it was written" in refusal(cudatap, *dump, **cap)
    assert "a cubin has at most 1 GiB" in refusal(cudatap, "sass", run, **cap)


def test_a_bomb_in_a_fat_binary(cudatap):
    zstd_flag, size = 0x8000, 2 << 30
    frame = zstd_bomb(size)
    entry = struct.pack("<HHIQIIHHI8xQ8xQ", 2, 0x101, 64, len(frame), len(frame), 0, 0, 0, 90,
                        zstd_flag, size) + frame
    (cudatap.directory / "bomb").write_bytes(
        struct.pack("<IHHQ", 0xba55ed50, 1, 16, len(entry)) + entry)
    assert f"unpack to {size} bytes" in refusal(cudatap, "bank", "bomb", **memory_cap(CAP))
