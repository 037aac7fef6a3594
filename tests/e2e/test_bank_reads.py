"""The bytes that cudatap takes a kernel to read agree with nvdisasm, on every architecture."""

import re

import pytest

import banks
import harness
import listings

ARCHITECTURES = [75, 80, 86, 89, 90, 100, 120]
WIDTHS = "../unit/sass/widths.fatbin"
OPTIMISED = [*(("release.fatbin", sm) for sm in ARCHITECTURES), ("linked.fatbin", 80),
             ("linked.fatbin", 100), *((WIDTHS, sm) for sm in (75, 89, 90, 120))]
if harness.SANITIZE:
    OPTIMISED = [("release.fatbin", 120), (WIDTHS, 75)]
OPERAND = re.compile(r"\bc\[(0x\w+)\] ?\[([^\]]+)\]")
# Up to sm_89 a texture instruction names its handle by bank and word.
HANDLE = re.compile(r"^(?:TEX|TLD)\S* .*, (0x\w+), (0x\w+), \dD")


def reads_of(cudatap, cubin):
    """By kernel and bank: where the parameters start, the indirect width, and the bytes named."""
    result = cudatap.native(harness.PROGRAMS / "noise/print_reads", cubin)
    assert result.exit_code == 0, result.stderr
    reads = {}
    for kernel, *numbers in map(str.split, result.stdout.splitlines()):
        bank, base, indirect, *direct = map(int, numbers)
        named = {base + at for offset, size in zip(direct[::2], direct[1::2])
                 for at in range(offset, offset + size)}
        reads[kernel, bank] = base, indirect, named
    return reads


def width_of(line):
    """Of the constant operand, from the text alone."""
    opcode, operands = re.sub(r"^@\S+ ", "", line).split(None, 1)
    stem, *suffixes = opcode.split(".")
    sizes = [int(found[1]) // 8 for found in map(re.compile(r"B?[FSU]?(\d+)$").match, suffixes)
             if found]
    if stem in ("LDC", "ULDC", "LDCU"):
        return sizes[0] if sizes else 4
    if stem in ("F2F", "F2I", "I2F", "FRND"):
        kinds = "SU" if stem == "I2F" else "F"
        sources = [suffix for suffix in suffixes if re.fullmatch(f"[{kinds}]\\d+", suffix)]
        return 8 if sources and sources[-1].endswith("64") else 4
    is_addend = bool(OPERAND.search(operands.split(",")[-1]))
    is_wide = stem == "IMAD" and is_addend and {"WIDE", "HI"} & set(suffixes)
    return 8 if is_wide or stem in ("DADD", "DMUL", "DFMA", "DSETP") else 4


@pytest.mark.parametrize("build, sm", OPTIMISED)
def test_direct_reads_are_those_of_the_listing(cudatap, build, sm):
    if build == WIDTHS:
        listings.fixture("widths.fatbin")
    cubin = cudatap.directory / "code.cubin"
    cubin.write_bytes(banks.cubins_in(build)[sm])
    code = banks.code_in(banks.disassemble(cubin))
    reads = reads_of(cudatap, cubin)
    assert any(named for _, _, named in reads.values())
    for (kernel, bank), (base, indirect, named) in reads.items():
        expected, indexed = set(), []
        for line in code[kernel]:
            handle = HANDLE.search(line)
            if handle and int(handle[1], 16) == bank:
                expected.update(range(4 * int(handle[2], 16), 4 * int(handle[2], 16) + 8))
            found = OPERAND.search(line)
            if not found or int(found[1], 16) != bank:
                continue
            if "R" in found[2].replace("RZ", ""):
                indexed.append(width_of(line))
            else:
                offset = int(found[2].replace("URZ", "0").replace("RZ", "0"), 0) & 0xffff
                expected.update(range(offset, offset + width_of(line)))
        assert named == {at for at in expected if at >= base}, (kernel, bank)
        if bank == 0:
            assert indirect == min(indexed, default=0), kernel
        elif indexed:
            assert 0 < indirect <= min(indexed), kernel


@pytest.mark.parametrize("sm", ARCHITECTURES)
def test_debug_code_may_read_every_parameter(cudatap, sm):
    reads = reads_of(cudatap, banks.write_cubin(cudatap, "device_debug.fatbin", sm))
    mixed, = [each for (kernel, bank), each in reads.items() if "mixed" in kernel and bank == 0]
    assert mixed[1] == 1


def test_nothing_is_claimed_of_code_that_is_not_decoded(cudatap):
    for cubin in (banks.write_cubin(cudatap, "unlinked.fatbin", 90),
                  banks.KERNELS / "old/sm_70.cubin"):
        assert reads_of(cudatap, cubin) == {}
