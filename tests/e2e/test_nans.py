"""`run --nan` on the stand-in driver, which runs no machine code, and `check` on what it saw on a
real GPU."""

import json
import re

import pytest

import disassembler
import harness

RECORDINGS = harness.ROOT / "tests/recordings"
# Of its three launches, the first and the last are of a kernel that computes floating point.
PROGRAM = ("mistake_scenarios", "freed_constant", "healthy")


def report_on(cudatap, recording, *options):
    result = cudatap.run("check", recording, "--json", *options)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def watch(cudatap, *command, **env):
    return cudatap.record(*command, options=["--nan"], env={**disassembler.environment(), **env})


def brief(report):
    return [(finding["launch"], finding["kind"], finding["certainty"])
            for finding in report["findings"]]


def evidence(finding):
    return {line["label"]: line["text"] for line in finding["evidence"]}


class Sentinel:
    """A run to change. Launch 0 stores NAN, launch 1 passes that on, and launch 2 makes a NaN."""

    def __init__(self, cudatap):
        self.cudatap = cudatap
        self.document = json.loads((RECORDINGS / "nan-sentinel.json").read_text())
        self.records = self.document["records"]
        *self.nans, self.coverage = [one for one in self.records if one["type"].startswith("nan")]

    def keep(self, *launches):
        for nan in self.nans:
            if nan["launch"] not in launches:
                self.records.remove(nan)

    def write(self):
        path = self.cudatap.directory / "changed.json"
        path.write_text(json.dumps(self.document))
        return path

    def report(self):
        return report_on(self.cudatap, self.write())


@pytest.fixture
def sentinel(cudatap):
    return Sentinel(cudatap)


@pytest.mark.stand_in
def test_only_kernels_that_compute_floating_point_are_patched(cudatap):
    log = cudatap.directory / "patched.jsonl"
    recording = watch(cudatap, *PROGRAM, STAND_IN_PATCHED=log)
    assert [json.loads(line)["launch"] for line in log.read_text().splitlines()] == [0, 2]
    coverage, = recording.run.all("nan_coverage")
    assert (coverage.final, coverage.kernels, coverage.gaps) == (True, 1, [])
    assert report_on(cudatap, recording)["verdict"] == "clean"


@pytest.mark.stand_in
def test_a_kernel_that_ran_unwatched_is_told(cudatap):
    recording = watch(cudatap, *PROGRAM, STAND_IN_PATCHED=cudatap.directory / "patched.jsonl",
                      STAND_IN_REFUSE_PATCHED=1)
    report = report_on(cudatap, recording)
    assert [launch.result for launch in recording.launches] == [0, 0, 0]
    assert report["verdict"] == "partly_checked"
    assert re.search("NaNs in read_others.*launch the patched kernel", *report["unchecked"])


def test_so_is_one_that_cannot_be_disassembled(cudatap):
    report = report_on(cudatap, watch(cudatap, *PROGRAM, CUDATAP_NVDISASM="/bin/false"))
    assert report["verdict"] == "partly_checked"
    assert re.search("and 1 more kernel: cannot disassemble", *report["unchecked"])


@pytest.mark.parametrize("option", ["--timing", "--read-banks", "--crash", "--timeout=5"])
def test_an_option_that_patched_kernels_would_mislead_is_refused(cudatap, option):
    result = cudatap.record("touch", "ran", options=["--nan", option], exit_code=125)
    assert option.split("=")[0] in result.stderr
    assert not (cudatap.directory / "ran").exists()


