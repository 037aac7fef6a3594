"""`show` and `diff` on run files written here: any layout of a good one, and every bad one."""

import json
import os
import pty
import random
import struct

import pytest

import harness

BUFFER = 0x7f0000001000
CODE = "0123456789abcdef" * 2


def launch(n, kernel, params, **fields):
    return {"type": "launch", "n": n, "kernel": kernel, "stream": 0, "thread": 0, "time": 5000 + n,
            "result": 0, "grid": [4, 1, 1], "block": [32, 2, 1], "shared": 0,
            "params": params.hex(), **fields}


def sample(second_argument=15):
    """A record of each type."""
    call = {"thread": 0, "time": 1}
    side = {"memory": "device", "address": hex(BUFFER)}
    records = [
        {"type": "process", "id": 0, "pid": 70, "parent_pid": 1, "time": 0, "executable": "/add",
         "command": ["./add"], "environment": {"RANK": "0"}, "driver_version": 13000},
        {"type": "thread", "id": 0, "process": 0, "tid": 70},
        {"type": "context", "id": 0, "process": 0, "handle": "0x10", "device": 0,
         "device_name": "H100", "sm": 90},
        {"type": "stream", "id": 0, "context": 0, "kind": "legacy", "handle": "0x0"},
        {"type": "allocation", "id": 0, **call, "context": 0, "kind": "device",
         "address": hex(BUFFER), "size": 4096},
        {"type": "module", "id": 0, "context": 0, "source": "fatbin", "constants": [
            {"name": "_ZN2ns7weightsE", "offset": 0, "size": 32},
            {"name": "out", "offset": 32, "size": 8}]},
        {"type": "kernel", "id": 0, "module": 0, "name": "_Z3addiiPi", "code": CODE,
         "params": [[0, 4], [4, 4], [8, 8]], "constants": "unread"},
        {"type": "kernel", "id": 1, "module": 0, "name": "blur", "params": [[0, 4], [8, 16]],
         "constants": "read"},
        launch(0, 0, struct.pack("<iiQ", 10, second_argument, BUFFER + 16)),
        {"type": "copy", **call, "stream": 0, "to": side, "from": side, "width": 4, "result": 0},
        {"type": "memset", **call, "stream": 0, "address": hex(BUFFER), "value": 0,
         "element_size": 1, "width": 4, "result": 0},
        {"type": "map", **call, "address": "0x1000", "size": 16},
        {"type": "unmap", **call, "address": "0x1000", "size": 16},
        {"type": "graph_launch", **call, "stream": 0, "handle": "0x0", "result": 1},
        {"type": "free", **call, "address": hex(BUFFER), "allocation": 0, "result": 0},
        {"type": "constants", "id": 0, "bytes": struct.pack("<f28xQ", 0.25, BUFFER).hex()},
        launch(1, 1, struct.pack("<8xiiQ", 3, 4, BUFFER), constants=0, unreadable=[0], result=1,
               api="ex", attributes=[{"id": 4, "name": "cluster", "fields": {"x": 2}}]),
        {"type": "timing", "launch": 0, "start": 6000, "end": 8500},
        {"type": "data_type", "id": 0, "kind": "signed", "name": "int", "size": 4},
        {"type": "data_type", "id": 1, "kind": "struct", "name": "S", "size": 8, "members": [
            {"name": "n", "data_type": 0, "offset": 4, "bit_offset": 1, "bit_size": 3}]},
        {"type": "kernel", "id": 2, "module": 0, "name": "typed", "params": [[0, 8]],
         "constants": "unread", "declarations": [{"data_type": 1, "type_source": "host_dwarf"}],
         "banks": {"parameter_base": 528, "regions": [
             {"bank": 2, "offset": 0, "size": 4, "kind": "literals", "bytes": "0000803f"}]}},
        {"type": "tensor_map", "shape": "00" * 120, "kind": "tiled", "tensor_data_type": 0,
         "global_dim": [8], "box_dim": [8], "element_strides": [1], "interleave": 0, "swizzle": 0,
         "l2_promotion": 0, "oob_fill": 0},
    ]
    return {"format": "cudatap-run", "version": 1,
            "run": {"tool": "cudatap 0.1.0", "command": ["./add", 'a "}] b'], "host": "h",
                    "started": "2025-01-01T00:00:00Z", "address_randomisation": False,
                    "options": {"cupti": "auto"}},
            "records": records,
            "end": {"exit_code": 0, "duration": 10 ** 7, "launches": 2, "launches_seen": 2,
                    "gaps": [], "notes": []}}


