"""replay --code, --set, --sweep and --export, on kernels whose results are known."""

import functools
import shlex
import shutil

import pytest

import harness
from probing import build
from replays import build_as_told, capture, export, replay, sweep

pytestmark = pytest.mark.gpu

SOURCE = harness.ROOT / "tests/gpu/programs/replay_changes/changes.cu"


def built(options="-g"):
    # -arch=native would leave the PTX out.
    return build("../replay_changes/changes.cu", options,
                 "" if "-arch" in options else "-arch=sm_90")


@pytest.fixture(scope="module")
def captured(module_cudatap):
    """Gives the recording of a scenario."""
    return functools.cache(
        lambda scenario, options="-g": capture(module_cudatap, built(options), scenario))


def first_replayed(report):
    return report["buffers"][0]["first"]["replayed"]["text"]


@pytest.mark.parametrize("options", [
    "-cubin", "-ptx", "-fatbin", "-c", "-shared -Xcompiler -fPIC", "-G", "-rdc=true",
    "-arch=compute_75"])
def test_every_kind_of_file_gives_its_code(cudatap, captured, options):
    code = built(options + " -DOFFSET=10")
    step = replay(cudatap, captured("step"), 0, "--code", code, exit_code=1)
    assert (step["buffers"][0]["differing"], first_replayed(step)) == (64, "14")
    # Its kernel and its variable are in an anonymous namespace. Only the sum differs.
    walk = replay(cudatap, captured("list"), 0, "--code", code, exit_code=1)
    assert (len(walk["buffers"]), first_replayed(walk)) == (1, "55")


def test_a_source_file_is_compiled_wherever_it_lies(cudatap, captured):
    # Another path and name give the anonymous namespace another mangled name.
    moved = shutil.copy(SOURCE, cudatap.directory / "moved.cu")
    include = f"--compiler-option=-I{SOURCE.parent}"
    replay(cudatap, captured("list"), 0, "--code", moved, include, exit_code=0)
    report = replay(cudatap, captured("list"), 0, "--code", moved, include, "--compiler-option=-G",
                    "--compiler-option=-DOFFSET=1", exit_code=1)
    assert (len(report["buffers"]), first_replayed(report)) == (1, "46")


@pytest.mark.parametrize("assignment, change, differing, first", [
    ("n=60", "n 64 -> 60", 4, "1"),
    ("cfg.dt=0.25", "cfg.dt 0.5 -> 0.25", 64, "2.5"),
    ("arg2={1, 2}", "cfg.dt 0.5 -> 1, cfg.steps 3 -> 2", 64, "5"),
    ("weights[1]=10", "weights[1] 4 -> 10", 16, "16")])
def test_a_value_is_set(cudatap, captured, assignment, change, differing, first):
    report = replay(cudatap, captured("step"), 0, "--set", assignment, exit_code=1)
    assert report["changes"] == [change]
    assert (report["buffers"][0]["differing"], first_replayed(report)) == (differing, first)


@pytest.mark.parametrize("scenario, options", [
    ("step", "-g"), ("list", "-g"), ("list", "-G"), ("list", "-arch=compute_75"), ("cluster", "-g"),
    ("fault", "-g")])
def test_all_levels_agree(cudatap, captured, scenario, options):
    _, levels = sweep(cudatap, captured(scenario, options), exit_code=0)
    assert [len(level["agrees_with"]) for level in levels.values()] == [3] * 4
    assert levels["-O0"]["code"] != levels["-O3"]["code"]


@pytest.mark.parametrize("options, code", [
    ("-g", []), ("-lineinfo -arch=compute_90 -code=sm_90", []), ("-g", ["--code", SOURCE])],
    ids=["ptx", "line tables", "source"])
def test_the_level_that_does_not_fuse_is_found(cudatap, captured, options, code):
    recording = captured("fuse", options)
    assert recording.told["x"] == "0x1p-24"
    _, levels = sweep(cudatap, recording, *code, exit_code=1)
    assert [level["verdict"] for level in levels.values()] == ["different", "same", "same", "same"]
    assert (levels["-O0"]["agrees_with"], levels["-O1"]["agrees_with"]) == ([], ["-O2", "-O3"])
    assert first_replayed(levels["-O0"]["replay"]) == "0"
    for level, exit_code in (("-O0", 1), ("-O2", 0)):
        assert cudatap.run(*shlex.split(levels[level]["command"])[1:]).exit_code == exit_code


def test_the_sweep_of_the_docs_is_what_it_prints(cudatap, captured):
    lines = cudatap.run("replay", captured("fuse"), "--sweep").stdout.splitlines()
    assert "\n".join(lines[:4]) in (harness.ROOT / "docs/replay-changes.md").read_text()


@pytest.mark.parametrize("scenario, told, tool, words", [
    ("list", {"sum": 45}, "nvcc", "bytes are as recorded"),
    ("step", {"first": 4}, "g++", "bytes are as recorded"),
    ("cluster", {"rank": 2}, "nvcc", "bytes are as recorded"),
    ("cooperative", {"cooperative": 1}, "nvcc", "bytes are as recorded"),
    ("fault", {}, "nvcc", "failed with CUDA_ERROR_ILLEGAL_ADDRESS, as recorded")])
def test_a_project_reproduces_the_launch(cudatap, captured, scenario, told, tool, words):
    assert told.items() <= captured(scenario).told.items()
    project = export(cudatap, captured(scenario))
    program = build_as_told(project, tool)
    # With fixed addresses, as under a debugger, its libraries lie where the recorded program's did.
    for command in [[program]] * 3 + [["setarch", "-R", program]]:
        result = cudatap.native(*command, cwd=project)
        assert result.exit_code == 0 and words in result.stdout, result.stdout + result.stderr


def test_a_project_has_the_changes(cudatap, captured):
    project = export(cudatap, captured("list"), "--set", "factor=4")
    assert "changed   factor 3 -> 4" in (project / "README.md").read_text()
    result = cudatap.native(build_as_told(project, "nvcc"), project)
    assert result.exit_code == 1 and "is 0x3c and was 0x2d\ndifferent: 1 of" in result.stdout
