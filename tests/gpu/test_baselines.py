"""Whole programs against their baselines: silent when healthy, and sharp on a planted change.

All recordings are made first and side by side, since each takes seconds to start. So run this file
in one process, as scripts/test-gpu.sh does.
"""

import concurrent.futures
import json
import os
import sys
import threading
from pathlib import Path

import pytest

import packages
from runtime_programs import compile_with_nvcc

pytestmark = pytest.mark.gpu

WORKLOADS = Path(__file__).parent / "frameworks/workloads"
SOLVER = Path(__file__).parent / "programs/solver.cu"
TRANSFORMER = WORKLOADS / "transformer.py"
TWO_RANKS = WORKLOADS / "two_ranks.py"

# Each with the package that it needs.
SCRIPTS = {"compiled": "torch", "transformer": "torch", "convolutional": "torch",
           "jax_network": "jax", "cupy_solver": "cupy"}
# Each with its options, and its number of fresh runs with randomisation off, and with it on.
MODES = {"hashed": (["--hash", "--stacks"], 2), "default": ([], 5)}
PLAIN_RUNS = 3
RANDOMISATION = {"off": [], "on": ["--keep-aslr"]}

# Each change with a part of the kernel's name, and the kind of change that diff leads with.
IN_TRANSFORMER = {
    "rate": ("multi_tensor_apply", "argument"),
    "epsilon": ("layer_norm", "argument"),
    "stride": ("direct_copy", "argument"),
    "seed": ("dropout", "argument"),
    "dtype": ("copy", "kernel"),
    "swapped": ("add", "argument"),
    "element": ("Mul", "input"),
}
# The same, with the launch's number, and nvcc's options if the change is in the build.
IN_SOLVER = {
    "unfused": ("polynomial", "code", 1, "-fmad=false"),
    "constant": ("smooth", "constant", 2, ""),
    "stale": ("halve", "argument", 5, ""),
    "atomics": ("total", "code", 8, "-DATOMICS"),
}


class Studio:
    """Makes recordings on as many cores as there are. `self[name]` waits for one."""

    def __init__(self, cudatap):
        self.cudatap = cudatap
        self._cores = threading.Semaphore(len(os.sched_getaffinity(0)))
        self._threads = concurrent.futures.ThreadPoolExecutor(256)
        self._jobs = {}
        caches = ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "CUPY_CACHE_DIR")
        self._environment = {"OMP_NUM_THREADS": 1,
                             **{name: cudatap.directory / name for name in caches}}

    def add(self, name, *command, after=()):
        def work():
            for earlier in after:
                self[earlier]
            with self._cores:
                result = self.cudatap.native(*command, env=self._environment)
            assert result.exit_code == 0, f"{name}: {result.stderr}"

        self._jobs[name] = self._threads.submit(work)

    def record(self, verb, name, *words, after=()):
        self.add(name, self.cudatap.executable, verb, "-o", name + ".json", *words, after=after)

    def __getitem__(self, name):
        self._jobs[name].result()
        return name + ".json"

    def diff(self, *names):
        files = [self[name] for name in names]
        result = self.cudatap.run("diff", "--json", *files)
        assert result.stdout, result.stderr
        return json.loads(result.stdout), self.cudatap.run("diff", *files).stdout


def torchrun(*command):
    return [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr",
            "127.0.0.1", "--nproc-per-node", 2, *command]


def add_workloads(studio):
    # The first run of torch.compile fills its cache, and tries kernels that no later one does.
    studio.add("warm", sys.executable, WORKLOADS / "compiled.py")
    for verb in ("baseline", "run"):
        for script in filter(lambda script: packages.has(SCRIPTS[script]), SCRIPTS):
            command = [sys.executable, WORKLOADS / f"{script}.py"]
            after = ["warm"] if script == "compiled" else []
            for mode, (options, count) in MODES.items():
                if verb == "baseline":
                    studio.record(verb, f"{script}-{mode}", *options, *command, after=after)
                    continue
                for state, words in RANDOMISATION.items():
                    for i in range(count):
                        studio.record(verb, f"{script}-{mode}-{state}{i}", *options, *words,
                                      *command, after=after)
    for state, words in RANDOMISATION.items():
        for i in range(PLAIN_RUNS if packages.has("jax") else 0):
            studio.record("run", f"jax_network-untuned-{state}{i}", *words, "env",
                          "XLA_FLAGS=--xla_gpu_autotune_level=0", sys.executable,
                          WORKLOADS / "jax_network.py")
    for change in IN_TRANSFORMER:
        studio.record("run", change, *MODES["hashed"][0], sys.executable, TRANSFORMER, change)


def add_jobs(studio):
    studio.record("baseline", "ranks", "--stacks", *torchrun(TWO_RANKS))
    studio.record("run", "ranks-extra", "--stacks", *torchrun(TWO_RANKS, "extra"))
    studio.add("rank%r", *torchrun("--no-python", studio.cudatap.executable, "run", "-o",
                                   "rank%r.json", "--stacks", sys.executable, TWO_RANKS))


