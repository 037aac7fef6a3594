"""What an ELF file asks of the dynamic loader, as readelf tells it."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# Those of glibc and its unwinder, which every system has and no package may bring.
SYSTEM_LIBRARIES = frozenset({"ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libdl.so.2",
                              "librt.so.1", "libpthread.so.0", "libutil.so.1", "libgcc_s.so.1"})


@dataclass
class DynamicSection:
    libraries: list[str]
    search_path: list[str]
    # The versions of symbols that it needs, by library.
    versions: dict[str, list[str]]


def read(file: Path) -> DynamicSection:
    text = subprocess.run(["env", "LC_ALL=C", "readelf", "--wide", "--dynamic", "--version-info",
                           file], check=True, capture_output=True, text=True).stdout
    paths = re.findall(r"\(R(?:UN)?PATH\).*?\[(.*)\]", text)
    needs = text.partition("Version needs section")[2].partition("\n\n")[0]
    return DynamicSection(
        libraries=re.findall(r"\(NEEDED\).*\[(.*)\]", text),
        search_path=[folder for path in paths for folder in path.split(":")],
        versions={part.split()[0]: re.findall(r"Name: (\S+)", part)
                  for part in needs.split("File: ")[1:]})
