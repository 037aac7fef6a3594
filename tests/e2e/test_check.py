"""`check` on programs that make one mistake each, and on their healthy twins."""

import json
import signal

import pytest

MISTAKES = "mistake_scenarios"


def check(cudatap, recording, *options):
    result = cudatap.run("check", recording, "--json", *options)
    assert result.stdout, result.stderr
    return result.exit_code, json.loads(result.stdout)["findings"]


def suspicion(cudatap, *scenario, options=()):
    """The one finding of a scenario whose twin has none."""
    twin = cudatap.record(MISTAKES, *scenario, "healthy")
    assert check(cudatap, twin, "--strict") == (0, [])
    assert "cudatap check" not in twin.stderr
    recording = cudatap.record(MISTAKES, *scenario, output="bad.json", options=options)
    assert recording.stderr.endswith("1 suspicion; see: cudatap check bad.json\n")
    exit_code, (finding,) = check(cudatap, recording)
    assert (exit_code, finding["certainty"]) == (0, "suspicion")
    assert check(cudatap, recording, "--strict")[0] == 1
    return finding


def roles(finding):
    return [related["role"] for related in finding["related"]]


def test_each_rejected_launch_has_its_cause(cudatap):
    recording = cudatap.record("scenarios", "rejected", output="a b.json")
    assert recording.stderr.endswith(" certain findings; see: cudatap check 'a b.json'\n")
    exit_code, findings = check(cudatap, recording)
    assert exit_code == 1
    assert {finding["certainty"] for finding in findings} == {"certain"}
    causes = [(finding["launch"], finding["summary"].split(": ", 1)[-1]) for finding in findings]
    assert causes[:3] == [
        (0, "block.x is 2,048, and the limit is 1,024"),
        (1, "grid.y is 70,000, and the limit is 65,535"),
        (2, "grid.y is 0, and must be at least 1")]
    assert (findings[3]["data"]["limit"], findings[3]["data"]["value"]) == ("shared", 1 << 20)
    assert "does not know the kernel's handle" in findings[4]["summary"]
    slots = [finding for finding in findings if finding["kind"] == "unreadable-argument"]
    assert [(finding["launch"], finding["argument"]) for finding in slots] == [(6, 0), (7, 1)]
    assert slots[1]["arguments"][1]["unreadable"]
    assert findings[-1]["launch"] == 8 and "too long" in findings[-1]["next_step"]


@pytest.mark.stand_in
def test_limits_are_asked_for_only_after_a_rejection(cudatap):
    assert "cuFuncGetAttribute" in cudatap.added_driver_calls("scenarios", "rejected")
    few, many = (cudatap.added_driver_calls("scenarios", "loop", count) for count in (2, 50))
    assert "cuFuncGetAttribute" not in many
    assert few["cuDeviceGetAttribute"] == many["cuDeviceGetAttribute"]


def test_a_launch_with_no_context(cudatap):
    exit_code, (finding,) = check(cudatap, cudatap.record("scenarios", "no_context"))
    assert exit_code == 1 and "no current context" in finding["summary"]


def test_a_launch_that_a_capture_rejects_has_no_number(cudatap):
    exit_code, (finding,) = check(cudatap, cudatap.record(MISTAKES, "rejected_in_capture"))
    assert (exit_code, finding["launch"], finding["kernel"]) == (1, None, "nothing")
    assert finding["data"] == {"result": 1, "limit": "grid.z", "value": 70000, "allowed": 65535}


@pytest.mark.parametrize("size, where", [(4, "before"), (6, "within")])
def test_a_short_packed_buffer(cudatap, size, where):
    exit_code, (finding,) = check(cudatap, cudatap.record("scenarios", "short_buffer", size))
    assert (exit_code, finding["kind"]) == (1, "unreadable-argument")
    assert f"have {size} of 8 bytes, and end {where} argument 1" in finding["summary"]


