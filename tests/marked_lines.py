"""Finds the lines that a test's program has marked with a comment."""

from pathlib import Path


def line_of(source, mark):
    """The number of the one line that ends with `// MARK` or `# MARK`."""
    number, = [number for number, line in enumerate(Path(source).read_text().splitlines(), 1)
               if line.endswith((f"// {mark}", f"# {mark}"))]
    return number


def place_of(source, mark):
    """The same, as `called from` spells it."""
    return f"{Path(source).name}:{line_of(source, mark)}"
