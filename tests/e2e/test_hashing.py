"""run --hash: the hashes are right, and the program neither notices nor suffers."""

import json
import struct

import pytest

from content_hashes import Scripts, content_hash, flipped, noise, noted

MIB = 1 << 20


@pytest.fixture
def scripts(cudatap):
    return Scripts(cudatap)


def test_hashes_are_those_that_the_host_computes(scripts):
    # Around the sizes of a word, and of one or more rounds of the kernel's loop.
    sizes = [1, 7, 8, 9, 4096, 16384, 16385, 65535, 65536, 65544, 200003]
    files = {f"f{size}": noise(size, size) for size in sizes}
    script = ";".join(f"device b{size} {size}; upload b{size} {{f{size}}}; launch look b{size} 0"
                      for size in sizes)
    recording = scripts.record(script, **files)
    expected = [content_hash(data) for data in files.values()]
    assert [each["before"] for each, in scripts.buffers(recording)] == expected
    assert [each["after"] for each, in scripts.buffers(recording)] == expected
    assert [write.hash[:16] for write in recording.run.all("write")] == expected


def test_a_write_is_hashed_wherever_it_starts_and_without_the_gaps_between_its_rows(scripts):
    data = noise(40000, 1)
    recording = scripts.record(
        "device a 200000; fill a 200000 7; upload a+3 {data}; upload a+8 {data};"
        "upload_rows a+4 {data} 100 128", data=data)
    rows = bytes(28).join(data[at:at + 100] for at in range(0, len(data), 100))
    assert [(write.by, write.offset, write.size, write.gaps, write.hash[:16])
            for write in recording.run.all("write")] == [
        ("memset", None, 200000, None, content_hash(b"\7" * 200000)),
        ("host", 3, 40000, None, content_hash(data)), ("host", 8, 40000, None, content_hash(data)),
        ("host", 4, len(rows), True, content_hash(rows))]


def test_the_hash_sees_swaps_signs_bits_and_opposite_moves(scripts):
    floats = struct.pack("<8f", *range(1, 9))
    negated = flipped(flipped(floats, 7, 0x80), 15, 0x80)
    variants = [floats, floats[8:16] + floats[:8] + floats[16:],
                floats[4:8] + floats[:4] + floats[8:],
                negated, flipped(floats, 31, 0x80), flipped(floats, 0),
                struct.pack("<4Q", 1, 0, 0, 1), struct.pack("<4Q", 0, 1, 1, 0),
                struct.pack("<8f", -0.0, -0.0, *[0] * 6), struct.pack("<8f", *[0] * 6, -0.0, -0.0),
                bytes(32)]
    files = {f"v{i}": data for i, data in enumerate(variants)}
    script = "".join(f"upload a {{{name}}}; launch look a 0;" for name in files)
    recording = scripts.record("device a 32;" + script, **files)
    assert len({each["before"] for each, in scripts.buffers(recording)}) == len(variants)


def test_show_tells_which_buffers_a_launch_changed(cudatap, scripts):
    data = struct.pack("<4I", 1, 2, 3, 4)
    recording = scripts.record(
        "device in 16; device out 16; upload in {data}; fill out 16 0; launch multiply out in 4 3",
        data=data)
    tripled = content_hash(struct.pack("<4I", 3, 6, 9, 12))
    assert [(each["before"], each["after"], each["changed"])
            for each in scripts.buffers(recording)[0]] == [
        (content_hash(data), content_hash(data), False), ("0" * 16, tripled, True)]
    rows = [line.split()[1:] for line in
            cudatap.run("show", recording, "--launch", "0").stdout.splitlines()]
    assert ["argument", "0", "0" * 16, tripled] in rows
    assert ["argument", "1", content_hash(data), "unchanged"] in rows


@pytest.mark.parametrize("kind", ["managed", "pinned", "registered", "async"])
def test_every_kind_of_memory_is_hashed(scripts, kind):
    data = noise(4096, 2)
    recording = scripts.record(f"{kind} a 4096; upload a {{data}}; launch look a+100 0", data=data)
    assert [each["before"] for each in scripts.buffers(recording)[0]] == [content_hash(data)]


def test_a_buffer_that_a_constant_points_to_is_hashed(scripts):
    data = noise(64, 3)
    recording = scripts.record("device in 64; device out 4; upload in {data};"
                               "upload_address source in+8; launch follow out", data=data)
    assert [each["after"] for each in scripts.buffers(recording)[0]] == [
        content_hash(data), content_hash(data[8:12])]


def test_a_tensor_is_hashed_and_its_segment_never(scripts):
    data = noise(512, 4)
    recording = scripts.record(
        "device segment 8192; fill segment 8192 9; tensor t segment+1024 512; upload t {data};"
        "launch look t+8 0; release t; launch look t+8 0", data=data)
    live, gone = scripts.buffers(recording)
    assert [(each["size"], each["before"]) for each in live] == [(512, content_hash(data))]
    assert [each["skipped"] for each in gone] == ["no_tensor"]


