"""run --capture, replay, and dump --when before|after, on scripts of buffers."""

import json
import shutil
import struct

import pytest

from content_hashes import Scripts, noise
from replays import capture, dumped, replay, replay_all, saved

MEGABYTE = 1 << 20
INTS = struct.pack("<8I", *range(1, 9))
MULTIPLY = "device a 32; device b 32; upload a {ints}; fill b 32 0; launch multiply b a 8 3"


def record(cudatap, script, options=(), pattern=".", exit_code=0, **files):
    command = Scripts(cudatap).command(script, ints=INTS, **files)
    return capture(cudatap, *command, pattern=pattern, options=options, exit_code=exit_code)


def ints(values):
    return struct.pack("<8I", *values)


def blobs_of(recording):
    return sorted(recording.path.with_name(recording.path.name + ".d").glob("*.zst"))


def sizes_reached(recording, launch=0):
    return sorted(buffer["size"] for buffer in saved(recording)[launch]["buffers"])


@pytest.fixture(scope="module")
def multiplied(module_cudatap):
    return record(module_cudatap, MULTIPLY + "; launch multiply a b 8 2")


def test_a_replay_is_the_same_and_says_how_much_it_compared(cudatap, multiplied):
    result = cudatap.run("replay", multiplied, "--launch", 0)
    assert (result.exit_code, result.stdout) == (
        0, "launch 0, multiply: the same as recorded\n  compared  64 bytes\n")
    assert cudatap.run("replay", multiplied).stdout == (
        "2 launches: 2 the same as recorded, 0 different, 0 not told\n")


def test_dump_gives_a_buffer_before_and_after(cudatap, multiplied):
    assert dumped(cudatap, multiplied, 0, "before", "--arg", 0) == bytes(32)
    assert dumped(cudatap, multiplied, 1, "after", "--arg", 0) == ints(range(6, 49, 6))
    shown = cudatap.run("dump", multiplied, "--launch", 0, "--arg", 0, "--when", "after", "--type",
                        "int32", "--skip", 6)
    assert "after it: 2 x int" in shown.stdout and "[6]   21  24\n" in shown.stdout
    unsaid = cudatap.run("dump", multiplied, "--launch", 0, "--arg", 0)
    assert unsaid.exit_code == 2 and "--when before or --when after" in unsaid.stderr


def test_dump_tells_of_a_signature_that_does_nothing(cudatap, multiplied):
    result = cudatap.run("dump", multiplied, "--launch", 0, "--arg", 0, "--when", "after",
                         "--signature", "mulitply(float*, float*, int, int)")
    assert "--signature declares mulitply, which was not recorded" in result.stderr


def test_a_difference_has_its_buffer_its_count_its_first_and_its_largest(cudatap, multiplied):
    options = ["--launch", 0, "--set", "3=(int)5", "--set", "2=(int)6", "--type", "int32"]
    buffer, = replay_all(cudatap, multiplied, *options, exit_code=1)[0]["buffers"]
    assert (buffer["name"], buffer["differing"], buffer["elements"]) == ("argument 0", 8, 8)
    assert (buffer["first"]["index"], buffer["first"]["replayed"]["text"]) == (0, "5")
    assert (buffer["largest"]["index"], buffer["largest"]["absolute"]) == (7, 24)
    text = cudatap.run("replay", multiplied, *options).stdout
    assert "differs from the recording" in text and "largest  [7]  24  ->  0  off by 24" in text


@pytest.mark.parametrize("options, verdict", [
    (["--rtol", 1], "different"), (["--type", "int32", "--rtol", 1], "different"),
    (["--type", "float32", "--rtol", 0.3], "different"),
    (["--type", "float32", "--atol", 1e-30], "same"),
    (["--type", "float32", "--rtol", 0.34], "same")])
def test_only_floats_have_a_tolerance(cudatap, multiplied, options, verdict):
    report = replay(cudatap, multiplied, 0, "--set", "3=(int)4", *options)
    assert (report["verdict"], report["tolerated"]) == (verdict, 8 if verdict == "same" else 0)


def test_each_repeat_starts_from_the_recorded_memory(cudatap):
    recording = record(cudatap, "device a 32; upload a {ints}; launch multiply a a 8 3; "
                       "launch stamp a")
    steady, stamped = replay_all(cudatap, recording, "--repeat", 3, exit_code=1)
    assert steady["repeats"] == {"runs": 3, "outcomes": 1, "differing": 0}
    assert stamped["repeats"] == {"runs": 3, "outcomes": 3, "differing": 3}


