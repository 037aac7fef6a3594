"""A patched kernel stands in for its original: same data, attributes, errors and output.

Starting a process on the GPU takes seconds, so each plays several scenarios.
"""

import collections
import shlex

import pytest

import probing
import toolkit
from truth.traces import Verdict

pytestmark = pytest.mark.gpu

RELEASE = ""
DEBUG = "-G"
LINKED = "-rdc=true"
ONLY_PTX = "-arch=compute_90 -code=compute_90"

VARIABLES = "58\n1061\n2064\n3067\n4 11\n"


def probe(cudatap, scenarios, *options, kernel=".", at="entry", build=RELEASE):
    return probing.probe(cudatap, ["--kernel", kernel, "--at", at, *options],
                         probing.build("sharing.cu", build), *scenarios.split())


def launches(log):
    return sorted({(record.launch, record.kernel) for record in log.records})


def numbers(log):
    return [number for number, _ in launches(log)]


@pytest.mark.parametrize("build", [RELEASE, DEBUG, LINKED, ONLY_PTX])
def test_variables_virtual_calls_printf_and_assert_work_in_each_build(cudatap, build):
    log = probe(cudatap, "variables virtual_calls from_the_device system_calls", at="all",
                build=build)
    from_device = "99\n" if build == LINKED else ""
    expected = f"{VARIABLES}18\n{from_device}said 5\nsaid 0\ncudaErrorAssert\n"
    assert log.stdout == expected, log.stderr
    assert "Assertion `value != 0` failed" in log.stderr
    assert numbers(log) == [*range(12), *([13, 14] if build == LINKED else [12, 13])], log.stderr
    assert ("calls the device runtime" in log.stderr) == (build == LINKED)


def test_each_way_to_launch_is_probed_and_gives_what_it_gives_alone(cudatap):
    scenarios = ("reset wide_parameters attributes clusters cooperative threads "
                 "first_launch_during_a_capture graph_with_allocation graphs")
    log = probe(cudatap, scenarios, "--if", "threadIdx.x == 0 && blockIdx.x == 0")
    native = cudatap.native(probing.build("sharing.cu"), *scenarios.split())
    assert native.exit_code == 0 and log.stdout == native.stdout
    assert collections.Counter(record.kernel for record in log.records) == {
        "count": 406, "gather": 3, "last_word": 1, "in_shared": 3, "cluster_size": 2,
        "across_grid": 1, "scale": 404, "store": 4}, log.stderr
    assert len(launches(log)) == len(log.records)
    assert log.summary["unprobed_launches"] == 1 and "its graph has to run whole" in log.stderr
    first = numbers(log)[-9]
    assert launches(log)[-9:] == list(enumerate(["count", "store", "scale"] * 3, first))


def test_objects_pass_between_patched_and_original_kernels(cudatap):
    log = probe(cudatap, "virtual_calls virtual_calls", "--launch-skip", "1", "--launch-count", "4",
                kernel="make_shape|measure", at="all", build=DEBUG)
    assert log.stdout == "18\n18\n" and numbers(log) == [1, 2, 4, 5]


def test_a_launch_that_a_running_kernel_waits_for_is_not_held_back(cudatap):
    log = probe(cudatap, "kernels_that_wait", kernel="store")
    assert log.stdout == "1\n2\n" and launches(log) == [(2, "store")]
    assert "waits for the kernels that are running" in log.stderr


def test_nor_is_one_that_another_threads_later_kernel_waits_for(cudatap):
    assert probe(cudatap, "threads_that_wait", kernel="store").stdout == "1\n"


@pytest.mark.parametrize("build", [RELEASE, DEBUG, LINKED])
def test_a_constants_address_is_the_originals_and_a_full_stack_has_room(cudatap, build):
    scenarios = "full_stack stored_address"
    log = probe(cudatap, scenarios, at="all", build=build)
    native = cudatap.native(probing.build("sharing.cu", build), *scenarios.split())
    assert native.stdout.endswith("\n77 1\n") and log.stdout == native.stdout
    assert numbers(log) == [0, 1, 2]
    verdict = Verdict(log)
    assert not verdict.faults, verdict.report()


def test_probes_read_memory_until_it_is_freed_and_constants_that_the_kernel_does_not(cudatap):
    log = probe(cudatap, "lifetimes", "--print", "*maybe, unread", kernel="peek", build=DEBUG)
    records = sorted(log.records, key=lambda record: record.launch)
    assert [record["*maybe"].value for record in records[0::2]] == [1, 2, 3, 4, 5]
    assert [bool(record["*maybe"].unavailable) for record in records[1::2]] == [True] * 5
    assert {record["unread"].value for record in records} == {1234}


def test_two_processes_each_get_their_patch_however_modules_are_loaded(cudatap):
    command = shlex.quote(str(probing.build("sharing.cu"))) + " variables"
    log = probing.probe(cudatap, ["--kernel", "gather", "--at", "entry"], "/bin/sh", "-c",
                        f"{command} & CUDA_MODULE_LOADING=EAGER {command}; wait")
    assert log.stdout == VARIABLES * 2 and len(launches(log)) == 8


@pytest.mark.parametrize("build", [RELEASE, ONLY_PTX])
def test_it_works_under_the_debugger_where_cupti_is_not_free(cudatap, build):
    debugger = toolkit.require("cuda-gdb")
    log = probing.probe(cudatap, ["--kernel", "gather", "--at", "entry"], debugger, "-batch",
                        "-ex", "run", "--args", probing.build("sharing.cu", build), "variables")
    assert VARIABLES in log.stdout and numbers(log) == [1, 3, 5, 7], log.stderr
