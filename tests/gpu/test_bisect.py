"""bisect names the kernel and the line at which two builds part. Each pair of programs is first
shown to differ without cudatap."""

import sys
import time
from pathlib import Path

import pytest

import bisecting
import packages
import probing
from marked_lines import line_of

pytestmark = pytest.mark.gpu

SOURCES = Path(__file__).parent / "programs/bisect"
PLANTED = SOURCES / "planted.cu"
LAYER_NORM = Path(__file__).parent / "frameworks/triton_layer_norm.py"


def built(source, options, *arguments):
    return [probing.build(f"../bisect/{source}", options), *arguments]


def planted(scenario, good="-G", bad="-lineinfo -DPLANT"):
    return built("planted.cu", good, scenario), built("planted.cu", bad, scenario)


def hunt(cudatap, good, bad, *options, **keywords):
    started = [cudatap.start(*command) for command in (good, bad)]
    native = [cudatap.finish(process) for process in started]
    assert [each.exit_code for each in native] == [0, 0], native
    assert native[0].stdout != native[1].stdout
    start = time.monotonic()
    report = bisecting.report(cudatap, good, bad, *options, **keywords)
    print(f"bisect took {time.monotonic() - start:.1f} s")
    return report


def ending(report):
    """The kind and the line of the earliest parting, which must be proved to be a start."""
    assert "limit" not in report, report["limit"]
    last = report["trail"][-1]
    assert last["start"], last["message"]
    return last["kind"], last["place"].get("line")


def launch_of(report):
    launch = report["launch"]["good"]
    return launch["number"], launch["kernel"].split("(")[0]


def opcodes(account):
    return {step["instruction"].split()[0] for step in account["steps"]}


def test_a_carry_that_is_lost_between_asm_statements(cudatap):
    source = SOURCES / "carry_chain.cu"
    report = hunt(cudatap, built(source.name, "-lineinfo"), built(source.name, "-G"))
    assert launch_of(report) == (2, "add_modulo")
    assert ending(report) == ("carry", line_of(source, "takes a carry"))
    assert [report["trail"][-1][build]["carry"] for build in ("good", "bad")] == [1, 0]
    for store in report["stores"].values():
        assert store["step"]["place"]["line"] == line_of(source, "the store")


@pytest.mark.parametrize("scenario, work, body, bad_count", [
    ("sum", "loads", "the sum's term", 1), ("copy", "stores", "the copy", 1),
    ("count", "constant", "the count", None)])
def test_a_templated_loop_that_runs_once_in_release(cudatap, scenario, work, body, bad_count):
    source = SOURCES / "trip_count.cu"
    report = hunt(cudatap, *(built(source.name, options, scenario)
                             for options in ("-G", "-lineinfo")))
    assert launch_of(report) == (1, f"void {scenario}_rows<Extent<1ul> >")
    assert ending(report) == ("trips", line_of(source, "the loop"))
    last = report["trail"][-1]
    assert (last["work"], last["good"]["count"], last["bad"].get("count")) == (work, 11, bad_count)
    assert last["good"]["then"]["line"] == line_of(source, body)


def test_other_code_with_the_same_results_is_the_same(cudatap):
    report = bisecting.report(cudatap, *(built("trip_count.cu", options, "healthy")
                                         for options in ("-G", "-lineinfo")), exit_code=0)
    assert report["verdict"] == "same" and report["diff"]["code_changes"]


def test_a_fused_product_in_the_seventh_of_ten_kernels(cudatap):
    source = SOURCES / "ten_kernels.cu"
    report = hunt(cudatap, built(source.name, "-lineinfo -fmad=false"),
                  built(source.name, "-lineinfo"))
    assert launch_of(report) == (6, "relax")
    assert ending(report) == ("fused", line_of(source, "fused or not"))
    assert report["all_rounding"]
    last = report["trail"][-1]
    assert opcodes(last["good"]) >= {"FMUL", "FADD"} and "FFMA" in opcodes(last["bad"])


def test_without_line_tables_it_gives_offsets_and_commands_that_work(cudatap):
    result = bisecting.run(cudatap, built("ten_kernels.cu", "-fmad=false"),
                           built("ten_kernels.cu", "-O3"))
    assert result.exit_code == 1
    assert "the builds part at offset 0x" in result.stdout and "Add -lineinfo" in result.stdout
    last = result.stdout.splitlines()[-1].strip()
    trace = cudatap.directory / last.split(" -o ")[1].split()[0]
    trace.unlink()
    cudatap.native("sh", "-c", last.replace("cudatap", str(cudatap.executable), 1))
    assert "FFMA" in {record.opcode for record in probing.Log(trace.read_text()).records}


