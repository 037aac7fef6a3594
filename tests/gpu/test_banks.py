"""`bank` and `sass` against the hardware, cuda-gdb, and the kernels of real libraries."""

import collections
import concurrent.futures
import json
import re
import struct
import sys
from pathlib import Path

import pytest

import disassembler
import harness
import packages
import toolkit
from runtime_programs import TYPED, compile_with_nvcc

pytestmark = pytest.mark.gpu

SCRIPTS = Path(__file__).parent / "frameworks"
NUMBER = r"-?(?:0x[0-9a-f]+|\d+(?:\.\d+)?(?:e[-+]\d+)?)"


def bank_map(cudatap, recording, launch):
    result = cudatap.run("bank", recording, "--launch", launch, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def record_script(cudatap, package, script):
    packages.require(package)
    return cudatap.record(sys.executable, SCRIPTS / script)


def test_derived_fields_are_what_the_kernel_reads(cudatap):
    program = harness.BUILD / "tests/gpu/driver-fields"
    base = bank_map(cudatap, cudatap.record(program), 0)["parameter_base"]
    recording = cudatap.record(program, base)
    lines = recording.stdout.splitlines()
    assert len(lines) == len(recording.launches) == 5
    for number, line in enumerate(lines):
        seen = b"".join(struct.pack("<I", int(word)) for word in line.split())
        derived = [each for each in bank_map(cudatap, recording, number)["entries"]
                   if each["origin"] == "derived"]
        assert {"blockDim.x", "gridDim.z", "dynamic shared size", "clusterDim.y"} <= {
            each["name"] for each in derived}
        for each in derived:
            assert each["bytes"] == seen[each["offset"]:][:each["size"]].hex(), (number, each)


def numbers_in(text):
    """Without the names of members, and the character that follows a char's number."""
    text = re.sub(r"'(\\.[0-7]*|[^'])'|\w+ = |\(void \*\) ", "", text)
    if not re.fullmatch(rf"(?:{NUMBER}|[{{}}, ])+", text):
        return None
    return [float(word) if re.search(r"[.]|e[-+]", word) else int(word, 0)
            for word in re.findall(NUMBER, text)]


def assert_agrees(entry, printed):
    """By the value where both print numbers, and else by the bytes."""
    command, data = entry["cuda_gdb"], bytes.fromhex(entry.get("bytes", ""))
    theirs, ours = numbers_in(printed), numbers_in(entry["value"])
    if printed.startswith('"'):
        assert printed == entry["value"]
    elif ours is not None and "/x" not in command:
        if "float*" in command:
            ours, theirs = (struct.pack(f"<{len(each)}f", *each) for each in (ours, theirs))
        assert ours == theirs, (entry, printed)
    elif "bit_size" in entry:
        bits = int.from_bytes(data, "little") >> entry["bit_offset"]
        assert theirs == [bits % 2 ** entry["bit_size"]], (entry, printed)
    else:
        size = len(data) // len(theirs)
        assert data == b"".join((each % 256 ** size).to_bytes(size, "little")
                                for each in theirs), (entry, printed)


# cuda-gdb misses some of blur's later launches.
@pytest.mark.parametrize("source, options, arguments, count", [
    ("examples/add.cu", "", [10, 15], 1),
    ("examples/blur.cu", "-g", [6], 3),
    (TYPED, "--extended-lambda -O2 -g", [], 14),
], ids=["add", "blur", "typed"])
def test_values_are_what_cuda_gdb_prints(cudatap, source, options, arguments, count):
    debugger = toolkit.require("cuda-gdb")
    program = compile_with_nvcc(source, options + " -arch=native", cudatap.directory / "program")

    def known_entries(recording):
        return [[each for each in bank_map(cudatap, recording, launch)["entries"]
                 if each["origin"] in ("recorded", "derived", "cubin") and "cuda_gdb" in each
                 and each["kind"] != "padding"] for launch in range(count)]

    first = cudatap.record(program, *arguments)
    grid_id, = [each["cuda_gdb"].split(maxsplit=1)[1]
                for each in bank_map(cudatap, first, 0)["entries"] if each.get("name") == "grid id"]
    script = ["set cuda break_on_launch application", "set print repeats unlimited",
              "set print elements unlimited", "run", "set $seen = -1"]
    for entries in known_entries(first):
        # cuda-gdb may stop more than once in a large grid.
        script += [f"while {grid_id} == $seen", "continue", "end", f"set $seen = {grid_id}"]
        script += [each["cuda_gdb"] for each in entries]
    script.append("kill")
    (cudatap.directory / "script").write_text("\n".join(script) + "\n")
    # One process is both debugged and recorded, so that its addresses compare too.
    debugged = cudatap.record(debugger, "-q", "-batch", "-x", "script", "--args", program,
                              *arguments)
    entries = [each for entries in known_entries(debugged) for each in entries]
    printed = re.findall(r"^\$\d+ = (.*)$", debugged.stdout, re.MULTILINE)
    assert len(printed) == len(entries), debugged.stdout + debugged.stderr
    assert {"parameter", "driver_field"} <= {each["kind"] for each in entries}
    for entry, text in zip(entries, printed):
        assert_agrees(entry, text)
    print(f"{source}: {len(entries)} values agree with cuda-gdb")


def test_every_operand_of_a_training_step_is_attributed(cudatap):
    env = disassembler.environment()
    recording = record_script(cudatap, "torch", "torch_training.py")
    first_launches = {launch.kernel.id: launch for launch in reversed(recording.launches)}
    names = " ".join(launch.name for launch in first_launches.values())
    assert "cudnn" in names and re.search("nvjet|cublas", names)

    def operands_of(launch):
        listing = cudatap.run("sass", recording, "--launch", launch.n, "--json", env=env)
        assert listing.exit_code == 0, listing.stderr
        instructions = [json.loads(line) for line in listing.stdout.splitlines()]
        written = sum(len(re.findall(r"(?<![a-z])cx?\[", each["instruction"]))
                      for each in instructions)
        found = [operand for each in instructions for operand in each["operands"]]
        assert len(found) == written > 0, launch.name
        return found

    with concurrent.futures.ThreadPoolExecutor() as pool:
        operands = [each for found in pool.map(operands_of, first_launches.values())
                    for each in found]
    direct = [each for each in operands if not each["indexed"]]
    assert [each for each in direct if "problem" in each or "width" not in each] == []
    # An operand that reads an unnamed field at all counts as unnamed.
    kinds = collections.Counter(
        min({entry["kind"] for entry in each["entries"]},
            key=lambda kind: (kind != "unnamed_driver_field", kind == "padding", kind))
        for each in direct)
    print(f"{len(first_launches)} kernels, {len(direct)} operands and "
          f"{len(operands) - len(direct)} indexed ones: {dict(kinds)}")
    assert kinds["padding"] == kinds["unlisted"] == 0
    assert kinds["unnamed_driver_field"] < 0.02 * len(direct)


def test_descriptors_that_triton_encodes_are_known(cudatap):
    recording = record_script(cudatap, "triton", "triton_descriptors.py")
    assert recording.stdout == "copied True\n"
    launch, = cudatap.show_json(recording, "--kernel", "copy_tile")
    maps = [each["value"] for each in launch["arguments"] if each["size"] == 128]
    assert len(maps) == 2
    for each in maps:
        assert re.match(r"cuTensorMapEncodeTiled\(tensorDataType = FLOAT16, tensorRank = 2, "
                        r"globalAddress = allocation \d+ \+ 0x\w+, globalDim = \{64, 48\}, "
                        r"globalStrides = \{128\}, boxDim = \{64, 16\}", each), each
