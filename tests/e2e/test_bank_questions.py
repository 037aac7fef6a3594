"""`cudatap bank` takes operands and names as people write them, and says what is wrong."""

import random
import shlex

import pytest

import banks

LIBRARY = banks.KERNELS / "host_debug.so"


def words_for(kernel, sm=90):
    banks.require_source()
    return LIBRARY, "--arch", f"sm_{sm}", "--kernel", kernel


def names_in(found):
    return [[entry.get("name") for entry in answer["entries"]] for answer in found["answers"]]


@pytest.mark.parametrize("typed", [
    "c[0x0][0x214]", "c[0][532]", "'c [ 0x0 ] [ 0x214 ]'", "c[0x0] [0x214]", "c [0x0] [0x214]",
    "-c[0x0][0x214]", "'|c[0x0][0x214]|'", "'-|c[0x0][0x214]|'", "~c[0x0][0x214]",
    "-- -c[0x0][0x214]", "c[0x0][RZ+0x214]", "c[0x0][0x214],",
    "'/*0040*/ @!P0 IADD3 R0, -R4, -c[0x0][0x214], RZ ; /* 0x0000850004007a10 */'",
    "@!P0 IADD3 R0, -R4, -c[0x0][0x214], RZ", "FFMA R0, -R4, c[0x0][0x214], -1",
    "'=> 0x7ffddb7a2220 <_Z4blur5ImageS_ii+32>:\tULDC UR4,c[0x0][0x214]'",
    "i", "arg2", "'argument 2'", "argument 2", "argument 2+0x0"])
def test_pasted_forms(cudatap, typed):
    assert names_in(banks.ask(cudatap, *words_for("mixed"), *shlex.split(typed))) == [["i"]]


def test_operands_and_names_mix_and_options_may_follow(cudatap):
    banks.require_source()
    found = banks.ask(cudatap, LIBRARY, "c", "-c[0][0x212]", "--kernel", "mixed", "stack",
                      "pointer", "LDC.64", "R2,", "c[0][0x0]", "--arch=sm_90", "j",
                      "c[0x3][-0x7ad0]")
    assert names_in(found) == [["c"], ["s", "c"], ["stack pointer"], ["blockDim.x", "blockDim.y"],
                               ["j"], ["ns::table[8500]"]]


def test_standard_input_takes_a_listing_and_names(cudatap):
    listing = (".L_x_0:\n /*00*/ LDC R1, c[0x0][0x28] ;\r\n STG.E desc[UR4][R2.64], R5 ;\n"
               "  c[i] = a[i] + b[i];\nEXIT;\n\nd\n")
    assert names_in(banks.ask(cudatap, *words_for("mixed"), "-", input=listing)) == [
        ["stack pointer"], ["d"]]
    for text, message in [("EXIT ;\n", "no constant operand"), ("wieghts\n", "weights"),
                          ("LDC R1, c[0x0][0x2g] ;\nd\n", "neither decimal")]:
        result = cudatap.run("bank", *words_for("mixed"), "-", input=text)
        assert result.exit_code == 2 and message in result.stderr


def test_a_name_gives_its_operand_and_a_command_for_cuda_gdb(cudatap):
    expected = {
        "cfg.dt": ("c[0x0][0x21c]", "print *(@constant float*){}"),
        "arg1.inner.taps[1]": ("c[0x0][0x232]", "print *(@constant short*){}"),
        "cfg.steps": ("c[0x0][0x238]", "print *(@constant int*){}@5"),
        "cfg.source": ("c[0x0][0x250]", "print *(@constant void**){}"),
        "cfg+0x10": ("c[0x0][0x228]", "print *(@constant double*){}"),
        "weights[3]": ("c[0x3][0xc]", "print *(@constant float*){}"),
        "ns::table[1]": ("c[0x3][0x64]", "print *(@constant int*){}"),
        "table[1]": ("c[0x3][0x64]", "print *(@constant int*){}"),
        "_ZN2ns5tableE": ("c[0x3][0x60]", "print *(@constant int*){}@9000"),
        "blockDim.y": ("c[0x0][0x4]", "print *(@constant unsigned int*){}"),
        "%nctaid.z": ("c[0x0][0x14]", "print *(@constant unsigned int*){}"),
        "%envreg2": ("c[0x0][0x48]", "print *(@constant unsigned int*){}")}
    for answer in banks.ask(cudatap, *words_for("indexed"), *expected)["answers"]:
        found, = answer["entries"]
        operand, command = expected.pop(answer["question"])
        place = f"$_cuda_const_bank({found['bank']:#x}, {found['offset']:#x})"
        assert (found["operand"], found["cuda_gdb"]) == (operand, command.format(place))
    assert not expected


