"""replay --code, --set, --sweep and --export. The unit tests have the grammar and the choices."""

import json
import os
import shlex
import shutil
import signal
import struct
import time

import pytest

import harness
import toolkit
from content_hashes import Scripts
from replays import build_as_told, capture, export, replay, saved, sweep

# A preloaded sanitizer would report on the compilers too. cudatap links its own.
TOOLS = {"LD_PRELOAD": None}
INTS = struct.pack("<8I", *range(1, 9))

# The stand-in goes by the names, and by whether there is a variable `is_changed`.
PTX = """.version 8.0
.target sm_90
.address_size 64
.visible .entry multiply(.param .u64 a, .param .u64 b, .param .u32 c, .param .u32 d) { ret; }
.visible .entry stamp(.param .u64 a) { ret; }
"""


def record(cudatap, script, exit_code=0):
    return capture(cudatap, *Scripts(cudatap).command(script, ints=INTS), exit_code=exit_code)


@pytest.fixture(scope="module")
def recording(module_cudatap):
    return record(module_cudatap, "device a 32; device b 32; upload a {ints}; fill b 32 0; "
                  "launch multiply b a 8 3; upload_address source a+4; launch follow b; "
                  "launch stamp b")


@pytest.fixture(scope="module")
def added(module_cudatap):
    """`add`, from a fat binary with PTX."""
    return capture(module_cudatap, "scenarios", "load", "raw.fatbin", "cuModuleLoadData")


@pytest.fixture
def ptx(cudatap):
    path = cudatap.directory / "my code.ptx"
    path.write_text(PTX)
    return path


def test_other_code_runs_on_the_recorded_memory(cudatap, recording):
    changed = harness.PROGRAMS / "contents/changed.cubin"
    report = replay(cudatap, recording, 0, "--code", changed, "--type", "int32", exit_code=1)
    assert report["buffers"][0]["first"]["replayed"]["text"] == "4"
    other = replay(cudatap, recording, 0, "--code", changed, "--kernel", "tiles", exit_code=1)
    assert other["outputs"] == report["outputs"]


def test_ptx_in_place_of_a_cubin_is_told(cudatap, added):
    report = replay(cudatap, added, 0, "--code", harness.PROGRAMS / "ptx.fatbin", env=TOOLS,
                    exit_code=0)
    assert "so ptxas compiled its PTX" in report["notes"][0]


def test_a_source_file_is_compiled_with_the_options(cudatap, recording):
    source = harness.ROOT / "tests/programs/contents/kernels.cu"
    replay(cudatap, recording, 0, "--code", source, "--compiler-option=-DCHANGED", env=TOOLS,
           exit_code=1)


def test_a_constant_takes_another_pointer(cudatap, recording):
    address = recording.launches[0].arguments("QQii")[1] + 16
    report = replay(cudatap, recording, 1, "--signature", "__constant__ const int* source[40];",
                    "--set", f"source[0]={address:#x}", "--type", "int32", exit_code=1)
    assert report["buffers"][0]["first"]["replayed"]["text"] == "5"
    assert report["changes"][0].endswith("+ 0x10")


def test_a_sweep_compiles_the_recorded_ptx_and_tells_how_to_repeat_a_level(cudatap, added):
    result = cudatap.run("replay", added, "--sweep", "--set", "0=7", env=TOOLS)
    heading, change, _, *rows, command = result.stdout.splitlines()
    assert result.exit_code == 1
    assert heading == "launch 0, add: differs from the recording at 4 of 4 levels"
    assert change == "  changed  arg0 0 -> 7"
    assert rows[0] == "  -O0    its own  -O1 -O2 -O3  differs: 1 of 1 element of argument 2"
    assert "as -O" in rows[3]
    words = shlex.split(command.removeprefix("one level in full: cudatap "))
    again = cudatap.run(*words, env=TOOLS)
    assert "compiled again" in again.stdout and "arg0 0 -> 7" in again.stdout


@pytest.mark.stand_in
def test_a_sweep_sets_apart_a_level_that_differs_and_one_that_fails(cudatap, recording, ptx):
    (cudatap.directory / "changed.ptx").write_text(PTX + ".global .u32 is_changed;\n")
    real = shlex.quote(toolkit.find("ptxas"))
    ptxas = cudatap.directory / "ptxas"
    ptxas.write_text(f"""#!/bin/bash
case "$*" in
  *-O1*) exec {real} -arch=sm_90 changed.ptx "${{@: -2}}" ;;
  *-O2*) echo out of registers >&2; exit 3 ;;
esac
exec {real} "$@"
""")
    ptxas.chmod(0o755)
    report, levels = sweep(cudatap, recording, "--launch", 0, "--code", ptx, exit_code=1,
                           env={**TOOLS, "CUDATAP_PTXAS": ptxas})
    assert [(level["verdict"], level["agrees_with"]) for level in levels.values()] == [
        ("same", ["-O3"]), ("different", []), ("unknown", []), ("same", ["-O0"])]
    assert "out of registers" in levels["-O2"]["reason"]
    assert levels["-O1"]["replay"]["buffers"][0]["differing"] == 8
    assert shlex.split(levels["-O1"]["command"])[-2:] == [f"--code={ptx}", "--compiler-option=-O1"]
    assert report["changes"] == [f"the PTX of {ptx}"]