def test_pointers_are_followed_through_memory_and_constants(cudatap):
    recording = record(cudatap, "device a 24; device b 40; device c 56; device d 72; "
                       "device far 88; fill a 24 0; fill b 40 0; upload c {ints}; "
                       "upload_address a+8 b+16; "
                       "upload_address b+32 a; upload_address b+8 c; launch look a 0; "
                       "upload_address source c+4; launch follow d; watch d")
    assert recording.told["d"] == 2
    assert sizes_reached(recording, 0) == [24, 40, 56]
    assert sizes_reached(recording, 1) == [56, 72, 320]
    replay_all(cudatap, recording, exit_code=0)


def test_of_a_segment_only_the_tensors_that_are_reached_are_saved(cudatap):
    recording = record(cudatap, f"device s {40 * MEGABYTE}; tensor a s+{10 * MEGABYTE} 512; "
                       f"tensor b s+{30 * MEGABYTE} 1024; upload a {{ints}}; "
                       "launch multiply b a 8 3")
    assert sizes_reached(recording) == [512, 1024]
    assert sum(piece["size"] for piece in saved(recording)[0]["pieces"]) <= 8 * MEGABYTE + 1024
    replay_all(cudatap, recording, exit_code=0)


@pytest.mark.parametrize("allocation", [
    "managed a 32", "pinned a 32", "async a 32", f"reserved a {8 * MEGABYTE}; map a"])
def test_every_kind_of_memory_is_saved(cudatap, allocation):
    recording = record(cudatap, allocation + "; fill a 32 1; launch multiply a a 8 3")
    assert dumped(cudatap, recording, 0, "before", "--arg", 0, "--count", 32) == b"\1" * 32
    replay_all(cudatap, recording, exit_code=0)


def test_a_graph_node_is_captured_like_a_launch(cudatap):
    recording = record(cudatap, "device a 32; upload a {ints}; stream s; capture; "
                       "launch multiply a a 8 2; instantiate; replay; replay; watch a")
    assert recording.told["a"] == 4
    assert dumped(cudatap, recording, 1, "before", "--arg", 0) == ints(range(2, 17, 2))
    assert len(replay_all(cudatap, recording, exit_code=0)) == 2


def test_contents_are_stored_compressed_and_once(cudatap):
    recording = record(cudatap, f"device a {6 * MEGABYTE}; device zeros {40 * MEGABYTE}; "
                       f"fill zeros {40 * MEGABYTE} 0; upload a {{data}}; "
                       "repeat 3 launch look a zeros", data=noise(6 * MEGABYTE, 1))
    assert len(saved(recording)) == 3
    assert 6 * MEGABYTE < sum(blob.stat().st_size for blob in blobs_of(recording)) < 6.1 * MEGABYTE
    assert dumped(cudatap, recording, 2, "after", "--arg", 0) == noise(6 * MEGABYTE, 1)
    replay_all(cudatap, recording, "--launch", 2, exit_code=0)


def test_the_window_counts_the_launches_that_match_and_all_are_recorded(cudatap):
    recording = record(cudatap, MULTIPLY + "; launch stamp b; launch multiply b a 8 4; "
                       "launch multiply b a 8 5", ["--launch-skip", 1, "--launch-count", 1], "^mul")
    assert (len(recording.launches), list(saved(recording))) == (4, [2])
    result = cudatap.run("replay", recording, "--launch", 0)
    assert result.exit_code == 2 and "launch 0 was not captured; these were: 2" in result.stderr
    assert cudatap.run("replay", recording, "--launch", 0, "--exit-125").exit_code == 125


@pytest.mark.parametrize("script, options, reason", [
    ("device a 32; refused multiply a a 8 3", [], "rejected it with CUDA_ERROR_INVALID_VALUE"),
    (f"device a {MEGABYTE}; launch look a 0", ["--max-capture", "512K"], "allows 524,288"),
    pytest.param(f"reserved a {2 * MEGABYTE}; map_multicast a; launch look a 0", [], "multicast",
                 marks=pytest.mark.stand_in),
    pytest.param("use_device 1; device far 32; use_device 0; allow_peer 1; device a 32; "
                 "upload_address a far; launch look a 0", [], "memory of another device",
                 marks=pytest.mark.stand_in),
    pytest.param("imported a; launch look a 0", [], "belongs to another process",
                 marks=pytest.mark.stand_in)])
