"""`cudatap sass` prints what nvdisasm does, and explains each constant operand at its width."""

import json
import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

import banks
import disassembler
import harness
from listings import fixture, instructions, operands, sass

CUBIN = harness.PROGRAMS / "kernels.cubin"
WIDTHS_SOURCE = harness.ROOT / "tests/unit/sass/kernels/widths.cu"


def matrix(name):
    return fixture(name, "tests/kernels")


def margins(result):
    return re.findall(r"^  [0-9a-f]{4}  .*  // (.*)$", result.stdout, re.MULTILINE)


def test_a_launch_has_its_values_in_the_margin(cudatap):
    recorded = cudatap.record("scenarios", "add", 10, 15)
    result = sass(cudatap, recorded, "--launch", 0)
    assert result.stdout.startswith(
        "launch 0: add(int, int, int*), sm_90\n"
        f"code: {recorded.path}.d/{recorded.launches[0].module.cubin}.cubin\ntypes: ")
    assert "the mangled name" in result.stdout
    assert re.search(r"^  0000  LDC R1, c\[0x0\]\[0x28\] +// stack pointer", result.stdout, re.M)
    for remark in ["argument 0 = 10", "argument 1 = 15", "argument 2 = allocation "]:
        assert remark in "\n".join(margins(result))
    assert result.stderr == ""


def test_a_constant_has_the_value_of_the_launch_and_in_a_binary_its_first(cudatap):
    recorded = cudatap.record("scenarios", "scale", 42)
    assert any(re.match(r"scale.* = .*\b42\b", text) for text in margins(sass(cudatap, recorded)))
    assert any(re.match(r"scale.* = .*\b3\b.*\(initial value\)", text)
               for text in margins(sass(cudatap, CUBIN, "--kernel", "read_scale")))


def plain(instruction):
    """The numbers of labels depend on which functions nvdisasm prints."""
    return re.sub(r"\.L_x_\d+", ".L", " ".join(instruction.rstrip(" ;").split()))


# nvdisasm takes half a second to start, so this is a diagonal of test_bank_matrix.py's matrix.
@pytest.mark.parametrize("name, sm, other", [
    ("release.fatbin", 75, "jump"), ("unlinked.fatbin", 80, "indexed"),
    ("linked.fatbin", 86, "greet"), ("host_debug.so", 89, "mixed"),
    ("device_debug.fatbin", 90, "greet"), ("release.fatbin", 100, "mixed"),
    ("lineinfo.fatbin", 120, "jump")])
def test_the_listing_is_nvdisasms_and_no_operand_is_left_out(cudatap, name, sm, other):
    path = matrix(name)
    expected = banks.code_in(banks.disassemble(banks.write_cubin(cudatap, name, sm), "-c"))
    for kernel in ["literals", other]:
        lines = instructions(cudatap, path, "--arch", sm, "--kernel", kernel)
        assert kernel in lines[0]["function"]
        sections = [line["function"] for line in lines if line["offset"] == 0]
        assert [plain(line["instruction"]) for line in lines] == [
            plain(text) for section in sections for text in expected[section]]
        assert len(sections) == 1 or kernel == "literals"
        assert any("shape" in line["function"] for line in lines) == (kernel == "literals")
        for line in lines:
            assert len(line["operands"]) == len(banks.OPERAND.findall(line["instruction"])), line
            for operand in line["operands"]:
                assert "problem" not in operand and operand["width"] > 0, line
                kinds = {entry["kind"] for entry in operand["entries"]}
                assert operand["indexed"] or kinds - {"padding", "unlisted"}, line


