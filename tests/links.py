"""The links of a Markdown page."""

import re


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
