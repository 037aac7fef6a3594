"""Recording leaves stream captures, concurrency and faults as they are natively."""

import pytest

from harness import BUILD

pytestmark = pytest.mark.gpu

FRAGILE = BUILD / "tests/gpu/fragile"


def values(launches):
    return [launch.arguments("iQ")[0] for launch in launches]


@pytest.mark.parametrize("scenario, output, captured, launched", [
    ("first-launch-in-capture", "nodes 2\n7\n14\n21\n", [1, 2], [1, 2, 3]),
    ("first-launch-beside-capture", "nodes 1\n7\n14\n", [2], [1, 2]),
], ids=["in", "beside"])
def test_a_global_capture_survives_a_first_launch(cudatap, scenario, output, captured, launched):
    native = cudatap.native(FRAGILE, scenario)
    assert native.stdout == output, native.stderr
    recording = cudatap.record(FRAGILE, scenario)
    assert recording.stdout == output
    assert values(recording.run.captured) == captured
    assert values(recording.launches) == launched
    assert recording.launches[0].constant("factor", "i") == 7
    assert [graph.result for graph in recording.run.all("graph_launch")] == [0]
    assert recording.run.gaps == []


@pytest.mark.parametrize("kernel_state", ["unloaded", "loaded", "again"])
def test_a_launch_returns_while_another_kernel_runs(cudatap, kernel_state):
    scenario = f"launch-{kernel_state}-while-waiting"
    native = cudatap.native(FRAGILE, scenario)
    if kernel_state == "unloaded" and native.stdout == "7\n14\nblocked\n":
        pytest.skip("this driver itself waits for the GPU when it loads a kernel")
    assert native.stdout == "7\n14\nreturned\n", native.stderr
    recording = cudatap.record(FRAGILE, scenario)
    assert recording.stdout == native.stdout
    assert [launch.constant("factor", "i") for launch in recording.launches[-2:]] == [7, 7]


def test_a_gpu_fault_leaves_every_launch_so_far(cudatap):
    native = cudatap.native(FRAGILE, "fault")
    assert native.stdout.startswith("7\ncudaErrorIllegalAddress\n"), native.stderr
    recording = cudatap.record(FRAGILE, "fault", exit_code=3)
    assert recording.stdout == native.stdout
    assert recording.run.end.exit_code == 3
    good, faulting, *later = recording.launches
    assert values([good]) == [1]
    assert faulting.arguments("iQ") == (2, 0)
    assert good.constant("factor", "i") == faulting.constant("factor", "i") == 7
    # The runtime may refuse a later launch itself. One that reaches the driver has no snapshot.
    assert all(launch.result != 0 and launch.constants is None for launch in later)
