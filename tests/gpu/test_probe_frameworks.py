"""With a probe at every instruction of every kernel, programs compute the same bits as without."""

import collections
import sys
from pathlib import Path

import pytest

import packages
import probing
from truth.traces import Verdict

pytestmark = pytest.mark.gpu

SCRIPTS = Path(__file__).parent / "frameworks"
IN_FIRST_BLOCK = ("threadIdx.y == 0 && threadIdx.z == 0 && "
                  "blockIdx.x == 0 && blockIdx.y == 0 && blockIdx.z == 0")


def probe_everything(cudatap, *command, kernels=".",
                     threads=f"threadIdx.x == 0 && {IN_FIRST_BLOCK}"):
    """Runs it natively too, and compares."""
    started = cudatap.start(*command, env={"TRITON_CACHE_DIR": cudatap.directory / "native"})
    log = probing.probe(cudatap, ["--kernel", kernels, "--at", "all", "--if", threads], *command,
                        env={"TRITON_CACHE_DIR": cudatap.directory / "probed"})
    native = cudatap.finish(started)
    assert native.exit_code == 0 and native.stdout, native.stderr
    check_shares(log)
    assert log.stdout == native.stdout
    assert [log.summary[count] for count in ("unfinished", "dropped", "torn")] == [0, 0, 0]
    verdict = Verdict(log)
    print(f"{len(log.records)} records;", dict(verdict.checked))
    assert not verdict.faults, verdict.report()
    assert verdict.checked["kept register"] > len(log.records) / 4
    return log


def check_shares(log):
    """A kernel counts as probed once a record of it has come."""
    kernels = log.summary["kernels"]
    instructions, probed = (sum(kernel[count] for kernel in kernels)
                            for count in ("instructions", "probed"))
    names = {kernel["name"] for kernel in kernels}
    heard = {record.kernel for record in log.records}
    skipped = collections.Counter()
    for kernel in kernels:
        skipped.update({each["cause"]: each["instructions"] for each in kernel["skipped"]})
    print(f"probed {len(heard)} of {len(names)} kernels, and {probed} of {instructions} "
          f"instructions; skipped {dict(skipped)}; {log.summary['not_probed']}")
    assert len(heard) >= 0.98 * len(names), names - heard
    assert probed >= 0.9 * instructions > 0
    assert log.summary["unprobed_launches"] <= 0.02 * log.summary["launches"]


def opcodes_in(log, name):
    return {record.opcode.split(".")[0] for record in log.records if name in record.kernel}


def test_a_training_step_through_cublas_and_cudnn(cudatap):
    packages.require("torch")
    log = probe_everything(cudatap, sys.executable, SCRIPTS / "torch_attention.py")
    for name in ("cudnn", "gemm", "at::native"):
        assert "EXIT" in opcodes_in(log, name)


def test_each_role_in_kernels_whose_warps_specialise(cudatap):
    packages.require("torch")
    # In all blocks: they take tiles from a queue, and a slowed one gets none.
    log = probe_everything(cudatap, sys.executable, SCRIPTS / "torch_attention.py",
                           kernels="^cudnn_generated", threads="threadIdx.x % 32 == 0")
    assert opcodes_in(log, "cudnn") >= {"HGMMA", "UTMALDG"}


def test_two_steps_of_a_transformer(cudatap):
    packages.require("torch")
    log = probe_everything(cudatap, sys.executable, SCRIPTS / "workloads/transformer.py")
    assert len(log.kernels) > 50


def test_triton_products(cudatap):
    packages.require("triton")
    log = probe_everything(cudatap, sys.executable, SCRIPTS / "triton_products.py")
    assert opcodes_in(log, "with_pointers") >= {"HGMMA", "LDGSTS"}
    assert opcodes_in(log, "with_descriptors") >= {"HGMMA", "UTMALDG", "UTMASTG"}


@pytest.mark.parametrize("options", ["-O3", "-G"])
def test_kernels_of_many_shapes(cudatap, options):
    probe_everything(cudatap, probing.build("shapes.cu", options))