def test_only_what_is_mapped_and_open_of_a_reserved_range_is_read(scripts):
    recording = scripts.record(
        f"reserved r {12 * MIB}; map r+{2 * MIB}; map_closed r+{8 * MIB};"
        f"launch look r+{3 * MIB} r; launch look r+{8 * MIB} 0; unmap r+{2 * MIB};"
        f"launch look r+{3 * MIB} 0; wait")
    assert recording.told["waited"] == 0
    assert [[(each.get("offset"), each.get("size"), each.get("skipped")) for each in launch]
            for launch in scripts.buffers(recording)] == [
        [(None, None, "no_access"), (2 * MIB, 2 * MIB, None)], [(None, None, "no_access")],
        [(None, None, "no_access")]]


@pytest.mark.stand_in
def test_a_multicast_object_is_not_read(scripts):
    recording = scripts.record(f"reserved r {2 * MIB}; map_multicast r; fill r 8 1;"
                               "launch look r 0; unmap r; map r; launch look r 0")
    assert [each.get("skipped") for each, in scripts.buffers(recording)] == ["no_access", None]
    assert [write.hash for write in recording.run.all("write")] == [None]


def test_of_a_huge_allocation_the_part_that_is_pointed_into_is_hashed(scripts):
    start = 8192 * MIB
    data = noise(4096, 6)
    script = (f"device pool {start + 4096}; upload pool+{start} {{data}};"
              f"launch look pool+{start + 64} 0")
    recording = scripts.record(script, data=data)
    assert [(each["offset"], each["size"], each["before"])
            for each in scripts.buffers(recording)[0]] == [(start, 4096, content_hash(data))]
    assert noted(scripts.diff(recording, recording), "not compared: the rest of 1 buffer")
    assert scripts.diff(recording, scripts.record(script, data=flipped(data, 0)))[
        "verdict"] == "different"


@pytest.mark.gpu
def test_a_buffer_with_more_rounds_than_the_kernel_has_blocks(scripts):
    # Zeros add nothing, which keeps the host's sum short.
    data = noise(MIB, 7)
    recording = scripts.record(
        f"device a {70 * MIB + 3}; fill a {70 * MIB + 3} 0; upload a {{data}};"
        f"upload a+{69 * MIB + 3} {{data}}; launch look a 0", data=data)
    assert [each["before"] for each in scripts.buffers(recording)[0]] == [
        content_hash(data + bytes(68 * MIB + 3) + data)]


def test_a_launch_may_point_to_more_buffers_than_one_job_takes(scripts):
    names = [f"b{i}" for i in range(40)]
    script = "".join(f"device {name} 16; fill {name} 16 {i};" for i, name in enumerate(names))
    script += "".join(f"upload_address source+{8 * i} {name};" for i, name in enumerate(names))
    recording = scripts.record(script + "launch follow b0")
    assert [each["before"] for each in scripts.buffers(recording)[0]] == [
        content_hash(bytes([i]) * 16) for i in range(40)]


def test_memory_that_is_gone_is_not_read(scripts):
    recording = scripts.record(
        "device a 4096; device b 4096; async c 4096; free a; free_async c; wait; launch look a c;"
        "reset; launch look b 0; device d 4; fill d 4 0; launch look d 0; wait")
    assert recording.told["waited"] == 0
    assert [len(each) for each in scripts.buffers(recording)] == [0, 0, 1]


@pytest.mark.stand_in
def test_another_devices_memory_is_not_read(scripts):
    recording = scripts.record("device a 64; use_device 1; device b 64; launch look b a")
    assert [each.get("skipped") for each in scripts.buffers(recording)[0]] == ["no_access", None]


def test_the_program_computes_the_same_and_nothing_waits_for_a_held_stream(cudatap, scripts):
    words = scripts.command(
        "device in 64; device out 64; upload in {data}; watch in; watch out; stream 1; hold;"
        "launch multiply out in 16 3; copy in out 64; refused look in 0; open", data=noise(64, 5))
    recorded = cudatap.record(*words, options=["--hash"])
    assert recorded.told == cudatap.native(*words).told
    assert recorded.told["gate_timed_out"] == 0
    assert [len(each) for each in scripts.buffers(recorded)] == [1, 2, 0]


def test_a_kernel_with_constants_does_not_hang_behind_one_that_waits_for_the_host(scripts):
    recording = scripts.record(
        "device in 4; device out 4; fill in 4 1; upload_address source in; launch follow out; wait;"
        "stream 1; hold; launch follow out; launch follow out; open")
    assert recording.told["gate_timed_out"] == 0
    assert [len(each) for each in scripts.buffers(recording)] == [2, 1, 2, 2]


