"""A graph launch is recorded as the launches of its kernel nodes, and compares like them."""

import collections
import json

import pytest

PROGRAM = "graph_scenarios"
CUPTI = ["--verify", "--timing"]


def replays(run):
    """The node launches of each graph launch."""
    return [[launch for launch in run.launches if launch.replay is replay]
            for replay in run.all("graph_launch")]


@pytest.mark.parametrize("options", [[], CUPTI], ids=["default", "cupti"])
def test_captured_work_is_marked_and_the_graph_is_untouched(cudatap, options):
    recorded = cudatap.record("scenarios", "capture", 0, options=options)
    run = recorded.run
    assert recorded.told == {"nodes": 4, "sum": 7}
    assert [node.name for node in run.captured] == ["read_scale", "_Z3addiiPi"]
    assert run.captured[1].arguments("iiQ")[:2] == (1, 2)
    assert [memset.captured for memset in run.all("memset")] == [True]
    assert [copy.captured for copy in run.all("copy")] == [True, None]

    beside_the_capture, after_it = run.launches
    (begin,), (end,) = run.all("capture_begin"), run.all("capture_end")
    assert begin.stream is end.stream is run.captured[0].stream
    assert begin.time < beside_the_capture.time < end.time < after_it.time
    assert (beside_the_capture.n, beside_the_capture.constant("scale", "i")) == (0, 3)
    assert (after_it.n, after_it.arguments("iiQ")[:2]) == (1, (3, 4))
    assert run.gaps == []


# What each launch of the scenario stores, as digits, with the first slot last.
CHANGES = {"built": 321, "set": 4301, "unchanged": 4301, "disabled": 4600, "updated": 970,
           "enabled": 978, "cloned": 10325, "nested": 4321, "child_set": 4651, "inner_set": 4691,
           "twice_nested": 4321}


@pytest.mark.parametrize("options", [[], CUPTI, ["--hash", *CUPTI]],
                         ids=["default", "cupti", "stepped"])
