"""In every kind of build and on every architecture, the map agrees with nvdisasm and offsetof."""

import re

import pytest

import banks
import harness

BUILDS = ["release.fatbin", "lineinfo.fatbin", "host_debug.so", "device_debug.fatbin",
          "linked.fatbin", "unlinked.fatbin"]
WITH_DWARF = ("host_debug.so", "device_debug.fatbin")
MATRIX = [(build, sm) for build in BUILDS for sm in [75, 80, 86, 89, 90, 100, 120]]
if harness.SANITIZE:  # Each run is slow, and one architecture a build reaches the same code
    MATRIX = [("release.fatbin", 75), ("host_debug.so", 120), ("device_debug.fatbin", 90),
              ("unlinked.fatbin", 80)]

# The kernel, the argument that it reads, that argument's name and member, and offsetof's variable.
STORES = {"store_dt": (2, "cfg", ".dt", "offsetof_dt"),
          "store_scale": (2, "cfg", ".inner.scale", "offsetof_scale"),
          "store_second": (1, "aligned", ".second", "offsetof_second"),
          "store_tail": (1, "large", ".tail", "offsetof_tail")}
CONFIG_MEMBERS = {".dt": "offsetof_dt", ".inner.scale": "offsetof_scale",
                  ".inner.taps[2]": "offsetof_tap", ".steps[3]": "offsetof_step",
                  ".source": "offsetof_source"}


class Cubin:
    """One build for one architecture, as nvdisasm and as cudatap see it."""

    def __init__(self, cudatap, build, sm):
        self.cudatap, self.build, self.sm = cudatap, build, sm
        self.listing = banks.disassemble(banks.write_cubin(cudatap, build, sm))
        self.code = banks.code_in(self.listing)
        lengths = filter(None, (re.match(r"_Z(\d+)", name) for name in self.code))
        self.mangled = {match.string[match.end():][:int(match[1])]: match.string
                        for match in lengths}
        self._answers = {}

    def ask(self, kernel, *words, **keywords):
        return banks.ask(self.cudatap, banks.KERNELS / self.build, "--arch", f"sm_{self.sm}",
                         "--kernel", self.mangled[kernel], *words, **keywords)

    def lines(self, kernel):
        """With those of a callee that has a section of its own."""
        names = [kernel] + (["shape"] if kernel == "literals" and "shape" in self.mangled else [])
        return [line for name in names for line in self.code[self.mangled[name]]]

    def answers(self, kernel):
        """For each constant operand of the kernel."""
        if kernel not in self._answers:
            listing = "\n".join(self.lines(kernel))
            self._answers[kernel] = self.ask(kernel, "-", input=listing)["answers"]
        return self._answers[kernel]

    def read(self, kernel, kind):
        """The entries of this kind that the kernel's operands read, without an index."""
        return [entry for answer in self.answers(kernel) if not answer["indexed"]
                for entry in answer["entries"] if entry["kind"] == kind]

    def words_after(self, label, count):
        data = re.findall(r"0x(\w\w)\b", self.listing.split(f"\n{label}:\n")[1][:400])[:4 * count]
        return [int("".join(reversed(data[at:at + 4])), 16) for at in range(0, 4 * count, 4)]

    def offsetof(self, variable):
        return self.words_after(variable, 1)[0]

    def parameter_places(self, kernel):
        """Where nvdisasm's dump of .nv.info puts each parameter."""
        info = self.listing.split(f"\t.section\t.nv.info.{self.mangled[kernel]},")[1]
        records = info.split("\t.section\t")[0].split("//----- nvinfo : ")
        shorts = [(record.split()[0], [int(number, 16) for number in
                                       re.findall(r"\.short\s+(0x\w+)", record)])
                  for record in records[1:]]
        base, = [numbers[0] for name, numbers in shorts if name == "EIATTR_PARAM_CBANK"]
        return {numbers[0]: base + numbers[1] for name, numbers in shorts if "KPARAM_INFO" in name}


@pytest.fixture(scope="module", params=MATRIX,
                ids=lambda pair: f"{pair[0].split('.')[0]}-sm_{pair[1]}")
def cubin(module_cudatap, request):
    return Cubin(module_cudatap, *request.param)


def test_every_operand_that_nvdisasm_prints_is_attributed(cubin):
    kernels = set(cubin.mangled) - {"shape"}
    assert len(kernels) == 14
    for kernel in kernels:
        answers = cubin.answers(kernel)
        assert len(answers) == len(banks.OPERAND.findall("\n".join(cubin.lines(kernel)))) > 0
        for answer in answers:
            kinds = {entry["kind"] for entry in answer["entries"]}
            assert answer["width"] and not kinds & {"unnamed_driver_field", "unlisted"}, answer
            # Code that copies a struct reads its padding too, but none reads between variables.
            assert kinds - {"padding"} or "variable" in answer["entries"][0], answer


