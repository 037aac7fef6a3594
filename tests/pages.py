"""Reads the data of a report page without a browser, and makes up runs that are hard to show."""

import base64
import itertools
import json
import re
import struct
import tarfile
import zlib

import harness

RECORDINGS = harness.ROOT / "tests/recordings"
A = harness.ROOT / "examples/recordings/a.json"
B = harness.ROOT / "examples/recordings/b.json"


def words(text):
    """The lines that are not empty, with no regard to how their columns are spaced."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


class Page:
    def __init__(self, path):
        self.path = path
        self.html = path.read_text("ascii")
        self.pieces = []
        for first, packed in re.findall(r'data-first="(\d+)">([^<]*)<', self.html):
            assert int(first) == len(self.pieces)
            self.pieces += json.loads(zlib.decompress(base64.b64decode(packed)))
        self.index = self.pieces[int(re.search(r'data-index="(\d+)"', self.html).group(1))]

    def lines(self, *sheets):
        rows = [self.pieces[row] for sheet in sheets for block in self.pieces[sheet]
                for row in block[2:]]
        return words("\n".join("  ".join(cell[1:] for cell in row) for row in rows))

    def view(self, position, side=0):
        """The lines of each part of a launch. Its SASS lacks the margins."""
        facts, arguments, constants, buffers, banks, heading, listing, _ = self.pieces[
            self.index["runs"][side]["view"][position]]
        return {"show": self.lines(facts, arguments, constants, buffers),
                "bank": self.lines(banks), "sass": self.lines(heading, listing)}

    def table(self):
        columns = (self.index.get("pairs") or self.index["runs"][0])["columns"]
        return list(zip(*([column["texts"][cell][1:] for cell in column["cells"]]
                          for column in columns)))

    def series(self, kernel, group="arguments"):
        """By label, the text in each launch."""
        plots = self.pieces[self.index["runs"][0]["kernels"][kernel][group]]
        found = {}
        for label, _, piece in plots["series"]:
            series = self.pieces[piece]
            changes = dict(zip(itertools.accumulate(series["steps"]),
                               (series["texts"][reading] for reading in series["readings"])))
            texts = [changes.get(0, "")]
            for i in range(1, len(plots["launches"])):
                texts.append(changes.get(i, texts[-1]))
            found[label] = texts
        return found


def report(cudatap, run, *options, name="run.html", **keywords):
    result = cudatap.run("report", run, "-o", name, *options, **keywords)
    assert result.exit_code == 0, result.stderr
    return cudatap.directory / name


def unpack_faults(folder):
    with tarfile.open(RECORDINGS / "faults.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)


def write_run(path, kernels, launches, records=(), **end):
    """`kernels` are (name, parameters' sizes), 8 bytes apart. `launches` have their own fields."""
    run = json.loads(A.read_text())
    start = [record for record in run["records"]
             if record["type"] in ("process", "context", "thread", "stream")]
    start += [{"type": "stream", "id": 1, "context": 0, "kind": "created", "handle": "0x77"},
              {"type": "module", "id": 0, "context": 0, "source": "fatbin", "sm": 90,
               "constants": []}]
    start += [{"type": "kernel", "id": i, "module": 0, "name": name, "code": f"{i:032x}",
               "params": [[8 * k, size] for k, size in enumerate(sizes)], "constants": "none"}
              for i, (name, sizes) in enumerate(kernels)]
    launches = [{"type": "launch", "n": n, "kernel": 0, "stream": 0, "thread": 0, "time": 4000 * n,
                 "grid": [1, 1, 1], "block": [32, 1, 1], "shared": 0, **launch, "result": 0}
                for n, launch in enumerate(launches)]
    run["records"] = [*start, *records, *launches]
    run["end"].update(launches=len(launches), launches_seen=len(launches), **end)
    path.write_text(json.dumps(run))
    return path


def replayed_graph(node, nodes, replays):
    """The records of a graph that has `node` many times. Its launches are numbered from 1."""
    return [node, {"type": "graph", "id": 0, "nodes": [{"kind": "kernel"}] * nodes},
            {"type": "graph_update", "graph": 0,
             "nodes": [{"node": index, "kernel_node": 0} for index in range(nodes)]},
            *({"type": "graph_launch", "thread": 0, "stream": 0, "time": 1, "handle": "0x1",
               "result": 0, "graph": 0, "n": 1 + index * nodes, "launches": nodes}
              for index in range(replays))]


# What JavaScript would round, lose or spell otherwise, for odd(long, unsigned long, float, double).
ODD_VALUES = [
    ("9007199254740993", "18446744073709551615", "-0.0", "5e-324"),
    ("9007199254740992", "18446744073709551614", "0", "-inf"),
    ("-9223372036854775808", "18446744073709551613", "nan(0x7fc00000)", "1.7976931348623157e+308"),
]


def odd_run(path):
    return write_run(path, [("_Z3oddlmfd", [8, 8, 4, 8])], [
        {"params": struct.pack("<qQf4xd", int(a), int(b), float(c.split("(")[0]), float(d)).hex()}
        for a, b, c, d in ODD_VALUES])


MARKUP = "</script><img src=x onerror=alert(1)>&amp;]]>|`````\"'{0}"
# An escape, a bell, a carriage return, a line break, C1's CSI, and what reorders or hides text.
CONTROLS = "\x1b[2J\x07\r\n\x9b\u202e\u200f\u061c\u2028\u200b\U000e0041"
HOSTILE = MARKUP + CONTROLS + "NOT_UTF8"
NAMING_KEYS = {"name", "command", "executable", "host", "started", "tool", "device_name", "file",
               "function", "binary", "ranges", "remarks", "message", "notes", "RANK"}


def with_hostile_names(source, path):
    """A copy of a run in which all that the program can choose ends in HOSTILE."""
    def spoil(value, is_name=False):
        if isinstance(value, dict):
            return {key: spoil(each, key in NAMING_KEYS) for key, each in value.items()}
        if isinstance(value, list):
            return [spoil(each, is_name) for each in value]
        is_text = is_name and isinstance(value, str) and not value.startswith("0x")
        return value + HOSTILE if is_text else value

    path.write_bytes(json.dumps(spoil(json.loads(source.read_text()))).encode().replace(
        b"NOT_UTF8", b"\xff\xc3"))
    return path