def first(run, kind):
    return next(record for record in run["records"] if record["type"] == kind)


def long_run(count):
    run = sample()
    run["records"] += [launch(n, 0, struct.pack("<iiQ", n, 0, 0)) for n in range(2, count)]
    run["end"].update(launches=count, launches_seen=count)
    return run


def by_line(run):
    records = ",\n".join(json.dumps(record) for record in run["records"])
    head = json.dumps({key: run[key] for key in ("format", "version", "run")})[:-1]
    return f'{head},\n"records":[\n{records}\n],\n"end":{json.dumps(run["end"])}}}\n'


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="run.json"):
        text = by_line(content) if isinstance(content, dict) else content
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name
    return write_file


def refusal(cudatap, *arguments):
    result = cudatap.run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


def test_show_summarises(cudatap, write):
    assert cudatap.run("show", write(sample())).stdout == """\
command   ./add 'a "}] b'
recorded  2025-01-01T00:00:00Z on h, by cudatap 0.1.0
ended     exit code 0, after 10.00 ms
device    0, H100 (sm_90)
launches  2, 1 rejected; 1 graph launch
memory    1 allocation, 1 copy, 1 memset

launch  kernel  grid   block   shared  stream  GPU time  result                    arguments
0       add     4x1x1  32x2x1  0       0       2.5 us    ok                        10, 15, @0+0x10
1       blur    4x1x1  32x2x1  0       0       -         CUDA_ERROR_INVALID_VALUE  \
unreadable, {16 bytes}
"""


def test_show_gives_one_launch_in_full(cudatap, write):
    assert cudatap.run("show", write(sample()), "--launch", 1).stdout == """\
launch 1 of 2
  kernel     blur
  code       not seen
  types      none, so readings are guesses (build with -g, or give --signature)
  grid       4x1x1
  block      32x2x1
  shared     0 bytes
  attribute  cluster: x 2
  call       cuLaunchKernelEx
  process    0 (pid 70, /add)
  thread     0 (tid 70)
  device     0, H100 (sm_90)
  context    0
  stream     0 (legacy)
  time       5.0 us after the start
  result     CUDA_ERROR_INVALID_VALUE

argument  operand  type               value
0         +0x0     4 bytes, untyped   unreadable: its slot was null, unmapped or past the buffer
1         +0x8     16 bytes, untyped
  +0x0    +0x8                        0x00000003 (as int 3)
  +0x4    +0xc                        0x00000004 (as int 4)
  +0x8    +0x10                       allocation 0 + 0x0 (freed)

constant     operand  type               value
ns::weights  +0x0     32 bytes, untyped
  +0x0       +0x0                        0x3e800000 (as float 0.25)
  +0x4       +0x4                        0x00000000 (as int or float 0), 7 times
out          +0x20    8 bytes, untyped   allocation 0 + 0x0 (freed)

allocation  address         bytes  kind
0           0x7f0000001000  4,096  device
"""


def test_show_json(cudatap, write):
    add, blur = cudatap.show_json(write(sample()))
    assert add == {
        "n": 0, "kernel": "add(int, int, int*)", "mangled": "_Z3addiiPi", "code": CODE,
        "code_source": "fatbin", "grid": [4, 1, 1], "block": [32, 2, 1], "shared": 0,
        "api": "plain", "attributes": [], "process": 0, "pid": 70, "thread": 0, "context": 0,
        "stream": 0, "device": 0, "time": 5000, "result": 0, "result_name": "CUDA_SUCCESS",
        "gpu_start": 6000, "gpu_end": 8500, "constants_state": "unread", "constants": [],
        "arguments": [
            {"index": 0, "offset": 0, "size": 4, "bytes": "0a000000", "type": "int", "value": "10",
             "type_source": "mangled_name", "pointers": []},
            {"index": 1, "offset": 4, "size": 4, "bytes": "0f000000", "type": "int", "value": "15",
             "type_source": "mangled_name", "pointers": []},
            {"index": 2, "offset": 8, "size": 8, "bytes": "10100000007f0000", "type": "int*",
             "value": "allocation 0 + 0x10", "type_source": "mangled_name",
             "pointers": [{"at": 0, "allocation": 0, "offset": 16}]}]}
    assert blur["attributes"] == [{"id": 4, "name": "cluster", "fields": {"x": 2}}]
    assert blur["arguments"][0] == {"index": 0, "offset": 0, "size": 4, "bytes": None,
                                    "unreadable": True, "pointers": []}
    assert blur["constants"][1] == {
        "name": "out", "mangled": "out", "offset": 32, "size": 8, "bytes": "00100000007f0000",
        "value": "allocation 0 + 0x0 (freed)",
        "pointers": [{"at": 0, "allocation": 0, "offset": 0, "freed": True}]}


