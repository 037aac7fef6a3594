"""Runs clang-tidy on C and C++ sources, and prints what it finds in each.

usage: python3 scripts/tidy.py BUILD SOURCE...

Most of clang-tidy's time goes into the standard headers, again for every file. So the files of a
folder that are compiled alike are first checked as one text. They are joined and not included,
since some checks look at the main file only. Unless that text is clean, each file is checked by
itself, and only those findings count. Folders of cmd/ and of interposer/ are first tried several at
once, as plan_units.py sorts them.
"""

import collections
import concurrent.futures
import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import plan_units

# The compile commands are GCC's, with options that Clang may not know. A Clang that is newer than
# libstdc++ also finds deprecated calls inside it.
COMMAND = [shutil.which("clang-tidy-22") or "clang-tidy", "--quiet",
           "--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-deprecated-declarations",
           "--extra-arg=-Wno-ignored-optimization-argument"]

# A check finds more in these once it can see into another folder's functions.
LONERS = {"lowering"}

USING_DECLARATION = re.compile(r"^\s*using\s+(?!namespace\b)[\w:]*::([^=;]*);", re.MULTILINE)
NOT_CODE = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'|^#include.*""",
                      re.MULTILINE)


def tidy(build: Path, source: Path, *options: str) -> str:
    """The findings, or "" if there are none."""
    result = subprocess.run([*COMMAND, "-p", build, *options, source], stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, errors="replace")
    if result.returncode == 0:
        return ""
    # Clang counts the warnings that it hid in system headers.
    findings = re.sub(r"^\d+ warnings? generated.*\n", "", result.stdout, flags=re.MULTILINE)
    return findings or f"{source}: clang-tidy ended with status {result.returncode}\n"


def tidy_joined(build: Path, sources: list[Path], *options: str) -> str:
    """Lays the joined text over the first source, so that it has that one's flags and settings."""
    with tempfile.TemporaryDirectory() as scratch:
        joined = Path(scratch, "joined")
        joined.write_bytes(b"\n".join(source.read_bytes() for source in sources))
        entry = {"type": "file", "name": str(sources[0]), "external-contents": str(joined)}
        overlay = Path(scratch, "overlay.json")
        overlay.write_text(json.dumps({"version": 0, "use-external-names": False,
                                       "roots": [entry]}))
        return tidy(build, sources[0], f"--vfsoverlay={overlay}", *options)


def may_have_unused_using(source: Path) -> bool:
    """False if each name that it brings in also stands by itself in the code."""
    code = NOT_CODE.sub("", source.read_text())
    rest = USING_DECLARATION.sub("", code)
    return not all(re.search(rf"(?<![\w.])(?<!::)(?<!->){re.escape(name)}\b", rest)
                   for name in USING_DECLARATION.findall(code))


def unused_usings(build: Path, sources: list[Path]) -> str:
    """In a joined text, a later file's use of a name hides that an earlier one has none."""
    return "".join(tidy(build, source, "--checks=-*,misc-unused-using-decls")
                   for source in sources[:-1] if may_have_unused_using(source))


def headers_and_macros(build: Path, sources: list[Path]) -> list[str]:
    """Options that give one source those of all the others."""
    words = [word for source in sources for word in compile_flags(build)[source]]
    needed = [word for word in words if word.startswith(("-I", "-D"))]
    needed += ["-isystem" + path for word, path in zip(words, words[1:]) if word == "-isystem"]
    return [f"--extra-arg={word}" for word in dict.fromkeys(needed)]


def check(build: Path, batch: list[list[Path]]) -> str:
    """Checks groups of sources as one text. Unless it is clean, its parts' findings count."""
    sources = [source for group in batch for source in group]
    if len(sources) == 1:
        return tidy(build, sources[0])

    together = tidy_joined(build, sources,
                           *headers_and_macros(build, [group[0] for group in batch[1:]]))
    if not together:
        return unused_usings(build, sources)

    if len(batch) > 1:
        parts, how = batch, "and the next were checked folder by folder"
    else:
        parts, how = [[source] for source in sources], "was checked file by file"
    findings = "".join(check(build, [part]) for part in parts)
    if not findings:
        print(f"Note: {sources[0].parent} {how}, which is slower. As one text:",
              *re.findall(r"error: .*", together)[:5], sep="\n  ", flush=True)
    return findings


@functools.cache
def compile_flags(build: Path) -> dict[Path, list[str]]:
    """Each source's commands, less the names of the source and its object."""
    flags: dict[Path, list[str]] = collections.defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"])] += words[:words.index("-o")]
    return flags


def groups(build: Path, sources: list[Path]) -> list[list[Path]]:
    flags = compile_flags(build)
    # The build may know the repository by a path with a symbolic link in it.
    as_built = {source.resolve(): source for source in flags}
    alike = collections.defaultdict(list)
    for source in sorted(as_built.get(source.resolve(), source) for source in sources):
        alike[(source.parent, *flags[source]) if source in flags else (source,)].append(source)
    return list(alike.values())


def batches(build: Path, sources: list[Path]) -> list[list[list[Path]]]:
    """The largest first, so that no core is left with a long one at the end."""
    by_folder = collections.defaultdict(list)
    for group in groups(build, sources):
        by_folder[group[0].parent].append(group)
    found = []
    for top in (Path("cmd").resolve(), Path("interposer").resolve()):
        sociable = [folder for folder, alike in by_folder.items() if len(alike) == 1
                    and top in folder.resolve().parents and folder.name not in LONERS]
        found += [[by_folder.pop(folder)[0] for folder in unit.folders]
                  for unit in plan_units.plan(sociable)]
    found += [[group] for alike in by_folder.values() for group in alike]
    return sorted(found, key=lambda batch: -sum(path.stat().st_size
                                                for group in batch for path in group))


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(f"usage: python3 {sys.argv[0]} BUILD SOURCE...")
    build, *sources = (Path(argument).absolute() for argument in sys.argv[1:])
    failed = False
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(functools.partial(check, build), batches(build, sources)):
            print(findings, end="", flush=True)
            failed = failed or bool(findings)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
