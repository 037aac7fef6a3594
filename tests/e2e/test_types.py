"""Names and types, from a program's debug information to `show` and `diff`."""

import functools
import json
import re
import shutil
import subprocess

import pytest

from runtime_programs import program

NO_ALLOCATION = "(in no known allocation)"

# By launch: its arguments after `out`, as tests/unit/debug_info/kernels/typed.cu sets them.
ARGUMENTS = {
    "scalars": (0, {"letter": "120 'x'", "flag": "true", "small": "-300", "count": "4000000001",
                    "offset": "-5000000000", "ratio": "1.25", "precise": "0.001"}),
    "struct": (1, {"cfg": "{tag = 98 'b', dt = 0.01, steps = 101, verbose = true, "
                          f"range = {{low = -11, high = 21}}, input = 0x1000 {NO_ALLOCATION}, "
                          "count = 5000000001}"}),
    "nested arrays": (2, {"grid": "{weights = {{10.5, 11.5, 12.5}, {13.5, 14.5, 15.5}}, ranges = "
                                  "{{low = -10, high = 100}, {low = -11, high = 101}}, "
                                  'label = "first"}'}),
    "template": (3, {"number": "{limbs = {1000001, 1000002, 1000003, 1000004, 1000005, 1000006, "
                               "1000007, 1000008, 1000009, 1000010, 1000011, 1000012}}"}),
    "bases": (4, {"particle": "{<Position> = {x = 1.5, y = -2.25}, "
                              "<Charge> = {sign = 43 '+', amount = 0.125}, id = 41}"}),
    "enums": (5, {"modes": "{direction = back, colour = green, mask = high}",
                  "direction": "forward"}),
    "bit fields": (6, {"flags": "{ready = 1, delta = -7, wide = 100001, colour = blue, "
                                "large = 600000000001, last = true}"}),
    "unions": (7, {"tagged": "{kind = 113 'q', {whole = 1061158912, fraction = 0.75}, "
                             "cell = {row = 11, column = 21}, "
                             "word = {bits = 1074580685, real = 2.2, bytes = {205, 204, 12, 64}}}",
                   "word": "{bits = 1066192077, real = 1.1, bytes = {205, 204, 140, 63}}"}),
    "narrow floats": (8, {"narrow": "{half = 1.5, brain = -2.5, e4m3 = 0.875, e5m2 = -6, "
                                    "halves = {x = 0.25, y = 7}, brains = {x = 9, y = -0.625}}",
                          "half": "0.375"}),
    "vectors": (9, {"shapes": "{pixel = {x = 11, y = 21, z = 31}, "
                              "colour = {x = 0.5, y = 1.5, z = 2.5, w = 3.5}, "
                              "corner = {x = -41, y = 51}, extent = {x = 61, y = 71, z = 81}}",
                    "point": "{x = 8.5, y = -9.5}"}),
    "unusual": (10, {"rare": f"{{huge = {-2 ** 100}, "
                             "field = {0x00000004 (as int 4), 0x00000000 (as int or float 0)}, "
                             f"callback = 0x2000 {NO_ALLOCATION}, rows = 0x3000 {NO_ALLOCATION}, "
                             "signed_wide = -9000000000}"}),
    "pack": (11, {"values#0": "7", "values#1": "8.5", "values#2": "{x = 9.5, y = 10.5}"}),
    "lambda": (12, {"body": "{shift = 3 '\\003', gain = 2.5, bias = 17}"}),
}

# A __device__ lambda has no closure on the host. A cubin has a pointer to a member as an integer.
ON_ONE_SIDE = {
    ("host", "lambda"): {"body": "{f1 = 3 '\\003', f2 = 2.5, f3 = 17}"},
    ("device", "unusual"): {"rare": re.sub(r"\{0x.*?\}", "4", ARGUMENTS["unusual"][1]["rare"])},
}

