"""Runs faulty programs and their healthy twins natively, under cudatap and under compute-sanitizer,
and prints who finds what, and in what time.

usage: CUDATAP_BUILD=build python3 tests/bench/verdicts.py --output FOLDER [CASE...]

Exits with 1 if cudatap misses what it should find, has a finding in a twin, or a tool does not run.
"""

import argparse
import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import machine
from machine import CUDATAP, ROOT

SOURCES = ROOT / "tests/gpu/programs/verdicts"

# Both tools get the lines of host and device code.
NVCC_OPTIONS = ("-g", "-lineinfo", "--extended-lambda", "-Xcompiler", "-rdynamic")
MORE_SOURCES = {"header_table": ["header_table_upload"]}
COMMAND_SECONDS = 25
COMPILER_SECONDS = 300
# The kernel that hangs gives up by itself after 8 s.
HANG_SECONDS = 5

# Each with the options that widen its search. One that this version's help lacks is left out.
SANITIZER_TOOLS: dict[str, dict[str, str]] = {
    "memcheck": {"--track-stream-ordered-races": "all", "--report-api-errors": "explicit"},
    "initcheck": {"--print-limit": "100"},
    "racecheck": {"--racecheck-deadlock-timeout": str(1000 * HANG_SECONDS)},
    "synccheck": {},
}
EVERY_TOOL = tuple(SANITIZER_TOOLS)


@dataclass(frozen=True)
class Case:
    name: str
    program: str
    mistake: str
    # The kind of finding that cudatap owes, which only the exit code depends on.
    owed: str | None
    options: tuple[str, ...] = ()
    # The first is timed, and runs the twin too. All get a try where the mistake is not one that a
    # certain tool is made for.
    tools: tuple[str, ...] = ("memcheck",)
    # The argument whose memory `dump` is asked for.
    dumped: int | None = None

    @property
    def spins(self) -> bool:
        return "--timeout" in self.options


CASES = [
    Case("rays", "faults", "A ray tracer follows a bad link, and its log is lost", "fault",
         ("--crash",), dumped=1),
    Case("wrap", "faults", "A 32-bit offset wraps", "fault", ("--crash",)),
    Case("short-array", "slots", "The argument array is too short", "unreadable-argument"),
    Case("this", "pointers", "A lambda captures `this`", "host-pointer"),
    Case("slice", "faults", "A slice is misaligned for a 16-byte load", "fault", ("--crash",)),
    Case("header-table", "header_table", "A header's constant is uploaded in another file",
         "unwritten-constant", tools=EVERY_TOOL),
    Case("shared-constant", "streams", "Two threads upload to one constant", "unordered-constant",
         tools=EVERY_TOOL),
    Case("workspace", "pointers", "A graph keeps a workspace that was freed and reused",
         "graph-freed-pointer", tools=EVERY_TOOL),
    Case("escaped", "streams", "A launch escapes a capture", "escaped-launch", tools=EVERY_TOOL),
    Case("overwritten", "streams", "A buffer is overwritten while a copy reads it",
         "unordered-buffer", tools=EVERY_TOOL),
    Case("grid", "rejected", "grid.y is 70,000", "rejected-launch"),
    Case("padding", "nans", "NaN in padding is multiplied by zero", "nan-input", ("--nan",),
         EVERY_TOOL),
    Case("poll", "faults", "A kernel polls for a value that never comes", "hang",
         ("--timeout", str(HANG_SECONDS)), EVERY_TOOL),
    Case("overrun", "accesses", "A store one past the end does not fault", None, ("--crash",)),
    Case("uninitialised", "accesses", "A kernel reads memory that nothing wrote", None,
         tools=("initcheck",)),
    Case("no-barrier", "accesses", "Threads race in shared memory", None, tools=("racecheck",)),
]


@dataclass(frozen=True)
class Trial:
    """One program under one tool: `native`, `cudatap`, or one of compute-sanitizer's."""

    case: Case
    healthy: bool
    tool: str

    @property
    def scenario(self) -> str:
        return self.case.name + ("-healthy" if self.healthy else "")


