"""Sorts folders into compilation units, and prints a line for each: its folders' places, from 0.

usage: python3 scripts/plan_units.py FOLDER...   (in the folder that includes start from)

In a unit, a file sees what the files before it declare. If it uses one of those names for something
else, the compiler may take the wrong overload without a word. So its folder goes into another unit.
Declarations are found by their layout: clang-format starts them in the first column.
"""

import collections
import ctypes
import dataclasses
import functools
import re
import sys
from pathlib import Path
from typing import NamedTuple

# Of sources. Larger units save little more, and take GCC over 2 GB.
MOST_BYTES = 520_000

NOT_CODE = re.compile(r"""//.*|/\*[\s\S]*?\*/|R"(\w*)\([\s\S]*?\)\1"|"(?:\\.|[^"\\\n])*"|"""
                      r"""'(?:\\.|[^'\\])'|^#.*""", re.MULTILINE)
INCLUDE = re.compile(r'^#include "(.*)"', re.MULTILINE)
# In a source, these can change any later file, or come too late for a header.
FAR_REACHING = re.compile(r"^(#define|#undef|#pragma|using namespace (?!std::\w*literals))",
                          re.MULTILINE)
NAMESPACE = re.compile(r"^namespace ?([\w:]*) \{$|^\} +// namespace.*", re.MULTILINE)
DECLARATION = re.compile(r"""^(?=[\w\[])(?!static_assert|extern)
    (?:template\ <.*>\s)?(?:\[\[.*?\]\]\ )?(?:
      (?:struct|class|union|enum\ class|enum)\ (?:alignas\(.*?\)\ )?(?P<type>\w+)[ ;]
    | using\ (?:[\w:]*::)?(?P<alias>\w+)(?:\ =[^;]*)?;
    | (?:[^=(){};<]|<[^;{}]*?>)*?(?<![\w:])(?:(?P<function>\w+)\(|(?P<variable>\w+)(?:\ =|[{\[;]))
    )""", re.MULTILINE | re.VERBOSE)
# A word in lower case is taken for a local variable, unless it is called or is a last argument.
USE = re.compile(r"(?<![\w.])(?<!->)(?<!::)(k?[A-Z]\w*|\w+(?=[(<]|\)))")
LOCAL_VARIABLE = re.compile(r"[\w>&*] ([a-z_]+)(?: [=:]|[;,({)])")
LIBC = ctypes.CDLL(None)

Scope = tuple[str, ...]


class Declaration(NamedTuple):
    scope: Scope
    name: str
    # Equal for two that mean the same.
    identity: str


@dataclasses.dataclass(eq=False)
class File:
    includes: list[Path]
    declared: set[Declaration] = dataclasses.field(default_factory=set)
    used: set[tuple[Scope, str]] = dataclasses.field(default_factory=set)
    variables: set[str] = dataclasses.field(default_factory=set)
    local_variables: set[str] = dataclasses.field(default_factory=set)


@functools.cache
def scan(path: Path) -> File:
    text = path.read_text()
    file = File([found.resolve() for name in INCLUDE.findall(text)
                 for found in (Path(name), path.parent / name) if found.is_file()])
    in_headers = {declaration.name for header in file.includes if path.suffix == ".cpp"
                  for declaration in scan(header).declared}
    opened: list[str] = []
    pieces = NAMESPACE.split(text)
    for piece, opens in zip(pieces[::2], [*pieces[1::2], None]):
        scope = tuple(part for name in opened for part in name.split("::") if part)
        code = NOT_CODE.sub("", piece)
        file.used |= {(scope, name) for name in USE.findall(code)}
        file.local_variables.update(LOCAL_VARIABLE.findall(code))
        for match in DECLARATION.finditer(code):
            kind = match.lastgroup or ""
            is_local = "" in opened or re.search(r"\bstatic ", match[0])
            is_forward = kind == "type" and match[0].endswith(";")
            if not is_local and (is_forward or kind == "function" and match[kind] in in_headers):
                continue
            if kind == "variable" and path.suffix == ".cpp":
                file.variables.add(match[kind])
            identity = match[0] if kind == "alias" else str(path)
            file.declared.add(Declaration(scope, match[kind], identity))
        opened = opened[:-1] if opens is None else [*opened, opens]
    return file


