"""What `report` and `diff --html` put into a page is what the other commands print."""

import json
import random
import shutil
import struct

import pytest

import disassembler
import harness
import pages
from pages import A, B, RECORDINGS, Page, report, words


def printed(cudatap, *command, **keywords):
    return words(cudatap.run(*command, **keywords).stdout)


def diff_page(cudatap, *arguments, exit_code=1):
    result = cudatap.run("diff", *arguments, "--html", "diff.html")
    assert result.exit_code == exit_code, result.stderr
    return Page(cudatap.directory / "diff.html"), result


def assert_as_printed(cudatap, run, page, positions=None):
    rows = page.table()
    shown = printed(cudatap, "show", run)
    assert page.lines(page.index["runs"][0]["summary"]) == shown[:-len(rows) - 1]
    assert words("\n".join("  ".join(row) for row in rows)) == shown[-len(rows):]
    for position in positions or range(len(rows)):
        view = page.view(position)
        assert view["show"] == printed(cudatap, "show", run, "--launch", rows[position][0])[1:]
        bank = cudatap.run("bank", run, "--launch", rows[position][0])
        assert view["bank"] == (words(bank.stdout)[1:] or words(bank.stderr.split(": ", 1)[1]))


@pytest.mark.parametrize("name, positions", [
    ("measured-banks", [0, -1]), ("torch-attention", [0, -1]), ("torch-step", [3, -2]),
    ("graph", None), ("graph-workspace", None), ("blur-timing-verify", None)])
def test_each_launch_reads_as_in_show_and_bank(cudatap, name, positions):
    run = RECORDINGS / f"{name}.json"
    assert_as_printed(cudatap, run, Page(report(cudatap, run)), positions)


def test_launches_that_differ_in_one_thing_share_no_view(cudatap):
    run = json.loads(A.read_text())
    launch = [record for record in run["records"] if record["type"] == "launch"][1]
    start = run["records"][:run["records"].index(launch) + 1]
    free = next(record for record in run["records"] if record["type"] == "free")
    changes = [{"grid": [2, 1, 1]}, {"block": [2, 1, 1]}, {"shared": 64}, {"result": 1},
               {"constants": 1}, {"unreadable": [2]}, {"params": "01" * 40}, {}]
    later = [{**launch, "n": n, **change} for n, change in enumerate(changes, 2)]
    run["records"] = [*start, {"type": "constants", "id": 1, "bytes": "00" * 20}, *later[:-1],
                      free, later[-1]]
    run["end"].update(launches=10, launches_seen=10)
    path = cudatap.directory / "run.json"
    path.write_text(json.dumps(run))
    page = Page(report(cudatap, path))
    assert_as_printed(cudatap, path, page)
    assert len({tuple(page.view(position)["bank"]) for position in range(1, 10)}) == 9


def test_series_have_the_text_of_each_launch(cudatap):
    series = Page(report(cudatap, pages.odd_run(cudatap.directory / "odd.json"))).series(0)
    assert [tuple(text.split()[0] for text in launch)
            for launch in zip(*series.values())] == pages.ODD_VALUES
    blur = Page(report(cudatap, A))
    assert blur.series(1)["dx"] == ["1", "0"] * 3
    assert blur.series(1)["to.pixels"] == ["allocation 2 + 0x0", "allocation 1 + 0x0"] * 3
    assert blur.series(1, "constants")["weights[2]"] == ["6"] * 6


def test_a_series_has_gaps_where_a_word_is_cut_otherwise_or_was_not_read(cudatap):
    values = [struct.pack("<2i", 1, 2), struct.pack("<d", 0.1), struct.pack("<2i", 1, 3)]
    launches = [{"params": value.hex()} for value in values]
    run = pages.write_run(cudatap.directory / "run.json", [("plain", [8])],
                          [*launches, {**launches[0], "unreadable": [0]}, launches[0]])
    one = "0x00000001 (as int 1)"
    assert Page(report(cudatap, run)).series(0) == {
        "argument 0+0x0": [one, "", one, "", one],
        "argument 0 (8 bytes)": ["", "0x3fb999999999999a (as double 0.1)", "", "", ""],
        "argument 0+0x4": ["0x00000002 (as int 2)", "", "0x00000003 (as int 3)", "",
                           "0x00000002 (as int 2)"]}


