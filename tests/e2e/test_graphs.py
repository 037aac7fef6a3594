"""Capture is marked and left alone, and a run that launches a graph says what it lacks."""

import pytest


@pytest.mark.parametrize("options", [[], ["--verify", "--timing"]], ids=["default", "cupti"])
def test_captured_work_is_marked_and_the_graph_is_untouched(cudatap, options):
    recorded = cudatap.record("scenarios", "capture", 0, options=options)
    run = recorded.run
    assert recorded.told == {"nodes": 4, "sum": 7}
    assert [(launch.name, launch.n, launch.constants) for launch in run.captured] == [
        ("read_scale", None, None), ("_Z3addiiPi", None, None)]
    assert run.captured[1].arguments("iiQ")[:2] == (1, 2)
    assert [memset.captured for memset in run.all("memset")] == [True]
    assert [copy.captured for copy in run.all("copy")] == [True, None]

    beside_the_capture, after_it = run.launches
    assert (beside_the_capture.n, beside_the_capture.constant("scale", "i")) == (0, 3)
    assert (after_it.n, after_it.arguments("iiQ")[:2]) == (1, (3, 4))
    assert run.gaps == []


def test_a_launched_graph_is_a_gap(cudatap):
    recorded = cudatap.record("scenarios", "capture", 2, options=["--verify"])
    run = recorded.run
    assert recorded.told["from_graph"] == 70
    assert [(launch.stream, launch.result) for launch in run.all("graph_launch")] == [
        (run.captured[0].stream, 0)] * 2
    assert run.gaps == ["graph"]
    assert "graph" in recorded.stderr
    assert (run.end.verify.kernels, run.end.verify.missing) == (2, 0)
    assert cudatap.diff(recorded, recorded).exit_code == 2
