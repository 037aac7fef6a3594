"""Runs, ignore files and signatures as people keep them: docs/files.md."""

import bz2
import gzip
import io
import json
import lzma
import shutil
import socket
import struct
import subprocess
import tarfile
import zipfile

import pytest

import harness
from kept_runs import LFS_POINTER, RECORDINGS, refusal, unpack

STEP = (RECORDINGS / "torch-step.json").read_bytes()
ADD = (RECORDINGS / "add-10-15.json").read_bytes()
OTHER_ADD = RECORDINGS / "add-10-16.json"


def through(*command):
    def convert(data):
        if not shutil.which(command[0]):
            pytest.skip(f"needs {command[0]}")
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout
    return convert


def in_parts(compress):
    return lambda data: b"".join(map(compress, (data[:1], b"", data[1:9], data[9:])))


def recoded(encoding, mark="\ufeff"):
    return lambda data: (mark + data.decode().replace("\n", "\r\n")).encode(encoding)


zstd = through("zstd", "-c")
FORMS = {
    "a byte-order mark and CRLF": recoded("utf-8"),
    "CR alone": lambda data: data.replace(b"\n", b"\r"),
    "PowerShell": recoded("utf-16-le"),
    "UTF-16BE with no mark": recoded("utf-16-be", mark=""),
    "UTF-32": recoded("utf-32-le"),
    "gzip members": in_parts(gzip.compress),
    "zstd frames": in_parts(zstd),
    "pzstd": lambda data: struct.pack("<3I", 0x184d2a50, 4, 0) + zstd(data),
    "gzip of UTF-16": lambda data: gzip.compress(recoded("utf-16-le")(data)),
}
RUN_FORMS = {"jq": through("jq", "."), "jq -cSa": through("jq", "-cSa", "."), **FORMS}


def answers(cudatap, run):
    """What each command that needs no folder says of a run."""
    (cudatap.directory / "run").write_bytes(run)
    results = [cudatap.run(*words) for words in (
        ["show", "run", "--json"], ["check", "run", "--json"], ["bank", "run", "--launch", 3],
        ["diff", "run", RECORDINGS / "torch-step.json", "--strict"])]
    assert all(each.exit_code == 0 and each.stdout for each in results), results
    return [(each.stdout, each.stderr) for each in results]


@pytest.fixture(scope="module")
def step_answers(module_cudatap):
    return answers(module_cudatap, STEP)


@pytest.mark.parametrize("form", RUN_FORMS)
def test_a_run_gives_the_same_answers_in_any_form(cudatap, step_answers, form):
    assert answers(cudatap, RUN_FORMS[form](STEP)) == step_answers


@pytest.mark.parametrize("form", FORMS)
def test_an_ignore_file_and_a_signature_take_the_same_forms(cudatap, form):
    (cudatap.directory / "a").write_bytes(ADD)
    rules = "# the sum\nkernel größe\nargument b\n"
    (cudatap.directory / "rules").write_bytes(FORMS[form](rules.encode()))
    (cudatap.directory / "k.h").write_bytes(FORMS[form](b"// add\nvoid add(int a, int b, int* c);"))
    result = cudatap.diff("a", OTHER_ADD, "--ignore", "rules", "--signature", "@k.h")
    assert result.exit_code == 0, result.stdout + result.stderr
    assert "rules:2: 'kernel größe' matches nothing" in result.stdout


def test_characters_survive_the_ends_of_buffers(cudatap):
    run = json.loads(ADD)
    name = next(each for each in run["records"] if each["type"] == "kernel")["name"] = (
        "k" + "é€\U0001f600" * 40_000)
    (cudatap.directory / "run").write_bytes(json.dumps(run, ensure_ascii=False).encode("utf-16"))
    assert cudatap.show_json("run")[0]["mangled"] == name


@pytest.mark.parametrize("line", [
    'cat a.gz | "$0" diff - "$1" --ignore <(echo argument 1)',
    'cat a.gz | "$0" diff /dev/stdin <(gzip < "$1") --ignore <(echo argument 1 | gzip)',
    'echo argument 1 | "$0" diff a.gz "$1" --ignore -'])
