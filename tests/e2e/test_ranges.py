"""NVTX ranges are recorded with each launch, and --range filters by them."""

import pytest

import harness


def ranges(cudatap, recording):
    return [launch.get("ranges", []) for launch in cudatap.show_json(recording)]


def selected(cudatap, scenario, name):
    launches = cudatap.record("call_sites", scenario, options=["--range", name]).launches
    assert all(launch.n == launch.arguments("ii")[1] for launch in launches)
    return [launch.n for launch in launches]


def test_each_launch_has_its_ranges_and_each_site_is_stated_once(cudatap):
    recording = cudatap.record("call_sites", "nested_ranges")
    assert ranges(cudatap, recording) == [["set-up"], []] + [["step"], ["step", "inner"], []] * 2
    assert (len(recording.run.all("site")), recording.run.all("stack")) == (3, [])
    assert "step > inner\n" in cudatap.run("show", recording, "--launch", 3).stdout


def test_wide_event_registered_and_started_ranges_and_domains(cudatap):
    assert ranges(cudatap, cudatap.record("call_sites", "forms_of_ranges")) == [
        ["wide \u00e9\u4e2d\U0001f600", "event", "wide event"], ["second", "event"],
        ["io:event", "solver:sweep", "io:read"], ["io:read"]]


def test_the_program_sees_what_it_would_with_no_tool_and_may_pass_bad_pointers(cudatap):
    recording = cudatap.record("call_sites", "odd_ranges")
    native = cudatap.native("call_sites", "odd_ranges")
    assert len(native.told) == 5 and recording.told == native.told
    assert ranges(cudatap, recording) == [["", "", "", "", "xxx", "x" * 1024]]


@pytest.mark.parametrize("scenario, name, numbers", [
    ("nested_ranges", "step", [2, 3, 5, 6]),
    ("nested_ranges", "inner", [3, 6]),
    ("nested_ranges", "set-up", [0]),
    ("forms_of_ranges", "event", [0, 1, 2]),
    ("forms_of_ranges", "io:event", [2]),
    ("forms_of_ranges", "read", [2, 3]),
    ("ranges_and_threads", "step", [1, 2, 5, 6]),
    ("deep_ranges", "500", [0, 1]),
])
def test_range_keeps_the_launches_inside_it_and_their_numbers(cudatap, scenario, name, numbers):
    assert selected(cudatap, scenario, name) == numbers


@pytest.mark.parametrize("name, numbers", [("layer", [1, 3]), ("step", [2, 3])])
def test_a_node_is_in_the_ranges_of_its_capture_and_of_its_replay(cudatap, name, numbers):
    recording = cudatap.record("call_sites", "ranges_and_graphs", options=["--range", name])
    assert [launch.n for launch in recording.launches] == numbers


def test_launch_skip_counts_inside_the_range(cudatap):
    options = ["--range", "step", "--launch-skip", 1, "--launch-count", 2]
    recording = cudatap.record("call_sites", "nested_ranges", options=options)
    assert [launch.n for launch in recording.launches] == [3, 5]


def test_a_pushed_range_is_its_threads_and_a_started_one_the_processs(cudatap):
    assert ranges(cudatap, cudatap.record("call_sites", "ranges_and_threads")) == [
        [], [], ["step"], [], [], ["step"], ["step"], []]


def test_ranges_that_are_too_deep_to_keep_still_pair_with_their_pops(cudatap):
    outermost = [str(depth) for depth in range(64)]
    assert ranges(cudatap, cudatap.record("call_sites", "deep_ranges")) == [
        outermost, outermost, outermost, ["0", "1"]]


def test_a_name_that_never_occurs_is_told_with_those_that_did(cudatap):
    recording = cudatap.record("call_sites", "nested_ranges", options=["--range", "Step"])
    assert recording.launches == []
    assert ("no NVTX range is named 'Step'; the program's ranges include 'inner', 'set-up', 'step'"
            in recording.stderr)
    recording = cudatap.record("scenarios", "add", 1, 2, options=["--range", "step"])
    assert "no NVTX range is named 'step'; cudatap saw none at all" in recording.stderr


def test_captures_that_overlap_each_know_whether_they_opened_the_range(cudatap):
    recording = cudatap.record("call_sites", "range_between_captures", options=["--range", "layer"])
    assert [launch.n for launch in recording.launches] == [0]


def test_an_empty_name_is_refused(cudatap):
    result = cudatap.record("scenarios", "add", 1, 2, options=["--range", ""], exit_code=125)
    assert "--range needs an NVTX range's name" in result.stderr


@pytest.mark.skipif(bool(harness.SANITIZE), reason="the sanitizers keep freed memory")
def test_memory_is_bounded_with_ever_new_names(cudatap):
    recording = cudatap.record("call_sites", "endless_names", options=["--range", "late"])
    # The names alone are 80 MB.
    assert recording.told["grown_kilobytes"] < 16 << 10
    assert [launch.n for launch in recording.launches] == [1]


def test_another_tool_keeps_the_ranges_and_cudatap_says_so(cudatap):
    tool = harness.PROGRAMS / "sites/libnvtx_tool.so"
    recording = cudatap.record("call_sites", "nested_ranges", env={"NVTX_INJECTION64_PATH": tool})
    assert recording.stdout.count("tool_saw=") == 5
    assert ranges(cudatap, recording) == [[]] * 8
    assert f"NVTX ranges are not recorded: NVTX_INJECTION64_PATH gives them to {tool}" in (
        recording.stderr)
