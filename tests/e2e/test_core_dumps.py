"""Real core dumps of an H100: what is read from them, whole or damaged, and what `check` says."""

import json
import random
import shutil
import struct
import tarfile
from pathlib import Path

import pytest

import crash_runs
import harness
from marked_lines import line_of

pytestmark = pytest.mark.stand_in

CHOSEN = [77, 0, 0]
FIRST = [0, 0, 0]
FAR = 4 << 36
SECTION_SIZE = 64


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with tarfile.open(harness.ROOT / "tests/recordings/faults.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder


def core_of(runs, name):
    core, = runs.glob(f"{name}.json.d/*.nvcudmp")
    return core


def fault_in(cudatap, run):
    fault, = crash_runs.findings(cudatap, run, "fault")
    return fault


def crash_with(cudatap, core):
    """A recording of the stand-in, which gives these bytes as its dump, and its record of that."""
    (cudatap.directory / "core").write_bytes(core)
    recording = crash_runs.record(cudatap, "crashes", "fault", "context", options=["--crash"],
                                  env={"STAND_IN_CORE": cudatap.directory / "core"})
    dump, = recording.run.all("core_dump")
    return recording, dump


def table_of(core):
    return struct.unpack_from("<Q", core, 40)[0]


@pytest.mark.parametrize("name, kind, mark, thread", [
    ("rays", "illegal_address", "rays", FIRST), ("slice", "misaligned_address", "slice", FIRST),
    ("shared", "out_of_range_address", "shared", CHOSEN), ("trap", "trap", "trap", CHOSEN),
    ("callee", "illegal_address", "callee", CHOSEN), ("past-end", "illegal_address", "paint", None),
    ("loop", "illegal_address", "loop", FIRST)])
def test_the_faulting_instruction_is_read(cudatap, runs, name, kind, mark, thread):
    core = core_of(runs, name)
    recording, dump = crash_with(cudatap, core.read_bytes())
    assert dump.problems is None and "run on" not in recording.stderr
    assert dump.core.hash == core.stem, "the write that was made to fail is in it too"
    warp, = [grid["fault"] for grid in dump.grids if "fault" in grid]
    assert (warp["kind"], warp["place"]["source"][0]["line"]) == (
        kind, line_of(runs / "faults.cu", mark))
    threads = {tuple(each["thread"]): each.get("address") for each in warp["threads"]}
    assert tuple(thread) in threads if thread else not threads
    if name == "rays":
        assert threads == {(0, 0, 0): "0xdead0008"}
    if name == "loop":
        # The warp had stepped its pointer on, and the load's address is the one before that.
        assert int(threads[0, 0, 0], 16) % (64 << 20) == 0


def test_warps_at_a_barrier_are_told_from_those_that_hold_them_up(cudatap, runs):
    _, dump = crash_with(cudatap, core_of(runs, "poll").read_bytes())
    waiting, polling = dump.grids[0]["groups"]
    assert (waiting["threads"], polling["threads"]) == (192, 64)
    assert waiting["barrier"]["instruction"].startswith("BAR.SYNC") and "barrier" not in polling

    run = crash_runs.with_grids(runs / "poll.json", dump.grids, cudatap.directory / "poll.json")
    hang, = crash_runs.findings(cudatap, run, "hang")
    loop = line_of(runs / "faults.cu", "poll")
    assert (hang.launch, hang.source.line - loop) in [(1, 0), (1, 1)]
    row, = [row["text"] for row in hang.evidence if row["label"] == "192 threads"]
    assert row.startswith(f"faults.cu:{loop + 3} ") and "waiting there" in row


@pytest.mark.parametrize("name, launch, thread, offset, summary", [
    ("rays", 1, FIRST, None, "a read of 4 bytes at 0xdead0008, which is near no argument"),
    ("slice", 1, FIRST, 0, "needs an address that is a multiple of 16, and got one that is 2 more"),
    ("callee", 1, CHOSEN, FAR, "past the end of argument 0 (table)"),
    ("loop", 1, FIRST, 64 << 20, "right at the end of argument 0 (values)"),
    ("graph", 2, CHOSEN, FAR, "past the end of argument 1 (image.pixels)"),
    ("overrun", 1, FIRST, 64 << 20, "right at the end of argument 0 (out)"),
    ("steps", 57, None, None, "it faulted: illegal address"),
    ("past-end", 1, CHOSEN, (64 << 20) + 4, "4 bytes past the end of argument 1 (image.pixels)")])
def test_the_address_is_told_against_the_arguments(cudatap, runs, name, launch, thread, offset,
                                                   summary):
    fault = fault_in(cudatap, runs / f"{name}.json")
    assert (fault.launch, fault.data.thread, fault.data.offset) == (launch, thread, offset)
    assert summary in fault.summary


def test_a_launch_that_a_filter_kept_is_not_blamed_for_its_twin(cudatap, runs):
    run = json.loads((runs / "steps.json").read_text())
    run["run"]["options"].update(launch_skip=60, launch_count=1)
    run["end"].update(launches_seen=run["end"]["launches"], launches=1)
    run["records"] = [each for each in run["records"]
                      if each["type"] != "launch" or each["n"] == 60]
    (cudatap.directory / "filtered.json").write_text(json.dumps(run))
    fault = fault_in(cudatap, "filtered.json")
    assert (fault.launch, fault.data.candidates) == (None, [60])
    assert "the filter left out, or 60" in str(fault.evidence)


def test_nor_is_the_node_of_a_graph_that_a_filter_cut_short(cudatap, runs):
    run = json.loads((runs / "graph.json").read_text())
    run["run"]["options"]["launch_count"] = 2
    run["end"]["launches"] = 2
    run["records"] = [each for each in run["records"] if each["type"] != "launch" or each["n"] == 0]
    replay, = [each for each in run["records"] if each["type"] == "graph_launch"]
    replay["launches"] = 1
    (cudatap.directory / "filtered.json").write_text(json.dumps(run))
    assert fault_in(cudatap, "filtered.json").launch is None


def test_a_thread_is_not_computed_without_its_code(cudatap, runs):
    assert fault_in(cudatap, runs / "past-end.json").data.thread_from == "code"
    fault = fault_in(cudatap, Path(shutil.copy(runs / "past-end.json", cudatap.directory)))
    assert (fault.launch, fault.data.thread, fault.data.address) == (1, None, None)
    assert ".cubin, is missing" in str(fault.evidence)


def test_a_dump_that_was_damaged_since_is_not_offered_to_cuda_gdb(cudatap, runs):
    run = Path(shutil.copy(runs / "loop.json", cudatap.directory))
    assert ".nvcudmp is missing" in str(fault_in(cudatap, run).evidence)
    Path(f"{run}.d").mkdir()
    Path(f"{run}.d", core_of(runs, "loop").name).write_bytes(b"short")
    assert "is damaged: it has 5 of" in str(fault_in(cudatap, run).evidence)


def test_memory_comes_from_the_dump_too(cudatap, runs):
    shutil.copy(runs / "rays.json", cudatap.directory)
    folder = cudatap.directory / "rays.json.d"
    folder.mkdir()
    core = core_of(runs, "rays")
    shutil.copy(core, folder)
    options = ["rays.json", "--launch", 1, "--arg", "log", "--count", 4]
    result = cudatap.run("dump", *options)
    assert result.stdout.split()[-4:] == ["3", "10", "28", "0"] and "is missing" in result.stderr


@pytest.mark.parametrize("kept, problem", [
    (lambda core: table_of(core) // 2, "before the table of its sections"),
    (lambda core: len(core) - 3 * SECTION_SIZE, "the last 3 of its")], ids=["half", "tail"])
def test_a_dump_that_is_cut_off_gives_what_is_left(cudatap, runs, kept, problem):
    core = core_of(runs, "loop").read_bytes()
    recording, dump = crash_with(cudatap, core[:kept(core)])
    report = crash_runs.check(cudatap, recording)
    assert any(problem in line for line in report["unchecked"]), report["unchecked"]
    if "the last" in problem:
        assert dump.grids[0]["fault"]["kind"] == "illegal_address"
    else:
        assert fault_in(cudatap, recording).launch == 4
    assert crash_runs.values(cudatap, recording, "--launch", 4, "--arg", 1, "--type", "int32",
                             "--count", 2) == [2, 3]


def test_nothing_is_taken_to_be_of_the_fault_once_the_gpu_may_have_run_on(cudatap, runs):
    recording, dump = crash_with(cudatap, core_of(runs, "loop").read_bytes()[:10])
    assert "cut off before its header ends" in dump.problems[0] and dump.memory is None
    assert "it is not known which launches finished" in recording.stderr
    fault = fault_in(cudatap, recording)
    assert (fault.launch, fault.data.in_flight) == (None, [2, 3, 4, 5])


def test_sections_that_point_outside_the_file_are_counted(cudatap, runs):
    core = bytearray(core_of(runs, "loop").read_bytes())
    registers = [at for at in range(table_of(core), len(core), SECTION_SIZE)
                 if struct.unpack_from("<I", core, at + 4) == (0x8000_0005,)]
    for at in registers:
        struct.pack_into("<Q", core, at + 24, 1 << 60)
    _, dump = crash_with(cudatap, core)
    assert f"{len(registers)} of its" in dump.problems[0]
    warp = dump.grids[0]["fault"]
    assert warp["place"]["instruction"].startswith("LDG")
    assert not any("registers" in thread for thread in warp["threads"])


@pytest.mark.parametrize("seed", range(4))
def test_no_damage_to_the_table_ends_cudatap(cudatap, runs, seed):
    core = bytearray(core_of(runs, "loop").read_bytes())
    chance = random.Random(seed)
    for _ in range(10 ** (1 + seed % 2)):
        core[chance.randrange(table_of(core), len(core))] = chance.randrange(256)
    recording, _ = crash_with(cudatap, core)
    assert fault_in(cudatap, recording).certainty == "certain"


def test_without_nvdisasm_the_kind_and_the_thread_are_still_known(cudatap, runs):
    recording = crash_runs.record(cudatap, "crashes", "fault", "context", options=["--crash"], env={
        "STAND_IN_CORE": core_of(runs, "loop"), "CUDATAP_NVDISASM": "/nonexistent"})
    dump, = recording.run.all("core_dump")
    assert "instructions, lines and addresses are not known" in dump.problems[0]
    warp = dump.grids[0]["fault"]
    assert (warp["kind"], warp["threads"][0]["thread"]) == ("illegal_address", FIRST)
