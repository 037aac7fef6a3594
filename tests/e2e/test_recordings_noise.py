"""diff is silent on equal runs of PyTorch, CuPy and JAX from a GPU, and finds what is planted."""

import json
import struct

import pytest

import harness

RECORDINGS = harness.ROOT / "tests/recordings"
TORCH = RECORDINGS / "torch-leftovers.json", RECORDINGS / "torch-leftovers-again.json"
CUPY = RECORDINGS / "cupy-pool.json", RECORDINGS / "cupy-pool-again.json"
JAX = RECORDINGS / "jax-pool.json", RECORDINGS / "jax-pool-again.json"


def planted(cudatap, path, change):
    """A copy of a run in which `change(run)` has edited the parameters of launches."""
    run = harness.Run(path)
    for launch in run.launches:
        launch.params = bytearray(launch.params)
    change(run)
    for launch in run.launches:
        launch.raw["params"] = launch.params.hex()
    copy = cudatap.directory / f"planted-{path.name}"
    copy.write_text(json.dumps(run.document))
    return copy


def first_of(run, kernel):
    return next(launch for launch in run.launches if kernel in launch.name)


@pytest.mark.parametrize("runs, reasons", [(TORCH, {"unread", "unused_slot", "host_address"}),
                                           (CUPY, {"unread", "pool_block"})], ids=["torch", "cupy"])
def test_equal_runs_are_the_same_unless_strict(cudatap, runs, reasons):
    quiet = cudatap.diff_json(*runs)
    assert quiet["verdict"] == "same"
    assert {reason for reason, count in quiet["totals"]["ignored"].items() if count} == reasons
    strict = cudatap.diff_json(*runs, "--strict")
    assert strict["totals"]["same"] < 0.7 * strict["totals"]["compared"]
    assert all(change["note"].startswith("ignored without --strict: ")
               for group in strict["differences"] for change in group["changes"])


# The kernel, its argument, and the last byte in use of an array in that.
EDGES = {
    "the stride of a closure": ("gpu_kernel_impl_nocast", 1, 304 + 2 * 2 * 4 - 1),
    "the stride of an index": ("gpu_index_kernel", 1, 304 + 3 * 3 * 4 - 1),
    "the stride of take's source": ("cuda_take_put_kernel", 1, 532 + 304 + 3 * 4 - 1),
    "a reduction's input": ("reduce_kernel", 0, 72 + 304 + 4 - 1),
    "a reduction's output": ("reduce_kernel", 0, 72 + 404 + 304 + 2 * 2 * 4 - 1),
    "a reduction with a C name": ("reduction_prod_kernel", 0, 68 + 304 + 4 - 1),
    "a tensor's length": ("BinaryOpScalarFunctor", 0, 110 * 8 + 2 * 8 - 1),
    "a block's chunk": ("BinaryOpScalarFunctor", 0, 110 * 16 + 320 + 3 * 4 - 1),
    "a scalar of a list": ("BinaryOpScalarListFunctor", 0, 96 * 16 + 2 * 4 - 1),
    "a step of a fused optimiser": ("FusedAdamMathFunctor", 0, 36 * 8 * 5 + 2 * 8 - 1),
    "the address of a norm": ("lpnorm_cleanup", 1, 2 * 8 - 1),
    "the length of an input of cat": ("Li128ELi1E", 1, 128 * 16 + 2 * 4 - 1),
    "the stride of an input of cat": ("Li64ELi64E", 1, 64 * 21 + 32 + 16 + 3 * 4 - 1),
    "the end of a message": ("_assert_async", 1, len("short")),
}


@pytest.mark.parametrize("edge", EDGES)
def test_a_struct_is_compared_up_to_its_last_slot_in_use(cudatap, edge):
    kernel, argument, last = EDGES[edge]
    for at, verdict in ((last, "different"), (last + 1, "same")):
        def flip(run):
            launch = first_of(run, kernel)
            launch.params[launch.kernel.params[argument][0] + at] ^= 0x40
        comparison = cudatap.diff_json(TORCH[0], planted(cudatap, TORCH[1], flip))
        assert comparison["verdict"] == verdict, at


@pytest.mark.parametrize("read, at, verdict", [
    (104, 135, "different"), (104, 136, "same"), (160, 136, "different")],
    ids=["in use", "unused", "another layout"])
