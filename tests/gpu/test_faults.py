"""Faults and hangs: what `check` and `dump` give, and that the program sees what it would have."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import crash_runs
import harness
import packages
import toolkit
from marked_lines import line_of, place_of
from probing import build

pytestmark = pytest.mark.gpu

HERE = Path(__file__).parent
SOURCE = HERE / "programs/verdicts/faults.cu"
CHOSEN = [77, 0, 0]
FAR = 4 << 36
TIMED_OUT = 124
# What a pipe holds. The driver must not be able to finish a dump before the library reads it.
PIPE_BYTES = 64 << 10


def program(*options):
    return build("../verdicts/faults.cu", *(options or ["-lineinfo -g"]))


def crash(cudatap, scenario, *options, built=(), env=None):
    """The recording with --crash, and its fault. The program must be told what it is natively."""
    recording = crash_runs.record(cudatap, program(*built), scenario, env=env,
                                  options=["--crash", *options])
    native = cudatap.native(program(*built), scenario, env=env)
    print(cudatap.run("check", recording).stdout)
    assert recording.told == native.told, recording.stderr
    assert "run on" not in recording.stderr
    assert recording.stderr.endswith(f"cudatap check {recording.path.name}\n")
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert fault.certainty == "certain"
    assert os.path.getsize(cudatap.directory / fault.data.core_dump) > PIPE_BYTES
    return recording, fault


def is_at(fault, mark):
    return (Path(fault.source.file).name, fault.source.line) == (SOURCE.name, line_of(SOURCE, mark))


@pytest.mark.parametrize("scenario", ["rays", "wrap", "slice", "poll", "past-end", "pool", "graph",
                                      "overrun", "flood", "drip", "swarm", "loop", "callee",
                                      "steps", "shared", "assertion", "trap"])
def test_a_healthy_twin_has_no_finding(cudatap, scenario):
    recording = crash_runs.record(cudatap, program(), scenario + "-healthy", exit_code=0,
                                  options=["--crash", "--timeout", "100"])
    assert (recording.told["later_kernel"], recording.told["later_callback"]) == (1, 1)
    assert crash_runs.check(cudatap, recording, exit_code=0)["findings"] == []
    assert "cudatap check" not in recording.stderr


def test_a_default_recording_names_the_call_and_the_launches_in_flight(cudatap):
    recording = crash_runs.record(cudatap, program(), "graph", options=["--stacks"])
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert fault.data.in_flight[:3] == [1, 2, 3]
    assert fault.data.reported_by.startswith("cuCtxSynchronize")
    assert fault.related[-1]["call_site"] is not None
    assert "--crash" in fault.next_step


def test_what_a_ray_tracer_logged_outlasts_its_fault(cudatap):
    recording, fault = crash(cudatap, "rays")
    assert (fault.launch, fault.data.address) == (1, 0xdead0008) and is_at(fault, "rays")
    assert "near no argument" in fault.summary and len(fault.data.registers) >= 8
    assert crash_runs.values(cudatap, recording, "--launch", 1, "--arg", 1, "--when", "fault",
                             "--count", 4) == [3, 10, 28, 0]
    assert crash_runs.values(cudatap, recording, "--symbol", "bounces", "--type", "int32") == [
        3, 0, 0, 0]


def test_a_wrapped_offset_is_told_from_the_call_that_reports_it(cudatap):
    recording, fault = crash(cudatap, "wrap", "--max-dump", "16M", "--stacks")
    assert (fault.launch, fault.argument, fault.data.thread) == (1, 1, [205, 0, 0])
    assert fault.data.offset == 205 * (10 << 20) - (1 << 32) and is_at(fault, "wrap")
    assert "32-bit index" in fault.next_step
    assert fault.data.left_out > 2 << 30
    assert crash_runs.values(cudatap, recording, "--launch", 1, "--arg", 0, "--count", 3) == [
        0, 3, 6]
    partial = cudatap.run("dump", recording, "--launch", 1, "--arg", 1, "-o", "rows")
    assert partial.exit_code == 1 and "--max-dump had no room" in partial.stderr


def test_a_misaligned_slice_has_its_offset_and_alignment(cudatap):
    _, fault = crash(cudatap, "slice")
    assert (fault.data.fault, fault.data.alignment) == ("misaligned_address", 16)
    assert (fault.argument, fault.data.address % 16) == (0, 2) and is_at(fault, "slice")


@pytest.mark.parametrize("built", ["-lineinfo -g", "-G", "-O3"])
def test_a_write_past_the_end(cudatap, built):
    _, fault = crash(cudatap, "past-end", "--max-dump", "1M", built=[built])
    assert "4 bytes past the end of argument 1" in fault.summary
    assert (fault.offset, fault.data.block, fault.data.thread) == (8, [0, 0, 0], CHOSEN)
    assert fault.data.instruction.startswith("ST")
    # The warp can have exited by the time that its last store faults.
    assert fault.data.thread_from == ("dump" if fault.data.registers else "code")
    assert fault.source is None if built == "-O3" else is_at(fault, "paint")


def test_the_last_blocks_of_a_large_grid_write_too_far(cudatap):
    _, fault = crash(cudatap, "overrun", "--max-dump", "1M")
    index = fault.data.block[0] * 256 + fault.data.thread[0]
    assert 0 <= index - (16 << 20) < 600 and fault.data.offset == 4 * index
    assert is_at(fault, "count") and fault.data.thread_from != "guess"


@pytest.mark.parametrize("scenario", ["pool", "flood", "drip"])
def test_memory_of_a_pool_is_saved(cudatap, scenario):
    recording, fault = crash(cudatap, scenario)
    assert (fault.launch, fault.data.offset) == (2, FAR) and is_at(fault, "paint")
    assert crash_runs.values(cudatap, recording, "--launch", 2, "--arg", 0) == list(
        range(0, 768, 3))


def test_the_node_of_a_graph(cudatap):
    _, fault = crash(cudatap, "graph")
    assert (fault.launch, fault.graph.node, fault.data.thread) == (2, 1, CHOSEN)


@pytest.mark.parametrize("options", [[], ["--crash"]])
def test_a_blocking_launch_returns_its_own_fault(cudatap, options):
    recording = crash_runs.record(cudatap, program(), "pool", options=options,
                                  env={"CUDA_LAUNCH_BLOCKING": 1})
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert (fault.launch, fault.data.reported_by) == (2, "cuLaunchKernel")
    if options:
        assert "only the core dump's own memory" in recording.stderr
        assert crash_runs.values(cudatap, recording, "--symbol", "bounces", "--type", "int32") == [
            0, 0, 0, 0]


def test_one_of_many_equal_launches(cudatap):
    recording, fault = crash(cudatap, "steps")
    assert fault.launch == 57 and is_at(fault, "step")
    assert crash_runs.values(cudatap, recording, "--launch", 57, "--arg", 0, "--count", 2)[1] == 55


@pytest.mark.parametrize("scenario, kind, thread", [
    ("loop", "illegal_address", [0, 0, 0]), ("callee", "illegal_address", CHOSEN),
    ("shared", "out_of_range_address", CHOSEN), ("assertion", "assertion", CHOSEN),
    ("trap", "trap", CHOSEN)])
def test_the_kind_the_thread_and_the_line(cudatap, scenario, kind, thread):
    _, fault = crash(cudatap, scenario, "--max-dump", "1M")
    assert (fault.launch, fault.data.fault, fault.data.thread) == (1, kind, thread)
    assert is_at(fault, scenario)
    if scenario == "callee":
        assert any(place_of(SOURCE, "caller") in row["text"] for row in fault.evidence)


@pytest.mark.parametrize("way", ["copy", "free", "stream", "query"])
def test_no_way_to_wait_is_told_of_success(cudatap, way):
    recording, _ = crash(cudatap, "pool", env={"WAIT": way})
    assert recording.told == {"first": "cudaErrorIllegalAddress",
                              "second": "cudaErrorIllegalAddress", "later_kernel": 0,
                              "later_callback": 0}
    assert crash_runs.values(cudatap, recording, "--launch", 2, "--arg", 0, "--count", 2) == [0, 3]


@pytest.mark.skipif(not toolkit.find("cuda-gdb"), reason="needs cuda-gdb")
def test_cuda_gdb_opens_the_dump(cudatap):
    _, fault = crash(cudatap, "graph")
    session = subprocess.run([toolkit.find("cuda-gdb"), "-q", "-batch", "-ex",
                              f"target cudacore {fault.data.core_dump}", "-ex", "backtrace"],
                             cwd=cudatap.directory, capture_output=True, text=True, timeout=60)
    assert "paint" in session.stdout and "Illegal Address" in session.stdout, session


def hang_of(cudatap, recording):
    print(recording.stderr)
    hang, = crash_runs.findings(cudatap, recording, "hang")
    assert (hang.launch, hang.data.threads) == (1, 256)
    assert "first" not in recording.told, "the program went on"
    places = " ".join(row["text"] for row in hang.evidence)
    # The warps that poll stand anywhere in the loop, also in the inlined reading of the clock.
    loop = [f"{SOURCE.name}:{line_of(SOURCE, 'poll') + step} " for step in (-1, 0, 1)]
    assert "BAR.SYNC" in places and any(line in places for line in loop)
    source = Path(hang.source.file).name
    assert source == "gpu_clock.h" or f"{source}:{hang.source.line} " in loop
    assert "await" in recording.stderr


@pytest.mark.parametrize("options", [[], ["--crash"]])
def test_a_kernel_that_polls_in_vain(cudatap, options):
    recording = crash_runs.record(cudatap, program(), "poll", exit_code=TIMED_OUT,
                                  options=["--timeout", "5", *options])
    hang_of(cudatap, recording)
    if options:
        assert crash_runs.values(cudatap, recording, "--launch", 1, "--arg", 0,
                                 "--count", 1) == [42]


@pytest.mark.parametrize("number", [signal.SIGALRM, signal.SIGTERM])
def test_a_signal_names_the_unfinished_launch(cudatap, number):
    process = cudatap.start_recording(program(), "poll", output="run.json",
                                      options=["--timeout", "0"])
    harness.read_until(process, "waiting")
    # For the kernel to begin.
    time.sleep(1.5)
    process.send_signal(number)
    recording = cudatap.finish(process, path="run.json")
    if number == signal.SIGALRM:
        return hang_of(cudatap, recording)
    finding, = crash_runs.findings(cudatap, recording, "unfinished", exit_code=0)
    assert finding.launch == 1


@pytest.mark.parametrize("gigabytes", [0, 20])
def test_pytorch_looks_up_a_row_that_is_not_there(cudatap, gigabytes):
    packages.require("torch")
    recording = crash_runs.record(cudatap, sys.executable, HERE / "frameworks/torch_fault.py",
                                  gigabytes, options=["--crash", "--max-dump", "64M"])
    print(cudatap.run("check", recording).stdout)
    assert "device-side assert triggered" in recording.stdout
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert fault.data.fault == "assertion"
    assert (fault.data.left_out or 0) >= (gigabytes << 30) - (64 << 20)
    launch, = [each for each in recording.launches if each.n == fault.launch]
    assert "index" in launch.name.lower() or "gather" in launch.name
    held = [cudatap.run("dump", recording, "--launch", fault.launch, "--arg", index, "--json",
                        "--type", "int64").stdout for index in range(len(launch.kernel.params))]
    assert any('"values":[1,2,12345,3' in text for text in held), held


def test_every_block_of_a_full_gpu_faults(cudatap):
    _, fault = crash(cudatap, "swarm", "--max-dump", "1M")
    assert (fault.launch, fault.argument, fault.data.thread_from) == (1, 0, "dump")
    assert is_at(fault, "loop") and "other warps faulted too" in str(fault.evidence)