@pytest.mark.parametrize("sm", [75, 89, 90, 120])
def test_operands_cover_their_parameters_and_no_more(cudatap, sm):
    cubin = cudatap.directory / "widths.cubin"
    cubin.write_bytes(banks.cubins_in(fixture("widths.fatbin"))[sm])
    code = banks.code_in(banks.disassemble(cubin, "-c"))
    counts = {"doubles": 4, "conversions": 5, "wide": 2, "small": 4, "halves": 3}
    for kernel, count in counts.items():
        name, = [name for name in code if kernel in name]
        answers = banks.ask(cudatap, cubin, "--kernel", name, "-", input="\n".join(code[name]))
        read, declared = set(), set()
        for operand in answers["answers"]:
            found = [entry for entry in operand["entries"] if entry["kind"] == "parameter"]
            declared.update(range(item["offset"], item["offset"] + item["size"]) for item in found)
            if found:
                read.update(range(operand["offset"], operand["offset"] + operand["width"]))
                # Only a plain load takes neighbours along.
                assert len(found) == 1 or "LDC" in operand["question"], operand
        assert len(declared) == count
        assert read == {byte for span in declared for byte in span}, kernel


def test_a_texture_instruction_reads_its_handle(cudatap):
    lines = instructions(cudatap, fixture("widths.fatbin"), "--arch", 89, "--kernel", "texture")
    operand, = next(line for line in lines if line["instruction"].startswith("TLD"))["operands"]
    assert (operand["text"], operand["operand"]) == ("0x0, 0x5a", "c[0x0][0x168]")
    assert operand["entries"][0]["argument"] == 1


@pytest.mark.parametrize("sm", [75, 90, 120])
def test_a_debug_build_reads_parameters_by_a_constant_index(cudatap, sm):
    words = [matrix("device_debug.fatbin"), "--arch", sm, "--kernel", "mixed"]
    found = operands(cudatap, *words)
    assert not any(operand["indexed"] for operand in found)
    derived = [operand for operand in found if "derived_index" in operand]
    names = {entry.get("variable") for operand in derived for entry in operand["entries"]}
    assert names >= {"c", "s", "i", "j", "d", "word", "flags", "out"}


def test_a_derived_index_is_labelled_and_another_names_the_array(cudatap):
    path = matrix("host_debug.so")
    assert any(re.fullmatch(r".*vprintf.* \[R\d+ = 0x[0-9a-f]+, derived\]", text)
               for text in margins(sass(cudatap, path, "--arch", 80, "--kernel", "greet")))
    found = operands(cudatap, path, "--arch", 80, "--kernel", "indexed")
    assert any(operand["indexed"] and "weights" in operand["brief"] for operand in found)


@pytest.mark.parametrize("sm", [89, 120])
def test_an_index_is_followed_to_its_array(cudatap, sm):
    found = operands(cudatap, fixture("widths.fatbin"), "--arch", sm, "--kernel", "subscripts")
    assert sorted(operand["brief"].split("[")[0] for operand in found if operand["indexed"]) == [
        "probably codes", "probably matrix", "probably taps"]


def test_what_a_line_alone_tells_of_untyped_constants(cudatap):
    words = [fixture("widths.fatbin"), "--arch", 90, "--kernel", "subscripts"]
    codes, gain = (answer["entries"][0]["offset"]
                   for answer in banks.ask(cudatap, *words, "codes", "gain")["answers"])
    at_start, before, whole = banks.briefs(
        cudatap, *words, f"c[3][R0+{codes}]", f"c[3][R0+{codes - 4}]", f"LDC.64 R2, c[3][{gain}]")
    assert at_start == "probably codes[by R0]"
    # It is codes[i - 1] as likely as the last of the taps.
    assert before.startswith("in one of taps, codes, ")
    assert whole == "gain = 0x4004000000000000 (as double 2.5) (initial value)"


def with_source_here(cudatap):
    """A copy of a fixture whose line table names ./widths.cu, and that file."""
    folder = bytes(WIDTHS_SOURCE.parent)
    data = fixture("widths.fatbin").read_bytes()
    assert folder in data
    path = cudatap.directory / "widths.fatbin"
    path.write_bytes(data.replace(folder, b".".ljust(len(folder), b"/")))
    return path, Path(shutil.copy2(WIDTHS_SOURCE, cudatap.directory))


