"""Finds an nvdisasm for the tests: on PATH, in the toolkit, or where scripts/setup.sh puts one."""

import functools
import glob
import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

import harness

# A preloaded sanitizer would report on nvdisasm too. cudatap links its own.
WITHOUT_SANITIZER = {"LD_PRELOAD": None}


def _remembering(program, store):
    """A program like it that does not disassemble the same thing twice."""
    words = shlex.join([str(harness.ROOT / "scripts/nvdisasm-once.sh"), store, program])
    script = Path(tempfile.mkdtemp(dir=store), "nvdisasm")
    script.write_text(f'#!/bin/sh\nPATH={shlex.quote(os.environ["PATH"])} exec {words} "$@"\n')
    script.chmod(0o755)
    return str(script)


@functools.lru_cache(maxsize=None)
def find():
    """Its path, or None."""
    roots = [os.environ.get(name) for name in ("CUDAToolkit_ROOT", "CUDA_HOME", "CUDA_PATH")]
    nvcc = shutil.which("nvcc")
    roots += [nvcc and Path(nvcc).resolve().parent.parent, "/usr/local/cuda"]
    roots += sorted(glob.glob("/usr/local/cuda-*"), reverse=True)
    roots.append(harness.ROOT / ".tools")
    candidates = [os.environ.get("CUDATAP_NVDISASM"), "nvdisasm"]
    candidates += [f"{root}/bin/nvdisasm" for root in roots if root]
    program = next(filter(None, map(shutil.which, filter(None, candidates))), None)
    store = os.environ.get("CUDATAP_NVCC_STORE")
    return _remembering(program, store) if program and store else program


def require():
    """Its path. Without one, the calling test or fixture is skipped."""
    return find() or pytest.skip("needs nvdisasm: run scripts/setup.sh tests")


def environment():
    """The `env` with which cudatap runs that one. It skips likewise."""
    return {"CUDATAP_NVDISASM": require(), **WITHOUT_SANITIZER}