def test_a_series_follows_changes_anywhere_in_a_long_argument(cudatap):
    chance = random.Random(1)
    words_now, launches = [0] * 100, []
    for _ in range(30):
        for index in chance.sample(range(100), 3):
            words_now[index] = chance.randrange(1, 1000)
        launches.append(list(words_now))
    run = pages.write_run(cudatap.directory / "run.json", [("plain", [400])],
                          [{"params": struct.pack("<100i", *each).hex()} for each in launches])
    series = Page(report(cudatap, run)).series(0)
    assert [[int(text.split()[0], 16) for text in launch]
            for launch in zip(*series.values())] == launches


def test_findings_are_those_of_check_and_the_page_opens_at_the_first(cudatap):
    pages.unpack_faults(cudatap.directory)
    page = Page(report(cudatap, "steps.json", "--no-sass"))
    findings = page.index["findings"]
    checked = printed(cudatap, "check", "steps.json")
    assert page.lines(page.index["overview"])[0] == checked[0] == page.index["verdict"][1:]
    lines = page.lines(*(finding["sheet"] for finding in findings))
    assert lines and lines == checked[1:len(lines) + 1]
    first = json.loads(cudatap.run("check", "steps.json", "--json").stdout)["findings"][0]
    assert page.table()[page.index["open"]][0] == str(first["launch"])

    (cudatap.directory / "rules").write_text(f"finding {first['kind']}\n")
    page = Page(report(cudatap, "steps.json", "--no-sass", "--ignore", "rules"))
    assert len(page.index["findings"]) == len(findings) - 1
    assert "suppressed: 1 finding by the ignore file" in page.lines(page.index["overview"])


def test_a_page_tells_why_it_has_no_sass(cudatap):
    recorded = cudatap.record("scenarios", "add", 10, 15)

    def sass_of(*options, **keywords):
        return " ".join(Page(report(cudatap, *options, **keywords)).view(0)["sass"])

    assert sass_of(recorded, "--no-sass").endswith(f"cudatap sass {recorded.path} --launch 0")
    assert "CUDATAP_NVDISASM" in sass_of(recorded, env={"CUDATAP_NVDISASM": "/absent"})
    assert "not a pipe" in sass_of("-", input=recorded.path.read_text())
    assert "is missing. Keep the folder" in sass_of(shutil.copy(recorded.path, cudatap.directory /
                                                                "alone.json"))


def test_a_page_refuses_more_than_a_million_launches(cudatap):
    if harness.SANITIZE:
        pytest.skip("a million launches take too long under a sanitizer")
    nodes, replays = 1000, 1001
    node = {"type": "kernel_node", "id": 0, "kernel": 1, "stream": 0, "thread": 0, "time": 0,
            "grid": [1, 1, 1], "block": [1, 1, 1], "shared": 0, "params": "", "result": 0}
    records = pages.replayed_graph(node, nodes, replays)
    count = nodes * replays + 1
    path = pages.write_run(cudatap.directory / "run.json", [("rare", []), ("common", [])],
                           [{"params": ""}], records)
    run = json.loads(path.read_text())
    run["end"].update(launches=count, launches_seen=count)
    path.write_text(json.dumps(run))

    result = cudatap.run("report", path, "-o", "run.html")
    assert result.exit_code == 2 and "a page holds at most 1,000,000" in result.stderr
    assert not (cudatap.directory / "run.html").exists()
    assert len(Page(report(cudatap, path, "--kernel", "rare")).table()) == 1
    assert cudatap.run("diff", path, path, "--html", "diff.html").exit_code == 0
    text = Page(cudatap.directory / "diff.html").pieces
    assert "the launches are left out, since a page holds at most 1,000,000" in str(text)