def test_a_member_is_where_offsetof_says_and_the_kernel_reads_it(cubin):
    if cubin.build == "host_debug.so":
        banks.require_source()
    for kernel, (index, name, member, variable) in STORES.items():
        offset = cubin.offsetof(variable)
        question = name + member if cubin.build in WITH_DWARF else f"arg{index}+{offset:#x}"
        answer, = cubin.ask(kernel, question)["answers"]
        found, = answer["entries"]
        assert found["offset"] == cubin.parameter_places(kernel)[index] + offset
        assert (found["bank"], found["argument"]) == (0, index)
        if cubin.build != "device_debug.fatbin":  # It reads every parameter through a register
            read = [entry for entry in cubin.read(kernel, "parameter") if entry["argument"] != 0]
            # With no type, a double is two words.
            assert {entry["offset"] - found["offset"] for entry in read} in ({0}, {0, 4})


def test_constants_are_where_the_kernel_reads_them(cubin):
    for kernel, name, index, initial in [("store_weight", "weights", 3, "0000803e"),
                                         ("store_far", "ns::table", 8500, "00000000")]:
        question = f"{name}[{index}]" if cubin.build in WITH_DWARF else f"{name}+{4 * index}"
        found, = cubin.ask(kernel, question)["answers"][0]["entries"]
        assert (found["bank"], found["origin"], found["bytes"]) == (3, "initial", initial)
        if cubin.build != "device_debug.fatbin":  # It reads them by generic address
            read, = cubin.read(kernel, "constant")
            assert (read["operand"], read["name"]) == (found["operand"], found["name"])


def test_the_members_of_a_constant_are_where_offsetof_says(cubin):
    if cubin.build not in WITH_DWARF:
        problem = cubin.ask("mixed", "defaults.dt", exit_code=2)["answers"][0]["problem"]
        assert "-g" in problem and "--signature" in problem
        return
    names = ["defaults" + member for member in [".mode", *CONFIG_MEMBERS]]
    first, *members = (answer["entries"][0] for answer in cubin.ask("mixed", *names)["answers"])
    assert [member["offset"] - first["offset"] for member in members] == [
        cubin.offsetof(variable) for variable in CONFIG_MEMBERS.values()]
    assert [member["value"] for member in members] == ["0.5", "2.5", "3", "40", "null"]


def test_the_parameter_base_comes_from_the_cubin(cubin):
    usual = {75: 0x160, 80: 0x160, 86: 0x160, 89: 0x160, 90: 0x210}.get(cubin.sm, 0x380)
    assert cubin.ask("no_parameters")["parameter_base"] == usual
    assert cubin.parameter_places("store_tail")[0] == (0x1a80 if cubin.sm < 90 else usual)


def test_a_jump_table_holds_the_targets_that_nvdisasm_names(cubin):
    labels = re.search(r"BRANCH_TARGETS ([\w.,]+)", cubin.listing)[1].split(",")
    places = [int(re.search(re.escape(label) + r":\n(?:.*\n)*?\s+/\*(\w{4})\*/", cubin.listing)[1],
                  16) for label in labels]
    load, = [answer for answer in cubin.answers("jump") if answer["bank"] == 2]
    assert load["target"]["kind"] == "jump_table"
    assert load["target"]["value"] == "{" + ", ".join(map(hex, places)) + "}"


def test_literals_and_slots_are_those_of_the_source(cubin):
    # From sm_90, literals are in the instructions.
    numbers = {entry["value"].split()[-1][:-1] for entry in cubin.read("literals", "literal")}
    assert numbers <= {"1.2345678901234", "3.141592653589793", "2.718281828459045"}
    assert len(numbers) >= 2 or cubin.sm >= 90

    has_slots = cubin.build in ("release.fatbin", "lineinfo.fatbin", "host_debug.so")
    assert {entry["name"] for entry in cubin.read("no_parameters", "address_slot")} == (
        {"&counter"} if has_slots else set())
    assert {entry["value"] for entry in cubin.read("greet", "address_slot")} == (
        {r'address of "hello %d\n"'} if has_slots else set())
    assert [answer["target"]["name"] for answer in cubin.answers("greet")
            if answer["bank"] == 4 and answer["indexed"]] == (["&vprintf"] if has_slots else [])


@pytest.mark.parametrize("sm, base", [(50, 0x140), (60, 0x140), (70, 0x160)])
def test_targets_that_cuda_13_has_dropped(cudatap, sm, base):
    file = banks.KERNELS / f"old/sm_{sm}.cubin"
    lines = banks.code_in((banks.KERNELS / f"old/sm_{sm}.sass").read_text())["_Z5scaleiPd"]
    found = banks.ask(cudatap, file, "--kernel", "scale", "-", input="\n".join(lines))
    assert (found["sm"], found["parameter_base"]) == (sm, base)
    assert {answer["brief"].replace(" (low half)", "").replace(" (high half)", "")
            for answer in found["answers"]} == {
        "stack pointer", "argument 0: int", "argument 1: double*", "blockDim.x", "image",
        "&counter", "weights+0x4 = 0x3f400000 (as float 0.75) (initial value)",
        "literal = 0x400921fb54442d18 (as double 3.141592653589793)"}
    assert banks.ask(cudatap, file, "--kernel", "nothing")["parameter_base"] == base
