"""Faults with and without --crash, and `dump`, on the stand-in driver. Its dumps are unreadable."""

import ast
import json
import signal
import struct

import pytest

import crash_runs
import harness

pytestmark = pytest.mark.stand_in

ILLEGAL_ADDRESS = 700
RAN_ON = "may have let the GPU run on"
PLAIN_ONLY = pytest.mark.skipif(bool(harness.SANITIZE), reason="it mostly waits for a limit")
INPUT = ["--launch", 4, "--arg", 1]


def crash(cudatap, *options, way="context", ints=64, env=None):
    return crash_runs.record(cudatap, "crashes", "fault", way, ints, env=env,
                             options=["--crash", *options])


@pytest.fixture(scope="module")
def crashed(module_cudatap):
    return crash(module_cudatap)


def test_a_default_recording_names_the_call_and_the_launches_in_flight(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "fault", "stream", options=[])
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert (fault.certainty, fault.launch) == ("certain", None)
    assert (fault.data.reported_by, fault.data.in_flight) == ("cuStreamSynchronize", [2, 3, 4, 5])
    assert recording.stderr.endswith(f"cudatap check {recording.path.name}\n")
    refused = cudatap.run("dump", recording, *INPUT)
    assert refused.exit_code == 2 and "record with --crash" in refused.stderr


@pytest.mark.parametrize("way", ["context", "stream", "copy", "query"])
def test_the_program_sees_what_it_would_without_a_dump(cudatap, way):
    recording = crash(cudatap, way=way)
    assert recording.told == {"first": ILLEGAL_ADDRESS, "second": ILLEGAL_ADDRESS,
                              "later_kernel": 0}
    assert recording.told == cudatap.native("crashes", "fault", way).told
    assert RAN_ON not in recording.stderr


@pytest.mark.parametrize("way", ["context", "stream", "copy", "query"])
def test_a_driver_that_runs_on_after_its_dump_never_tells_of_success(cudatap, way):
    recording = crash(cudatap, way=way, env={"STAND_IN_RUN_ON": 1})
    assert (recording.told["first"], recording.told["second"]) == (ILLEGAL_ADDRESS,) * 2
    assert RAN_ON in recording.stderr and "SIGSEGV" not in recording.stderr


def test_the_launch_is_known_where_the_dump_is_unreadable(module_cudatap, crashed):
    report = crash_runs.check(module_cudatap, crashed)
    fault, = [finding for finding in report["findings"] if finding["kind"] == "fault"]
    assert fault["launch"] == 4 and "thread" not in fault["data"]
    assert any("does not start as a GPU core dump" in line for line in report["unchecked"])


def test_memory_is_as_of_the_fault(module_cudatap, crashed):
    def ints(*options):
        return crash_runs.values(module_cudatap, crashed, "--type", "int32", *options)

    assert ints(*INPUT, "--when", "fault") == list(range(2, 64))
    assert ints(*INPUT, "--skip", 10, "--count", 2) == [12, 13]


def test_raw_files_npy_and_text(module_cudatap, crashed):
    def dump(*options):
        result = module_cudatap.run("dump", crashed, *INPUT, *options)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    data = struct.pack("<62i", *range(2, 64))
    dump("-o", "input.bin")
    assert (module_cudatap.directory / "input.bin").read_bytes() == data
    dump("-o", "input.npy", "--type", "int32")
    npy = (module_cudatap.directory / "input.npy").read_bytes()
    start = 10 + struct.unpack_from("<H", npy, 8)[0]
    assert npy[:8] == b"\x93NUMPY\x01\x00" and start % 64 == 0 and npy[start:] == data
    assert ast.literal_eval(npy[10:start].decode()) == {"descr": "<i4", "fortran_order": False,
                                                        "shape": (62,)}
    assert dump("--type", "int32", "--count", 3).split()[-3:] == ["2", "3", "4"]


@pytest.mark.parametrize("options, message", [
    (["--launch", 4], "needs --launch N and --arg K"),
    (["--launch", 4, "--arg", 9], "has no argument '9'"),
    (["--launch", 4, "--arg", 0], "no pointer into an allocation"),
    (["--launch", 99, "--arg", 0], "99"),
    (["--symbol", "nothing"], "no variable named 'nothing'"),
    ([*INPUT, "--when", "before"], "record with --capture"),
    ([*INPUT, "--type", "quad"], "--type 'quad' is not known"),
    ([*INPUT, "--type", "int32", "--skip", 62], "has only 62 elements"),
    ([*INPUT, "-o", "run0.json"], "run0.json: give it a name of its own")])
