"""Measures what probes cost, beside device printf and cuda-gdb's conditional breakpoint.

usage: CUDATAP_BUILD=build python3 tests/bench/probes.py [PART...]

The parts are site, trace, flood and host. All but host need a GPU, and are the default. Host
needs the target probe_output_bench, which feeds a ring from the CPU.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import machine
from estimate import Estimate, estimate
from machine import BUILD, CUDATAP

HERE = Path(__file__).resolve().parent
SOURCE = HERE / "probes.cu"
THREADS = 1 << 20
# The debugger stops for every warp, so it gets only so many threads.
DEBUGGER_THREADS = 1 << 10
SITE_LAUNCHES = 201
TRACE_LAUNCHES = 4
FLOOD_ROUNDS = 6
# More than the default buffer and the queues behind it can hold.
RECORDS_IN_FLIGHT = 300_000
ONE_THREAD = "blockIdx.x == 3 && threadIdx.x == 9"


def compile_source(output: Path, *options: str) -> Path:
    subprocess.run([machine.tool("nvcc"), "-O2", "-lineinfo", *options, "-o", output, SOURCE],
                   check=True)
    return output


def run(command: Sequence[object]) -> str:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
    if result.returncode != 0:
        raise SystemExit(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def seconds_in(output: str) -> list[float]:
    return [float(number) for number in re.findall(r"^seconds (\S+)", output, re.MULTILINE)]


def timed(command: Sequence[object]) -> Estimate:
    """In µs. The first launch loads the code, and does not count."""
    return estimate(seconds * 1e6 for seconds in seconds_in(run(command))[1:])


class Prober:
    def __init__(self, program: Path) -> None:
        self.program = program
        self.output = program.with_name("records.jsonl")

    def command(self, options: Sequence[str], *arguments: object) -> list[object]:
        return [CUDATAP, "probe", "-o", self.output, *options, "--", self.program, *arguments]

    def records(self, expected: int | None = None) -> int:
        """Of the last command. A time counts only if every launch was probed in full."""
        with self.output.open("rb") as file:
            file.seek(max(0, self.output.stat().st_size - (1 << 16)))
            summary = json.loads(file.read().splitlines()[-1])
        skipped = [kernel for kernel in summary["kernels"] if kernel["skipped"]]
        if (summary["dropped"] or summary["unprobed_launches"] or skipped
                or summary["records"] == 0 or expected not in (None, summary["records"])):
            raise SystemExit(f"not all was logged: {summary}")
        return int(summary["records"])


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def under_debugger(program: Path) -> float | None:
    """In µs, with a condition on coordinates that no thread meets."""
    debugger = machine.find_tool("cuda-gdb")
    if debugger is None:
        return None
    line = 1 + SOURCE.read_text().partition("The debugger's line")[0].count("\n")
    output = run([debugger, "-batch", "-ex", "set breakpoint pending on", "-ex",
                  f"break probes.cu:{line} if blockIdx.x == 99999 && threadIdx.x == 9", "-ex",
                  "run", "--args", program, "scale", DEBUGGER_THREADS, 2])
    return seconds_in(output)[-1] * 1e6


def measure_site(prober: Prober) -> None:
    arguments = ["scale", THREADS, SITE_LAUNCHES]
    native = timed([prober.program, *arguments])
    heading(f"One site over {THREADS:,} threads", "Kernel, µs", "Against native")

    def report(name: str, time: Estimate) -> None:
        row(name, time.format(2), f"{time.median / native.median:.2f}")

    report("Native", native)
    report("Native, with one block", timed([prober.program, "scale", 256, SITE_LAUNCHES]))
    for kind, condition in (("coordinates", ONE_THREAD), ("data", "result < 0")):
        options = ["--kernel", "scale", "--at", "op:FMUL", "--if", condition]
        time = timed(prober.command(options, *arguments))
        prober.records(SITE_LAUNCHES)
        report(f"cudatap, condition on {kind}", time)
        report(f"Device printf, condition on {kind}", timed([prober.program, *arguments, kind]))
    stopped = under_debugger(prober.program)
    row(f"cuda-gdb, condition on coordinates, over only {DEBUGGER_THREADS:,} threads",
        *(("not installed", "") if stopped is None else
          (f"{stopped:,.0f}", f"{stopped / native.median:,.0f}")))


def measure_trace(prober: Prober) -> None:
    heading("Every instruction of one thread", "Records", "Native, µs", "Probed, µs",
            "Against native")
    options = ["--kernel", "product", "--at", "all", "--if",
               ONE_THREAD + " && blockIdx.y == 0 && threadIdx.y == 0"]
    for n in (512, 1024, 2048, 4096):
        native = timed([prober.program, "product", n, TRACE_LAUNCHES])
        probed = timed(prober.command(options, "product", n, TRACE_LAUNCHES))
        row(f"Tiled product, n = {n}", f"{prober.records() // TRACE_LAUNCHES:,}", native.format(0),
            probed.format(0), f"{probed.median / native.median:.2f}")


def measure_flood(prober: Prober) -> None:
    """The kernel waits for the reader, so all but those in flight are written when it ends."""
    options = ["--kernel", "flood", "--at", "op:FFMA"]
    seconds, = seconds_in(run(prober.command(options, "flood", THREADS, FLOOD_ROUNDS)))
    records = prober.records(THREADS * FLOOD_ROUNDS)
    heading("To a file", "Records", "Bytes each", "Million records a second, at least")
    row("FFMA with its operands", f"{records:,}", prober.output.stat().st_size // records,
        f"{(records - RECORDS_IN_FLIGHT) / seconds / 1e6:.2f}")


def measure_host(folder: Path) -> None:
    cubin = compile_source(folder / "probes.cubin", "-cubin", "-arch=sm_90")
    heading("From a ring that the CPU fills", "Million records a second")
    for name, notation, output in (("JSON Lines to a file", "json", folder / "records.jsonl"),
                                   ("JSON Lines to /dev/null", "json", "/dev/null"),
                                   ("Text to a file", "text", folder / "records.txt")):
        command = [BUILD / "tests/bench/probe_output_bench", cubin, notation, output]
        row(name, estimate(float(run(command)) / 1e6 for _ in range(3)).format(2))


def main() -> None:
    on_gpu = {"site": measure_site, "trace": measure_trace, "flood": measure_flood}
    parts = sys.argv[1:] or list(on_gpu)
    if not set(parts) <= {*on_gpu, "host"}:
        raise SystemExit(__doc__)
    print("; ".join(machine.describe().values()))
    with tempfile.TemporaryDirectory() as folder:
        if "host" in parts:
            measure_host(Path(folder))
        if chosen := [measure for part, measure in on_gpu.items() if part in parts]:
            prober = Prober(compile_source(Path(folder) / "probes", "-arch=native"))
            for measure in chosen:
                measure(prober)


if __name__ == "__main__":
    main()
