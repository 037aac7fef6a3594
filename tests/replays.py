"""Captures launches and replays them."""

import json


def capture(cudatap, *command, pattern=".", options=(), **keywords):
    return cudatap.record(*command, options=["--capture", pattern, *options], **keywords)


def replay_all(cudatap, recording, *options, exit_code=None, **keywords):
    """The report of each launch that was replayed."""
    result = cudatap.run("replay", recording, "--json", *options, **keywords)
    assert exit_code in (None, result.exit_code), result.stdout + result.stderr
    assert result.stdout, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def replay(cudatap, recording, launch, *options, **keywords):
    report, = replay_all(cudatap, recording, "--launch", launch, *options, **keywords)
    return report


def dumped(cudatap, recording, launch, when, *options):
    """The bytes that `dump` gives."""
    path = cudatap.directory / "dumped.bin"
    result = cudatap.run("dump", recording, "--launch", launch, "--when", when, "-o", path, *options)
    assert result.exit_code == 0, result.stderr
    return path.read_bytes()


def saved(recording):
    """The saved_launch records, as the file has them, by their launch."""
    return {record.launch: record.raw for record in recording.run.all("saved_launch")}
