"""The Python packages that recorded scripts need."""

import importlib.util
import sys

import pytest


def has(package):
    return importlib.util.find_spec(package) is not None


def require(package):
    """Skips the calling test without it. Not importorskip: importing a framework takes seconds."""
    if not has(package):
        pytest.skip(f"{package} is not installed for {sys.executable}")
