"""`check` on the order of calls: races, launches that escape a capture, and unwritten namesakes."""

import json

import pytest

from ordered_calls import play, verdict

BUFFER = "unordered-buffer"
CONSTANT = "unordered-constant"
LIFETIME = "unordered-lifetime"
ESCAPE = "escaped-launch"
UNWRITTEN = "unwritten-constant"

DOWNLOAD_THEN_FILL = "copy A pinned x; {}; launch B fill x"

FAULTY = [
    (BUFFER, DOWNLOAD_THEN_FILL.format("")),
    (BUFFER, DOWNLOAD_THEN_FILL.format("record B e; wait A e; sync B; sync 0")),
    (BUFFER, "record A e; " + DOWNLOAD_THEN_FILL.format("wait B e; see e")),
    (BUFFER, "launch A twice y x; copy B pinned x"),
    (BUFFER, "launch A twice x y; copy B x pinned"),
    (BUFFER, "launch A fill x; launch A twice x y; copy B pinned x"),
    (BUFFER, "launch A fill x; launch A poll x; memset B x 0"),
    (BUFFER, "copy A pinned x; memset B x+100 0 8"),
    (BUFFER, "copy A pinned x; copy B y pinned"),
    (BUFFER, "copy N pinned x; launch O fill x"),
    (BUFFER, "copy 1 pinned x; @1 launch 1 fill x"),
    (BUFFER, "memset sync x 0; launch A fill x"),
    (BUFFER, "allocate m; memset A m 0; launch B fill m"),
    (BUFFER, "launch A fill z; allocate m; memset A m 0; allocate n; launch B fill m"),
    (BUFFER, "copy sync x pageable; launch A fill x"),
    (BUFFER, "launch A fill x; copy sync pageable x"),
    (BUFFER, "copy A x+1024 pinned 512; launch B twice x+1024 y"),
    (BUFFER, "begin A; launch A fill x; end A; replay A; copy B pinned x"),
    (BUFFER, "tensor x 512; copy A pinned x 512; tensor x -512; tensor x 512; launch B either x z"),
    (LIFETIME, "malloc A m; sync A; launch B fill m; release A m"),
    (LIFETIME, "malloc A m; memset B m 0"),
    (CONSTANT, "copy A scale pinned 4; launch B scaled x"),
    (CONSTANT, "launch B scaled x; memset A scale 0 4"),
    (CONSTANT, "copy A table pinned 32; launch A look_up x; @1 copy B table pinned 32; "
               "@1 launch B look_up y"),
    (CONSTANT, "copy sync scale pinned 4; @1 copy sync scale pinned 4; launch N scaled x; "
               "@1 launch O scaled y"),
    (ESCAPE, "begin A; launch A fill x; launch 0 fill y; end A"),
    (ESCAPE, "begin A; launch B fill y; end A"),
    (ESCAPE, "begin A; @1 launch A fill x; @1 launch 0 fill y; end A"),
    (UNWRITTEN, "copy sync offset pinned 4; launch 0 shifted' x"),
    (UNWRITTEN, "copy sync scale pinned 4; launch 0 scaled x; launch 0 scaled' x"),
]

HEALTHY = [
    *(DOWNLOAD_THEN_FILL.format(order) for order in (
        "record A e; wait B e", "sync A", "@1 sync A", "finish", "record A e; see e",
        "record A e; wait C e; record C e; wait B e", "mark_all e; wait B e", "free z", "host A",
        "signal A", "copy A pageable y")),
    "copy N pinned x; launch 0 fill y; launch O fill x",
    "copy 0 pinned x; launch 1 fill x",
    "copy N pinned x; sync 0; launch A fill x",
    "copy sync x pinned; launch A fill x",
    "launch N fill x; copy sync y pageable; launch A fill z; copy A pinned x",
    "copy A pinned x; launch B twice x y; copy C z x",
    "copy A x pageable; copy B y pageable",
    "allocate m; memset A m 0; allocate n; launch B fill m",
    "launch A poll x; memset B x 1",
    "launch A twice x y; copy B pinned x+2048 2048",
    "launch A fill x; sync A; copy A x+1024 pinned 1024; copy B x+2048 pinned 1024",
    "copy A x pinned 2048; launch A fill x; copy B x+2048 pinned 2048; launch B fill x+2048",
    "begin A; copy A pinned x; end A; launch B fill x",
    "tensor x 512; copy A pinned x 512; record A e; tensor x -512; see e; tensor x 512; "
    "launch B fill x",
    "malloc A m; record A e; wait B e; launch B fill m; record B e; wait A e; release A m",
    "malloc A m; memset A m 0; release A m; malloc B n; memset B n 0",
    "copy A scale pinned 4; record A e; wait B e; launch B scaled x",
    "copy A offset pinned 4; launch B scaled x; launch C fill y",
    "copy A scale pinned 4; launch A scaled x; sync A; @1 copy B scale pinned 4; "
    "@1 launch B scaled y",
    "copy sync scale pinned 4; @1 copy sync scale pinned 4; launch N scaled x",
    "launch 0 fill y; begin A; launch A fill x; @1 launch B fill z; end A; launch 0 fill y",
    "begin A; record A e; wait B e; launch B fill y; record B e; wait A e; end A",
    "copy sync offset pinned 4; copy sync offset' pinned 4; launch 0 shifted' x",
    "copy sync offset pinned 4; launch 0 scaled' x; launch 0 scaled x",
    "copy sync offset pinned 4; launch 0 fill offset'; launch 0 shifted' x",
]

