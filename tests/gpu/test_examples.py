"""The examples, built with plain nvcc: record, show and diff as the README has it."""

import re

import pytest

from harness import BUILD

pytestmark = pytest.mark.gpu

ADD = BUILD / "examples/add"
BLUR = BUILD / "examples/blur"


def test_add_shows_its_arguments(cudatap):
    recording = cudatap.record(ADD, 10, 15)
    assert recording.stdout == "10 + 15 = 25\n"
    assert recording.run.gaps == []
    launch, = recording.launches
    allocation, = [record for record in recording.run.all("allocation") if record.kind == "device"]
    assert launch.name == "_Z3addiiPi"
    assert launch.arguments("iiQ") == (10, 15, allocation.address)
    assert (launch.grid, launch.block, launch.result) == ([1, 1, 1], [1, 1, 1], 0)
    assert launch.kernel.code

    shown = cudatap.run("show", recording, "--launch", 0)
    assert shown.exit_code == 0, shown.stderr
    integers = [words for words in map(str.split, shown.stdout.splitlines()) if "int" in words]
    assert len(integers) == 2 and "10" in integers[0] and "15" in integers[1], shown.stdout


@pytest.mark.parametrize("options", [[], ["--keep-aslr"]], ids=["default", "keep-aslr"])
def test_diff_names_the_changed_argument(cudatap, options):
    first, again, changed = (cudatap.record(ADD, 10, b, options=options) for b in (15, 15, 16))
    same = cudatap.diff(first, again)
    assert same.exit_code == 0, same.stdout + same.stderr
    different = cudatap.diff(first, changed)
    assert different.exit_code == 1, different.stdout + different.stderr
    assert re.search(r"argument 1\b.*\b15 +-> +16\b", different.stdout), different.stdout
    assert not re.search(r"argument [02]\b", different.stdout), different.stdout


def test_blur_shows_its_constant(cudatap):
    recording = cudatap.record(BLUR, 77.5)
    assert recording.stdout == cudatap.native(BLUR, 77.5).stdout
    assert recording.run.gaps == []
    draw, *blurs = recording.launches
    assert draw.kernel.constants == "unread"
    assert [launch.constant("weights", "5f") for launch in blurs] == [(1, 4, 77.5, 4, 1)] * 6
    assert len(recording.run.all("constants")) == 1

    shown = cudatap.run("show", recording, "--launch", 1)
    assert shown.exit_code == 0, shown.stderr
    assert "weights" in shown.stdout and "77.5" in shown.stdout, shown.stdout


@pytest.mark.parametrize("options", [[], ["--keep-aslr"]], ids=["default", "keep-aslr"])
def test_diff_names_the_changed_constant(cudatap, options):
    first, again, changed = (cudatap.record(BLUR, weight, options=options) for weight in (6, 6, 8))
    same = cudatap.diff(first, again)
    assert same.exit_code == 0, same.stdout + same.stderr
    different = cudatap.diff(first, changed)
    assert different.exit_code == 1, different.stdout + different.stderr
    assert re.search(r"weights\[2\] +c\[0x3\]\[0x8\] +6 +-> +8\n", different.stdout), \
        different.stdout
    assert not re.search(r"argument \d", different.stdout), different.stdout