def test_an_argument_may_point_into_constants_that_the_code_does_not_read(cudatap, write):
    run = sample()
    run["records"].insert(7, run["records"].pop(15))
    first(run, "launch")["constants"] = 0
    add = cudatap.show_json(write(run))[0]
    assert add["constants_state"] == "read"
    assert [each["name"] for each in add["constants"]] == ["ns::weights", "out"]
    del first(run, "launch")["constants"]
    first(run, "launch")["constants_unknown"] = "lost"
    assert cudatap.show_json(write(run))[0]["constants_state"] == "unknown"


def test_show_selects_launches(cudatap, write):
    run = sample()
    run["run"]["options"]["kernel"] = "add|blur"
    run["records"][16]["n"] = 4
    run["end"]["launches_seen"] = 6
    name = write(run)
    assert [each["n"] for each in cudatap.show_json(name, "--kernel", r"int\*")] == [0]
    assert "no launched kernel matches" in cudatap.run("show", name, "--kernel", "zzz").stdout
    assert "not a regular expression" in refusal(cudatap, "show", name, "--kernel", "(")
    assert "from 0 to 4; the filter --kernel 'add|blur' left" in refusal(
        cudatap, "show", name, "--launch", 2)
    assert refusal(cudatap, "show", name, "--launch", 6).endswith("from 0 to 4\n")


def test_diff_exit_codes_and_json(cudatap, write):
    incomplete = sample()
    incomplete["end"]["gaps"] = [{"kind": "graph", "message": "a graph ran"}]
    a, b, c = write(sample(), "a"), write(sample(16), "b"), write(incomplete, "c")
    assert [(result.exit_code, result.stdout.split(":")[0])
            for result in (cudatap.diff(a, other) for other in (a, b, c))] == [
        (0, "same"), (1, "first difference"), (2, "cannot tell")]
    report = json.loads(cudatap.diff(c, b, "--json").stdout)
    assert report["verdict"] == "different"
    assert report["differences"] == [
        {"a": 0, "b": 0, "kernel": "add(int, int, int*)", "count": 1,
         "changes": [{"kind": "argument", "name": "argument 1", "argument": 1, "a": "15",
                      "b": "16"}]}]
    assert (report["code_changes"], report["unseen"]) == (
        [], ["c is incomplete (graph): a graph ran"])


def test_diff_counts_code_only_if_strict(cudatap, write):
    rebuilt = sample()
    first(rebuilt, "kernel")["code"] = "f" * 32
    a, b = write(sample(), "a"), write(rebuilt, "b")
    assert (cudatap.diff(a, b).exit_code, cudatap.diff(a, b, "--strict").exit_code) == (0, 1)
    assert json.loads(cudatap.diff(a, b, "--json").stdout)["code_changes"] == [
        {"kernel": "add(int, int, int*)", "a": CODE, "b": "f" * 32, "launches": 1}]


