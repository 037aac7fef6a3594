"""The nvdisasm of the tests, and the environment in which cudatap runs it."""

import functools
import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

import harness
import toolkit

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
    named = os.environ.get("CUDATAP_NVDISASM")
    program = (named and shutil.which(named)) or toolkit.find("nvdisasm")
    store = os.environ.get("CUDATAP_NVCC_STORE")
    return _remembering(program, store) if program and store else program


def require():
    """Its path. Without one, the calling test or fixture is skipped."""
    return find() or pytest.skip("needs nvdisasm: run scripts/setup.sh tests")


def environment():
    """The `env` with which cudatap runs that one. It skips likewise."""
    return {"CUDATAP_NVDISASM": require(), **WITHOUT_SANITIZER}