def with_headers(sources: list[Path]) -> set[File]:
    files: set[File] = set()
    waiting = list(sources)
    while waiting:
        file = scan(waiting.pop())
        if file not in files:
            files.add(file)
            waiting += file.includes
    return files


def by_name(declarations: set[Declaration]) -> dict[str, list[Scope]]:
    scopes = collections.defaultdict(list)
    for declaration in declarations:
        scopes[declaration.name].append(declaration.scope)
    return scopes


def depth_found(name: str, scope: Scope, scopes: dict[str, list[Scope]]) -> int:
    """Of the innermost namespace around `scope` that has the name, or -1."""
    return max((len(outer) for outer in scopes.get(name, ()) if scope[:len(outer)] == outer),
               default=-1)


def clashes(earlier: set[File], files: set[File]) -> set[str]:
    """The names that may mean something else in `files` if they follow `earlier`."""
    own = {declaration for file in files for declaration in file.declared}
    foreign = by_name({declaration for file in earlier for declaration in file.declared} - own)
    own_scopes = by_name(own)
    # Any other name is a member's or a local one, which no namespace can hide.
    at_risk = {name for name in foreign if name in own_scopes or hasattr(LIBC, name)}
    rebound = {name for file in files - earlier for scope, name in file.used if name in at_risk and
               depth_found(name, scope, foreign) >= max(0, depth_found(name, scope, own_scopes))}
    # These would only fail on -Wshadow.
    variables = {name for file in earlier for name in file.variables}
    return rebound.union(*(variables & file.local_variables for file in files - earlier))


@dataclasses.dataclass
class Unit:
    folders: list[Path]
    files: set[File]
    size: int
    # What kept its first folder out of the earlier units.
    clashed: set[str]


def sources_of(folder: Path) -> list[Path]:
    return sorted(folder.resolve().glob("*.cpp"))


def is_far_reaching(folder: Path) -> bool:
    return any(FAR_REACHING.search(source.read_text()) for source in sources_of(folder))


def outermost(folder: Path) -> int:
    return min((len(declaration.scope) for source in sources_of(folder)
                for declaration in scan(source).declared), default=sys.maxsize)


def plan(folders: list[Path]) -> list[Unit]:
    """Neighbours in the list have the most headers in common, so they stay together. But folders
    that declare in an outer namespace go last, where few others see that."""
    units: list[Unit] = []
    for folder in sorted(folders, key=lambda folder: -min(2, outermost(folder))):
        sources = sources_of(folder)
        if is_far_reaching(folder):
            continue
        files = with_headers(sources)
        size = sum(source.stat().st_size for source in sources)
        clashed: set[str] = set()
        for unit in units:
            if unit.size + size <= MOST_BYTES:
                names = clashes(unit.files, files)
                if not names:
                    unit.folders.append(folder)
                    unit.files |= files
                    unit.size += size
                    break
                clashed |= names
        else:
            units.append(Unit([folder], files, size, clashed))
    return units


def note(folder: Path, reason: str) -> None:
    print(f"Note: {folder} is compiled by itself, which is slower: {reason}", file=sys.stderr)


def main() -> None:
    folders = [Path(argument) for argument in sys.argv[1:]]
    for folder in filter(is_far_reaching, folders):
        note(folder, "a source has a macro, a pragma or a using-directive")
    for unit in plan(folders):
        if len(unit.folders) > 1:
            print(*(folders.index(folder) for folder in unit.folders))
        elif unit.clashed:
            note(unit.folders[0], "other folders also have " + ", ".join(sorted(unit.clashed)))


if __name__ == "__main__":
    main()
