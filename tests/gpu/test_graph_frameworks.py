"""PyTorch's and XLA's graphs are recorded whole, and compare with the same eager work."""

import json
import sys
from pathlib import Path

import pytest

import packages

pytestmark = pytest.mark.gpu

SCRIPTS = Path(__file__).parent / "frameworks"


def record_side_by_side(cudatap, script, **runs):
    """Each of `runs` is the script's argument, and then cudatap's options."""
    started = {name: cudatap.start_recording(sys.executable, SCRIPTS / script, how,
                                             output=f"{name}.json", options=options)
               for name, (how, *options) in runs.items()}
    results = {name: cudatap.finish(process, path=f"{name}.json")
               for name, process in started.items()}
    for name, result in results.items():
        assert result.exit_code == 0, f"{name}: {result.stderr}"
    return results


def check_counted_and_timed(run):
    assert any(launch.replay for launch in run.launches)
    assert run.gaps == []
    assert run.end.verify.raw == {"kernels": len(run.launches), "missing": 0, "finished": True}
    assert len(run.all("timing")) == len(run.launches)


@pytest.fixture(scope="module")
def torch_runs(module_cudatap):
    packages.require("torch")
    return record_side_by_side(
        module_cudatap, "torch_graph.py", eager=("eager",), graph=("graph", "--verify", "--timing"),
        scheduled=("scheduled",), stale=("stale",), eager_hashed=("eager", "--hash"),
        graph_hashed=("graph", "--hash"))


def test_a_pytorch_graph_computes_the_same_whole_and_stepped(torch_runs):
    assert torch_runs["graph"].stdout == torch_runs["graph_hashed"].stdout == (
        torch_runs["eager"].stdout)
    check_counted_and_timed(torch_runs["graph"].run)
    assert [replay.stepped for replay in torch_runs["graph_hashed"].run.all("graph_launch")] == (
        [True] * 4)


@pytest.mark.parametrize("suffix", ["", "_hashed"], ids=["default", "hash"])
def test_a_pytorch_graph_is_the_same_as_eager_steps(module_cudatap, torch_runs, suffix):
    result = module_cudatap.diff(torch_runs["eager" + suffix], torch_runs["graph" + suffix])
    assert result.exit_code == 0, result.stdout
    assert "ran in graphs in B" in result.stdout


def test_a_rate_that_a_replay_does_not_follow_is_found(module_cudatap, torch_runs):
    result = module_cudatap.diff(torch_runs["scheduled"], torch_runs["stale"], "--json")
    difference, = json.loads(result.stdout)["differences"]
    assert "multi_tensor_apply" in difference["kernel"]
    node, = module_cudatap.show_json(torch_runs["stale"], "--launch", difference["b"])
    assert (node["graph"]["replay"], difference["count"]) == (2, 2)


def test_xlas_graphs_are_recorded_through_their_updates(cudatap):
    packages.require("jax")
    runs = record_side_by_side(cudatap, "jax_graph.py", eager=("eager",),
                               stepped=("graph", "--hash"),
                               whole=("graph", "--verify", "--timing"))
    assert runs["whole"].stdout == runs["stepped"].stdout == runs["eager"].stdout
    check_counted_and_timed(runs["whole"].run)
    assert all(replay.stepped for replay in runs["stepped"].run.all("graph_launch"))
    assert len(runs["whole"].run.all("graph_update")) > 1
    assert not runs["eager"].run.all("graph_launch")
    result = cudatap.diff(runs["eager"], runs["whole"])
    assert result.exit_code == 0, result.stdout
