"""The verdicts, reports and suppressions of `check`, on runs that a real GPU made."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest

import harness

RECORDINGS = harness.ROOT / "tests/recordings"
WORKSPACE = RECORDINGS / "graph-workspace.json"
CLEAN = RECORDINGS / "lambda-with-copy.json"
WITH_GAP = RECORDINGS / "graph.json"


def edited(cudatap, path, change, name="edited.json"):
    """A copy of a run, on whose records and whole document `change` has been called."""
    document = json.loads(path.read_text())
    change(document["records"], document)
    (cudatap.directory / name).write_text(json.dumps(document))
    return name


def of_type(records, kind):
    return [record for record in records if record["type"] == kind]


def with_result(cudatap, result, name="edited.json"):
    return edited(cudatap, CLEAN, lambda records, _: of_type(records, "launch")[0].update(
        result=result), name)


def reports(cudatap, *arguments):
    result = cudatap.run("check", *arguments, "--junit", "out.xml", "--sarif", "out.sarif")
    suite, = ElementTree.parse(cudatap.directory / "out.xml").getroot()
    log, = json.loads((cudatap.directory / "out.sarif").read_text())["runs"]
    return result, suite, log


def test_healthy_frameworks_are_clean(cudatap):
    """torch-attention has cuBLAS kernels that take the host addresses of alpha and beta."""
    paths = [path for name in ("torch", "cupy", "jax") for path in RECORDINGS.glob(name + "*.json")]
    result = cudatap.run("check", "--strict", "--json", *paths)
    assert (result.exit_code, json.loads(result.stdout)["findings"]) == (0, [])
    assert len(json.loads(result.stdout)["runs"]) == len(paths) > 6


def test_the_manual_shows_what_check_prints(cudatap):
    manual = (harness.ROOT / "docs/check.md").read_text()
    example, = re.findall(r"^\$ cudatap check graph-workspace.json\n(.*?)```", manual, re.M | re.S)
    assert cudatap.run("check", WORKSPACE).stdout == example


@pytest.mark.parametrize("path, exit_code, start", [
    (CLEAN, 0, "clean: 1 launch\n"),
    (WITH_GAP, 2, "cannot tell: "),
    (RECORDINGS / "measured-banks.json", 0, "no finding in what could be checked of 17 launches\n"
                                            "not checked: 17 launches that --launch-skip"),
], ids=["clean", "gap", "filter"])
def test_only_a_run_that_was_seen_whole_is_clean(cudatap, path, exit_code, start):
    result = cudatap.run("check", path)
    assert (result.exit_code, result.stdout[:len(start)]) == (exit_code, start)


def test_a_run_that_does_not_tell_of_host_memory_is_not_called_clean(cudatap):
    def forget(records, _):
        records[:] = [record for record in records if record["type"] != "host_memory"]

    result = cudatap.run("check", edited(cudatap, CLEAN, forget))
    assert (result.exit_code, "not checked: pointers to host memory" in result.stdout) == (0, True)


def test_a_run_with_no_launch_has_no_verdict(cudatap):
    def empty(records, document):
        records.remove(of_type(records, "launch")[0])
        document["end"].update(launches=0, launches_seen=0)

    result, suite, log = reports(cudatap, edited(cudatap, CLEAN, empty))
    assert (result.exit_code, result.stdout) == (2, "cannot tell: edited.json has no launches\n")
    assert suite.get("errors") == "1" and not log["invocations"][0]["executionSuccessful"]


@pytest.mark.parametrize("result, kinds", [
    (None, ["unreturned-launch"]), (700, []), (719, []), (209, ["rejected-launch"])])
def test_a_result_that_a_fault_left_is_no_rejection(cudatap, result, kinds):
    found = json.loads(cudatap.run("check", with_result(cudatap, result), "--json").stdout)
    assert [finding["kind"] for finding in found["findings"] if finding["kind"] != "fault"] == kinds


def test_stacks_are_suggested_once_and_only_where_they_would_help(cudatap):
    rejected = with_result(cudatap, 209)
    assert cudatap.run("check", rejected, rejected).stdout.count("--stacks") == 1
    assert "--stacks" not in cudatap.run("check", WORKSPACE, CLEAN).stdout


def test_the_worst_run_of_a_job_decides(cudatap):
    shutil.copy(CLEAN, cudatap.directory / "rank0.json")
    shutil.copy(WITH_GAP, cudatap.directory / "rank1.json")
    assert cudatap.run("check", "rank%r.json").exit_code == 2
    with_result(cudatap, 209, "rank2.json")
    result = cudatap.run("check", "rank%r.json", "--json")
    found = json.loads(result.stdout)
    assert [run["verdict"] for run in found["runs"]] == ["clean", "unknown", "faulty"]
    assert (result.exit_code, found["findings"][0]["run"]) == (1, "rank2.json")


@pytest.mark.parametrize("options, exit_code, failures", [([], 0, "0"), (["--strict"], 1, "2")])
def test_junit_and_sarif(cudatap, options, exit_code, failures):
    result, suite, log = reports(cudatap, WORKSPACE, *options)
    assert result.exit_code == exit_code
    assert (suite.get("tests"), suite.get("failures")) == ("2", failures)
    assert suite[0][0].text == result.stdout
    finding, = log["results"]
    rule = log["tool"]["driver"]["rules"][finding["ruleIndex"]]
    assert (finding["ruleId"], rule["id"]) == ("graph-freed-pointer",) * 2
    assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))
    assert (finding["level"], finding["occurrenceCount"]) == ("warning", 3)
    lines = {place["message"]["text"]: place["physicalLocation"]["region"]["startLine"]
             for place in finding["relatedLocations"]}
    assert f"pointers.cu:{lines['freed']}\n" in result.stdout
    place = finding["locations"][0]["physicalLocation"]
    assert re.fullmatch("file:///.*/pointers.cu", place["artifactLocation"]["uri"])


def test_the_programs_strings_stay_text(cudatap):
    name = "<b>&\x1b[2J{0}"

    def rename(records, _):
        of_type(records, "kernel")[0]["name"] = name
        for frame in of_type(records, "frame"):
            frame["file"] = f"{cudatap.directory}/my src/[a](b)#.cu"

    run = edited(cudatap, WORKSPACE, rename)
    result, suite, log = reports(cudatap, run)
    assert "\x1b" not in result.stdout
    assert "<b>&\\x1b[2J{0}" in suite[0][0].text
    message = log["results"][0]["message"]["text"]
    assert "{{0}}, node 0 of graph 0, called from \\[a\\](b)" in message
    assert log["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"] == {
        "uri": "my%20src/%5Ba%5D%28b%29%23.cu"}
    assert json.loads(cudatap.run("check", run, "--json").stdout)["findings"][0]["kernel"] == name


@pytest.mark.parametrize("rule, suppressed", [
    ("kernel twice", 1), ("kernel other", 0), ("argument 1", 1), ("argument 0", 0),
    ("argument 1+0x0 in twice", 1), ("constant table", 0), ("grid", 0), ("finding fault", 0),
    ("finding graph-freed-pointer in other", 0), ("finding graph-freed-pointer argument 0", 0),
    ("finding graph-freed-pointer", 1), ("finding graph-freed-pointer argument 1 in ^twice", 1)])
def test_an_ignore_file_serves_check_and_diff(cudatap, rule, suppressed):
    (cudatap.directory / "ci.ignore").write_text(rule)
    result = cudatap.run("check", WORKSPACE, "--strict", "--ignore", "ci.ignore", "--json")
    found = json.loads(result.stdout)
    assert (found["suppressed"], result.exit_code) == (suppressed, 1 - suppressed)
    assert (f"suppressed: 1 finding by ci.ignore:1: {rule}" in found["notes"]) == bool(suppressed)
    if rule.startswith("finding"):
        compared = cudatap.diff(CLEAN, CLEAN, "--ignore", "ci.ignore")
        assert (compared.exit_code, "ci.ignore" in compared.stdout) == (0, False)


@pytest.mark.parametrize("record, message", [
    ({"type": "device", "context": 9, "pageable_memory_access": True}, "context 9"),
    ({"type": "limits", "thread": 0}, "names no launch"),
    ({"type": "host_region", "process": 0, "kind": "heap", "start": 2, "end": 1}, "ends before"),
    ({"type": "access", "thread": 0, "time": 0, "kind": "peer", "device": 0, "granted": True},
     '"peer" is missing')], ids=["device", "limits", "host_region", "access"])
def test_a_damaged_run_replaces_earlier_reports(cudatap, record, message):
    reports(cudatap, WORKSPACE)
    result, suite, log = reports(cudatap, edited(cudatap, CLEAN, lambda all, _: all.append(record)))
    assert (result.exit_code, result.stdout, message in result.stderr) == (2, "", True)
    assert (suite.get("errors"), log["results"]) == ("1", [])


def test_a_report_does_not_overwrite_the_run(cudatap):
    shutil.copy(CLEAN, cudatap.directory / "run.json")
    result = cudatap.run("check", "run.json", "--sarif", "run.json")
    assert (result.exit_code, "would overwrite" in result.stderr) == (2, True)
    assert (cudatap.directory / "run.json").read_text() == CLEAN.read_text()
