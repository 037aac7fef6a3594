"""Captures launches and replays them."""

import json
import os
import shlex
import subprocess

import toolkit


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
    result = cudatap.run("dump", recording, "--launch", launch, "--when", when, "-o", path,
                         *options)
    assert result.exit_code == 0, result.stderr
    return path.read_bytes()


def saved(recording):
    """The saved_launch records, as the file has them, by their launch."""
    return {record.launch: record.raw for record in recording.run.all("saved_launch")}


def sweep(cudatap, recording, *options, exit_code, **keywords):
    """The report of a sweep, and its levels by their options."""
    report, = replay_all(cudatap, recording, "--sweep", *options, exit_code=exit_code, **keywords)
    return report, {level["level"]: level for level in report["levels"]}


def export(cudatap, recording, *options, name="project", **keywords):
    """The folder of the project."""
    result = cudatap.run("replay", recording, "--export", name, *options, **keywords)
    assert result.exit_code == 0, result.stderr
    return cudatap.directory / name


def build_as_told(project, tool):
    """Runs the line of the project's README that starts with `tool`, but not the program."""
    line, = (line for line in (project / "README.md").read_text().splitlines()
             if line.startswith(tool + " "))
    *steps, program = line.split(" && ")
    path = toolkit.search_path()
    for step in steps:
        subprocess.run(shlex.split(step), cwd=project, env=dict(os.environ, PATH=path), check=True)
    return project / program
