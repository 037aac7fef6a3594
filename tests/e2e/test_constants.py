"""A launch carries its module's constants as that launch saw them, at little cost.

The kernels report what they read, so each recording is held against the GPU's own word.
"""

import struct

import pytest

COPY = "cuMemcpyDtoHAsync_v2"
LARGE_TABLE_BYTES = 61440
RING_BYTES = 64 << 20
# The calls by which cudatap may learn about a launch. None of them waits for the GPU or adds work.
QUESTIONS = {
    "cuCtxGetCurrent", "cuCtxGetDevice", "cuCtxPopCurrent_v2", "cuCtxPushCurrent_v2",
    "cuDeviceGetAttribute", "cuDeviceGetName", "cuDevicePrimaryCtxGetState", "cuDriverGetVersion",
    "cuFuncGetAttribute", "cuFuncGetModule", "cuFuncGetName", "cuFuncGetParamInfo",
    "cuKernelGetFunction", "cuKernelGetLibrary", "cuKernelGetName", "cuKernelGetParamInfo",
    "cuMemHostGetDevicePointer_v2", "cuModuleGetGlobal_v2", "cuModuleGetLoadingMode",
    "cuStreamGetCtx", "cuStreamIsCapturing", "cuThreadExchangeStreamCaptureMode"}


def scales(recorded):
    return [launch.constant("scale", "i") for launch in recorded.launches
            if launch.name == "read_scale"]


def last_table_bytes(launches):
    return [launch.constant("table")[-1] for launch in launches]


def beyond_questions(calls):
    return {name: count for name, count in calls.items() if name not in QUESTIONS}


def test_every_symbol_is_there_with_static_and_namespaced_ones(cudatap):
    recorded = cudatap.record("scenarios", "scale", 5)
    launch, = recorded.launches
    symbols = {symbol["name"]: symbol for symbol in launch.module.constants}
    unnamed, = [name for name in symbols if "unnamed" in name]
    counter, = [allocation for allocation in recorded.run.all("allocation")
                if allocation.name == "counter"]
    assert launch.kernel.constants == "read"
    assert {name: launch.constant(name) for name in symbols} == {
        "scale": struct.pack("<i", 5),
        "weights": struct.pack("<4f", 0.5, 0.25, 0.125, -0.0),
        "target": bytes(8),
        "counter_address": struct.pack("<Q", counter.address),
        "file_local": struct.pack("<i", 7),
        "_ZN7physics7gravityE": struct.pack("<d", 9.81),
        unnamed: struct.pack("<i", 11)}
    assert symbols["counter_address"]["address_offsets"] == [0]


@pytest.mark.parametrize("image, options", [
    ("zstd.fatbin", []), ("kernels.ptx", []), ("kernels.ptx", ["--cupti", "off"])],
    ids=["fatbin", "ptx", "ptx_without_cupti"])
def test_constants_of_other_forms_of_code(cudatap, image, options):
    launch, = cudatap.record("scenarios", "scale", 5, image, options=options).launches
    assert launch.constant("scale", "i") == 5
    assert launch.constant("_ZN7physics7gravityE", "d") == 9.81


@pytest.mark.parametrize("program", ["scenarios", "scenarios_per_thread"])
def test_however_it_was_written_and_equal_values_are_stored_once(cudatap, program):
    """Its initialiser, a host copy, an asynchronous one, a device copy, a memset and a kernel."""
    recorded = cudatap.record(program, "constants_written_each_way")
    assert scales(recorded) == recorded.series("seen") == [3, 10, 11, 12, 13, 14, 10]
    assert len(recorded.run.all("constants")) == 6


@pytest.mark.parametrize("program, stream", [
    ("scenarios", "created"), ("scenarios", "null"), ("scenarios_per_thread", "null")])
def test_in_stream_order_and_without_waiting_for_the_stream(cudatap, program, stream):
    recorded = cudatap.record(program, "constants_behind_a_gate", stream)
    assert recorded.told["gate_timed_out"] == 0
    assert scales(recorded) == recorded.series("seen") == [20, 21, 22]


def test_a_launch_that_is_overtaken_by_another_stream(cudatap):
    recorded = cudatap.record("scenarios", "constants_overtaken")
    assert recorded.told["gate_timed_out"] == 0
    assert scales(recorded) == recorded.series("seen") == [30, 3]


def test_each_module_and_each_context_has_its_own(cudatap):
    recorded = cudatap.record("scenarios", "constants_per_instance")
    assert scales(recorded) == recorded.series("seen") == [40, 41, 42, 43]
    assert [launch.module.id for launch in recorded.launches] == [0, 1, 2, 3]
    first, *_, last = contexts = [launch.context for launch in recorded.launches]
    assert contexts == [first, first, first, last] and first is not last
    assert [launch.module.context for launch in recorded.launches] == contexts


def test_the_context_is_the_streams_and_not_the_current_one(cudatap):
    recorded = cudatap.record("scenarios", "constants_of_the_streams_context")
    assert scales(recorded) == recorded.series("seen") == [50]


@pytest.mark.parametrize("kernel", ["read_in_callee", "read_by_address"])
def test_callees_and_generic_addresses_count_as_reading(cudatap, kernel):
    launch, = cudatap.record("scenarios", "repeat", "kernels.cubin", kernel, 1).launches
    assert launch.constant("scale", "i") == 3