UNKNOWN = [
    ("other bytes", "copy A x pinned 2048; launch A fill x; copy B x+2048 pinned 2048; "
                    "launch B fill x"),
    ("other bytes", "launch A fill x; copy B pinned x 64"),
    ("other bytes", "launch A fill x; copy B pinned x+2048 2048"),
    ("other bytes", "copy B x+4 pinned 4092; launch A fill x"),
    ("poll a flag", "launch A fill x+512; copy B x+512 pinned 4"),
    ("may only read", "copy A pinned x; launch B either x z"),
    ("a value in memory", DOWNLOAD_THEN_FILL.format("await B")),
    ("other bytes", "copy A table pinned 32; launch A look_up x; launch B look_up_other y"),
    ("the constant table", "copy sync table pinned 32; launch 0 look_up_other' x"),
]


@pytest.mark.parametrize("kind, calls", FAULTY)
def test_a_mistake_is_one_suspicion(cudatap, kind, calls):
    finding, = verdict(cudatap, play(cudatap, "launch 0 fill y; finish; " + calls))["findings"]
    assert (finding["kind"], finding["certainty"]) == (kind, "suspicion")
    assert finding["related"] and finding["next_step"]


@pytest.mark.parametrize("calls", HEALTHY)
def test_healthy_calls_are_clean(cudatap, calls):
    result = verdict(cudatap, play(cudatap, calls + "; finish; launch 0 fill y"))
    assert (result["findings"], result["unchecked"]) == ([], [])


@pytest.mark.parametrize("why, calls", UNKNOWN)
def test_what_the_run_cannot_tell_is_unchecked(cudatap, why, calls):
    result = verdict(cudatap, play(cudatap, calls))
    message, = result["unchecked"]
    assert result["findings"] == [] and why in message


def test_the_last_writer_is_named_and_repeats_are_folded(cudatap):
    recording = play(cudatap, "copy A scale pinned 4; @1 copy B scale pinned 4; "
                              "repeat 3 launch C scaled x")
    finding, = verdict(cudatap, recording)["findings"]
    last = recording.run.all("copy")[-1]
    assert (finding["launch"], finding["symbol"], finding["repeats"]) == (0, "scale", 2)
    assert finding["related"][0]["role"] == "last writer"
    assert (finding["data"]["other_stream"], finding["data"]["other_thread"]) == (
        last.stream.id, last.thread.id)
    assert cudatap.run("check", "--strict", recording).exit_code == 1


@pytest.mark.parametrize("downloaded, kinds", [("x", [BUFFER]), ("z", [])])
def test_hashes_tell_whether_a_kernel_writes(cudatap, downloaded, kinds):
    calls = f"memset 0 x 0; memset 0 z 1; finish; launch A multiply x z; copy B pinned {downloaded}"
    assert verdict(cudatap, play(cudatap, calls))["unchecked"]
    result = verdict(cudatap, play(cudatap, calls + "; finish", options=["--hash"]))
    assert ([finding["kind"] for finding in result["findings"]], result["unchecked"]) == (kinds, [])


def test_a_launch_that_a_filter_left_out_may_order_blocking_streams(cudatap):
    calls = "copy N pinned x; launch 0 scaled x; launch O fill x; copy A y z; launch B fill z"
    result = verdict(cudatap, play(cudatap, calls, options=["--kernel", "fill"]))
    assert [finding["launch"] for finding in result["findings"]] == [2]
    assert any("blocking streams" in message for message in result["unchecked"])


def test_blocking_launches_hide_a_race_and_check_says_so(cudatap):
    recording = play(cudatap, "launch A fill x; copy B pinned x", env={"CUDA_LAUNCH_BLOCKING": 1})
    result = verdict(cudatap, recording)
    assert result["findings"] == [] and "CUDA_LAUNCH_BLOCKING" in result["unchecked"][0]


def test_a_run_without_waits_is_unchecked(cudatap):
    recording = play(cudatap, "copy A scale pinned 4; sync A; launch B scaled' x; copy A pinned x")
    document = recording.run.document
    document["records"] = [
        {name: value for name, value in record.items()
         if name not in ("syncs", "non_blocking", "constants_address")}
        for record in document["records"] if record["type"] != "sync"]
    recording.path.write_text(json.dumps(document))
    result = verdict(cudatap, recording)
    namesakes, waits = result["unchecked"]
    assert result["findings"] == [] and "scale" in namesakes and "no waits" in waits
