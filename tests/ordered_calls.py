"""Records the calls that tests/programs/ordering/calls.cpp is told to make, and checks the run."""

import json

import harness

FOLDER = harness.PROGRAMS / "ordering"


def play(cudatap, statements, **keywords):
    """`statements` has semicolons between them."""
    words = [statement for statement in statements.split(";") if statement.strip()]
    return cudatap.record(FOLDER / "calls", "play", *words, **keywords)


def in_flight(cudatap, recording, *times):
    """A list of launches for each time, or one for the run's end."""
    result = cudatap.native(FOLDER / "print_in_flight", recording, *times)
    assert result.exit_code == 0, result.stderr
    return [[int(number) for number in line.split()] for line in result.stdout.splitlines()]


def verdict(cudatap, recording):
    """What `check --json` says of a run that is not faulty, and need not wait at its end."""
    result = cudatap.run("check", recording, "--json")
    assert result.exit_code == 0, result.stdout + result.stderr
    report = json.loads(result.stdout)
    report["unchecked"] = [line for line in report["unchecked"] if "saw the end" not in line]
    return report