def test_a_bank_whose_size_is_odd(cudatap):
    recorded = cudatap.record("scenarios", "table", "odd_table.cubin", 3, "gated")
    assert recorded.told["gate_timed_out"] == 0
    assert [launch.constant("table") for launch in recorded.launches[1:]] == [
        bytes(6) + bytes([value]) for value in (1, 2, 3)]


def test_a_snapshot_that_never_arrived_is_unknown_and_never_the_same(cudatap):
    recorded = cudatap.record("scenarios", "constants_never_arrive")
    arrived, _, held_back = recorded.launches
    assert arrived.constant("scale", "i") == 3
    assert held_back.constants is None and held_back.constants_unknown
    assert cudatap.diff(recorded, recorded).exit_code == 2


@pytest.mark.stand_in
@pytest.mark.parametrize("image, use", [("kernels.cubin", "unread"),
                                        ("no_constants.cubin", "none")])
def test_a_kernel_that_cannot_read_constants_pays_nothing(cudatap, image, use):
    command = ("scenarios", "repeat", image, "store")
    few, many = (cudatap.added_driver_calls(*command, count) for count in (2, 50))
    assert beyond_questions(many) == {}
    assert set(many - few) <= {"cuCtxGetCurrent"}
    launch, = cudatap.record(*command, 1).launches
    assert (launch.kernel.constants, launch.constants) == (use, None)
    assert launch.constants_unknown is None


@pytest.mark.stand_in
@pytest.mark.parametrize("image, kernel, flags", [
    ("large_table.cubin", "read_table", {}),
    ("kernels.cubin", "read_scale", {}),
    ("odd_table.cubin", "read_table", {"cuStreamWriteValue32_v2": 10})],
    ids=["one_symbol", "many_symbols", "odd_size"])
def test_a_kernel_that_can_pays_one_asynchronous_copy(cudatap, image, kernel, flags):
    added = cudatap.added_driver_calls("scenarios", "repeat", image, kernel, 10)
    assert beyond_questions(added) == {"cuMemHostRegister_v2": 1, COPY: 10, **flags}


@pytest.mark.stand_in
def test_the_ring_is_used_again_and_again(cudatap):
    count = RING_BYTES // LARGE_TABLE_BYTES + 200
    log = cudatap.directory / "calls.log"
    recorded = cudatap.record("scenarios", "table", "large_table.cubin", count,
                              env={"STAND_IN_LOG": log})
    assert last_table_bytes(recorded.launches) == recorded.series("seen")
    assert len(recorded.launches) == count
    assert len(recorded.run.all("constants")) == 7
    assert log.read_text().count("cuMemHostRegister") <= 2


@pytest.mark.stand_in
def test_a_full_ring_costs_snapshots_and_nothing_else(cudatap):
    room = RING_BYTES // LARGE_TABLE_BYTES
    recorded = cudatap.record("scenarios", "table", "large_table.cubin", room + 50, "gated")
    launches = recorded.launches[1:]
    known = [launch for launch in launches if launch.constants]
    assert recorded.told["gate_timed_out"] == 0
    assert len(launches) == room + 50 and room * 0.95 < len(known) <= room
    assert last_table_bytes(known) == recorded.series("seen")[:len(known)]
    assert all(launch.constants_unknown for launch in launches[len(known):])


@pytest.mark.stand_in
@pytest.mark.parametrize("call", ["cuMemHostRegister_v2", COPY, "cuStreamWriteValue32_v2"])
def test_a_driver_that_refuses_the_snapshot(cudatap, call):
    recorded = cudatap.record("scenarios", "table", "odd_table.cubin", 2,
                              env={"STAND_IN_FAIL": f"{call}:801"})
    assert recorded.series("seen") == [1, 2]
    assert [(launch.result, launch.constants, bool(launch.constants_unknown))
            for launch in recorded.launches] == [(0, None, True)] * 2


@pytest.mark.stand_in
def test_a_write_by_another_thread_makes_a_snapshot_unknown_but_never_wrong(cudatap):
    recorded = cudatap.record("scenarios", "constants_raced", 5000)
    reads = [launch for launch in recorded.launches if launch.name == "read_scale"]
    assert len(reads) == 5000 and reads[0].constants
    for launch, seen in zip(reads, recorded.series("seen")):
        assert launch.constants_unknown or launch.constant("scale", "i") == seen, launch


def test_a_kernel_that_is_handed_a_constants_address_gets_a_snapshot(cudatap):
    first, second = (cudatap.record("scenarios", "constant_by_argument", value) for value in (5, 6))
    without, handed = first.launches
    assert (handed.kernel.constants, without.constants) == ("unread", None)
    assert handed.constant("scale", "i") == 5
    different = cudatap.diff(first, second)
    assert different.exit_code == 1 and "constant  scale" in different.stdout, different.stdout


@pytest.mark.stand_in
def test_one_context_cannot_take_the_whole_ring(cudatap):
    *_, crowded_out, other = cudatap.record("scenarios", "ring_filled_by_another_device",
                                            RING_BYTES // LARGE_TABLE_BYTES + 50).launches
    assert crowded_out.constants_unknown
    assert other.constant("scale", "i") == 3
