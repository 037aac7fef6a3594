"""The language of --if and --print on a GPU, against what the program is known to hold."""

import re
import struct

import pytest

import probing
import source_places

pytestmark = pytest.mark.gpu

SOURCE = "expressions.cu"
RELEASE = "-g -lineinfo -fmad=false"
DEBUG = "-G"
BARE = "-O2"
THREADS = [(block, thread) for block in range(2) for thread in range(64)]
WEIGHTS = [1.5, 2, -3, 0]
LIMBS = [0x11111111 * (i + 1) for i in range(12)]
ONE_THREAD = "blockIdx.x == 1 && threadIdx.x == 5"


def native_output(options):
    return probing.native_output(probing.build(SOURCE, options))


def line_of(comment):
    return f"{SOURCE}:{source_places.line_of(SOURCE, comment)}"


def at(where, condition=None, *items):
    return ["--at", where, *(["--if", condition] if condition else []),
            *(["--print", ", ".join(items)] if items else [])]


def probe(cudatap, options, kernel, *probes):
    """Also checks that the program's results stay as they were."""
    log = probing.probe(cudatap, ["--kernel", kernel, *sum(probes, [])],
                        probing.build(SOURCE, options))
    assert log.stdout == native_output(options)
    return log


def records_of(log, index):
    return [record for record in log.records if record.probe == index]


def threads_of(log, index):
    return sorted((record.block[0], record.thread[0]) for record in records_of(log, index))


def values_of(record):
    return {value.name: value.unavailable or value.value
            for value in record.values + record.results}


def index_of(record):
    return 64 * record.block[0] + record.thread[0]


def test_arithmetic_agrees_with_the_compiler(cudatap):
    cases = {}
    for line in native_output(RELEASE).splitlines():
        if line.startswith("case"):
            _, text, *results = line.split("\t")
            cases[text.replace("V.", "v[threadIdx.x].")] = [int(bits, 16) for bits in results]
    log = probe(cudatap, RELEASE, "calculate", at("entry", None, *cases))
    assert len(log.records) == 64 and len(cases) > 40
    wrong = [(text, record.thread[0], record[text], hex(results[record.thread[0]]))
             for record in log.records for text, results in cases.items()
             if record[text].bits != results[record.thread[0]]]
    assert wrong == []


def test_coordinates(cudatap):
    log = probe(cudatap, RELEASE, "shaped",
                at("entry", None, "threadIdx", "blockIdx", "blockDim", "gridDim", "lane", "warp"),
                at("entry", "warp == 1 && lane == 27 && blockIdx.y == gridDim.y - 1"),
                at("entry", None, "((unsigned*)&threadIdx)[lane % 4]"))
    assert len(records_of(log, 0)) == 12 * 60
    for record in records_of(log, 0):
        x, y, z = record.thread
        warp, lane = divmod(x + 5 * y + 20 * z, 32)
        sizes = {"threadIdx": record.thread, "blockIdx": record.block, "blockDim": (5, 4, 3),
                 "gridDim": (2, 3, 2)}
        assert values_of(record) == {"lane": lane, "warp": warp, **{
            name: dict(zip("xyz", size)) for name, size in sizes.items()}}
    assert sorted((record.block, record.thread) for record in records_of(log, 1)) == [
        ((x, 2, z), (4, 3, 2)) for x in range(2) for z in range(2)]
    assert len(records_of(log, 2)) == 12 * 60
    for record in records_of(log, 2):
        x, y, z = record.thread
        chosen = [x, y, z, "index out of range"][(x + 5 * y + 20 * z) % 4]
        assert list(values_of(record).values()) == [chosen]


@pytest.mark.parametrize("options", [RELEASE, DEBUG])
def test_arguments_constants_and_memory(cudatap, options):
    expected = {
        "cfg.dt": 0.25, "cfg.scale * cfg.steps": -25, "cfg.weights": WEIGHTS,
        "cfg.weights[threadIdx.x % 4]": 2, "cfg.mode == Mode::fast": True,
        "cfg.limits": {"low": -300, "high": 200, "strict": 1, "delta": -9},
        "cfg.limits.low + cfg.limits.delta": -309, "arg3": 128, "bias * 2": 1.5,
        "table": [i * i for i in range(8)], "table[threadIdx.x]": 25, "tolerance": 1e-9,
        "table[threadIdx.x + 3]": "index out of range", "totals": [5, -6],
        "first_node.next->key": 22, "in[threadIdx.x]": 5.5, "in[2]@3": [2.5, 3.5, 4.5],
        "*(float(*)[2])in": [0.5, 1.5], "*(__global__ float*)(uint64_t)in": 0.5,
        "list->key + list->next->key": 33, "label[4] == 's'": True, "sizeof(Node)": 16,
        "&in[9] - in": 9, "list->next->next->key": "unreadable memory",
        "*null": "unreadable memory", "wild[0]@4": "unreadable memory",
        "in[1L << 36]": "unreadable memory", "*(int*)(label + 1)": "unreadable memory",
        "*(__shared__ int*)0x100000": "unreadable memory",
        "*(__local__ int*)0x7000000": "unreadable memory",
        "n / (threadIdx.x - 5)": "division by zero"}
    log = probe(cudatap, options, "blend", at(line_of("stored"), ONE_THREAD, *expected))
    assert log.records
    for record in log.records:
        assert values_of(record) == expected


