"""Whatever a program calls its kernels, variables, ranges and files, it stays text in outputs."""

import json
import re
import shutil
import unicodedata
from xml.etree import ElementTree

import pytest

import harness
import pages
from pages import A, B, CONTROLS, HOSTILE, MARKUP, RECORDINGS

ON_THE_TERMINAL = MARKUP + r"\x1b[2J\x07\x0d"


def assert_inert(text):
    """The harness reads a carriage return as a line break, which would follow the bell."""
    assert not {letter for letter in text.replace("\n", "")
                if unicodedata.category(letter) in ("Cc", "Cf", "Zl")}, text
    assert "\\x07\n" not in text


@pytest.fixture(scope="module")
def hostile(module_cudatap):
    folder = module_cudatap.directory
    pages.unpack_faults(folder)
    ranges = module_cudatap.record("call_sites", "nested_ranges", options=["--stacks"],
                                   env={"RANK": "0"})
    for name, source in [("blur", A), ("other", B), ("nan", RECORDINGS / "nan-padding.json"),
                         ("graph", RECORDINGS / "graph.json"), ("ranges", ranges.path),
                         ("rays", folder / "rays.json")]:
        pages.with_hostile_names(source, folder / f"{name}.json")
    return module_cudatap


def test_no_command_lets_a_control_character_through(hostile):
    # One test, so that a sanitizer takes them all.
    for command in [
            ["show", "blur.json"], ["show", "blur.json", "--launch", 1],
            ["show", "ranges.json", "--launch", 3], ["show", "ranges.json", "--json"],
            ["show", "graph.json"], ["show", "blur.json", "--launch", 1, "--kernel", "none"],
            ["diff", "blur.json", "other.json"], ["diff", "blur.json", B, "--json"],
            ["diff", "blur.json", "other.json", "--print-rules"],
            ["diff", "graph.json", "graph.json"],
            ["check", "nan.json"], ["check", "rays.json"], ["check", "nan.json", "--json"],
            ["bank", "blur.json", "--launch", 1], ["bank", "blur.json", "--launch", 1, "--json"],
            ["bank", "blur.json", "--launch", 1, "c[0x3][0x8]"],
            ["bank", "blur.json", "--kernel", "."], ["sass", "rays.json", "--launch", 0],
            ["dump", "rays.json", "--launch", 0, "--arg", 0],
            ["dump", "rays.json", "--launch", 0, "--arg", 0, "--json", "--count", 1],
            ["dump", "rays.json", "--launch", 0, "--arg", "none"],
            ["report", "graph.json"], ["export", "ranges.json", "--perfetto", "-"]]:
        result = hostile.run(*command)
        assert "onerror" in result.stdout + result.stderr, (command, result)
        assert_inert(result.stdout + result.stderr)


def test_nor_of_a_path_or_an_argument(cudatap):
    name = "x" + CONTROLS
    shutil.copy(A, cudatap.directory / name)
    program = harness.PROGRAMS / "scenarios"
    for command in [["show", name + "?"], ["show", A, name], [name], ["collect", name],
                    ["diff", name, B], ["replay", name], ["run", "--", "./" + name],
                    ["run", "-o", name + ".json", program, "add", 1, 2],
                    ["probe", "-o", name + "/", "--kernel", ".", "--at", "entry", program],
                    ["report", A, "-o", name + "/"], ["report", name, "-o", name]]:
        result = cudatap.run(*command)
        assert "[2J" in result.stdout + result.stderr, (command, result)
        assert_inert(result.stdout + result.stderr)


@pytest.mark.parametrize("command", [["check", "nan.json"], ["diff", "graph.json", B]])
def test_junit_and_markdown_keep_their_structure(hostile, command):
    hostile.run(*command, "--junit", "out.xml", "--markdown", "out.md")
    xml = (hostile.directory / "out.xml").read_text("utf-8")
    markdown = (hostile.directory / "out.md").read_text("utf-8")
    assert_inert(xml + markdown)
    root = ElementTree.fromstring(xml)
    assert {node.tag for node in root.iter()} <= {"testsuites", "testsuite", "testcase", "failure",
                                                  "system-out"}
    assert ON_THE_TERMINAL in "".join(root.itertext())
    # All but the heading is in one block, which only its own fence can end.
    fence, block = re.fullmatch(r"### [a-z: ]+\n\n(`{3,})text\n(.*)\n\1\n", markdown,
                                re.DOTALL).groups()
    assert fence not in block and ON_THE_TERMINAL in block


def test_json_keeps_the_name_itself(hostile):
    kernel = hostile.show_json("blur.json")[0]["mangled"]
    assert kernel.endswith(HOSTILE.replace("NOT_UTF8", "\ufffd\ufffd"))
    hostile.run("check", "nan.json", "--sarif", "out.sarif")
    log = json.loads((hostile.directory / "out.sarif").read_text("ascii"))
    message = log["runs"][0]["results"][0]["message"]["text"]
    assert "onerror" in message
    assert_inert(message)


def test_a_page_has_none_of_it_in_its_markup(hostile):
    page = pages.Page(pages.report(hostile, "ranges.json"))
    data = json.dumps(page.pieces, ensure_ascii=False)
    assert "onerror" not in page.html and "onerror" in data
    assert_inert(data)
    assert not re.search(r"\\u00[01]|(?<!\\)\\[nr]", data)
