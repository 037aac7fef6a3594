"""Events and waits are recorded, and tell which launches are still in flight."""

import json

import pytest

import harness
from ordered_calls import in_flight, play


def syncs(recording):
    return [(sync.call, sync.stream and sync.stream.id, sync.mark)
            for sync in recording.run.all("sync")]


def test_each_call_has_its_record(cudatap):
    recording = play(cudatap, "launch A fill x; record A e; wait N e; record N f; see f; sync A; "
                              "host A; signal A; await N; mark_all e; finish")
    assert syncs(recording) == [
        ("record_event", 0, 0), ("wait_event", 1, 0), ("record_event", 1, 1),
        ("event_finished", None, 1), ("stream_finished", 0, None), ("host_function", 0, None),
        ("signal", 0, None), ("await", 1, None), ("record_event", None, 2),
        ("context_finished", None, None)]
    assert [stream.non_blocking for stream in recording.run.all("stream")] == [True, None]
    wait = recording.run.all("sync")[-1]
    assert recording.run.all("sync")[-2].time - 10_000 < wait.began <= wait.time


def test_a_spinning_query_writes_one_record(cudatap):
    recording = play(cudatap, "hold A; record A e; repeat 500 query A; repeat 500 ask e; open; "
                              "see e; sync A; repeat 500 query A; repeat 500 ask e; "
                              "launch A fill x; repeat 500 sync A")
    assert [call for call, _, _ in syncs(recording)] == [
        "record_event", "event_finished", "stream_finished", "stream_finished"]


def test_a_new_event_of_an_old_handle_stands_for_nothing(cudatap):
    recording = play(cudatap, "launch A fill x; record A e; destroy e; wait B f; see f")
    assert syncs(recording) == [("record_event", 0, 0), ("wait_event", 1, None)]
    assert in_flight(cudatap, recording) == [[0]]


def test_calls_in_a_capture_have_no_record(cudatap):
    recording = play(cudatap, "begin A; launch A fill x; record A e; wait B e; launch B fill y; "
                              "host B; record B f; wait A f; end A; replay A")
    assert syncs(recording) == []
    assert in_flight(cudatap, recording) == [[0, 1]]


@pytest.mark.stand_in
def test_the_hooks_ask_the_driver_nothing(cudatap):
    def added(count):
        statements = [f"repeat {count} {call}" for call in
                      ("record A e", "wait B e", "see e", "sync A", "query B", "ask e")]
        return cudatap.added_driver_calls(harness.PROGRAMS / "ordering/calls", "play", *statements)
    assert added(1) == added(20)


@pytest.mark.parametrize("calls, left", [
    ("", [0, 1, 2]),
    ("finish", []),
    ("sync A", [1, 2]),
    ("sync 0", [0]),
    ("sync N", [0, 2]),
    ("@1 sync A", [1, 2]),
    ("record A e; launch A fill x; see e", [1, 2, 3]),
    ("record A e; wait N e; sync N", [2]),
    ("record N e; record A f; sync A; sync N; elapsed e f", [2]),
    ("mark_all e; launch A fill x; see e", [3]),
    ("copy sync pageable z", [0]),
    ("copy A pageable z", [1, 2]),
    ("copy A pinned z; copy sync z y; memset sync z 0; host A; signal A", [0, 1, 2]),
    ("free z", []),
])
def test_what_is_in_flight(cudatap, calls, left):
    recording = play(cudatap, "launch A fill x; launch N fill y; launch O fill y+4; " + calls)
    assert in_flight(cudatap, recording) == [left]


def test_blocking_launches_are_never_in_flight(cudatap):
    recording = play(cudatap, "launch A fill x", env={"CUDA_LAUNCH_BLOCKING": 1})
    assert in_flight(cudatap, recording) == [[]]


def test_a_wait_does_not_cover_what_another_thread_submits_meanwhile(cudatap):
    recording = play(cudatap, "launch A fill x; hold A; @1 sync A &; pause; launch A fill x; open; "
                              "join")
    wait, = recording.run.all("sync")
    late = recording.launches[2]
    assert recording.run.records.index(late) < recording.run.records.index(wait)
    if wait.began > late.time:
        pytest.skip("the thread took 100 ms to begin its wait")
    assert in_flight(cudatap, recording, wait.time, wait.time + 1) == [[0, 1, 2], [2]]


@pytest.mark.parametrize("change, message", [
    ({"mark": 7}, "a mark that no earlier one sets"),
    ({"stream": 9}, "stream 9"),
    ({"call": "record_event"}, "out of turn"),
    ({"call": "context_finished"}, "does not fit its call"),
])
def test_a_damaged_record_stops_check_alone(cudatap, change, message):
    recording = play(cudatap, "launch A fill x; record A e; wait B e")
    recording.run.all("sync")[1].raw.update(change)
    recording.path.write_text(json.dumps(recording.run.document))
    result = cudatap.run("check", recording)
    assert result.exit_code == 2 and message in result.stderr
    assert cudatap.run("show", recording).exit_code == 0