def test_dump_refuses(module_cudatap, crashed, options, message):
    result = module_cudatap.run("dump", crashed, *options)
    assert result.exit_code == 2 and message in result.stderr


def test_the_cap_keeps_the_faulting_launchs_data_and_says_what_it_left_out(cudatap):
    log = cudatap.directory / "calls.log"
    recording = crash(cudatap, "--max-dump", "64K", ints=1 << 16, env={"STAND_IN_LOG": log})
    flags = [int(line[6:]) for line in log.read_text().split() if line.startswith("flags=")]
    skip_global_memory = 2
    assert [bool(each & skip_global_memory) for each in flags] == [False, True]
    result = cudatap.run("dump", recording, *INPUT, "--type", "int32", "--json")
    values = json.loads(result.stdout)["values"]
    assert 15_000 < len(values) <= 1 << 14 and values == list(range(2, 2 + len(values)))
    assert result.exit_code == 1 and "--max-dump had no room" in result.stderr
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert fault.data.left_out > 3 << 16


def test_saved_memory_that_is_cut_off_or_changed_says_so(cudatap):
    recording = crash(cudatap)
    saved, = cudatap.directory.glob("*.json.d/*.memory")
    content = saved.read_bytes()
    start = content.index(struct.pack("<3i", 2, 3, 4))
    saved.unlink()

    def dump():
        return cudatap.run("dump", recording, *INPUT, "--type", "int32", "--json")

    assert dump().exit_code == 2 and "is missing" in dump().stderr
    saved.write_bytes(content[:start + 10])
    assert json.loads(dump().stdout)["values"] == [2, 3]
    assert dump().exit_code == 1 and "is cut off" in dump().stderr
    saved.write_bytes(content[:start] + b"\xff" + content[start + 1:])
    assert dump().exit_code == 1 and "may be wrong" in dump().stderr


def test_nothing_waits_for_the_gpu_after_a_launch(cudatap):
    added = cudatap.added_driver_calls("crashes", "healthy", options=["--crash"])
    assert not [name for name in added if "Synchronize" in name or "Query" in name]
    assert added["cuStreamBatchMemOp_v2"] == 100


@pytest.mark.parametrize("streams, healthy", [(70, 70), (1, 1300)])
def test_one_of_many_equal_launches(cudatap, streams, healthy):
    recording = crash_runs.record(cudatap, "crashes", "one_of_many", streams, healthy,
                                  options=["--crash"], exit_code=0)
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert fault.launch == healthy


def test_a_fault_at_the_end_of_a_context_that_was_not_followed_has_its_launch(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "unawaited", options=["--crash"], exit_code=0,
                                  env={"STAND_IN_END_WAITS": 1,
                                       "STAND_IN_FAIL": "cuStreamBatchMemOp_v2:801"})
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert fault.launch == 0


def test_calls_are_held_while_the_driver_prepares_its_dump(cudatap):
    log = cudatap.directory / "calls"
    recording = crash_runs.record(cudatap, "crashes", "drip", options=["--crash"], exit_code=0,
                                  env={"STAND_IN_LOG": log})
    assert recording.told == {"first": ILLEGAL_ADDRESS}
    calls = log.read_text().split()
    # One may have been on its way.
    assert calls[calls.index("attaching"):calls.index("dumping")].count("cuLaunchKernel") <= 1


@PLAIN_ONLY
def test_calls_go_on_where_no_dump_follows_the_debuggers_load(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "own_debugger", options=["--crash"],
                                  exit_code=0)
    assert recording.told == {"loaded": 1, "first": ILLEGAL_ADDRESS}
    assert crash_runs.values(cudatap, recording, "--launch", 0, "--arg", 1, "--type", "int32",
                             "--count", 2) == [0, 1]


def test_a_crash_of_the_driver_after_its_dump_is_not_laid_at_the_programs_door(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "fault", "context", options=["--crash"],
                                  env={"STAND_IN_RUN_ON": "crash"}, exit_code=128 + signal.SIGSEGV)
    assert "the SIGSEGV may be the driver's" in recording.stderr
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert fault.launch == 4
    assert crash_runs.values(cudatap, recording, *INPUT, "--type", "int32", "--count", 2) == [2, 3]


def test_max_dump_needs_crash(cudatap):
    result = cudatap.run("run", "--max-dump", "1M", "true")
    assert result.exit_code == 125 and "--max-dump needs --crash" in result.stderr


