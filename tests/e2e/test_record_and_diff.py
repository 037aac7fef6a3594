"""From program to verdict: what the recorder writes is what `show` and `diff` need."""

import json
import struct

import pytest

SAME, DIFFERENT = 0, 1


def differences(cudatap, first, second):
    result = cudatap.diff(first, second, "--json")
    assert result.exit_code == DIFFERENT, result.stdout + result.stderr
    return json.loads(result.stdout)["differences"]


def assert_same(cudatap, first, second):
    result = cudatap.diff(first, second)
    assert result.exit_code == SAME, result.stdout + result.stderr


@pytest.fixture(scope="module")
def ten_and_fifteen(module_cudatap):
    return module_cudatap.record("scenarios", "add", 10, 15)


@pytest.fixture(scope="module")
def pointers(module_cudatap):
    return module_cudatap.record("scenarios", "pointers")


def test_show_gives_the_arguments(cudatap, ten_and_fifteen):
    launch, = cudatap.show_json(ten_and_fifteen)
    a, b, d = launch["arguments"]
    assert launch["kernel"].startswith("add")
    assert (a["type"], a["value"], b["value"]) == ("int", "10", "15")
    assert [pointer["offset"] for pointer in d["pointers"]] == [0]


@pytest.mark.parametrize("options", [[], ["--keep-aslr"]], ids=["default", "keep_aslr"])
def test_a_second_run_is_the_same(cudatap, ten_and_fifteen, options):
    assert_same(cudatap, ten_and_fifteen,
                cudatap.record("scenarios", "add", 10, 15, options=options))


def test_a_changed_argument_is_named(cudatap, ten_and_fifteen):
    result = cudatap.diff(ten_and_fifteen, cudatap.record("scenarios", "add", 10, 16))
    assert result.exit_code == DIFFERENT
    assert "argument 1" in result.stdout and "argument 0" not in result.stdout
    assert "15 -> 16" in " ".join(result.stdout.split())


def test_a_changed_constant_is_named(cudatap):
    first = cudatap.record("scenarios", "scale", 15)
    launch, = cudatap.show_json(first)
    scale, = [symbol for symbol in launch["constants"] if symbol["name"] == "scale"]
    assert scale["bytes"] == struct.pack("<i", 15).hex()
    assert_same(cudatap, first, cudatap.record("scenarios", "scale", 15, options=["--keep-aslr"]))
    difference, = differences(cudatap, first, cudatap.record("scenarios", "scale", 16))
    change, = difference["changes"]
    assert change["kind"] == "constant" and "scale" in change["name"]


def test_changed_code_counts_only_with_strict(cudatap, ten_and_fifteen):
    changed = cudatap.record("scenarios", "add", 10, 15, "changed.cubin")
    assert_same(cudatap, ten_and_fifteen, changed)
    assert cudatap.diff(ten_and_fifteen, changed, "--strict").exit_code == DIFFERENT


def test_each_pointer_reads_as_allocation_and_offset(cudatap, pointers):
    a, b = [each.id for each in pointers.run.all("allocation") if each.kind == "device"]
    counter, = [each.id for each in pointers.run.all("allocation") if each.name == "counter"]

    def places(variable):
        return [(each["at"], each["allocation"], each["offset"]) for each in variable["pointers"]]

    plain, in_struct, in_constant, to_symbol = cudatap.show_json(pointers)
    constants = {symbol["name"]: places(symbol) for symbol in in_constant["constants"]}
    assert [places(argument) for argument in plain["arguments"]] == [[(0, a, 0)], [(0, b, 0)]]
    assert places(in_struct["arguments"][5]) == [(8, b, 8)]
    assert (constants["target"], constants["counter_address"]) == ([(0, b, 16)], [(0, counter, 0)])
    assert places(to_symbol["arguments"][0]) == [(0, counter, 0)]


def test_pointers_into_every_kind_of_allocation_are_placed(cudatap):
    recorded = cudatap.record("scenarios", "allocations")
    assert [launch["arguments"][0]["pointers"] for launch in cudatap.show_json(recorded)] == [
        [{"at": 0, "allocation": allocation.id, "offset": 16}]
        for allocation in recorded.run.all("allocation") if allocation.kind != "symbol"]


def test_other_addresses_are_no_difference(cudatap, pointers):
    moved = cudatap.record("scenarios", "pointers", "moved", options=["--keep-aslr"])
    assert moved.told["a"] != pointers.told["a"]
    assert_same(cudatap, pointers, moved)


@pytest.mark.parametrize("change, launch", [
    ("offset", 0), ("aliased", 0), ("null", 0), ("in_struct", 1), ("in_constant", 2)])
def test_offsets_aliasing_and_null_are_differences(cudatap, pointers, change, launch):
    first, *_ = differences(cudatap, pointers, cudatap.record("scenarios", "pointers", change))
    assert (first["a"], first["b"]) == (launch, launch)


@pytest.mark.stand_in
def test_one_extra_launch_is_one_difference(cudatap):
    difference, = differences(cudatap, cudatap.record("scenarios", "loop", 20),
                              cudatap.record("scenarios", "loop", 20, 7))
    assert (difference["a"], difference["b"], difference["count"]) == (None, 7, 1)


@pytest.mark.stand_in
def test_the_order_of_threads_is_no_difference(cudatap):
    assert_same(cudatap, *(cudatap.record("scenarios", "threads_in_turn", who) for who in (0, 1)))


@pytest.mark.stand_in
@pytest.mark.parametrize("command", [
    "attributes 1", "parameter_shapes", "every_call", "legacy_calls", "rejected", "allocations",
    "threads 4 50", "fork_first", "system", "two_devices", "context_ends reset", "unload",
    "constants_per_instance", "scale 5 kernels.ptx", "capture 0"])
def test_two_runs_of_a_scenario_are_the_same(cudatap, command):
    runs = [cudatap.record("scenarios", *command.split(), options=options)
            for options in ([], ["--keep-aslr"])]
    assert_same(cudatap, *runs)


@pytest.mark.stand_in
def test_a_changed_attribute_is_a_difference(cudatap):
    runs = [cudatap.record("scenarios", "attributes", priority) for priority in (0, -1)]
    difference, = differences(cudatap, *runs)
    assert "priority" in difference["changes"][0]["name"].lower()


@pytest.mark.stand_in
@pytest.mark.parametrize("damage, cause", [
    ("missing", "No such file"), ("empty", "empty"), ("truncated", "truncated"),
    ("foreign", "not a"), ("newer", "version")])
def test_a_damaged_recording_is_trouble(cudatap, ten_and_fifteen, damage, cause):
    text = ten_and_fifteen.path.read_text()
    contents = {"empty": "", "truncated": text[:len(text) // 2], "foreign": '{"traceEvents": []}',
                "newer": json.dumps({**ten_and_fifteen.run.document, "version": 99})}
    if damage != "missing":
        (cudatap.directory / "bad.json").write_text(contents[damage])
    for result in (cudatap.run("show", "bad.json"), cudatap.diff(ten_and_fifteen, "bad.json")):
        assert result.exit_code == 2
        assert "bad.json" in result.stderr and cause in result.stderr
