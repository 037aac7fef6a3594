"""The preloaded library adds its hooks to the program's name space, and nothing else."""

import os
import re
import shutil
import subprocess

import pytest

import harness
import toolkit

TABLE = harness.ROOT / "interposer/loader/entry_points.def"
OTHER_HOOKS = {"dlsym", "cuptiSubscribe", "cuptiSubscribe_v2", "cuptiActivityRegisterCallbacks",
               "InitializeInjectionNvtx2", "InitializeInjectionNvtxExtension",
               "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"}

pytestmark = pytest.mark.skipif(not shutil.which("readelf"), reason="needs binutils")


def read_elf(option, path):
    return subprocess.run(["readelf", "--wide", option, path], capture_output=True, text=True,
                          check=True).stdout


def exports(path):
    rows = [line.split() for line in read_elf("--dyn-syms", path).splitlines()]
    return {row[7].partition("@")[0] for row in rows
            if len(row) > 7 and row[4] in ("GLOBAL", "WEAK", "UNIQUE") and row[6] != "UND"}


@pytest.fixture
def entry_points():
    if not TABLE.exists():
        pytest.skip("needs the source tree")
    names = re.findall(r"^(?:PER_THREAD_)?HOOK\((\w+),", TABLE.read_text(), re.MULTILINE)
    assert "cuLaunchKernel" in names
    return set(names)


@pytest.fixture
def driver_exports():
    """The names that a real driver exports, from the toolkit's stub of it."""
    for root in toolkit.roots():
        for stub in root.glob("lib*/**/stubs/libcuda.so"):
            return exports(stub)
    pytest.skip("needs the toolkit's stubs/libcuda.so")


def test_the_exports_are_the_hooks(entry_points):
    assert exports(harness.LIBRARY) == entry_points | OTHER_HOOKS


def test_every_hook_is_a_name_that_the_driver_exports(entry_points, driver_exports):
    assert entry_points - driver_exports == set()


def test_no_twin_of_a_hooked_call_is_forgotten(entry_points, driver_exports):
    twins = {name + suffix for name in entry_points for suffix in ("_ptsz", "_ptds")}
    assert (twins & driver_exports) - entry_points == set()
    marked = set(re.findall(r"^PER_THREAD_HOOK\((\w+),", TABLE.read_text(), re.MULTILINE))
    assert marked == twins & entry_points


def test_every_call_of_the_driver_that_launches_a_kernel_is_hooked(entry_points, driver_exports):
    launches = {name for name in driver_exports if "Launch" in name and "HostFunc" not in name}
    assert launches - entry_points == set()


@pytest.mark.stand_in
def test_the_stand_in_invents_no_name_but_its_back_doors(driver_exports):
    names = {name for name in exports(harness.STAND_IN / "libcuda.so.1") if name.startswith("cu")}
    assert names - driver_exports == {"cuStandInLaunch"}


@pytest.mark.skipif(bool(harness.SANITIZE), reason="the sanitizers bring their own libraries")
def test_the_library_needs_only_the_c_library_and_its_unwinder():
    needed = set(re.findall(r"NEEDED.*\[(lib\w+|ld-linux)", read_elf("--dynamic", harness.LIBRARY)))
    assert needed - {"libm", "libdl", "libpthread", "ld-linux", "libgcc_s"} == {"libc"}


@pytest.mark.stand_in
@pytest.mark.parametrize("program", ["scenarios", "lookups", "self_profiling", "libplug_in.so"])
def test_a_test_program_has_no_run_path_to_the_stand_in(program):
    listing = read_elf("--dynamic", harness.PROGRAMS / program)
    folders = {folder for paths in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", listing)
               for folder in paths.split(":")}
    assert folders <= {os.path.dirname(harness.sanitizer_runtime())} - {""}