def test_a_shape_of_cudnns_is_compared_up_to_its_rank(cudatap, read, at, verdict):
    def with_shape(value):
        def add(run):
            launch = first_of(run, "cudnn_generated")
            start = len(launch.params)
            launch.kernel.raw["params"].append([start, 200])
            launch.kernel.raw["banks"]["parameter_reads"]["direct"].append([start + read, 8, 8])
            launch.params += struct.pack("<Q192x", 4)
            launch.params[start + at] = value
        return add
    runs = [planted(cudatap, path, with_shape(value)) for path, value in zip(TORCH, (1, 2))]
    assert cudatap.diff_json(*runs)["verdict"] == verdict


@pytest.mark.parametrize("captured, verdict", [(0, "same"), (1, "different")])
def test_where_attention_stores_its_seed_counts_only_in_a_capture(cudatap, captured, verdict):
    def with_address(value):
        def store(run):
            first_of(run, "fmha_cutlassF").params[-24:] = struct.pack("<3Q", captured, 0, value)
        return store
    runs = [planted(cudatap, path, with_address(value)) for path, value in zip(TORCH, (1, 2))]
    assert cudatap.diff_json(*runs)["verdict"] == verdict


def test_a_learning_rate_is_found(cudatap):
    def halve(run):
        launch = first_of(run, "FusedAdamMathFunctor")
        at = launch.params.rindex(struct.pack("<d", 0.125))
        launch.params[at:at + 8] = struct.pack("<d", 0.0625)
    group, = cudatap.diff_json(TORCH[0], planted(cudatap, TORCH[1], halve))["differences"]
    assert [(change["a"], change["b"]) for change in group["changes"]] == [("0.125", "0.0625")]


def test_a_struct_that_contradicts_its_layout_is_compared_whole(cudatap):
    def spoil_divider(run):
        launch = first_of(run, "gpu_kernel_impl_nocast")
        launch.params[launch.kernel.params[1][0] + 8] ^= 1
    runs = [planted(cudatap, path, spoil_divider) for path in TORCH]
    assert cudatap.diff_json(*runs)["verdict"] == "different"


def move(launch, argument, distance):
    at = launch.kernel.params[argument][0]
    struct.pack_into("<Q", launch.params, at, struct.unpack_from("<Q", launch.params, at)[0]
                     + distance)


def swap_inputs(launch):
    launch.params[0:8], launch.params[32:40] = launch.params[32:40], launch.params[0:8]


def multiply_the_residual(launch, run):
    launch.params[16:24] = run.launches[launch.n + 1].params[0:8]


@pytest.mark.parametrize("n, change", [
    (55, lambda launch, run: swap_inputs(launch)),
    (61, lambda launch, run: move(launch, 0, -1024)),
    (65, lambda launch, run: move(launch, 1, 1024)),
    (66, multiply_the_residual),
    (68, lambda launch, run: move(run.launches[67], 2, 512)),
], ids=["swapped inputs", "another row read", "another row written", "another input of cuBLAS",
        "an output that its reader misses"])
def test_a_change_in_cupys_pool_is_found(cudatap, n, change):
    second = planted(cudatap, CUPY[1], lambda run: change(run.launches[n], run))
    assert n in [group["a"] for group in cudatap.diff_json(CUPY[0], second)["differences"]]


def test_xlas_moved_blocks_pass_but_for_strict(cudatap):
    found = cudatap.diff_json(*JAX)
    assert (found["verdict"], found["totals"]["ignored"]["pool_block"]) == ("same", 49)
    assert cudatap.diff_json(*JAX, "--strict")["verdict"] == "different"


# Launch 15 reads an activation, a slope and the weights. Launch 11 wrote another array.
@pytest.mark.parametrize("sources", [[(15, 1), (15, 0)], [(11, 2), (15, 1)], [(15, 0), (11, 0)]],
                         ids=["swapped", "another first", "another second"])
def test_other_inputs_among_xlas_moved_blocks_are_found(cudatap, sources):
    run = harness.Run(JAX[1])
    old = run.launches[15].params
    new = b"".join(run.launches[n].argument(index) for n, index in sources) + old[16:]
    changed = cudatap.directory / "changed.json"
    changed.write_text(JAX[1].read_text().replace(old.hex(), new.hex()))
    assert cudatap.diff_json(JAX[0], changed)["differences"][0]["a"] == 15
