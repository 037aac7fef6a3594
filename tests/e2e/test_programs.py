"""Programs that cannot be started or recorded, and a cudatap that has been installed elsewhere."""

import os
import shutil
import signal
import stat
import subprocess

import pytest

import harness

NOBODY = 65534


def assert_nothing_recorded(recorded, reason):
    assert recorded.launches == []
    assert any(reason in note for note in recorded.run.end.notes), recorded.run.end
    assert reason in recorded.stderr


@pytest.mark.parametrize("program, exit_code", [
    ("no-such-program", 127), ("./no/such/program", 127), ("./data", 126), ("./folder", 126)])
def test_a_program_that_does_not_start(cudatap, program, exit_code):
    (cudatap.directory / "data").write_text("not executable")
    (cudatap.directory / "folder").mkdir()
    assert program in cudatap.record(program, exit_code=exit_code).stderr
    assert sorted(os.listdir(cudatap.directory)) == ["data", "folder"]


def test_no_program_is_a_usage_error(cudatap):
    refused = cudatap.run("run", "-o", "run.json")
    assert refused.exit_code == 125 and "program" in refused.stderr.lower()


@pytest.mark.parametrize("script, exit_code", [
    ("exit 0", 0), ("exit 42", 42), ("kill -USR1 $$", 128 + signal.SIGUSR1)])
def test_cudatap_exits_as_the_program_did(cudatap, script, exit_code):
    assert cudatap.record("sh", "-c", script, exit_code=None).exit_code == exit_code


@pytest.mark.parametrize("program, reason", [
    ("no_cuda", "no call to the CUDA driver"), ("no_cuda_static", "is statically linked")])
def test_a_program_without_cuda_runs_and_gets_a_note(cudatap, program, reason):
    recorded = cudatap.record(program, exit_code=3)
    assert recorded.stdout == "hello\n"
    assert_nothing_recorded(recorded, reason)
    assert cudatap.diff(recorded, recorded).exit_code == 2


def test_a_setuid_program_runs_and_gets_a_note(cudatap):
    program = shutil.copy(harness.PROGRAMS / "no_cuda", cudatap.directory)
    try:
        os.chown(program, NOBODY, NOBODY)
    except OSError:
        pytest.skip("only root can make a program that is setuid to another user")
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("the test's folder is mounted nosuid")
    os.chmod(program, 0o755 | stat.S_ISUID)
    recorded = cudatap.record(program, exit_code=3)
    assert recorded.stdout == "hello\n"
    assert_nothing_recorded(recorded, "is setuid or setgid")


def test_a_program_that_uses_cuda_but_launches_nothing_gets_a_note(cudatap):
    recorded = cudatap.record("scenarios", "no_launch")
    assert_nothing_recorded(recorded, "launched no kernel")
    assert len(recorded.run.all("allocation")) == 1


@pytest.mark.stand_in
def test_a_script_that_starts_the_cuda_program(cudatap):
    script = cudatap.directory / "job.sh"
    script.write_text(f'#!/bin/sh\ncd /\n"{harness.PROGRAMS}/scenarios" add "$1" 15 | cat\n')
    script.chmod(0o755)
    assert cudatap.record("./job.sh", 10).launches[0].arguments("iiQ")[:2] == (10, 15)


@pytest.fixture
def installation(tmp_path):
    """A prefix that `cmake --install` has filled, or for a bundle a copy of its two files."""
    prefix = tmp_path / "prefix"
    if (harness.BUILD / "cmake_install.cmake").exists():
        subprocess.run(["cmake", "--install", harness.BUILD, "--prefix", prefix], check=True)
    else:
        for folder in ("bin", "lib/cudatap"):
            shutil.copytree(harness.BUILD / folder, prefix / folder)
    return prefix


@pytest.mark.stand_in
@pytest.mark.parametrize("name", ["moved", "with space and:colon"])
def test_an_installation_can_be_moved_and_linked_to(tmp_path, installation, name):
    link = tmp_path / "link"
    link.symlink_to(installation.rename(tmp_path / name) / "bin/cudatap")
    work = tmp_path / f"work {name}"
    work.mkdir()
    with harness.Cudatap(work, link) as moved:
        assert len(moved.record("scenarios", "system").launches) == 4
    assert sorted(os.listdir(work)) == ["run0.json", "run0.json.d"]


@pytest.mark.stand_in
def test_a_missing_library_is_named_before_the_program_starts(tmp_path, installation):
    (installation / "lib/cudatap/libcudatap.so").unlink()
    with harness.Cudatap(tmp_path, installation / "bin/cudatap") as broken:
        refused = broken.record("no_cuda", exit_code=125)
    assert refused.stdout == "" and "libcudatap.so" in refused.stderr
