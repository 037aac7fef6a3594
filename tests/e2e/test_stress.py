"""No launch is lost or wrong when the worst happens while threads launch as fast as they can.

test_concurrency.py has 64 threads, and handles that pass from thread to thread.
"""

import collections
import json
import random
import shutil
import signal
import struct
import time

import pytest

import harness
from small_disks import record_with_small_tmpfs


def steps_by_thread(path):
    """How many launches of tag(WHO, STEP) a run has for each WHO. None may lack in between."""
    document = json.loads(path.read_text())
    counts = collections.Counter()
    for record in document["records"]:
        if record["type"] == "launch":
            who, step = struct.unpack("<ii", bytes.fromhex(record["params"]))
            assert step == counts[who], record
            counts[who] += 1
    assert document["end"]["launches"] == sum(counts.values())
    return counts, [gap["kind"] for gap in document["end"]["gaps"]]


def kill_once(cudatap, victim, chance):
    counts_file, run = cudatap.directory / "counts", cudatap.directory / "run.json"
    counts_file.write_bytes(bytes(8))
    run.unlink(missing_ok=True)
    # The counts lie on both sides of the ends of the first two segments.
    process = cudatap.start_recording(
        "scenarios", "killed", counts_file, "nobody" if victim == "cudatap" else victim,
        chance.randrange(1, 2500), output=run)
    if victim == "cudatap":
        # While it finishes the file, or just after.
        harness.read_until(process, "finished=1")
        time.sleep(chance.uniform(0, 0.02))
        process.kill()
    result = cudatap.finish(process)
    returned = struct.unpack("<ii", counts_file.read_bytes())

    folders = list(cudatap.directory.glob("run.json.partial-*"))
    was_written = run.exists()
    if victim == "program":
        assert (result.exit_code, was_written, folders) == (128 + signal.SIGKILL, True, [])
    for folder in folders:
        ring = (folder / "ring").resolve()
        if not was_written:
            collected = cudatap.run("collect", folder, "-o", run)
            assert collected.exit_code == 0, collected.stderr
        for leftover in (ring, folder):
            shutil.rmtree(leftover, ignore_errors=True)
    assert returned[0] > 0
    recorded, gaps = steps_by_thread(run)
    # One more may have been on its way into the driver.
    assert all(recorded[who] - count in (0, 1) for who, count in enumerate(returned)), \
        (recorded, returned)
    assert gaps == ([] if was_written else ["interrupted"])


# 200 kills come while threads launch.
@pytest.mark.parametrize("victim, seed", [
    ("cudatap", 0), *(("program", seed) for seed in range(4)),
    *(("group", seed) for seed in range(4, 8))])
def test_sigkill_at_a_random_moment_loses_no_launch(cudatap, victim, seed):
    chance = random.Random(seed)
    for _ in range(3 if harness.SANITIZE else 25):
        kill_once(cudatap, victim, chance)


@pytest.mark.parametrize("options", [[], ["--stacks"]], ids=["default", "stacks"])
def test_forks_while_threads_launch(cudatap, options):
    threads, count, forks = 4, 1500, 30
    # In a child, TSan takes the parent's threads that had ended for leaks.
    tsan = harness.TSAN_OPTIONS + ":report_thread_leaks=0"
    recorded = cudatap.record("scenarios", "fork_under_load", threads, count, forks,
                              options=options, env={"TSAN_OPTIONS": tsan})
    by_process = collections.defaultdict(list)
    for launch in recorded.launches:
        by_process[launch.process.id].append(launch)
    parent = by_process.pop(0)
    assert [[launch.arguments("ii") for launch in parent if launch.arguments("ii")[0] == who]
            for who in range(threads)] == [
        [(who, step) for step in range(count)] for who in range(threads)]
    assert {launch.result for launch in parent} == {0}
    refused = [launch.result != 0 for launches in by_process.values() for launch in launches]
    assert refused == [True] * forks
    assert recorded.run.gaps == []


def test_many_resets_of_a_context_that_threads_use(cudatap):
    rounds, threads = 8, 4
    recorded = cudatap.record("scenarios", "resets", rounds, threads)
    assert [(launch.constant("scale", "i"), launch.context.id - recorded.launches[0].context.id)
            for launch in recorded.launches] == [
        (round, round) for round in range(rounds) for _ in range(threads)]
    allocations = recorded.run.all("allocation")
    pointers = [launch["arguments"][0]["pointers"][0] for launch in cudatap.show_json(recorded)]
    assert [(allocations[each["allocation"]].size, "freed" in each) for each in pointers] == [
        (100 + round, False) for round in range(rounds) for _ in range(threads)]
    assert recorded.run.gaps == []


def test_a_disk_that_fills_up_under_64_threads(cudatap):
    threads, count = 64, 600
    (cudatap.directory / "small").mkdir()
    recorded = record_with_small_tmpfs(cudatap, cudatap.directory / "small", "3m", "small/run.json",
                                       "threads", threads, count)
    counts, gaps = steps_by_thread(recorded.path)
    assert len(recorded.series("tid")) == threads
    assert gaps == ["disk_full"] and 0 < sum(counts.values()) < threads * count
