"""Programs that were built with CUDA 12 are recorded, also where the driver is as old as they are.

scripts/build-cuda-12-programs.sh makes them.
"""

import json

import pytest

import harness
import old_drivers
from constant_readings import TABLES, check_readings

pytestmark = pytest.mark.gpu

PROGRAMS = harness.BUILD / "tests/gpu"


@pytest.fixture(params=[("12.8", None), ("12.1", None), ("12.1", "12.3"), ("12.1", "12.0")],
                ids=lambda versions: f"toolkit-{versions[0]}-driver-{versions[1] or 'new'}")
def setting(request, tmp_path):
    """A cudatap, and the folder of the programs."""
    toolkit, driver = request.param
    folder = PROGRAMS / f"cuda-{toolkit}"
    if not folder.is_dir():
        pytest.skip("needs the programs of scripts/build-cuda-12-programs.sh")
    executable = old_drivers.executable_for(driver, tmp_path / "prefix") if driver else None
    with harness.Cudatap(tmp_path, executable or harness.EXECUTABLE) as tool:
        yield tool, folder


@pytest.mark.parametrize("build", ["cubin", "jit"])
def test_constants(setting, build):
    tool, folder = setting
    recording = tool.record(folder / f"constants-{build}", "created-stream", options=["--verify"])
    check_readings(recording, TABLES)
    assert all(launch.kernel.code for launch in recording.launches)


@pytest.mark.parametrize("scenario", ["arguments", "largest-arguments", "cluster", "cooperative"])
def test_launches_are_as_with_cuda_13(setting, cudatap, scenario):
    tool, folder = setting
    old = tool.record(folder / "launches", scenario, output="old.json")
    new = cudatap.record(PROGRAMS / "launches", scenario)

    def told(recording):
        launch, = recording.launches
        return (recording.stdout, recording.run.gaps, launch.name, launch.api, launch.grid,
                launch.block, launch.attributes,
                launch.kernel.params, launch.argument(0))

    assert told(old) == told(new)


def test_a_launch_is_hashed_captured_and_replayed(setting):
    tool, folder = setting
    hashed = tool.record(folder / "launches", "cooperative", options=["--hash"])
    assert len(hashed.run.all("contents")) == 1
    captured = tool.record(folder / "launches", "cooperative", options=["--capture", "."])
    replayed = tool.run("replay", captured, "--launch", 0)
    assert replayed.exit_code == 0, replayed.stdout + replayed.stderr


def test_a_kernel_is_probed(setting):
    tool, folder = setting
    probed = tool.run("probe", "-o", "log.jsonl", "--kernel", ".", "--at", "op:EXIT", "--",
                      folder / "launches", "cooperative")
    assert (probed.exit_code, int(probed.stdout)) == (0, 4 * 32 * 3), probed.stderr
    summary = json.loads((tool.directory / "log.jsonl").read_text().splitlines()[-1])
    assert summary["records"] >= 4 * 32 and not summary["unprobed_launches"], summary
