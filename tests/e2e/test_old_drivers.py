"""Where the driver cannot tell a kernel's parameters or name, the recording is the same."""

import pytest

import harness
import old_drivers

EVERY_LOAD = ["cuModuleLoad", "cuModuleLoadData", "cuLibraryLoadData", "cuLibraryGetModule",
              "cuKernelGetFunction"]


@pytest.fixture(scope="module", params=old_drivers.LACKING)
def old(request, tmp_path_factory):
    executable = old_drivers.executable_for(request.param, tmp_path_factory.mktemp("prefix"))
    with harness.Cudatap(tmp_path_factory.mktemp("old"), executable) as tool:
        yield tool


def kernels_of(recorded):
    return [(launch.name, launch.kernel.params, launch.kernel.code) for launch in recorded.launches]


@pytest.mark.parametrize("scenario", [
    ["load", "zstd.fatbin", *EVERY_LOAD], ["load", "kernels.ptx", "cuModuleLoadData"],
    ["every_call"], ["capture", 2], ["unload"]], ids=lambda words: "-".join(map(str, words[:2])))
def test_a_run_equals_that_on_a_new_driver(cudatap, old, scenario):
    # Only that tells the constants of this graph's nodes.
    options = ["--hash"] if "capture" in scenario else []
    new, recorded = (tool.record("scenarios", *scenario, options=options)
                     for tool in (cudatap, old))
    assert kernels_of(recorded) == kernels_of(new) != []
    assert recorded.run.gaps == []
    assert cudatap.diff(new, recorded).exit_code == 0


@pytest.mark.stand_in
def test_the_driver_is_not_asked(cudatap, old):
    new, recorded = (tool.added_driver_calls("scenarios", "add", 1, 2) for tool in (cudatap, old))
    assert (new["cuFuncGetParamInfo"], recorded["cuFuncGetParamInfo"]) == (3, 0)


def test_a_graph_that_runs_node_by_node_keeps_the_kernels_that_are_left_out(old):
    recorded = old.record("scenarios", "capture", 1, options=["--hash", "--kernel", "add"])
    assert recorded.told["from_graph"] == 70
    assert len(recorded.run.all("contents")) == len(recorded.launches) == 2


def test_without_a_cubin_the_arguments_are_unknown_and_never_the_same(old):
    recorded = old.record("scenarios", "load", "kernels.ptx", "cuModuleLoadData",
                          options=["--cupti", "off"])
    assert kernels_of(recorded)[0][:2] == ("_Z3addiiPi", None)
    assert old.diff(recorded, recorded).exit_code == 2
