"""Threads, streams, contexts, devices and processes all land in the one run."""

import collections
import os
import signal

import pytest

import harness


def tags_by(key, launches):
    """The arguments of the launches of `tag`, in order, for each value of `key`."""
    groups = collections.defaultdict(list)
    for launch in launches:
        if launch.name == "tag":
            groups[key(launch)].append(launch.arguments("ii"))
    return dict(groups)


def tags(who, count):
    return [(who, step) for step in range(count)]


@pytest.mark.parametrize("threads, count", [(4, 50), (64, 250)])
def test_threads_that_launch_at_once(cudatap, threads, count):
    recorded = cudatap.record("scenarios", "threads", threads, count)
    assert tags_by(lambda launch: launch.thread.tid, recorded.launches) == {
        tid: tags(who, count) for who, tid in enumerate(recorded.series("tid"))}
    assert sorted(tags_by(lambda launch: launch.stream.id, recorded.launches).values()) == [
        tags(who, count) for who in range(threads)]
    assert [launch.n for launch in recorded.launches] == list(range(threads * count))
    assert {launch.result for launch in recorded.launches} == {0}


def test_threads_that_pass_handles_and_addresses_around(cudatap):
    run = cudatap.record("scenarios", "churn", 6, 40).run
    scales = [record for record in run.all("allocation") if record.name == "scale"]
    assert len(scales) == 6 * 40, "one for each load, also at an address that was just unloaded"
    live, last_tag = {}, {}
    for record in run.records:
        if record.type == "allocation" and record.kind == "device":
            assert record.address not in live, record
            live[record.address] = record
        elif record.type == "free" and not record.implicit:
            assert live.pop(record.address) is record.allocation, record
            assert record.allocation.thread is record.thread, record
        elif record.type == "launch" and record.name == "tag":
            last_tag[record.thread] = record
        elif record.type == "launch":
            tag = last_tag[record.thread]
            who, step = tag.arguments("ii")
            assert (record.module, record.stream) == (tag.module, tag.stream), record
            assert record.constants_unknown or record.constant("scale", "i") == who * 1000 + step
            assert live[record.arguments("Q")[0]].size == 4 + who, record
    assert len(run.launches) == 2 * len(run.all("module")) == 2 * 6 * 40
    assert len({launch.stream.id for launch in run.launches}) == 6 * 40


def test_streams_are_told_apart(cudatap):
    recorded = cudatap.record("scenarios", "streams")
    null, legacy, *others = [launch.stream for launch in recorded.launches]
    assert null is legacy and legacy.kind == "legacy"
    assert [stream.kind for stream in others] == ["per_thread"] * 2 + ["created"] * 2
    assert len({stream.id for stream in others}) == 4
    assert [stream.handle for stream in others[2:]] == [recorded.told["stream.4"],
                                                        recorded.told["stream.5"]]


@pytest.mark.stand_in
def test_two_devices(cudatap):
    launches = cudatap.record("scenarios", "two_devices").launches
    assert tags_by(lambda launch: (launch.context.device, launch.context.device_name),
                   launches) == {(0, "Stand-in GPU 0"): [(0, 0), (0, 2)],
                                 (1, "Stand-in GPU 1"): [(1, 1), (1, 3)]}
    assert all(launch.module.context is launch.context for launch in launches)


@pytest.mark.parametrize("how", ["reset", "release", "destroy", "detach"])
def test_a_context_that_ends_takes_its_memory_and_modules_along(cudatap, how):
    recorded = cudatap.record("scenarios", "context_ends", how)
    before, after = recorded.launches
    assert before.context is not after.context and before.module is not after.module
    assert [before.constant("scale", "i"), after.constant("scale", "i")] == [60, 3]
    assert recorded.series("seen") == [60, 3]
    frees = recorded.run.all("free")
    assert [free.allocation for free in frees if free.implicit and free.result == 0] != []
    assert {free.allocation for free in frees} == set(recorded.run.all("allocation"))


def test_a_release_that_is_not_the_last_ends_nothing(cudatap):
    recorded = cudatap.record("scenarios", "context_kept_by_another_user")
    before, after = recorded.launches
    assert before.context is after.context
    assert recorded.run.all("free") == []


def test_workers_that_are_forked_before_cuda_starts(cudatap):
    recorded = cudatap.record("scenarios", "fork_first")
    parent, *children = pids = recorded.series("pid")
    assert tags_by(lambda launch: launch.process.pid, recorded.launches) == {
        pid: tags(who, 5) for who, pid in enumerate(pids)}
    assert [launch.n for launch in recorded.launches] == list(range(20))
    assert sorted(process.pid for process in recorded.run.all("process")
                  if process.parent_pid == parent) == sorted(children)


def test_a_child_forked_later_does_not_write_into_its_parents_records(cudatap):
    recorded = cudatap.record("scenarios", "fork_later")
    before, in_child, after = recorded.launches
    assert [before.arguments("ii"), after.arguments("ii")] == tags(0, 2)
    assert before.process is after.process
    assert (in_child.process.pid, in_child.thread.tid) == (recorded.told["child"],) * 2
    assert in_child.result == recorded.told["result"]


def test_exec_starts_a_new_process_record(cudatap):
    recorded = cudatap.record("scenarios", "exec")
    assert tags_by(lambda launch: launch.process.command[1], recorded.launches) == {
        "exec": tags(0, 2), "tags": tags(1, 3)}
    assert [process.pid for process in recorded.run.all("process")] == recorded.series("pid")


def test_a_child_behind_a_shell(cudatap):
    recorded = cudatap.record("scenarios", "system")
    pids = recorded.series("pid")
    assert [(launch.arguments("ii")[0], launch.process.pid) for launch in recorded.launches] == [
        (who, pids[who]) for who in (0, 1, 1, 2)]
    assert len(recorded.run.all("process")) == 2


@pytest.mark.stand_in
def test_a_child_that_outlives_the_program_makes_the_run_incomplete(cudatap):
    recorded = cudatap.record("scenarios", "outlived")
    os.kill(recorded.told["pid.1"], signal.SIGKILL)
    assert [launch.arguments("ii") for launch in recorded.launches] == tags(1, 1)
    assert recorded.run.gaps == ["interrupted"]


@pytest.mark.stand_in
def test_contexts_whose_handles_pass_between_threads(cudatap):
    rounds = 100 if harness.SANITIZE else 500
    launches = cudatap.record("scenarios", "context_churn", 4, rounds).launches
    assert len({launch.context for launch in launches}) == len(launches) == 4 * rounds
    assert len({(launch.thread, launch.name) for launch in launches}) == 4


def test_a_child_that_starts_to_use_cuda_after_the_program_has_ended(cudatap):
    recorded = cudatap.record("scenarios", "late_child")
    assert [launch.arguments("ii") for launch in recorded.launches] == tags(1, 1)
    assert recorded.run.gaps == []


@pytest.mark.stand_in
def test_a_child_that_is_between_two_programs_when_its_parent_ends(cudatap):
    command = f"(env env {harness.PROGRAMS}/scenarios add 10 15 &) &"
    for _ in range(10):
        assert len(cudatap.record("sh", "-c", command).launches) == 1
