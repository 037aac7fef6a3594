"""diff of runs with hashes: it finds where a difference began, and raises no false alarm."""

import struct

import pytest

import harness
from content_hashes import Scripts, flipped, noise, noted, outline

DATA = noise(4096, 1)
OTHER = flipped(DATA, 2000)
BUFFERS = "".join(f"device {name} 4096; fill {name} 4096 0;" for name in "abcde")
CHAIN = BUFFERS + ("upload a {data}; launch look e 0; launch multiply b a 1024 3; copy c b 4096;"
                   "launch multiply d c 1024 5; launch look d 0; launch look e 0;")


@pytest.fixture
def scripts(cudatap):
    return Scripts(cudatap)


@pytest.fixture
def compare(scripts):
    """Takes one script or two, and for each file its bytes, or a pair of them."""
    def record_and_diff(first, second=None, options=(), **files):
        runs = [scripts.record(script, **{name: data[side] if isinstance(data, tuple) else data
                                          for name, data in files.items()})
                for side, script in enumerate([first, second or first])]
        return scripts.diff(*runs, *options)
    return record_and_diff


def test_equal_runs_are_the_same(compare):
    comparison = compare(CHAIN, data=DATA)
    assert (comparison["verdict"], comparison["totals"]["buffers_compared"]) == ("same", 7)


def test_one_changed_bit_of_an_input_is_the_origin_and_the_rest_is_folded(cudatap, scripts):
    runs = scripts.record(CHAIN, data=DATA), scripts.record(CHAIN, data=OTHER)
    comparison = scripts.diff(*runs)
    assert outline(comparison) == [(1, "inputs", "input argument 1", "output argument 0")]
    assert comparison["differences"][0]["changes"][0]["note"].endswith(
        "4,096 bytes; last written by a copy from the host")
    assert (comparison["totals"]["inherited"], comparison["totals"]["same"]) == (2, 2)
    text = cudatap.diff(*runs).stdout
    assert "same arguments, other inputs\n  input argument 1" in text
    assert "2 later launches only inherit a difference" in text


def test_other_arguments_make_one_group_whatever_they_inherit(compare):
    script = BUFFERS + "upload a {data}; repeat 3 launch multiply a a 1024 %d; launch look a 0"
    comparison = compare(script % 3, script % 5, data=DATA)
    assert outline(comparison) == [(0, "arguments", "argument 3", "output argument 0")]
    assert (comparison["differences"][0]["count"], comparison["totals"]["inherited"]) == (3, 1)


def test_other_code_with_other_results_is_the_origin(compare):
    comparison = compare(CHAIN, "load contents/changed.cubin;" + CHAIN, data=DATA)
    assert outline(comparison) == [(1, "code", "code", "output argument 0")]
    assert comparison["totals"]["inherited"] == 2


def test_another_kernel_on_the_same_inputs_is_other_code(compare):
    comparison = compare(CHAIN, CHAIN.replace("multiply b", "multiply_in_tiles b"), data=DATA)
    assert outline(comparison) == [(1, "code", "kernel", "output argument 0")]


def test_other_output_from_the_same_of_everything_is_nondeterminism(compare):
    comparison = compare(BUFFERS + "launch stamp a; launch multiply b a 2 3")
    assert outline(comparison) == [(0, "nondeterminism", "output argument 0")]
    assert comparison["totals"]["inherited"] == 1


def test_other_data_where_no_launch_points_keep_it_from_being_called_so(compare):
    comparison = compare("device a 8; device hidden 4096; upload hidden {data}; launch stamp a",
                         data=(DATA, OTHER))
    assert outline(comparison) == [(0, None, "output argument 0")]
    assert "no launch points to" in comparison["differences"][0]["changes"][0]["note"]


def test_what_a_baseline_saw_vary_passes_with_all_that_comes_of_it(cudatap, scripts):
    script = BUFFERS + ("launch stamp a; %s upload c {data}; launch multiply d c 1024 3;"
                        "launch multiply b a 2 3; launch look b 0")
    made = cudatap.run("baseline", "-o", "good.json", "--hash", "--",
                       *scripts.command(script % "", data=DATA))
    assert made.exit_code == 0, made.stderr
    comparison = scripts.diff("good.json", scripts.record(script % "", data=DATA))
    assert comparison["verdict"] == "same"
    assert noted(comparison, "the outputs of 2 launches")
    for changed, origin in [(scripts.record(script % "", data=OTHER), "inputs"),
                            (scripts.record(script % "load contents/changed.cubin;", data=DATA),
                             "code")]:
        assert [each[:2] for each in outline(scripts.diff("good.json", changed))] == [(1, origin)]


