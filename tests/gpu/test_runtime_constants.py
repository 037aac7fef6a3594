"""A launch's recorded constants are those that the kernel itself read."""

import pytest

from constant_readings import TABLES, check_readings, symbol
from harness import BUILD

pytestmark = pytest.mark.gpu

PROGRAMS = BUILD / "tests/gpu"


@pytest.mark.parametrize("build, scenario, stream_kind", [
    ("jit", "created-stream", "created"),
    ("cubin", "created-stream", "created"),
    ("cubin", "default-stream", "legacy"),
    ("shared-runtime", "default-stream", "legacy"),
    ("per-thread", "default-stream", "per_thread"),
    ("debug", "created-stream", "created"),
    ("relocatable", "created-stream", "created"),
])
def test_every_way_of_writing_is_seen_in_stream_order(cudatap, build, scenario, stream_kind):
    recording = cudatap.record(PROGRAMS / f"constants-{build}", scenario)
    launches = check_readings(recording, TABLES)
    assert {launch.stream.kind for launch in launches} == {stream_kind}
    assert launches[-1].constants.id == launches[-2].constants.id
    assert all(launch.kernel.code for launch in recording.launches)


@pytest.mark.parametrize("build", ["jit", "cubin"])
def test_constants_are_recorded_without_cupti(cudatap, build):
    program = PROGRAMS / f"constants-{build}"
    check_readings(cudatap.record(program, "created-stream", options=["--cupti", "off"]), TABLES)


def test_constants_are_recorded_with_eager_loading(cudatap):
    eager = {"CUDA_MODULE_LOADING": "EAGER"}
    check_readings(cudatap.record(PROGRAMS / "constants-jit", "created-stream", env=eager), TABLES)


@pytest.mark.parametrize("build", ["jit", "cubin"])
def test_only_kernels_that_can_read_constants_carry_them(cudatap, build):
    recording = cudatap.record(PROGRAMS / f"constants-{build}", "created-stream")
    assert {launch.name: launch.kernel.constants for launch in recording.launches} == {
        "store": "unread", "hold_stream": "unread",
        "read_directly": "read", "read_in_callee": "read"}
    symbols = [symbol for symbol in recording.run.all("allocation") if symbol.kind == "symbol"]
    for launch in recording.launches:
        # `store` is how one of the constants is written: it is handed that one's address.
        target = launch.arguments("iQ")[1] if launch.name == "store" else 0
        handed = any(0 <= target - symbol.address < symbol.size for symbol in symbols)
        assert (launch.constants is not None) == (launch.kernel.constants == "read" or handed)


@pytest.mark.parametrize("build", ["jit", "cubin", "debug"])
def test_a_read_through_a_generic_address_counts(cudatap, build):
    recording = cudatap.record(PROGRAMS / f"constants-{build}", "generic-address")
    assert recording.stdout == "99\n"
    launch, = recording.launches
    assert launch.constant("table", "4i") == (99, 2, 3, 4)


def test_a_constant_pointer_leads_to_its_variable(cudatap):
    first, second = (
        cudatap.record(PROGRAMS / "constants-cubin", "created-stream", options=["--keep-aslr"])
        for _ in range(2))
    launch = check_readings(first, TABLES)[0]
    targets, = [record for record in first.run.all("allocation") if record.name == "targets"]
    assert (targets.kind, targets.size) == ("symbol", 16)
    assert launch.constant("cursor", "Q") == targets.address + 8
    assert symbol(launch, "cursor")["address_offsets"] == [0]
    difference = cudatap.diff(first, second)
    assert difference.exit_code == 0, difference.stdout + difference.stderr


@pytest.mark.parametrize("build", ["jit", "cubin"])
def test_a_device_reset_starts_a_new_context_with_fresh_constants(cudatap, build):
    recording = cudatap.record(PROGRAMS / f"constants-{build}", "reset")
    before, fresh, after = check_readings(recording, [[51, 2, 3, 4], [1, 2, 3, 4], [52, 2, 3, 4]])
    assert before.context.id != fresh.context.id == after.context.id
    assert before.kernel.code == fresh.kernel.code
    buffers = [record for record in recording.run.all("allocation") if record.kind == "device"]
    assert len(buffers) == 3
    assert set(buffers) <= {free.allocation for free in recording.run.all("free") if free.implicit}