LAYOUTS = {
    "one line": json.dumps,
    "sorted and indented": lambda run: json.dumps(run, sort_keys=True, indent=2),
    "Windows": lambda run: "\ufeff" + by_line(run).replace("\n", "\r\n"),
    "two records a line": lambda run: by_line(run).replace(',\n{"type": "t', ', {"type": "t'),
    "numbers as doubles": lambda run: by_line(run).replace('"time": 5000', '"time": 5e+3'),
    "unknown parts": lambda run: by_line(run).replace('"shared"', '"new": [{}], "shared"').replace(
        '"records":[', '"more": {"a": "]"}, "records":[{"type": "new"},'),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_carries_no_meaning(cudatap, write, layout):
    run = long_run(3000)
    run["end"]["notes"] = ["longer than the buffer " * 20000]
    piped = cudatap.run("show", "-", "--json", input=LAYOUTS[layout](run))
    assert piped.exit_code == 0, piped.stderr
    assert piped.stdout == cudatap.run("show", write(run), "--json").stdout


@pytest.mark.parametrize("content, cause", [
    ("", "is empty"),
    (b"\x7fELF\0", "is not a cudatap run"),
    ("[1]", "is not a cudatap run"),
    ('{"records": [1], "version": 7}', "is not a cudatap run"),
    ('{"format": "other"}', "is not a cudatap run"),
    ('{"format": "cudatap-run", "version": 2, "records": [?', "is a run of version 2, newer"),
    ('{"format": "cudatap-run", "records": [{"type": "launch"}], "version": 2}',
     "is a run of version 2, newer"),
    ('{"format": "cudatap-run", "version": 1}', 'is damaged: "run" is missing'),
    (by_line(sample())[:900], "is truncated at line 8"),
    (by_line(sample()) + "{}", "is damaged at line 27: more text follows"),
], ids=lambda value: value if str(value).startswith("is ") else "")
def test_bad_files_are_named_with_their_cause(cudatap, write, content, cause):
    assert f"run.json {cause}" in refusal(cudatap, "diff", write(sample(), "a"), write(content))


def test_unreadable_paths(cudatap):
    assert "cannot read absent: No such file" in refusal(cudatap, "show", "absent")
    assert "cannot read .: Is a directory" in refusal(cudatap, "show", ".")


@pytest.mark.parametrize("kind, field, value, cause", [
    ("launch", "kernel", 9, "line 11: it refers to kernel 9"),
    ("launch", "params", "0g", 'line 11: "params" is not pairs of hexadecimal digits'),
    ("launch", "params", "00", 'line 11: "params" has 1 bytes, but'),
    ("launch", "grid", [1, -1, 1], 'line 11: "grid" cannot be [1,-1,1]'),
    ("launch", "unreadable", [3], 'line 11: "unreadable" names parameter 3 of 3'),
    ("launch", "n", 1, "two launches have the number 1"),
    ("launch", "type", "other", '"end" counts 2 launches, but the file has 1'),
    ("thread", "id", 1, "line 4: thread 1 stands where thread 0 is due"),
    ("kernel", "params", [[0, 8], [4, 4]], "line 9: the kernel's parameters overlap"),
    ("allocation", "size", "0xffffffffffffffff", "line 7: the allocation reaches past"),
    ("constants", "bytes", "00", "line 19: the launch's constants have 1 bytes"),
])
def test_damaged_records(cudatap, write, kind, field, value, cause):
    run = sample()
    first(run, kind)[field] = value
    assert cause in refusal(cudatap, "show", write(run))


@pytest.mark.parametrize("index, change, cause", [
    (18, {"size": 3}, "the data type is malformed: its size does not fit"),
    (18, {"kind": "array", "element": 0}, "it refers to data_type 0"),
    (19, {"size": 4}, "the data type is malformed: a member lies outside it"),
    (20, {"params": [[0, 4]]}, "a variable of 4 bytes has a type of 8"),
    (20, {"params": []}, "the kernel has 1 declarations for 0 parameters"),
    (20, {"banks": {"parameter_base": 2 ** 32 - 1}}, "more than a GPU has"),
    (21, {"shape": "00"}, 'a tensor map\'s "shape" cannot have 1 bytes'),
])
def test_damaged_types(cudatap, write, index, change, cause):
    run = sample()
    run["records"][index].update(change)
    assert cause in refusal(cudatap, "show", write(run))


def test_random_damage_never_crashes(cudatap, write):
    good = write(sample(), "good")
    chance = random.Random(1)
    text = by_line(sample())
    digits = [at for at, character in enumerate(text) if character.isdigit()]
    for _ in range(40):
        at = chance.choice(digits)
        name = write(text[:at] + chance.choice(["0", "1", "7", "4294967295", '"']) + text[at + 1:])
        assert cudatap.run("show", name, "--json").exit_code in (0, 2)
        assert cudatap.diff(good, name).exit_code in (0, 1, 2)


def test_text_from_the_program_stays_text(cudatap, write):
    run = sample(16)
    run["run"]["command"] = ["\x1b[2J"]
    first(run, "kernel")["name"] = "k\x1b[2J\x9b BAD"
    name = write(by_line(run).encode().replace(b"BAD", b"\xff"))
    for command in (["show", name], ["show", name, "--launch", 0], ["show", name, "--json"],
                    ["diff", name, write(sample(), "other")]):
        shown = cudatap.run(*command).stdout
        assert "[2J" in shown and not {"\x1b", "\x9b"} & set(shown)
    assert cudatap.show_json(name)[0]["kernel"] == "k\x1b[2J\x9b \ufffd"


@pytest.mark.parametrize("declined", [None, "1"])
def test_colour_on_a_terminal(cudatap, write, declined):
    name = write(sample())
    ours, theirs = pty.openpty()
    cudatap.run("diff", name, name, stdout=theirs, env={"NO_COLOR": declined, "TERM": "xterm"})
    assert os.read(ours, 4096).startswith(b"same" if declined else b"\x1b[32msame")
    os.close(ours)
    os.close(theirs)


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(cudatap, write):
    name = write(long_run(3000))
    reader, writer = os.pipe()
    os.close(reader)
    closed = cudatap.run("show", name, stdout=writer)
    os.close(writer)
    assert (closed.exit_code, closed.stderr) == (0, "")
    with open("/dev/full", "w") as full:
        failed = cudatap.run("diff", name, name, stdout=full)
    assert failed.exit_code == 2 and "cannot write to standard output" in failed.stderr


@pytest.mark.skipif(harness.schema_validator() is None, reason="needs python3-jsonschema")
def test_the_schema_checks_every_type_of_record():
    record = harness.schema_validator().schema["$defs"]["record"]
    assert sorted((each["if"]["properties"]["type"]["const"], each["then"]["$ref"])
                  for each in record["allOf"]) == [
        (name, "#/$defs/" + name) for name in sorted(record["properties"]["type"]["enum"])]


ONE = [1, 0, 0]
PLACE = {"function": "callee", "offset": 16, "instruction": "LDG.E R2, desc[UR4][R2.64]",
         "source": [{"file": "a.cu", "line": 3}]}
SIGHTING = {**PLACE, "block": ONE, "thread": ONE, "format": "float32", "bits": "0x7fffffff",
            "doubtful": True, "far_fetched": True, "address": hex(BUFFER), "bank": [3, 0],
            "name": "weights", "cause": "0 * inf", "operands": [{"name": "R2", "value": "inf"}]}
FAULTED_WARP = {
    "kind": "illegal_address", "place": PLACE, "exact": True, "callers": [PLACE], "block": ONE,
    "access": {"space": "shared", "size": 4, "writes": True, "limit": 1024, "from_params": [8],
               "may_be_later": True},
    "threads": [{"thread": ONE, "address": "0x10", "mapped": True, "registers": "01000000"}],
    "stopped_at": 32, "other_warps": 1}
# The records that only `check` and `dump` read, with every field.
CHECKED_RECORDS = [
    {"type": "sync", "call": "record_event", "process": 0, "thread": 0, "stream": 0, "mark": 0,
     "time": 2, "shared": True},
    {"type": "sync", "call": "context_finished", "process": 0, "context": 0, "began": 2, "time": 3},
    {"type": "device", "context": 0, "pageable_memory_access": False},
    {"type": "limits", "thread": 0, "launch": 1, "grid_y": 65535, "kernel_registers": 32},
    {"type": "access", "thread": 0, "time": 4, "kind": "peer", "device": 0, "granted": True,
     "peer": 1},
    {"type": "access", "thread": 0, "time": 4, "kind": "range", "device": 0, "granted": False,
     "address": "0x1000", "size": 16},
    {"type": "host_region", "process": 0, "kind": "heap", "start": "0x1000", "end": "0x2000"},
    {"type": "fault", "thread": 0, "context": 0, "time": 9000, "call": "cuMemFree", "result": 700},
    {"type": "progress", "context": 0, "at_dump": True,
     "unfinished": [{"stream": 0, "from": 0, "before": 1}]},
    {"type": "timeout", "time": 10000, "idle": 5000, "by_signal": True},
    {"type": "core_dump", "process": 0, "core": {"hash": CODE, "size": 64}, "core_has_memory": True,
     "memory": {"hash": CODE, "size": 64}, "left_out": 8, "problems": ["it is cut off"], "grids": [
         {"kernel": "_Z3addiiPi", "grid": [4, 1, 1], "block": [32, 2, 1], "params": "0a000000",
          "threads": 32, "fault": FAULTED_WARP,
          "groups": [{"place": PLACE, "warps": 1, "threads": 32, "block": ONE, "thread": ONE}]}]},
    {"type": "nan", "launch": 0, "exit": {**SIGHTING, "role": "stored"},
     "origins": [{**SIGHTING, "role": "made"}], "unseen": "HGMMA", "repeats": 2},
    {"type": "nan_coverage", "final": True, "kernels": 1, "sites": 2, "records": 2,
     "gaps": [{"kernel": "blur", "why": "it is odd", "instructions": 1}]},
]
RARE_RECORDS = [
    *CHECKED_RECORDS,
    {"type": "measured_banks", "launch": 0, "parts": [{"bank": 3, "offset": 0, "constants": 0}]},
    {"type": "unmeasured", "name": "blur", "why": "it is odd"},
    {"type": "baseline", "runs": 3, "choices_vary": True, "pools": [0]},
    {"type": "varies", "launches": [0], "places": [{"what": "argument", "index": 1}]},
    {"type": "varying_launches", "kernels": ["blur"], "first": 0, "last": 1},
    {"type": "varying_trials", "between": "blur", "unordered": True},
]


@pytest.mark.skipif(harness.schema_validator() is None, reason="needs python3-jsonschema")
def test_the_schema_refuses_any_wrong_field():
    validator = harness.schema_validator()
    records = sample()["records"] + RARE_RECORDS
    validator.validate({**sample(), "records": records})
    for record in records:
        wrong = [{**record, field: -0.5} for field in [*record, "misspelt"]]
        wrong.append({"type": record["type"]})
        assert not any(validator.is_valid({**sample(), "records": [each]}) for each in wrong)


def spoilt(value):
    """Copies of it with one wrong value or one unknown field, at any depth."""
    yield -0.5
    if isinstance(value, dict):
        yield {**value, "misspelt": 1}
        for key, inner in value.items():
            yield from ({**value, key: wrong} for wrong in spoilt(inner))
    elif isinstance(value, list):
        yield from ([wrong, *value[1:]] for wrong in spoilt(value[0]))


@pytest.mark.skipif(harness.schema_validator() is None, reason="needs python3-jsonschema")
@pytest.mark.parametrize("record", CHECKED_RECORDS, ids=lambda record: record["type"])
def test_the_schema_refuses_a_wrong_field_inside_a_record(record):
    validator = harness.record_validator(record["type"])
    validator.validate(record)
    assert [wrong for wrong in spoilt(record) if validator.is_valid(wrong)] == []


def test_check_reads_what_the_schema_allows(cudatap):
    path = cudatap.directory / "run.json"
    path.write_text(json.dumps({**sample(), "records": sample()["records"] + CHECKED_RECORDS}))
    result = cudatap.run("check", "--json", path)
    assert result.exit_code == 1, result.stderr
    assert {"fault", "nan-made"} <= {each["kind"] for each in json.loads(result.stdout)["findings"]}


WRITTEN = ('{"type":"launch","n":0,"kernel":0,"stream":0,"thread":0,"time":5000,"grid":[4,3,2],'
           '"block":[32,2,1],"shared":16,"params":"0a0000000f0000001010000000f70000","result":0}')


@pytest.mark.parametrize("old, new, exit_code", [
    ("", "", 0), (',"grid"', ',"api":"ex","grid"', 0), (',"grid"', ',"api":"legacy","grid"', 0),
    (',"result"', ',"extra":true,"result"', 0), ('"result":0', '"result":null', 0),
    ('"result":0', '"result":-1', 0), (":5000", ":9007199254740993", 2), (":5000", ":5e3", 0),
    ("0a00", "0A00", 0), ('"result":0', '"result":2147483648', 2), (":16", ":4294967296", 2),
    (":16", ":016", 2), (":16", ":", 2), (":5000", ":18446744073709551617", 2), ("3,2]", "3]", 2),
    ("0a00", "0g00", 2), ("0a00", "a00", 2), (',"result"', ',"constants":7,"result"', 2),
    (":5000", ":9007199254740991", 0), (',"result"', ',"shared":8,"result"', 2),
    (',"result"', ',"site":0,"result"', 2),
])
def test_a_launch_as_cudatap_writes_it_reads_as_in_any_other_form(cudatap, write, old, new,
                                                                  exit_code):
    def shown(line):
        text = by_line(sample()).replace(json.dumps(first(sample(), "launch")), line)
        result = cudatap.run("show", write(text), "--json")
        return result.exit_code, result.stdout, result.stderr

    line = WRITTEN.replace(old, new)
    assert shown(line) == shown(line.replace("{", "{ "))
    assert shown(line)[0] == exit_code
