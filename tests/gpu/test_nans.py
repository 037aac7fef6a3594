"""`run --nan` names the launch, instruction, thread and operands of a first NaN, or the input that
held it. It is silent on the healthy twins, and changes no result."""

import json
import signal
import sys
from pathlib import Path

import pytest

import packages
from marked_lines import line_of, place_of
from probing import build

pytestmark = pytest.mark.gpu

HERE = Path(__file__).parent
SOURCE = HERE / "programs/verdicts/nans.cu"
TRAINING = HERE / "frameworks/torch_nan.py"
PRODUCT = HERE / "frameworks/torch_nan_product.py"
OPTIMISED, DEBUG = "-g -lineinfo", "-g -G"
# Element 700, in blocks of 128.
ODD_THREAD = ([5, 0, 0], [60, 0, 0])


def program(options=OPTIMISED):
    return build("../verdicts/nans.cu", options)


def watch(cudatap, *command, output, exit_code=0, options=()):
    """The recording and the report. What it prints is shown if the test fails."""
    recording = cudatap.record(*command, output=output, options=["--nan", *options],
                               exit_code=exit_code)
    print(f"--- {output}", recording.stderr, cudatap.run("check", recording).stdout,
          *(json.dumps(record.raw) for record in recording.run.all("nan")[:3]),
          *(json.dumps(record.raw) for record in recording.run.all("nan_coverage")), sep="\n")
    result = cudatap.run("check", recording, "--json")
    assert result.stdout, result.stderr
    return recording, json.loads(result.stdout)


def watch_unchanged(cudatap, *command, output, options=()):
    started = cudatap.start(*command)
    recording, report = watch(cudatap, *command, output=output, options=options)
    native = cudatap.finish(started)
    print("--- native", native.stderr, sep="\n")
    assert recording.stdout == native.stdout != ""
    return recording, report


def play(cudatap, scenario, options=OPTIMISED):
    """The findings of the faulty scenario. Its twin must be clean, and must have been watched."""
    recording, report = watch_unchanged(cudatap, program(options), scenario,
                                        output=f"{scenario}.json", options=["--stacks"])
    twin, twin_report = watch_unchanged(cudatap, program(options), f"{scenario}-healthy",
                                        output=f"{scenario}-healthy.json")
    assert (twin_report["verdict"], twin_report["findings"]) == ("clean", [])
    assert twin.run.all("nan_coverage")[0].sites > 0
    assert "cudatap check" not in twin.stderr
    assert (report["verdict"], report["unchecked"]) == ("faulty", [])
    assert recording.stderr.endswith(f"cudatap check {scenario}.json\n")
    return report["findings"]


def evidence(finding):
    return {line["label"]: line["text"] for line in finding["evidence"]}


def thread_of(finding):
    return finding["data"]["block"], finding["data"]["thread"]


def operands_of(finding):
    return sorted(operand.split(" = ")[1] for operand in finding["data"]["operands"].split(", "))


# PyTorch takes longest, so its cases start early.
def test_a_nan_that_cublas_makes_is_traced_to_the_product(cudatap):
    packages.require("torch")
    recording, report = watch(cudatap, sys.executable, PRODUCT, output="product.json",
                              options=["--stacks"])
    assert recording.stdout == "NaNs 1\n"
    finding, = report["findings"]
    assert (finding["certainty"], finding["call_site"]) == ("certain", place_of(PRODUCT, "product"))
    assert finding["kind"] != "nan-input"


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_pytorch_trains_with_a_mask_as_it_does_natively(cudatap, precision):
    packages.require("torch")
    recording, report = watch_unchanged(cudatap, sys.executable, TRAINING, precision,
                                        output=f"torch-{precision}.json")
    assert report["findings"] == []
    assert recording.run.all("nan_coverage")[0].kernels >= 10


@pytest.mark.parametrize("options", [OPTIMISED, DEBUG])
def test_a_nan_in_padding_is_traced_to_the_input_that_held_it(cudatap, options):
    finding, = play(cudatap, "padding", options)
    assert (finding["kind"], finding["launch"]) == ("nan-input", 1)
    assert (finding["argument"], finding["field"]) == (0, "samples")
    assert finding["data"]["distance"] == 4 * 1000
    assert thread_of(finding) == ([7, 0, 0], [104, 0, 0])
    assert finding["source"]["line"] == line_of(SOURCE, "weigh")
    assert evidence(finding)["spread"].startswith("200 later launches")
    written, = finding["related"]
    assert written["what"] == "by a memset of 4,096 bytes to 0xff"
    assert written["call_site"] == place_of(SOURCE, "padding")


def test_pytorchs_nan_is_traced_to_its_line_of_python(cudatap):
    packages.require("torch")
    recording, report = watch(cudatap, sys.executable, TRAINING, "float16", "zero-row",
                              output="torch-faulty.json", options=["--stacks"])
    assert recording.stdout == "loss nan\n"
    first, *others = report["findings"]
    assert (first["kind"], first["certainty"]) == ("nan-made", "certain")
    assert first["call_site"] == place_of(TRAINING, "normalise")
    assert first["data"]["cause"] == "0 / 0"
    assert [other["launch"] for other in others if other["certainty"] == "certain"] == []


