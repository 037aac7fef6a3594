"""What a release stored still opens, and cudatap still says of it all that the release did."""

import json
import subprocess

import pytest

from kept_runs import unpack
from replays import replay_all

VERSIONS = [1]


def documents(text):
    """One JSON document, or one on each line."""
    if text.startswith("{\n"):
        return [json.loads(text)]
    return [json.loads(line) for line in text.splitlines()]


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_fields(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list):
        return [*map(without_new_fields, now, then), *now[len(then):]]
    return now


@pytest.mark.parametrize("version", VERSIONS)
def test_each_command_answers_as_it_did(cudatap, version):
    folder = unpack(f"version-{version}.tar.xz", cudatap.directory)
    assert {json.loads(run.read_text())["version"] for run in folder.glob("*.json")} == {version}
    answers = json.loads((folder / "answers").read_text())
    assert answers
    for answer in answers:
        result = cudatap.run(*answer["arguments"])
        assert result.exit_code == answer["exit_code"], (answer["arguments"], result.stderr)
        then = documents(answer["output"])
        assert without_new_fields(documents(result.stdout), then) == then, answer["arguments"]


def test_the_version_that_is_written_has_its_recordings(cudatap):
    written = json.loads(cudatap.record("/bin/true").path.read_text())["version"]
    assert VERSIONS == list(range(1, written + 1))


@pytest.mark.gpu
@pytest.mark.parametrize("version", VERSIONS)
def test_its_captured_launches_replay(cudatap, version):
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    if set(subprocess.check_output(query, text=True).split()) != {"9.0"}:
        pytest.skip("the captured code is for sm_90")
    unpack(f"version-{version}.tar.xz", cudatap.directory)
    reports = [*replay_all(cudatap, "captured.json"), *replay_all(cudatap, "graph.json")]
    assert [report["verdict"] for report in reports] == ["same"] * 6
