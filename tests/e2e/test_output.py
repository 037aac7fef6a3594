"""Where the run file goes, and what happens when there is no room or no right to write it."""

import os
import resource
import socket
import struct

import pytest

import harness
from small_disks import record_with_small_tmpfs

MANY = 40_000


def assert_stopped_early(recorded, gap):
    """For `tags 0 MANY`: the program finished, and the run is a true beginning that says so."""
    assert "pid.0" in recorded.told
    assert recorded.run.gaps == [gap] and recorded.run.end.exit_code == 0
    assert "incomplete" in recorded.stderr
    assert 0 < len(recorded.launches) < MANY
    assert [launch.params for launch in recorded.launches] == [
        struct.pack("<ii", 0, step) for step in range(len(recorded.launches))]


@pytest.mark.stand_in
def test_the_default_output_and_nothing_else_is_left(cudatap):
    process = cudatap.start(cudatap.executable, "run", harness.PROGRAMS / "scenarios", "pause")
    harness.read_until(process, "READY")
    folder, = cudatap.directory.iterdir()
    ring = (folder / "ring").resolve()
    assert ring.exists()
    result = cudatap.finish(process, "\n", "cudatap.json")
    assert len(result.launches) == 4 and "cudatap.json" in result.stderr
    assert sorted(os.listdir(cudatap.directory)) == ["cudatap.json", "cudatap.json.d"]
    assert not ring.exists()


@pytest.mark.stand_in
def test_the_file_has_one_record_a_line(cudatap):
    recorded = cudatap.record("scenarios", "copies")
    lines = recorded.path.read_text().splitlines()
    assert sum(line.startswith('{"type":') for line in lines) == len(recorded.run.records)


def test_recordings_are_checked_against_the_schema(cudatap):
    """The harness validates every recording. This shows that the check is on, and can fail."""
    jsonschema = pytest.importorskip("jsonschema")
    run = cudatap.record("scenarios", "add", 1, 2).run
    del run.launches[0].raw["grid"]
    with pytest.raises(jsonschema.ValidationError):
        harness.check_schema(run)


@pytest.mark.stand_in
@pytest.mark.parametrize("variable", ["RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"])
def test_host_pid_and_rank_in_the_name(cudatap, variable):
    process = cudatap.start_recording("scenarios", "tags", 0, 1, output="%h-%r-%p.json",
                                      env={variable: 5})
    name = f"{socket.gethostname()}-5-{process.pid}.json"
    assert len(cudatap.finish(process, path=name).launches) == 1


@pytest.mark.parametrize("output", ["no/such/folder/run.json", "folder", "file/run.json",
                                    "/proc/run.json", "run.json.zst", "run.json.gz"])
def test_an_unwritable_output_is_refused_before_the_program_starts(cudatap, output):
    (cudatap.directory / "folder").mkdir()
    (cudatap.directory / "file").touch()
    refused = cudatap.record("no_cuda", output=output, exit_code=125)
    assert refused.stdout == "" and output in refused.stderr
    assert sorted(os.listdir(cudatap.directory)) == ["file", "folder"]


@pytest.mark.stand_in
def test_an_earlier_file_is_replaced_only_by_a_finished_one(cudatap):
    earlier = cudatap.record("scenarios", "add", 1, 2, output="run.json").path
    content = earlier.read_bytes()
    cudatap.record("no-such-program", output="run.json", exit_code=127)
    assert earlier.read_bytes() == content

    process = cudatap.start_recording("scenarios", "pause", output="run.json")
    harness.read_until(process, "READY")
    assert earlier.read_bytes() == content
    assert len(cudatap.finish(process, "\n", "run.json").launches) == 4


@pytest.mark.stand_in
def test_max_size_stops_the_recording_and_not_the_program(cudatap):
    recorded = cudatap.record("scenarios", "tags", 0, MANY, options=["--max-size", "200K"])
    assert_stopped_early(recorded, "max_size")
    assert 100 << 10 < recorded.path.stat().st_size <= 200 << 10
    assert cudatap.diff(recorded, recorded).exit_code == 2


@pytest.mark.stand_in
def test_a_limit_on_file_size_counts_as_a_full_disk(cudatap):
    recorded = cudatap.record(
        "scenarios", "tags", 0, MANY,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300 << 10,) * 2))
    assert_stopped_early(recorded, "disk_full")


@pytest.mark.stand_in
def test_a_failure_inside_the_library_stops_the_recording_and_not_the_program(cudatap):
    """A folder stands where the library would create its next segment."""
    process = cudatap.start_recording("scenarios", "table", "odd_table.cubin", 2000, "paused",
                                      output="run.json")
    harness.read_until(process, "READY")
    folder, = cudatap.directory.glob("run.json.partial-*")
    (folder / "0.calls.1").mkdir()
    result = cudatap.finish(process, "\n" * 20, "run.json")
    assert (result.exit_code, len(result.series("seen"))) == (0, 2000)
    assert result.run.gaps == ["failure"] and "0.calls.1" in result.stderr
    assert 100 <= len(result.launches) < 2000


@pytest.mark.stand_in
@pytest.mark.parametrize("size", ["600k", "2m", "5m"])
def test_a_full_disk_stops_the_recording_and_not_the_program(cudatap, size):
    (cudatap.directory / "small").mkdir()
    recorded = record_with_small_tmpfs(cudatap, cudatap.directory / "small", size, "small/run.json",
                                       "tags", 0, MANY)
    assert_stopped_early(recorded, "disk_full")


@pytest.mark.stand_in
def test_a_full_dev_shm_costs_only_snapshots(cudatap):
    if str(cudatap.directory).startswith("/dev/shm"):
        pytest.skip("the test's own folder is in /dev/shm")
    recorded = record_with_small_tmpfs(cudatap, "/dev/shm", "64k", "first.json", "scale", 5)
    launch, = recorded.launches
    assert recorded.series("seen") == [5]
    assert launch.constants_unknown or launch.constant("scale", "i") == 5
