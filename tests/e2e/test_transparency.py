"""The program sees the same world under cudatap as without it."""

import os
import re
import signal
import struct
import subprocess

import pytest

import harness


def test_stdin_stdout_and_arguments_are_the_programs_own(cudatap):
    words = ["two words", "", "-o", "--kernel", "diff", "--", '"\\\n\u00e9']
    recorded = cudatap.record("scenarios", "echo", *words, input="first\nsecond\n")
    assert recorded.stdout == "first\nsecond\n" + "".join(f"[{word}]" for word in words)
    own, *others = recorded.stderr.splitlines()
    assert own == "the program's own stderr"
    assert others and all(line.startswith("cudatap: ") for line in others)
    assert recorded.run.header.command[2:] == recorded.launches[0].process.command[2:] == words


@pytest.mark.stand_in
def test_an_argument_that_is_not_utf8_still_gives_valid_json(cudatap):
    recorded = cudatap.record("scenarios", "echo", os.fsdecode(b"a\xff\x01z"), input="")
    assert recorded.run.header.command[2][::3] == "az"


@pytest.mark.stand_in
def test_quiet_says_nothing(cudatap):
    assert cudatap.record("scenarios", "add", 1, 2, options=["-q"]).stderr == ""


@pytest.mark.stand_in
@pytest.mark.parametrize("env", [{}, {"STAND_IN_ERRNO": 1}], ids=["kept", "set_by_the_driver"])
def test_errno_is_what_the_driver_left(cudatap, env):
    recorded = cudatap.record("scenarios", "errno_after_calls", env=env)
    assert len(recorded.told) == 9
    assert recorded.told == cudatap.native("scenarios", "errno_after_calls", env=env).told


@pytest.mark.parametrize("scenario", ["dlsym_answers", "odd_questions"])
def test_look_ups_and_their_errors_are_unchanged(cudatap, scenario):
    def answers(result):
        # dlerror begins with the file that asked. For a name that the library exports, only the
        # library can make the look-up fail, and it is that file.
        return re.sub(r"(before_it_is_loaded=null, )\S+: ", r"\1", result.stdout).splitlines()

    native = cudatap.native("lookups", scenario)
    assert native.exit_code == 0 and len(native.told) > 10
    assert answers(cudatap.record("lookups", scenario)) == answers(native)


@pytest.mark.stand_in
def test_no_descriptor_thread_or_signal_handler_is_added(cudatap):
    def as_nohup_does():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    for prepare in (None, as_nohup_does):
        native = cudatap.native("scenarios", "surroundings", preexec_fn=prepare)
        assert native.told[f"signal.{signal.SIGHUP:d}"] == (10 if prepare else 0)
        assert cudatap.record("scenarios", "surroundings", preexec_fn=prepare).told == native.told


@pytest.mark.stand_in
def test_a_program_that_closes_every_descriptor_and_changes_its_folder(cudatap):
    recorded = cudatap.record("scenarios", "close_descriptors", 5000)
    assert [launch.params for launch in recorded.launches[3:-1]] == [
        struct.pack("<ii", 0, step) for step in range(5000)]
    assert recorded.launches[-1].constant("scale", "i") == 3
    assert recorded.run.gaps == []
    assert (cudatap.directory / "own").read_bytes() == b""


@pytest.mark.stand_in
def test_closed_standard_streams_stay_closed_and_spoil_nothing(cudatap):
    recorded = cudatap.record("scenarios", "tags", 0, 3, preexec_fn=lambda: os.closerange(0, 3))
    assert (len(recorded.launches), recorded.run.gaps) == (3, [])


@pytest.mark.stand_in
def test_a_launch_from_an_exit_handler(cudatap):
    assert cudatap.record("scenarios", "launch_at_exit").launches[-1].arguments("ii") == (9, 9)


def test_the_users_own_preload_is_kept(cudatap):
    preload = f"{harness.sanitizer_runtime()} {harness.PROGRAMS}/libshim.so".strip()
    recorded = cudatap.record("scenarios", "parent", env={"LD_PRELOAD": preload})
    assert recorded.told["parent"] < 0
    assert len(recorded.launches) == 3


@pytest.mark.stand_in
@pytest.mark.skipif("thread" in harness.SANITIZE, reason="ASan and TSan cannot share a process")
@pytest.mark.parametrize("options", [None, "detect_leaks=1"])
def test_a_program_built_with_asan(cudatap, options):
    recorded = cudatap.record("scenarios_asan", "add", 10, 15,
                              env={"LD_PRELOAD": None, "ASAN_OPTIONS": options})
    assert recorded.launches[0].arguments("iiQ")[:2] == (10, 15)


@pytest.mark.skipif("thread" in harness.SANITIZE, reason="TSan needs randomisation off throughout")
def test_address_randomisation_is_off_unless_it_is_kept(cudatap):
    if not cudatap.native("scenarios", "randomisation").told["randomised"]:
        pytest.skip("address randomisation is already off")
    allowed = subprocess.run("setarch -R true", shell=True, capture_output=True).returncode == 0
    for options, randomised in [([], not allowed), (["--keep-aslr"], True)]:
        recorded = cudatap.record("scenarios", "randomisation", options=options)
        assert recorded.told["randomised"] == randomised
        assert recorded.run.header.address_randomisation is randomised


@pytest.mark.stand_in
def test_only_cuda_and_rank_variables_are_stored(cudatap):
    env = {"CUDA_VISIBLE_DEVICES": "0", "RANK": "3", "CUDA_SECRET": "hush-hush", "KEY": "hush-hush"}
    recorded = cudatap.record("scenarios", "add", 1, 2, env=env)
    assert recorded.launches[0].process.environment.raw.items() >= {
        ("CUDA_VISIBLE_DEVICES", "0"), ("RANK", "3")}
    assert "hush-hush" not in recorded.path.read_text()
