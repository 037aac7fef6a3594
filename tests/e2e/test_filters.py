"""Filters choose launches and keep their numbers."""

import pytest


@pytest.mark.stand_in
@pytest.mark.parametrize("options, numbers", [
    (["--kernel", "tag"], [0, 2, 4, 6, 8]),
    (["--kernel", r"^add\(int, int"], [1, 3, 5, 7, 9]),
    (["--kernel", "^_Z3add"], [1, 3, 5, 7, 9]),
    (["--kernel", "no_such_kernel"], []),
    (["--launch-skip", 7], [7, 8, 9]),
    (["--launch-count", 2], [0, 1]),
    (["--launch-count", 0], []),
    (["--launch-skip", 99], []),
    (["--kernel", "add", "--launch-skip", 1, "--launch-count", 2], [3, 5])], ids=str)
def test_a_filter_keeps_the_numbers(cudatap, options, numbers):
    recorded = cudatap.record("scenarios", "loop", 10, options=options)
    assert recorded.told["sum"] == 10
    assert [launch.n for launch in recorded.launches] == numbers
    for launch in recorded.launches:
        assert launch.argument(1 if launch.name == "tag" else 0)[0] == launch.n
    assert (recorded.run.end.launches_seen, recorded.run.gaps) == (10, [])
    assert ("the filters left out" in recorded.stderr) == (numbers == [])


@pytest.mark.stand_in
def test_the_run_states_its_filters(cudatap):
    options = ["--kernel", "add", "--launch-skip", 1, "--launch-count", 2]
    assert cudatap.record("scenarios", "loop", 10, options=options).run.header.options.raw == {
        "kernel": "add", "launch_skip": 1, "launch_count": 2, "cupti": "auto"}


@pytest.mark.stand_in
def test_the_window_counts_across_processes(cudatap):
    recorded = cudatap.record("scenarios", "exec",
                              options=["--launch-skip", 1, "--launch-count", 3])
    assert [(launch.n, launch.arguments("ii")) for launch in recorded.launches] == [
        (1, (0, 1)), (2, (1, 0)), (3, (1, 1))]


@pytest.mark.stand_in
def test_a_launch_that_is_left_out_takes_no_snapshot(cudatap):
    added = cudatap.added_driver_calls("scenarios", "repeat", "kernels.cubin", "read_scale", 10,
                                       options=["--launch-count", 3])
    assert added["cuMemcpyDtoHAsync_v2"] == 3


@pytest.mark.parametrize("options", [["--kernel", "add("], ["--launch-skip", "-1"],
                                     ["--launch-count", "many"], ["--max-size", "huge"]], ids=str)
def test_a_bad_option_is_refused_before_the_program_starts(cudatap, options):
    refused = cudatap.record("no_cuda", options=options, exit_code=125)
    assert refused.stdout == ""
    assert options[0] in refused.stderr or options[1] in refused.stderr
    assert list(cudatap.directory.iterdir()) == []
