"""Copies the libraries that BUILD/bin/cudatap needs from a conda environment into BUILD, with the
licences of those and of what is linked in.

usage: bundle_libraries.py ENVIRONMENT BUILD
"""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import dynamic_section

# Packages of archives and headers, which leave no trace in a binary's list of libraries.
LINKED_IN = ("cli11", "libstdcxx-devel_linux-64", "lz4-c-static", "nlohmann_json", "xxhash",
             "zstd-static")
GNU_LICENCES = Path("/usr/share/common-licenses")
LIBIBERTY_COPYRIGHT = Path("/usr/share/doc/libiberty-dev/copyright")

INTRODUCTION = """\
Code of others in this package. Each has a folder here with its licence. All but libiberty are
conda-forge's builds. For those under the GPL or LGPL, recipe/ names the source and its patches.

The files in lib/cudatap/bundled are shared libraries, and may be replaced with other builds.
Of libiberty, only cp-demangle.c is linked in. It is under GPL-2.0-or-later, with the Free Software
Foundation's permission to link it into other programs without restriction.

"""


@dataclass
class Package:
    name: str
    version: str
    licence: str
    files: set[str]
    # Conda keeps the licence and the recipe in its cache, not in the environment.
    info: Path


def packages_in(environment: Path) -> dict[str, Package]:
    records = [json.loads(file.read_text()) for file in environment.glob("conda-meta/*.json")]
    return {record["name"]: Package(
        record["name"], record["version"], record.get("license", ""), set(record["files"]),
        Path(record["extracted_package_dir"]) / "info") for record in records}


def copy_libraries(program: Path, environment: Path, folder: Path) -> list[str]:
    """Returns their names."""
    copied: list[str] = []
    waiting = [program]
    while waiting:
        for name in dynamic_section.read(waiting.pop()).libraries:
            if name in dynamic_section.SYSTEM_LIBRARIES or name in copied:
                continue
            source = environment / "lib" / name
            if not source.exists():
                sys.exit(f"cudatap needs {name}, which {environment} lacks: add its package to "
                         "scripts/portable-tools.sh")
            subprocess.run(["strip", "--strip-unneeded", "-o", folder / name, source], check=True)
            copied.append(name)
            waiting.append(source)
    return copied


def copy_licence(package: Package, environment: Path, folder: Path) -> None:
    if "GCC-exception" in package.licence:
        source = environment / "share/licenses/libstdc++"
    else:
        source = package.info / "licenses"
    if not source.is_dir():
        sys.exit(f"The licence of {package.name} is not in {source}: remove {environment}, and "
                 "run scripts/package.sh again")
    shutil.copytree(source, folder)
    if "GPL-3" in package.licence:
        # The LGPL and GCC's exception are both additions to it.
        shutil.copy(GNU_LICENCES / "GPL-3", folder)
        shutil.copytree(package.info / "recipe", folder / "recipe")


def main(environment: Path, build: Path) -> None:
    bundled, licences = build / "lib/cudatap/bundled", build / "share/doc/cudatap/licenses"
    for folder in (bundled, licences):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    libraries = copy_libraries(build / "bin/cudatap", environment, bundled)

    packages = packages_in(environment)
    uses = {name: "linked in" for name in LINKED_IN}
    for package in packages.values():
        if own := [name for name in libraries if f"lib/{name}" in package.files]:
            uses[package.name] = ", ".join(own)
    index = INTRODUCTION
    for name, use in sorted(uses.items()):
        copy_licence(packages[name], environment, licences / name)
        index += f"{name} {packages[name].version}: {packages[name].licence} ({use})\n"

    (licences / "libiberty").mkdir()
    for file in (LIBIBERTY_COPYRIGHT, GNU_LICENCES / "GPL-2"):
        shutil.copy(file, licences / "libiberty")
    (licences / "README").write_text(index + "libiberty, from libiberty-dev (linked in)\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