def test_conditions_choose_threads(cudatap):
    conditions = {
        "in[blockIdx.x * 64 + threadIdx.x] > 125.0f": [(1, 7), (1, 61), (1, 62), (1, 63)],
        "isinf(in[64 + threadIdx.x]) && blockIdx.x": [(1, 7)],
        "table[threadIdx.x] == 36 || threadIdx.x == 60": [(0, 6), (1, 6)],
        "*null == 0": [], "!(*wild == 1)": [],
        "null == nullptr || *null": THREADS,
        "(threadIdx.x == 9 ? list : list->next->next)->key == 11": [(0, 9), (1, 9)]}
    log = probe(cudatap, RELEASE, "blend", *(at("entry", each, "n") for each in conditions))
    assert {each: threads_of(log, i) for i, each in enumerate(conditions)} == conditions
    assert "as it was passed" in log.stderr


def test_operands_of_the_instruction(cudatap):
    log = probe(cudatap, RELEASE, "blend",
                at("op:FMUL", "isnan(result)"),
                at("op:FMUL", "isnan(result) && !isnan(src0) && !isnan(src1)", '"%g * %g = %g"',
                   "src0", "src1", "result"),
                at("op:FMUL", None, "src0 * src1", "result"),
                at("op:LDS", None, "*(int*)address", "result.s32"),
                at("op:LDL", None, "*(int*)address", "result.s32"),
                at("op:STG", "address == out + 70", "(float*)address - out"))
    assert threads_of(log, 0) == [(1, 7)]
    assert [record.message for record in records_of(log, 1)] in (["inf * 0 = nan"],
                                                                 ["0 * inf = nan"])
    assert threads_of(log, 2) == threads_of(log, 3) == THREADS
    for record in records_of(log, 2):
        i = index_of(record)
        assert record["src0 * src1"].bits == record["result"].bits
        assert i == 71 or record["result"].value == (i + 0.5) * WEIGHTS[i % 4]
    for record in records_of(log, 3):
        assert set(values_of(record).values()) == {7 * (index_of(record) ^ 63)}
    assert {index_of(record) for record in records_of(log, 4)
            if record["result.s32"].value == index_of(record)} == set(range(128))
    for record in records_of(log, 4):
        assert record["*(int*)address"].value == record["result.s32"].value
    (store,) = records_of(log, 5)
    assert index_of(store) == store.values[0].value == 70


def test_registers_and_banks(cudatap):
    (store,) = probe(cudatap, BARE, "^plain", at("op:STG", "threadIdx.x == 2")).records
    pointer, data = re.search(r"\[(R\d+\.64)\], (R\d+)", store.instruction).groups()
    bits = struct.unpack("I", struct.pack("f", 7.5))[0]
    expected = {f"{data}.f32": 7.5, f"(double){data}": bits, f"*(float*){pointer}": 2.5,
                f"{pointer} - arg0": 8, "c[0x0][0].u32 == blockDim.x": True,
                f"*(__global__ float*){pointer}": 2.5,
                "arg1.f32": 3, "arg2 + 1": 4, "((float*)arg0)[3]": 3.5,
                "c[3][4 * threadIdx.x] == ((unsigned*)&table)[threadIdx.x]": True}
    log = probe(cudatap, BARE, "^plain",
                at(hex(store.offset), f"{data}.f32 > 5", *expected))
    assert [values_of(record) for record in log.records] == [expected]


def test_signatures_give_names_and_pointees(cudatap):
    log = probe(cudatap, BARE, "blend",
                ["--signature", "struct Node { int key; Node* next; };"],
                at("entry", ONE_THREAD, '"%s: %d, %.2f"', "arg7[0]@6",
                   "arg4->next->key", "arg1[3]"))
    assert [record.message for record in log.records] == ["tiles: 22, 3.50"]


def test_variables_of_the_source(cudatap):
    names = ["i", "n", "arg3", "x", "lane", "$lane", "tile[63 - threadIdx.x] == neighbour",
             "history", "history[i % 8]", "*(&tile[2] + 1)"]
    log = probe(cudatap, DEBUG, "blend", at(line_of("stored"), "i % 50 == 19", *names))
    assert sorted(map(index_of, log.records)) == [19, 69, 119]
    for record in log.records:
        i, thread = index_of(record), record.thread[0]
        assert list(values_of(record).values()) == [
            i, 127, 128, i + 0.5, 100 + thread, thread % 32, True,
            [1000 * k + i for k in range(8)], 1000 * (i % 8) + i, 7 * (i - thread + 3)]
    assert "cudatap's is `$lane`" in log.stderr


def test_a_struct_that_is_passed_by_reference(cudatap):
    log = probe(cudatap, DEBUG, "big", at(line_of("folded"), None, "data", "data.limbs[pick]"))
    assert len(log.records) == 12
    for record in log.records:
        thread = record.thread[0]
        limbs = [LIMBS[0] + thread] + LIMBS[1:]
        assert values_of(record) == {"data": {"limbs": limbs}, "data.limbs[pick]": limbs[thread]}


def test_a_wrong_name_stops_before_the_program_starts(cudatap):
    result = probing.probe_as_text(cudatap, ["--kernel", "blend", *at("entry", "cfg.stpes > 1")],
                                   probing.build(SOURCE, RELEASE), exit_code=None)
    assert result.exit_code != 0 and result.stdout == ""
    assert "did you mean `steps`?" in result.stderr
    assert re.search(r"^(.*)cfg\.stpes > 1\n\1    \^$", result.stderr, re.M)
