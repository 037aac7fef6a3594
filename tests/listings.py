"""Runs `cudatap sass`, and finds the fixtures of tests/unit/sass."""

import json

import pytest

import disassembler
import harness


def fixture(name, folder="tests/unit/sass"):
    """A bundle lacks these, and the calling test is then skipped."""
    path = harness.BUILD / folder / name
    if not path.exists() and harness.IS_BUNDLE:
        pytest.skip(f"needs {folder}/{name}, which only a build folder has")
    return path


def sass(cudatap, *words, exit_code=0, env=None, **keywords):
    result = cudatap.run("sass", *words, env=env or disassembler.environment(), **keywords)
    assert result.exit_code == exit_code, result.stderr
    return result


def instructions(cudatap, *words):
    return [json.loads(line) for line in sass(cudatap, *words, "--json").stdout.splitlines()]


def operands(cudatap, *words):
    return [operand for line in instructions(cudatap, *words) for operand in line["operands"]]