def test_a_struct_gives_its_members(cudatap):
    assert names_in(banks.ask(cudatap, *words_for("mixed"), "defaults.inner", "word", "word.real",
                              "blockDim")) == [
        ["defaults.inner.tag", "defaults.inner.scale", "defaults.inner.taps"],
        ["word.real", "word.bits"], ["word.real"], ["blockDim.x", "blockDim.y", "blockDim.z"]]
    text = cudatap.run("bank", *words_for("mixed"), "defaults.inner").stdout
    assert "{1, 2, 3}" in text and "print *(@constant short*)$_cuda_const_bank(0x3, 0x30)@3" in text


@pytest.mark.parametrize("question, message", [
    ("wieghts", "is called 'wieghts'; the nearest are weights\n"),
    ("0x214", "An offset needs its bank, as in c[0x0][0x214]"),
    ("nonesuch", "is called 'nonesuch'; with no operand or name, `cudatap bank` lists"),
    ("dt", "the nearest are cfg.dt, defaults.dt"),
    ("cfg.dtt", "cfg has no member dtt; it has mode, dt, inner, steps, source"),
    ("weights[5]", "weights has no element [5]; it is float[5]"),
    ("arg1+0x40", "cfg has no offset 0x40; it has 64 bytes"),
    ("arg2", "is called 'arg2'"), ("blockDim.w", "blockDim has no .w"), ("", "is called ''"),
    ("\x1b[2J", r"is called '\x1b[2J'"),
    ("IADD3 R0, R1, R2, RZ", "has no constant operand"),
    ("c[0x0]", "is not a constant operand"), ("c[0x0][0x10000]", "64 KiB")])
def test_what_is_wrong_with_a_question(cudatap, question, message):
    result = cudatap.run("bank", *words_for("indexed"), question)
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize("operand",
                         ["c[0x0][0x258]", "c[0x2][0x0]", "c[0x7][R2]", "c[0x3][0xf000]"])
def test_outside_every_bank_gives_the_ranges_after_the_other_answers(cudatap, operand):
    result = cudatap.run("bank", *words_for("indexed"), operand, "c[0][0x21c]")
    assert result.exit_code == 2 and "cfg.dt" in result.stdout
    assert result.stderr == (
        f"cudatap: {operand} is outside every bank of this kernel. It has "
        "c[0x0][0x0] to 0x20f (the driver's fields), c[0x0][0x210] to 0x257 (parameters), "
        "c[0x3][0x0] to 0x8cff (__constant__ data), c[0x4][0x0] to 0x5f (addresses)\n")
    answer, = banks.ask(cudatap, *words_for("indexed"), operand, exit_code=2)["answers"]
    assert answer["entries"] == [] and "outside every bank" in answer["problem"]


