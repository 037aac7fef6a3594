"""Asks `cudatap bank`, and reads the fixtures of tests/kernels without its help."""

import functools
import json
import re
import struct
import subprocess

import pytest

import disassembler
import harness

KERNELS = harness.BUILD / "tests/kernels"

# As nvdisasm writes one. It must not match desc[UR4][R2.64].
OPERAND = re.compile(r"\bc(?:\[0x\w+\] ?)?\[[^\]]+\]")
EM_CUDA = 190


def require_source():
    """The parameters of host_debug.so have names only while its source is where it was built."""
    if harness.IS_BUNDLE:
        pytest.skip("needs the source of host_debug.so, which only a build folder has")


def ask(cudatap, file, *words, exit_code=0, input=None):
    """The JSON of `cudatap bank FILE WORDS`."""
    result = cudatap.run("bank", file, "--json", *words, input=input)
    assert result.exit_code == exit_code, result.stderr
    return json.loads(result.stdout)


def briefs(cudatap, file, *words, **keywords):
    """Of each operand among the words, the line that `sass` would put beside it."""
    return [answer["brief"] for answer in ask(cudatap, file, *words, **keywords)["answers"]]


def entry(cudatap, file, *words):
    """The one entry of the one answer."""
    answer, = ask(cudatap, file, *words)["answers"]
    found, = answer["entries"]
    return found


@functools.lru_cache(maxsize=None)
def cubins_in(name):
    """The cubins that a fixture stores raw, by architecture."""
    data = (KERNELS / name).read_bytes()
    cubins = {}
    for start in (match.start() for match in re.finditer(b"\x7fELF", data)):
        machine, = struct.unpack_from("<H", data, start + 18)
        if machine != EM_CUDA:
            continue
        segments, sections, flags, _, *sizes = struct.unpack_from("<QQIHHHHH", data, start + 32)
        size = max(segments + sizes[0] * sizes[1], sections + sizes[2] * sizes[3])
        cubins.setdefault(flags >> 8 & 0xff, data[start:start + size])
    return cubins


def write_cubin(cudatap, name, sm):
    path = cudatap.directory / f"{name}.{sm}.cubin"
    path.write_bytes(cubins_in(name)[sm])
    return path


def disassemble(cubin, *options):
    return subprocess.run([disassembler.require(), *options, cubin], capture_output=True, text=True,
                          check=True).stdout


def code_in(listing):
    """The instructions of each function of a listing."""
    sections = re.split(r"^\.text\.(\S+):$", listing, flags=re.MULTILINE)
    return {name: re.findall(r"/\*\w{4}\*/\s+([^.\s].*)", text.split(".section")[0])
            for name, text in zip(sections[1::2], sections[2::2])}


def cluster_attribute(x, y, z):
    return {"id": 4, "name": "cluster_dimension", "fields": {"x": x, "y": y, "z": z}}


def edited(cudatap, recorded, layout=None, **changes):
    """A copy of a run with other fields in all records of some types, and in the kernels' banks."""
    document = json.loads(recorded.path.read_text())
    for record in document["records"]:
        record.update(changes.get(record["type"], {}))
        if layout and record["type"] == "kernel":
            record["banks"].update(layout)
    path = cudatap.directory / "edited.json"
    path.write_text(json.dumps(document))
    return path
