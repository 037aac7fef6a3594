"""Runs the built cudatap as a user would, and reads the run files that it writes.

CUDATAP_BUILD     a build folder, or a bundle with the same layout (default: build/)
CUDATAP_TEST_GPU  1 to use the machine's driver instead of the stand-in
CUDATAP_SANITIZE  the sanitizers that the build was made with
"""

import collections
import contextlib
import dataclasses
import functools
import itertools
import json
import os
import re
import select
import signal
import struct
import subprocess
from pathlib import Path

import graph_launches

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CUDATAP_BUILD") or ROOT / "build").resolve()
IS_BUNDLE = not (BUILD / "CMakeCache.txt").exists()
ON_GPU = os.environ.get("CUDATAP_TEST_GPU", "") not in ("", "0")
SANITIZE = os.environ.get("CUDATAP_SANITIZE", "")

EXECUTABLE = BUILD / "bin/cudatap"
LIBRARY = BUILD / "lib/cudatap/libcudatap.so"
PROGRAMS = BUILD / "tests/programs"
STAND_IN = BUILD / "tests/stand_in_driver"

# Only ends a hang. No test asserts how long anything takes.
PATIENCE_SECONDS = 120

TSAN_OPTIONS = "halt_on_error=1:die_after_fork=0:atexit_sleep_ms=0"
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|: runtime error: ")


@functools.lru_cache(maxsize=None)
def sanitizer_runtime():
    """The path of the ASan or TSan library that the build links, or ""."""
    if not SANITIZE:
        return ""
    listing = subprocess.run(["ldd", LIBRARY], capture_output=True, text=True, check=True)
    found = re.search(r"lib(?:clang_rt\.)?[at]san\S* => (\S+)", listing.stdout)
    return found.group(1) if found else ""


def environment(overrides=None):
    """The environment of a test's process. An override of None removes the variable."""
    variables = dict(os.environ, NO_COLOR="1", LC_ALL="C")
    if not ON_GPU:
        search = [str(STAND_IN), variables.get("LD_LIBRARY_PATH")]
        variables["LD_LIBRARY_PATH"] = ":".join(filter(None, search))
        variables["STAND_IN_JIT_CUBIN"] = str(PROGRAMS / "kernels.cubin")
    if sanitizer_runtime():
        # The instrumented library also lands in programs that are not, such as sh.
        variables["LD_PRELOAD"] = sanitizer_runtime()
        # scripts/test.sh has UBSan trap, which is an illegal instruction.
        variables["ASAN_OPTIONS"] = "handle_sigill=1"
        variables["UBSAN_OPTIONS"] = "print_stacktrace=1"
        variables["TSAN_OPTIONS"] = TSAN_OPTIONS
    variables.update(overrides or {})
    return {name: str(value) for name, value in variables.items() if value is not None}


def read_until(process, last_line):
    """Reads the stdout of a started process up to a line, and nothing past it."""
    text = b""
    while not text.endswith(last_line.encode() + b"\n"):
        assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0], f"no {last_line}"
        byte = os.read(process.stdout.fileno(), 1)
        assert byte, f"stdout ended before {last_line}: {text}"
        text += byte
    return Result(None, text.decode(), "")


class Record:
    """One object of a run file. Its fields are attributes, and one that is left out is None.

    Ids are replaced by the records that they name, addresses by integers and hexadecimal data by
    bytes. `raw` is the object as the file has it.
    """

    def __init__(self, raw):
        self.raw = raw
        for name, value in raw.items():
            if isinstance(value, dict):
                value = Record(value)
            elif name != "name" and isinstance(value, str) and re.fullmatch("0x[0-9a-f]+", value):
                value = int(value, 16)
            setattr(self, "source" if name == "from" else name, value)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return None

    def __repr__(self):
        return json.dumps(self.raw)[:400]


