"""Runs `cudatap bisect`."""

import json
import shlex

import disassembler


def command_line(command):
    return command if isinstance(command, str) else shlex.join(map(str, command))


def run(cudatap, good, bad, *options, env=None, **keywords):
    """A command is a line for the shell, or a list of words."""
    return cudatap.run("bisect", "--good", command_line(good), "--bad", command_line(bad), *options,
                       env={**disassembler.environment(), **(env or {})}, **keywords)


def report(cudatap, good, bad, *options, exit_code=1, **keywords):
    result = run(cudatap, good, bad, "--json", *options, **keywords)
    (cudatap.directory / "report.json").write_text(result.stdout)  # for scripts/pack_hunts.py
    assert result.exit_code == exit_code, result.stdout + result.stderr
    return json.loads(result.stdout)
