"""The report page in a headless Chromium, as a user works it."""

import re
import struct

import pytest

import browser
import disassembler
import harness
import pages
from pages import A, B, RECORDINGS, report, words

pytestmark = [
    pytest.mark.skipif(not browser.find(), reason="needs Chromium: run scripts/setup.sh tests"),
    pytest.mark.skipif(bool(harness.SANITIZE), reason="a sanitizer does not reach the browser")]

CHOSEN = "#table-rows [aria-selected=true] > :first-child"
NUMBERS = "#table-rows .table-row > :first-child"
# The text of each row of a sheet, with spaces between its cells.
ROW_TEXT = "[...node.childNodes].map((cell) => cell.textContent).join(' ')"


@pytest.fixture(scope="module")
def started():
    with browser.Browser() as chromium:
        yield chromium


@pytest.fixture
def tab(started):
    yield started
    assert started.problems == []
    assert [url for url in started.requests if not url.startswith("file:")] == []
    assert len(started.requests) <= 1
    assert started.each("#status:not([hidden])") == []


def sheet_lines(tab, place="#panes"):
    return words("\n".join(tab.each(f"{place} .sheet :is(tr, .line, .row)", ROW_TEXT)))


def printed(cudatap, *command, **keywords):
    return words(cudatap.run(*command, **keywords).stdout)


def colours_in(tab, canvas):
    """How many there are, so 1 for an empty canvas."""
    return tab.each(canvas, "new Set(new Uint32Array(node.getContext('2d').getImageData("
                            "0, 0, node.width, node.height).data.buffer)).size")[0]


def test_a_launch_reads_as_on_the_terminal(cudatap, tab):
    environment = disassembler.environment()
    recorded = cudatap.record("scenarios", "scale", 42)
    tab.open(report(cudatap, recorded, env=environment))
    values = sheet_lines(tab)
    tab.press("2")
    assert sheet_lines(tab) + values == printed(cudatap, "show", recorded, "--launch", 0)[1:]
    for key, verb in (("3", "bank"), ("4", "sass")):
        tab.press(key)
        assert sheet_lines(tab) == printed(cudatap, verb, recorded, env=environment)[1:]
    assert any(re.search(r"// scale.* = .*\b42\b", line) for line in sheet_lines(tab))


def test_values_that_javascript_cannot_hold_stay_exact_in_the_plot(cudatap, tab):
    tab.open(report(cudatap, pages.odd_run(cudatap.directory / "odd.json")))
    tab.press("5")
    for argument, texts in enumerate(zip(*pages.ODD_VALUES)):
        tab.fill("#series", f"arguments argument {argument}")
        for key, text in zip(("Home", "j", "j"), texts):
            tab.press(key)
            assert tab.text("#plot-values").split(" = ")[1].split()[0] == text
        assert colours_in(tab, "#plot") > 3
    tab.click("#plot", x=0.01)
    assert tab.text(CHOSEN) == "0"


def test_keys_alone_reach_everything(cudatap, tab):
    tab.open(report(cudatap, A))
    tab.press("ArrowDown", "j", "j", "k")
    assert (tab.text(CHOSEN), tab.text("#panes h2 .faint")) == ("2", "launch 2 of 7")
    tab.press("/", *"chess", "Enter")
    assert (tab.each(NUMBERS), tab.text(CHOSEN), tab.text("#count")) == (["0"], "0", "1 of 7")
    tab.press("Tab", "ArrowRight")
    assert tab.text("#tabs [aria-selected=true]:focus") == "Call"
    tab.press("?")
    assert tab.each("dialog", "node.open") == [True]
    tab.press("Escape")
    assert tab.each("dialog", "node.open") == [False]


def test_the_theme_follows_the_system_and_a_key(cudatap, tab):
    def brightness():
        colour, = tab.each("body", "getComputedStyle(node).backgroundColor")
        return int(re.search(r"\d+", colour).group())

    tab.open(report(cudatap, A), theme="dark")
    dark, picture = brightness(), tab.each("#timeline", "node.toDataURL()")
    tab.press("t")
    assert dark < 40 < 220 < brightness()
    assert tab.each("#timeline", "node.toDataURL()") != picture


def test_the_timeline_says_what_its_axis_is_and_a_click_chooses(cudatap, tab):
    tab.open(report(cudatap, RECORDINGS / "blur-timing-verify.json", name="timed.html"))
    assert tab.each("#axis option:checked") == ["GPU time"]
    tab.open(report(cudatap, A), "#launch=3")
    assert tab.each("#axis option") == ["launch order", "time of the call"]
    assert ("record with --timing" in tab.text("#axis-note"), tab.text(CHOSEN)) == (True, "3")
    tab.click("#timeline", x=0.97, y=0.65)
    assert tab.text(CHOSEN) == "6"


