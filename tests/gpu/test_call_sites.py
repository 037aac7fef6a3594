"""Call sites and NVTX ranges in PyTorch, CuPy and JAX."""

import sys
from pathlib import Path

import pytest

import packages
from marked_lines import place_of

pytestmark = pytest.mark.gpu

SCRIPTS = Path(__file__).parent / "frameworks"


def launches_of(cudatap, package, *options):
    packages.require(package)
    script = SCRIPTS / f"sites_{package}.py"
    recording = cudatap.record(sys.executable, script, options=["--stacks", *options])
    return cudatap.show_json(recording), lambda mark: place_of(script, mark)


def places_in(launches, name):
    return {launch.get("called_from") for launch in launches if name in launch.get("ranges", [])}


def test_pytorch(cudatap):
    launches, place = launches_of(cudatap, "torch")
    assert places_in(launches, "forward") == {place("forward"), place("custom forward")}
    for part in ("backward", "optimiser"):
        assert places_in(launches, part) == {place(part)}
    assert places_in(launches, "compiled") == {place("compiled"), place("compiled backward")}
    assert {launch["called_from"] for launch in launches if "waiting_stack" in launch} == {
        place("backward") + " (backward pass)", place("custom backward"),
        place("compiled backward") + " (backward pass)"}
    assert all("called_from" in launch for launch in launches)
    assert place("batch") in {each["called_from"] for launch in launches
                              for each in launch.get("allocated_at", [])}


def test_a_range_around_a_step_takes_in_its_backward_pass(cudatap):
    launches, place = launches_of(cudatap, "torch", "--range", "step")
    assert {launch["called_from"] for launch in launches} == {
        *map(place, ("forward", "custom forward", "backward", "custom backward", "optimiser")),
        place("backward") + " (backward pass)"}


def test_cupy(cudatap):
    launches, place = launches_of(cudatap, "cupy")
    for part in ("elementwise", "raw", "reduction", "product"):
        assert places_in(launches, part) == {place(part)}


def test_jax(cudatap):
    launches, place = launches_of(cudatap, "jax")
    assert [launch.get("called_from") for launch in launches[-2:]] == [
        place("operation"), place("compiled")]
