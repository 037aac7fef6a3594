"""Names lines of the probes' test programs by the comments on them."""

import harness
import marked_lines
import probing


def source_lines(source):
    path = harness.ROOT / probing.SOURCES / source
    return dict(enumerate(path.read_text().splitlines(), 1))


def line_of(source, comment):
    return marked_lines.line_of(harness.ROOT / probing.SOURCES / source, comment)


def at(source, comment):
    return ["--at", f"{source}:{line_of(source, comment)}"]