class Launch(Record):
    @property
    def name(self):
        """The kernel's mangled name."""
        return self.kernel.name

    @property
    def module(self):
        return self.kernel.module

    @property
    def context(self):
        return self.stream.context

    @property
    def process(self):
        return self.thread.process

    def argument(self, index):
        offset, size = self.kernel.params[index]
        return self.params[offset:offset + size]

    def arguments(self, codes):
        """All arguments, decoded by one `struct` code each: arguments("iiQ")."""
        assert len(codes) == len(self.kernel.params)
        return tuple(struct.unpack("<" + code, self.argument(index))[0]
                     for index, code in enumerate(codes))

    def constant(self, name, layout=None):
        """A __constant__ symbol as the launch saw it: bytes, or the values of a `struct` layout."""
        assert self.constants is not None, f"no constants in {self}"
        symbol, = [symbol for symbol in self.module.constants if symbol["name"] == name]
        data = self.constants.bytes[symbol["offset"]:symbol["offset"] + symbol["size"]]
        if layout is None:
            return data
        values = struct.unpack("<" + layout, data)
        return values[0] if len(values) == 1 else values


class Run:
    """A run file, read without cudatap's help. Reading checks the order and the counts."""

    REFERENCES = ("process", "thread", "context", "stream", "module", "kernel", "allocation")

    def __init__(self, path):
        self.path = Path(path)
        self.document = json.loads(self.path.read_text())
        assert self.document["format"] == "cudatap-run"
        self.header = Record(self.document["run"])
        self.end = Record(self.document["end"])
        self.records = []
        self._by_type = {}
        for raw in self.document["records"]:
            self._add(raw)
        self.captured = [node for node in self.all("kernel_node") if node.captured]
        one_by_one = [launch for launch in self.all("launch") if not launch.captured]
        self.launches = sorted(one_by_one + graph_launches.expand(self), key=lambda each: each.n)
        self.gaps = [gap["kind"] for gap in self.end.gaps]
        assert self.end.launches == len(self.launches)
        assert len({launch.n for launch in self.launches}) == len(self.launches)

    def all(self, kind):
        """The records of one type, in the file's order."""
        return self._by_type.get(kind, [])

    def _add(self, raw):
        record = Launch(raw) if raw["type"] in ("launch", "kernel_node") else Record(raw)
        references = self.REFERENCES
        if isinstance(record, Launch):
            record.params = bytes.fromhex(raw.get("params", ""))
            references += ("constants",)
        elif record.type == "constants":
            record.bytes = bytes.fromhex(raw["bytes"])
        for kind in references:
            if kind in raw:
                assert raw[kind] < len(self.all(kind)), f"{record} comes before its {kind}"
                setattr(record, kind, self.all(kind)[raw[kind]])
        if "id" in raw:
            assert record.id == len(self.all(record.type)), f"{record} has an id out of turn"
        self._by_type.setdefault(record.type, []).append(record)
        self.records.append(record)


@dataclasses.dataclass
class Result:
    exit_code: int  # Negative for a signal, as subprocess has it
    stdout: str
    stderr: str
    path: Path = None  # The run file that was asked for

    @functools.cached_property
    def run(self):
        return Run(self.path)

    @property
    def launches(self):
        return self.run.launches

    @functools.cached_property
    def told(self):
        """The NAME=VALUE lines of stdout, with numbers as integers."""
        pairs = re.findall(r"^([\w.]+)=(.*)$", self.stdout, re.MULTILINE)
        number = re.compile(r"-?(0|[1-9]\d*)|0x[0-9a-f]+")
        return {name: int(value, 0) if number.fullmatch(value) else value for name, value in pairs}

    def series(self, name):
        """The values that were told as NAME.0, NAME.1 and so on."""
        keys = (f"{name}.{index}" for index in itertools.count())
        return [self.told[key] for key in itertools.takewhile(self.told.__contains__, keys)]


