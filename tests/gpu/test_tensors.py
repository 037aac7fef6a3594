"""PyTorch's own caching allocator, with each kind of segment."""

import struct
import sys
from pathlib import Path

import pytest

import packages

pytestmark = pytest.mark.gpu

SCRIPT = Path(__file__).parent / "frameworks/torch_tensors.py"


@pytest.mark.parametrize("expandable", [False, True], ids=["plain", "expandable"])
def test_arguments_point_into_tensors(cudatap, expandable):
    packages.require("torch")
    recording = cudatap.record(
        sys.executable, SCRIPT,
        env={"PYTORCH_CUDA_ALLOC_CONF": f"expandable_segments:{expandable}"})
    allocations = recording.run.all("allocation")
    assert ("reserved" in {each.kind for each in allocations}) == expandable
    fills = [launch for launch in cudatap.show_json(recording)
             if launch["arguments"][1]["bytes"] == struct.pack("<f", 1234.5).hex()]
    assert len(fills) == 4
    for fill, address, size in zip(fills, recording.series("address"), recording.series("size")):
        pointer, = fill["arguments"][2]["pointers"]
        tensor = allocations[pointer["allocation"]]
        assert (tensor.kind, tensor.address, pointer["offset"]) == ("tensor", address, 16)
        assert size <= tensor.size < size + 512
    assert recording.told["profiled"] == 4 << 20
