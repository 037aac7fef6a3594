"""`cudatap bank` on recordings: what an operand held, and how that is known."""

import pytest

import banks
import harness

MIXED = ("struct Settings { int steps; float dt; int* output; };"
         "void mixed(char c, double d, short s, float f, unsigned long long big, Settings cfg);")
TAG = ("union Word { float real; unsigned bits; };"
       "struct Flags { unsigned low : 3; int high : 9; }; void tag(Word word, Flags flags);")
FIXTURE = "../kernels/release.fatbin"


@pytest.fixture(scope="module")
def add(module_cudatap):
    return module_cudatap.record("scenarios", "add", 10, 15)


@pytest.fixture(scope="module")
def shapes(module_cudatap):
    """Launches of `nothing`, `mixed` and `largest`."""
    return module_cudatap.record("scenarios", "parameter_shapes")


def allocation_at(recorded, address):
    found, = [each for each in recorded.run.all("allocation") if each.address == address]
    return found.id


def test_an_operand_gives_variable_member_type_and_value(cudatap, shapes):
    result = cudatap.run("bank", shapes, "--launch", 1, "--signature", MIXED, "c[0x0][0x234]")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout == """\
launch 1: mixed(char, double, short, float, unsigned long long, Settings), sm_90

c[0x0][0x234]: cfg.dt = 0.5
  name      cfg.dt
  variable  cfg, argument 5 (name from --signature)
  type      float (from --signature)
  place     c[0x0][0x234], 4 bytes
  value     0.5
  known     recorded at the launch
  cuda-gdb  print *(@constant float*)$_cuda_const_bank(0x0, 0x234)
"""


def test_the_json_of_an_operand(cudatap, shapes):
    line = "MOV R3, c[0x0][0x21c]"
    found = banks.ask(cudatap, shapes, "--launch", 1, "--signature", MIXED, line)
    assert found.pop("ranges")[:2] == [
        {"bank": 0, "offset": 0, "size": 0x210, "content": "the driver's fields"},
        {"bank": 0, "offset": 0x210, "size": 48, "content": "parameters"}]
    assert found == {
        "launch": 1, "kernel": "mixed(char, double, short, float, unsigned long long, Settings)",
        "mangled": "_Z5mixedcdsfy8Settings", "sm": 90, "parameter_base": 0x210, "remarks": [],
        "answers": [{
            "question": line, "operand": "c[0x0][0x21c]", "bank": 0, "offset": 0x21c, "width": 4,
            "indexed": False, "brief": "d (high half) = -0.0",
            "entries": [{
                "kind": "parameter", "operand": "c[0x0][0x218]", "bank": 0, "offset": 0x218,
                "size": 8, "name": "d", "type": "double", "variable": "d", "member": "",
                "argument": 1, "name_source": "signature", "type_source": "mangled_name",
                "origin": "recorded", "value": "-0.0", "bytes": "0000000000000080",
                "part": {"name": "high half", "at": 4, "size": 4, "bits": "0x80000000"},
                "cuda_gdb": "print *(@constant double*)$_cuda_const_bank(0x0, 0x218)"}]}]}


def test_an_operand_may_read_a_part_of_a_field_or_several(cudatap, shapes):
    pointer = f"allocation {allocation_at(shapes, shapes.told['output'])} + 0xc"
    expected = {
        "LDC.64 R2, c[0x0][0x230]": "cfg.steps = 7, cfg.dt = 0.5",
        "LDC.64 R2, c[0x0][0x238]": f"cfg.output = {pointer}",
        "LDC R2, c[0x0][0x238]": f"cfg.output (low half) = {pointer}",
        "c[0x0][0x238]": f"cfg.output = {pointer}",
        "c[0x0][0x23c]": f"cfg.output (high half) = {pointer}",
        "LDC.U8 R2, c[0x0][0x231]": "cfg.steps (byte 1) = 7",
        "LDC R2, c[0x0][0x210]": "c = 120 'x'",
        "LDC R2, c[0x0][0x214]": "padding",
        "LDC.64 R2, c[0x0][0x0]": "blockDim.x = 1 (derived), blockDim.y = 1 (derived)",
        "LDC R1, c[0x0][0x28]": "stack pointer (not recorded)",
        "LDC R1, c[0x0][0x1b0]": "driver field, unnamed (not recorded)"}
    assert banks.briefs(cudatap, shapes, "--launch", 1, "--signature", MIXED, *expected) == list(
        expected.values())