@pytest.mark.stand_in
def test_a_sweep_passes_the_tolerance_on(cudatap, recording, ptx):
    _, levels = sweep(cudatap, recording, "--launch", 0, "--code", ptx, "--set", "3=(int)4",
                      "--type", "float32", "--rtol", 0.34, "--timeout", 99.5, "--repeat", 2,
                      env=TOOLS, exit_code=0)
    assert [(each["replay"]["tolerated"], each["replay"]["repeats"]["runs"])
            for each in levels.values()] == [(8, 2)] * 4


@pytest.mark.stand_in
def test_a_sweep_blames_no_level_for_a_kernel_that_varies(cudatap, recording, ptx):
    report, _ = sweep(cudatap, recording, "--launch", 2, "--code", ptx, env=TOOLS, exit_code=1)
    assert "does not repeat itself" in report["notes"][-1]


@pytest.mark.stand_in
def test_a_signal_ends_a_sweep_and_the_replay_of_its_level(cudatap, recording, ptx):
    scratch = cudatap.directory / "scratch"
    scratch.mkdir()
    calls = cudatap.directory / "calls"
    calls.touch()
    process = cudatap.start(cudatap.executable, "replay", recording, "--launch", 0, "--code", ptx,
                            "--sweep", "--repeat", 10**12,
                            env={**TOOLS, "TMPDIR": scratch, "STAND_IN_LOG": calls})
    deadline = time.monotonic() + harness.PATIENCE_SECONDS
    while "cuLaunchKernelEx" not in calls.read_text():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    process.send_signal(signal.SIGTERM)
    assert cudatap.finish(process).exit_code == 128 + signal.SIGTERM
    assert not list(scratch.iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


@pytest.mark.parametrize("options, words", [
    (["--sweep"], "say which to change"),
    (["--export", "new"], "say which to export"),
    (["--launch", 0, "--sweep"], "the recorded code has no PTX"),
    (["--launch", 0, "--sweep", "--compiler-option=-O1"], "sets each level by itself"),
    (["--launch", 0, "--sweep", "--code", "my code.ptx", "--set", "9=1"], "nothing named '9'"),
    (["--launch", 0, "--export", "."], "not an empty folder"),
    (["--launch", 0, "--export", "new", "--rtol", 1], "excludes")])
def test_what_cannot_be_done_is_refused(cudatap, recording, ptx, options, words):
    result = cudatap.run("replay", recording, *options, env=TOOLS)
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr
    assert list(cudatap.directory.iterdir()) == [ptx]


def test_a_missing_blob_leaves_no_project(cudatap):
    recording = record(cudatap, "device a 32; upload a {ints}; launch multiply a a 8 3")
    piece, = [piece for piece in saved(recording)[0]["pieces"] if "after" in piece]
    (cudatap.directory / f"{recording.path.name}.d/{piece['after']}.zst").unlink()
    (cudatap.directory / "empty").mkdir()
    for folder in ("new", "empty"):
        result = cudatap.run("replay", recording, "--export", folder)
        assert result.exit_code == 2 and piece["after"] in result.stderr
    assert not (cudatap.directory / "new").exists()
    assert list((cudatap.directory / "empty").iterdir()) == []


def test_a_project_has_the_ptx(cudatap, added):
    assert ".entry _Z3addiiPi" in (export(cudatap, added) / "kernel.ptx").read_text()


@pytest.mark.skipif(bool(harness.SANITIZE) or not shutil.which("cmake"),
                    reason="needs cmake, and no sanitizer would be in the project")
def test_a_project_builds_and_tells_whether_the_outcome_is_the_recorded_one(cudatap, recording):
    # Neither the compiler nor the README may take what the run has for its own.
    name = 'x\\\n#error */ "??/'
    document = json.loads(recording.path.read_text())
    context = next(each for each in document["records"] if each["type"] == "context")
    context["device_name"] = "\ncmake -E false"
    next(each for each in document["records"] if each.get("name") == "follow")["declarations"] = [
        {"name": name, "name_source": "source_file"}]
    edited = cudatap.directory / "edited.json"
    edited.write_text(json.dumps(document))
    shutil.copytree(f"{recording.path}.d", f"{edited}.d")

    project = export(cudatap, edited, "--launch", 1)
    assert r'0, "x\134\012#error */ \042\077\077/"' in (project / "main.cpp").read_text()
    program = build_as_told(project, "cmake")
    same = cudatap.native(program, project)
    assert (same.exit_code, same.stdout[:5]) == (0, "same:"), same.stderr

    if not harness.ON_GPU:
        moved = cudatap.native(program, project, env={"STAND_IN_MOVES_RANGES": 1})
        assert moved.exit_code == 2 and "does not grant the recorded addresses" in moved.stderr

    constants = project / "constants.bin"
    address, = struct.unpack_from("<Q", constants.read_bytes())
    for pointer, words in ((address + 4, "is 0x03 and was 0x02\ndifferent: 1 of"),
                           (4096, "different: the kernel failed with CUDA_ERROR_ILLEGAL_ADDRESS")):
        constants.write_bytes(struct.pack("<40Q", pointer, *[0] * 39))
        different = cudatap.native(program, cwd=project)
        assert different.exit_code == 1 and words in different.stdout

    (project / "before.bin").write_bytes(b"")
    short = cudatap.native(program, project)
    assert short.exit_code == 2 and "before.bin is missing or too short" in short.stderr
