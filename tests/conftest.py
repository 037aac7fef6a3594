"""The fixtures and markers that all of the Python tests share."""

import collections
import os
import signal

import pytest

pytest.register_assert_rewrite("harness", "constant_readings")

import harness  # noqa: E402

# TSan is only in the library. These test the reading side, or record programs of one thread.
NOT_FOR_TSAN = ("test_bank", "test_binaries", "test_sass", "test_reading", "test_recordings",
                "test_file_", "test_perfetto", "test_hostile_names", "test_released_versions",
                "test_report", "test_baseline", "test_noise", "test_origins", "test_ranks",
                "test_rebuilds", "test_types", "test_options", "test_output", "test_code",
                "test_programs", "test_truth_model", "test_probe_command", "test_probe_dumps",
                "test_probe_refusal", "test_check", "test_nans", "test_ordering",
                "test_core_dumps", "test_changed_replays", "test_bisect", "test_doctor")


def pytest_collection_modifyitems(items):
    """A sanitizer makes each case several times as slow, and they mostly reach the same code."""
    if not harness.SANITIZE or os.environ.get("CUDATAP_ALL_CASES"):
        return
    cases = collections.defaultdict(list)
    for item in items:
        cases[item.path, item.originalname].append(item)
    skip = pytest.mark.skip(reason="a sanitizer takes only the last case: set CUDATAP_ALL_CASES=1")
    for of_test in cases.values():
        for item in of_test[:-1]:
            item.add_marker(skip)


def pytest_sessionstart():
    # The tests' programs would inherit that nohup, or a shell's background job, ignores these.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    if not harness.EXECUTABLE.exists():
        raise pytest.UsageError(f"{harness.EXECUTABLE} is missing: build it, or set CUDATAP_BUILD")


def pytest_report_header():
    driver = "the real one" if harness.ON_GPU else "the stand-in"
    return f"build: {harness.BUILD}, driver: {driver}, sanitizers: {harness.SANITIZE or 'none'}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not harness.ON_GPU:
        pytest.skip("needs a real GPU: set CUDATAP_TEST_GPU=1")
    if item.get_closest_marker("stand_in") and harness.ON_GPU:
        pytest.skip("needs the stand-in driver: unset CUDATAP_TEST_GPU")
    if "thread" in harness.SANITIZE and item.path.name.startswith(NOT_FOR_TSAN):
        pytest.skip("TSan would find nothing in a test with no threads in the library")


@pytest.fixture
def cudatap(tmp_path):
    """The built cudatap, working in a folder of the test's own."""
    with harness.Cudatap(tmp_path) as tool:
        yield tool


@pytest.fixture(scope="module")
def module_cudatap(tmp_path_factory):
    """The same, for a recording that several tests of a file read."""
    with harness.Cudatap(tmp_path_factory.mktemp("module")) as tool:
        yield tool
