"""--timeout and signals, on the stand-in driver."""

import json
import signal
import time
from pathlib import Path

import pytest

import crash_runs
import harness

pytestmark = pytest.mark.stand_in

TIMED_OUT = 124
# Longer than it takes for a launch to count as hung.
STANDSTILL_SECONDS = 1.5


def hang(cudatap, number, *arguments, options=("--timeout", "0")):
    process = cudatap.start_recording("crashes", "hang", *arguments, output="run.json",
                                      options=options)
    told = harness.read_until(process, "hanging=1").told
    process.send_signal(number)
    return told, cudatap.finish(process, path="run.json")


def unfinished(cudatap, recording):
    report = json.loads(cudatap.run("check", recording, "--json").stdout)
    return [(finding["launch"], finding["arguments"] is not None) for finding in report["findings"]
            if finding["kind"] in ("hang", "unfinished")]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_the_alarm_names_each_streams_launch_and_ends_the_children(cudatap):
    told, recording = hang(cudatap, signal.SIGALRM, "child")
    assert recording.exit_code == TIMED_OUT and "synchronise" not in recording.told
    assert unfinished(cudatap, recording) == [(1, True), (3, True)]
    assert "launch 1 of 4" in recording.stderr and "launch 3 of 4" in recording.stderr
    assert not is_alive(told["child"])


def test_a_signal_that_ends_the_program_names_them_too(cudatap):
    _, recording = hang(cudatap, signal.SIGTERM)
    assert recording.exit_code == 128 + signal.SIGTERM
    assert unfinished(cudatap, recording) == [(1, True), (3, True)]


def test_a_signal_is_no_clean_end_of_a_default_recording(cudatap):
    _, recording = hang(cudatap, signal.SIGTERM, options=())
    finding, = crash_runs.findings(cudatap, recording, "unfinished", exit_code=0)
    assert (finding.launch, finding.data.candidates) == (None, [0, 1, 2, 3])


def test_a_program_that_leaves_a_launch_behind_is_told_of(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "abandon", options=["--timeout", "0"],
                                  exit_code=0)
    assert unfinished(cudatap, recording) == [(0, True)]


def test_the_launch_of_a_process_that_is_gone_does_not_hang(cudatap):
    script = f"{harness.find_program('crashes')} abandon; echo left=1; sleep 60"
    process = cudatap.start_recording("/bin/sh", "-c", script, output="run.json",
                                      options=["--timeout", "0"])
    harness.read_until(process, "left=1")
    time.sleep(STANDSTILL_SECONDS)
    process.send_signal(signal.SIGALRM)
    report = crash_runs.check(cudatap, cudatap.finish(process, path="run.json"), exit_code=0)
    assert [finding["kind"] for finding in report["findings"]] == ["unfinished", "timeout"]


@pytest.mark.parametrize("scenario", ["hanging_worker", "hanging_reset"])
def test_a_process_that_is_on_its_way_out_can_still_hang(cudatap, scenario):
    process = cudatap.start_recording("crashes", scenario, output="run.json",
                                      options=["--timeout", "0"], env={"STAND_IN_END_WAITS": 1})
    harness.read_until(process, "hanging=1")
    time.sleep(STANDSTILL_SECONDS)
    process.send_signal(signal.SIGALRM)
    hang, = crash_runs.findings(cudatap, cudatap.finish(process, path="run.json"), "hang")
    assert (hang.launch, hang.certainty) == (0, "certain")


def test_a_hang_after_a_fault_is_told_apart_from_it(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "reset", "hang", options=["--timeout", "3"],
                                  exit_code=TIMED_OUT)
    findings = crash_runs.findings(cudatap, recording, "fault", "hang", "unfinished", "timeout")
    assert [(each.kind, each.launch) for each in findings] == [("fault", 0), ("hang", 1)]


def test_no_node_of_a_graph_is_named_at_a_guess(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "hanging_graph", options=["--timeout", "3"],
                                  exit_code=TIMED_OUT)
    finding, = crash_runs.findings(cudatap, recording, "hang")
    assert (finding.launch, finding.graph, finding.data.candidates) == (None, None, [0, 1])


def test_a_launch_that_stands_still_until_the_limit_is_a_hang(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "hang", options=["--timeout", "3"],
                                  exit_code=TIMED_OUT)
    hangs = crash_runs.findings(cudatap, recording, "hang")
    assert [(each.launch, each.certainty) for each in hangs] == [(1, "certain"), (3, "certain")]


def test_a_program_that_waits_on_the_host_blames_no_launch(cudatap):
    recording = crash_runs.record(cudatap, "sleep", "60", options=["--timeout", "0.1"],
                                  exit_code=TIMED_OUT)
    report = json.loads(cudatap.run("check", recording, "--json").stdout)
    assert [finding["kind"] for finding in report["findings"]] == ["timeout"]


def test_a_program_that_ends_in_time_is_clean(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "healthy", exit_code=0,
                                  options=["--timeout", "100", "--crash"])
    assert crash_runs.check(cudatap, recording, exit_code=0)["verdict"] == "clean"


@pytest.mark.parametrize("seconds", ["-1", "soon", "nan"])
def test_a_bad_limit_is_refused(cudatap, seconds):
    result = cudatap.run("run", "--timeout", seconds, "true")
    assert result.exit_code == 125 and "--timeout" in result.stderr