def test_union_members_and_bit_fields_share_a_word(cudatap):
    recorded = cudatap.record("scenarios", "tags", 0, 1)
    run = banks.edited(cudatap, recorded, launch={"params": "0000c03ffd0f0000"})
    words = "--launch", 0, "--signature", TAG
    assert banks.briefs(cudatap, run, *words, "c[0][0x210]", "c[0][0x214]") == [
        "word.real = 1.5, word.bits = 1069547520", "flags.low = 5, flags.high = -1"]
    high, low = banks.ask(cudatap, run, *words, "c[0][0x215]")["answers"][0]["entries"]
    assert (high["name"], high["bit_offset"], high["bit_size"]) == ("flags.high", 3, 9)
    assert (low["name"], low["neighbour"]) == ("flags.low", True)
    assert low["cuda_gdb"] == (
        "print (*(@constant unsigned char*)$_cuda_const_bank(0x0, 0x214) >> 0) & 0x7")
    assert high["cuda_gdb"] == (
        "print (long)(((*(@constant unsigned short*)$_cuda_const_bank(0x0, 0x214) >> 3) & 0x1ff)"
        " ^ 0x100) - (long)0x100")


def test_untyped_bytes_are_read_as_the_instruction_reads_them(cudatap, shapes):
    expected = {
        "c[0x0][0x234]": "argument 5+0x4 = 0x3f000000 (as float 0.5)",
        "IADD3 R0, R0, c[0x0][0x234], RZ": "argument 5+0x4 = 0x3f000000 (as int 1056964608)",
        "HADD2 R0, R0, c[0x0][0x234]": "argument 5+0x4 = 0x3f000000 (as half 0 and 1.75)",
        "LDC.U8 R0, c[0x0][0x237]": "argument 5+0x7 = 0x3f (as int8 63)",
        "DADD R0, R0, c[0x0][0x230]":
            "argument 5+0x0 = 0x3f00000000000007 (as double 3.051757812500005e-05)"}
    answers = banks.ask(cudatap, shapes, "--launch", 1, *expected)["answers"]
    assert [answer["brief"] for answer in answers] == list(expected.values())
    assert all(answer["entries"][0]["guessed"] for answer in answers)
    assert "the reading is a guess" in cudatap.run("bank", shapes, "--launch", 1, "arg5+4").stdout


def test_the_whole_map_has_every_byte_of_every_bank(cudatap, shapes):
    for launch in range(3):
        found = banks.ask(cudatap, shapes, "--launch", launch)
        places = [(entry["bank"], byte) for entry in found["entries"]
                  for byte in range(entry["offset"], entry["offset"] + entry["size"])]
        assert places == [(each["bank"], each["offset"] + byte) for each in found["ranges"]
                          for byte in range(each["size"])]
        assert {bank for bank, _ in places} == {0, 3, 4}


def test_the_whole_map_as_text(cudatap, add):
    rows = [" ".join(line.split()) for line in
            cudatap.run("bank", add, "--launch", 0).stdout.splitlines()]
    for row in ["launch 0: add(int, int, int*), sm_90", "bank 0: the driver's fields",
                "c[0x0][0x0] 4 blockDim.x unsigned int derived 1",
                "c[0x0][0x28] 4 stack pointer unsigned int not recorded",
                "c[0x0][0x1a8] 96 driver field, unnamed not recorded", "bank 0: parameters",
                "c[0x0][0x214] 4 argument 1 int recorded 15", "bank 3: __constant__ data"]:
        assert row in rows
    assert len(rows) < 70


