"""`check` finds rejected launches, unreadable slots and bad pointers, and is silent on their
twins."""

import json
import sys
from pathlib import Path

import pytest

import packages
from marked_lines import place_of
from probing import build

pytestmark = pytest.mark.gpu

HERE = Path(__file__).parent
FRAMEWORKS = HERE / "frameworks"
VERDICTS = HERE / "programs/verdicts"
LAMBDAS = "--extended-lambda"


def check(cudatap, recording):
    result = cudatap.run("check", recording, "--json")
    assert result.stdout, result.stderr
    return result.exit_code, json.loads(result.stdout)["findings"]


def play(cudatap, source, scenario, *options):
    """The recording of the faulty scenario, once its twin has been found clean."""
    program = build(f"../verdicts/{source}", *options)
    twin = cudatap.record(program, scenario + "-healthy", output="healthy.json")
    assert check(cudatap, twin) == (0, [])
    assert "cudatap check" not in twin.stderr
    return cudatap.record(program, scenario, output="faulty.json", options=["--stacks"],
                          exit_code=None)


def only(findings, kind):
    finding, = [finding for finding in findings if finding["kind"] == kind]
    return finding


@pytest.mark.parametrize("scenario, limit, value", [
    ("grid", "grid.y", 70000), ("empty", "grid.x", 0), ("threads", "threads", 4096),
    ("registers", "registers", None), ("bounds", "launch_bounds", 256),
    ("opt-in", "shared_opt_in", 56 << 10), ("shared", "shared", 528 << 10),
    ("cluster-grid", "cluster_grid", 7), ("cluster-size", "cluster_size", 16),
    ("cooperative", "cooperative_grid", 10000), ("captured", "grid.y", 70000)])
def test_a_rejected_launch_names_its_limit(cudatap, scenario, limit, value):
    recording = play(cudatap, "rejected.cu", scenario, "-g")
    exit_code, (finding,) = check(cudatap, recording)
    assert (exit_code, finding["kind"], finding["data"]["limit"]) == (1, "rejected-launch", limit)
    assert value in (None, finding["data"]["value"])
    assert f"{finding['data']['allowed']:,}" in finding["summary"]
    assert recording.stderr.endswith("cudatap check faulty.json\n")
    if scenario == "grid":
        assert finding["call_site"] == place_of(VERDICTS / "rejected.cu", "grid")
        assert finding["repeats"] == 2


@pytest.mark.parametrize("scenario, argument", [("short-array", 2), ("pointer-as-slot", 0)])
def test_the_first_unreadable_slot_is_named(cudatap, scenario, argument):
    exit_code, (finding,) = check(cudatap, play(cudatap, "slots.cu", scenario, "-g"))
    assert (exit_code, finding["kind"]) == (1, "unreadable-argument")
    assert finding["argument"] == argument


@pytest.mark.parametrize("scenario, options, memory", [
    ("this", "", "stack"), ("this", "-g", "stack"), ("this", "-G", "stack"), ("heap", "", "heap"),
    ("symbol", "", "static_data")])
def test_a_host_pointer_is_found(cudatap, scenario, options, memory):
    recording = play(cudatap, "pointers.cu", scenario, LAMBDAS, options)
    if recording.run.all("device")[0].pageable_memory_access:
        assert check(cudatap, recording) == (0, [])
        pytest.skip("this GPU can reach pageable memory, so the pointer is legal")
    exit_code, findings = check(cudatap, recording)
    finding = only(findings, "host-pointer")
    assert (finding["argument"], finding["data"]["memory"]) == (0, memory)
    assert finding["offset"] == (8 if scenario == "this" else 0)
    assert (exit_code, finding["certainty"]) == (1, "certain"), "the launch faulted"


@pytest.mark.parametrize("scenario, argument, symbol", [("freed", 1, None),
                                                        ("constant", None, "table")])
def test_a_freed_pointer_is_a_suspicion(cudatap, scenario, argument, symbol):
    exit_code, (finding,) = check(cudatap, play(cudatap, "pointers.cu", scenario, LAMBDAS, "-g"))
    assert (exit_code, finding["kind"]) == (0, "freed-pointer")
    assert (finding["argument"], finding["symbol"]) == (argument, symbol)


def call_sites(finding):
    return {related["role"]: related["call_site"] for related in finding["related"]}


def test_a_graph_keeps_a_workspace_that_was_freed_and_reused(cudatap):
    _, (finding,) = check(cudatap, play(cudatap, "pointers.cu", "workspace", LAMBDAS, "-g"))
    assert (finding["kind"], finding["argument"]) == ("graph-freed-pointer", 1)
    assert (finding["graph"]["node"], finding["graph"]["replay"], finding["repeats"]) == (0, 1, 2)
    assert call_sites(finding)["freed"] == place_of(VERDICTS / "pointers.cu", "workspace")
    assert "reused" in call_sites(finding)


@pytest.mark.parametrize("options", ["", "-g"])
def test_legal_pointers_give_no_finding(cudatap, options):
    program = build("../verdicts/pointers.cu", LAMBDAS, options)
    assert check(cudatap, cudatap.record(program, "legal-healthy")) == (0, [])


def test_a_pytorch_graph_keeps_a_freed_tensor(cudatap):
    packages.require("torch")
    script = FRAMEWORKS / "torch_freed.py"
    started = [cudatap.start_recording(sys.executable, script, how, output=f"{how}.json",
                                       options=["--stacks"]) for how in ("healthy", "faulty")]
    assert [cudatap.finish(process).exit_code for process in started] == [0, 0]
    assert check(cudatap, "healthy.json") == (0, [])
    _, (finding,) = check(cudatap, "faulty.json")
    assert finding["kind"] == "graph-freed-pointer"
    assert call_sites(finding)["freed"] == place_of(script, "freed")