def test_source_lines_and_inlined_code(cudatap):
    path, source = with_source_here(cudatap)
    lines = source.read_text().splitlines()
    inner = lines.index("  return x * by;") + 1
    outer = lines.index("  *out = scaled(*out, by);") + 1
    words = [path, "--arch", 89, "--kernel", "inlined"]
    assert re.search(rf"// widths.cu:{inner}, inlined at widths.cu:{outer}: return x \* by;\n"
                     r"  \w{4}  FMUL ", sass(cudatap, *words).stdout)
    product, = [line for line in instructions(cudatap, *words) if "FMUL" in line["instruction"]]
    assert [(place["line"], place["text"]) for place in product["source"]] == [
        (inner, "return x * by;"), (outer, "*out = scaled(*out, by);")]


@pytest.mark.parametrize("change, note", [
    ("size", "is not what was compiled"), ("time", "is not what was compiled"),
    ("pipe", "not found here")])
def test_a_source_that_may_differ_is_not_quoted(cudatap, change, note):
    path, source = with_source_here(cudatap)
    compiled = source.stat().st_mtime
    if change == "size":
        source.write_text("\n" + source.read_text())
    os.utime(source, (compiled, compiled + (change == "time")))
    if change == "pipe":
        source.unlink()
        os.mkfifo(source)
    text = sass(cudatap, path, "--arch", 89, "--kernel", "inlined").stdout
    assert re.search(r"// widths.cu:\d+, inlined at widths.cu:\d+\n", text)
    assert re.search(rf"note: no source text for \S*widths.cu: .*{note}", text)


def test_a_runs_cubin_must_be_there_and_be_the_one(cudatap):
    recorded = cudatap.record("scenarios", "add", 1, 2)
    name = recorded.launches[0].module.cubin
    kept = Path(f"{recorded.path}.d/{name}.cubin")
    text = recorded.path.read_text()
    assert "not a pipe" in sass(cudatap, "-", input=text, exit_code=2).stderr
    kept.write_bytes((harness.PROGRAMS / "changed.cubin").read_bytes())
    assert "does not have the hash in its name" in sass(cudatap, recorded, exit_code=2).stderr
    kept.unlink()
    assert f"{kept}, is missing" in sass(cudatap, recorded, exit_code=2).stderr
    assert cudatap.run("bank", recorded).exit_code == 0
    shutil.copy(CUBIN, cudatap.directory / "outside.cubin")
    recorded.path.write_text(text.replace(name, "../outside"))
    assert "is damaged" in sass(cudatap, recorded, exit_code=2).stderr


def test_code_whose_banks_are_unknown_is_still_listed(cudatap):
    recorded = cudatap.record("scenarios", "add", 1, 2)
    document = json.loads(recorded.path.read_text())
    kernel, = [record for record in document["records"] if record["type"] == "kernel"]
    del kernel["banks"]
    kernel["remarks"] = ["its attributes are damaged"]
    recorded.path.write_text(json.dumps(document))
    result = sass(cudatap, recorded)
    assert "  0000  LDC R1, c[0x0][0x28]\n" in result.stdout
    assert "are unknown: its attributes are damaged" in result.stderr


def test_code_that_the_driver_compiled_unseen(cudatap):
    recorded = cudatap.record("scenarios", "add", 1, 2, "kernels.ptx", options=["--cupti", "off"])
    said = sass(cudatap, recorded, exit_code=2).stderr
    assert "from PTX. Record it again with --cupti on" in said


def imitation(cudatap, release, script, folder="bin"):
    """An nvdisasm of that release which runs `script`."""
    path = cudatap.directory / folder / "nvdisasm"
    path.parent.mkdir(parents=True)
    version = f'[ "$1" = --version ] && echo "tools, release {release}, V" && exit'
    path.write_text(f"#!/bin/sh\n{version}\n{script}\n")
    path.chmod(0o755)
    return path


def search(**variables):
    return {"CUDATAP_NVDISASM": None, "CUDA_HOME": None, "CUDA_PATH": None, "PATH": "/absent",
            **disassembler.WITHOUT_SANITIZER, **variables}


def test_without_nvdisasm(cudatap):
    if list(Path("/usr/local").glob("cuda*/bin/nvdisasm")):
        pytest.skip("the toolkit in /usr/local has nvdisasm")
    said = sass(cudatap, CUBIN, "--kernel", "add", env=search(), exit_code=2).stderr
    assert "cuda-nvdisasm" in said and "`cudatap bank` works without it" in said
    assert cudatap.run("bank", CUBIN, "--kernel", "add", env=search()).exit_code == 0


