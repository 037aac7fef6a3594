"""A stranger's run leads nowhere outside its folder, and what cudatap makes is private."""

import json
import os
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

import bisecting
import disassembler
import harness
from content_hashes import Scripts
from kept_runs import refusal, unpack
from listings import sass
from replays import capture, export

SCRIPT = "device a 32; device b 32; fill a 32 1; fill b 32 0; launch multiply b a 8 3"
RAYS_LOG = ["--launch", 1, "--arg", "log", "--count", 4]
OPEN_UMASK = {"umask": 0}


@pytest.fixture(scope="module")
def originals(module_cudatap):
    unpack("faults.tar.xz", module_cudatap.directory, ("rays.json", "past-end.json"))
    capture(module_cudatap, *Scripts(module_cudatap).command(SCRIPT), output="captured.json")
    return module_cudatap.directory


def received(cudatap, originals, name):
    """A copy of a run in a folder of its own, and its RUN.d."""
    folder = shutil.copytree(originals / f"{name}.d", cudatap.directory / f"received/{name}.d")
    return Path(shutil.copy(originals / name, folder.parent)), folder


@pytest.mark.parametrize("name, suffix, command", [
    ("rays.json", ".nvcudmp", ["check"]),
    ("rays.json", ".memory", ["dump", *RAYS_LOG]),
    ("past-end.json", ".cubin", ["check"]),
    ("captured.json", ".cubin", ["replay", "--export", "project"]),
    ("captured.json", ".zst", ["dump", "--launch", 0, "--arg", 0, "--when", "before"])])
def test_only_regular_files_beside_a_run_are_opened(cudatap, originals, name, suffix, command):
    def said():
        result = cudatap.run(*command, run)
        return " ".join((result.stdout + result.stderr).split())

    run, folder = received(cudatap, originals, name)
    files = list(folder.glob("*" + suffix))
    for file in files:
        file.unlink()
        file.symlink_to(originals / folder.name / file.name)
    assert f"{suffix} is a symbolic link" in said()
    for file in files:
        file.unlink()
        os.mkfifo(file)
    assert f"{suffix} is not a regular file" in said()
    shutil.rmtree(folder)
    folder.symlink_to(originals / folder.name)
    assert ".d is a symbolic link that leads out" in said()


def test_links_that_stay_with_the_run_are_followed(cudatap, originals):
    run, folder = received(cudatap, originals, "rays.json")
    edited = Path(shutil.copy(run, run.with_name("edited.json")))
    edited.with_name("edited.json.d").symlink_to(folder.name)
    (cudatap.directory / "latest.json").symlink_to(run)
    for name in (edited, "latest.json"):
        assert cudatap.run("dump", name, *RAYS_LOG).stdout.split()[-4:] == ["3", "10", "28", "0"]


@pytest.mark.parametrize("name, suffix, command", [
    ("past-end.json", ".cubin", ["check"]), ("rays.json", ".nvcudmp", ["dump", *RAYS_LOG]),
    ("captured.json", ".zst", ["replay"])])
def test_a_hash_is_never_a_path(cudatap, originals, name, suffix, command):
    run, folder = received(cudatap, originals, name)
    text = run.read_text()
    for file in folder.glob("*" + suffix):
        text = text.replace(file.stem, "../../" + file.stem)
        file.rename(cudatap.directory / file.name)
    run.write_text(text)
    result = cudatap.run(*command, run)
    assert f"{name} is damaged" in result.stdout + result.stderr


def test_a_run_is_not_written_through_a_link_for_its_folder(cudatap, originals):
    _, folder = received(cudatap, originals, "rays.json")
    before = sorted(folder.iterdir())
    (cudatap.directory / "run.json.d").symlink_to(folder)
    result = cudatap.record("scenarios", "add", 1, 2, output="run.json", exit_code=125)
    assert "run.json.d is a symbolic link" in result.stderr and sorted(folder.iterdir()) == before


def test_a_fifo_among_the_files_of_a_job_is_refused(cudatap):
    os.mkfifo(cudatap.directory / "1.json")
    assert "./1.json is not a regular file" in refusal(cudatap, "check", ".")


def test_the_recorded_command_and_environment_are_only_text(cudatap, originals):
    run, _ = received(cudatap, originals, "captured.json")
    program = cudatap.directory / "program"
    program.write_text(f"#!/bin/sh\ntouch '{cudatap.directory}/ran'\n")
    program.chmod(0o700)
    document = json.loads(run.read_text())
    document["run"]["command"] = [str(program)]
    document["records"][0].update(
        executable=str(program), command=[str(program)],
        environment={"CUDATAP_NVDISASM": str(program), "CUDATAP_PTXAS": str(program),
                     "RANK": "../ran"})
    run.write_text(json.dumps(document))
    tools = Path(disassembler.require()).parent
    for command in (["show"], ["check"], ["bank"], ["sass"], ["diff", run], ["replay"],
                    ["replay", "--export", "project"]):
        result = cudatap.run(*command, run, env={
            "LD_PRELOAD": None, "CUDATAP_NVDISASM": None, "PATH": f"{tools}:{os.environ['PATH']}"})
        assert result.exit_code == 0, result.stderr
    assert {each.name for each in cudatap.directory.iterdir()} == {"program", "project", "received"}