def test_files_may_be_piped_in(cudatap, line):
    (cudatap.directory / "a.gz").write_bytes(gzip.compress(ADD))
    result = cudatap.native("bash", "-c", line, harness.EXECUTABLE, OTHER_ADD)
    assert result.exit_code == 0 and "ignore" in result.stdout, result.stdout + result.stderr


def test_standard_input_may_be_a_socket_and_serves_one_file(cudatap):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.setblocking(False)
        process = cudatap.start(harness.EXECUTABLE, "diff", "-", OTHER_ADD, stdin=theirs)
        ours.sendall(ADD)
    assert "15  ->  16" in cudatap.finish(process).stdout
    assert "only one run" in refusal(cudatap, "diff", "-", "/dev/stdin", input="")
    assert "only one file" in refusal(cudatap, "diff", "-", OTHER_ADD, "--ignore", "-", input="")


def test_a_baseline_keeps_its_large_numbers_and_its_floats_under_jq(cudatap):
    run = json.loads(ADD)
    launch = next(each for each in run["records"] if each["type"] == "launch")
    fields = {"hit_ratio": 0.10000000149011612, "tiny": 5e-324, "num_bytes": 2 ** 53 - 1}
    launch.update(time=hex(2 ** 53 + 1), attributes=[{"id": 1, "name": "window", "fields": fields}])
    run["records"] += [{"type": "baseline", "runs": 3}, {
        "type": "varies", "kernel": 0,
        "places": [{"what": "argument", "index": 1, "at": 0, "size": 4}]}]
    (cudatap.directory / "base").write_bytes(through("jq", "-S", ".")(json.dumps(run).encode()))
    shown, = cudatap.show_json("base")
    assert (int(str(shown["time"]), 0), shown["attributes"][0]["fields"]) == (2 ** 53 + 1, fields)
    changes = json.loads(cudatap.diff("base", OTHER_ADD, "--json").stdout)["differences"][0]
    assert {change["kind"] for change in changes["changes"]} == {"configuration"}

    launch["time"] = 2 ** 53 + 1
    (cudatap.directory / "base").write_bytes(through("jq", ".")(json.dumps(run).encode()))
    assert "a JSON tool may have rounded it" in refusal(cudatap, "show", "base")


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("run.json", data)
    return packed.getvalue()


def with_bit_flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]