def test_no_hash_is_lost_when_the_pinned_memory_is_used_again(scripts):
    # With a page of addresses that changes at each launch, a chunk holds few launches.
    many = "".join(f"tensor t{i} segment+{512 * i} 512;" for i in range(1, 1000))
    rounds = "tensor x segment 8; launch multiply t1 t1 1 3; release x; launch look t1 0;" * 150
    recording = scripts.record(f"device segment 512000; {many} upload t1 {{one}}; {rounds}",
                               one=struct.pack("<I508x", 1))
    assert [each["after"] for each, in scripts.buffers(recording)[::2]] == [
        content_hash(struct.pack("<I", pow(3, n, 2**32))) for n in range(1, 151)]


def test_threads_may_load_launch_and_free_at_once(cudatap, scripts):
    recording = cudatap.record("scenarios", "churn", 4, 10, options=["--hash"])
    buffers = [each for launch in scripts.buffers(recording) for each in launch]
    assert len([each for each in buffers if "after" in each]) == 80
    # A constant points to a variable. Only the first thread's buffers have no bytes to spare.
    assert {each["after"] for each in buffers if each["size"] == 4} == {
        content_hash(struct.pack("<i", turn)) for turn in range(10)}


def test_hashes_outlive_the_program_and_a_fault(scripts):
    script = "device a 64; fill a 64 1; launch look a 0; launch multiply 8 a 1 1; wait; die"
    recording = scripts.record(script)
    assert recording.told["waited"] != 0
    assert [(each["before"], each.get("changed")) for each, in scripts.buffers(recording)[:1]] == [
        (content_hash(b"\1" * 64), False)]
    comparison = scripts.diff(recording, scripts.record(script))
    assert comparison["verdict"] == "unknown"
    assert "lacks the hashes of 1 buffer (launch 1)" in comparison["unseen"][0]


@pytest.mark.stand_in
@pytest.mark.parametrize("failure, cause", [("cuMemHostRegister_v2:2", "no pinned memory"),
                                            ("cuPointerGetAttribute:801", "does not tell")])
def test_buffers_that_could_not_be_hashed_are_never_the_same(scripts, failure, cause):
    script = "device a 64; fill a 64 1; watch a; launch multiply a a 1 2"
    recording = scripts.record(script, env={"STAND_IN_FAIL": failure})
    assert recording.told["a"] == 0x02020202
    assert any(cause in note for note in recording.run.end.notes)
    assert scripts.diff(recording, recording)["verdict"] == "unknown"


def test_the_hash_kernel_is_not_among_the_programs(scripts):
    recording = scripts.record("device a 64; fill a 64 1; repeat 3 launch look a 0",
                               options=["--verify", "--timing"])
    verify = recording.run.end.verify
    assert (verify.kernels, verify.missing, verify.finished) == (3, 0, True)
    assert [len(recording.run.all(kind)) for kind in ("timing", "kernel", "module")] == [3, 1, 1]


@pytest.mark.stand_in
@pytest.mark.parametrize("script", ["launch look 0 0",
                                    "stream 1; capture; launch look 0 0; instantiate; replay"])
def test_the_hash_kernel_is_loaded_before_a_kernel_that_is_left_out_runs(cudatap, scripts, script):
    calls = cudatap.driver_calls(scripts.record, script, options=["--launch-skip", "1"])
    # The other module is the program's.
    assert calls["cuModuleLoadData"] == 2


def test_a_run_without_hashes_is_compared_in_all_else(cudatap, scripts):
    words = scripts.command("device a 64; launch multiply a a 1 2")
    plain = cudatap.record(*words)
    assert not plain.run.all("contents")
    comparison = scripts.diff(cudatap.record(*words, options=["--hash"]), plain)
    assert comparison["verdict"] == "same"
    assert noted(comparison, f"{plain.path} was recorded without --hash")


def test_a_damaged_record_is_an_error_that_says_what_is_wrong(cudatap, scripts):
    recording = scripts.record("device a 64; fill a 64 1; repeat 2 launch multiply a a 1 2")
    for kind, change, message in [
            ("write", {"allocation": 9}, "allocation 9"), ("write", {"size": 65}, "past the end"),
            ("write", {"source": 9}, "allocation 9"), ("write", {"hash": "12"}, "hexadecimal"),
            ("contents", {"launch": 1}, "two"),
            ("contents", {"buffers": [{"allocation": 9, "hash": "0" * 16}]}, "allocation 9"),
            ("contents", {"buffers": [{"allocation": 0}]}, '"hash" is missing'),
            ("contents", {"buffers": [{"allocation": 0, "hash": "0" * 16, "changes": "00"}]},
             '"changes"')]:
        document = json.loads(recording.path.read_text())
        next(each for each in document["records"] if each["type"] == kind).update(change)
        (cudatap.directory / "damaged.json").write_text(json.dumps(document))
        result = cudatap.diff(recording, "damaged.json")
        assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