@pytest.mark.parametrize("mark, right, wrong, kind", [
    ("the epsilon", "1e-5", "1e-3", "constant"),
    ("the mask", "tl.where(inside, x - mean, 0.0)", "x - mean", "extra")])
def test_a_bug_in_a_triton_kernel(cudatap, mark, right, wrong, kind):
    packages.require("triton")
    copy = cudatap.directory / "planted.py"
    copy.write_text(LAYER_NORM.read_text().replace(right, wrong))
    report = hunt(cudatap, [sys.executable, LAYER_NORM], [sys.executable, copy])
    assert launch_of(report)[1] == "layer_norm"
    assert ending(report) == (kind, line_of(LAYER_NORM, mark))


@pytest.mark.parametrize("scenario, kind", [
    ("branch", "branch"), ("guard", "branch"), ("count", "branch"), ("constant", "constant"),
    ("bound", "trips"), ("steps", "trips"), ("reduction", "constant"), ("shuffle", "constant"),
    ("vector", "computation"), ("halves", "computation"), ("scatter", "extra"), ("mix", "constant"),
    ("overflow", "overflow"), ("atomic", "constant"), ("among_roundings", "constant"),
    ("tiles", "address"), ("tables", "extra"), ("hidden", "constant")])
def test_planted_mistakes_between_a_debug_and_a_release_build(cudatap, scenario, kind):
    assert ending(hunt(cudatap, *planted(scenario))) == (kind, line_of(PLANTED, scenario))


@pytest.mark.parametrize("scenario", ["branch", "constant"])
def test_planted_mistakes_without_line_tables(cudatap, scenario):
    assert ending(hunt(cudatap, *planted(scenario, "-O3", "-DPLANT"))) == (scenario, None)


def test_another_trip_count_where_one_build_has_no_line_tables(cudatap):
    report = hunt(cudatap, *planted("steps", "-G", "-DPLANT"))
    assert ending(report) == ("trips", line_of(PLANTED, "steps"))
    assert [report["trail"][-1][build]["count"] for build in ("good", "bad")] == [9, 7]


def test_a_wrong_index_is_followed_from_its_load(cudatap):
    report = hunt(cudatap, *planted("wrong_index"))
    assert [(each["kind"], each["place"]["line"]) for each in report["trail"]] == [
        ("address", line_of(PLANTED, "indexed load")), ("extra", line_of(PLANTED, "index"))]


@pytest.mark.parametrize("scenario, bad, kind", [
    ("doubles", "-lineinfo", "fused"), ("cancellation", "-lineinfo", "fused"),
    ("folded_test", "-lineinfo", "branch"), ("fast_math", "-lineinfo --use_fast_math", "rounding"),
    ("approximation", "-lineinfo --use_fast_math", "rounding")])
def test_what_the_options_of_the_compiler_change(cudatap, scenario, bad, kind):
    report = hunt(cudatap, *planted(scenario, bad=bad))
    assert ending(report) == (kind, line_of(PLANTED, scenario))
    assert report["all_rounding"] == (kind != "branch")


def test_another_grid_is_not_laid_at_the_codes_door(cudatap):
    result = bisecting.run(cudatap, *planted("shape", good="-lineinfo"))
    assert result.exit_code == 1
    assert "shape gives other results\n  grid 2,1,1 in good and 1,1,1 in bad" in result.stdout


def test_a_trace_that_is_cut_before_the_store_names_no_line(cudatap):
    report = hunt(cudatap, *planted("constant"), "--max-trace", 100)
    assert report["trail"] == [] and "cut after 100 instructions" in report["limit"]
    assert report["stores"]["good"]["thread"] == [0, 0, 0]


def test_a_good_build_that_races_is_said_to(cudatap):
    result = bisecting.run(cudatap, *planted("race", good="-lineinfo"))
    assert result.exit_code == 2
    assert result.stdout.startswith("the good build disagrees with itself")


def test_a_chosen_launch_is_judged_apart_from_an_earlier_rounding(cudatap):
    builds = [built("ten_kernels.cu", options)
              for options in ("-lineinfo -fmad=false", "-lineinfo")]
    report = bisecting.report(cudatap, *builds, "--launch", 7, exit_code=0)
    assert (report["verdict"], report["diff"]["verdict"]) == ("same", "different")