def test_a_finding_leads_to_its_launch(cudatap, tab):
    pages.unpack_faults(cudatap.directory)
    tab.open(report(cudatap, "steps.json", "--no-sass", "--launch", 0))
    checked = printed(cudatap, "check", "steps.json")
    tab.click("#verdict")
    assert sheet_lines(tab, "#result")[:4] == checked[:4]
    tab.click("#result .card > button")
    assert f"launch {tab.text(CHOSEN)} of" in checked[1] and tab.text(CHOSEN) != "0"
    assert checked[2] in tab.text("#notice")


def test_two_runs_open_side_by_side_at_their_first_difference(cudatap, tab):
    result = cudatap.diff(A, B, "--html", "diff.html")
    tab.open(cudatap.directory / "diff.html")
    assert [tab.text("#verdict"), *sheet_lines(tab, "#notice")] == words(result.stdout)[:2]
    assert tab.each("#panes h2 .faint") == ["launch 1 of 7"] * 2
    assert [row.split("{")[1] for row in tab.each("#panes .unlike")] == [
        "1, 4, 6, 4, 1}", "1, 4, 8, 4, 1}"]
    tab.press("n", "5")
    assert words(tab.text("#plot-values")) == ["\u25cf A, launch 2 weights[2] = 6",
                                               "\u25cf B, launch 2 weights[2] = 8"]


def test_side_by_side_no_value_lies_outside_its_pane(cudatap, tab):
    cudatap.diff(*[RECORDINGS / "graph.json"] * 2, "--html", "diff.html")
    tab.open(cudatap.directory / "diff.html")
    assert set(tab.each("#panes .sheet", "node.scrollWidth - node.clientWidth")) == {0}


def test_names_stay_text_and_the_policy_lets_nothing_else_in(cudatap, tab):
    run = pages.with_hostile_names(A, cudatap.directory / "<i>.json")
    cudatap.diff(run, B, "--html", "diff.html")
    for path in (cudatap.directory / "diff.html", report(cudatap, run)):
        tab.open(path)
        for key in "52341":
            tab.press("j", key)
            text, = tab.each("main")
            assert pages.MARKUP in text and set(pages.CONTROLS) & set(text) <= set("[2J\n")
        assert (tab.each("img, i"), tab.problems) == ([], [])
        assert "<i>.json" in tab.evaluate("document.title")

    # The page's own data stands for any address.
    assert tab.evaluate("fetch('data:,').then(() => 'allowed', () => 'refused')") == "refused"
    assert "TrustedHTML" in tab.evaluate(
        "try { document.body.innerHTML = '<b>' } catch (error) { error.message }")
    tab.open(path, "?again")


def test_a_run_with_no_launch_and_a_page_with_no_run_have_their_verdict(cudatap, tab):
    tab.open(report(cudatap, pages.write_run(cudatap.directory / "empty.json", [], [])))
    assert "has no launches" in tab.text("#result")
    cudatap.diff(A, "absent.json", "--html", "diff.html")
    tab.open(cudatap.directory / "diff.html")
    assert "cannot read absent.json" in tab.text("#result")


def test_a_damaged_page_says_so(cudatap, tab):
    path = report(cudatap, A)
    path.write_text(re.sub(r'(data-first="0">.{100}).{8}', r"\1AAAAAAAA", path.read_text()))
    tab.open(path)
    assert tab.text("body").split("\n")[-1].startswith("This page cannot be shown")
    tab.open(report(cudatap, A))


def test_a_hundred_thousand_launches_make_few_elements_and_are_all_found(cudatap, tab):
    run = pages.write_run(
        cudatap.directory / "long.json", [("_Z4eveni", [4]), ("_Z3oddi", [4])],
        ({"kernel": n % 2, "stream": n % 2, "params": struct.pack("<i", -(n // 100)).hex()}
         for n in range(100_000)))
    path = report(cudatap, run)
    assert path.stat().st_size < 5_000_000
    tab.open(path)
    tab.press("End")
    assert "0 +0x0 int -999" in sheet_lines(tab)
    tab.evaluate("void (document.getElementById('table').scrollTop = 24 * 50000)")
    tab.settle()
    assert "50000" in tab.each(NUMBERS) and len(tab.each("body *:not(script)", "0")) < 1000
    for step in (-100, 300):
        tab.evaluate(f"void (document.getElementById('table').scrollTop += {step})")
        tab.settle()
        numbers = [int(number) for number in tab.each(NUMBERS)]
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
    tab.click("#table", y=0.5)
    assert 50_010 < int(tab.text(CHOSEN)) < 50_030
    for query, count in [("odd", "50,000"), ("stream:1 even", "0"), ("even -77", "550"),
                         ("launch:777", "1")]:
        tab.fill("#search", query)
        assert tab.text("#count") == f"{count} of 100,000"
    assert tab.each(NUMBERS) == ["777"]
