"""Every way to launch a kernel is recorded, with the values that the program passed."""

import signal
import struct

import pytest

import harness

ADD = "_Z3addiiPi"
INVALID_VALUE = 1
INVALID_CONTEXT = 201
INVALID_HANDLE = 400
OUT_OF_RESOURCES = 701


def test_a_launch_record_is_whole(cudatap):
    recorded = cudatap.record("scenarios", "add", 10, 15)
    launch, = recorded.launches
    assert recorded.told["sum"] == 25
    assert (launch.n, launch.name, launch.result, launch.api) == (0, ADD, 0, None)
    assert launch.kernel.params == [[0, 4], [4, 4], [8, 8]]
    assert launch.params == struct.pack("<iiQ", 10, 15, recorded.told["address"])
    assert len(launch.kernel.code) == 32
    assert (launch.grid, launch.block, launch.shared) == ([1, 1, 1], [1, 1, 1], 0)
    assert launch.stream.kind == "legacy"
    assert (launch.context.device, launch.context.sm) == (0, 90)
    assert launch.context.device_name and launch.context.handle
    assert launch.thread.tid == launch.process.pid
    assert launch.process.executable == str(harness.PROGRAMS / "scenarios")
    assert launch.process.command[1:] == ["add", "10", "15"]
    assert launch.process.driver_version >= 12040
    assert 0 < launch.process.time < launch.time < recorded.run.end.duration
    assert recorded.run.header.command[1:] == ["add", "10", "15"]
    assert (recorded.run.end.exit_code, recorded.run.gaps, recorded.run.end.notes) == (0, [], [])


@pytest.mark.parametrize("program, stream", [("scenarios", "legacy"),
                                             ("scenarios_per_thread", "per_thread")])
def test_every_launch_call_with_either_handle_and_either_argument_form(cudatap, program, stream):
    recorded = cudatap.record(program, "every_call")
    forms = [(None, None), (None, True), ("ex", None), ("ex", True), ("cooperative", None)]
    assert [(launch.api, launch.extra) for launch in recorded.launches] == forms * 2
    for index, launch in enumerate(recorded.launches):
        assert (launch.n, launch.name, launch.result) == (index, ADD, 0)
        assert launch.arguments("iiQ") == (index, 100, recorded.told["address"])
        assert (launch.grid, launch.block, launch.shared) == ([4, 3, 2], [8, 7, 6], 256)
        assert launch.stream.kind == stream
    times = [launch.time for launch in recorded.launches]
    assert times == sorted(set(times))


def test_the_deprecated_launch_calls(cudatap):
    recorded = cudatap.record("scenarios", "legacy_calls")
    assert recorded.told["sum"] == 25
    assert [launch.grid for launch in recorded.launches] == [[5, 3, 1], [2, 1, 1], [1, 1, 1]]
    assert [launch.stream.kind for launch in recorded.launches] == ["legacy", "created", "legacy"]
    assert recorded.launches[0].arguments("iiQ") == (10, 15, recorded.told["address"])
    assert recorded.launches[1].arguments("ifQ") == (10, 1.0, recorded.told["address"])
    for launch in recorded.launches:
        assert (launch.api, launch.block, launch.shared) == ("legacy", [8, 4, 2], 128)


@pytest.mark.stand_in
def test_one_call_that_launches_on_two_devices(cudatap):
    recorded = cudatap.record("scenarios", "one_launch_on_two_devices", options=["--verify"])
    assert [(launch.context.device, launch.arguments("ii"), launch.api, launch.result)
            for launch in recorded.launches] == [(0, (0, 0), "cooperative", 0),
                                                 (1, (1, 0), "cooperative", 0)]
    assert recorded.run.end.verify.raw == {"kernels": 2, "missing": 0, "finished": True}


@pytest.mark.parametrize("route", ["dlsym", "default", "v1", "v2", "itself", "itself_v1"])
def test_calls_that_are_looked_up_at_run_time(cudatap, route):
    recorded = cudatap.record("lookups", "launch", route)
    allocations = [allocation.address for allocation in recorded.run.all("allocation")
                   if allocation.kind == "device"]
    assert [(launch.arguments("iiQ"), launch.stream.kind) for launch in recorded.launches] == [
        ((10, 15, allocations[0]), "legacy"), ((10, 16, allocations[1]), "per_thread")]
    assert [copy.stream.kind for copy in recorded.run.all("copy")] == ["legacy", "per_thread"]


def test_a_plug_in_that_alone_is_linked_with_the_driver(cudatap):
    launch, = cudatap.record("lookups", "plug_in").launches
    assert (launch.name, launch.arguments("ii"), launch.result) == ("tag", (5, 6), 0)


def test_launch_attributes(cudatap):
    recorded = cudatap.record("scenarios", "attributes", -1)
    cluster, priority, window = recorded.launches[0].attributes
    assert [cluster["id"], priority["id"], window["id"]] == [4, 8, 1]
    assert list(cluster["fields"].values()) == [2, 1, 1]
    assert list(priority["fields"].values()) == [-1]
    assert int(window["address"], 16) == recorded.told["window"]
    assert 1024 in window["fields"].values()


