"""--capture and replay on programs of the CUDA runtime, and on whole frameworks."""

import collections
import shutil
import struct
import sys
from pathlib import Path

import pytest

import harness
import packages
import toolkit
from replays import capture, dumped, replay, replay_all, saved

pytestmark = pytest.mark.gpu

PROGRAM = harness.BUILD / "tests/gpu/replayed"
DEBUG_PROGRAM = harness.BUILD / "tests/gpu/replayed-debug"
SCRIPTS = Path(__file__).parent / "frameworks"
ILLEGAL_ADDRESS = 700


def assert_all_are_the_same(cudatap, recording):
    """Also that each launch changed something, so that a replay which did nothing would differ."""
    reports = replay_all(cudatap, recording, exit_code=0)
    assert [report["launch"] for report in reports] == [each.n for each in recording.launches]
    for record in saved(recording).values():
        assert any("after" in piece for piece in record["pieces"]), record["launch"]
    return reports


@pytest.mark.parametrize("program, scenario, options", [
    (PROGRAM, "linked-list", []), (PROGRAM, "linked-list", ["--keep-aslr"]),
    (PROGRAM, "variables", []), (DEBUG_PROGRAM, "variables", ["--hash", "--crash"]),
    (PROGRAM, "kinds-of-memory", []), (PROGRAM, "graph", []), (PROGRAM, "settings", []),
    (PROGRAM, "virtual-call", []), (PROGRAM, "threads", []),
    (harness.BUILD / "tests/gpu/replayed-jit", "variables", [])])
def test_replays_are_bit_identical(cudatap, program, scenario, options):
    recording = capture(cudatap, program, scenario, options=options)
    assert recording.stdout == cudatap.native(program, scenario).stdout
    assert_all_are_the_same(cudatap, recording)


def test_a_replay_needs_neither_the_program_nor_the_place_of_its_run(cudatap):
    program = shutil.copy(PROGRAM, cudatap.directory / "program")
    capture(cudatap, program, "variables", output="here.json")
    Path(program).unlink()
    (cudatap.directory / "far away").mkdir()
    for name in ("here.json", "here.json.d"):
        (cudatap.directory / name).rename(cudatap.directory / "far away" / name)
    assert replay(cudatap, "far away/here.json", 1)["verdict"] == "same"


def test_dump_gives_buffers_and_variables_before_and_after(cudatap):
    recording = capture(cudatap, PROGRAM, "variables")
    assert recording.told["out"] == 6
    assert [struct.unpack_from("f", dumped(cudatap, recording, 1, when, "--arg", "out"))[0]
            for when in ("before", "after")] == [2.5, 6]
    assert [struct.unpack("i", dumped(cudatap, recording, 1, when, "--symbol", "calls"))[0]
            for when in ("before", "after")] == [6, 7]


def test_a_changed_argument_is_told_by_buffer_and_element(cudatap):
    recording = capture(cudatap, PROGRAM, "graph")
    report = replay(cudatap, recording, 0, "--set", "by=2.5", exit_code=1)
    buffer, = report["buffers"]
    assert (buffer["name"], buffer["type"], buffer["differing"]) == (
        "argument 0 (out)", "float32", 128)
    assert [buffer["first"][side]["text"] for side in ("recorded", "replayed")] == ["2", "2.5"]
    assert (buffer["largest"]["index"], buffer["largest"]["absolute"]) == (127, 64)
    assert replay(cudatap, recording, 0, "--set", "by=2.5", "--rtol", 0.25)["verdict"] == "same"


@pytest.mark.parametrize("options", [[], ["--crash"]])
def test_a_launch_that_faulted_faults_again(cudatap, options):
    recording = capture(cudatap, PROGRAM, "fault", options=options)
    assert recording.told["error"] == ILLEGAL_ADDRESS
    report = replay(cudatap, recording, 1, exit_code=0)
    assert (report["result"], report["recorded_result"]) == (ILLEGAL_ADDRESS, ILLEGAL_ADDRESS)
    assert replay(cudatap, recording, 1, "--set", "index=0", exit_code=1)["result"] == 0


def test_a_write_into_a_neighbour_is_replayed_and_its_cure_is_seen(cudatap):
    recording = capture(cudatap, PROGRAM, "stray-write")
    assert recording.told["victim"] == 7
    assert_all_are_the_same(cudatap, recording)
    cured = replay(cudatap, recording, 0, "--set", "index=0", exit_code=1)
    assert [buffer.get("stray") for buffer in cured["buffers"]] == [None, True]


