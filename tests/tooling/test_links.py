"""Each link of the README and the docs leads to a file, and to a heading or an anchor in it."""

import re

from harness import ROOT


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """Those of headings are spelled as GitHub spells them."""
    text = prose_of(page)
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {*(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings),
            *re.findall(r'<a id="([^"]+)">', text)}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    return broken


def test_a_missing_file_or_anchor_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `--set` option\n```\n# code\n```\n"
                    "[1](#the---set-option) [2](a.md) [3](b.md) [4](a.md#code)\n")
    assert broken_links(page) == ["b.md", "a.md#code"]


def test_no_link_is_broken():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    assert [(page.name, link) for page in pages for link in broken_links(page)] == []


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
