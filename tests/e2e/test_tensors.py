"""The blocks of PyTorch's caching allocator are allocations of their own."""

import json

import pytest


@pytest.fixture(scope="module")
def recording(module_cudatap):
    return module_cudatap.record("tensors", "tensors")


def test_pytorch_still_gets_every_report(cudatap, recording):
    assert recording.told == cudatap.native("tensors", "tensors").told
    assert recording.told["reported_bytes"] == 2 * (512 + 1024 + 512 + 8192) + 64


def test_only_blocks_of_known_device_memory_are_tensors(recording):
    segment, *tensors = recording.run.all("allocation")
    assert [(each.kind, each.address - segment.address, each.size) for each in tensors] == [
        ("tensor", 0, 512), ("tensor", 512, 1024), ("tensor", 0, 8192)]
    assert {each.context.id for each in tensors} == {segment.context.id}
    assert [(each.allocation.id, each.implicit) for each in recording.run.all("free")] == [
        (1, None), (2, None), (3, None), (0, None)]


def test_a_pointer_reads_as_its_tensor_and_else_as_its_segment(cudatap, recording):
    assert [[each.get("value") for each in launch["arguments"]]
            for launch in cudatap.show_json(recording)] == [
        ["allocation 1 + 0x8", "allocation 2 + 0x8"], ["allocation 3 + 0x8", None],
        ["allocation 0 + 0x8", None]]
    assert "1 allocation, 3 tensors, 0 copies" in cudatap.run("show", recording).stdout


def test_where_a_tensor_lies_in_its_segment_is_no_difference(cudatap, recording):
    assert cudatap.diff(recording, cudatap.record("tensors", "tensors", "moved")).exit_code == 0
    swapped = cudatap.diff(recording, cudatap.record("tensors", "tensors", "swapped"), "--json")
    difference, = json.loads(swapped.stdout)["differences"]
    assert [each["note"].startswith("another buffer") for each in difference["changes"]] == [
        True, True]
