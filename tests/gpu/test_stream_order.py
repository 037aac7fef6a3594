"""`check` finds what nothing orders, and is silent on the twins and on what only looks alike."""

import sys
from pathlib import Path

import pytest

import packages
from marked_lines import place_of
from ordered_calls import verdict
from probing import build

pytestmark = pytest.mark.gpu

VERDICTS = Path(__file__).parent / "programs/verdicts"
FRAMEWORKS = Path(__file__).parent / "frameworks"


def streams():
    return build("../verdicts/streams.cu", "-g")


def only_finding(cudatap, program, scenario):
    """That of the faulty scenario, and check's text, once the twin has been found clean."""
    twin = verdict(cudatap, cudatap.record(program, scenario + "-healthy", output="healthy.json"))
    assert (twin["findings"], twin["unchecked"]) == ([], [])
    recording = cudatap.record(program, scenario, output="faulty.json", options=["--stacks"])
    finding, = verdict(cudatap, recording)["findings"]
    assert finding["certainty"] == "suspicion"
    return finding, cudatap.run("check", recording).stdout


@pytest.mark.parametrize("scenario, kind, marks", [
    ("shared-constant", "unordered-constant", ["apply", "upload"]),
    ("overwritten", "unordered-buffer", ["fill", "download"]),
    ("early-free", "unordered-lifetime", ["fill-scratch", "free"]),
    ("escaped", "escaped-launch", ["escape", "capture"]),
])
def test_both_calls_are_named(cudatap, scenario, kind, marks):
    finding, text = only_finding(cudatap, streams(), scenario)
    assert finding["kind"] == kind
    for mark in marks:
        assert place_of(VERDICTS / "streams.cu", mark) in text


def test_a_table_of_a_header_is_uploaded_in_another_file(cudatap):
    program = build("../verdicts/header_table.cu", "-g", str(VERDICTS / "header_table_upload.cu"))
    finding, text = only_finding(cudatap, program, "header-table")
    assert (finding["kind"], finding["symbol"]) == ("unwritten-constant", "table")
    assert place_of(VERDICTS / "header_table.cu", "look-up") in text
    assert place_of(VERDICTS / "header_table_upload.cu", "upload") in text


@pytest.mark.parametrize("pattern", ["chunks", "offsets", "readers", "two-tables", "flag"])
def test_what_only_looks_like_a_race(cudatap, pattern):
    assert verdict(cudatap, cudatap.record(streams(), pattern + "-healthy"))["findings"] == []


def test_the_calls_that_count_as_waits_do_wait(cudatap):
    told = cudatap.native(streams(), "what-waits").told
    assert {name for name, waited in told.items() if waited} >= {
        "default_stream_wait", "small_from_pinned", "to_pinned", "async_to_pageable",
        "pinned_memset", "free"}
    assert (told["on_device"], told["memset"]) == (0, 0)


@pytest.mark.parametrize("package", ["torch", "cupy"])
def test_a_framework_on_several_streams(cudatap, package):
    packages.require(package)
    recording = cudatap.record(sys.executable, FRAMEWORKS / f"{package}_streams.py")
    assert len({launch.stream.id for launch in recording.launches}) >= 3
    assert verdict(cudatap, recording)["findings"] == []


@pytest.mark.parametrize("mistake", ["no_wait", "no_record_stream"])
def test_a_prefetcher_with_a_mistake(cudatap, mistake):
    packages.require("torch")
    script = FRAMEWORKS / "torch_streams.py"
    recording = cudatap.record(sys.executable, script, mistake, options=["--stacks"])
    assert {each["kind"] for each in verdict(cudatap, recording)["findings"]} == {
        "unordered-buffer"}
    assert place_of(script, "upload") in cudatap.run("check", recording).stdout
