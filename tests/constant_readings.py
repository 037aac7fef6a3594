"""Holds a recording of tests/gpu/programs/constants.cu against what its kernels have read."""

import json
import struct

# What the program's reading launches must find in `table`, by what wrote it last.
TABLES = [
    [1, 2, 3, 4],  # the initialiser
    [11, 12, 13, 14],  # cudaMemcpyToSymbol
    [21, 22, 23, 24],  # cudaMemcpyToSymbolAsync
    [31, 22, 23, 24],  # a copy on the device
    [31, -1, 23, 24],  # a memset
    [31, -1, 43, 24],  # another kernel
    [31, -1, 43, 24],  # nothing
]


def symbol(launch, name):
    """By the end of its name: scope and -rdc put a prefix before it, and mangling an E after."""
    found, = [entry for entry in launch.module.constants
              if entry["name"].endswith((name, name + "E"))]
    return found


def recorded_constants(launch):
    def read(name, layout):
        return struct.unpack(layout, launch.constant(symbol(launch, name)["name"]))

    values = {name: read(name, "<i")[0] for name in ("file_local", "gravity", "unnamed_scope")}
    return {**values, "table": list(read("table", "<4i")), "cursor": read("cursor", "<Q")[0]}


def check_readings(recording, tables):
    """Returns the reading launches."""
    readings = [json.loads(line) for line in recording.stdout.splitlines()]
    assert [reading.pop("at_cursor") for reading in readings] == [30] * len(tables)
    assert [reading["table"] for reading in readings] == tables
    launches = [launch for launch in recording.launches if launch.name.startswith("read_")]
    assert [recorded_constants(launch) for launch in launches] == readings
    assert recording.run.gaps == []
    return launches