def test_an_indexed_operand_never_names_one_element(cudatap):
    expected = {
        "c[0x0][R2+0x23c]": "probably cfg.steps[by R2]: int[5]",
        "c[0x0][R2+0x210]": "in one of out, cfg, by R2",
        "c[0x0][R2+0x21c]": "in one of out, cfg, by R2",
        # Such a displacement is a part of a parameter's offset, not a field of the driver.
        "c[0x0][R2+0x4]": "in one of out, cfg, by R2",
        "c[0x3][R4]": "in one of weights, defaults, cursor, ns::table, by R4",
        "c[0x3][UR4+0x60]": "probably ns::table[by UR4]: int[9000]",
        "c[0x3][R4+`(weights)]": "weights[by R4]: float[5]",
        "cx[UR4][0x20]": "any bank, chosen by a register"}
    assert banks.briefs(cudatap, *words_for("indexed"), *expected) == list(expected.values())
    assert banks.briefs(cudatap, *words_for("indexed", 120), "c[0x0][R5+0x2ac]") == [
        "probably dynamic shared size"]
    assert banks.briefs(cudatap, *words_for("store_dt"), "c[0x4][R0]") == [
        "in data that this kernel does not use, by R0"]
    assert banks.briefs(cudatap, *words_for("jump"), "c[0x2][R0]") == [
        "jump table[by R0]: unsigned int[3]"]


def test_a_literal_is_read_at_the_operands_width(cudatap):
    answers = banks.ask(cudatap, *words_for("literals", 80))["entries"]
    e, = [entry["offset"] for entry in answers if "2.71828" in entry.get("value", "")]
    whole = "0x4005bf0a8b145769 (as double 2.718281828459045)"
    expected = {f"DMUL R2, R2, c[0x2][{e}]": f"literal = {whole}",
                f"MOV R3, c[0x2][{e + 4}]": f"literal (high half) = {whole}",
                f"FMUL R3, R3, c[0x2][{e + 4}]": "literal = 0x4005bf0a (as float 2.089785)",
                f"LDC.U16 R3, c[0x2][{e}]": "literal = 0x5769 (as int16 22377)"}
    assert banks.briefs(cudatap, *words_for("literals", 80), *expected) == list(expected.values())


def test_a_literal_that_may_be_two_floats_or_one_double_has_both_readings(cudatap):
    low, high = banks.briefs(cudatap, *words_for("literals", 80), "c[0x2][0x0]", "c[0x2][0x4]")
    assert "float 70.1738" in low and low.endswith("the low half of double 1.2345678901234)")
    assert "float 1.904321" in high and high.endswith("the high half of double 1.2345678901234)")


def test_an_initial_value_that_the_loader_fills_in_is_not_shown(cudatap):
    for file in (LIBRARY, banks.KERNELS / "release.fatbin"):
        found = banks.entry(cudatap, file, "--arch", "sm_90", "--kernel", "indexed", "cursor")
        assert (found["origin"], found.get("value")) == ("not_recorded", None)


def test_unlinked_code_says_so(cudatap):
    found = banks.ask(cudatap, banks.KERNELS / "unlinked.fatbin", "--arch", "sm_80", "--kernel",
                      "indexed", "c[`((elsewhere + 0x8))]", exit_code=2)
    assert "not linked yet" in found["remarks"][-1]
    assert "does not define elsewhere" in found["answers"][0]["problem"]


@pytest.mark.parametrize("name, kernel", [("release.fatbin", "greet"), ("unlinked.fatbin", "jump"),
                                          ("device_debug.fatbin", "mixed")])
def test_a_damaged_cubin_gives_a_message_and_never_a_crash(cudatap, name, kernel):
    sound = banks.cubins_in(name)[80]
    generator = random.Random(name)
    exit_codes = set()
    for _ in range(20):
        damaged = bytearray(sound)
        for _ in range(generator.choice([2, 10, 200])):
            # Most of the middle is the zeros of one constant.
            damaged[generator.randrange(-6000, 20000)] = generator.randrange(256)
        (cudatap.directory / "damaged.cubin").write_bytes(damaged)
        result = cudatap.run("bank", "damaged.cubin", "--kernel", kernel)
        assert result.stderr.startswith("cudatap: ") if result.exit_code else result.stdout
        exit_codes.add(result.exit_code)
    assert exit_codes == {0, 2}