def test_parameters_of_every_size_are_exact(cudatap):
    recorded = cudatap.record("scenarios", "parameter_shapes")
    nothing, mixed, largest = recorded.launches
    assert (nothing.kernel.params, nothing.params) == ([], b"")

    assert mixed.kernel.params == [[0, 1], [8, 8], [16, 2], [20, 4], [24, 8], [32, 16]]
    assert [mixed.argument(index) for index in range(6)] == [
        b"x", struct.pack("<d", -0.0), struct.pack("<h", -2), struct.pack("<I", 0x7fc01234),
        struct.pack("<Q", 2**64 - 2), struct.pack("<ifQ", 7, 0.5, recorded.told["output"] + 12)]

    assert largest.kernel.params == [[0, 32764]]
    assert largest.params == bytes(index % 251 for index in range(32764))


def test_rejected_launches_carry_the_drivers_answer(cudatap):
    recorded = cudatap.record("scenarios", "rejected")
    assert recorded.told == cudatap.native("scenarios", "rejected").told == {
        "block": INVALID_VALUE, "grid": INVALID_VALUE, "empty_grid": INVALID_VALUE,
        "shared": INVALID_VALUE, "null_function": INVALID_HANDLE, "junk_function": INVALID_HANDLE,
        "no_slots": INVALID_VALUE, "null_slot": INVALID_VALUE, "long_buffer": OUT_OF_RESOURCES,
        "good": 0}
    assert [launch.result for launch in recorded.launches] == list(recorded.told.values())

    launches = dict(zip(recorded.told, recorded.launches))
    assert launches["block"].block == [2048, 1, 1]
    assert launches["block"].arguments("iiQ")[:2] == (1, 2)
    assert launches["grid"].grid == [1, 70000, 1]
    assert launches["empty_grid"].grid == [1, 0, 1]
    assert launches["shared"].shared == 1 << 20
    assert launches["null_function"].kernel.params is None
    assert launches["junk_function"].kernel.params is None
    assert launches["no_slots"].unreadable == [0, 1, 2]
    assert launches["null_slot"].unreadable == [1]
    assert launches["null_slot"].arguments("iiQ") == (1, 0, launches["good"].arguments("iiQ")[2])
    assert launches["good"].unreadable is None
    assert recorded.run.gaps == []


def test_a_launch_without_a_context(cudatap):
    recorded = cudatap.record("scenarios", "no_context")
    launch, = recorded.launches
    assert launch.result == recorded.told["result"] == INVALID_CONTEXT
    assert launch.context.device is None


def test_a_packed_buffer_that_is_too_short(cudatap):
    launch, = cudatap.record("scenarios", "short_buffer", 4).launches
    assert (launch.result, launch.unreadable, launch.arguments("ii")) == (0, [1], (1, 0))


def test_a_buffer_that_ends_inside_a_parameter_keeps_what_it_has(cudatap):
    five, six = (cudatap.record("scenarios", "short_buffer", size) for size in (5, 6))
    launch, = five.launches
    assert (launch.supplied, launch.unreadable, launch.arguments("ii")) == (5, None, (1, 2))
    assert cudatap.show_json(five)[0]["supplied"] == 5
    assert "5 bytes" in cudatap.run("show", five, "--launch", 0).stdout
    assert cudatap.diff(five, six).exit_code == 1


@pytest.mark.parametrize("how", ["never_mapped", "unmapped_since"])
def test_the_launch_that_crashes_the_driver_is_recorded(cudatap, how):
    recorded = cudatap.record("scenarios", "unreadable_slot", how, exit_code=128 + signal.SIGSEGV)
    good, fatal = recorded.launches
    assert (good.arguments("ii"), good.unreadable, good.result) == ((1, 2), None, 0)
    assert (fatal.arguments("ii"), fatal.unreadable) == ((1, 0), [1])
    assert fatal.raw["result"] is None


@pytest.mark.stand_in
@pytest.mark.parametrize("how", ["never_mapped", "unmapped_since", "protected_since",
                                 "device_memory", "straddling", "short_array"])
def test_an_unreadable_slot_never_crashes_the_hook(cudatap, how):
    """The grid is empty, so the driver refuses before it reads: only the hook could crash."""
    _, refused = cudatap.record("scenarios", "unreadable_slot", how, 0).launches
    assert (refused.arguments("ii"), refused.unreadable) == ((1, 0), [1])
    assert refused.result == INVALID_VALUE


@pytest.mark.stand_in
def test_a_long_run_loses_nothing(cudatap):
    launches = cudatap.record("scenarios", "tags", 7, 30_000).launches
    assert [(launch.n, launch.params, launch.result) for launch in launches] == [
        (step, struct.pack("<ii", 7, step), 0) for step in range(30_000)]


def test_a_cluster_size_set_on_the_function_is_an_attribute_of_its_launches(cudatap):
    launches = cudatap.record("scenarios", "cluster_sizes").launches
    assert [[each["fields"] for each in launch.attributes or []] for launch in launches] == [
        [], [{"x": 2, "y": 1, "z": 1}], [{"x": 4, "y": 1, "z": 1}]]
