"""--hash on programs of the CUDA runtime, and on whole frameworks."""

import sys
from pathlib import Path

import pytest

import packages
from content_hashes import Scripts, outline
from runtime_programs import compile_with_nvcc

pytestmark = pytest.mark.gpu

ROUNDING = "tests/gpu/programs/rounding.cu"
SCRIPTS = Path(__file__).parent / "frameworks"


def record_all(cudatap, *commands):
    """Side by side, since each takes seconds to start."""
    started = [(cudatap.start_recording(*command, output=f"{i}.json", options=["--hash"]),
                f"{i}.json") for i, command in enumerate(commands)]
    results = [cudatap.finish(process, path=path) for process, path in started]
    for result in results:
        assert result.exit_code == 0, result.stderr
    return results


def test_float_atomics_are_nondeterminism_and_no_fused_multiply_add_is_other_code(cudatap):
    usual = compile_with_nvcc(ROUNDING, "-arch=native", cudatap.directory / "usual")
    unfused = compile_with_nvcc(ROUNDING, "-arch=native -fmad=false", cudatap.directory / "unfused")
    first, again, other, racing, racing_again = record_all(
        cudatap, [usual], [usual], [unfused], [usual, "atomics"], [usual, "atomics"])
    diff = Scripts(cudatap).diff
    assert diff(first, again)["verdict"] == "same"
    assert outline(diff(first, other)) == [(1, "code", "code", "output argument 0")]
    assert outline(diff(racing, racing_again)) == [(2, "nondeterminism", "output argument 0")]


def test_training_is_the_same_twice_and_one_other_element_is_the_only_origin(cudatap):
    packages.require("torch")
    command = [sys.executable, SCRIPTS / "workloads/transformer.py"]
    native = cudatap.start(*command)
    # Tensors then lie elsewhere, among other leftovers.
    expandable = ["env", "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True", *command]
    first, again, changed = record_all(cudatap, command, expandable, [*command, "element"])
    assert first.stdout == cudatap.finish(native).stdout
    diff = Scripts(cudatap).diff
    same = diff(first, again)
    assert (same["verdict"], same["differences"]) == ("same", [])
    assert same["totals"]["buffers_compared"] > 2 * len(first.launches)
    origin, = diff(first, changed)["differences"]
    assert origin["origin"] == "inputs"
    assert origin["changes"][0]["note"].endswith("last written by a copy from the host")


def test_another_tile_size_after_tuning_is_other_code_on_the_same_inputs(cudatap):
    packages.require("triton")
    command = [sys.executable, SCRIPTS / "autotuning/triton_tiles.py"]
    comparison = Scripts(cudatap).diff(
        *record_all(cudatap, [*command, "small"], [*command, "large"]))
    assert [(each["kernel"], each["origin"], each["count"])
            for each in comparison["differences"] if each.get("origin")] == [("scale", "code", 3)]
