"""Jobs of several ranks: recorded inside or outside the launcher, and compared rank by rank."""

import json
import os
import shutil
from xml.etree import ElementTree

import pytest

import harness

SCENARIOS = harness.PROGRAMS / "scenarios"
# Each rank has its own arguments for the scenario `tags`: WHO and COUNT.
BY_RANK = ('shift "$OMPI_COMM_WORLD_RANK"; exec "$0" tags $1', SCENARIOS)


def record_ranks(cudatap, pattern, *tags, variable="SLURM_PROCID"):
    """As `srun cudatap run` does."""
    for rank, words in enumerate(tags):
        if words is not None:
            cudatap.record("scenarios", "tags", *words.split(), output=pattern,
                           env={variable: rank})


def record_job(cudatap, output, *tags):
    """As `cudatap run torchrun` does, with the ranks starting in reverse."""
    script = "".join(f'RANK={rank} "$0" tags {words};'
                     for rank, words in reversed(list(enumerate(tags))))
    cudatap.record("sh", "-c", script, SCENARIOS, output=output)


def verdicts(cudatap, *arguments):
    result = cudatap.run("diff", "--json", *arguments)
    found = json.loads(result.stdout)
    assert result.exit_code == ["same", "different", "unknown"].index(found["verdict"])
    return [(rank["rank_a"], rank["rank_b"], rank["verdict"]) for rank in found["ranks"]]


def mpirun(*command):
    if shutil.which("mpirun") is None:
        pytest.skip("needs Open MPI's mpirun")
    if harness.SANITIZE:
        pytest.skip("mpirun does not run with a sanitizer preloaded")
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    return ["mpirun", *as_root, "--oversubscribe", "--mca", "plm_rsh_agent", "", "-n", 2, *command]


def test_two_ranks_under_mpirun_inside_and_outside(cudatap):
    def inside(pattern, *tags):
        result = cudatap.native(*mpirun(harness.EXECUTABLE, "run", "-o", pattern, "sh",
                                        "-c", *BY_RANK, *tags))
        assert result.exit_code == 0, result.stderr

    inside("good.%r.json", "1 3", "1 3")
    inside("bad.%r.json", "1 3", "1 4")
    cudatap.record(*mpirun("sh", "-c", *BY_RANK, "1 3", "1 3"), output="good.json")
    cudatap.record(*mpirun("sh", "-c", *BY_RANK, "1 3", "1 4"), output="bad.json")

    for good in ("good.%r.json", "good.json"):
        assert verdicts(cudatap, good) == [("0", "1", "same")]
        assert verdicts(cudatap, good, "bad.%r.json") == [("0", "0", "same"),
                                                          ("1", "1", "different")]
    for bad in ("bad.%r.json", "bad.json"):
        assert verdicts(cudatap, bad) == [("0", "1", "different")]
        assert "extra in B" in cudatap.run("diff", bad).stdout
    assert ", rank 1\n  extra in B" in cudatap.diff("good.json", "bad.json").stdout


def test_the_text_lists_the_ranks_that_differ_and_shows_the_first(cudatap):
    record_ranks(cudatap, "r.%r.json", "1 2", "1 2", "7 2", "1 3")
    result = cudatap.run("diff", "r.%r.json")
    assert result.exit_code == 1
    assert result.stdout.splitlines()[:6] == [
        "different: 2 of 3 pairs of ranks",
        "  rank 0 against rank 2  first difference: launch 0 of 2, tag",
        "  rank 0 against rank 3  first difference: launch 2 of 3 in B, tag",
        "",
        "rank 0 against rank 2:",
        "first difference: launch 0 of 2, tag"]


def test_ranks_match_by_their_number_and_not_by_file(cudatap):
    tags = [f"{rank} 1" for rank in range(11)]
    (cudatap.directory / "a").mkdir()
    record_ranks(cudatap, "a/%p.json", *tags)
    record_job(cudatap, "b.json", *tags)
    assert verdicts(cudatap, "a", "b.json") == [(str(i), str(i), "same") for i in range(11)]
    assert cudatap.diff("b.json", "a/%p.json").stdout.startswith(
        "same: 11 pairs of ranks, 11 launches\n")


def test_a_rank_that_one_job_lacks_is_a_difference(cudatap):
    record_ranks(cudatap, "a.%r.json", "1 1", "1 1", None)
    record_ranks(cudatap, "b.%r.json", "1 1", None, "1 1")
    result = cudatap.diff("a.%r.json", "b.%r.json", "--junit", "out.xml")
    assert (result.exit_code, result.stdout) == (1, (
        "different: 2 of 3 pairs of ranks\n"
        "  rank 1  missing from B; A has it in a.1.json\n"
        "  rank 2  extra in B, in b.2.json\n"))
    suite, = ElementTree.parse(cudatap.directory / "out.xml").getroot()
    assert [(case.get("name"), case[0].tag) for case in suite] == [
        ("a.%r.json against b.%r.json", "failure"), ("rank 0", "system-out"),
        ("rank 1", "failure"), ("rank 2", "failure")]
    assert (suite.get("tests"), suite.get("failures")) == ("4", "3")