CONSTANTS = {
    "scale": "0.5",
    "weights": "{0.1, 0.2, 0.3, 0.4}",
    "ns::c_config": "{tag = 99 'c', dt = 0.02, steps = 102, verbose = true, range = {low = -12, "
                    f"high = 22}}, input = 0x2000 {NO_ALLOCATION}, count = 5000000002}}",
    "c_grid": "{weights = {{20.5, 21.5, 22.5}, {23.5, 24.5, 25.5}}, "
              'ranges = {{low = -20, high = 200}, {low = -21, high = 201}}, label = "other"}',
    "c_modulus": "{limbs = {" + ", ".join(str(2000001 + i) for i in range(12)) + "}}",
    "c_particle": "{<Position> = {x = 3, y = -4.5}, <Charge> = {sign = 45 '-', amount = 0.25}, "
                  "id = 42}",
    "c_modes": "{direction = forward, colour = blue, mask = low}",
    "c_flags": "{ready = 1, delta = -8, wide = 100002, colour = red, large = 600000000002, "
               "last = true}",
    "c_tagged": "{kind = 114 'r', {whole = 1069547520, fraction = 1.5}, "
                "cell = {row = 12, column = 22}, "
                "word = {bits = 1079194420, real = 3.3000002, bytes = {52, 51, 83, 64}}}",
    "c_narrow": "{half = 3, brain = -5, e4m3 = 1.75, e5m2 = -12, halves = {x = 0.5, y = 14}, "
                "brains = {x = 18, y = -1.25}}",
    "c_vectors": "{pixel = {x = 12, y = 22, z = 32}, colour = {x = 1, y = 3, z = 5, w = 7}, "
                 "corner = {x = -42, y = 52}, extent = {x = 62, y = 72, z = 82}}",
}


@pytest.fixture(scope="module")
def record(module_cudatap):
    """Records one of the programs, once for each list of arguments."""
    @functools.lru_cache(maxsize=None)
    def recording(name, *arguments):
        return module_cudatap.record(program(name, module_cudatap.directory), *arguments)
    return recording


@pytest.fixture(scope="module", params=["host", "device"])
def side(request):
    return request.param


@pytest.fixture(scope="module")
def launches(module_cudatap, record, side):
    return module_cudatap.show_json(record(f"typed.{side}"))


def table(cudatap, recording, launch, *options):
    """The lines of `show --launch`, with single spaces between the columns."""
    shown = cudatap.run("show", recording, "--launch", launch, *options)
    assert shown.exit_code == 0, shown.stderr
    return [" ".join(line.split()) for line in shown.stdout.splitlines()]


@pytest.mark.parametrize("kind", ARGUMENTS)
def test_arguments_print_as_a_debugger_would(launches, side, kind):
    number, expected = ARGUMENTS[kind]
    expected = ON_ONE_SIDE.get((side, kind), expected)
    out, *arguments = launches[number]["arguments"]
    assert (out["name"], out["type"]) == ("out", "unsigned int*")
    assert {each["name"]: each["value"] for each in arguments} == expected
    assert {each["type_source"] for each in arguments} == {f"{side}_dwarf"}
    assert "remarks" not in launches[number]


def test_constants_print_as_a_debugger_would(launches, side):
    constants = launches[0]["constants"]
    assert {each["name"]: each["value"] for each in constants} == CONSTANTS
    assert {each["type_source"] for each in constants} == {f"{side}_dwarf"}


def test_names_that_nvcc_drops_come_from_the_source(launches, side):
    sources = {each["name_source"] for each in launches[0]["arguments"]}
    assert sources == {"source_file" if side == "host" else "device_dwarf"}


def test_the_table_has_each_member_with_its_operand(cudatap, record, side):
    lines = table(cudatap, record(f"typed.{side}"), 1)
    assert "1 cfg c[0x0][0x218] ns::Config" in lines
    assert ".dt c[0x0][0x220] double 0.01" in lines
    assert ".range.high c[0x0][0x234] int 21" in lines
    assert any(re.fullmatch(r"weights c\[0x3\]\[0x\w+\] float\[4\] \{0.1, 0.2, 0.3, 0.4\}", line)
               for line in lines)


