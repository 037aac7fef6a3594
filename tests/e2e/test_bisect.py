"""bisect up to its probes, for which the stand-in driver runs no code."""

import os
import signal
import time
from pathlib import Path

import pytest

import bisecting
import harness
from content_hashes import outline

BUFFERS = "device a 64; device b 64; device c 64; fill b 64 0; fill c 64 0;"
CHANGED = "load contents/changed.cubin;"


def script(value=1, factor=3, before="", between="", after=""):
    text = (f"{BUFFERS} fill a 64 {value}; {before} launch multiply b a 16 {factor}; {between}"
            f"launch multiply c b 16 5; {after}")
    return [harness.PROGRAMS / "buffers", "script", *filter(None, map(str.strip, text.split(";")))]


def test_builds_that_agree_are_the_same(cudatap):
    result = bisecting.run(cudatap, script(), script(), "-o", "my hunt")
    assert result.exit_code == 0 and result.stdout.startswith("same: 2 launches")
    assert "record the bad build" in result.stderr
    assert "  cudatap diff 'my hunt/good.json' 'my hunt/bad.json'\n" in result.stdout
    assert cudatap.diff("my hunt/good.json", "my hunt/bad.json").exit_code == 0


def test_another_argument_is_named_and_nothing_is_replayed(cudatap):
    report = bisecting.report(cudatap, script(), script(factor=4))
    assert outline(report["diff"])[0] == (0, "arguments", "argument 3", "output argument 0")
    assert report["good_with_itself"]["verdict"] == "same" and "launch" not in report


def test_another_input_is_named_with_its_writer(cudatap):
    result = bisecting.run(cudatap, script(), script(value=2), "--quiet")
    assert (result.exit_code, result.stderr) == (1, "")
    assert "same arguments, other inputs" in result.stdout
    assert "last written by a memset" in result.stdout


def test_other_code_is_replayed_on_the_good_builds_inputs(cudatap):
    report = bisecting.report(cudatap, script(), script(between=CHANGED))
    assert report["launch"]["good"] == {"number": 1, "kernel": "multiply", "outcomes": 1}
    buffer, = report["buffers"]
    assert (buffer["differing"], buffer["first"]["index"]) == (16, 0)
    good, bad = (int(buffer["first"][build]["bits"], 16) for build in ("good", "bad"))
    assert bad == good + 1
    assert any("--capture '^multiply$' --launch-skip 1 " in each["command"]
               for each in report["commands"])
    if not harness.ON_GPU:
        assert report["limit"] and not report.get("trail")


def test_a_chosen_launch_is_judged_by_its_replays_alone(cudatap):
    report = bisecting.report(cudatap, script(), script(factor=4), "--launch", 1, exit_code=0)
    assert (report["verdict"], report["diff"]["verdict"]) == ("same", "different")
    result = bisecting.run(cudatap, script(), script(), "--launch", 2)
    assert result.exit_code == 2 and "the good build made 2 launches" in result.stderr


@pytest.mark.parametrize("after", ["", "launch multiply b c 16 7;"])
def test_a_result_behind_a_pointer_in_a_buffer_is_found_by_replays(cudatap, after):
    deposit = "upload_address a c; launch deposit a;" + after
    report = bisecting.report(cudatap, script(after=deposit), script(after=CHANGED + deposit))
    assert report["launch"]["good"]["number"] == 2
    assert [buffer["differing"] for buffer in report["buffers"]] == [1]


@pytest.mark.stand_in
def test_builds_whose_hidden_results_are_not_all_replayed_are_not_the_same(cudatap):
    # Another process's memory cannot be captured.
    deposit = "imported far; upload_address a far; launch deposit a;"
    result = bisecting.run(cudatap, script(after=deposit), script(after=CHANGED + deposit))
    assert result.exit_code == 2 and result.stdout.startswith("cannot tell")
    assert "--launch 2 tries the first" in result.stdout


def test_a_folder_with_other_files_is_left_alone(cudatap):
    (cudatap.directory / "good.json").write_text("mine")
    result = bisecting.run(cudatap, script(), script(), "-o", ".")
    assert result.exit_code == 2 and "has other files" in result.stderr
    assert (cudatap.directory / "good.json").read_text() == "mine"


def test_a_good_build_that_varies_first_leaves_no_verdict(cudatap):
    stamp = "launch stamp a;"
    result = bisecting.run(cudatap, script(before=stamp), script(before=stamp, between=CHANGED))
    assert result.exit_code == 2
    assert result.stdout.startswith("the good build disagrees with itself, no later than")


def test_a_good_build_that_varies_later_is_told_first_and_hides_nothing(cudatap):
    stamp = "launch stamp a;"
    result = bisecting.run(cudatap, script(after=stamp), script(factor=4, after=stamp))
    assert result.exit_code == 1
    assert result.stdout.startswith("the good build disagrees with itself too, from launch 2 on\n\n"
                                    "first difference: launch 0 of 3")


def test_a_command_that_launches_nothing_is_trouble_even_beside_an_earlier_hunt(cudatap):
    assert bisecting.run(cudatap, script(), script()).exit_code == 0
    result = bisecting.run(cudatap, script(), "echo chatter; ./no-such-program")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "the bad command launched no kernel, and ended with exit code 127" in result.stderr
    assert "chatter" in (cudatap.directory / "cudatap-bisect/02-run.log").read_text()


def has_ended(pid_file):
    status = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    return not status.exists() or status.read_text().rsplit(")")[-1].split()[0] == "Z"


HANG = "echo $$ >pid.new; mv pid.new pid; exec sleep 100"


def test_a_step_that_hangs_is_ended(cudatap):
    result = bisecting.run(cudatap, HANG, script(), "--timeout", 0.5)
    assert result.exit_code == 2
    assert 'the step "record the good build" did not end within 0.5 s' in result.stderr
    pid_file = cudatap.directory / "pid"
    assert not pid_file.exists() or has_ended(pid_file)


def test_a_signal_ends_the_program_too(cudatap):
    process = cudatap.start(cudatap.executable, "bisect", "--good", HANG, "--bad", "true")
    pid_file = cudatap.directory / "pid"
    while not pid_file.exists():
        assert process.poll() is None
        time.sleep(0.01)
    assert "another hunt is using" in bisecting.run(cudatap, "true", "true").stderr
    os.kill(process.pid, signal.SIGTERM)
    assert cudatap.finish(process).exit_code == 128 + signal.SIGTERM
    assert has_ended(pid_file)


@pytest.mark.parametrize("options, message", [
    (["-o", "hunt-%p"], "no % in it"), (["-o", "/dev/null/hunt"], "cannot make the folder"),
    (["--ignore", "absent.txt"], "absent.txt"), (["--max-trace", "0"], "--max-trace")])
def test_mistakes_show_before_anything_runs(cudatap, options, message):
    result = bisecting.run(cudatap, "touch ran", "true", *options)
    assert result.exit_code == 2 and message in result.stderr
    assert not (cudatap.directory / "ran").exists()


def test_diff_tells_git_bisect_to_skip_where_it_cannot_tell(cudatap):
    good, other = (harness.ROOT / f"tests/recordings/add-10-{n}.json" for n in (15, 16))
    empty = cudatap.record("true")
    assert [cudatap.diff(*runs, "--exit-125").exit_code for runs in (
        (good, good), (good, other), (empty, empty), (good, "absent.json"))] == [0, 1, 125, 125]