@pytest.mark.parametrize("scenario, options, cause, operands, mark", [
    ("float", OPTIMISED, "0 * inf", ["0", "inf"], "product"),
    ("double", OPTIMISED, "0 * inf", ["0", "inf"], "product"),
    ("half", OPTIMISED, "0 * inf", ["0", "inf"], "product"),
    ("half", DEBUG, "0 * inf", ["0", "inf"], "product"),
    ("bfloat16", OPTIMISED, "0 * inf", ["0", "inf"], "product"),
    ("packed", OPTIMISED, "inf - inf", None, "difference"),
    ("root", OPTIMISED, "the square root of a negative number", ["-4"], "root"),
    ("double-root", OPTIMISED, "the square root of a negative number", ["-4"], "root"),
    ("quotient", OPTIMISED, "0 / 0", ["0", "0"], "quotient"),
    ("double-quotient", OPTIMISED, "a division by 0", ["0"], "quotient"),
    ("infinities", OPTIMISED, "a division by inf", ["inf"], "quotient"),
    ("stack-first", DEBUG, "0 * inf", ["0", "inf"], "put_product")])
def test_the_instruction_that_makes_a_nan_is_named(cudatap, scenario, options, cause, operands,
                                                   mark):
    finding, = play(cudatap, scenario, options)
    assert (finding["kind"], finding["launch"], finding["data"]["cause"]) == ("nan-made", 0, cause)
    assert thread_of(finding) == ODD_THREAD
    assert finding["data"]["same_thread"]
    assert "element 700," in evidence(finding)["stored"] or scenario == "packed"
    assert operands is None or operands == operands_of(finding)
    assert finding["source"]["line"] == line_of(SOURCE, mark)


def test_a_mask_is_normal_unless_it_leaves_a_row_empty(cudatap):
    finding, = play(cudatap, "masked")
    assert (finding["kind"], finding["data"]["cause"]) == ("nan-made", "inf - inf")
    assert thread_of(finding) == ([0, 0, 0], [0, 0, 0])
    assert operands_of(finding) == ["-inf", "-inf"]
    assert finding["source"]["line"] == line_of(SOURCE, "softmax")


def test_a_nan_is_followed_through_shared_memory_to_an_atomic(cudatap):
    finding, = play(cudatap, "reduction")
    assert (finding["kind"], thread_of(finding)) == ("nan-made", ODD_THREAD)
    assert finding["source"]["line"] == line_of(SOURCE, "dot")
    assert (finding["data"]["store_block"], finding["data"]["store_thread"]) == ([5, 0, 0], [0] * 3)
    assert evidence(finding)["link"].startswith("inferred")


def test_tensor_cores_are_watched(cudatap):
    finding, = play(cudatap, "tensor-cores")
    assert (finding["kind"], finding["data"]["block"]) == ("nan-made", [2, 0, 0])
    assert finding["data"]["instruction"].startswith("HMMA")


@pytest.mark.parametrize("scenario, argument, symbol, offset", [("argument", 1, None, 0),
                                                                ("constant", None, "gains", 8)])
def test_a_nan_from_the_host_is_named(cudatap, scenario, argument, symbol, offset):
    finding, = play(cudatap, scenario)
    assert finding["kind"] == "nan-input"
    assert (finding["argument"], finding["symbol"], finding["offset"]) == (argument, symbol, offset)


def test_a_graphs_node_and_replay_are_named(cudatap):
    finding, = play(cudatap, "graph")
    assert (finding["graph"]["replay"], finding["graph"]["node"], finding["repeats"]) == (1, 1, 1)
    assert (finding["launch"], finding["data"]["cause"]) == (3, "0 * inf")


def test_a_nan_that_is_meant_can_be_ignored_and_hides_no_other(cudatap):
    meant, mistake = play(cudatap, "sentinel")
    assert (meant["launch"], meant["data"]["origin"]) == (0, "literal")
    assert (mistake["launch"], mistake["data"]["cause"]) == (2, "0 * inf")
    (cudatap.directory / "ignore").write_text("finding nan-made in mark_missing\n")
    report = json.loads(
        cudatap.run("check", "sentinel.json", "--ignore", "ignore", "--json").stdout)
    assert ([left["launch"] for left in report["findings"]], report["suppressed"]) == ([2], 1)


@pytest.mark.parametrize("options", [OPTIMISED, DEBUG])
def test_integers_and_discarded_nans_are_no_finding(cudatap, options):
    _, report = watch_unchanged(cudatap, program(options), "integers", output="integers.json")
    assert report["findings"] == []
    # Without optimisation, the floats and the integers go through pointers that look alike.
    assert report["verdict"] == ("clean" if options == OPTIMISED else "partly_checked")


@pytest.mark.parametrize("scenario, exit_code", [("fault", 1), ("killed", None)])
def test_a_nan_is_kept_when_the_program_ends_badly(cudatap, scenario, exit_code):
    recording, report = watch(cudatap, program(), scenario, output=f"{scenario}.json",
                              exit_code=exit_code)
    assert scenario == "fault" or recording.exit_code in (-signal.SIGKILL, 128 + signal.SIGKILL)
    finding, = [finding for finding in report["findings"] if finding["kind"] == "nan-made"]
    assert (finding["launch"], thread_of(finding)) == (0, ODD_THREAD)


def test_nans_everywhere_flood_nothing(cudatap):
    finding, = play(cudatap, "everywhere")
    assert (finding["kind"], finding["launch"], finding["repeats"]) == ("nan-input", 0, 2000)
    assert thread_of(finding) == ([0, 0, 0], [0, 0, 0])
    assert (cudatap.directory / "everywhere.json").read_text().count('"type":"nan"') == 1