def test_padding_is_no_difference(cudatap, record, side):
    zeros, garbage = record(f"typed.{side}"), record(f"typed.{side}", "0xee")
    assert zeros.launches[1].params != garbage.launches[1].params
    assert zeros.launches[1].constant("c_flags") != garbage.launches[1].constant("c_flags")
    result = cudatap.diff(zeros, garbage)
    assert result.exit_code == 0, result.stdout


def test_the_run_file_alone_has_the_types(cudatap, record, side):
    recording = record(f"typed.{side}")
    piped = cudatap.run("show", "-", "--json", input=recording.path.read_text())
    assert json.loads(piped.stdout.splitlines()[1])["arguments"][1]["members"][1] == {
        "path": ".dt", "at": 8, "type": "double", "value": "0.01"}
    floats = [each for each in recording.run.all("data_type") if each.name == "float"]
    assert len(floats) == 1


def copy_of_typed(cudatap, tmp_path_factory):
    return shutil.copy(program("typed.host", tmp_path_factory.getbasetemp()), cudatap.directory)


def binutils(tool, *arguments):
    if shutil.which(tool) is None:
        pytest.skip(f"needs {tool}")
    return subprocess.run([tool, *arguments], check=True, capture_output=True, text=True).stdout


def test_a_separate_debug_file_gives_types(cudatap, tmp_path_factory):
    path = copy_of_typed(cudatap, tmp_path_factory)
    binutils("objcopy", "--only-keep-debug", path, f"{path}.debug")
    binutils("objcopy", "--strip-all", f"--add-gnu-debuglink={path}.debug", path)
    cfg = cudatap.show_json(cudatap.record(path), "--launch", 1)[0]["arguments"][1]
    assert (cfg["type_source"], cfg["value"]) == ("host_dwarf", ARGUMENTS["struct"][1]["cfg"])


def test_damaged_dwarf_gives_a_message_and_the_untyped_view(cudatap, tmp_path_factory):
    path = copy_of_typed(cudatap, tmp_path_factory)
    sections = binutils("readelf", "-SW", path)
    offset = int(re.search(r"\.debug_abbrev +PROGBITS +\w+ (\w+)", sections).group(1), 16)
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 512)
    recording = cudatap.record(path)
    assert "is damaged" in recording.stderr
    lines = table(cudatap, recording, 1)
    assert "1 c[0x0][0x218] ns::Config, 48 bytes, untyped" in lines
    assert any(line.startswith("note: ") and "is damaged" in line for line in lines)


@pytest.mark.stand_in
def test_no_types_come_from_a_program_that_was_rebuilt_meanwhile(cudatap, tmp_path_factory):
    path = copy_of_typed(cudatap, tmp_path_factory)
    # The collector stands still until the file has changed.
    script = f"kill -STOP $PPID; {path}; touch {path}; kill -CONT $PPID"
    recording = cudatap.record("sh", "-c", script)
    assert "changed after the program had loaded it" in recording.stderr
    assert recording.run.all("data_type") == []


def test_a_double_given_for_a_float_shows_in_each_reading(cudatap, record):
    recording = record("mistaken.release")
    assert ("1 c[0x0][0x218] 4 bytes, untyped 0x9999999a (as int -1717986918 or float "
            "-1.5881868e-23, or the lower half of a double such as 0.1)"
            ) in table(cudatap, recording, 0)
    typed = ("1 value c[0x0][0x218] float -1.5881868e-23 (0x9999999a, which is also the lower half "
             "of a double such as 0.1)")
    assert typed in table(cudatap, recording, 0, "--signature", "fill(float* out, float value)")
    assert typed in table(cudatap, record("mistaken.debug"), 0)