def test_what_cannot_be_replayed_is_refused_with_the_reason(cudatap, script, options, reason):
    recording = record(cudatap, script, options)
    assert "could not capture launch 0" in recording.stderr and reason in recording.stderr
    assert not blobs_of(recording)
    result = cudatap.run("replay", recording)
    assert (result.exit_code, result.stdout) == (2, "") and reason in result.stderr


def test_the_cap_is_for_the_whole_run(cudatap):
    recording = record(cudatap, f"device a {MEGABYTE}; upload a {{data}}; "
                       f"repeat 5 launch multiply a a {MEGABYTE // 4} 3; watch a",
                       ["--max-capture", "2500K"], data=b"\1\0\0\0" + noise(MEGABYTE - 4, 1))
    assert recording.told["a"] == 3**5
    assert [report["verdict"] for report in replay_all(cudatap, recording, exit_code=2)] == [
        "same", *["unknown"] * 4]
    assert sum(blob.stat().st_size for blob in blobs_of(recording)) <= 2500 << 10


def test_a_refused_launch_leaves_its_room_to_the_next(cudatap):
    recording = record(cudatap, f"device a {MEGABYTE}; device b {MEGABYTE}; device c {MEGABYTE}; "
                       "upload a {one}; upload c {two}; upload_address a b; launch look a 0; "
                       "launch look c 0", ["--max-capture", "1900K"],
                       one=noise(MEGABYTE, 1), two=noise(MEGABYTE // 2, 2))
    assert ["refused" in record for record in saved(recording).values()] == [True, False]


def test_captures_outlast_a_recording_that_stops_at_its_size(cudatap):
    recording = record(cudatap, MULTIPLY + "; repeat 3000 launch stamp b", ["--max-size", "100K"],
                       "multiply")
    assert recording.run.gaps == ["max_size"]
    assert replay(cudatap, recording, 0)["verdict"] == "same"


@pytest.mark.stand_in
def test_the_open_part_of_a_range_is_compared(cudatap):
    recording = record(cudatap, f"reserved a {8 * MEGABYTE}; map a; map_closed a+{2 * MEGABYTE}; "
                       "launch multiply a a 8 3")
    assert replay(cudatap, recording, 0, exit_code=0)["compared"] == 2 * MEGABYTE


def test_a_pointer_to_the_end_of_a_tensor_saves_that_too(cudatap):
    recording = record(cudatap, f"device s {40 * MEGABYTE}; tensor a s {10 * MEGABYTE}; "
                       f"tensor b s+{10 * MEGABYTE} 512; launch look b 0")
    start = recording.launches[0].arguments("QQ")[0] - 10 * MEGABYTE
    assert any(int(piece["address"], 16) == start for piece in saved(recording)[0]["pieces"])


@pytest.mark.stand_in
def test_writes_between_allocations_do_not_carry_over_to_the_next_repeat(cudatap):
    recording = record(cudatap, "device a 32; upload a {ints}; launch multiply_in_tiles a a 8 3")
    # The buffer's last int is made from the first behind it, which the next step then writes.
    report = replay(cudatap, recording, 0, "--set", "1=arg1+4", "--set", "2=(int)9", "--repeat", 3)
    assert report["repeats"] == {"runs": 3, "outcomes": 1, "differing": 3}


@pytest.mark.stand_in
def test_a_fault_that_the_replay_hides_is_not_taken_for_a_difference(cudatap):
    recording = record(cudatap, "device a 32; launch multiply a a 9 3", exit_code=None)
    report = replay(cudatap, recording, 0, exit_code=2)
    assert (report["result"], report["recorded_result"]) == (0, 700)


def test_a_pointer_to_the_host_is_told_and_spoils_a_changed_replay(cudatap):
    recording = record(cudatap, "device a 32; launch look a heap")
    assert "memory of the host" in replay(cudatap, recording, 0, exit_code=0)["notes"][0]
    assert "memory of the host" in replay(cudatap, recording, 0, "--grid", 2, exit_code=2)["reason"]


def test_a_launch_that_faulted_faults_again(cudatap):
    recording = record(cudatap, "device a 32; launch multiply a 4096 8 3", exit_code=None)
    report = replay(cudatap, recording, 0, exit_code=0)
    assert (report["result"], report["recorded_result"]) == (700, 700)
    result = cudatap.run("dump", recording, "--launch", 0, "--arg", 0, "--when", "after")
    assert result.exit_code == 2 and "it faulted" in result.stderr


@pytest.mark.parametrize("which", ["before", "after"])
@pytest.mark.parametrize("damage, words", [
    (lambda path: path.unlink(), "is missing"),
    (lambda path: path.write_bytes(path.read_bytes()[:-1]), "has changed"),
    (lambda path: path.write_bytes(path.read_bytes()[:-9] + b"\xee" + path.read_bytes()[-8:]),
     "has changed")])
def test_a_missing_or_altered_blob_is_named(cudatap, which, damage, words):
    recording = record(cudatap, "device a 32; upload a {data}; launch multiply a a 8 3",
                       data=noise(32, 2))
    piece, = [piece for piece in saved(recording)[0]["pieces"] if "after" in piece]
    blob, = [blob for blob in blobs_of(recording) if blob.stem == piece[which]]
    damage(blob)
    kept = cudatap.directory / "kept"
    kept.write_text("earlier")
    for command in (["replay"], ["dump", "--arg", 0, "--when", which, "-o", kept]):
        result = cudatap.run(*command, recording, "--launch", 0)
        assert (result.exit_code, result.stdout) == (2, "")
        assert f"{blob.name} {words}" in result.stderr
    assert kept.read_text() == "earlier"


def edited(cudatap, recording, change):
    document = json.loads(recording.path.read_text())
    change(next(record for record in document["records"] if record["type"] == "saved_launch"))
    path = cudatap.directory / "edited.json"
    path.write_text(json.dumps(document))
    shutil.copytree(f"{recording.path}.d", f"{path}.d", dirs_exist_ok=True)
    return path


@pytest.mark.parametrize("change, words", [
    (lambda record: record["pieces"][0].update(before="../../etc/passwd"), '"before" cannot be'),
    (lambda record: record["pieces"].clear(), "do not cover"),
    (lambda record: record["pieces"].reverse(), "out of order"),
    (lambda record: record["pieces"][-1].update(size=3 * MEGABYTE), "crosses the end of a page"),
    (lambda record: record["variables"][0].update(size=hex(2**64 - 1)), "beyond all addresses")])
def test_a_damaged_record_is_refused(cudatap, multiplied, change, words):
    result = cudatap.run("replay", edited(cudatap, multiplied, change), "--launch", 0)
    assert result.exit_code == 2 and words in result.stderr


@pytest.mark.stand_in
def test_addresses_that_stay_taken_are_refused(cudatap, multiplied):
    result = cudatap.run("replay", multiplied, "--launch", 0, env={"STAND_IN_MOVES_RANGES": 1})
    assert result.exit_code == 2 and "are taken in every process that was tried" in result.stderr


@pytest.mark.stand_in
def test_another_architecture_without_ptx_is_refused(cudatap, multiplied):
    result = cudatap.run("replay", multiplied, "--launch", 0, env={"STAND_IN_MAJOR": 12})
    assert result.exit_code == 2
    assert "this GPU is sm_120" in result.stderr and "no PTX" in result.stderr


def test_collect_finds_what_a_killed_cudatap_had_saved(cudatap):
    command = Scripts(cudatap).command(MULTIPLY, ints=INTS)
    cudatap.finish(cudatap.start_recording("sh", "-c", '"$@"; kill -9 $PPID', "sh", *command,
                                           output="lost.json", options=["--capture", "."]))
    folder, = cudatap.directory.glob("lost.json.partial-*")
    assert cudatap.run("collect", folder, "-o", "found.json", "--remove").exit_code == 0
    assert replay(cudatap, "found.json", 0)["verdict"] == "same"


@pytest.mark.parametrize("options, words", [
    (["--capture", "("], "("), (["--max-capture", "1G"], "--max-capture needs --capture"),
    (["--capture", ".", "--nan"], "make one run with each")])
def test_wrong_options_stop_before_the_program(cudatap, options, words):
    result = cudatap.record("true", options=options, exit_code=125)
    assert words in result.stderr


def test_a_pattern_that_matches_nothing_is_told(cudatap):
    assert "--capture matched no launch" in record(cudatap, MULTIPLY, pattern="nothing").stderr


def test_a_dump_as_json_keeps_the_sign_of_zero(cudatap):
    recording = record(cudatap, "device a 4; upload a {zero}; launch multiply a a 1 1",
                       zero=struct.pack("<f", -0.0))
    result = cudatap.run("dump", recording, "--launch", 0, "--arg", 0, "--when", "before", "--type",
                         "float32", "--json")
    assert repr(json.loads(result.stdout)["values"]) == "[-0.0]"


def test_a_malformed_pattern_is_blamed_on_its_own_option(cudatap):
    result = cudatap.run("run", "--capture", "a(", "true")
    assert result.exit_code == 125
    assert "--capture 'a(' is not a regular expression" in result.stderr
