"""Each route by which the CUDA runtime launches a kernel is recorded, with the right values."""

import struct

import pytest

from harness import BUILD

pytestmark = pytest.mark.gpu

PROGRAMS = BUILD / "tests/gpu"
CLUSTER_DIMENSION = 4  # CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION

both_stream_modes = pytest.mark.parametrize("program", ["launches", "launches-per-thread"])


def only_buffer(recording):
    buffer, = [record for record in recording.run.all("allocation") if record.kind == "device"]
    return buffer.address


@pytest.mark.parametrize("program, stream_kind",
                         [("launches", "legacy"), ("launches-per-thread", "per_thread")])
def test_arguments_of_every_size_and_the_configuration(cudatap, program, stream_kind):
    recording = cudatap.record(PROGRAMS / program, "arguments")
    assert recording.stdout == "79\n"
    launch, = recording.launches
    assert launch.kernel.params == [[0, 1], [8, 8], [16, 2], [24, 16], [40, 8]]
    span = struct.pack("<Qif", only_buffer(recording) + 16, 6, 0.25)
    assert launch.arguments(["c", "d", "h", "16s", "Q"]) == (
        b"A", 0.5, -3, span, 0xFEDCBA9876543210)
    assert (launch.grid, launch.block, launch.shared) == ([2, 3, 4], [5, 6, 7], 128)
    assert launch.stream.kind == stream_kind
    assert launch.context.device == 0 and launch.context.device_name


def test_the_largest_parameter_bank(cudatap):
    recording = cudatap.record(PROGRAMS / "launches", "largest-arguments")
    table = bytes(i % 251 for i in range(32764 - 8))
    assert int(recording.stdout) == sum(table)
    launch, = recording.launches
    assert launch.argument(1) == table


@both_stream_modes
def test_a_cluster_launch_has_its_attribute(cudatap, program):
    recording = cudatap.record(PROGRAMS / program, "cluster")
    if recording.stdout == "unsupported\n":
        pytest.skip("this GPU has no thread block clusters")
    assert recording.stdout == "106\n"
    launch, = recording.launches
    assert (launch.api, launch.grid, launch.stream.kind) == ("ex", [4, 6, 1], "created")
    assert launch.arguments("iQ") == (100, only_buffer(recording))
    cluster, = [entry for entry in launch.attributes if entry["id"] == CLUSTER_DIMENSION]
    assert cluster["fields"] == {"x": 2, "y": 3, "z": 1}


@both_stream_modes
def test_a_cooperative_launch(cudatap, program):
    recording = cudatap.record(PROGRAMS / program, "cooperative")
    assert int(recording.stdout) == 4 * 32 * 3
    launch, = recording.launches
    assert (launch.api, launch.grid, launch.block) == ("cooperative", [4, 1, 1], [32, 1, 1])
    assert launch.arguments("iQ") == (3, only_buffer(recording))


def test_a_rejected_launch_has_the_drivers_answer(cudatap):
    recording = cudatap.record(PROGRAMS / "launches", "rejected")
    assert recording.stdout == cudatap.native(PROGRAMS / "launches", "rejected").stdout
    assert [(launch.block[0], launch.result) for launch in recording.launches] == [
        (2048, 1), (1, 0)]


@pytest.mark.parametrize("image, cupti, source", [
    ("ptx", "auto", "cupti"),
    ("ptx", "off", "ptx"),
    ("cubin", "off", "cubin"),
])
def test_a_kernel_compiled_by_nvrtc(cudatap, image, cupti, source):
    recording = cudatap.record(PROGRAMS / "runtime-compiled", image, options=["--cupti", cupti])
    assert recording.stdout == "1025\n"
    launch, = recording.launches
    assert (launch.name, launch.module.source) == ("add_with_bias", source)
    assert launch.arguments("iiQ") == (10, 15, only_buffer(recording))
    assert launch.constant("bias", "i") == 1000
    assert launch.kernel.code
