"""Fails unless every binary in an unpacked package can be loaded on a system with glibc 2.28.

usage: check_portable.py FOLDER
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import dynamic_section

# The unwinder is that of GCC 8, which such systems came with.
NEWEST = {"GLIBC": (2, 28), "GCC": (7, 0, 0)}


def is_old_enough(version: str) -> bool:
    match = re.fullmatch(r"([A-Z]+)_([\d.]+)", version)
    return match is not None and (
        tuple(map(int, match[2].split("."))) <= NEWEST.get(match[1], ()))


def flaws_of(binary: Path) -> Iterator[str]:
    section = dynamic_section.read(binary)
    folders = []
    for entry in section.search_path:
        if entry.startswith("$ORIGIN"):
            folders.append(Path(entry.replace("$ORIGIN", str(binary.parent))))
        else:
            yield f"searches '{entry}', which does not move with the package"
    for library in section.libraries:
        if library not in dynamic_section.SYSTEM_LIBRARIES and not any(
                (folder / library).is_file() for folder in folders):
            yield f"needs {library}, which the package lacks"
    for library in sorted(dynamic_section.SYSTEM_LIBRARIES & section.versions.keys()):
        for version in section.versions[library]:
            if not is_old_enough(version):
                yield f"needs {version} of {library}"


def is_elf(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def main(folder: Path) -> None:
    binaries = [file for file in sorted(folder.rglob("*")) if file.is_file() and is_elf(file)]
    flaws = [f"{name} is missing" for name in ("cudatap", "libcudatap.so")
             if not any(binary.name == name for binary in binaries)]
    flaws += [f"{binary.relative_to(folder)} {flaw}"
              for binary in binaries for flaw in flaws_of(binary)]
    if flaws:
        sys.exit("The package would not run with glibc 2.28:\n  " + "\n  ".join(flaws))
    print(f"{len(binaries)} binaries need nothing newer than glibc 2.28")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