def test_past_a_pages_rows_a_launch_names_the_command_for_its_bank(cudatap):
    # Each of the kernels gets a hundredth of the rows. The first one's maps count over 16,000 each.
    launches = [{"params": struct.pack("<i", n).hex(), "constants": 0} for n in range(6)]
    launches += [{"kernel": kernel, "params": ""} for kernel in range(1, 100)] * 7
    path = pages.write_run(cudatap.directory / "run.json", [("_Z1ki", [4])] + [("o", [])] * 99,
                           launches, [{"type": "constants", "id": 0, "bytes": "00" * 65536}])
    run = json.loads(path.read_text())
    first = {record["type"]: record for record in reversed(run["records"])}
    first["module"]["constants"] = [{"name": "c", "offset": 0, "size": 65536, "bank_offset": 0}]
    first["kernel"].update(constants="read", banks={"parameter_base": 528})
    path.write_text(json.dumps(run))

    page = Page(report(cudatap, path, "--no-sass", "--launch", 5))
    assert_as_printed(cudatap, path, page, [3, 5, 6])
    assert page.view(4)["bank"][-1] == f"cudatap bank {path} --launch 4"


def test_an_incomplete_run_says_so(cudatap):
    result = cudatap.run("report", RECORDINGS / "graph.json")
    page = Page(cudatap.directory / "cudatap.html")
    assert (result.exit_code, "is incomplete" in result.stderr) == (0, True)
    assert page.index["verdict"].startswith("5cannot tell: ")


def test_kernel_and_launch_choose(cudatap):
    page = Page(report(cudatap, A, "--kernel", "blur", "--launch", 4))
    assert [row[0] for row in page.table()] == list("123456")
    assert page.table()[page.index["open"]][0] == "4"
    assert "this page has 6 of its 7 launches" in page.lines(page.index["runs"][0]["summary"])


@pytest.mark.parametrize("arguments, message", [
    (["a.json", "-o", "link"], "would overwrite a.json"),
    (["a.json", "--launch", 7], "has no launch 7"),
    (["a.json", "--kernel", "none"], "no launched kernel of a.json matches 'none'"),
    (["absent.json"], "cannot read absent.json"),
    (["a.json", "-o", "/dev/full"], "cannot write /dev/full"),
    (["."], ". is a job of 1 file, and this takes one run. Name one, such as ./a.json")])
