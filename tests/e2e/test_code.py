"""Code is recognised in every form that the driver loads, and only what was launched is kept."""

import ctypes

import pytest

import harness

MODULE_CALLS = ["cuModuleLoad", "cuModuleLoadData", "cuModuleLoadDataEx"]
LIBRARY_CALLS = ["cuLibraryLoadData", "cuLibraryLoadFromFile", "cuLibraryGetModule",
                 "cuKernelGetFunction"]
FATBIN_CALLS = MODULE_CALLS + LIBRARY_CALLS + ["cuModuleLoadFatBinary", "wrapper"]


@pytest.fixture(scope="module")
def plain_add(module_cudatap):
    """The launch of `add` from a plain cubin."""
    return module_cudatap.record("scenarios", "add", 1, 2).launches[0]


def kept_files(recorded):
    folder = recorded.path.with_name(recorded.path.name + ".d")
    return {path.name: path.read_bytes() for path in folder.glob("*")}


def load(cudatap, image, calls, **keywords):
    """The scenario overwrites and frees each image as soon as the load call returns."""
    recorded = cudatap.record("scenarios", "load", image, *calls, **keywords)
    assert [launch.arguments("iiQ")[:2] for launch in recorded.launches] == [
        (index, 100) for index in range(len(calls))]
    assert recorded.run.gaps == []
    return recorded


@pytest.mark.parametrize("image, source, calls", [
    ("kernels.cubin", "cubin", MODULE_CALLS + LIBRARY_CALLS),
    ("raw.fatbin", "fatbin", FATBIN_CALLS),
    ("lz4.fatbin", "fatbin", FATBIN_CALLS),
    ("zstd.fatbin", "fatbin", FATBIN_CALLS)], ids=["cubin", "raw", "lz4", "zstd"])
def test_machine_code_by_every_load_call(cudatap, plain_add, image, source, calls):
    recorded = load(cudatap, image, calls)
    for launch in recorded.launches:
        assert (launch.module.source, launch.module.sm) == (source, 90)
        assert launch.kernel.code == plain_add.kernel.code
        assert len(launch.module.constants) == len(plain_add.module.constants)
    (name, cubin), = kept_files(recorded).items()
    assert name == recorded.launches[0].module.cubin + ".cubin"
    assert cubin.startswith(b"\x7fELF")
    assert recorded.told["cupti_loaded"] == 0


@pytest.mark.parametrize("image, flag", [("raw.fatbin", 0), ("lz4.fatbin", 0x2000),
                                         ("zstd.fatbin", 0x8000)])
def test_nvcc_compressed_the_fat_binaries_as_their_names_say(image, flag):
    first_entry_flags = int.from_bytes((harness.PROGRAMS / image).read_bytes()[56:64], "little")
    assert first_entry_flags & 0xa000 == flag


@pytest.mark.parametrize("image, calls", [("kernels.ptx", MODULE_CALLS + LIBRARY_CALLS),
                                          ("ptx.fatbin", FATBIN_CALLS)], ids=["ptx", "fatbin"])
def test_cupti_gives_what_ptx_was_compiled_to(cudatap, image, calls):
    recorded = load(cudatap, image, calls)
    assert [launch.module.source for launch in recorded.launches] == ["cupti"] * len(calls)
    for launch in recorded.launches:
        assert launch.kernel.constants == "unread"
        assert kept_files(recorded)[launch.module.cubin + ".cubin"].startswith(b"\x7fELF")
    assert len({launch.kernel.code for launch in recorded.launches}) == 1


@pytest.mark.parametrize("image", ["kernels.ptx", "ptx.fatbin"])
def test_ptx_without_cupti_is_known_by_its_text(cudatap, plain_add, image):
    recorded = load(cudatap, image, ["cuModuleLoadData", "cuLibraryLoadData"],
                    options=["--cupti", "off"])
    first, second = recorded.launches
    assert (first.module.source, second.module.source, first.module.cubin) == ("ptx", "ptx", None)
    assert first.kernel.code == second.kernel.code not in (None, plain_add.kernel.code)
    assert recorded.told["cupti_loaded"] == 0


def test_a_forced_jit_is_not_mistaken_for_the_fat_binarys_cubin(cudatap):
    recorded = load(cudatap, "raw.fatbin", ["cuModuleLoadData"], env={"CUDA_FORCE_PTX_JIT": 1})
    assert recorded.launches[0].module.source == "cupti"


def compile_with_nvrtc(source):
    try:
        nvrtc = ctypes.CDLL("libnvrtc.so.13")
    except OSError:
        pytest.skip("needs libnvrtc.so.13 on the loader's path")
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"add.cu", 0, None, None) == 0
    assert nvrtc.nvrtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"-arch=sm_90")) == 0
    assert nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size)) == 0
    cubin = ctypes.create_string_buffer(size.value)
    assert nvrtc.nvrtcGetCUBIN(program, cubin) == 0
    return cubin.raw


def test_a_cubin_from_nvrtc(cudatap, plain_add):
    path = cudatap.directory / "nvrtc.cubin"
    path.write_bytes(compile_with_nvrtc(b"__global__ void add(int a, int b, int* d) { *d = a+b; }"))
    launch, = load(cudatap, path, ["cuModuleLoadData"]).launches
    assert (launch.module.source, launch.kernel.constants) == ("cubin", "none")
    assert launch.kernel.code == plain_add.kernel.code


def test_other_code_has_another_hash(cudatap, plain_add):
    changed, = cudatap.record("scenarios", "add", 1, 2, "changed.cubin").launches
    assert changed.name == plain_add.name
    assert changed.kernel.code != plain_add.kernel.code


def test_only_launched_cubins_are_kept(cudatap):
    """The scenario also loads kernels.cubin, and launches nothing from it."""
    recorded = cudatap.record("scenarios", "table", "odd_table.cubin", 1)
    module, = recorded.run.all("module")
    assert kept_files(recorded) == {
        module.cubin + ".cubin": (harness.PROGRAMS / "odd_table.cubin").read_bytes()}


@pytest.mark.stand_in
def test_a_new_run_of_the_same_name_does_not_keep_the_old_cubins(cudatap):
    cudatap.record("scenarios", "add", 1, 2, output="run.json")
    recorded = cudatap.record("scenarios", "add", 1, 2, "changed.cubin", output="run.json")
    assert list(kept_files(recorded)) == [recorded.launches[0].module.cubin + ".cubin"]


def test_a_handle_that_comes_back_after_an_unload_is_a_new_kernel(cudatap):
    recorded = cudatap.record("scenarios", "unload")
    assert [launch.name for launch in recorded.launches] == ["_Z3addiiPi", "store"] * 2
    assert [launch.arguments("iiQ")[0] for launch in recorded.launches[0::2]] == [0, 2]
    assert [launch.arguments("Qi")[1] for launch in recorded.launches[1::2]] == [1, 3]
    assert [launch.kernel.constants for launch in recorded.launches] == ["unread", "none"] * 2
    if not harness.ON_GPU:
        handles = recorded.series("handle")
        assert handles[0::2] == handles[1::2]


def test_a_kernel_that_launches_from_the_device_is_said_to(cudatap, plain_add):
    recorded = cudatap.record("scenarios", "add", 1, 2, "nested.cubin")
    assert recorded.launches[0].kernel.launches_kernels and not plain_add.kernel.launches_kernels
    assert "add: the kernels that it may launch from the device are not" in recorded.stderr
    assert ("not compared: the launches that 1 kernel may make from the device"
            in cudatap.diff(recorded, recorded).stdout)
