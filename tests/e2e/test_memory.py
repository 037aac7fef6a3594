"""Allocations, frees, copies and memsets are recorded, so that every pointer can be placed."""

import pytest

PROGRAMS = pytest.mark.parametrize("program, default_stream", [
    ("scenarios", "legacy"), ("scenarios_per_thread", "per_thread")])


def own_allocations(run):
    return [allocation for allocation in run.all("allocation") if allocation.kind != "symbol"]


@PROGRAMS
def test_every_kind_of_allocation_and_its_free(cudatap, program, default_stream):
    recorded = cudatap.record(program, "allocations")
    told, run = recorded.told, recorded.run
    expected = [
        ("device", "device", 1000), ("pitched", "pitched", 3 * told["pitch"]),
        ("async", "async", 1001), ("pool", "async", 1002), ("managed", "managed", 1003),
        ("alloc_host", "pinned", 1004), ("host_alloc", "pinned", 1005),
        ("registered", "registered", 4096), ("reserved", "reserved", 2 * told["granule"])]
    allocations = own_allocations(run)
    assert [(each.device_address or each.address, each.kind, each.size) for each in allocations] \
        == [(told[name], kind, size) for name, kind, size in expected]
    assert allocations[1].pitch == told["pitch"]

    frees = run.all("free")
    assert [(free.allocation, free.address, free.result) for free in frees] == [
        (allocation, allocation.address, 0) for allocation in allocations]
    assert {record.stream.kind for record in allocations[2:4] + frees[2:4]} == {default_stream}
    for life in zip(allocations, run.launches, frees, strict=True):
        assert list(life) == sorted(life, key=run.records.index)
    for kind in ("map", "unmap"):
        assert [(record.address, record.size) for record in run.all(kind)] == [
            (told["reserved"] + told["granule"], told["granule"])]


def test_allocations_of_graphs(cudatap):
    recorded = cudatap.record("scenarios", "graph_allocations")
    assert [(each.kind, each.address, each.size) for each in own_allocations(recorded.run)] == [
        ("graph", recorded.told["node"], 2000), ("graph", recorded.told["captured"], 2001)]


@pytest.mark.stand_in
def test_memory_of_another_process(cudatap):
    recorded = cudatap.record("scenarios", "imported_memory")
    imported, = recorded.run.all("allocation")
    assert (imported.kind, imported.address, imported.size) == (
        "imported", recorded.told["address"], 1 << 20)
    assert [free.allocation for free in recorded.run.all("free")] == [imported]


def test_calls_that_fail(cudatap):
    recorded = cudatap.record("scenarios", "failed_memory_calls")
    told, run = recorded.told, recorded.run
    assert told["too_large"] and told["inner_free"] and told["null_copy"]
    assert [allocation.address for allocation in own_allocations(run)] == [told["address"]]
    assert [(free.address, free.result) for free in run.all("free")] == [
        (told["address"] + 8, told["inner_free"])]
    assert [copy.result for copy in run.all("copy")] == [told["null_copy"]]


@PROGRAMS
def test_copies(cudatap, program, default_stream):
    recorded = cudatap.record(program, "copies")
    a, b, host, array = (recorded.told[name] for name in ("a", "b", "host", "array"))

    def side(place):
        return (place.memory, place.address) + ((place.pitch,) if place.pitch else ())

    flat = (("device", a + 2 * 512 + 4, 512), ("host", host, 64), 3, None)
    solid = (("device", b, 512), ("device", a + 4 * 512, 512), 3, 2)
    copies = recorded.run.all("copy")
    assert [copy.width for copy in copies] == list(range(1, 20))
    assert [(side(copy.to), side(copy.source), copy.height, copy.depth) for copy in copies] == [
        (("device", a + 8), ("host", host), None, None),
        (("host", host), ("device", a), None, None),
        (("device", b), ("device", a), None, None),
        (("unified", b), ("unified", host), None, None),
        (("device", b), ("device", a), None, None),
        (("device", a), ("host", host), None, None),
        (("host", host), ("device", b), None, None),
        (("device", b), ("device", a), None, None),
        (("unified", a), ("unified", b), None, None),
        flat, flat, flat, solid, solid,
        (("unified", b), ("unified", a), None, None),
        (("unified", b + 64), ("unified", a + 128), None, None),
        (("unified", b, 64), ("unified", a, 32), 3, 2),
        (("array", array), ("host", host), None, None),
        (("device", b), ("array", array), None, None)]

    on_created_stream = {6, 7, 8, 12, 14, 15, 16, 17}
    for copy in copies:
        assert copy.stream.kind == (
            "created" if copy.width in on_created_stream else default_stream), copy
        assert copy.raw.get("async", False) == (copy.width in on_created_stream | {9}), copy
        assert copy.result == 0


@PROGRAMS
def test_memsets(cudatap, program, default_stream):
    recorded = cudatap.record(program, "memsets")
    memsets = recorded.run.all("memset")
    assert [memset.value for memset in memsets] == list(range(1, 13))
    assert [(memset.element_size, memset.height, memset.pitch, memset.raw.get("async", False),
             memset.stream.kind) for memset in memsets] == [
        (size, *shape, *order) for order in [(False, default_stream), (True, "created")]
        for shape in [(None, None), (3, 512)] for size in (1, 2, 4)]
    assert {(memset.address, memset.width, memset.result) for memset in memsets} == {
        (recorded.told["a"], 10, 0)}


def test_a_device_variable_is_an_allocation_before_a_launch_points_to_it(cudatap):
    recorded = cudatap.record("scenarios", "pointers")
    counter, = [each for each in recorded.run.all("allocation") if each.name == "counter"]
    assert (counter.kind, counter.address, counter.size) == ("symbol", recorded.told["counter"], 4)
    assert recorded.run.records.index(counter) < recorded.run.records.index(recorded.launches[-1])