LINE_PTX = """.version 8.0
.target sm_90
.address_size 64
.visible .entry k() {{ .loc 1 1 0
  ret; }}
.file 1 "{path}"
"""


@pytest.mark.parametrize("name, is_stamped, is_quoted", [
    ("elsewhere/k.cu", True, True), ("elsewhere/id_rsa", True, False),
    ("elsewhere/link.cu", True, False), ("elsewhere/k.cu", False, False),
    ("received/k.cu", False, True)])
def test_a_cubin_gets_only_source_quoted(cudatap, name, is_stamped, is_quoted):
    ptxas = shutil.which("ptxas", path=os.environ["PATH"] + ":/usr/local/cuda/bin")
    if not ptxas:
        pytest.skip("needs ptxas")
    named = cudatap.directory / name
    for folder in ("elsewhere", "received"):
        (cudatap.directory / folder).mkdir()
    if named.name == "link.cu":
        named.symlink_to("id_rsa")
    named.write_text("the first line\n")
    os.utime(named, (1_000_000_000,) * 2)
    # ptxas notes the size and the time of a file that it finds.
    if not is_stamped:
        named.rename(cudatap.directory / "away")
    (cudatap.directory / "k.ptx").write_text(LINE_PTX.format(path=named))
    subprocess.run([ptxas, "-arch=sm_90", "-lineinfo", "k.ptx", "-o", "received/k.cubin"],
                   cwd=cudatap.directory, check=True)
    if not is_stamped:
        (cudatap.directory / "away").rename(named)
    listing = sass(cudatap, "received/k.cubin").stdout
    assert ("the first line" in listing, "not known to be source" in listing) == (
        is_quoted, not is_quoted)


def left_behind(cudatap, *options, **keywords):
    """A paused recording, and its folder of segments."""
    process = cudatap.start_recording("scenarios", "pause", output="run.json", options=options,
                                      **keywords)
    harness.read_until(process, "READY")
    folder, = cudatap.directory.glob("run.json.partial-*")
    return process, folder


def test_a_folder_of_segments_leads_nowhere_else(cudatap):
    process, folder = left_behind(cudatap)
    os.killpg(process.pid, signal.SIGKILL)
    cudatap.finish(process)
    collect = ["collect", folder, "-o", "run.json", "--remove"]
    outside = cudatap.directory / "cudatap-ring-mine"
    outside.mkdir()

    cubin, *_ = folder.glob("*.cubin")
    cubin.symlink_to(cubin.rename(outside / "file"))
    assert ".cubin is a symbolic link" in refusal(cudatap, *collect)
    cubin.unlink()
    os.mkfifo(cubin)
    assert ".cubin is a FIFO" in refusal(cudatap, *collect)
    cubin.unlink()

    ring = (folder / "ring").rename(cudatap.directory / "ring")
    (folder / "ring").symlink_to(outside)
    assert f"ring leads to {outside}" in refusal(cudatap, *collect)
    ring.replace(folder / "ring")
    assert cudatap.run(*collect).exit_code == 0 and (outside / "file").exists()


def modes_in(*folders):
    """Of all but links, by their paths."""
    return {path: path.lstat().st_mode for folder in folders
            for path in (folder, *folder.rglob("*")) if not path.is_symlink()}


def shared_among(modes):
    return [str(path) for path, mode in modes.items() if mode & 0o077]


def test_a_recording_in_progress_is_private(cudatap):
    process, folder = left_behind(cudatap, "--crash", "--capture", ".", **OPEN_UMASK)
    modes = modes_in(folder, (folder / "ring").resolve())
    cudatap.finish(process, "\n")
    assert {stat.S_IFMT(mode) for mode in modes.values()} == {
        stat.S_IFDIR, stat.S_IFREG, stat.S_IFIFO, stat.S_IFSOCK}
    # The driver makes the trigger, with its own mode, in a folder that only the user can enter.
    assert [path for path in shared_among(modes) if not path.endswith(".trigger")] == []


def test_what_the_commands_write_is_private(cudatap):
    program = [harness.PROGRAMS / "scenarios", "add", 1, 2]
    run = capture(cudatap, *program, **OPEN_UMASK)
    export(cudatap, run, env={"LD_PRELOAD": None}, **OPEN_UMASK)
    for command in (["dump", run, "--launch", 0, "--arg", 2, "--when", "after", "-o", "out.npy"],
                    ["baseline", "-o", "base.json", "--runs", 2, "--", *program]):
        result = cudatap.run(*command, **OPEN_UMASK)
        assert result.exit_code == 0, result.stderr
    assert bisecting.run(cudatap, program, program, "-o", "hunt", **OPEN_UMASK).exit_code == 0
    modes = modes_in(cudatap.directory)
    del modes[cudatap.directory]
    assert {path.suffix for path in modes} >= {".json", ".d", ".cubin", ".zst", ".npy", ".cpp"}
    assert shared_among(modes) == []


def test_the_program_keeps_its_own_umask(cudatap):
    assert cudatap.record("sh", "-c", "umask", umask=0o002).stdout == "0002\n"


def test_each_folder_that_bisect_makes_is_private(cudatap):
    cudatap.run("bisect", "--good", "true", "--bad", "true", "-o", "a/b/c", umask=0)
    assert [(cudatap.directory / name).stat().st_mode & 0o777
            for name in ("a", "a/b", "a/b/c")] == [0o700] * 3