def test_repeats_expose_a_kernel_that_does_not_repeat_itself(cudatap):
    racing = replay(cudatap, capture(cudatap, PROGRAM, "race"), 0, "--repeat", 5, exit_code=1)
    assert racing["repeats"] == {"runs": 5, "outcomes": 5, "differing": 5}
    steady = replay(cudatap, capture(cudatap, PROGRAM, "linked-list"), 0, "--repeat", 5,
                    exit_code=0)
    assert steady["repeats"] == {"runs": 5, "outcomes": 1, "differing": 0}
    assert steady["microseconds"]["least"] > 0


def test_a_replay_that_takes_too_long_is_given_up(cudatap):
    recording = capture(cudatap, PROGRAM, "brief-wait")
    report = replay(cudatap, recording, 0, "--set", "nanoseconds=3000000000", "--timeout", 0.2,
                    exit_code=1)
    assert report["result"] is None


def test_textures_are_refused(cudatap):
    recording = capture(cudatap, PROGRAM, "texture")
    assert recording.told["out"] == 4
    assert "could not capture launch 0: it uses textures" in recording.stderr
    assert "textures" in replay(cudatap, recording, 0, exit_code=2)["reason"]


@pytest.mark.parametrize("command, cause", [
    ([harness.BUILD / "tests/gpu/device-heap"], "heap"),
    ([DEBUG_PROGRAM, "virtual-call"], "through pointers")])
def test_what_lies_outside_the_capture_is_never_laid_at_the_kernels_door(cudatap, command, cause):
    report = replay(cudatap, capture(cudatap, *command), 1)
    assert report["verdict"] == "same" or (
        report["verdict"] == "unknown" and cause in report["reason"]), report


@pytest.mark.parametrize("tool, sign", [
    (["compute-sanitizer"], "ERROR SUMMARY: 0 errors"),
    (["cuda-gdb", "-batch", "-ex", "set breakpoint pending on", "-ex", "break weigh", "-ex", "run",
      "-ex", "print calls", "-ex", "delete", "-ex", "continue", "--args"], "= 6\n"),
    (["ncu", "--metrics", "launch__block_size"], "weigh"),
    ([harness.EXECUTABLE, "probe", "--at", "entry", "--if", "threadIdx.x == 0", "--print",
      '"%d and %g", calls, weights[0]', "--"], "6 and 3")])
def test_a_replay_runs_under_other_tools(cudatap, tool, sign):
    path = toolkit.require(tool[0])
    recording = capture(cudatap, DEBUG_PROGRAM, "variables")
    result = cudatap.native(path, *tool[1:], harness.EXECUTABLE, "replay", recording, "--launch", 1)
    if "ERR_NVGPUCTRPERM" in result.stdout:
        pytest.skip("ncu may not read this GPU's counters")
    assert "launch 1, weigh: the same as recorded" in result.stdout, result.stdout + result.stderr
    assert sign in result.stdout + result.stderr and "cudatap: warning" not in result.stderr


@pytest.mark.parametrize("script, arguments, pattern", [
    ("torch_product.py", [], "gemm|nvjet|cutlass"), ("triton_descriptors.py", [], "copy_tile"),
    ("torch_graph.py", ["graph"], ".")])
def test_kernels_of_libraries_are_bit_identical(cudatap, script, arguments, pattern):
    packages.require("triton" if "triton" in script else "torch")
    native = cudatap.start(sys.executable, SCRIPTS / script, *arguments)
    recording = capture(cudatap, sys.executable, SCRIPTS / script, *arguments, pattern=pattern)
    assert recording.stdout == cudatap.finish(native).stdout
    reports = replay_all(cudatap, recording, exit_code=0)
    assert len(reports) >= (1 if "triton" in script else 3)
    assert any("after" in piece for record in saved(recording).values()
               for piece in record["pieces"])
    assert recording.run.all("tensor_map") or "triton" not in script


def test_the_launches_of_a_training_step_are_bit_identical(cudatap):
    """It prints those that are not, with the reasons."""
    packages.require("torch")
    command = [sys.executable, SCRIPTS / "workloads/transformer.py"]
    native = cudatap.start(*command)
    recording = capture(cudatap, *command)
    assert recording.stdout == cudatap.finish(native).stdout
    reports = replay_all(cudatap, recording, "--repeat", 3)
    assert len(reports) == len(recording.launches) > 200
    steady = [report for report in reports if report["repeats"]["outcomes"] <= 1]
    others = collections.Counter(
        (report["kernel"][:80], report.get("reason") or f"{report['repeats']['outcomes']} results")
        for report in reports if report["verdict"] != "same")
    same = sum(report["verdict"] == "same" for report in steady)
    print(f"{same} of {len(steady)} that repeat themselves, among {len(reports)}: {others}")
    assert same >= 0.95 * len(steady) >= 0.9 * len(reports)