def test_a_wrong_path_is_not_passed_over(cudatap):
    said = sass(cudatap, CUBIN, "--kernel", "add", env=search(CUDATAP_NVDISASM="/absent"),
                exit_code=2).stderr
    assert "CUDATAP_NVDISASM is /absent, which is not a program" in said


@pytest.mark.parametrize("place", ["PATH", "CUDA_HOME", "CUDA_PATH", "nvcc"])
def test_each_nvdisasm_is_tried_until_one_takes_the_cubin(cudatap, place):
    failing = imitation(cudatap, "13.0", "exit 1", "first")
    script = f': >used; exec "{disassembler.require()}" "$@"'
    working = imitation(cudatap, "13.0", script, "a b/bin")
    variables = {"PATH": str(failing.parent)}
    if place == "nvcc":
        shutil.copy(working, working.with_name("nvcc"))
        failing.with_name("nvcc").symlink_to(working.with_name("nvcc"))
    elif place == "PATH":
        variables["PATH"] += f":{working.parent}"
    else:
        variables[place] = working.parent.parent
    assert "EXIT" in sass(cudatap, CUBIN, "--kernel", "add", env=search(**variables)).stdout
    assert (cudatap.directory / "used").exists()


@pytest.mark.parametrize("release, script, sm, said", [
    ("13.0", "printf 'fatal: \\033no\\n' >&2; exit 1", 90,
     "(CUDA 13.0) exited with 1\n    fatal: \\x1bno\nThe cubin may be damaged"),
    ("13.0", "ulimit -c 0; kill -SEGV $$", 90, "died of signal 11"),
    ("13.0", "echo", 90, "printed no code for the kernel"),
    ("12.4", "echo", 90, "is too old\nThe cubin is newer: it needs the nvdisasm of CUDA 12.8 or"),
    ("12.8", "echo", 121, "CUDA 12.9 or later"),
    ("13.0", "exit 1", 130, "sm_130 may need a newer nvdisasm"),
    ("13.0", "exit 1", 70, "sm_70 needs the nvdisasm of CUDA 12.9 or earlier")])
def test_an_nvdisasm_that_fails(cudatap, release, script, sm, said):
    data = bytearray(CUBIN.read_bytes())
    data[49] = sm  # In e_flags
    (cudatap.directory / "k.cubin").write_bytes(data)
    env = search(CUDATAP_NVDISASM=imitation(cudatap, release, script))
    result = sass(cudatap, "k.cubin", "--kernel", "add", env=env, exit_code=2)
    assert said in result.stderr and result.stdout == ""


def test_old_code_needs_an_old_nvdisasm(cudatap):
    cubin = matrix("old/sm_50.cubin")
    result = cudatap.run("sass", cubin, "--kernel", "scale", env=disassembler.environment())
    if result.exit_code == 0:
        assert re.search(r"c\[0x0\]\[0x140\].* // argument 0", result.stdout)
    else:
        assert "sm_50 needs the nvdisasm of CUDA 12.9 or earlier" in result.stderr


def test_damaged_cubins_get_a_listing_or_a_message(cudatap):
    matrix("lineinfo.fatbin")
    whole = banks.cubins_in("lineinfo.fatbin")[80]
    sections, = struct.unpack_from("<Q", whole, 40)
    generator = random.Random(1)
    exit_codes = set()
    for round in range(8):
        data = bytearray(whole)
        for _ in range(1 << round):
            data[generator.randrange(generator.choice([0, sections]), len(data))] ^= 0x55
        (cudatap.directory / "k.cubin").write_bytes(data[:len(data) // 2 if round == 0 else None])
        result = cudatap.run("sass", "k.cubin", "--kernel", "mixed", "--json",
                             env=disassembler.environment())
        lines = [json.loads(line) for line in result.stdout.splitlines()]
        assert lines if result.exit_code == 0 else result.stderr.startswith("cudatap: ")
        exit_codes.add(result.exit_code)
    assert exit_codes == {0, 2}