def test_a_struct_that_host_and_device_disagree_on_shows_as_the_device_sees_it(cudatap, record):
    lines = table(cudatap, record("mistaken.debug"), 1)
    assert ".columns c[0x0][0x21c] Index 0" in lines
    assert f".data c[0x0][0x220] float* 0x7 {NO_ALLOCATION}" in lines
    assert ("+0x10 c[0x0][0x228] allocation 0 + 0x10 lies here, where the type has no pointer"
            in lines)
    note = ("parameter job has 32 bytes on the host and 24 on the device: job.rows has 8 bytes on "
            "the host and 4 on the device")
    assert f"note: {note}" in lines
    assert f"warning: count: {note}" in record("mistaken.debug").stderr
    untyped = table(cudatap, record("mistaken.release"), 1)
    assert "+0x10 c[0x0][0x228] allocation 0 + 0x10" in untyped


def test_a_signature_types_a_diff_and_says_when_it_is_not_used(cudatap):
    a, b = (cudatap.record("scenarios", "pointers", change) for change in ("none", "in_struct"))
    settings = "struct Settings { int steps; float dt; int* output; };"
    result = cudatap.diff(a, b, "--signature", settings, "--signature", "absent(int)",
                          "--signature", "store(int* address)")
    assert re.search(r"argument 5 +\.output +c\[0x0\]\[0x238\] +allocation 1 \+ 0x8 +->",
                     result.stdout), result.stdout
    assert "declares absent, which was not recorded" in result.stderr
    assert re.search(r"warning: .*store.* 2", result.stderr), result.stderr
    refused = cudatap.run("show", a, "--signature", "store(int* address, Unknown value")
    assert (refused.exit_code, "^" in refused.stderr) == (2, True)


TILED = ("cuTensorMapEncodeTiled(tensorDataType = FLOAT32, tensorRank = 2, globalAddress = "
         "allocation 0 + {:#x}, globalDim = {{256, 128}}, globalStrides = {{1024}}, boxDim = "
         "{{32, 16}}, elementStrides = {{1, 1}}, interleave = NONE, swizzle = 128B, l2Promotion = "
         "L2_128B, oobFill = NONE)")


def test_tma_descriptors_print_as_the_arguments_that_encoded_them(cudatap):
    recording = cudatap.record("scenarios", "descriptors")
    fresh, replaced, tampered = (each["arguments"] for each in cudatap.show_json(recording))
    assert (fresh[0]["value"], replaced[0]["value"]) == (TILED.format(0), TILED.format(256))
    assert "value" not in tampered[0]
    shape = ("tensorRank = 3, globalAddress = allocation 0 + 0x0, globalDim = {256, 128, 16}, "
             "globalStrides = {1024, 131072}")
    pixels = "channelsPerPixel = 32, pixelsPerColumn = 16, elementStrides = {1, 1, 1}"
    assert [each["value"] for each in fresh[1]["members"]] == [
        f"cuTensorMapEncodeIm2col(tensorDataType = FLOAT16, {shape}, pixelBoxLowerCorner = {{-1}}, "
        f"pixelBoxUpperCorner = {{-2}}, {pixels}, interleave = NONE, swizzle = NONE, "
        "l2Promotion = NONE, oobFill = NAN_REQUEST_ZERO_FMA)",
        f"cuTensorMapEncodeIm2colWide(tensorDataType = FLOAT32, {shape}, pixelBoxLowerCornerWidth "
        f"= {{-3}}, pixelBoxUpperCornerWidth = {{-4}}, {pixels}, interleave = NONE, mode = W, "
        "swizzle = 128B, l2Promotion = NONE, oobFill = NONE)"]
    assert len(recording.run.all("tensor_map")) == 3
    assert "boxDim = {32, 16}" in table(cudatap, recording, 0)


def test_diff_names_the_argument_of_a_tma_descriptor(cudatap):
    first, rows, moved = (cudatap.record("scenarios", "descriptors", *words)
                          for words in ([16, 256], [8, 256], [16, 512]))

    def change(other):
        only, = cudatap.diff_json(first, other)["differences"][0]["changes"]
        return only.get("path"), only["a"], only["b"]
    assert change(rows) == (None, "boxDim = {32, 16}", "boxDim = {32, 8}")
    assert change(moved) == (".globalAddress", "allocation 0 + 0x100", "allocation 0 + 0x200")
