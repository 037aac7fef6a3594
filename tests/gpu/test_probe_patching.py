"""Patched kernels compute what they did, and log each instruction that a thread runs."""

import collections

import pytest

import probing

pytestmark = pytest.mark.gpu

BUILDS = {"release": (), "debug": ("-G",), "linked": ("-rdc=true",)}
KERNELS = {"tiled", "diverging", "recursive", "crowded", "fullest", "framed", "growing", "piped",
           "fragments", "together"}
FIRST_BLOCK = "blockIdx.x == 0 && blockIdx.y == 0"
ONE_THREAD = f"threadIdx.x == 5 && threadIdx.y == 0 && {FIRST_BLOCK}"
# The next instruction need not follow these.
LEAVING = ("BRA", "BRX", "CALL", "RET", "EXIT", "WARPSYNC", "JMP")


def probe_shapes(cudatap, build, *options, kernel="."):
    program = probing.build("shapes.cu", *BUILDS[build])
    log = probing.probe(cudatap, ["--kernel", kernel, *options], program)
    assert log.stdout == probing.native_output(program)
    return log


def by_thread(log):
    threads = collections.defaultdict(list)
    for record in log.records:
        threads[record.kernel, record.block, record.thread].append(record)
    return threads


def assert_whole(log):
    """No more instructions are missing from its traces than it says were skipped."""
    missing = collections.defaultdict(set)
    for trace in by_thread(log).values():
        assert trace[0].offset == 0 and trace[-1].opcode == "EXIT"
        assert not any(record.unfinished for record in trace)
        for record, following in zip(trace, trace[1:]):
            if record.opcode.startswith(LEAVING):
                continue
            assert following.offset > record.offset, record
            missing[record.site["kernel"]].update(
                (record.function, at) for at in range(record.offset + 16, following.offset, 16))
    skipped = {kernel["name"]: kernel["instructions"] - kernel["probed"]
               for kernel in log.summary["kernels"]}
    for kernel, places in missing.items():
        assert len(places) <= skipped[log.kernels[kernel]["name"]], (log.kernels[kernel], places)


def test_the_shapes_have_no_register_to_spare():
    rows = (line.split() for line in probing.native_output(probing.build("shapes.cu")).splitlines())
    registers = {name: int(count) for name, count, _ in rows}
    assert (registers["crowded"], registers["fullest"], registers["together"]) == (64, 255, 32)


@pytest.mark.parametrize("build", BUILDS)
def test_one_thread_logs_all_that_it_runs(cudatap, build):
    log = probe_shapes(cudatap, build, "--at", "all", "--if", ONE_THREAD)
    assert set(by_thread(log)) == {(kernel, (0, 0, 0), (5, 0, 0)) for kernel in KERNELS}
    assert_whole(log)


def test_every_thread_of_a_warp_logs_all_that_it_runs(cudatap):
    log = probe_shapes(cudatap, "release", "--at", "all",
                       kernel="^(diverging|recursive|piped|fragments)$")
    assert len(by_thread(log)) == 64 + 32 + 64 + 32
    assert_whole(log)


@pytest.mark.parametrize("build", BUILDS)
def test_a_condition_on_data_at_every_instruction(cudatap, build):
    log = probe_shapes(cudatap, build, "--at", "all", "--print", "R4",
                       "--if", f"(R4 & 7) == 5 && threadIdx.x < 40 && {FIRST_BLOCK}")
    assert len(log.records) > 100
    assert all(record["R4"].bits & 7 == 5 for record in log.records)


def test_a_condition_that_every_warp_must_test(cudatap):
    log = probe_shapes(cudatap, "release", "--at", "op:STG", "--if", "R1 == 0 || lane == 3")
    assert {record.thread[0] % 8 for record in log.records} == {3}
    assert len([record for record in log.records if record.kernel == "crowded"]) == 32


def test_a_condition_on_the_result_sees_the_operands_as_they_were(cudatap):
    fused = ("--at", "op:FFMA", "--if")
    log = probe_shapes(cudatap, "release", *fused, FIRST_BLOCK,
                       *fused, f"{FIRST_BLOCK} && result > 0.25f", kernel="^(tiled|fullest)$")

    def rows(probe, keep):
        return sorted((record.kernel, record.thread, record.offset,
                       [value.bits for value in record.values + record.results])
                      for record in log.records if record.probe == probe and keep(record))

    expected = rows(0, lambda record: record.results[0].value > 0.25)
    assert 100 < len(expected) < len(rows(0, bool))
    assert rows(1, bool) == expected


def test_registers_read_the_same_in_place_and_spilled(cudatap):
    every = ", ".join(f"R{number}" for number in range(2, 62))
    log = probe_shapes(cudatap, "release", "--at", "all", "--if", ONE_THREAD,
                       "--at", "all", "--if", ONE_THREAD, "--print", every, kernel="^crowded$")
    operands, printed = ([record for record in log.records if record.probe == probe]
                         for probe in (0, 1))
    assert len(operands) == len(printed)
    checked = set()
    for record, following in zip(operands, printed[1:]):
        for result in record.results:
            if record.executed and result.name in every.split(", "):
                assert following[result.name].bits == result.bits, (result.name, record.offset)
                checked.add(result.name)
    assert len(checked) > 55
