"""--stacks gives each call its stack, and `called from` the user's own line."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

import harness
import runtime_programs
from marked_lines import line_of, place_of

SOURCES = harness.ROOT / "tests/programs/sites"
LAUNCH_LINES = SOURCES / "launch_lines.cu"
STACKS = SOURCES / "stacks.cpp"
SCRIPT = SOURCES / "python_stacks.py"
LIBRARIES = harness.PROGRAMS / "sites"
# Further interpreters to test, separated by colons.
PYTHONS = [sys.executable, *filter(None, os.environ.get("CUDATAP_TEST_PYTHONS", "").split(":"))]

needs_binutils = pytest.mark.skipif(not shutil.which("objcopy"), reason="needs binutils")


def record(cudatap, *command, **keywords):
    return cudatap.record(*command, options=["--stacks"], **keywords)


def called_from(cudatap, recording):
    return [launch.get("called_from") for launch in cudatap.show_json(recording)]


def lines_in(source, frames):
    return [frame["line"] for frame in frames if frame.get("file", "").endswith(source.name)]


def frames_of(run, call):
    stack = run.all("stack")[run.all("site")[call.raw["site"]].native]
    return [run.all("frame")[id].raw for id in stack.frames]


@pytest.fixture(scope="module")
def optimised(tmp_path_factory):
    """launch_lines.cu with -O2 -g."""
    if not harness.ON_GPU:
        return LIBRARIES / "launch_lines"
    return runtime_programs.compile_with_nvcc(LAUNCH_LINES, "-O2 -g -arch=native",
                                              tmp_path_factory.mktemp("nvcc") / "launch_lines")


def objcopy(cudatap, *arguments):
    subprocess.run(["objcopy", *arguments], cwd=cudatap.directory, check=True)


def expect_launch_lines(cudatap, program):
    launches = cudatap.show_json(record(cudatap, program))
    assert [launch["called_from"] for launch in launches] == [
        place_of(LAUNCH_LINES, f"launch {n}") for n in range(7)]
    return launches


def test_each_kind_of_kernel_is_called_from_its_launch(cudatap, optimised):
    launches = expect_launch_lines(cudatap, optimised)
    assert [(frame["function"], frame["line"], frame.get("inlined"))
            for frame in launches[5]["stack"] if frame["own"]] == [
        ("step", line_of(LAUNCH_LINES, "launch 5"), True),
        ("main", line_of(LAUNCH_LINES, "step"), None)]
    assert [each["called_from"] for each in launches[0]["allocated_at"]] == [
        place_of(LAUNCH_LINES, "allocation")]


@pytest.mark.gpu
@pytest.mark.parametrize("options", ["-g", "-g -G", "-O3 -g -Xcompiler -fPIC",
                                     "-O2 -g -Xcompiler -gsplit-dwarf --keep --keep-dir FOLDER"])
def test_other_builds(cudatap, options):
    options = options.replace("FOLDER", str(cudatap.directory)) + " -arch=native"
    expect_launch_lines(cudatap, runtime_programs.compile_with_nvcc(
        LAUNCH_LINES, options, cudatap.directory / "program"))


def test_unoptimised_builds_with_and_without_debug_information(cudatap):
    def places(name):
        program = runtime_programs.program(name, cudatap.directory)
        return called_from(cudatap, record(cudatap, program))

    lines = (harness.ROOT / runtime_programs.MISTAKEN).read_text().splitlines()
    assert places("mistaken.debug") == [
        f"mistaken.cu:{number}" for number, line in enumerate(lines, 1)
        if "<<<" in line or "cudaLaunchKernel" in line]
    assert places("mistaken.release") == ["main in mistaken.release"] * 2


@needs_binutils
def test_without_lines_it_is_the_function_and_without_symbols_nothing(cudatap, optimised):
    objcopy(cudatap, "--strip-debug", optimised, "symbols")
    assert called_from(cudatap, record(cudatap, "./symbols")) == [
        f"{function} in symbols" for function in ["main"] * 4 + ["scale"] + ["main"] * 2]
    objcopy(cudatap, "--strip-all", optimised, "bare")
    launch = cudatap.show_json(record(cudatap, "./bare"))[0]
    assert "called_from" not in launch
    assert {tuple(frame) for frame in launch["stack"] if frame["binary"] == "bare"} == {
        ("binary", "offset", "own")}


@needs_binutils
def test_a_separate_debug_file_serves_unless_it_is_from_another_build(cudatap, optimised):
    objcopy(cudatap, "--only-keep-debug", optimised, "program.debug")
    objcopy(cudatap, "--strip-all", "--add-gnu-debuglink=program.debug", optimised, "program")
    expect_launch_lines(cudatap, "./program")
    objcopy(cudatap, "--only-keep-debug", LIBRARIES / "libline_100.so", "program.debug")
    recording = record(cudatap, "./program")
    assert called_from(cudatap, recording) == [None] * 7
    assert re.search("call sites in .*/program lack lines: .* is from another build",
                     recording.stderr)


def test_show_and_diff_name_the_line(cudatap, optimised):
    text = cudatap.run("show", record(cudatap, optimised), "--launch", 5).stdout
    assert re.search(f"called from +{place_of(LAUNCH_LINES, 'launch 5')}\n", text)
    assert re.search(rf"step  /\S*{place_of(LAUNCH_LINES, 'launch 5')} \(inlined\)\n", text)
    assert re.search(f"device +{place_of(LAUNCH_LINES, 'allocation')}\n", text)
    assert re.search(r"stack +\(\d+ frames in ", text)
    first, second = (record(cudatap, "call_sites", "each_call", steps) for steps in (1, 2))
    assert re.search(r"called from gpu\.h:\d+", cudatap.diff(first, second).stdout)


def test_every_kind_of_call_has_a_site_and_a_loop_adds_none(cudatap):
    run = record(cudatap, "call_sites", "each_call", 50).run
    for kind in ("allocation", "memset", "copy", "free"):
        call, = [call for call in run.all(kind) if "site" in call.raw]
        assert lines_in(STACKS, frames_of(run, call)) == [line_of(STACKS, kind)]
    assert [lines_in(STACKS, frames_of(run, launch)) for launch in run.launches] == [
        [line_of(STACKS, "launch_tag"), line_of(STACKS, mark)] for mark in ("first", "second")] * 50
    assert len(run.all("site")) == len(run.all("stack")) == 6
    frames = [json.dumps({**frame.raw, "id": 0}) for frame in run.all("frame")]
    assert len(set(frames)) == len(frames)
    assert not any("libcudatap" in frame for frame in frames)


def test_a_graphs_nodes_have_the_sites_of_their_capture(cudatap):
    recording = record(cudatap, "call_sites", "replayed_graph")
    assert [lines_in(STACKS, launch["stack"]) for launch in cudatap.show_json(recording)] == [
        [line_of(STACKS, "node 0")], [line_of(STACKS, "node 1")]] * 2
    assert [lines_in(STACKS, frames_of(recording.run, replay))
            for replay in recording.run.all("graph_launch")] == [[line_of(STACKS, "replay")]] * 2


def test_sites_are_no_difference_and_are_absent_by_default(cudatap):
    plain = cudatap.record("call_sites", "each_call")
    assert plain.run.all("site") == []
    assert cudatap.diff(plain, record(cudatap, "call_sites", "each_call")).exit_code == 0


def test_each_thread_has_its_own_site(cudatap):
    run = record(cudatap, "call_sites", "stacks_of_threads").run
    assert {(launch.thread.tid == launch.process.pid, lines_in(STACKS, frames_of(run, launch))[1])
            for launch in run.launches} == {(True, line_of(STACKS, "main thread")),
                                            (False, line_of(STACKS, "other thread"))}


@pytest.mark.stand_in
def test_a_forked_child_shares_its_parents_site(cudatap):
    recording = record(cudatap, "call_sites", "stacks_after_fork")
    assert len({launch.process.id for launch in recording.launches}) == 2
    assert [launch.raw["site"] for launch in recording.launches] == [0, 0, 0]


def test_a_deep_stack_keeps_its_innermost_frames(cudatap):
    run = record(cudatap, "call_sites", "deep_stack").run
    frames = frames_of(run, run.launches[0])
    assert (len(frames), lines_in(STACKS, frames)[0]) == (256, line_of(STACKS, "launch_tag"))


def lines_in_libraries(cudatap, recording):
    return [[frame.get("line") for frame in launch["stack"] if "libline" in frame["binary"]]
            for launch in cudatap.show_json(recording)]


def test_a_library_that_takes_anothers_addresses(cudatap):
    names = [f"sites/libline_{line}.so" for line in (100, 200, 100)]
    recording = record(cudatap, "call_sites", "libraries_in_turn", *names)
    assert lines_in_libraries(cudatap, recording) == [[100], [200], [100]]


def test_a_library_that_was_rebuilt_gives_no_wrong_line(cudatap):
    library = cudatap.directory / "libline.so"
    shutil.copy(LIBRARIES / "libline_100.so", library)
    process = cudatap.start_recording("call_sites", "libraries_in_turn", "wait", library, library,
                                      output="run.json", options=["--stacks"])
    harness.read_until(process, "READY")
    library.unlink()
    shutil.copy(LIBRARIES / "libline_200.so", library)
    recording = cudatap.finish(process, "\n\n", "run.json")
    assert lines_in_libraries(cudatap, recording) == [[None], [200]]
    assert "libline.so lack lines: it changed after the program had loaded it" in recording.stderr


@pytest.mark.parametrize("kind, field, value, message", [
    ("launch", "site", 99, "refers to site 99"),
    ("site", "native", 99, "refers to stack 99"),
    ("stack", "frames", [0, 999], "refers to frame 999"),
    ("frame", "id", 7, "frame 7 stands where frame 0 is due"),
    ("frame", "line", -1, '"line" cannot be -1'),
])
def test_a_damaged_site_is_refused(cudatap, kind, field, value, message):
    run = record(cudatap, "call_sites", "each_call").run
    run.all(kind)[0].raw[field] = value
    run.path.write_text(json.dumps(run.document))
    result = cudatap.run("show", run)
    assert result.exit_code == 2 and message in result.stderr


def record_script(cudatap, python, *words):
    # Python does not free all its memory.
    return record(cudatap, python, SCRIPT, harness.PROGRAMS / "kernels.cubin", *words,
                  env={"ASAN_OPTIONS": "detect_leaks=0"})


@pytest.mark.parametrize("python", PYTHONS)
def test_the_python_stack_is_the_one_that_python_tells(cudatap, python):
    recording = record_script(cudatap, python, "kinds")
    launches = cudatap.show_json(recording)
    assert len(launches) == 58
    for launch, told in zip(launches, recording.series("stack")):
        assert [[frame["function"], frame["file"], frame["line"]]
                for frame in launch["python_stack"]] == [
            ["launch", str(SCRIPT), line_of(SCRIPT, "launch")], *json.loads(told)]
        assert launch["called_from"] == place_of(SCRIPT, "launch")
        assert not any("_PyEval" in frame.get("function", "") for frame in launch["stack"])


def test_packages_the_standard_library_and_generated_code_are_passed_over(cudatap):
    others = ["/venv/lib/python3.12/site-packages/torch/nn/functional.py", "<string>",
              "/usr/lib/python3.11/contextlib.py", "/usr/lib/python3/dist-packages/cupy/x.py",
              "<eval_with_key>.3", "/tmp/torchinductor_me/x.py", f"/cache/ab/c{'a2' * 25}z.py"]
    own = ["/home/me/model.py", "<stdin>", "<ipython-input-3-abc>"]
    assert called_from(cudatap, record_script(cudatap, sys.executable, "libraries", *others, *own)
                       ) == [place_of(SCRIPT, "libraries")] * len(others) + [
        "model.py:1", "<stdin>:1", "<ipython-input-3-abc>:1"]


@pytest.mark.parametrize("python", PYTHONS)
def test_a_backward_pass_gets_the_stack_of_the_one_thread_that_waits(cudatap, python):
    launches = cudatap.show_json(record_script(cudatap, python, "backward"))
    assert [lines_in(SCRIPT, launch.get("waiting_stack", []))[1:2] for launch in launches] == [
        [], [line_of(SCRIPT, "first pass")], [], [line_of(SCRIPT, "second pass")], [], [], []]


@pytest.mark.stand_in
@pytest.mark.parametrize("python", PYTHONS)
def test_python_may_end_while_its_daemon_threads_launch(cudatap, python):
    assert len(record_script(cudatap, python, "daemons").launches) >= 3


@pytest.mark.stand_in
@pytest.mark.skipif(bool(harness.SANITIZE), reason="the sanitizers have locks of their own")
def test_a_child_never_inherits_the_loaders_lock_from_a_stack_being_taken(cudatap):
    recording = cudatap.record("call_sites", "forks_beside_launches", 1000,
                               options=["--stacks", "--launch-count", "1"])
    assert recording.told == {"status": 0}


def test_a_python_of_unknown_version_is_not_read(cudatap):
    preload = f"{harness.sanitizer_runtime()} {LIBRARIES}/libfuture_python.so".strip()
    recording = record(cudatap, "call_sites", "each_call", env={"LD_PRELOAD": preload})
    assert "Python's stacks are not recorded: this is Python 3.99.0, and" in recording.stderr
    assert all(place.startswith("gpu.h:") for place in called_from(cudatap, recording))
