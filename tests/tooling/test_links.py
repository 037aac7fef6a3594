"""Each link of the README and the docs leads to a file, and to a heading or an anchor in it."""

from harness import ROOT
from links import broken_links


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