def test_another_choice_after_other_numbers_of_trials_is_other_code(compare):
    script = BUFFERS + ("upload a {data}; %s %s launch look d 0; launch %s b a 1024 5;"
                        "launch spread c b 4096 1 1")
    plain, tiled = (f"launch look e 0; launch {name} b a 1024 3;"
                    for name in ("multiply", "multiply_in_tiles"))
    comparison = compare(script % (plain * 20, tiled * 30, "multiply"),
                         script % (plain * 25, tiled * 22, "multiply_in_tiles"), data=DATA)
    assert [each[:2] for each in outline(comparison) if each[1]] == [(101, "code")]
    assert comparison["totals"]["inherited"] == 1


def test_a_second_origin_is_reported_also_in_a_buffer_that_had_differed(compare):
    comparison = compare(CHAIN + "fill d 4096 0; launch stamp d; upload b {data}; launch look b 0",
                         data=(DATA, OTHER))
    assert [each[:2] for each in outline(comparison)] == [
        (1, "inputs"), (5, "nondeterminism"), (6, "inputs")]


@pytest.mark.parametrize("write, writer", [
    ("fill a+8 4 %d", "a memset"), ("poke a %d", "something unseen"),
    ("fill b 4096 %d; copy a b 4096", "a copy from allocation")])
def test_the_last_writer_of_an_input_is_named(compare, write, writer):
    script = BUFFERS + f"launch look a 0; {write}; launch look a 0"
    comparison = compare(script % 1, script % 2)
    assert outline(comparison) == [(1, "inputs", "input argument 0")]
    assert f"last written by {writer}" in comparison["differences"][0]["changes"][0]["note"]


def test_an_input_is_found_through_a_constant_and_in_managed_memory(compare):
    comparison = compare("managed m 4096; device out 4; store m {data}; upload_address source m;"
                         "launch follow out", data=(DATA, OTHER))
    assert outline(comparison) == [(0, "inputs", "input constant source+0x0")]


def test_what_an_extra_launch_wrote_is_inherited(compare):
    script = BUFFERS + "%s launch multiply b a 2 3"
    comparison = compare(script % "", script % "launch stamp a;")
    assert outline(comparison) == [(None, None, "launch")]
    assert comparison["totals"]["inherited"] == 1


def test_what_was_written_for_an_extra_launch_is_no_new_origin(compare):
    script = BUFFERS + "launch look a 0; %s launch look e 0; launch multiply b a 2 3"
    comparison = compare(script % "", script % "fill a 8 1; launch spread c a 0 1 1;")
    assert outline(comparison) == [(None, None, "launch")]


def test_a_pool_that_one_launch_dirtied_is_no_new_origin(compare):
    comparison = compare("device pool 8192; fill pool 8192 1; launch stamp pool;"
                         "launch multiply pool+4096 pool+512 8 3; upload pool+1024 {data};"
                         "launch look pool 0", data=DATA[:64])
    assert outline(comparison) == [(0, "nondeterminism", "output argument 0")]
    assert comparison["totals"]["inherited"] == 2


def test_in_a_pool_the_write_that_brought_the_difference_is_named(compare):
    comparison = compare("device pool 8192; fill pool 8192 1; upload pool {data};"
                         "fill pool+4096 8 2; launch look pool 0", data=(DATA, OTHER))
    assert comparison["differences"][0]["changes"][0]["note"].endswith(
        "the difference came with a copy from the host")


def test_a_tensor_that_starts_where_another_ends_is_followed_too(compare):
    # With another number of them in each run, tensors pair only at their first use.
    script = ("device segment 8192; fill segment 8192 0; %s tensor a segment 512;"
              "tensor b segment+512 512; tensor c segment+2048 512; upload a {data};"
              "launch look a 0; launch multiply b a 128 3; launch multiply c b 128 3")
    comparison = compare(script % "", script % "tensor x segment+4096 512; launch look 0 x;",
                         data=(DATA[:512], flipped(DATA[:512], 0)))
    assert [each[1] for each in outline(comparison) if each[1]] == ["inputs"]
    assert comparison["totals"]["inherited"] == 2