def test_each_replay_has_the_nodes_that_really_ran(cudatap, options):
    recorded = cudatap.record(PROGRAM, "changes", options=options)
    run = recorded.run
    slots = recorded.told["slots"]
    assert {name: recorded.told[name] for name in CHANGES} == CHANGES
    stored = [[launch.arguments("Qi") for launch in replay] for replay in replays(run)]
    assert [sum(value * 10 ** ((address - slots) // 4) for address, value in replay)
            for replay in stored] == list(CHANGES.values())
    assert [value for _, value in stored[list(CHANGES).index("cloned")]] == [2, 1, 5, 3]
    assert [launch.n for launch in run.launches] == list(range(run.end.launches_seen))
    assert all(launch.kernel.code for launch in run.launches)
    assert run.gaps == []
    assert [(shown["n"], shown["graph"]["node"]) for shown in cudatap.show_json(recorded)] == [
        (launch.n, launch.node) for launch in run.launches]
    assert {bool(replay.stepped) for replay in run.all("graph_launch")} == {"--hash" in options}
    if options:
        assert run.end.verify.raw == {"kernels": len(run.launches), "missing": 0, "finished": True}
        assert sorted(timing.launch for timing in run.all("timing")) == list(
            range(len(run.launches)))


def test_an_update_has_only_the_nodes_that_changed(cudatap):
    run = cudatap.record(PROGRAM, "changes").run
    assert [[state["node"] for state in update.nodes] for update in run.all("graph_update")
            if update.graph == 0] == [[0, 1, 2], [1], [0, 2], [0, 1, 2], [0]]


@pytest.mark.parametrize("how", ["replay", "recapture"])
def test_a_graph_is_stored_once(cudatap, how):
    run = cudatap.record(PROGRAM, "replays", 20, 30, how).run
    counts = collections.Counter(record.type for record in run.records)
    assert len(run.launches) == 602
    # Ten of the nodes are alike.
    assert [counts[kind] for kind in ("kernel_node", "graph", "graph_update", "graph_launch")] == [
        11, 1, 1, 30]
    assert max(len(json.dumps(replay.raw)) for replay in run.all("graph_launch")) < 200


@pytest.mark.stand_in
def test_a_replay_asks_the_driver_nothing_about_nodes(cudatap):
    few, many = (cudatap.added_driver_calls(PROGRAM, "replays", 20, count) for count in (1, 11))
    assert many - few == {"cuStreamIsCapturing": 10}


@pytest.mark.parametrize("stepping", [[], ["--hash"]], ids=["whole", "stepped"])
@pytest.mark.parametrize("options, numbers", [
    (["--kernel", "nothing"], [2, 4, 6, 8, 10, 12]),
    (["--launch-skip", "3", "--launch-count", "7"], [3, 4, 5, 6, 7, 8, 9]),
    (["--kernel", "tag", "--launch-skip", "4", "--launch-count", "2"], [7, 9]),
], ids=["kernel", "window", "both"])
def test_filters_choose_among_nodes(cudatap, options, numbers, stepping):
    recorded = cudatap.record(PROGRAM, "replays", 4, 3, options=[*options, *stepping, *CUPTI])
    run = recorded.run
    assert [launch.n for launch in run.launches] == numbers
    assert [launch.node for launch in run.launches] == [(n - 1) % 4 for n in numbers]
    assert [shown["n"] for shown in cudatap.show_json(recorded)] == numbers
    assert sorted(timing.launch for timing in run.all("timing")) == numbers
    assert (run.end.launches_seen, run.end.verify.kernels, run.end.verify.missing) == (14, 14, 0)


def test_a_run_that_is_cut_at_its_size_can_be_read(cudatap):
    recorded = cudatap.record(PROGRAM, "replays", 4, 2000, options=["--max-size", "100K"])
    assert recorded.run.gaps == ["max_size"]
    assert 4 < len(cudatap.show_json(recorded)) == len(recorded.launches) < 8000


def test_branches_get_their_own_times(cudatap):
    run = cudatap.record(PROGRAM, "branches", "built", options=CUPTI).run
    times = {timing.launch: timing for timing in run.all("timing")}
    for first, right, after_right, left, after_left in replays(run):
        for branch in (first, right, after_right), (first, left, after_left):
            starts = [times[launch.n].start for launch in branch]
            assert starts == sorted(set(starts))


def test_constants_are_read_at_each_replay(cudatap):
    recorded = cudatap.record(PROGRAM, "constants", "host")
    assert [launch.constant("scale", "i") for launch in recorded.launches] == (
        recorded.series("seen")) == [10, 10, 11, 11]
    shown = cudatap.run("show", recorded, "--launch", 1).stdout
    assert "as they were when the graph began" in shown


@pytest.mark.parametrize("writer, known", [("node", [10, None, 11, None]),
                                           ("branch", [None] * 4)])
def test_constants_that_a_node_may_have_changed_are_unknown(cudatap, writer, known):
    recorded = cudatap.record(PROGRAM, "constants", writer)
    assert [launch.constants and launch.constant("scale", "i")
            for launch in recorded.launches] == known
    assert [shown["constants_state"] for shown in cudatap.show_json(recorded)] == [
        "read" if value else "unknown" for value in known]
    assert cudatap.diff(recorded, recorded).exit_code == 2


def test_a_stepped_node_has_its_own_constants(cudatap):
    recorded = cudatap.record(PROGRAM, "constants", "node", options=["--hash"])
    assert [launch.constant("scale", "i") for launch in recorded.launches] == (
        recorded.series("seen")) == [10, 70, 11, 70]
    assert [(shown["constants_state"], shown["graph"]["constants_at_start"])
            for shown in cudatap.show_json(recorded)] == [("read", True), ("read", False)] * 2


@pytest.mark.parametrize("what, words, stored", [
    ("conditional", "bodies of conditional nodes", 31),
    ("device_launch", "launched graphs from the device", 1),
    ("device_update", "device-updatable nodes", 1),
])
def test_what_cannot_be_seen_is_a_gap(cudatap, what, words, stored):
    recorded = cudatap.record(PROGRAM, "unseen", what, options=["--hash"])
    assert recorded.told["stored"] == stored
    assert [launch.arguments("Qi")[1] for launch in recorded.launches] == [1]
    assert recorded.run.gaps == ["graph"]
    assert words in recorded.stderr and "were not hashed" in recorded.stderr
    assert cudatap.diff(recorded, recorded).exit_code == 2


def test_verify_misses_a_conditionals_body(cudatap):
    verify = cudatap.record(PROGRAM, "unseen", "conditional", options=["--verify"]).run.end.verify
    assert (verify.kernels, verify.missing) == (2, 1)


def test_a_graph_that_never_runs_hides_nothing(cudatap):
    recorded = cudatap.record(PROGRAM, "unseen", "unlaunched")
    assert cudatap.diff(recorded, recorded).exit_code == 0


@pytest.mark.stand_in
def test_a_graph_that_the_driver_does_not_describe_is_a_gap(cudatap):
    recorded = cudatap.record(PROGRAM, "replays", 2, 3, options=["--hash", "--verify"],
                              env={"STAND_IN_FAIL": "cuGraphNodeGetType:801"})
    assert [launch.n for launch in recorded.launches] == [0, 1]
    assert "in 3 graph launches, the kernels are not recorded" in recorded.stderr
    assert recorded.run.end.verify.missing == 6


def test_rejected_calls_run_nothing_and_a_freed_buffer_shows(cudatap):
    recorded = cudatap.record(PROGRAM, "mistakes")
    run = recorded.run
    rejected, = run.all("launch")
    assert (rejected.captured, rejected.result) == (True, recorded.told["too_wide"])
    assert [(replay.result, replay.launches) for replay in run.all("graph_launch")] == [
        (recorded.told["into_capture"], None), (0, 1), (0, 1)]
    assert run.gaps == []
    before, after = (cudatap.run("show", recorded, "--launch", n).stdout for n in (0, 1))
    assert "freed" not in before
    assert ["allocation 1" in line for line in after.splitlines() if "freed" in line] == [True]


@pytest.mark.parametrize("options", [[], ["--hash"]], ids=["default", "hash"])
@pytest.mark.parametrize("eager", ["eager", "forked"])
@pytest.mark.parametrize("graph", ["captured", "built"])
def test_eager_and_graph_runs_are_the_same(cudatap, eager, graph, options):
    first, second = (cudatap.record(PROGRAM, "branches", how, options=options)
                     for how in (eager, graph))
    assert first.told == second.told == {"left": 84, "right": 140}
    for a, b, sides in (first, second, "B and one by one in A"), (second, first, "A and one"):
        result = cudatap.diff(a, b)
        assert result.exit_code == 0, result.stdout
        assert f"15 launches ran in graphs in {sides}" in result.stdout


def test_graphs_made_in_other_ways_are_the_same(cudatap):
    first, second = (cudatap.record(PROGRAM, "branches", how) for how in ("captured", "built"))
    result = cudatap.diff_json(first, second)
    assert (result["verdict"], result["notes"]) == ("same", [])


@pytest.mark.parametrize("good", ["eager", "forked", "captured"])
def test_a_stale_node_is_found_at_its_launch(cudatap, good):
    first, second = (cudatap.record(PROGRAM, "branches", how) for how in (good, "stale"))
    assert second.told == {"left": 84, "right": 70}
    difference, = cudatap.diff_json(first, second)["differences"]
    # The right branch's first launch of the second step, which the graph has first.
    assert (difference["a"], difference["b"], difference["count"]) == (7, 6, 2)
    assert [change["name"] for change in difference["changes"]] == ["argument 1"]


@pytest.mark.parametrize("options", [[], ["--hash"]], ids=["default", "hash"])
def test_a_captures_tensors_are_new_in_each_replay(cudatap, options):
    eager, graph = (cudatap.record(PROGRAM, "pool", how, options=options)
                    for how in ("eager", "graph"))
    assert eager.told == graph.told == {"total": 210}
    for a, b in (eager, graph), (graph, eager):
        result = cudatap.diff(a, b)
        assert result.exit_code == 0, result.stdout
    assert "freed" not in cudatap.run("show", graph).stdout


@pytest.mark.parametrize("mistake, launch", [("swapped", 7), ("rebound", 9)])
def test_a_wrong_tensor_in_a_graph_is_found(cudatap, mistake, launch):
    eager, graph = (cudatap.record(PROGRAM, "pool", how, mistake) for how in ("eager", "graph"))
    assert eager.told != graph.told
    difference = cudatap.diff_json(eager, graph)["differences"][0]
    assert (difference["a"], difference["b"]) == (launch, launch)
    assert [change["name"] for change in difference["changes"]] == ["argument 1"]


@pytest.mark.parametrize("memory, is_stepped", [("pinned", True), ("pageable", False)])
def test_stepping_computes_what_the_graph_does(cudatap, memory, is_stepped):
    recorded = cudatap.record(PROGRAM, "every_kind", memory, options=["--hash"])
    assert recorded.told == cudatap.native(PROGRAM, "every_kind", memory).told
    assert (recorded.series("before"), recorded.series("after")) == (
        [31, 30, 0, 0], [0, 0, 20, 21])
    run = recorded.run
    assert [bool(replay.stepped) for replay in run.all("graph_launch")] == [is_stepped] * 2
    assert ("it copies pageable memory" in recorded.stderr) != is_stepped
    hashed = {contents.launch for contents in run.all("contents")} - {None}
    assert hashed == ({0, 1, 2} if is_stepped else set())


@pytest.mark.parametrize("options", [[], ["--hash"]], ids=["whole", "stepped"])
def test_launches_of_one_graph_take_turns(cudatap, options):
    recorded = cudatap.record(PROGRAM, "two_streams", options=options)
    assert recorded.told == {"gate_timed_out": 0, "last": 2}


def test_a_launch_waits_for_a_stepped_one_after_the_recording_has_stopped(cudatap):
    recorded = cudatap.record(PROGRAM, "two_streams", 5000,
                              options=["--hash", "--max-size", "100K"])
    assert recorded.run.gaps == ["max_size"]
    assert recorded.told == {"gate_timed_out": 0, "last": 2}


@pytest.mark.parametrize("stream", ["same", "legacy"])
def test_no_other_threads_work_comes_between_stepped_nodes(cudatap, stream):
    recorded = cudatap.record(PROGRAM, "one_piece", stream, options=["--hash"])
    assert recorded.told == {"overwritten": 0}
    assert any(replay.stepped for replay in recorded.run.all("graph_launch"))


@pytest.mark.stand_in
@pytest.mark.parametrize("what, why", [("unloaded", "cannot be launched alone"),
                                       ("device", "nodes of another context")])
def test_a_graph_runs_whole_if_a_stream_could_not_run_its_node(cudatap, what, why):
    recorded = cudatap.record(PROGRAM, "not_alone", what, options=["--hash"])
    assert recorded.told == {"filled": 7}
    assert why in recorded.stderr


@pytest.mark.stand_in
def test_an_event_that_has_ended_with_its_context_is_left_alone(cudatap):
    calls = cudatap.driver_calls(cudatap.record, PROGRAM, "outlives_context", options=["--hash"])
    assert (calls["cuEventCreate"], calls["cuEventDestroy_v2"]) == (1, 0)


def test_threads_keep_their_graphs_apart(cudatap):
    first, second = (cudatap.record(PROGRAM, "threads") for _ in range(2))
    by_thread = collections.defaultdict(list)
    for launch in first.launches:
        by_thread[launch.thread.id].append(launch.arguments("ii"))
    assert sorted(by_thread.values()) == [
        [tag for step in range(20) for tag in [(worker, step), (-1, 0), (-1, 1)]]
        for worker in range(4)]
    assert cudatap.diff(first, second).exit_code == 0


def test_what_a_graph_allocates_is_new_in_each_replay(cudatap):
    eager = cudatap.record(PROGRAM, "stream_order", "eager")
    graph = cudatap.record(PROGRAM, "stream_order", "graph", options=["--hash"])
    assert "it has a node that allocates" in graph.stderr
    assert [len(launch.attributes) for launch in eager.launches] == [1] * 3
    result = cudatap.diff_json(eager, graph)
    assert (result["differences"], result["totals"]["pointers_matched"]) == ([], 6)


@pytest.mark.parametrize("elements, verdict", [(1, "same"), (2, "different")])
def test_pytorchs_fills_before_a_capture_are_left_out(cudatap, elements, verdict):
    eager, graph = (cudatap.record(PROGRAM, "pool", how) for how in ("eager", "graph"))
    document = graph.run.document
    records = document["records"]
    begin = records.index(first_of(document, "capture_begin"))
    for later in records[begin:]:
        if "n" in later:
            later["n"] += 2
    kernel = {"type": "kernel", "id": 1, "module": 0, "params": [[0, 4]], "constants": "unread",
              "name": "_ZN2at6native4fillINS0_11FillFunctorIlEEEEvi"}
    fill = {**first_of(document, "launch"), "kernel": 1, "params": f"{elements:02x}000000"}
    records[begin:begin] = [kernel, {**fill, "n": 4}, {**fill, "n": 5}]
    document["end"]["launches"] += 2
    graph.path.write_text(json.dumps(document))
    result = cudatap.diff_json(eager, graph)
    assert result["verdict"] == verdict
    assert [note for note in result["notes"] if note.startswith("not compared")] == (
        ["not compared: 2 launches with which PyTorch prepares a capture"] if elements == 1 else [])


def first_of(document, kind):
    return next(record for record in document["records"] if record["type"] == kind)


@pytest.mark.parametrize("kind, change, message", [
    ("graph", {"id": 1}, "graph 1 stands where graph 0 is due"),
    ("graph", {"nodes": [{"kind": "kernel", "after": [0]}]}, "refers to node 0"),
    ("graph", {"nodes": [{"kind": "of_a_later_release"}]}, "node 0 of graph 0 is not a kernel"),
    ("graph_update", {"nodes": [{"node": 2}]}, "refers to node 2"),
    ("graph_update", {"nodes": [{"node": 0, "kernel_node": 9}]}, "refers to kernel_node 9"),
    ("graph_launch", {"graph": 1}, "refers to graph 1"),
    ("graph_launch", {"skipped": 1}, "counts 3 launches, but graph 0 has 2"),
    ("graph_launch", {"launches": 2 ** 32 - 1}, "more kernels than can be read"),
    ("graph_launch", {"n": "0xffffffffffffffff"}, '"n" is too large'),
    ("graph_launch", {"n": 1}, "two launches have the number 2"),
    ("graph_launch", {"snapshots": []}, "refers to snapshot 0"),
    ("graph_launch", {"type": "node_constants", "launch": 0}, "launch 0 is no node"),
])
def test_damaged_graph_records_are_refused(module_cudatap, small_graph, kind, change, message):
    document = json.loads(small_graph.path.read_text())
    first_of(document, kind).update(change)
    result = module_cudatap.run("show", "-", input=json.dumps(document))
    assert result.exit_code == 2 and message in result.stderr, result.stderr


@pytest.fixture(scope="module")
def small_graph(module_cudatap):
    return module_cudatap.record(PROGRAM, "constants", "host")