@pytest.mark.parametrize("spoil, cause", [
    (lambda data: LFS_POINTER, "is a Git LFS pointer"),
    (zipped, "is a zip archive"),
    (lambda data: gzip.compress(tarfile.TarInfo("run.json").tobuf()), "is a tar archive"),
    (lzma.compress, "is compressed with xz"),
    (bz2.compress, "is compressed with bzip2"),
    (lambda data: gzip.compress(gzip.compress(data)), "is compressed more than once"),
    (lambda data: b"<!DOCTYPE html>\n", "is a web page"),
    (lambda data: gzip.compress(data)[:-1], "is a truncated gzip file"),
    (lambda data: zstd(data)[:-1], "is a truncated zstd file"),
    (lambda data: with_bit_flipped(gzip.compress(data), -5), "is a damaged gzip file"),
    (lambda data: with_bit_flipped(zstd(data), -2), "is a damaged zstd file"),
    (lambda data: data.decode().encode("utf-16")[:-1], "starts as UTF-16LE, but"),
    (lambda data: b"<<<<<<< HEAD\n" + data, "has an unresolved merge conflict at line 1"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_cannot_be_read_is_named(cudatap, spoil, cause):
    (cudatap.directory / "run").write_bytes(spoil(ADD))
    (cudatap.directory / "rules").write_bytes(spoil(b"grid\n"))
    assert f"run {cause}" in refusal(cudatap, "bank", "run")
    assert f"the ignore file rules {cause}" in refusal(
        cudatap, "diff", OTHER_ADD, OTHER_ADD, "--ignore", "rules")


@pytest.mark.parametrize("indent", [None, 2])
def test_a_merge_conflict_is_named_wherever_it_is(cudatap, indent):
    text = json.dumps(json.loads(ADD), indent=indent) if indent else ADD.decode()
    lines = text.splitlines()
    for at in {1, 2, 3, len(lines) // 2, len(lines) - 3, len(lines) - 1}:
        conflict = ["<<<<<<< HEAD", lines[at], "=======", lines[at], ">>>>>>> theirs"]
        (cudatap.directory / "run").write_text("\r\n".join(lines[:at] + conflict + lines[at + 1:]))
        assert f"merge conflict at line {at + 1}. " in refusal(cudatap, "show", "run")


def test_a_folder_of_ranks_may_have_packed_files(cudatap):
    (cudatap.directory / "job").mkdir()
    for rank, name in [(0, "0.json"), (0, "0.json.gz"), (1, "1.json.gz")]:
        run = json.loads(OTHER_ADD.read_bytes() if rank else ADD)
        run["records"][0]["environment"]["RANK"] = str(rank)
        data = json.dumps(run).encode()
        data = gzip.compress(data) if name.endswith(".gz") else data
        (cudatap.directory / "job" / name).write_bytes(data)
    result = cudatap.run("diff", "job")
    assert result.exit_code == 1 and "15  ->  16" in result.stdout, result.stdout + result.stderr


def test_a_packed_run_finds_its_folder(cudatap):
    run = unpack("faults.tar.xz", cudatap.directory, "rays.json") / "rays.json"
    commands = [["check"], ["dump", "--launch", 1, "--arg", "log", "--count", 4]]
    before = [cudatap.run(*command, run.name).stdout for command in commands]
    assert "cudacore rays.json.d/" in before[0] and "28" in before[1]
    run.with_name("rays.json.gz").write_bytes(gzip.compress(run.read_bytes()))
    run.unlink()
    after = [cudatap.run(*command, "rays.json.gz").stdout for command in commands]
    assert [text.replace(".json.gz", ".json") for text in after] == before

    for kept in run.with_name("rays.json.d").iterdir():
        kept.write_bytes(LFS_POINTER)
    assert ".nvcudmp is a Git LFS pointer" in cudatap.run("check", "rays.json.gz").stdout
    assert ".memory is a Git LFS pointer" in refusal(cudatap, *commands[1], "rays.json.gz")
    assert ".cubin is a Git LFS pointer" in refusal(cudatap, "sass", "rays.json.gz", "--launch", 1)


@pytest.mark.parametrize("name", ["ranks", "ranks/%r.json"])
def test_no_packed_rank_is_passed_over(cudatap, name):
    folder = cudatap.directory / "ranks"
    folder.mkdir()
    run = (RECORDINGS / "add-10-15.json").read_bytes()
    (folder / "0.json").write_bytes(run)
    assert cudatap.run("check", name).exit_code == 0
    for file, content in [("1.json.gz", gzip.compress(run[:200])),
                          ("2.json.xz", lzma.compress(run))]:
        (folder / file).write_bytes(content)
        result = cudatap.run("check", name)
        assert result.exit_code == 2 and file in result.stderr
        (folder / file).unlink()


@pytest.mark.parametrize("words", [
    "export a.json --perfetto out.gz", "report a.json -o out.zst", "check a.json --sarif out.gz",
    "diff a.json a.json --html out.gz", "dump a.json --symbol x -o out.gz",
    "probe --at all -o out.gz true"])
def test_no_output_is_named_as_if_compressed(cudatap, words):
    (cudatap.directory / "a.json").write_bytes(ADD)
    result = cudatap.run(*words.split())
    assert result.exit_code == (125 if words.startswith("probe") else 2)
    assert "does not compress it. Name it out," in result.stderr
    assert not list(cudatap.directory.glob("out*"))


@pytest.mark.parametrize("ending", ["", "\n"])
def test_printed_rules_can_be_appended_to_the_ignore_file(cudatap, ending):
    (cudatap.directory / "a.json").write_bytes(ADD)
    rules = cudatap.directory / "ci.ignore"
    rules.write_text("grid" + ending)
    words = ("diff", "a.json", OTHER_ADD, "--ignore", rules)
    rules.write_text(rules.read_text() + cudatap.run(*words, "--print-rules").stdout)
    assert rules.read_text().startswith("grid\nargument 1")
    assert cudatap.run(*words).exit_code == 0