def test_a_stale_pointer_brings_no_buffer_into_the_comparison(compare):
    assert compare(BUFFERS + "upload a {data}; launch look b a", data=(DATA, OTHER))[
        "verdict"] == "same"


@pytest.mark.skipif(bool(harness.SANITIZE), reason="the sanitizers' heap is not the brk heap")
def test_addresses_in_a_buffer_count_as_offsets(compare):
    script = ("device segment 8192; device table 32; fill table 32 0; tensor t segment+%d 512;"
              "upload_address table t+%d; upload_address table+8 t+512;"
              "upload_address table+16 %s; launch look table 0; launch multiply t table 8 1")
    comparison = compare(script % (0, 16, "heap"), script % (4096, 16, "code"))
    assert comparison["verdict"] == "same"
    assert noted(comparison, "addresses matched as offsets")
    assert outline(compare(script % (0, 16, "heap"), script % (4096, 24, "heap")))[0][:3] == (
        0, "inputs", "input argument 0")


# Tensor t has the leftovers of an earlier one, which are other bytes in each run.
LEFTOVERS = ("device in 4096; upload in {data}; device out 4096; fill out 4096 0;"
             "device segment 8192; tensor old segment 8192; upload old {junk}; release old;"
             "tensor t segment 8192;")
JUNK = noise(8192, 2), noise(8192, 3)
USE = "launch multiply out t 1 1; launch look t 0;"


@pytest.mark.parametrize("write", [
    "launch multiply t in 1 3", "launch multiply t in 1000 3", "launch spread t in 6 6 6",
    "upload t {data}", "upload_rows t {data} 64 128", "copy t in 100", "fill t 5 1"])
def test_a_partly_written_buffer_is_the_same_whatever_else_it_holds(compare, write):
    comparison = compare(f"{LEFTOVERS} {write}; {USE}", data=DATA, junk=JUNK)
    assert comparison["verdict"] == "same"
    assert comparison["totals"]["ignored"]["uninitialised"] >= 2
    assert not noted(comparison, "not compared")


@pytest.mark.parametrize("write", ["upload t {data}", "upload_rows t {data} 64 128"])
def test_other_data_among_leftovers_are_found(compare, write):
    comparison = compare(f"{LEFTOVERS} {write}; {USE}", data=(DATA, OTHER), junk=JUNK)
    assert outline(comparison) == [(0, "inputs", "input argument 1")]


@pytest.mark.parametrize("count", [1, 1000])
def test_other_results_among_leftovers_are_found(compare, count):
    script = f"{LEFTOVERS} launch multiply t in {count} 3; {USE}"
    comparison = compare(script, "load contents/changed.cubin;" + script, data=DATA, junk=JUNK)
    assert outline(comparison) == [(0, "code", "code", "output argument 0")]


@pytest.mark.parametrize("write, junk", [
    ("launch spread t in 2001 2001 2001", JUNK),
    ("launch spread t in 4000 5 8", JUNK),
    ("launch multiply t in 1000 1", (DATA[:400] + JUNK[0][400:], JUNK[1])),
    ("launch multiply t in 1000 1", (DATA + JUNK[0][4096:], JUNK[1]))],
    ids=["half a word", "padding", "some rewritten", "all rewritten"])
def test_what_cannot_be_told_from_leftovers_is_said_and_is_no_difference(compare, write, junk):
    comparison = compare(f"{LEFTOVERS} {write}; {USE}", data=DATA, junk=junk)
    assert comparison["verdict"] == "same"
    assert noted(comparison, "whose difference may lie in leftovers")


def test_zeros_that_are_written_over_zeros_in_one_run_agree(compare):
    data = struct.pack("<4I", 1, 0, 0, 2) * 256
    comparison = compare(f"{LEFTOVERS} launch multiply t in 1024 1; {USE}", data=data,
                         junk=(bytes(8192), JUNK[1]))
    assert (comparison["verdict"], noted(comparison, "not compared")) == ("same", False)


