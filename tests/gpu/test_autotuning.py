"""Baselines of real autotuners: Triton's, and cuDNN's benchmark mode."""

import json
import sys
from pathlib import Path

import pytest

import harness
import packages

pytestmark = pytest.mark.gpu

SCRIPTS = Path(__file__).parent / "frameworks/autotuning"


def against_baseline(cudatap, script, good, fresh):
    """Makes a baseline with the arguments `good`, and returns the diff of each of the `fresh` runs.

    All go side by side, since each takes seconds to start. Every other has randomisation on.
    """
    command = [sys.executable, SCRIPTS / script]
    baseline = cudatap.start(harness.EXECUTABLE, "baseline", "-o", "base.json", "--hash", *command,
                             *good)
    others = [cudatap.start_recording(*command, *arguments, output=f"{index}.json",
                                      options=["--hash"] + ["--keep-aslr"] * (index % 2))
              for index, arguments in enumerate(fresh)]
    for process in [*others, baseline]:
        result = cudatap.finish(process)
        assert result.exit_code == 0, result.stderr
    return [json.loads(cudatap.diff("base.json", f"{index}.json", "--json").stdout)
            for index in range(len(fresh))]


def test_triton(cudatap):
    packages.require("triton")
    same, randomised, other_tile, extra = against_baseline(
        cudatap, "triton_tiles.py", ["small"],
        [["small"], ["small"], ["large"], ["small", "extra"]])
    assert (same["differences"], randomised["differences"]) == ([], [])
    assert same["verdict"] == "same"

    # Three uses and the sum end the run.
    choice, = other_tile["differences"]
    assert (choice["a"], choice["count"]) == (other_tile["totals"]["launches_a"] - 4, 3)
    assert (choice["kernel"], choice["origin"]) == ("scale", "code")
    first = extra["differences"][0]
    assert (first["kernel"], first["changes"][0]["kind"]) == ("scale", "extra")


def test_cudnn(cudatap):
    packages.require("torch")
    comparisons = against_baseline(cudatap, "cudnn_benchmark.py", [], [[], []])
    if not harness.Run(cudatap.directory / "base.json").all("baseline")[0].choices_vary:
        pytest.skip("cuDNN chose alike in the baseline's runs, so another choice is a difference")
    assert [comparison["differences"] for comparison in comparisons] == [[], []]