def test_the_manual_shows_what_check_prints(cudatap):
    manual = (harness.ROOT / "docs/nan.md").read_text()
    examples = re.findall(r"^\$ cudatap check (\S+)\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert [name for name, _ in examples] == ["nan-padding.json", "nan-sentinel.json"]
    for name, output in examples:
        result = cudatap.run("check", RECORDINGS / name)
        assert result.exit_code == 1
        assert all(part in result.stdout for part in output.split("...\n"))


def test_the_input_that_held_a_nan_is_named_and_its_heirs_are_no_findings(cudatap):
    finding, = report_on(cudatap, RECORDINGS / "nan-padding.json")["findings"]
    assert (finding["launch"], finding["kind"], finding["certainty"]) == (1, "nan-input", "certain")
    assert (finding["argument"], finding["data"]["distance"]) == (0, 4000)
    assert [related["role"] for related in finding["related"]] == ["written"]


def test_a_nan_that_is_meant_is_ignored_with_its_heirs(cudatap):
    (cudatap.directory / "ignore").write_text("finding nan-made in mark_missing\n")
    report = report_on(cudatap, RECORDINGS / "nan-sentinel.json", "--ignore", "ignore")
    assert (brief(report), report["suppressed"]) == ([(2, "nan-made", "certain")], 1)


def test_an_input_whose_nan_no_launch_was_seen_to_store_lists_who_may_have(sentinel):
    sentinel.keep(1)
    finding, = sentinel.report()["findings"]
    assert (finding["launch"], finding["kind"], finding["field"]) == (1, "nan-input", "in")
    assert [(related["role"], related["launch"]) for related in finding["related"]] == [
        ("maybe written", 0), ("allocated", None)]


def test_a_nan_in_shared_memory_is_certain_once_a_later_launch_loads_it(sentinel):
    first = sentinel.nans[0]
    first.update(origins=[], unseen="HGMMA.64x8x16.F32 R24, gdesc[UR4], R24")
    first["exit"]["role"] = "staged"
    del first["exit"]["address"]
    sentinel.keep(0, 1)
    report = sentinel.report()
    assert brief(report) == [(0, "nan-stored", "certain")]
    assert evidence(report["findings"][0])["confirmed"].startswith("launch 1 loaded")

    sentinel.records.remove(sentinel.nans[1])
    report = sentinel.report()
    assert brief(report) == [(0, "nan-stored", "suspicion")]
    assert report["findings"][0]["summary"].startswith("may have stored")


def test_bits_that_may_be_an_integer_are_certain_only_in_the_thread_that_made_them(sentinel):
    sentinel.keep(2)
    sentinel.nans[2]["exit"]["doubtful"] = True
    assert brief(sentinel.report()) == [(2, "nan-made", "certain")]
    sentinel.nans[2]["exit"]["thread"] = [0, 0, 0]
    report = sentinel.report()
    assert brief(report) == [(2, "nan-made", "suspicion")]
    assert evidence(report["findings"][0])["link"].startswith("inferred")


@pytest.mark.parametrize("change, text", [
    ({"final": False}, "was not written to its end"),
    ({"type": "unknown_to_this_version"}, "was not written to its end"),
    ({"gaps": [{"why": "3 records were dropped"}]}, "some NaNs: 3 records were dropped"),
    ({"gaps": [{"kernel": "_Z6smoothPKfPf", "why": "it is odd", "instructions": 2}]},
     "NaNs at 2 instructions of smooth")])
def test_a_run_that_was_not_watched_throughout_is_not_clean(sentinel, change, text):
    sentinel.keep()
    assert sentinel.report()["verdict"] == "clean"
    sentinel.coverage.update(change)
    report = sentinel.report()
    assert report["verdict"] == "partly_checked"
    assert [text in line for line in report["unchecked"]] == [True]


def test_a_nan_whose_launch_is_missing_is_told(sentinel):
    sentinel.keep(2)
    sentinel.nans[2]["launch"] = 9
    assert [("the NaN of launch 9" in line) for line in sentinel.report()["unchecked"]] == [True]


def test_a_record_that_ends_in_no_store_is_damaged(cudatap, sentinel):
    sentinel.nans[0]["exit"]["role"] = "made"
    result = cudatap.run("check", sentinel.write())
    assert (result.exit_code, "is no store" in result.stderr) == (2, True)
