"""Each logged result is what the host computes from the logged operands."""

import subprocess

import pytest

import probing
from truth.traces import Verdict, known_to_the_host

pytestmark = pytest.mark.gpu

FAMILIES = ("add", "add with carry", "multiply", "wide multiply", "shift", "logic", "comparison",
            "select", "conversion", "half", "float", "double", "constant", "address",
            "global load", "global store", "kept register")
# With -G the compiler leaves the uniform datapath alone, and reaches all memory by generic address.
ONLY_IN_RELEASE = ("uniform add with carry", "uniform multiply", "uniform wide multiply",
                   "uniform shift", "uniform logic", "uniform comparison", "uniform select",
                   "uniform constant", "known constant", "shared load", "local load")
BUILDS = {"release": ((), 8, FAMILIES + ONLY_IN_RELEASE),
          "debug": (("-G",), 1, FAMILIES + ("generic load",))}


@pytest.mark.parametrize("build", BUILDS)
def test_results_follow_from_operands(cudatap, build):
    options, threads, families = BUILDS[build]
    program = probing.build("arithmetic.cu", *options)
    log = probing.probe(cudatap, ["--kernel", ".", "--at", "all",
                                  "--if", f"threadIdx.x >= {8 - threads}"], program)
    native = subprocess.run([program], capture_output=True, text=True, check=True)
    assert log.stdout.split()[-1] == native.stdout.split()[-1]
    verdict = Verdict(log, own_shared=True, **known_to_the_host(log.stdout))
    print(dict(verdict.checked), dict(verdict.unmodelled), sep="\n")
    assert not verdict.faults, verdict.report()
    assert verdict.unmodelled.total() < len(log.records) / 5
    assert {family: verdict.checked[family] for family in families
            if verdict.checked[family] < 6 * threads} == {}
