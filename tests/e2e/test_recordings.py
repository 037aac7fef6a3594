"""The reading commands on runs that a real GPU made, and the manual's examples that show them."""

import re
import shlex
import struct
import subprocess

import pytest

import harness
from replays import dumped, replay

RECORDINGS = harness.ROOT / "tests/recordings"
EXAMPLES = harness.ROOT / "examples/recordings"
ALL = sorted([*RECORDINGS.glob("*.json"), *EXAMPLES.glob("*.json")])


@pytest.mark.parametrize("path", ALL, ids=lambda path: path.stem)
def test_every_launch_opens_whole(cudatap, path):
    run = harness.Run(path)
    harness.check_schema(run)
    shown = cudatap.show_json(path)
    assert [each["n"] for each in shown] == [launch.n for launch in run.launches]
    for each, launch in zip(shown, run.launches):
        assert [bytes.fromhex(argument["bytes"]) for argument in each["arguments"]] == [
            launch.argument(index) for index in range(len(launch.kernel.params))]
    last = cudatap.run("bank", path, "--launch", run.launches[-1].n, "c[0x0][0x0]")
    if run.launches[-1].module.source == "ptx":
        assert (last.exit_code, "compiled it from PTX" in last.stderr) == (2, True)
    else:
        known = "measured" if run.header.options.read_banks else "derived"
        assert f"blockDim.x = {run.launches[-1].block[0]} ({known})" in last.stdout


@pytest.mark.parametrize("first, second, exit_code, text", [
    ("add-10-15", "add-10-15-again", 0, "same: 1 launch"),
    ("add-10-15", "add-10-15-aslr", 0, "same: 1 launch"),
    ("add-10-15", "add-10-16", 1, "argument 1  c[0x0][0x214]  15  ->  16"),
    ("graph", "graph", 2, "cannot tell"),
])
def test_diff(cudatap, first, second, exit_code, text):
    result = cudatap.diff(RECORDINGS / f"{first}.json", RECORDINGS / f"{second}.json")
    assert (result.exit_code, text in result.stdout) == (exit_code, True), result.stdout


def test_a_capture_opens_whole(cudatap):
    subprocess.run(["tar", "-xf", RECORDINGS / "captured.tar.xz"], cwd=cudatap.directory,
                   check=True)
    harness.check_schema(harness.Run(cudatap.directory / "captured.json"))
    assert [struct.unpack("i", dumped(cudatap, "captured.json", 1, when, "--symbol", "calls"))
            for when in ("before", "after")] == [(6,), (7,)]
    # The stand-in does not know this kernel, and so leaves all as it was.
    report = replay(cudatap, "captured.json", 1)
    assert (report["result"], report["verdict"]) == (0, "same" if harness.ON_GPU else "different")


def test_timing_and_verification_are_no_difference(cudatap):
    timed = RECORDINGS / "blur-timing-verify.json"
    assert all(each["gpu_start"] < each["gpu_end"] for each in cudatap.show_json(timed))
    assert cudatap.diff(EXAMPLES / "a.json", timed).exit_code == 0


def test_the_readme_shows_what_the_commands_print(cudatap):
    readme = (harness.ROOT / "README.md").read_text()
    examples = re.findall(r"^\$ cudatap ((?:diff|bank) .*)\n((?:(?!\$ |```).*\n)+)", readme,
                          re.MULTILINE)
    assert [command.split()[0] for command, _ in examples] == ["diff", "bank"]
    for command, output in examples:
        assert cudatap.run(*shlex.split(command), cwd=EXAMPLES).stdout.startswith(output.rstrip())
