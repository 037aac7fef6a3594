"""Finds the CUDA toolkit's programs: on PATH, in a toolkit, or where scripts/setup.sh puts them."""

import glob
import os
import shutil
from pathlib import Path

import pytest

import harness


def roots():
    """The folders that may hold a toolkit, the likeliest first."""
    folders = [os.environ.get(name) for name in ("CUDAToolkit_ROOT", "CUDA_HOME", "CUDA_PATH")]
    nvcc = shutil.which("nvcc")
    folders += [nvcc and Path(nvcc).resolve().parent.parent, "/usr/local/cuda"]
    folders += sorted(glob.glob("/usr/local/cuda-*"), reverse=True)
    return [Path(folder) for folder in folders if folder] + [harness.ROOT / ".tools"]


def search_path():
    """PATH, with the toolkits behind it."""
    return ":".join([os.environ["PATH"], *(str(root / "bin") for root in roots())])


def find(name):
    """Its path, or None."""
    return shutil.which(name, path=search_path())


def require(name):
    """Its path. Without one, the calling test or fixture is skipped."""
    return find(name) or pytest.skip(f"needs {name}")
