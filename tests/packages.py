"""The Python packages that recorded scripts need."""

import importlib.util
import sys

import pytest


def require(package):
    """Skips the calling test without it. Not importorskip: importing a framework takes seconds."""
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed for {sys.executable}")