class Cudatap:
    """Runs commands in `directory`. On exit it ends whatever they left running."""

    def __init__(self, directory, executable=EXECUTABLE):
        self.directory = Path(directory)
        self.executable = executable
        self._numbers = itertools.count()
        self._running = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._running:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()

    def start(self, *command, env=None, **popen):
        """Starts any command, with pipes, as the leader of a new process group."""
        words = [str(word.path if isinstance(word, (Result, Run)) else word) for word in command]
        if "thread" in SANITIZE and _can_switch_randomisation_off():
            # GCC 12's TSan cannot lay out its shadow where the kernel randomises by 32 bits.
            words = ["setarch", "-R", "env", "LD_PRELOAD=" + environment(env).get("LD_PRELOAD", ""),
                     *words]
            env = {**(env or {}), "LD_PRELOAD": None}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            words, env=environment(env), text=True, errors="replace", start_new_session=True,
            **{"cwd": self.directory, **pipes, **popen})
        self._running.append(process)
        return process

    def finish(self, process, input=None, path=None):
        """Waits for a process from start(). A sanitizer's report fails the test."""
        stdout, stderr = process.communicate(input, timeout=PATIENCE_SECONDS)
        self._running.remove(process)
        assert not SANITIZER_REPORT.search(stderr or ""), stderr
        return Result(process.returncode, stdout, stderr, path and self.directory / path)

    def run(self, *arguments, input=None, **keywords):
        """Runs `cudatap ARGUMENTS`. A recording among them stands for its file."""
        return self.finish(self.start(self.executable, *arguments, **keywords), input)

    def native(self, program, *arguments, input=None, **keywords):
        """Runs a program without cudatap."""
        return self.finish(self.start(find_program(program), *arguments, **keywords), input)

    def start_recording(self, program, *arguments, output, options=(), **keywords):
        return self.start(self.executable, "run", "-o", output, *options, "--",
                          find_program(program), *arguments, **keywords)

    def record(self, program, *arguments, output=None, exit_code=0, input=None, **keywords):
        """Runs `cudatap run OPTIONS -- PROGRAM ARGUMENTS`. An `exit_code` of None takes any."""
        output = output or f"run{next(self._numbers)}.json"
        process = self.start_recording(program, *arguments, output=output, **keywords)
        result = self.finish(process, input, output)
        assert exit_code in (None, result.exit_code), f"{result.stdout}\n{result.stderr}"
        # Validating takes longer than recording, and the plain build's runs are of the same form.
        if result.path.is_file() and result.exit_code != 125 and not SANITIZE:
            check_schema(result.run)
        return result

    def driver_calls(self, start, *arguments, env=None, **keywords):
        """Calls `start`, which is native or record, and counts the stand-in's calls by name."""
        log = self.directory / f"calls{next(self._numbers)}.log"
        start(*arguments, env={**(env or {}), "STAND_IN_LOG": log}, **keywords)
        return collections.Counter(log.read_text().split())

    def added_driver_calls(self, *command, options=()):
        """The calls that a program makes only under cudatap. It must make all of its own."""
        native = self.driver_calls(self.native, *command)
        recorded = self.driver_calls(self.record, *command, options=options)
        assert not native - recorded
        return recorded - native

    def diff(self, first, second, *options):
        return self.run("diff", first, second, *options)

    def diff_json(self, first, second, *options):
        return json.loads(self.diff(first, second, "--json", *options).stdout)

    def show_json(self, recording, *options):
        result = self.run("show", recording, "--json", *options)
        assert result.exit_code == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]


def find_program(program):
    """A bare name means the one in tests/programs if there is one, else the one on PATH."""
    built = PROGRAMS / program
    return built if "/" not in str(program) and built.is_file() else program


@functools.lru_cache(maxsize=None)
def _can_switch_randomisation_off():
    return subprocess.run("setarch -R true", shell=True, capture_output=True).returncode == 0


@functools.lru_cache(maxsize=None)
def schema_validator():
    """None without jsonschema. The test of the schema itself then skips aloud."""
    try:
        import jsonschema
    except ImportError:
        return None
    schema = json.loads((ROOT / "docs/run-format.schema.json").read_text())
    return jsonschema.validators.validator_for(schema)(schema)


@functools.lru_cache(maxsize=None)
def record_validator(kind):
    """The schema of a record, less the rules for other types, which take most of the time."""
    definitions = schema_validator().schema["$defs"]
    rules = [rule for rule in definitions["record"]["allOf"]
             if type(schema_validator())(rule["if"]).is_valid({"type": kind})]
    return type(schema_validator())({**definitions["record"], "allOf": rules, "$defs": definitions})


@functools.lru_cache(maxsize=None)
def _check_record(kind, text):
    record_validator(kind).validate(json.loads(text))


def check_schema(run):
    """Validates the run. Of a long one it takes the first and the last records of each type."""
    if schema_validator() is None:
        return
    schema_validator().validate({**run.document, "records": []})
    for kind in {record.type for record in run.records}:
        for record in run.all(kind)[:20] + run.all(kind)[20:][-5:]:
            _check_record(kind, json.dumps(record.raw))
