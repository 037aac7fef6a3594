"""diff lets leftovers pass for a reason, and finds every change that lies beside one."""

import json
import re

import pytest

import harness

FOLDER = harness.PROGRAMS / "noise"


def record(cudatap, *steps, image="words.cubin", options=()):
    return cudatap.record(FOLDER / "words", "steps", FOLDER / image, *steps, options=options)


def ignored(comparison):
    return {reason: count for reason, count in comparison["totals"]["ignored"].items() if count}


def changes(comparison):
    return [change for group in comparison["differences"] for change in group["changes"]]


def test_host_memory_is_found_after_the_main_thread_has_exited(cudatap):
    run = cudatap.record("crashes", "late_worker").run
    assert run.all("host_memory")[0].ranges
    assert "late_worker" in str(run.all("process"))


def test_the_run_has_the_host_memory_and_not_the_devices(cudatap):
    recorded = record(cudatap, "both 0 0")
    records = recorded.run.all("host_memory")
    ranges = [range(int(start, 16), int(end, 16)) for each in records for start, end in each.ranges]
    assert {each.canary >> 8 for each in records} == {recorded.told["canary"]}
    for name in ("data", "heap", "stack", "code"):
        assert any(recorded.told[name] in each for each in ranges), name
    if harness.ON_GPU:  # The stand-in's device memory is the host's
        assert not any(recorded.told["x"] in each for each in ranges)


@pytest.mark.parametrize("first, second, reason, note", [
    ("first_only 1 2", "first_only 1 3", "unread", "the kernel's code never reads it"),
    ("first_only 1 x", "first_only 1 0", "unread", "the kernel's code never reads it"),
    ("flagged 0x1100 7", "flagged 0x2200 7", "unread", "the kernel's code never reads it"),
    ("flagged x:01 7", "flagged y+512:01 7", "unread", "the kernel's code never reads it"),
    ("both 1 canary", "both 1 canary", "canary", "the stack canary"),
    ("index_bytes canary:2a01", "index_bytes canary:2a01", "canary", "the stack canary"),
    ("by_address 0 canary", "by_address 0 canary", "canary", "the stack canary"),
    ("both 1 data", "both 1 heap", "host_address", "a host address"),
    ("both 1 stack", "both 1 code", "host_address", "a host address"),
    ("index_words 1 data+3", "index_words 1 stack", "host_address", "a host address"),
    ("index_ints 1 data", "index_ints 1 data+64", "host_address", "a host address"),
])
def test_a_leftover_is_counted_and_strict_shows_it(cudatap, first, second, reason, note):
    runs = record(cudatap, first), record(cudatap, second)
    quiet = cudatap.diff_json(*runs)
    assert (quiet["verdict"], ignored(quiet)) == ("same", {reason: 1})
    strict = cudatap.diff_json(*runs, "--strict")
    assert (strict["verdict"], ignored(strict)) == ("different", {})
    assert {change["note"] for change in changes(strict)} == {f"ignored without --strict: {note}"}


@pytest.mark.parametrize("first, second, names", [
    ("flagged stack:00 7", "flagged data:01 7", ["argument 0+0x0"]),
    ("flagged canary:00 7", "flagged canary:08 7", ["argument 0+0x0"]),
    ("flagged x:00 7", "flagged x:01 7", ["argument 0+0x0"]),
    ("rate data:3f800000 7", "rate data:3f000000 7", ["argument 0+0x0"]),
    ("index_bytes data:00", "index_bytes data:08", ["argument 0+0x0"]),
    ("index_bytes canary:0100", "index_bytes canary:0200", ["argument 0+0x0"]),
    ("index_ints 0 data+4", "index_ints 0 data+5", ["argument 0+0x8"]),
    ("by_address 0 0 0 1", "by_address 0 0 0 2", ["argument 0+0x18"]),
    ("both 1 x", "both 1 heap", ["argument 1"]),
    ("index_words 1 x", "index_words 1 canary", ["argument 0+0x8"]),
])
def test_a_change_beside_a_leftover_is_found(cudatap, first, second, names):
    found = changes(cudatap.diff_json(record(cudatap, first), record(cudatap, second)))
    assert [change["name"] for change in found] == names


def test_null_against_a_host_address_differs(cudatap):
    comparison = cudatap.diff_json(record(cudatap, "both 1 0"), record(cudatap, "both 1 stack"))
    assert comparison["verdict"] == "different"