def test_a_constant_has_the_value_that_the_launch_saw(cudatap):
    recorded = cudatap.record("scenarios", "scale", 42)
    words = "--launch", 0, "--signature", "__constant__ int scale;"
    named = banks.entry(cudatap, recorded, *words, "scale")
    assert (named["kind"], named["origin"], named["value"]) == ("constant", "recorded", "42")
    assert banks.entry(cudatap, recorded, *words, named["operand"]) == named
    static = "--kernel", "read_scale", "scale"
    assert banks.entry(cudatap, recorded, *static)["origin"] == "no_launch"
    initial = banks.entry(cudatap, harness.PROGRAMS / "kernels.cubin", *static)
    assert (initial["origin"], initial["bytes"]) == ("initial", "03000000")


def test_constants_that_were_not_recorded_say_why(cudatap, add):
    unread = banks.entry(cudatap, add, "--launch", 0, "scale")
    assert (unread["origin"], unread.get("value")) == ("not_recorded", None)
    assert "cannot reach" in unread["why"]
    recorded = cudatap.record("scenarios", "constants_never_arrive")
    lost = banks.entry(cudatap, recorded, "--launch", 2, "scale")
    assert (lost["origin"], lost["why"]) == ("not_recorded", recorded.launches[2].constants_unknown)


def test_an_address_slot_has_the_variables_address(cudatap):
    recorded = cudatap.record("scenarios", "add", 1, 2, FIXTURE)
    counter, = [each for each in recorded.run.all("allocation") if each.name == "counter"]
    slot = banks.entry(cudatap, recorded, "--launch", 0, "counter")
    assert (slot["name"], slot["bank"], slot["origin"]) == ("&counter", 4, "recorded")
    assert slot["value"] == f"{counter.address:#x} (allocation {counter.id})"
    assert banks.entry(cudatap, recorded, "--launch", 0, "&counter") == slot
    high = banks.entry(cudatap, recorded, "--launch", 0, f"c[4][{slot['offset'] + 4}]")
    assert high["part"]["bits"] == f"{counter.address >> 32:#010x}"
    assert banks.briefs(cudatap, recorded, "--launch", 0, f"c[4][{slot['offset'] + 8}]") == [
        "data that this kernel does not use"]


def test_the_address_of_a_namesake_is_never_given(cudatap):
    recorded = cudatap.record("scenarios", "load", FIXTURE, "cuModuleLoadData", "cuModuleLoadData")
    first, second = (banks.entry(cudatap, recorded, "--launch", n, "counter") for n in (0, 1))
    assert first["origin"] == "recorded"
    assert (second["origin"], second.get("value")) == ("not_recorded", None)
    assert "another module" in second["why"]


def test_arguments_that_the_launch_lacked(cudatap):
    recorded = cudatap.record("scenarios", "rejected")
    found = banks.ask(cudatap, recorded, "--launch", list(recorded.told).index("null_slot"),
                      "LDC.64 R2, c[0][0x210]")
    assert "rejected with CUDA_ERROR_INVALID_VALUE" in found["remarks"][0]
    first, second = found["answers"][0]["entries"]
    assert (first["value"], second["origin"]) == ("1", "not_recorded")
    assert second["why"].startswith("unreadable") and "bytes" not in second

    short = cudatap.record("scenarios", "short_buffer", 5)
    text = cudatap.run("bank", short, "--launch", 0, "FADD R0, R0, c[0][0x214]").stdout
    assert "not recorded: cut short by a buffer of 5 bytes: 02" in text


def test_a_launch_that_never_returned(cudatap, add):
    found = banks.ask(cudatap, banks.edited(cudatap, add, launch={"result": None}), "--launch", 0)
    assert "never returned" in found["remarks"][0]


def test_a_run_with_no_cubin_says_what_to_do(cudatap):
    recorded = cudatap.record("scenarios", "add", 1, 2, "kernels.ptx", options=["--cupti", "off"])
    result = cudatap.run("bank", recorded, "--launch", 0, "c[0][0x210]")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "from PTX" in result.stderr and "--cupti on" in result.stderr


def test_the_run_file_alone_is_enough(cudatap, add):
    (cudatap.directory / "alone.json").write_text(add.path.read_text())
    assert banks.briefs(cudatap, "alone.json", "--launch", 0, "c[0][0x214]") == ["argument 1 = 15"]
    assert banks.briefs(cudatap, "-", "--launch", 0, "c[0][0x214]", input=add.path.read_text()) == [
        "argument 1 = 15"]