def test_leftovers_that_a_kernel_reads_are_named_as_its_input(compare):
    comparison = compare(LEFTOVERS + USE, data=DATA, junk=JUNK)
    assert outline(comparison) == [(0, "inputs", "input argument 1", "output argument 0")]
    assert "nothing seen has written it" in comparison["differences"][0]["changes"][0]["note"]


def test_leftovers_stay_leftovers_in_a_copy(compare):
    assert compare(f"{LEFTOVERS} launch multiply t in 8 1; copy out t 4096; launch look out 0",
                   data=DATA, junk=JUNK)["verdict"] == "same"


def test_strict_lets_no_leftovers_pass(compare):
    comparison = compare(f"{LEFTOVERS} launch multiply t in 1 3", options=["--strict"], data=DATA,
                         junk=JUNK)
    assert outline(comparison) == [(0, "inputs", "input argument 0", "output argument 0")]


# Its tensors share one block, and are gone before it is replayed.
STEP = ("tensor t segment 1024; launch multiply t in 200 3; copy out t 800; release t;"
        "tensor u segment 1024; fill u 400 0; launch multiply u out 50 5;"
        "launch multiply out u 100 7; release u;")
BEFORE_STEPS = LEFTOVERS + "release t; wait; stream 1;"
EAGER = f"{BEFORE_STEPS} {STEP} wait; upload in {{next}}; {STEP} {STEP}"
REPLAYED = (f"{BEFORE_STEPS} capture; {STEP} instantiate; replay; wait; upload in {{next}};"
            "replay; replay")


@pytest.mark.parametrize("first", [EAGER, REPLAYED], ids=["eager", "replayed"])
def test_the_nodes_of_a_graph_are_followed_like_other_launches(compare, first):
    same = compare(first, REPLAYED, data=DATA, junk=JUNK, next=noise(4096, 4))
    assert (same["verdict"], same["totals"]["buffers_compared"]) == ("same", 18)
    changed = compare(first, REPLAYED, data=DATA, junk=JUNK, next=(DATA, flipped(DATA, 0)))
    assert outline(changed) == [(3, "inputs", "input argument 1", "output argument 0")]
    assert changed["totals"]["inherited"] == 5


def test_tasks_that_take_turns_with_a_buffer_in_another_order_raise_no_alarm(compare):
    start = "device in 64; fill in 64 1; device pool 64; fill pool 64 0; wait; launch look pool 0;"
    first = "wait; stream 1; launch multiply pool in 4 3;"
    second = "wait; stream 2; launch spread pool+32 in 16 1 1;"
    comparison = compare(start + first + second, start + second + first)
    assert comparison["verdict"] == "same"
    assert noted(comparison, "not compared: 2 buffers")


def test_streams_that_share_a_buffer_in_another_order_raise_no_alarm(compare):
    script = ("device a 64; fill a 64 1; wait; stream 1; hold; %s launch multiply a a 4 3;"
              "stream 2; launch multiply a+32 a+32 4 5; wait; %s launch look a 0")
    comparison = compare(script % ("open;", ""), script % ("", "open;"))
    assert not [each for each in outline(comparison) if each[0] != 0]
    assert noted(comparison, "that another stream worked on at the same time")


@pytest.mark.parametrize("second, found", [
    (DATA, []), (OTHER, [(1, "inputs", "input argument 1", "output argument 0")])],
    ids=["same", "changed"])
def test_an_array_is_followed_into_another_allocation_of_cupys_pool(scripts, second, found):
    script = ("device p 8192; device q 8192; device out 4096; fill out 4096 0; launch stamp %s;"
              "upload %s {data}; launch multiply out %s 1024 3")
    runs = []
    for pool, data in (("p", DATA), ("q", second)):
        path = scripts.record(script % (pool, pool, pool), data=data).path
        # CuPy is known by its process and the names of its kernels.
        text = path.read_text().replace('/buffers"', '/python3"')
        path.write_text(text.replace('"name":"stamp"', '"name":"cupy_stamp"'))
        runs.append(path)
    comparison = scripts.diff(*runs)
    assert comparison["totals"]["ignored"]["pool_block"] > 0
    assert [each for each in outline(comparison) if each[0] == 1] == found
