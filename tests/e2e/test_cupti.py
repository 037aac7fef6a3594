"""CUPTI adds cubins, times and a second count, and cudatap steps aside or goes without it."""

import re
import shutil

import pytest

import harness

MULTIPLE_SUBSCRIBERS = 39
MISSING = {"CUDATAP_CUPTI_LIBRARY": "/no/such/libcupti.so"}


def notes(recorded):
    return " ".join(recorded.run.end.notes)


def test_on_takes_every_cubin_from_cupti(cudatap):
    command = ("scenarios", "load", "zstd.fatbin", "cuModuleLoadData", "cuLibraryLoadData")
    with_it, without = (cudatap.record(*command, options=["--cupti", mode]).launches
                        for mode in ("on", "off"))
    assert [launch.module.source for launch in with_it + without] == ["cupti"] * 2 + ["fatbin"] * 2
    assert len({launch.kernel.code for launch in with_it + without}) == 1


def test_timing_gives_each_launch_its_time_on_the_gpu(cudatap):
    recorded = cudatap.record("scenarios", "every_call", options=["--timing"])
    timings = sorted(recorded.run.all("timing"), key=lambda timing: timing.launch)
    assert [timing.launch for timing in timings] == list(range(10))
    for earlier, later in zip(timings, timings[1:]):
        assert earlier.start < later.start
    for timing in timings:
        assert 0 < timing.start < timing.end < recorded.run.end.duration


@pytest.mark.parametrize("command, kernels", [
    ("scenarios every_call", 10), ("scenarios_per_thread every_call", 10),
    ("scenarios legacy_calls", 3), ("scenarios rejected", 1), ("scenarios threads 4 50", 200),
    ("scenarios system", 4)])
def test_verify_finds_no_launch_missing(cudatap, command, kernels):
    run = cudatap.record(*command.split(), options=["--verify"]).run
    assert run.end.verify.raw == {"kernels": kernels, "missing": 0, "finished": True}
    assert (run.gaps, run.all("timing")) == ([], [])


@pytest.mark.stand_in
def test_verify_finds_a_launch_that_went_past_the_hooks(cudatap):
    recorded = cudatap.record("scenarios", "past_the_hooks", options=["--verify"])
    assert recorded.run.end.verify.raw == {"kernels": 2, "missing": 1, "finished": True}
    assert set(recorded.run.gaps) == {"missed"}
    assert "nothing" in recorded.stderr


@pytest.mark.stand_in
def test_verify_does_not_vouch_for_a_process_that_was_killed(cudatap):
    recorded = cudatap.record("scenarios", "end", "kill", options=["--verify"], exit_code=137)
    assert recorded.run.end.verify.finished is False


def test_a_launch_that_a_filter_left_out_is_neither_missing_nor_timed(cudatap):
    run = cudatap.record("scenarios", "loop", 6,
                         options=["--verify", "--timing", "--kernel", "add"]).run
    assert run.end.verify.raw == {"kernels": 6, "missing": 0, "finished": True}
    assert sorted(timing.launch for timing in run.all("timing")) == [1, 3, 5]


@pytest.mark.parametrize("options", [[], ["--timing"]], ids=["default", "timing"])
@pytest.mark.parametrize("how", ["linked", "dlsym", "activity"])
def test_it_steps_aside_for_a_program_that_profiles_itself(cudatap, how, options):
    recorded = cudatap.record("self_profiling", "profile", how, options=options)
    assert (recorded.told.get("subscribe", 0), recorded.told["kernels"]) == (0, 2)
    assert [launch.module.source for launch in recorded.launches] == ["cupti"] * 2 + ["ptx"] * 2
    assert "stepped aside" in notes(recorded)
    assert recorded.run.gaps == []


def test_it_stays_away_where_the_program_subscribed_first(cudatap):
    recorded = cudatap.record("self_profiling", "profile_from_the_start")
    assert recorded.told == {"subscribe": 0, "kernels": 2}
    assert [launch.module.source for launch in recorded.launches] == ["ptx"] * 2


def test_on_does_not_step_aside(cudatap):
    recorded = cudatap.record("self_profiling", "profile", "linked", options=["--cupti", "on"])
    assert recorded.told["subscribe"] == MULTIPLE_SUBSCRIBERS
    assert [launch.module.source for launch in recorded.launches] == ["cupti"] * 4


def test_it_records_without_cupti_and_says_what_that_costs(cudatap):
    recorded = cudatap.record("scenarios", "add", 1, 2, "kernels.ptx", env=MISSING,
                              options=["--timing"])
    launch, = recorded.launches
    assert (launch.module.source, launch.arguments("iiQ")[:2]) == ("ptx", (1, 2))
    assert MISSING["CUDATAP_CUPTI_LIBRARY"] in notes(recorded) and "--timing" in notes(recorded)
    assert "CUPTI" in recorded.stderr


@pytest.mark.stand_in
def test_verify_without_cupti_does_not_pass_for_a_finished_count(cudatap):
    recorded = cudatap.record("scenarios", "add", 1, 2, env=MISSING, options=["--verify"])
    assert not (recorded.run.end.verify and recorded.run.end.verify.finished)
    assert "--verify" in recorded.stderr


@pytest.mark.parametrize("option", ["--timing", "--verify"])
def test_an_option_that_needs_cupti_is_refused_with_cupti_off(cudatap, option):
    refused = cudatap.record("no_cuda", options=["--cupti", "off", option], exit_code=125)
    assert refused.stdout == "" and option in refused.stderr


def test_verify_does_not_vouch_for_a_program_that_it_never_watched(cudatap):
    recorded = cudatap.record("true", options=["--verify", "--quiet"])
    assert recorded.run.end.verify.finished is False
    assert "--verify did not finish" in recorded.stderr
    assert "nothing was recorded" in recorded.stderr


def record_with_own_cupti(cudatap, folder):
    """Returns the recording, and the path of the program's copy of CUPTI in `folder`."""
    listing = cudatap.native("ldd", harness.PROGRAMS / "self_profiling",
                             env={"LD_PRELOAD": ""}).stdout
    packages = cudatap.directory / "site-packages"
    (packages / folder).mkdir(parents=True)
    copy = shutil.copy(re.search(r"libcupti\S* => (\S+)", listing).group(1), packages / folder)
    library = shutil.copy(harness.PROGRAMS / "libplug_in.so", packages)
    return cudatap.record("scenarios", "own_cupti", library, copy), copy


def test_it_takes_the_cupti_that_a_python_package_would_open_later(cudatap):
    recorded, _ = record_with_own_cupti(cudatap, "nvidia/cu13/lib")
    assert (recorded.told["subscribe"], recorded.launches[0].module.source) == (0, "cupti")
    assert recorded.run.end.notes == []


def test_it_tells_when_it_has_locked_out_the_programs_cupti(cudatap):
    recorded, copy = record_with_own_cupti(cudatap, "elsewhere")
    assert f"CUDATAP_CUPTI_LIBRARY={copy}" in recorded.stderr
    if harness.ON_GPU:
        assert recorded.told["subscribe"] == MULTIPLE_SUBSCRIBERS
