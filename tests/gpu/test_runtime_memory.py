"""The runtime's rarer allocations and copies are recorded."""

import sys
from pathlib import Path

import pytest

from harness import BUILD

pytestmark = pytest.mark.gpu

MEMORY = BUILD / "tests/gpu/memory"


def test_each_pointer_reads_as_allocation_and_offset(cudatap):
    recording = cudatap.record(MEMORY, "allocations")
    found = []
    for launch in cudatap.show_json(recording):
        pointer, = launch["arguments"][0]["pointers"]
        allocation = recording.run.all("allocation")[pointer["allocation"]]
        found.append((allocation.kind, allocation.size, pointer["offset"]))
    assert found == [("async", 100, 1), ("pinned", 200, 2), ("symbol", 16, 3), ("graph", 400, 4)]


def test_peer_and_array_copies(cudatap):
    recording = cudatap.record(MEMORY, "copies")
    source, target = recording.told["from"], recording.told["to"]
    peer, array, box = recording.run.all("copy")
    assert (peer.to.address, peer.source.address, peer.width) == (target + 1, source, 11)
    assert (array.to.memory, array.source.pitch, array.width, array.height) == ("array", 64, 12, 4)
    assert (box.width, box.height, box.depth) == (13, 2, 3)
    assert (box.to.address, box.to.pitch) == (target + (4 + 1) * 128 + 3, 128)


def test_a_launch_captured_into_an_existing_graph_has_no_number(cudatap):
    recording = cudatap.record(MEMORY, "capture-into-graph")
    captured, = recording.run.captured
    launched, = recording.launches
    assert launched.n == 0
    assert launched.arguments("Q")[0] == captured.arguments("Q")[0] + 1


def test_memory_and_constants_outlast_green_contexts(cudatap):
    script = Path(__file__).parent / "frameworks/green_contexts.py"
    recording = cudatap.record(sys.executable, script, BUILD / "tests/programs/kernels.cubin")
    assert [launch.constant("scale", "i") for launch in recording.launches] == [10, 11, 12]
    assert len({launch.context for launch in recording.launches}) == 3
    assert recording.run.all("free") == []
