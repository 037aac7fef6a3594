"""`bank` and `sass` choose one kernel from a run or a binary, or say what there is to choose."""

import random
import re
import struct

import pytest

import banks
import harness
from listings import fixture

CONTAINER = b"\x50\xed\x55\xba\x01\x00\x10\x00"


def refusal(cudatap, *words, **keywords):
    result = cudatap.run("bank", *words, **keywords)
    assert (result.exit_code, result.stdout) == (2, ""), result.stderr
    return result.stderr


def copy(cudatap, data, name="file"):
    path = cudatap.directory / name
    path.write_bytes(data)
    return path


def containers_in(data):
    """Without the one for sm_75 that the link adds."""
    return [match.start() for match in re.finditer(re.escape(CONTAINER), data)
            if struct.unpack_from("<I", data, match.start() + 44) != (75,)]


@pytest.mark.parametrize("name", ["kernels.cubin", "raw.fatbin", "lz4.fatbin", "zstd.fatbin"])
def test_device_code_is_told_by_its_content(cudatap, name):
    path = copy(cudatap, (harness.PROGRAMS / name).read_bytes(), "run.json")
    assert banks.briefs(cudatap, path, "--kernel", "add", "--arch", "sm_90",
                        "c[0x0][0x218]") == ["argument 2: int*"]
    scale = banks.entry(cudatap, path, "--kernel", "read_scale", "--arch", "90", "scale")
    assert (scale["origin"], scale["bytes"]) == ("initial", "03000000")


@pytest.mark.parametrize("name", ["first.o", "unlinked.o", "twins.a", "twins"])
def test_host_files(cudatap, name):
    found = banks.ask(cudatap, fixture(name), "--kernel", "add", "--arch", "sm_90")
    assert (found["kernel"], found["sm"], found["parameter_base"]) == ("add(int*)", 90, 0x210)


@pytest.mark.parametrize("wanted, kernel", [
    ("add", "add(int*)"), ("add_", "add_more(int*)"), ("_Z3addPi", "add(int*)"),
    ("overloaded(float*)", "overloaded(float*)"), (r"overloaded\(i", "overloaded(int*)"),
    ("ns::fill<4>", "void ns::fill<4>(int*)"), ("fill", "void ns::fill<4>(int*)"),
    ("copied", "copied(int*)")])
def test_an_exact_name_wins(cudatap, wanted, kernel):
    found = banks.ask(cudatap, fixture("twins"), "--arch", "sm_80", "--kernel", wanted)
    assert found["kernel"] == kernel


@pytest.mark.parametrize("options, said", [
    ("--kernel add", "has code for sm_80 and sm_90. Choose one, as with --arch sm_90"),
    ("--arch sm_86", "only for sm_80 and sm_90. Such a GPU runs the code that --arch sm_80 shows"),
    ("--arch sm_90a", "has no cubin for sm_90a"),
    ("--arch hopper", "'hopper' is not an architecture"),
    ("--arch sm_90", "has 8 kernels. Choose one with --kernel:\n  add(int*)\n  add_more(int*)\n"),
    ("--arch sm_90 --kernel overloaded", ":\n  overloaded(float*)\n  overloaded(int*)\n"),
    ("--arch sm_90 --kernel ad+", "matches 4 kernels of"),
    ("--arch sm_90 --kernel absent", "for sm_90, which has:\n  add(int*)\n"),
    ("--arch sm_90 --kernel (", "is not a regular expression"),
    ("--launch 0", "is not a run, so it has no launches"),
    ("--cubin 4", "has no cubin 4: it has 4 cubins"),
    ("--cubin 0 --arch sm_75", "0, which --arch does not match")])
def test_an_open_choice_is_listed(cudatap, options, said):
    assert said in refusal(cudatap, fixture("twins"), *options.split())


def test_a_kernel_that_is_not_there_may_be_in_code_for_an_earlier_gpu(cudatap):
    said = refusal(cudatap, fixture("release.fatbin", "tests/kernels"), "--arch", "sm_89",
                   "--kernel", "absent")
    assert "for sm_89 (such a GPU also runs its code for sm_80 and sm_86)" in said


def test_a_signature_types_a_kernel_of_a_binary(cudatap):
    words = [harness.PROGRAMS / "kernels.cubin", "--kernel", "store", "--signature"]
    assert banks.briefs(cudatap, *words, "void store(int* to, int value)", "c[0][0x218]") == [
        "value: int"]
    assert "declares stroe" in cudatap.run("bank", *words, "void stroe(int*, int)").stderr


def second_members(cudatap, path):
    """Of each kernel named `local`, what the second member of its struct is called."""
    said = refusal(cudatap, path, "--arch", "sm_90", "--kernel", "local")
    assert "2 different kernels named local(int*, Pair)" in said
    return [banks.entry(cudatap, path, "--kernel", "local", "--cubin", cubin, "c[0][0x21c]")["name"]
            for cubin in re.findall(r"--cubin (\d+)  sm_90", said)]


def test_namesakes_get_the_types_of_their_own_files(cudatap):
    assert second_members(cudatap, fixture("twins")) == ["pair.first", "pair.second"]


def test_a_wrapper_that_only_a_relocation_fills(cudatap):
    """As lld leaves it."""
    data, count = re.subn(rb"(\xb1\x43\x62\x46\x01\0\0\0).{8}", rb"\1" + bytes(8),
                          fixture("twins").read_bytes(), flags=re.DOTALL)
    assert count == 2
    assert second_members(cudatap, copy(cudatap, data)) == ["pair.first", "pair.second"]


