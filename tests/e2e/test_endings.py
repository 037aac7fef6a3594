"""However the program or cudatap ends, every launch so far is in a valid file."""

import os
import pty
import signal
import termios
from pathlib import Path

import pytest

import harness

ILLEGAL_ADDRESS = 700


def scales(launches):
    return [launch.constant("scale", "i") for launch in launches]


def start_paused(cudatap, scenario="pause", **keywords):
    """Returns once the program has made three launches, whose `scale` is 0, 1 and 2."""
    process = cudatap.start_recording("scenarios", scenario, output="run.json", **keywords)
    return process, harness.read_until(process, "READY").told


@pytest.mark.parametrize("how, number, exit_code", [
    ("segfault", signal.SIGSEGV, None), ("abort", signal.SIGABRT, None),
    ("kill", signal.SIGKILL, None), ("_exit", None, 7), ("exit", None, 8)])
def test_a_program_that_dies(cudatap, how, number, exit_code):
    run = cudatap.record("scenarios", "end", how, exit_code=exit_code or 128 + number).run
    assert scales(run.launches) == [0, 1, 2]
    assert (run.end.signal, run.end.exit_code, run.gaps) == (number, exit_code, [])
    assert sorted(path.name for path in cudatap.directory.iterdir()) == ["run0.json", "run0.json.d"]


def test_a_program_that_faults_the_gpu(cudatap):
    recorded = cudatap.record("scenarios", "gpu_fault", exit_code=1)
    *earlier, faulting, later = recorded.launches
    assert recorded.told == {"synchronise": ILLEGAL_ADDRESS, "later_launch": ILLEGAL_ADDRESS}
    assert scales(earlier) == [0, 1, 2]
    assert (faulting.arguments("Qi"), faulting.result) == ((0, 1), 0)
    assert (later.arguments("Qi"), later.result) == ((0, 2), ILLEGAL_ADDRESS)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_cudatap_ends_the_program_and_gives_a_whole_file(cudatap, number):
    process, _ = start_paused(cudatap)
    process.send_signal(number)
    process.wait(harness.PATIENCE_SECONDS)
    result = cudatap.finish(process, path="run.json")
    assert (result.exit_code, result.run.end.signal) == (128 + number, number)
    assert (scales(result.launches), result.run.gaps) == ([0, 1, 2], [])


@pytest.mark.stand_in
def test_a_program_that_catches_sigterm_is_recorded_to_its_end(cudatap):
    process, _ = start_paused(cudatap, "catch_signals")
    process.terminate()
    harness.read_until(process, "CAUGHT")
    result = cudatap.finish(process, "\n", "run.json")
    assert (result.exit_code, result.told["caught"], len(result.launches)) == (0, 1, 4)


@pytest.mark.stand_in
def test_signals_to_the_process_group_reach_the_program_once(cudatap):
    numbers = [signal.SIGQUIT, signal.SIGINT, signal.SIGHUP]
    if "thread" in harness.SANITIZE:
        del numbers[1:]  # TSan holds signals back while the program waits in fgets
    process, _ = start_paused(cudatap, "catch_signals")
    # Stopped, cudatap gets to the signals only after the program has dealt with its own.
    process.send_signal(signal.SIGSTOP)
    for number in numbers:
        os.killpg(process.pid, number)
        harness.read_until(process, "CAUGHT")
    # cudatap takes the lower numbers first. This one ends the program.
    process.send_signal(signal.SIGUSR1)
    process.send_signal(signal.SIGCONT)
    assert process.wait(harness.PATIENCE_SECONDS) == 128 + signal.SIGUSR1
    assert "CAUGHT" not in cudatap.finish(process).stdout


@pytest.mark.stand_in
def test_ctrl_c_reaches_the_program_once(cudatap):
    keyboard, terminal = pty.openpty()
    name = os.ttyname(terminal)
    # The leader of a session gets the first terminal that it opens as its controlling one.
    process, _ = start_paused(cudatap, "catch_signals",
                              preexec_fn=lambda: os.close(os.open(name, os.O_RDWR)))
    os.write(keyboard, termios.tcgetattr(terminal)[6][termios.VINTR])
    harness.read_until(process, "CAUGHT")
    result = cudatap.finish(process, "\n", "run.json")
    os.close(keyboard)
    os.close(terminal)
    assert (result.exit_code, result.told["caught"], len(result.launches)) == (0, 1, 4)