@dataclass(frozen=True)
class Finished:
    # None if it was stopped, or there was no time left to start it.
    exit_code: int | None
    stdout: str
    stderr: str
    seconds: float


@dataclass(frozen=True)
class Outcome:
    seconds: float
    # In the tool's own words.
    reports: Sequence[str] = ()
    kinds: Sequence[str] = ()
    # Why the lack of reports means nothing.
    failure: str | None = None


def execute(command: Sequence[object], log: Path, seconds: float) -> Finished:
    """Runs it in a process group of its own, and adds all that it printed to `log`."""
    words = list(map(str, command))
    finished = Finished(None, "", "", 0)
    if seconds > 0:
        # Files, since a survivor would keep a pipe open.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            started = time.monotonic()
            process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=stdout,
                                       stderr=stderr, start_new_session=True)

            def stop() -> None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

            # A wait with a timeout polls, which would add up to 50 ms.
            timer = threading.Timer(seconds, stop)
            timer.start()
            exit_code = process.wait()
            took = time.monotonic() - started
            timer.cancel()
            stdout.seek(0)
            stderr.seek(0)
            finished = Finished(exit_code if took < seconds else None,
                                stdout.read().decode(errors="replace"),
                                stderr.read().decode(errors="replace"), took)
    with log.open("a") as file:
        print(f"$ {shlex.join(words)}\n{finished.stdout}{finished.stderr}"
              f"[{ending(finished)} after {finished.seconds:.2f} s]\n", file=file)
    return finished


def ending(finished: Finished) -> str:
    if finished.exit_code is None:
        return "stopped" if finished.seconds else "not started"
    return f"exit {finished.exit_code}"


def sanitizer_reports(output: str) -> list[str]:
    """The first line of each report. The lines that go on are indented."""
    headlines = re.findall(r"^={9} (\S.*?)\s*$", output, re.MULTILINE)
    chatter = re.compile(r"COMPUTE-SANITIZER|\w+ SUMMARY|Target application returned an error")
    return list(dict.fromkeys(line for line in headlines if not chatter.match(line)))


def sanitizer_failure(finished: Finished) -> str | None:
    output = finished.stdout + finished.stderr
    refusal = re.search(r"Internal Sanitizer Error.*|.*not supported.*|.*before first instrum.*",
                        output)
    if refusal:
        return refusal.group().strip("= ")
    if finished.exit_code is None or not re.search(r"(ERROR|RACECHECK) SUMMARY", output):
        return ending(finished) + ", with no summary"
    return None


@dataclass
class Bench:
    programs: Path
    output: Path
    scratch: Path
    sanitizer: str
    sanitizer_help: str
    deadline: float

    def sanitizer_options(self, tool: str) -> list[str]:
        return [word for option in SANITIZER_TOOLS[tool].items()
                if option[0] in self.sanitizer_help for word in option]

    def play(self, trial: Trial) -> Outcome:
        program = (self.programs / trial.case.program, trial.scenario)
        if trial.tool == "cudatap":
            return self._under_cudatap(trial, program)
        if trial.tool == "native":
            finished = self._execute(trial, *program)
            has_failed = finished.exit_code is None or (trial.healthy and finished.exit_code != 0)
            return Outcome(finished.seconds, [ending(finished)],
                           failure=ending(finished) if has_failed else None)
        finished = self._execute(trial, self.sanitizer, "--tool", trial.tool,
                                 *self.sanitizer_options(trial.tool), *program)
        return Outcome(finished.seconds, sanitizer_reports(finished.stdout + finished.stderr),
                       failure=sanitizer_failure(finished))

    def _execute(self, trial: Trial, *command: object) -> Finished:
        return execute(command, self.output / f"{trial.scenario}.{trial.tool}.txt",
                       min(COMMAND_SECONDS, self.deadline - time.monotonic()))

    def _under_cudatap(self, trial: Trial, program: Sequence[object]) -> Outcome:
        # The memory of a fault, which lies beside the run file, stays out of the output.
        run = self.scratch / f"{trial.scenario}.json"
        recorded = self._execute(trial, CUDATAP, "run", "--stacks", *trial.case.options, "-o", run,
                                 "--", *program)
        if recorded.exit_code is None or not run.exists():
            return Outcome(recorded.seconds, failure="run: " + ending(recorded))
        shutil.copy(run, self.output)
        checked = self._execute(trial, CUDATAP, "check", "--json", run)
        seconds = recorded.seconds + checked.seconds
        if checked.exit_code not in (0, 1):
            return Outcome(seconds, failure="check: " + ending(checked))
        self._execute(trial, CUDATAP, "check", run)
        findings = json.loads(checked.stdout)["findings"]
        reports = [f"`{each['kind']}` ({each['certainty']}): {each['summary']}"
                   for each in findings]
        if findings and trial.case.dumped is not None:
            reports.append(self._dump(trial, run, findings[0]["launch"]))
        return Outcome(seconds, reports, [each["kind"] for each in findings])

    def _dump(self, trial: Trial, run: Path, launch: int | None) -> str:
        file = self.output / f"{trial.scenario}.bin"
        dumped = self._execute(trial, CUDATAP, "dump", run, "--launch", launch, "--arg",
                               trial.case.dumped, "--when", "fault", "-o", file)
        if dumped.exit_code != 0:
            return "`dump`: " + ending(dumped)
        return f"`dump` gives {file.stat().st_size} bytes of argument {trial.case.dumped}"