def test_a_slot_that_crashes_the_driver_is_one_finding(cudatap):
    recording = cudatap.record("scenarios", "unreadable_slot", "never_mapped", exit_code=None)
    assert recording.exit_code in (128 + signal.SIGSEGV, 1, 66), "the last two are sanitizers'"
    exit_code, (finding,) = check(cudatap, recording)
    assert (exit_code, finding["launch"], finding["argument"]) == (1, 1, 1)


@pytest.mark.stand_in
@pytest.mark.parametrize("where, memory, words", [
    ("stack", "stack", "the host stack"), ("thread_stack", "stack", "the host stack"),
    ("heap", "heap", "the host heap"), ("static", "static_data", "the host's static data")])
def test_a_host_pointer_says_where_it_points(cudatap, where, memory, words):
    finding = suspicion(cudatap, "host", where)
    assert (finding["kind"], finding["launch"], finding["argument"]) == ("host-pointer", 0, 1)
    assert (finding["data"]["memory"], finding["repeats"]) == (memory, 2)
    assert words in finding["summary"]


@pytest.mark.stand_in
def test_a_host_pointer_is_legal_where_the_device_reaches_pageable_memory(cudatap):
    recording = cudatap.record(MISTAKES, "host", "stack", env={"STAND_IN_PAGEABLE": 1})
    assert check(cudatap, recording) == (0, [])


@pytest.mark.stand_in
def test_a_host_pointer_in_a_struct_with_and_without_its_type(cudatap):
    finding = suspicion(cudatap, "host_in_struct")
    assert (finding["argument"], finding["offset"], finding["field"]) == (5, 8, None)
    signature = ("struct Settings { int steps; float dt; int* output; }; "
                 "mixed(char a, double b, short c, float d, unsigned long long e, Settings f)")
    _, (finding,) = check(cudatap, "bad.json", "--signature", signature)
    assert finding["field"] == "f.output"


def test_freed_memory_says_where_it_was_freed(cudatap):
    finding = suspicion(cudatap, "freed", options=["--stacks"])
    assert (finding["kind"], finding["launch"], finding["argument"]) == ("freed-pointer", 1, 0)
    assert finding["data"]["allocation_offset"] == 8
    assert roles(finding) == ["allocated", "freed"]
    assert all(related["call_site"] for related in finding["related"])


@pytest.mark.stand_in
def test_a_constant_counts_only_where_the_kernel_reads_it(cudatap):
    finding = suspicion(cudatap, "freed_constant")
    assert (finding["launch"], finding["symbol"], finding["repeats"]) == (2, "target", 0)


def test_a_freed_tensor_is_told_from_the_end_of_its_neighbour(cudatap):
    assert "a tensor that was freed" in suspicion(cudatap, "freed_tensor")["summary"]


def test_a_node_keeps_a_tensor_that_was_freed_and_reused(cudatap):
    finding = suspicion(cudatap, "graph_input")
    assert (finding["kind"], finding["launch"], finding["repeats"]) == ("graph-freed-pointer", 3, 1)
    assert (finding["graph"]["id"], finding["graph"]["node"], finding["argument"]) == (0, 1, 1)
    assert roles(finding) == ["allocated", "captured", "freed", "reused", "replayed"]
    assert "launch 3 of 6, pointers, node 1 of graph 0\n" in cudatap.run("check", "bad.json").stdout


@pytest.mark.parametrize("mistake, kind", [
    ("unmapped", "unmapped-pointer"), ("no_access", "no-access-pointer"),
    ("unmapped_since", "unmapped-pointer")])
def test_a_reserved_range(cudatap, mistake, kind):
    finding = suspicion(cudatap, "reserved", mistake)
    assert (finding["kind"], finding["argument"]) == (kind, 1)


@pytest.mark.stand_in
@pytest.mark.parametrize("mistake", ["never_enabled", "disabled"])
def test_memory_of_another_device(cudatap, mistake):
    finding = suspicion(cudatap, "other_device", mistake)
    assert (finding["kind"], finding["argument"]) == ("other-device-pointer", 1)
    assert (finding["data"]["device"], finding["data"]["memory_device"]) == (0, 1)