def test_no_launch_is_blamed_where_the_driver_will_not_follow_them(cudatap):
    recording = crash(cudatap, env={"STAND_IN_FAIL": "cuStreamBatchMemOp_v2:801"})
    assert "it is not known which launches finished" in recording.stderr
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert (fault.launch, fault.data.in_flight) == (None, [2, 3, 4, 5])


@pytest.mark.parametrize("options", [[], ["--crash"]])
def test_a_blocking_launch_returns_its_own_fault(cudatap, options):
    recording = crash_runs.record(cudatap, "crashes", "reset", "store", options=options,
                                  exit_code=0, env={"CUDA_LAUNCH_BLOCKING": 1})
    assert [launch.result for launch in recording.launches] == [ILLEGAL_ADDRESS, 0]
    assert ("only the core dump's own memory" in recording.stderr) == bool(options)
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert (fault.launch, fault.data.reported_by) == (0, "cuLaunchKernel")


@pytest.mark.parametrize("options", [[], ["--crash"]])
def test_each_fault_has_its_own_launch(cudatap, options):
    recording = crash_runs.record(cudatap, "crashes", "reset", "fault", options=options,
                                  exit_code=0)
    faults = crash_runs.findings(cudatap, recording, "fault", "unfinished")
    assert [(fault.launch, fault.repeats) for fault in faults] == [(0, 0), (1, 0)]


def test_memory_that_came_after_the_fault_is_refused(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "reset", "store", options=["--crash"],
                                  exit_code=0)
    assert crash_runs.values(cudatap, recording, "--launch", 0, "--arg", 1, "--type", "int32",
                             "--count", 2) == [0, 1]
    result = cudatap.run("dump", recording, "--launch", 1, "--arg", 0)
    assert result.exit_code == 2 and "allocated only after the fault" in result.stderr


def test_the_threads_own_device_is_not_blamed_for_anothers_fault(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "other_device", options=[], exit_code=0)
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert (fault.launch, fault.data.in_flight) == (None, [0, 1])


@pytest.mark.parametrize("options", [[], ["--crash"]])
def test_an_error_that_comes_again_is_no_fault_of_another_device(cudatap, options):
    recording = crash_runs.record(cudatap, "crashes", "told_twice", options=options, exit_code=0)
    assert recording.told == {"first": ILLEGAL_ADDRESS, "second": ILLEGAL_ADDRESS}
    fault, = crash_runs.findings(cudatap, recording, "fault")
    assert (fault.launch, fault.repeats) == (0, 1)


@pytest.mark.parametrize("run_on", [None, 1])
def test_a_wait_for_another_device_gets_its_error(cudatap, run_on):
    recording = crash_runs.record(cudatap, "crashes", "other_device_later", options=["--crash"],
                                  exit_code=0, env={"STAND_IN_RUN_ON": run_on})
    assert recording.told == {"first": ILLEGAL_ADDRESS}


def test_another_context_is_not_told_of_the_fault(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "bystander", options=["--crash"], exit_code=0)
    assert recording.told == {"bystander": 0, "first": ILLEGAL_ADDRESS}


def test_a_launch_that_nothing_waited_for_is_not_called_clean(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "unawaited", options=[], exit_code=0)
    report = crash_runs.check(cudatap, recording, exit_code=0)
    assert report["verdict"] == "partly_checked"
    assert report["unchecked"] == [
        "whether the last work faulted or hung: no call saw the end of launch 0"]


@pytest.mark.parametrize("result", [810, 911])
def test_every_result_that_ends_a_context_is_a_fault(cudatap, result):
    recording = crash_runs.record(cudatap, "crashes", "reset", "store", options=[], exit_code=0,
                                  env={"STAND_IN_FAIL": f"cuCtxSynchronize:{result}"})
    assert crash_runs.findings(cudatap, recording, "fault")[0].data.result == result


def test_nothing_waits_where_the_driver_would_not(cudatap):
    recording = crash_runs.record(cudatap, "crashes", "beside_a_kernel", options=["--crash"],
                                  exit_code=0, env={"CUDA_MODULE_LOADING": "EAGER"})
    assert recording.told == {"waited": 0}


@pytest.mark.parametrize("rule, exit_code", [("kernel multiply", 1), ("finding fault", 0)])
def test_only_a_rule_that_names_it_suppresses_a_fault(module_cudatap, crashed, rule, exit_code):
    (module_cudatap.directory / "ignore").write_text(rule + "\n")
    assert module_cudatap.run("check", crashed, "--ignore", "ignore").exit_code == exit_code