def test_a_rank_that_never_reached_the_gpu_is_not_the_same(cudatap):
    record_ranks(cudatap, "a.%r.json", "1 1", "1 1")
    cudatap.record("no_cuda", output="a.%r.json", env={"SLURM_PROCID": 2}, exit_code=None)
    result = cudatap.run("diff", "a.%r.json")
    assert result.exit_code == 2
    assert "not seen: a.2.json has no launches" in result.stdout


@pytest.mark.parametrize("ranks, size, unseen", [
    ([0, 1, 3], None, ["no file has rank 2"]), ([1, 2], None, []), ([0, 1], 2, []),
    ([0, 1], 3, ["no file has rank 2"]), ([1, 3], 5, ["no file has rank 0, nor 2 later ones"])])
def test_a_job_with_a_rank_that_left_no_file_is_not_the_same(cudatap, ranks, size, unseen):
    for rank in ranks:
        cudatap.record("scenarios", "tags", 1, 1, output="a.%r.json",
                       env={"RANK": rank, **({"WORLD_SIZE": size} if size else {})})
    for named in (["a.%r.json"], ["a.%r.json"] * 2):
        found = json.loads(cudatap.run("diff", "--json", *named).stdout)
        assert (found["verdict"], found["unseen"]) == ("unknown" if unseen else "same", unseen)


@pytest.mark.parametrize("rank, size", [
    ("RANK", "WORLD_SIZE"), ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"), ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")])
def test_a_file_left_from_a_larger_job_is_not_taken_for_a_rank(cudatap, rank, size):
    def record(output, ranks):
        for number in range(ranks):
            # The size is that of the launcher which gave the rank, not of one around it.
            cudatap.record("scenarios", "tags", 1, 1, output=output,
                           env={"SLURM_STEP_NUM_TASKS": 9, rank: number, size: ranks})

    record("good.%r.json", 2)
    record("new.%r.json", 2)
    assert cudatap.diff("good.%r.json", "new.%r.json").exit_code == 0
    record("new.%r.json", 1)
    result = cudatap.diff("good.%r.json", "new.%r.json")
    assert result.exit_code == 2
    assert "new.0.json is of a job of 1 rank and new.1.json of one of 2" in result.stdout


def test_chosen_ranks(cudatap):
    record_job(cudatap, "a.json", "1 1", "2 1", "2 1")
    record_ranks(cudatap, "b.%r.json", "2 1", "1 1")
    assert verdicts(cudatap, "a.json", "--ranks", "1,2") == [("1", "2", "same")]
    assert verdicts(cudatap, "--ranks", "0,2", "a.json") == [("0", "2", "different")]
    assert verdicts(cudatap, "a.json", "b.%r.json", "--ranks=2,0") == [("2", "0", "same")]


def test_the_device_counts_only_within_a_rank(cudatap):
    for job in "ab":
        record_ranks(cudatap, job + ".%r.json", "1 1", "1 1")
    moved = cudatap.directory / "b.1.json"
    moved.write_text(moved.read_text().replace('"device":0', '"device":1'))
    assert verdicts(cudatap, "b.%r.json") == [("0", "1", "same")]
    assert verdicts(cudatap, "a.%r.json", "b.%r.json")[1] == ("1", "1", "different")


@pytest.mark.parametrize("arguments, message", [
    (["plain.json"], "plain.json has no two ranks to compare, since no launcher gave"),
    (["a.0.json"], "a.0.json has no two ranks to compare, only rank 0"),
    (["a.%r.json", "--ranks", "0,5"], "have no rank 5, only ranks from 0 to 1"),
    (["a.%r.json", "--ranks", "1"], "'1' is not two ranks"),
    (["c.%r.json", "a.%r.json"], "no file matches c.%r.json"),
    (["empty", "a.%r.json"], "empty is a folder with no .json file"),
    (["."], "./a.0.json and ./b.0.json both have rank 0"),
    (["a.%r.json", "--junit", "a.1.json"], "would overwrite a.1.json"),
])
def test_what_is_no_job_is_refused(jobs, arguments, message):
    result = jobs.run("diff", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.fixture(scope="module")
def jobs(module_cudatap):
    record_ranks(module_cudatap, "a.%r.json", "1 1", "1 1")
    record_ranks(module_cudatap, "b.%r.json", "1 1")
    module_cudatap.record("scenarios", "tags", 1, 1, output="plain.json")
    (module_cudatap.directory / "empty").mkdir()
    return module_cudatap


@pytest.mark.parametrize("output, warns", [("run.json", True), ("run.%r.json", False),
                                           ("run3.json", False)])
def test_ranks_that_would_share_a_file_are_warned(cudatap, output, warns):
    result = cudatap.record("scenarios", "tags", 1, 1, output=output, env={"RANK": 3})
    assert ("put %r in the name" in result.stderr) == warns