def add_solvers(studio):
    def build(options):
        output = studio.cudatap.directory / f"solver{options}"
        return compile_with_nvcc(SOLVER, f"-arch=native -g {options}", output)

    options = MODES["hashed"][0]
    plain = build("")
    studio.record("baseline", "solver", *options, plain)
    studio.record("run", "solver-again", *options, plain)
    for change, (*_, flags) in IN_SOLVER.items():
        studio.record("run", change, *options, *([build(flags)] if flags else [plain, change]))
    studio.record("run", "atomics-again", *options, studio.cudatap.directory / "solver-DATOMICS")


@pytest.fixture(scope="module")
def studio(module_cudatap):
    studio = Studio(module_cudatap)
    add_jobs(studio)
    add_workloads(studio)
    add_solvers(studio)
    return studio


def marked_line(source, change):
    line, = [number for number, text in enumerate(source.read_text().splitlines(), 1)
             if text.endswith((f"  # {change}", f"  // {change}"))]
    return f"{source.name}:{line}"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("state", RANDOMISATION)
@pytest.mark.parametrize("script", SCRIPTS)
def test_fresh_runs_are_the_same_as_their_baseline(studio, script, state, mode):
    packages.require(SCRIPTS[script])
    for i in range(MODES[mode][1]):
        found, text = studio.diff(f"{script}-{mode}", f"{script}-{mode}-{state}{i}")
        assert found["verdict"] == "same", text
        assert found["totals"]["same"] > 20
        assert (found["totals"]["buffers_compared"] > 0) == (mode == "hashed")


@pytest.mark.parametrize("state", RANDOMISATION)
@pytest.mark.parametrize("script, mode", [*((script, "default") for script in SCRIPTS),
                                          ("jax_network", "untuned")])
def test_few_launches_differ_in_a_plain_diff(studio, script, mode, state):
    packages.require(SCRIPTS[script])
    for i in range(PLAIN_RUNS - 1):
        found, text = studio.diff(*(f"{script}-{mode}-{state}{k}" for k in (i, i + 1)))
        totals = found["totals"]
        differing = totals["ungrouped"] + sum(group["count"] for group in found["differences"])
        assert not found["unseen"] and differing <= 0.02 * totals["launches_a"], text


@pytest.mark.parametrize("change", IN_TRANSFORMER)
def test_a_change_in_the_transformer_is_found_where_it_was_planted(studio, change):
    packages.require("torch")
    found, text = studio.diff("transformer-hashed", change)
    assert found["verdict"] == "different", text
    first = found["differences"][0]
    kernel, kind = IN_TRANSFORMER[change]
    assert kernel in first["kernel"] and first["changes"][0]["kind"] == kind, text
    assert first["called_from"].endswith(marked_line(TRANSFORMER, change)), text


def test_the_solver_is_the_same_as_its_baseline(studio):
    found, text = studio.diff("solver", "solver-again")
    assert (found["verdict"], found["totals"]["same"]) == ("same", 9), text


@pytest.mark.parametrize("change", IN_SOLVER)
def test_a_change_in_the_solver_is_found_where_it_was_planted(studio, change):
    found, text = studio.diff("solver", change)
    assert found["verdict"] == "different", text
    first = found["differences"][0]
    kernel, kind, launch, _ = IN_SOLVER[change]
    assert first["kernel"].startswith(kernel), text
    assert (first["a"], first["changes"][0]["kind"]) == (launch, kind), text
    assert first["called_from"].endswith(marked_line(SOLVER, change)), text


def test_float_atomics_differ_from_themselves(studio):
    found, text = studio.diff("atomics", "atomics-again")
    assert [(group["a"], group["origin"]) for group in found["differences"]] == [
        (8, "nondeterminism")], text


def test_ranks_recorded_inside_torchrun_match_those_recorded_outside(studio):
    packages.require("torch")
    found, text = studio.diff("ranks", "rank%r")
    assert [(rank["rank_b"], rank["verdict"]) for rank in found["ranks"]] == [
        ("0", "same"), ("1", "same")], text
    found, text = studio.diff("rank%r")
    assert found["verdict"] == "same", text


def test_an_extra_launch_on_one_rank_is_found(studio):
    packages.require("torch")
    against_baseline, text = studio.diff("ranks", "ranks-extra")
    assert ", rank 1\n" in text
    job, more_text = studio.diff("ranks-extra")
    for found in (against_baseline, *job["ranks"]):
        assert len(found["differences"]) == 1, text + more_text
        extra, = found["differences"]
        assert "clamp" in extra["kernel"] and extra["changes"][0]["kind"] == "extra"
        assert extra["called_from"].endswith(marked_line(TWO_RANKS, "extra"))
