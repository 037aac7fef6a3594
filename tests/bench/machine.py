"""What the benchmarks know of the machine: its hardware, tools, cores and build."""

import os
import platform
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# A bundle has the layout of a build, and the tests in it.
BUILD = Path(os.environ.get("CUDATAP_BUILD")
             or (ROOT / "build" if (ROOT / "build").exists() else ROOT)).resolve()
CUDATAP = BUILD / "bin/cudatap"
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
CPUS = sorted(os.sched_getaffinity(0))


def describe() -> dict[str, str]:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        gpu = subprocess.check_output(query, text=True).strip().replace(", ", ", driver ")
    except (OSError, subprocess.CalledProcessError):
        gpu = "unknown GPU"
    return {
        "gpu": gpu,
        "cpu": f"{cpu.group(1) if cpu else platform.machine()}, {len(CPUS)} cores",
        "system": f"Linux {platform.release()}, {' '.join(platform.libc_ver())}",
    }


def find_cupti() -> str | None:
    folders = [TOOLKIT / "lib64", TOOLKIT / "extras/CUPTI/lib64"]
    folders += [folder for entry in sys.path for folder in Path(entry).glob("nvidia/*/lib")]
    folders += Path("/usr/lib").glob("*-linux-gnu")
    return next((str(file) for folder in folders for file in folder.glob("libcupti.so.*")), None)


def find_tool(name: str) -> str | None:
    """One of the toolkit's programs."""
    return shutil.which(name) or shutil.which(f"{TOOLKIT}/bin/{name}")


def tool(name: str) -> str:
    if path := find_tool(name):
        return path
    raise SystemExit(f"{name} was not found: put it on PATH, or set CUDA_HOME")


@dataclass(frozen=True)
class Placement:
    """One core for the launching thread, and the others for the collector and all else."""

    launcher: int
    others: frozenset[int]


def place(round_number: int) -> Placement:
    """Rounds move from core to core, so that one with a busy neighbour spoils only its own."""
    # The first cores take most interrupts.
    candidates = CPUS[len(CPUS) // 4:]
    launcher = candidates[-1 - round_number % len(candidates)]
    for taken in (_hardware_threads(launcher), {launcher}):
        if others := frozenset(CPUS) - taken:
            return Placement(launcher, others)
    return Placement(launcher, frozenset(CPUS))


def _hardware_threads(cpu: int) -> set[int]:
    """`cpu` and those that share its physical core."""
    listing = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    threads = {cpu}
    if listing.exists():
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", listing.read_text()):
            threads.update(range(int(first), int(last or first) + 1))
    return threads
