"""`cudatap doctor` tells what works, and outlasts what does not."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import disassembler
import harness
from runtime_programs import compile_with_nvcc

# The stand-in compiles no PTX, and knows this kernel by its name.
KERNEL = """__constant__ unsigned weights[2];
extern "C" __global__ void %s(unsigned* out, unsigned start, unsigned long long wide) {
  out[threadIdx.x] = start * weights[0] + (weights[1] ^ wide >> 32);
}"""

# A driver with one GPU, on which nothing runs.
DRIVER = """#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int hang(void) { fclose(fopen("hangs", "w")); for (;;) pause(); }
int cuDriverGetVersion(int* version) { *version = VERSION; return STUB; }
int cuInit(unsigned flags) { return INIT; }
int cuDeviceGetCount(int* count) { *count = GPUS; return 0; }
int cuDeviceGetName(char* name, int size, int device) { strcpy(name, "Odd\\033[2J"); return 0; }
int cuDeviceGetAttribute(int* value, int which, int device) { *value = 8; return 0; }
int cuDevicePrimaryCtxRetain(void** context, int device) { return CONTEXT; }
"""
HEALTHY = {"VERSION": 13000, "STUB": 0, "INIT": 0, "GPUS": 1, "CONTEXT": 46}

# Most tests have no use for these, and nvcc takes a second.
NO_TOOLS = {f"CUDATAP_{name}": "/absent" for name in ("PTXAS", "NVCC", "NVDISASM")}


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """The variables with which the stand-in runs the known kernel."""
    source = tmp_path_factory.mktemp("doctor") / "known.cu"
    source.write_text(KERNEL % "cudatap_doctor")
    return {"STAND_IN_JIT_CUBIN": compile_with_nvcc(source, "-cubin -arch=sm_90",
                                                    source.with_suffix(".cubin"))}


def driver_with(folder, **behaviour):
    """The variables that put such a driver first."""
    compiler = shutil.which("gcc") or pytest.skip("needs gcc")
    macros = [f"-D{name}={value}" for name, value in {**HEALTHY, **behaviour}.items()]
    subprocess.run([compiler, "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", *macros, "-xc", "-",
                    "-o", folder / "libcuda.so.1"], input=DRIVER, text=True, check=True)
    return {"LD_LIBRARY_PATH": folder}


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


class Visit:
    """A run of `doctor --json`. visit["gpu 0"] is a check."""

    def __init__(self, cudatap, env, *options):
        scratch = cudatap.directory / "scratch 100%"
        scratch.mkdir(exist_ok=True)
        result = cudatap.run("doctor", "--json", *options,
                             env={**NO_TOOLS, "TMPDIR": scratch, **env})
        assert result.stderr == ""
        assert not list(scratch.iterdir())
        self.exit_code = result.exit_code
        self.report = json.loads(result.stdout)
        assert self.report["verdict"] == ["works", "problems", "unknown"][self.exit_code]
        self.checks = {f"{check['name']} {check.get('gpu', '')}".strip(): check
                       for check in self.report["checks"]}
        for check in self.checks.values():
            is_loss = check["status"] in ("limited", "missing", "failed")
            assert ("cost" in check) == ("fix" in check) == is_loss, check

    def __getitem__(self, name):
        return self.checks[name]

    def statuses(self, *names):
        return {self[name]["status"] for name in names}


@pytest.mark.gpu
def test_all_works_on_a_real_gpu(cudatap):
    visit = Visit(cudatap, {**dict.fromkeys(NO_TOOLS), **disassembler.environment()})
    assert visit.statuses("library", "shm", "driver", "gpu 0", "cupti", "ptxas", "nvcc", "nvdisasm",
                          "hash", "replay", "probes") == {"ok"}, visit.report
    assert visit["core-dumps"]["status"] == "found"
    assert visit.exit_code == 0


@pytest.mark.gpu
def test_a_real_gpu_is_recorded_with_nothing_but_its_driver(cudatap):
    visit = Visit(cudatap, {"CUDATAP_CUPTI_LIBRARY": "/absent"})
    assert visit.statuses("gpu 0", "hash") == {"ok"}, visit.report
    assert (visit["cupti"]["status"], visit.exit_code) == ("missing", 0)


@pytest.mark.gpu
def test_hidden_gpus_are_explained(cudatap):
    visit = Visit(cudatap, {"CUDA_VISIBLE_DEVICES": ""})
    assert "CUDA_ERROR_NO_DEVICE; CUDA_VISIBLE_DEVICES is ''" in visit["driver"]["detail"]
    assert visit.exit_code == 1


@pytest.mark.stand_in
def test_missing_tools_cost_features_and_recording_still_works(cudatap, stand_in):
    visit = Visit(cudatap, stand_in)
    assert visit.statuses("library", "driver", "gpu 0", "gpu 1", "cupti", "hash",
                          "replay") == {"ok"}, visit.report
    assert visit.statuses("ptxas", "nvcc", "nvdisasm") == {"missing"}
    assert visit["probes"]["status"] == "untested"
    assert visit["core-dumps"]["status"] == "found"
    assert visit["library"]["path"] == str(harness.LIBRARY)
    assert visit["driver"]["path"] == str(harness.STAND_IN / "libcuda.so.1")
    assert visit["cupti"]["path"] == str(harness.STAND_IN / "libcupti.so.13")
    assert visit["gpu 1"]["sm"] == 90 and "Stand-in GPU 1" in visit["gpu 1"]["detail"]
    assert "CUDATAP_NVDISASM is /absent" in visit["nvdisasm"]["detail"]
    assert visit.report["summary"].startswith("recording works; missing: ptxas, nvcc, nvdisasm")
    assert visit.exit_code == 0


@pytest.mark.stand_in
def test_tools_are_put_to_work_and_probes_that_do_not_run_fail(cudatap, stand_in):
    visit = Visit(cudatap, {**stand_in, **dict.fromkeys(NO_TOOLS), **disassembler.environment()})
    assert visit.statuses("ptxas", "nvcc", "nvdisasm") == {"ok"}, visit.report
    assert re.fullmatch(r"1\d\.\d+", visit["nvdisasm"]["version"])
    assert (visit["probes"]["status"], visit.exit_code) == ("failed", 1)


@pytest.mark.stand_in
def test_without_cupti_recording_works(cudatap, stand_in):
    visit = Visit(cudatap, {**stand_in, "CUDATAP_CUPTI_LIBRARY": "/absent"})
    assert visit["cupti"]["status"] == "missing"
    assert "CUDATAP_CUPTI_LIBRARY names /absent" in visit["cupti"]["detail"]
    assert visit.statuses("replay", "probes") == {"untested"}
    assert (visit["gpu 0"]["status"], visit.exit_code) == ("ok", 0)


@pytest.mark.stand_in
@pytest.mark.parametrize("call, name, words", [
    ("cuMemAddressReserve:2", "replay", "cuMemAddressReserve failed"),
    ("cuPointerGetAttribute:1", "hash", "has no hash"),
    ("cuLaunchKernel:719", "gpu 0", "cuLaunchKernel failed with CUDA_ERROR_LAUNCH_FAILED"),
    ("cuMemHostRegister_v2:1", "gpu 0", "lacks the launch's constants: no shared memory"),
])
def test_a_call_that_fails_shows_in_what_needs_it(cudatap, stand_in, call, name, words):
    visit = Visit(cudatap, {**stand_in, "STAND_IN_FAIL": call})
    assert visit[name]["status"] == "failed" and words in visit[name]["detail"], visit.report
    assert ("even without recording" in visit[name]["cost"]) == ("Launch" in call)
    assert visit.exit_code == 1


@pytest.mark.stand_in
def test_no_driver(cudatap):
    if "libcuda.so.1" in subprocess.getoutput("/sbin/ldconfig -p"):
        pytest.skip("this machine has a driver")
    visit = Visit(cudatap, {"LD_LIBRARY_PATH": None})
    assert (visit["driver"]["status"], visit["library"]["status"]) == ("missing", "ok")
    assert visit.statuses("cupti", "hash", "replay", "probes", "core-dumps") == {"untested"}
    assert visit.exit_code == 1


@pytest.mark.parametrize("behaviour, detail, fix", [
    ({"STUB": 34}, "CUDA_ERROR_STUB_LIBRARY", "the toolkit's stub"),
    ({"INIT": 803}, "for CUDA 13.0: cuInit failed with CUDA_ERROR_SYSTEM_DRIVER_MIS", "restart"),
    ({"GPUS": 0}, "it has no GPU", "nvidia-smi"),
    ({"INIT": "raise(SIGKILL)"}, "died of signal 9 (Killed) while in cuInit", "dmesg"),
])
def test_a_broken_driver(cudatap, tmp_path, behaviour, detail, fix):
    visit = Visit(cudatap, driver_with(tmp_path, **behaviour))
    driver = visit["driver"]
    assert (driver["status"], driver["path"]) == ("failed", str(tmp_path / "libcuda.so.1"))
    assert detail in driver["detail"] and fix in driver["fix"]
    assert "gpu 0" not in visit.checks
    assert visit.exit_code == 1


def test_an_old_driver(cudatap, tmp_path):
    visit = Visit(cudatap, driver_with(tmp_path, VERSION=12020))
    assert (visit["driver"]["status"], visit["driver"]["version"]) == ("limited", "12.2")
    assert "only from its cubin" in visit["driver"]["cost"]
    assert visit["core-dumps"]["status"] == "missing"


def is_running_in(folder):
    def has_it(process):
        try:
            return (process / "cwd").resolve() == folder and process.name != str(os.getpid())
        except OSError:
            return False
    return any(map(has_it, Path("/proc").glob("[0-9]*")))


def test_a_driver_that_hangs_is_given_up(cudatap, tmp_path):
    visit = Visit(cudatap, driver_with(tmp_path, INIT="hang()"), "--timeout", "3")
    assert "no answer within 3 s while in cuInit" in visit["driver"]["detail"]
    assert visit.exit_code == 1
    assert not is_running_in(tmp_path)


def test_a_signal_ends_it_and_the_recorded_program(cudatap, tmp_path):
    os.mkfifo(tmp_path / "hangs")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    process = cudatap.start(cudatap.executable, "doctor",
                            env={**driver_with(tmp_path, CONTEXT="hang()"), "TMPDIR": scratch})
    subprocess.run(["cat", tmp_path / "hangs"], check=True, timeout=harness.PATIENCE_SECONDS)
    process.send_signal(signal.SIGTERM)
    result = cudatap.finish(process)
    assert result.exit_code == 128 + signal.SIGTERM
    assert re.search("^ok +driver ", result.stdout, re.MULTILINE)
    assert not list(scratch.iterdir())


def test_the_text_gives_cost_and_fix_and_no_control_character(cudatap, tmp_path):
    result = cudatap.run("doctor", env={**NO_TOOLS, **driver_with(tmp_path)})
    assert ("failed    gpu 0       Odd\\x1b[2J, sm_88: cuDevicePrimaryCtxRetain failed with "
            "CUDA_ERROR_DEVICE_UNAVAILABLE\n"
            "                      cost: the kernel does not run here even without recording\n"
            "                      fix:  see what nvidia-smi") in result.stdout
    assert result.stdout.splitlines()[-1].startswith(
        "recording was not seen to work; failed: gpu 0; missing: ptxas")


def test_a_tool_that_only_starts_is_not_called_fine(cudatap, tmp_path):
    idle = script(tmp_path / "idle", "echo 'Cuda compilation tools, release 13.1, V13.1.0'")
    script(tmp_path / "bin/cuda-gdb", "echo 'NVIDIA (R) cuda-gdb 12.9'")
    visit = Visit(cudatap, {**driver_with(tmp_path, GPUS=0), "CUDATAP_PTXAS": idle,
                            "CUDATAP_NVDISASM": idle, "PATH": tmp_path / "bin"})
    assert visit["ptxas"]["status"] == "failed" and "wrote no cubin" in visit["ptxas"]["detail"]
    assert (visit["nvdisasm"]["status"], visit["nvdisasm"]["version"]) == ("found", "13.1")
    assert (visit["cuda-gdb"]["status"], visit["cuda-gdb"]["version"]) == ("found", "12.9")


@pytest.mark.stand_in
@pytest.mark.parametrize("content, status", [(None, "missing"), ("damaged", "failed")])
def test_a_broken_installation(tmp_path, content, status):
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib/cudatap").mkdir(parents=True)
    if (bundled := harness.LIBRARY.with_name("bundled")).exists():
        (tmp_path / "lib/cudatap/bundled").symlink_to(bundled)
    if content:
        (tmp_path / "lib/cudatap/libcudatap.so").write_text(content)
    with harness.Cudatap(tmp_path, shutil.copy(harness.EXECUTABLE, tmp_path / "bin")) as cudatap:
        visit = Visit(cudatap, {})
    assert (visit["library"]["status"], visit["gpu 0"]["status"]) == (status, "untested")
    assert visit.exit_code == 1


@pytest.mark.stand_in
def test_a_driver_that_cannot_compile_ptx_leaves_recording_untested(cudatap):
    visit = Visit(cudatap, {"STAND_IN_JIT_CUBIN": None})
    assert visit.statuses("gpu 0", "gpu 1") == {"untested"}
    assert "libnvidia-ptxjitcompiler" in visit["gpu 0"]["detail"]
    assert visit.exit_code == 2, visit.report


@pytest.mark.stand_in
def test_what_a_tool_leaves_in_the_temporary_folder_goes_too(cudatap, stand_in):
    debugger = script(cudatap.directory / "tools/cuda-gdb",
                      'mkdir "$TMPDIR/cuda-dbg" && echo "NVIDIA (R) cuda-gdb 13.0"')
    visit = Visit(cudatap, {**stand_in, "PATH": f"{debugger.parent}:/usr/bin:/bin"})
    assert (visit["cuda-gdb"]["status"], visit["cuda-gdb"]["path"]) == ("found", str(debugger))
