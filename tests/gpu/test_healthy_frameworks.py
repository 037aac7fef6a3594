"""`check` passes healthy frameworks. With -rA each prints its launches and its suspicions."""

import json
import sys
from pathlib import Path

import pytest

import packages

pytestmark = pytest.mark.gpu

FRAMEWORKS = Path(__file__).parent / "frameworks"
LAUNCHES_FOR_A_SUSPICION = 10_000
CACHES = ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "CUPY_CACHE_DIR")

TORCHRUN = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1",
            "--nproc-per-node", "2"]
# Each with the package that it needs, and the words after the interpreter. The slowest come first.
HEALTHY = {
    "compiled": ("torch", ["workloads/compiled.py"]),
    "two_ranks": ("torch", [*TORCHRUN, "workloads/two_ranks.py"]),
    "transformer": ("torch", ["workloads/transformer.py"]),
    "convolutional": ("torch", ["workloads/convolutional.py"]),
    "libraries": ("torch", ["torch_libraries.py"]),
    "attention": ("torch", ["torch_attention.py"]),
    "graph": ("torch", ["torch_graph.py", "graph"]),
    "variety": ("torch", ["torch_variety.py"]),
    "mixed_precision": ("torch", ["torch_training.py"]),
    "triton": ("triton", ["triton_kernels.py"]),
    "triton_products": ("triton", ["triton_products.py"]),
    "cupy": ("cupy", ["workloads/cupy_solver.py"]),
    "jax": ("jax", ["workloads/jax_network.py"]),
    "jax_graph": ("jax", ["jax_graph.py", "graph"]),
}


# With --crash, the library's own calls must not disturb a capture or a second thread.
@pytest.mark.parametrize("name, options", [
    *((name, "") for name in HEALTHY),
    *((name, "--crash") for name in ("graph", "variety", "jax"))])
def test_a_healthy_framework_passes(cudatap, name, options):
    package, words = HEALTHY[name]
    packages.require(package)
    command = [FRAMEWORKS / word if word.endswith(".py") else word for word in words]
    recording = cudatap.record(sys.executable, *command, output=f"{name}.json", env={
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false", "OMP_NUM_THREADS": 1,
        **{cache: cudatap.directory / cache for cache in CACHES}}, options=options.split())
    result = cudatap.run("check", recording, "--json")
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    counts = {certainty: sum(1 + each["repeats"] for each in report["findings"]
                             if each["certainty"] == certainty)
              for certainty in ("certain", "suspicion")}
    launches = len(recording.launches)
    print(f"{name}: {report['verdict']}, {launches:,} launches, {counts['certain']} certain, "
          f"{counts['suspicion']} suspicions", *report["unchecked"], sep="\n  not checked: ")
    if report["findings"] or result.exit_code != 0:
        print(cudatap.run("check", recording).stdout)
    assert launches > 0
    assert (result.exit_code, counts["certain"]) == (0, 0)
    assert counts["suspicion"] * LAUNCHES_FOR_A_SUSPICION <= launches
