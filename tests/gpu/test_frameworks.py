"""PyTorch, Triton, CuPy and JAX compute the same bits under cudatap, and lose no launch."""

import struct
import sys
from pathlib import Path

import pytest

import packages

pytestmark = pytest.mark.gpu

SCRIPTS = Path(__file__).parent / "frameworks"


def run_side_by_side(cudatap, package, script, *arguments, options):
    """Returns a native run, a recording, and one with `options`. Each takes seconds to start."""
    packages.require(package)
    command = [sys.executable, SCRIPTS / script, *arguments]

    def caches(name):
        """Empty ones, so that every run also starts the compilers."""
        return {variable: cudatap.directory / f"{name}-{variable}"
                for variable in ("TRITON_CACHE_DIR", "CUPY_CACHE_DIR")}

    started = [(cudatap.start(*command, env=caches("native")), None)]
    for output, words in [("default.json", []), ("options.json", options)]:
        process = cudatap.start_recording(*command, output=output, options=words,
                                          env=caches(output))
        started.append((process, output))
    results = [cudatap.finish(process, path=output) for process, output in started]
    for result in results:
        assert result.exit_code == 0, f"{result.path or 'native'}: {result.stderr}"
    return results


def check_framework(cudatap, package, script):
    """Returns the recording made with default options."""
    native, default, verified = run_side_by_side(cudatap, package, script, options=["--verify"])
    assert native.stdout.startswith("digest ")
    assert default.stdout == native.stdout
    assert verified.stdout == native.stdout

    verify = verified.run.end.verify
    ran = [launch for launch in verified.launches if launch.result == 0]
    assert ran
    assert (verify.kernels, verify.missing, verify.finished) == (len(ran), 0, True)
    assert len(default.launches) == len(verified.launches)

    for recording in (default, verified):
        assert recording.run.gaps == [], recording.run.end.gaps
        kernels = recording.run.all("kernel")
        assert [kernel.name for kernel in kernels if kernel.params is None] == []
        assert [kernel.name for kernel in kernels if not kernel.code] == []
        assert [kernel.name for kernel in kernels if kernel.constants == "unknown"] == []
        assert [launch for launch in recording.launches
                if launch.unreadable or launch.constants_unknown] == []
    assert len(cudatap.show_json(default)) == len(default.launches)
    return default


def test_pytorch(cudatap):
    recording = check_framework(cudatap, "torch", "torch_libraries.py")
    names = " ".join({launch.name for launch in recording.launches}).lower()
    assert "cudnn" in names
    assert "gemm" in names or "nvjet" in names
    assert "fft" in names
    assert "multi_tensor_apply" in names, "the optimiser's kernels"
    assert len({launch.thread.id for launch in recording.launches}) > 1, "the backward pass"
    assert recording.run.captured
    assert len(recording.run.all("graph_launch")) == 2
    assert sum(bool(launch.replay) for launch in recording.launches) == 2 * sum(
        node["kind"] == "kernel" for node in recording.run.all("graph")[0].nodes) > 0


def test_triton(cudatap):
    recording = check_framework(cudatap, "triton", "triton_kernels.py")
    multiply, softmax = recording.launches[-2:]
    assert (multiply.name, softmax.name) == ("multiply", "softmax_rows")
    assert softmax.grid == [64, 1, 1]
    assert softmax.argument(0) == multiply.argument(2)
    assert softmax.argument(2) == struct.pack("<f", 2.5)


def test_cupy(cudatap):
    recording = check_framework(cudatap, "cupy", "cupy_kernels.py")
    launch, = [launch for launch in recording.launches if launch.name == "polynomial"]
    assert launch.constant("coefficients", "3f") == (0.5, -2.0, 0.25)


def test_jax(cudatap):
    check_framework(cudatap, "jax", "jax_training.py")


def test_torch_profiler_sees_as_many_kernels(cudatap):
    native, default, timed = run_side_by_side(
        cudatap, "torch", "torch_step.py", "--profile", options=["--timing"])
    kernels = int(native.stdout.split()[-1])
    assert kernels > 0
    for recording in (default, timed):
        assert recording.stdout == native.stdout
        assert len(recording.launches) >= 2 * kernels, "both steps, the profiled one too"
    assert any("CUPTI" in note for note in timed.run.end.notes), "it says that it stepped aside"
