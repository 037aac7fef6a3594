"""Each name of a driver's field has evidence: what ptxas reads for a register, or a real GPU."""

import pytest

import banks
import harness

ARCHITECTURES = [50, 90, 120] if harness.SANITIZE else [
    50, 60, 70, 75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121]


def expected_fields(sm):
    """What each kernel of driver_fields.cu reads, beyond what every kernel does."""
    def window(space):
        if sm < 70:
            return {f"{space} window low"} | ({f"{space} window high"} if sm >= 60 else set())
        return set() if space == "shared" and sm >= 90 else {f"{space} window"}

    parameters = "bank 0 address" if sm < 90 else "parameters address"
    fields = {
        "dynamic_smem_size": {"dynamic shared size"}, "gridid": {"grid id"},
        "current_graph_exec": {"current graph"}, "cvta_const": {"constants address"},
        "cvta_shared": window("shared"), "cvta_local": window("local"),
        **{f"envreg{number}": {f"%envreg{number}"} for number in (0, 15, 16, 31)}}
    vectors = {"ntid": "blockDim", "nctaid": "gridDim"}
    if sm >= 70:
        fields.update(nsmid={"SM count"}, cvta_param={parameters}, isspacep_param={
            parameters, "parameters end" if sm < 90 else "parameters end address"})
    if sm >= 80:
        fields.update(
            total_smem_size={"reserved shared size"},
            reserved_smem_offset_end={"reserved shared end" if sm < 90 else "%envreg10"},
            reserved_smem_offset_1={"reserved shared offset 1" if sm < 90 else "%envreg11"})
    if sm >= 90:
        fields.update(aggr_smem_size={"total shared size"}, cluster_nctarank={"cluster size"},
                      is_explicit_cluster={"explicit cluster"})
        vectors.update(cluster_nctaid="clusterDim", clusterid="1/clusterDim",
                       nclusterid="clusterGridDim")
    return {**fields, **{f"{register}_{axis}": {f"{name}.{axis}"}
                         for register, name in vectors.items() for axis in "xyz"}}


@pytest.mark.parametrize("sm", ARCHITECTURES)
def test_each_field_is_what_ptxas_reads_for_its_register(cudatap, sm):
    if sm < 75:
        cubin = banks.KERNELS / f"old/sm_{sm}.cubin"
        listing = (banks.KERNELS / f"old/sm_{sm}.driver_fields.sass").read_text()
    else:
        cubin = banks.write_cubin(cudatap, "driver_fields.fatbin", sm)
        listing = banks.disassemble(cubin, "-c")
    code = banks.code_in(listing)
    # All of these kernels have the banks of `plain`.
    lines = "\n".join(line for kernel in code.values() for line in kernel)
    names = {}
    for answer in banks.ask(cudatap, cubin, "--kernel", "plain", "-", input=lines)["answers"]:
        entries = [answer["target"]] if answer["indexed"] else answer["entries"]
        names.setdefault(answer["question"], set()).update(
            entry["name"] for entry in entries if entry["kind"] != "parameter")
    read = {kernel: set().union(*(names.get(line.strip(), ()) for line in lines))
            for kernel, lines in code.items() if not kernel.startswith("fixed_")}

    always = read.pop("plain")
    assert always == {"stack pointer"} | ({"global memory descriptor"} if sm >= 80 else set())
    assert {kernel: fields - always for kernel, fields in read.items()} == expected_fields(sm)

    named = {entry["name"] for entry in banks.ask(cudatap, cubin, "--kernel", "plain")["entries"]
             if entry["kind"] == "driver_field" and not entry["name"].startswith("%envreg")}
    assert named - always.union(*read.values()) == ({"bank 0 address"} if sm == 90 else set())