def test_namesakes_in_an_archive_name_their_members(cudatap):
    said = refusal(cudatap, fixture("twins.a"), "--arch", "sm_80", "--kernel", "local")
    assert re.search(r"--cubin [01]  sm_80, in first.o\n  --cubin [23]  sm_80, in second.o\n", said)


@pytest.mark.parametrize("name, said", [
    ("kernels.ptx", "is PTX, which has no constant banks"),
    ("ptx.fatbin", "has only PTX"), ("no_cuda", "has no CUDA kernels")])
def test_files_without_machine_code(cudatap, name, said):
    message = refusal(cudatap, harness.PROGRAMS / name)
    assert said in message and "ecord a run" in message


def test_files_of_other_kinds(cudatap):
    assert "is neither a cudatap run nor" in refusal(cudatap, copy(cudatap, b"#!/bin/sh\n"))
    assert "is empty" in refusal(cudatap, copy(cudatap, b""))
    assert "No such file" in refusal(cudatap, "absent")
    assert "Is a directory" in refusal(cudatap, ".")
    assert "compiles the file's PTX" in refusal(cudatap, harness.PROGRAMS / "raw.fatbin",
                                                "--arch", "sm_120")


@pytest.mark.parametrize("at, patch", [(0, b"junk"), (8, b"\xff" * 8), (20, bytes(4))],
                         ids=["magic", "size", "entry"])
def test_the_search_goes_past_a_damaged_container(cudatap, at, patch):
    data = bytearray(fixture("twins").read_bytes())
    start = containers_in(data)[0]
    data[start + at:start + at + len(patch)] = patch
    result = cudatap.run("bank", copy(cudatap, data), "--arch", "sm_90", "--kernel", "local")
    assert result.exit_code == 0 and "pair.second" in result.stdout
    assert f"left out the fat binary at offset {start:#x}" in result.stderr


def test_the_search_goes_past_a_damaged_cubin(cudatap):
    data = bytearray(fixture("twins").read_bytes())
    cubin = data.index(b"\x7fELF", containers_in(data)[0])
    struct.pack_into("<Q", data, cubin + 40, 1 << 40)
    sm = data[cubin + 49]  # In e_flags
    result = cudatap.run("bank", copy(cudatap, data), "--arch", sm, "--kernel", "local")
    assert result.exit_code == 0 and "pair.second" in result.stdout
    assert "cubin 0: the cubin is damaged" in result.stderr


def test_an_executable_that_is_cut_short_still_has_its_first_kernels(cudatap):
    data = fixture("twins").read_bytes()
    path = copy(cudatap, data[:containers_in(data)[1] + 100])
    result = cudatap.run("bank", path, "--arch", "sm_90", "--kernel", "add")
    assert result.exit_code == 0 and "c[0x0][0x210]" in result.stdout
    assert "past its end" in result.stderr


@pytest.mark.parametrize("name", ["twins", "twins.a", "second.o"])
def test_damaged_host_files_get_an_answer_or_a_message(cudatap, name):
    whole = fixture(name).read_bytes()
    generator = random.Random(name)
    # The file's header, its table of sections, and the headers of fat binaries and cubins.
    places = [0, len(whole) - 2400, *containers_in(whole), whole.rindex(b"\x7fELF")]
    exit_codes = set()
    for _ in range(16):
        data = bytearray(whole)
        start = generator.choice(places)
        for _ in range(8):
            data[start + generator.randrange(generator.choice([128, 2400])) % (len(data) - start)] \
                = generator.randrange(256)
        data = data[:generator.choice([None, None, generator.randrange(len(data))])]
        result = cudatap.run("bank", copy(cudatap, data), "--arch", "sm_90", "--kernel", "copied")
        assert result.stdout if result.exit_code == 0 else result.stderr.startswith("cudatap: ")
        exit_codes.add(result.exit_code)
    assert exit_codes == {0, 2}


@pytest.fixture(scope="module")
def two_builds(module_cudatap):
    """`add` from one cubin twice, and then from another."""
    script = '"$0" add 1 2 && "$0" add 3 4 && "$0" add 5 6 changed.cubin'
    return module_cudatap.record("sh", "-c", script, harness.PROGRAMS / "scenarios")


def test_a_run_with_one_launch_needs_no_option(cudatap):
    recorded = cudatap.record("scenarios", "add", 10, 15)
    assert banks.briefs(cudatap, recorded, "c[0][0x214]") == ["argument 1 = 15"]
    assert banks.briefs(cudatap, "-", "c[0][0x214]", input=recorded.path.read_text()) == [
        "argument 1 = 15"]
    assert banks.briefs(cudatap, recorded, "--kernel", "add", "c[0][0x214]") == ["argument 1: int"]


@pytest.mark.parametrize("options, said", [
    ("", "has 3 launches. Choose one with --launch N"),
    ("--launch 3", "its launches go from 0 to 2"),
    ("--kernel add", "2 different modules. Choose one by a launch:\n"
                     "  --launch 0  sm_90\n  --launch 2  sm_90\n"),
    ("--kernel absent", "which has:\n  add(int, int, int*)\n"),
    ("--launch 0 --arch sm_80", "has no code for sm_80, only for sm_90"),
    ("--cubin 0", "is a run: choose with --launch or --kernel")])
def test_an_open_choice_in_a_run_is_listed(cudatap, two_builds, options, said):
    assert said in refusal(cudatap, two_builds, *options.split())
