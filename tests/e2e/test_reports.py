"""What `diff` writes for CI, and its tolerance for floats."""

import json
import shutil
from xml.etree import ElementTree

import pytest

import harness

A = harness.ROOT / "examples/recordings/a.json"
B = harness.ROOT / "examples/recordings/b.json"
GRAPH = harness.ROOT / "tests/recordings/graph.json"


def reports(cudatap, first, second, *options):
    result = cudatap.diff(first, second, "--junit", "out.xml", "--markdown", "out.md", *options)
    suite, = ElementTree.parse(cudatap.directory / "out.xml").getroot()
    return result, suite, (cudatap.directory / "out.md").read_text()


@pytest.mark.parametrize("first, second, exit_code, element, counts, verdict", [
    (A, A, 0, "system-out", "00", "passed"),
    (A, B, 1, "failure", "10", "failed"),
    (GRAPH, GRAPH, 2, "error", "01", "no verdict"),
], ids=["same", "different", "cannot tell"])
def test_reports_hold_the_verdict_and_the_text(cudatap, first, second, exit_code, element, counts,
                                               verdict):
    result, suite, markdown = reports(cudatap, first, second)
    (body,), = suite
    assert (result.exit_code, suite.get("failures") + suite.get("errors")) == (exit_code, counts)
    assert (body.tag, body.text) == (element, result.stdout)
    assert markdown.startswith(f"### cudatap diff: {verdict}\n")
    assert markdown.endswith(result.stdout + "```\n")


def test_an_unreadable_run_replaces_an_earlier_report(cudatap):
    reports(cudatap, A, A)
    result, suite, markdown = reports(cudatap, A, "absent.json", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cannot read absent.json" in result.stderr
    assert "cannot read absent.json" in suite.find("testcase/error").get("message")
    assert "no verdict" in markdown


def test_names_from_the_program_stay_text(cudatap):
    name = "```\\n</failure>&\\\"\\u001b\\uffff"
    (cudatap.directory / "<b>").write_text(B.read_text().replace('"weights"', f'"{name}"'))
    _, suite, markdown = reports(cudatap, A, "<b>")
    assert suite.find("testcase").get("name").endswith(" against <b>")
    assert '```\\x0a</failure>&"\\x1b\\uffff' in suite.find("testcase/failure").text
    assert markdown.endswith("\n``````\n") and markdown.count("``````") == 2


def test_a_report_never_overwrites_a_run_and_its_failure_is_told(cudatap):
    run = shutil.copy(A, cudatap.directory)
    result = cudatap.diff(run, B, "--junit", "a.json")
    assert (result.exit_code, "would overwrite" in result.stderr) == (2, True)
    assert (cudatap.directory / "a.json").read_text() == A.read_text()
    result = cudatap.diff(A, A, "--markdown", "/dev/full")
    assert (result.exit_code, "cannot write /dev/full" in result.stderr) == (2, True)


# weights[2] is 6 in A and 8 in B, in six launches.
@pytest.mark.parametrize("options, exit_code", [
    (["--atol", "2"], 0), (["--atol", "1.99"], 1), (["--rtol", "0.34"], 0), (["--rtol", "0.3"], 1),
    (["--rtol", "0.25", "--atol", "5e-1"], 0), (["--atol", "2", "--strict"], 1),
])
def test_floats_may_differ_within_a_tolerance(cudatap, options, exit_code):
    result = cudatap.diff(A, B, "--json", *options)
    report = json.loads(result.stdout)
    assert (result.exit_code, report["totals"]["ignored"]["tolerance"]) == (
        exit_code, 6 * (1 - exit_code))
    assert ("ignored: 6 values that differ within the tolerance" in report["notes"]) == (
        exit_code == 0)


@pytest.mark.parametrize("text", ["-1", "nan", "inf", "1,5", "", "1e-3x"])
def test_a_tolerance_is_a_finite_number_that_is_not_negative(cudatap, text):
    result = cudatap.diff(A, B, f"--rtol={text}" if text else "--rtol", *([] if text else [text]))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--rtol" in result.stderr


def test_two_reports_cannot_share_a_file(cudatap):
    result = cudatap.diff(A, B, "--junit", "out", "--markdown", "out")
    assert (result.exit_code, "give each its own" in result.stderr) == (2, True)