# Words of bank 0 as kernels read them on an H200 with driver 580. Those not listed were 0.
BLOCK = {0x0: 11, 0x4: 2, 0x8: 4}
ONE, HALF, THIRD = 0x3f800000, 0x3f000000, 0x3eaaaaab
MEASURED = {
    "no clusters": ({"grid": [3, 5, 7], "shared": 1234}, None, {
        0xc: 3, 0x10: 5, 0x14: 7, 0x2c: 1234, 0x144: 1, 0x148: 1, 0x14c: 1, 0x150: ONE, 0x154: ONE,
        0x158: ONE, 0x15c: 3, 0x160: 5, 0x164: 7, 0x188: 1}),
    "__cluster_dims__": ({"grid": [6, 5, 7], "shared": 100}, [2, 1, 1], {
        0xc: 6, 0x10: 5, 0x14: 7, 0x2c: 100, 0x140: 1, 0x144: 2, 0x148: 1, 0x14c: 1, 0x150: HALF,
        0x154: ONE, 0x158: ONE, 0x15c: 3, 0x160: 5, 0x164: 7, 0x188: 2}),
    "attribute": ({"grid": [6, 9, 14], "attributes": [banks.cluster_attribute(1, 3, 2)]}, None, {
        0xc: 6, 0x10: 9, 0x14: 14, 0x140: 1, 0x144: 1, 0x148: 3, 0x14c: 2, 0x150: ONE,
        0x154: THIRD, 0x158: HALF, 0x15c: 6, 0x160: 3, 0x164: 7, 0x188: 6}),
    "attribute of ones": (
        {"grid": [6, 9, 14], "attributes": [banks.cluster_attribute(1, 1, 1)]}, None, {
            0xc: 6, 0x10: 9, 0x14: 14, 0x140: 1, 0x144: 1, 0x148: 1, 0x14c: 1, 0x150: ONE,
            0x154: ONE, 0x158: ONE, 0x15c: 6, 0x160: 9, 0x164: 14, 0x188: 1})}


@pytest.fixture(scope="module")
def recorded(module_cudatap):
    return module_cudatap.record("scenarios", "add", 10, 15)


def derived_words(cudatap, run):
    return {entry["offset"]: int.from_bytes(bytes.fromhex(entry["bytes"]), "little")
            for entry in banks.ask(cudatap, run, "--launch", 0)["entries"]
            if entry["origin"] == "derived"}


@pytest.mark.parametrize("case", MEASURED)
def test_derived_values_are_those_that_a_real_gpu_had(cudatap, recorded, case):
    launch, cluster, words = MEASURED[case]
    run = banks.edited(cudatap, recorded, launch={"block": [11, 2, 4], **launch},
                       layout={"cluster": cluster} if cluster else {})
    assert derived_words(cudatap, run) == {0x2c: 0, 0x140: 0, **BLOCK, **words}


def test_the_addresses_on_sm_90_are_as_far_apart_as_on_a_real_gpu(cudatap, recorded):
    """A kernel had 28 bytes of parameters at 0x210, and its constants at the last address."""
    measured = {0xc0: 0x7f9cb2280000, 0x198: 0x7f9cb2280210, 0x1a0: 0x7f9cb228022c,
                0xd0: 0x7f9cb0800000}
    names = ["bank 0 address", "parameters address", "parameters end address", "constants address"]
    bank, start, end, constants = (
        measured[answer["entries"][0]["offset"]]
        for answer in banks.ask(cudatap, recorded, "--launch", 0, *names)["answers"])
    assert (start - bank, end - start, constants) == (0x210, 28, 0x7f9cb0800000)


@pytest.mark.parametrize("launch, layout, left", [
    ({"attributes": [banks.cluster_attribute(0, 1, 1)]}, {}, 7),
    ({"attributes": [banks.cluster_attribute(2, 1, 1)]}, {}, 7),
    ({"attributes": [{**banks.cluster_attribute(1, 1, 1), "id": 11,
                      "name": "preferred_cluster_dimension"}]}, {}, 7),
    ({}, {"blocks_are_clusters": True}, 1)], ids=["zero", "odd", "preferred", "__block_size__"])
def test_what_does_not_follow_from_the_launch_is_not_derived(cudatap, recorded, launch, layout,
                                                             left):
    words = derived_words(cudatap, banks.edited(cudatap, recorded, launch=launch, layout=layout))
    assert len(words) == left and max(words) == 0x2c


def test_an_unknown_architecture_has_no_named_fields(cudatap, recorded):
    found = banks.ask(cudatap, banks.edited(cudatap, recorded, module={"sm": 130}), "--launch", 0)
    assert "the driver's fields are not known for sm_130" in found["remarks"]
    first, second = found["entries"][:2]
    assert (first["kind"], first["size"], second["value"]) == ("unnamed_driver_field", 0x210, "10")