def test_a_flag_is_shown_without_its_stale_padding(cudatap):
    change, = changes(cudatap.diff_json(record(cudatap, "flagged 0x778800 7"),
                                        record(cudatap, "flagged 0x99aa01 7")))
    assert [re.match(r"0x\w+", change[side])[0] for side in "ab"] == ["0x00", "0x01"]


@pytest.mark.parametrize("place", ["data", "stack", "code"])
def test_the_same_place_passes_among_bytes_where_memory_moved(cudatap, place):
    runs = [record(cudatap, f"index_bytes 1 {place}", options=["--keep-aslr"]) for _ in "ab"]
    if runs[0].told[place] == runs[1].told[place]:
        pytest.skip("needs address randomisation")
    comparison = cudatap.diff_json(*runs)
    assert (comparison["verdict"], ignored(comparison)) == ("same", {"host_address": 1})


def test_a_byte_counts_if_either_build_reads_it(cudatap):
    first, second = record(cudatap, "first_only 1 2"), record(cudatap, "both 1 3")
    second.path.write_text(second.path.read_text().replace('"both"', '"first_only"'))
    for runs in ((first, second), (second, first)):
        assert [change["name"] for change in changes(cudatap.diff_json(*runs))] == [
            "argument 1+0x0"]


def test_a_constant_differs_at_the_launch_that_reads_it(cudatap):
    runs = [record(cudatap, f"set spare {value}", "read_used 0", "read_spare", "read_used &used")
            for value in (5, 6)]
    comparison = cudatap.diff_json(*runs)
    # The last may read any constant through its argument.
    assert [group["a"] for group in comparison["differences"]] == [1, 2]
    assert ignored(comparison) == {"unread": 1}


def test_unread_words_do_not_steer_the_alignment(cudatap):
    first = record(cudatap, *(f"first_only {number} {number}" for number in (1, 2, 3)))
    second = record(cudatap, *(f"first_only {number} {number + 1}" for number in range(4)))
    extra, = cudatap.diff_json(first, second)["differences"]
    assert (extra["a"], extra["b"], extra["count"]) == (None, 0, 1)


def test_a_stale_pointer_pairs_no_buffers(cudatap):
    runs = [record(cudatap, f"first_only 0 {stale}", "both x y") for stale in "xy"]
    for run, size in zip(runs, (8192, 12288)):  # So that only their first use can pair them
        run.path.write_text(run.path.read_text().replace('"size":4096', f'"size":{size}'))
    assert cudatap.diff_json(*runs)["verdict"] == "same"


def test_an_offset_says_that_it_is_into_the_enclosing_allocation(cudatap):
    change, = changes(cudatap.diff_json(record(cudatap, "both x+512 0"),
                                        record(cudatap, "both x+1024 0")))
    assert "enclosing allocation" in change["note"]


def test_another_folder_and_line_tables_are_no_change(cudatap):
    names, runs = set(), []
    for image in ("words.cubin", "rebuilt.cubin"):
        name = re.search(rb"\0(_Z9anonymous\w+)\0", (FOLDER / image).read_bytes())[1].decode()
        names.add(name)
        runs.append(record(cudatap, f"{name} 1", "read_used 2", image=image))
    assert len(names) == 2 and b".debug_line" in (FOLDER / "rebuilt.cubin").read_bytes()
    comparison = cudatap.diff_json(*runs, "--strict")
    assert (comparison["verdict"], comparison["code_changes"], comparison["notes"]) == (
        "same", [], [])


@pytest.mark.parametrize("kind, fields, message", [
    ("host_memory", {"process": 9}, "process 9"),
    ("host_memory", {"ranges": [["0x2000", "0x1000"]]}, "ends before it starts"),
    ("host_memory", {"ranges": [["0x2000"]]}, "not a start and an end"),
    ("kernel", {"direct": [[8, 4, 4], [0, 4, 4]]}, "out of order"),
    ("kernel", {"direct": [[0, 4, 0]]}, "a read of no bytes"),
    ("kernel", {"direct": [[4294967295, 2, 1]]}, "more than a GPU has"),
])
def test_damage_is_named(cudatap, kind, fields, message):
    recorded = record(cudatap, "both 0 0")
    raw = recorded.run.all(kind)[0].raw
    (raw["banks"]["parameter_reads"] if kind == "kernel" else raw).update(fields)
    recorded.path.write_text(json.dumps(recorded.run.document))
    result = cudatap.diff(recorded, recorded)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