@pytest.mark.stand_in
def test_a_reader_of_stderr_that_has_gone_does_not_cost_the_file(cudatap):
    reading, writing = os.pipe()
    os.close(reading)
    recorded = cudatap.record("scenarios", "add", 1, 2, stderr=writing)
    os.close(writing)
    assert len(recorded.launches) == 1


def kill_cudatap_midway(cudatap):
    """Lets the program finish alone, and returns the folder that is left."""
    process, _ = start_paused(cudatap)
    process.kill()
    process.wait()
    assert cudatap.finish(process, "\n").told["finished"] == 1
    folder, = cudatap.directory.glob("run.json.partial-*")
    return folder


def test_collect_makes_the_run_after_cudatap_was_killed(cudatap):
    (cudatap.directory / "run.json").write_text("an earlier run")
    folder = kill_cudatap_midway(cudatap)
    ring = (folder / "ring").resolve()
    assert (cudatap.directory / "run.json").read_text() == "an earlier run"

    for output, options in [("first.json", []), ("second.json", ["--remove"])]:
        assert folder.exists() and ring.exists()
        collected = cudatap.run("collect", folder, "-o", output, *options)
        assert collected.exit_code == 0, collected.stderr
        run = harness.Run(cudatap.directory / output)
        harness.check_schema(run)
        assert scales(run.launches[:3]) == [0, 1, 2] and run.launches[3].name == "tag"
        assert (run.gaps, run.end.exit_code, run.end.signal) == (["interrupted"], None, None)
        assert run.header.command[1:] == ["pause"]
        assert Path(f"{run.path}.d", run.launches[0].module.cubin + ".cubin").exists()
    assert not folder.exists() and not ring.exists()


@pytest.mark.stand_in
def test_collect_after_cudatap_and_the_program_were_killed_in_a_long_run(cudatap):
    """By then cudatap has collected some segments, and those launches must not be lost."""
    process = cudatap.start_recording("scenarios", "table", "odd_table.cubin", 10_000, "paused",
                                      output="run.json")
    for _ in range(80):
        harness.read_until(process, "READY")
        print(file=process.stdin, flush=True)
    harness.read_until(process, "READY")
    os.killpg(process.pid, signal.SIGKILL)
    cudatap.finish(process)
    folder, = cudatap.directory.glob("run.json.partial-*")
    assert cudatap.run("collect", folder, "-o", "run.json", "--remove").exit_code == 0
    launches = harness.Run(cudatap.directory / "run.json").launches
    assert [launch.constant("table")[-1] for launch in launches] == [
        index % 7 + 1 for index in range(8100)]


@pytest.mark.stand_in
@pytest.mark.parametrize("damage", ["ring_gone", "cut", "garbage"])
def test_collect_makes_a_valid_incomplete_run_from_a_damaged_folder(cudatap, damage):
    folder = kill_cudatap_midway(cudatap)
    segment, = folder.glob("*.calls.0")
    content = segment.read_bytes()
    middle = len(content.rstrip(b"\0")) - 40
    if damage == "ring_gone":
        for path in (folder / "ring").iterdir():
            path.unlink()
    else:
        segment.write_bytes(content[:middle] + b"\xa5" * (4096 if damage == "garbage" else 0))
    collected = cudatap.run("collect", folder, "-o", "run.json", "--remove")
    assert collected.exit_code == 0, collected.stderr
    run = harness.Run(cudatap.directory / "run.json")
    harness.check_schema(run)
    assert [launch.name for launch in run.launches[:3]] == ["read_scale"] * 3 and run.gaps
    if damage == "ring_gone":
        assert all(launch.constants_unknown for launch in run.launches[:3])


@pytest.mark.parametrize("name", ["missing", "empty", "file"])
def test_collect_refuses_what_is_no_recording(cudatap, name):
    (cudatap.directory / "empty").mkdir()
    (cudatap.directory / "file").write_text("{}")
    refused = cudatap.run("collect", name, "-o", "run.json", "--remove")
    assert refused.exit_code == 2 and name in refused.stderr
    assert sorted(path.name for path in cudatap.directory.iterdir()) == ["empty", "file"]
