"""Made-up runs of many streams, held against a model that keeps each call's whole past."""

import json
import random

import pytest

from ordered_calls import in_flight, verdict

BUFFER = 0x10000


class MadeUpRun:
    """Stream 0 is the legacy one, and of the others every third is blocking."""

    def __init__(self, streams):
        self.time = self.launches = self.marks = 0
        self.records = [
            dict(type="process", id=0, pid=1, parent_pid=0, time=0, executable="a", command=[],
                 environment={}, driver_version=13000, syncs=True),
            dict(type="thread", id=0, process=0, tid=1),
            dict(type="context", id=0, process=0, handle="0x1", device=0),
            dict(type="device", context=0, pageable_memory_access=False),
            dict(type="host_memory", process=0, canary="0x1", stack="0x7000000800",
                 ranges=[["0x7000000000", "0x7000001000"]]),
            dict(type="module", id=0, context=0, source="cubin"),
            dict(type="kernel", id=0, module=0, name="k", params=[], constants="none"),
            dict(type="allocation", id=0, thread=0, context=0, time=0, kind="device",
                 address=BUFFER, size=1 << 30),
            *(dict(type="stream", id=each, context=0, kind="created" if each else "legacy",
                   handle=each + 1, non_blocking=each % 3 != 0) for each in range(streams))]

    def add(self, kind, **fields):
        self.time += 1
        self.records.append(dict(type=kind, thread=0, time=self.time, **fields))

    def launch(self, stream):
        self.add("launch", n=self.launches, kernel=0, stream=stream, grid=[1] * 3, block=[1] * 3,
                 shared=0, params="", result=0)
        self.launches += 1

    def memset(self, stream, word):
        self.add("memset", stream=stream, address=BUFFER + word * 4, value=0, element_size=4,
                 width=1, result=0, **{"async": True})

    def sync(self, call, **fields):
        self.add("sync", call=call, process=0, **fields)

    def record(self, stream):
        self.sync("record_event", stream=stream, mark=self.marks)
        self.marks += 1
        return self.marks - 1

    def write(self, path):
        header = dict(tool="", command=[], host="", started="", address_randomisation=False,
                      options={"cupti": "off"})
        end = dict(exit_code=0, duration=self.time, launches=self.launches,
                   launches_seen=self.launches, gaps=[], notes=[])
        path.write_text(json.dumps(dict(format="cudatap-run", version=1, run=header,
                                        records=self.records, end=end)))
        return path


class Model:
    """Work is known by its time."""

    def __init__(self, streams):
        self.pasts = [set() for _ in range(streams)]
        self.over = set()

    def waited_for_with(self, stream):
        return set().union(*(self.pasts[::3] if stream == 0 else [self.pasts[stream]]))

    def submit(self, stream, time):
        past = self.waited_for_with(stream) | (self.pasts[0] if stream % 3 == 0 else set())
        self.pasts[stream] = past | {time}
        return past


@pytest.mark.parametrize("seed, streams", list(enumerate([4, 9, 20, 70])))
def test_random_calls_agree_with_the_model(cudatap, seed, streams):
    choose = random.Random(seed)
    run, model = MadeUpRun(streams), Model(streams)
    marks, launches, writes, expected, races = [], [], {}, {}, 0
    for _ in range(3000):
        stream = choose.randrange(streams)
        call, = choose.choices(["launch", "memset", "record", "wait", "see", "sync"],
                               [10, 10, 20, 30, 1, 1])
        if call == "launch":
            run.launch(stream)
            model.submit(stream, run.time)
            launches.append(run.time)
        elif call == "memset":
            word = choose.randrange(streams)
            run.memset(stream, word)
            earlier = writes.setdefault(word, set())
            races += not earlier <= model.submit(stream, run.time) | model.over
            earlier.add(run.time)
        elif call == "record" or not marks:
            run.record(stream)
            model.submit(stream, run.time)
            marks.append(set(model.pasts[stream]))
        elif call == "sync":
            run.sync("stream_finished", stream=stream)
            model.over |= model.waited_for_with(stream)
        else:
            mark = choose.randrange(max(0, len(marks) - 10), len(marks))
            if call == "wait":
                run.sync("wait_event", stream=stream, mark=mark)
                model.submit(stream, run.time)
                model.pasts[stream] |= marks[mark]
            else:
                run.sync("event_finished", mark=mark)
                model.over |= marks[mark]
        if run.time % 150 == 0:
            expected[run.time + 1] = [n for n, time in enumerate(launches)
                                      if time not in model.over]
    path = run.write(cudatap.directory / "run.json")
    assert in_flight(cudatap, path, *expected) == list(expected.values())
    finding, = verdict(cudatap, path)["findings"]
    assert finding["repeats"] + 1 == races


def fork_and_join(streams):
    """Short-lived streams join stream 1, and the host never waits."""
    run = MadeUpRun(streams)
    run.launch(1)
    for stream in range(2, streams):
        run.sync("wait_event", stream=stream, mark=run.record(1))
        run.memset(stream, stream % 7)
        run.sync("wait_event", stream=1, mark=run.record(stream))
    return run


def test_thousands_of_streams_are_all_checked(cudatap):
    run = fork_and_join(3000)
    run.memset(2, 3)
    result = verdict(cudatap, run.write(cudatap.directory / "run.json"))
    finding, = result["findings"]
    assert (finding["repeats"], finding["data"]["stream"], result["unchecked"]) == (0, 2, [])
