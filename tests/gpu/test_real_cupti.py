"""What the real CUPTI adds to a run, and running under a tool that wants the GPU's events too."""

import pytest

import toolkit
from harness import BUILD

pytestmark = pytest.mark.gpu

CUBIN = BUILD / "tests/gpu/constants-cubin"
JIT = BUILD / "tests/gpu/constants-jit"
SCENARIO = "created-stream"
LAUNCHES = 10


def code_hashes(recording):
    hashes = {launch.name: launch.kernel.code for launch in recording.launches}
    assert len(hashes) == 4 and all(hashes.values())
    return hashes


def record_with_cupti(cudatap, program, mode):
    return cudatap.record(program, SCENARIO, options=["--cupti", mode])


def test_timing_gives_each_launch_its_own_interval(cudatap):
    recording = cudatap.record(CUBIN, SCENARIO, options=["--timing"])
    timings = sorted(recording.run.all("timing"), key=lambda timing: timing.launch)
    assert [timing.launch for timing in timings] == list(range(LAUNCHES))
    assert all(0 < timing.start < timing.end < recording.run.end.duration for timing in timings)
    starts = [timing.start for timing in timings]
    assert starts == sorted(starts), "one stream runs its kernels in order"
    # This kernel watches the GPU's own clock, so it cannot end early however the machine is loaded.
    hold, = [launch for launch in recording.launches if launch.name == "hold_stream"]
    assert timings[hold.n].end - timings[hold.n].start > 0.9 * hold.arguments("Q")[0]


@pytest.mark.parametrize("program, scenario, kernels", [
    (CUBIN, SCENARIO, LAUNCHES),
    (JIT, "reset", 3),
    (BUILD / "tests/gpu/launches", "rejected", 1),
    (BUILD / "tests/gpu/fragile", "first-launch-in-capture", 3),
], ids=["plain", "reset", "rejected", "graph"])
def test_verify_counts_the_kernels_that_ran(cudatap, program, scenario, kernels):
    verify = cudatap.record(program, scenario, options=["--verify"]).run.end.verify
    assert (verify.kernels, verify.missing, verify.finished) == (kernels, 0, True)


def test_a_cubins_code_hashes_do_not_depend_on_cupti(cudatap):
    off, auto, on = (record_with_cupti(cudatap, CUBIN, mode) for mode in ("off", "auto", "on"))
    assert {module.source for module in off.run.all("module")} == {"fatbin"}
    assert code_hashes(off) == code_hashes(auto) == code_hashes(on)
    difference = cudatap.diff(off, on, "--strict")
    assert difference.exit_code == 0, difference.stdout + difference.stderr


def test_cupti_supplies_the_code_that_the_driver_compiled(cudatap):
    off, auto, on = (record_with_cupti(cudatap, JIT, mode) for mode in ("off", "auto", "on"))
    if off.launches[0].module.source == "fatbin":
        pytest.skip("nvcc's default target is this GPU, so the driver compiles nothing")
    assert [run.launches[0].module.source for run in (off, auto, on)] == ["ptx", "cupti", "cupti"]
    assert code_hashes(auto) == code_hashes(on)
    launch = auto.launches[0]
    assert launch.module.sm == launch.context.sm
    cubin = auto.path.with_name(auto.path.name + ".d") / f"{launch.module.cubin}.cubin"
    assert cubin.read_bytes().startswith(b"\x7fELF")


def test_recording_under_compute_sanitizer(cudatap):
    sanitizer = toolkit.require("compute-sanitizer")
    command = [sanitizer, BUILD / "examples/blur", 6]
    native = cudatap.native(*command)
    if "ERROR SUMMARY: 0 errors" not in native.stdout:
        pytest.skip(f"compute-sanitizer does not work on this machine: {native.stdout[:300]}")
    recording = cudatap.record(*command)
    weights = [launch.constant("weights", "5f") for launch in recording.launches[1:]]
    assert weights == [(1, 4, 6, 4, 1)] * 6
    assert recording.run.gaps == []
    # It reports failed driver calls, and would blame the program for any that cudatap made.
    assert recording.stdout == native.stdout
