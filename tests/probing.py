"""Runs `cudatap probe -o FILE` and reads the file, without cudatap's help.

CUDATAP_PREBUILT  a folder of programs for build(), which `probing.py FOLDER SOURCE OPTIONS` fills
"""

import dataclasses
import fcntl
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import disassembler
import harness
from runtime_programs import compile_with_nvcc

SOURCES = Path("tests/gpu/programs/probes")


def _file_name(source, options):
    return re.sub(r"[^\w.=]+", "-", " ".join([Path(source).stem, *options]))


@functools.lru_cache(maxsize=None)
def _own_folder():
    return tempfile.TemporaryDirectory(prefix="cudatap-probes-")


def _compile(folder, source, options, architecture):
    output = Path(folder) / _file_name(source, options)
    if not any(option.startswith(("-arch", "-gencode")) for option in options):
        options = (*options, "-arch=" + architecture)
    return compile_with_nvcc(SOURCES / source, " ".join(options), output)


def build(source, *options):
    """The program that nvcc makes of a file in SOURCES. It is compiled once."""
    options = " ".join(options).split()
    folder = Path(os.environ.get("CUDATAP_PREBUILT") or _own_folder().name)
    program = folder / _file_name(source, options)
    with open(f"{program}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return program if program.exists() else _compile(folder, source, options, "native")


@functools.lru_cache(maxsize=None)
def native_output(program):
    """What it prints without cudatap."""
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout


class Value:
    """One of a record's values, with what its site says of it. A field left out is None."""

    def __init__(self, described, raw):
        self.raw = raw
        self.__dict__.update(described, **raw)
        self.bits = int(raw["bits"], 16) if "bits" in raw else None

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return None

    def __repr__(self):
        return json.dumps(self.raw)


class Record:
    """A `record` or a `waiting` line, with its site's fields."""

    def __init__(self, raw, site, kernel):
        self.raw = raw
        self.site = site
        self.launch = raw["launch"]
        self.block = tuple(raw["block"])
        self.thread = tuple(raw["thread"])
        self.kernel = kernel["name"]
        self.function = site.get("function")
        self.offset = int(site["offset"], 16)
        self.instruction = site["instruction"]
        self.probe = site["probe"]
        self.executed = raw.get("executed", True)
        self.unfinished = raw.get("unfinished", False)
        self.message = raw.get("message")

    @property
    def opcode(self):
        return next(word for word in self.instruction.split() if not word.startswith("@"))

    @property
    def source(self):
        return [(place["file"], place["line"]) for place in self.site["source"]]

    @functools.cached_property
    def values(self):
        return self._list("values")

    @functools.cached_property
    def results(self):
        return self._list("results")

    def _list(self, name):
        return [Value(*pair) for pair in zip(self.site[name], self.raw[name], strict=True)]

    def of_role(self, role):
        return [value for value in self.values + self.results if value.role == role]

    def __getitem__(self, name):
        for value in self.values + self.results:
            if value.name == name:
                return value
        raise KeyError(f"{name} is not in {self}")

    def __repr__(self):
        return f"{self.offset:#06x} {self.instruction}: {json.dumps(self.raw)[:600]}"


def _no_constant(name):
    raise ValueError(f"{name} is not JSON")


class Log:
    """A file of JSON Lines. `summary` is None if it has none. Reading checks order and counts."""

    def __init__(self, text):
        lines = [json.loads(line, parse_constant=_no_constant) for line in text.splitlines()]
        self.header = lines[0]
        assert (self.header["format"], self.header["version"]) == ("cudatap-probes", 1)
        self.kernels, self.sites, self.records, self.waiting, self.drops = [], [], [], [], []
        self.summary = lines.pop() if lines[-1]["type"] == "summary" else None
        for line in lines[1:]:
            if line["type"] in ("kernel", "site"):
                known = self.kernels if line["type"] == "kernel" else self.sites
                assert line["id"] == len(known)
                known.append(line)
            elif line["type"] == "dropped":
                self.drops.append(line["so_far"])
            else:
                site = self.sites[line["site"]]
                records = {"record": self.records, "waiting": self.waiting}[line["type"]]
                records.append(Record(line, site, self.kernels[site["kernel"]]))
        assert self.summary is None or self.summary["records"] == len(self.records)


@dataclasses.dataclass
class Probed(harness.Result):
    """What `cudatap probe` did, with the attributes of its Log."""

    @functools.cached_property
    def log(self):
        return Log(self.path.read_text())

    def __getattr__(self, name):
        if name.startswith("_") or name == "log":
            raise AttributeError(name)
        return getattr(self.log, name)


def start(cudatap, options, program, *arguments, env=None, **popen):
    """Starts `cudatap probe OPTIONS -- PROGRAM ARGUMENTS`."""
    return cudatap.start(cudatap.executable, "probe", *options, "--", harness.find_program(program),
                         *arguments, env={**disassembler.environment(), **(env or {})}, **popen)


def probe(cudatap, options, program, *arguments, exit_code=0, input=None, **keywords):
    """Runs it with -o. An `exit_code` of None takes any."""
    descriptor, output = tempfile.mkstemp(".jsonl", "probes-", cudatap.directory)
    os.close(descriptor)
    process = start(cudatap, ["-o", output, *options], program, *arguments, **keywords)
    result = cudatap.finish(process, input)
    assert exit_code in (None, result.exit_code), f"{result.stdout}\n{result.stderr}"
    return Probed(result.exit_code, result.stdout, result.stderr, Path(output))


def probe_as_text(cudatap, options, program, *arguments, exit_code=0, **keywords):
    """Runs it without -o, so the records are in `stderr`."""
    result = cudatap.finish(start(cudatap, options, program, *arguments, **keywords))
    assert exit_code in (None, result.exit_code), f"{result.stdout}\n{result.stderr}"
    return result


if __name__ == "__main__":
    os.makedirs(sys.argv[1], exist_ok=True)
    print(_compile(sys.argv[1], sys.argv[2], " ".join(sys.argv[3:]).split(),
                   os.environ.get("CUDATAP_GPU_ARCHITECTURE", "sm_90")))