def test_trouble_writes_no_page_and_loses_nothing(cudatap, arguments, message):
    run = cudatap.directory / "a.json"
    shutil.copy(A, run)
    (cudatap.directory / "link").symlink_to(run)
    result = cudatap.run("report", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert run.read_text() == A.read_text() and not (cudatap.directory / "cudatap.html").exists()


def test_a_page_is_private_and_can_go_to_a_pipe(cudatap):
    path = report(cudatap, A)
    assert path.stat().st_mode & 0o077 == 0
    assert cudatap.run("report", A, "-o", "-").stdout == path.read_text()


def test_a_diff_has_the_text_and_each_pair_with_its_own_values(cudatap):
    def run_of(name, values):
        return pages.write_run(cudatap.directory / name, [("_Z4stepi", [4]), ("_Z5otheri", [4])], [
            {"kernel": int(value < 0), "params": struct.pack("<i", value).hex()}
            for value in values])

    runs = run_of("a.json", [1, 2, 3, 4]), run_of("b.json", [1, 20, -1, 3, 40])
    page, result = diff_page(cudatap, *runs)
    assert result.stdout == cudatap.diff(*runs).stdout
    assert page.lines(page.index["overview"]) == words(result.stdout)
    assert page.table() == [
        ("0", "0", "step", "agrees", ""), ("1", "1", "step", "differs", "argument 0 2 -> 20"),
        ("-", "2", "other", "only in B", ""), ("2", "3", "step", "agrees", ""),
        ("3", "4", "step", "differs", "argument 0 4 -> 40")]
    assert page.index["open"] == 1
    assert page.view(4, side=1)["show"] == printed(cudatap, "show", runs[1], "--launch", 4)[1:]


def test_a_diff_does_not_call_the_same_what_it_ignored_or_did_not_see(cudatap):
    page, _ = diff_page(cudatap, A, B, "--atol", 2, exit_code=0)
    assert [row[3:] for row in page.table()[:2]] == [
        ("agrees", ""), ("agrees", "but for what was ignored")]

    launches = [{"params": "01000000"}] * 2
    whole = pages.write_run(cudatap.directory / "whole.json", [("k", [4])], launches)
    cut = pages.write_run(cudatap.directory / "cut.json", [("k", [4])], launches[:1],
                          gaps=[{"kind": "max_size", "message": "it was full"}])
    page, _ = diff_page(cudatap, whole, cut, exit_code=2)
    assert [row[3:] for row in page.table()] == [
        ("agrees", "as far as was seen"), ("not compared", "")]


def test_a_diff_has_the_sass_of_the_kernels_that_differ(cudatap):
    runs = [cudatap.record("scenarios", "add", 10, value) for value in (15, 16)]
    cudatap.run("diff", *runs, "--html", "diff.html", env=disassembler.environment())
    assert any("LDC" in line for line in Page(cudatap.directory / "diff.html").view(0, 1)["sass"])
    page, _ = diff_page(cudatap, runs[0], runs[0], exit_code=0)
    assert page.view(0)["sass"][0].startswith("left out since no reported difference is in")
    page, _ = diff_page(cudatap, *runs, "--no-sass")
    assert page.view(0, 1)["sass"][0].startswith("left out by --no-sass")


def test_changed_code_is_told_in_each_row_and_counts_with_strict(cudatap):
    run = json.loads(A.read_text())
    [record for record in run["records"] if record["type"] == "kernel"][1]["code"] = "0" * 31 + "1"
    (cudatap.directory / "c.json").write_text(json.dumps(run))
    page, _ = diff_page(cudatap, A, "c.json", exit_code=0)
    assert [row[3:] for row in page.table()] == [("agrees", "")] + [
        ("agrees", "but for its code")] * 6
    page, _ = diff_page(cudatap, A, "c.json", "--strict")
    assert [row[3:] for row in page.table()[1:]] == [("differs", "its code changed")] * 6
    assert page.index["open"] == 1


@pytest.mark.parametrize("option", ["--junit", "--markdown", "--html"])
def test_a_report_is_not_mixed_into_the_text(cudatap, option):
    refused = cudatap.diff(A, B, option, "-")
    assert (refused.exit_code, refused.stdout) == (2, "") and "needs a file" in refused.stderr


def test_a_baseline_says_that_it_is_one(cudatap):
    program = harness.PROGRAMS / "scenarios"
    assert cudatap.run("baseline", "-o", "good.json", "--runs", 2, program, "add", 1,
                       2).exit_code == 0
    page, _ = diff_page(cudatap, "good.json", "good.json", exit_code=0)
    assert "baseline of 2 runs; the values are the first one's" in page.lines(
        page.index["runs"][0]["summary"])


def test_of_a_job_the_page_has_the_first_ranks_that_differ(cudatap):
    script = 'RANK=10 "$0" add 1 5; RANK=2 "$0" add 1 3; RANK=1 "$0" add 1 2; RANK=0 "$0" add 1 2'
    job = cudatap.record("sh", "-c", script, harness.PROGRAMS / "scenarios")
    page, result = diff_page(cudatap, job)
    assert page.lines(page.index["overview"]) == words(result.stdout)
    assert [run["rank"] for run in page.index["runs"]] == ["0", "2"]
    (a, b, _, _, change), = page.table()
    assert (a, b, change.endswith("2 -> 3")) == ("3", "1", True)


def test_an_unreadable_run_replaces_an_earlier_page(cudatap):
    diff_page(cudatap, A, B)
    page, _ = diff_page(cudatap, A, "absent.json", exit_code=2)
    assert page.index["runs"] == []
    assert page.index["verdict"].startswith("5cannot read absent.json")