def compile_programs(cases: Sequence[Case], folder: Path, architecture: str, log: Path) -> None:
    def compile_one(name: str) -> None:
        sources = [SOURCES / f"{each}.cu" for each in (name, *MORE_SOURCES.get(name, ()))]
        finished = execute([machine.tool("nvcc"), *NVCC_OPTIONS, f"-arch={architecture}", "-o",
                            folder / name, *sources], log, COMPILER_SECONDS)
        if finished.exit_code != 0:
            raise SystemExit(f"{name} does not compile ({ending(finished)}):\n{finished.stderr}")

    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(machine.CPUS)) as pool:
        list(pool.map(compile_one, {case.program for case in cases
                                    if not (folder / case.program).exists()}))


def timed_tools(case: Case) -> tuple[str, ...]:
    return "native", "cudatap", case.tools[0]


def play_all(bench: Bench, cases: Sequence[Case], jobs: int) -> dict[Trial, Outcome]:
    """A kernel that spins takes the GPU from all others, so those runs go on apart, all at once."""
    calm = [case for case in cases if not case.spins]
    timed = [Trial(case, False, tool) for case in calm for tool in timed_tools(case)]
    spinning = [Trial(case, False, tool) for case in cases if case.spins
                for tool in ("native", "cudatap", *case.tools)]
    untimed = [Trial(case, True, tool) for case in cases for tool in timed_tools(case)]
    untimed += [Trial(case, False, tool) for case in calm for tool in case.tools[1:]]
    outcomes: dict[Trial, Outcome] = {}
    # A tool and its program keep two cores busy.
    for trials, width in ((timed, jobs), (spinning, len(spinning)),
                          (untimed, len(machine.CPUS) // 2)):
        started = time.monotonic()
        with ThreadPoolExecutor(max(width, 1)) as pool:
            outcomes.update(zip(trials, pool.map(bench.play, trials)))
        print(f"({len(trials)} runs took {time.monotonic() - started:.0f} s)", file=sys.stderr)
    return outcomes


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def said(outcome: Outcome, most: int = 2) -> str:
    if outcome.failure:
        return f"no result ({outcome.failure})"
    rest = len(outcome.reports) - most
    return "; ".join([*outcome.reports[:most], *([f"and {rest} more"] if rest > 0 else [])])


def findings_table(cases: Sequence[Case], outcomes: dict[Trial, Outcome]) -> list[str]:
    lines = [row("Case", "Mistake", "Native", "cudatap", "compute-sanitizer", "In the twin"),
             "|---" * 6 + "|"]
    for case in cases:
        faulty = {tool: said(outcomes[Trial(case, False, tool)])
                  for tool in ("native", "cudatap", *case.tools)}
        sanitizer = [f"{tool}: {faulty[tool]}" for tool in case.tools if faulty[tool]]
        if silent := [tool for tool in case.tools if not faulty[tool]]:
            sanitizer.append("nothing from " + ", ".join(silent))
        twin = [f"{tool}: {words}" for tool in ("cudatap", case.tools[0])
                if (words := said(outcomes[Trial(case, True, tool)]))]
        options = f"With `{' '.join(case.options)}`: " if case.options else ""
        lines.append(row(f"`{case.name}`", case.mistake, faulty["native"],
                         options + (faulty["cudatap"] or "nothing"), "<br>".join(sanitizer),
                         "<br>".join(twin) or "nothing"))
    return lines


def times_table(cases: Sequence[Case], outcomes: dict[Trial, Outcome]) -> list[str]:
    lines = [row("Case", "Native, s", "cudatap", "compute-sanitizer"), "|---" * 4 + "|"]
    for case in cases:
        timed = [outcomes[Trial(case, False, tool)] for tool in timed_tools(case)]
        lines.append(row(f"`{case.name}`", *("none" if outcome.failure else f"{outcome.seconds:.2f}"
                                             for outcome in timed)))
    return lines


def problem(trial: Trial, outcome: Outcome) -> str | None:
    if outcome.failure or trial.tool != "cudatap":
        return outcome.failure
    if trial.healthy:
        return said(outcome) or None
    return None if trial.case.owed in (None, *outcome.kinds) else f"no {trial.case.owed}"


def parse_arguments() -> argparse.Namespace:
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: " + ", ".join(names))
    parser.add_argument("--output", type=Path, metavar="FOLDER", required=True,
                        help="a new folder for the tables, the run files and all that was printed")
    parser.add_argument("--jobs", type=int, metavar="N", default=2,
                        help="how many timed runs go on at once. They slow each other, so take 1 "
                             "for times to quote (default: %(default)s)")
    parser.add_argument("--limit", type=float, metavar="SECONDS", default=600,
                        help="stop all runs after this time, and print what is known by then")
    parser.add_argument("--programs", type=Path, metavar="FOLDER",
                        help="keep the compiled programs here, and use those that it has")
    parser.add_argument("--architecture", default="native", help="for nvcc's -arch")
    arguments = parser.parse_args()
    for name in set(arguments.cases) - set(names):
        parser.error(f"'{name}' is not one of {', '.join(names)}")
    if arguments.jobs < 1:
        parser.error("--jobs is less than 1")
    if arguments.output.exists() and any(arguments.output.iterdir()):
        parser.error(f"{arguments.output} is not empty: choose another --output")
    if not CUDATAP.exists():
        parser.error(f"{CUDATAP} does not exist: set CUDATAP_BUILD")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    sanitizer = machine.tool("compute-sanitizer")
    cases = [case for case in CASES if case.name in arguments.cases or not arguments.cases]
    output = arguments.output.resolve()
    output.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + arguments.limit
    version, usage = (execute([sanitizer, option], output / "compute-sanitizer.txt",
                              COMMAND_SECONDS).stdout for option in ("--version", "--help"))
    with tempfile.TemporaryDirectory(prefix="cudatap-verdicts-") as scratch:
        programs = (arguments.programs or Path(scratch)).resolve()
        compile_programs(cases, programs, arguments.architecture, output / "nvcc.txt")
        bench = Bench(programs, output, Path(scratch), sanitizer, usage, deadline)
        outcomes = play_all(bench, cases, arguments.jobs)

    tools = ", ".join(f"`{' '.join([tool, *bench.sanitizer_options(tool)])}`"
                      for tool in SANITIZER_TOOLS)
    report = "\n".join([
        "; ".join(machine.describe().values()) + ".",
        f"compute-sanitizer, {version.strip().rpartition(os.linesep)[2]}: {tools}.", "",
        *findings_table(cases, outcomes), "",
        f"Wall times of single runs of the faulty programs, {arguments.jobs} at once. Those of the "
        "hang go on all at once. cudatap's time is that of `run --stacks` and `check`.", "",
        *times_table(cases, outcomes)])
    print(report)
    (output / "tables.md").write_text(report + "\n")
    problems = [f"{trial.scenario}, {trial.tool}: {words}" for trial, outcome in outcomes.items()
                if (words := problem(trial, outcome))]
    for line in problems:
        print(line, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
