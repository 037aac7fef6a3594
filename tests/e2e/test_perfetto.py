"""`export --perfetto`, and the example that loads a run into pandas."""

import collections
import json
import re
import shutil
import struct
import sys

import pytest

import harness
import packages
import pages
from pages import A, RECORDINGS

Event = collections.namedtuple("Event", "track category name start end args")


def exported(cudatap, run, *options):
    """The events, once they are seen to keep the rules of Perfetto's importer."""
    result = cudatap.run("export", run, "--perfetto", "trace.json", *options)
    assert result.exit_code == 0, result.stderr
    all_events = json.loads((cudatap.directory / "trace.json").read_text("ascii"))["traceEvents"]
    names = {(event["pid"], event.get("tid")): event["args"]["name"]
             for event in all_events if event["ph"] == "M"}
    numbers = [tid or pid for pid, tid in names]
    assert len(set(numbers)) == len(numbers) and min(numbers) > 0
    events = []
    open_ends = collections.defaultdict(list)
    for event in sorted((each for each in all_events if each["ph"] != "M"), key=lambda e: e["ts"]):
        assert (event["ph"], "dur" in event) in (("X", True), ("i", False))
        assert (event["pid"], None) in names
        start = round(event["ts"] * 1000)
        end = start + round(event["dur"] * 1000) if "dur" in event else None
        # It drops a slice that starts inside another and ends after it.
        ends = open_ends[event["tid"]] = [each for each in open_ends[event["tid"]] if each > start]
        assert all((end or start) <= each for each in ends)
        ends.append(end or start)
        events.append(Event(names[event["pid"], event["tid"]], event["cat"], event["name"], start,
                            end, event["args"]))
    return events


def of_kind(events, category):
    return [event for event in events if event.category == category]


def test_a_kernel_is_a_slice_with_the_values_of_show(cudatap):
    run = RECORDINGS / "blur-timing-verify.json"
    events = exported(cudatap, run)
    for event, shown in zip(of_kind(events, "launch"), cudatap.show_json(run), strict=True):
        assert (event.track, event.start, event.end) == (
            "stream 0 (legacy): kernels", shown["gpu_start"], shown["gpu_end"])
        assert event.args["arguments"] == {f"{each['index']} {each['name']}": each["value"]
                                           for each in shown["arguments"]}
        assert event.args.get("constants", {}) == {each["name"]: each["value"]
                                                   for each in shown["constants"]}
    copies = of_kind(events, "copy")
    assert [(event.track, event.name, event.args["bytes"]) for event in copies] == [
        ("stream 0 (legacy): calls, at host time", "copy, host to device", "20"),
        ("stream 0 (legacy): calls, at host time", "copy, device to host", "2560")]


def test_without_gpu_times_a_launch_is_an_instant_and_its_values_are_exact(cudatap):
    launches = of_kind(exported(cudatap, pages.odd_run(cudatap.directory / "odd.json")), "launch")
    assert [(event.start, event.end) for event in launches] == [(0, None), (4000, None),
                                                                (8000, None)]
    assert [tuple(text.split()[0] for text in event.args["arguments"].values())
            for event in launches] == pages.ODD_VALUES
    assert "--timing" in cudatap.run("export", A, "--perfetto", "/dev/null").stderr


def test_kernels_that_overlap_on_a_stream_get_tracks_of_their_own(cudatap):
    times = [(100, 300), (200, 400), (310, 320), (100, 500)]
    run = pages.write_run(
        cudatap.directory / "run.json", [("k", [])],
        [{"params": "", "stream": int(n == 3)} for n in range(5)],
        [{"type": "timing", "launch": n, "start": start, "end": end}
         for n, (start, end) in enumerate(times)])
    launches = of_kind(exported(cudatap, run), "launch")
    assert {event.args["launch"]: event.track for event in launches} == {
        0: "stream 0 (legacy): kernels", 1: "stream 0 (legacy): kernels, 2",
        2: "stream 0 (legacy): kernels", 3: "stream 1 (created): kernels",
        4: "stream 0 (legacy): calls, at host time"}


def test_a_range_reaches_from_its_first_call_to_its_last(cudatap):
    recorded = cudatap.record("call_sites", "nested_ranges")
    at = [launch.time for launch in recorded.launches]
    events = exported(cudatap, recorded)
    assert [(event.name, event.start, event.end) for event in of_kind(events, "range")][1:] == [
        ("step", at[2], at[3]), ("inner", at[3], at[3]),
        ("step", at[5], at[6]), ("inner", at[6], at[6])]
    assert of_kind(events, "launch")[3].args["ranges"] == "step > inner"


def test_a_long_value_is_cut_between_its_words_and_keeps_its_pointers(cudatap):
    allocation = {"type": "allocation", "id": 0, "thread": 0, "context": 0, "time": 0,
                  "kind": "device", "address": "0x7f0000000000", "size": 64}
    params = struct.pack("<64iQ", *range(1, 65), 0x7f0000000010).hex()
    run = pages.write_run(cudatap.directory / "run.json", [("k", [264])], [{"params": params}],
                          [allocation])
    launch, = of_kind(exported(cudatap, run), "launch")
    assert re.fullmatch(r"\{(0x\w{8} \(as int \d+\), )+\.\.\. \(cudatap show has all\)",
                        launch.args["arguments"]["0"])
    assert launch.args["arguments"]["0 +0x100"] == "allocation 0 + 0x10"


def test_a_trace_has_the_nodes_of_graphs_and_tells_what_it_lacks(cudatap):
    launches = of_kind(exported(cudatap, RECORDINGS / "graph-workspace.json"), "launch")
    assert any("node" in event.args.get("graph", {}) for event in launches)
    run, = of_kind(exported(cudatap, RECORDINGS / "graph.json"), "run")
    assert (run.name, "is incomplete" in run.args["not_seen"][0]) == ("incomplete run", True)


def test_a_trace_never_overwrites_its_run(cudatap):
    run = cudatap.directory / "a.json"
    shutil.copy(A, run)
    result = cudatap.run("export", run, "--perfetto", "a.json")
    assert (result.exit_code, run.read_text()) == (2, A.read_text())


@pytest.mark.skipif(bool(harness.SANITIZE), reason="pandas is slow to load under a sanitizer")
def test_the_pandas_example_prints_what_the_docs_say(cudatap):
    packages.require("pandas")
    text = (harness.ROOT / "docs/report.md").read_text()
    code, output = re.search(r"```python\n(.*?)```\n\n```\n(.*?)```", text, re.DOTALL).groups()
    shutil.copy(RECORDINGS / "blur-timing-verify.json", cudatap.directory / "cudatap.json")
    result = cudatap.native(sys.executable, "-c", code, env={"PATH": harness.EXECUTABLE.parent})
    assert pages.words(result.stdout) == pages.words(output), result.stderr
