"""`run --read-banks` against what unpatched kernels read, and `bank` against both."""

import collections
import concurrent.futures
import os
import re
import signal
import sys
import time
from pathlib import Path

import pytest

import banks
import disassembler
import harness
import measured_banks
import packages
import probing

pytestmark = pytest.mark.gpu

SCRIPTS = Path(__file__).parent / "frameworks"
LAUNCHES_IN_ROUND = 18
VARIABLES = ("&counter", "&visits")


def read_banks(cudatap, *command, options=(), **keywords):
    return cudatap.record(*command, options=["--read-banks", *options],
                          env=disassembler.environment(), **keywords)


def witnesses(cudatap, build="-g"):
    """The command of banks.cu."""
    program = probing.build("banks.cu", build)
    first = cudatap.record(program, 0, options=["--launch-count", 1])
    return program, banks.ask(cudatap, first, "--launch", 0)["parameter_base"]


def check_all_launches(cudatap, run, launches):
    images = measured_banks.images(run)
    plain = measured_banks.without_measurements(run)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        return sum(pool.map(lambda launch: measured_banks.check_launch(
            cudatap, run, plain, launch.n, images[launch.n]), launches), collections.Counter())


def check_against_the_originals(cudatap, recording, has_slots):
    lines = [line.split() for line in recording.stdout.splitlines()]
    images = measured_banks.images(recording.run)
    wrong, differing = [], set()
    for launch, (name, *addresses, original), (*_, patched) in zip(
            recording.launches, lines[:LAUNCHES_IN_ROUND], lines[LAUNCHES_IN_ROUND:], strict=True):
        truth = {0: bytes.fromhex(original)}
        entries = banks.ask(cudatap, recording, "--launch", launch.n)["entries"]
        # Code that reads this field gets the original's, though the copy's bank keeps its own.
        [moved] = [each["offset"] for each in entries
                   if each.get("name") == "constants address"]
        measured, seen = images[launch.n][0], bytes.fromhex(patched)
        assert measured[:moved] == seen[:moved], name
        assert measured[moved + 8:].startswith(seen[moved + 8:]), name
        for entry in entries:
            if "driver_field" not in entry["kind"]:
                continue
            assert entry["origin"] in ("measured", "measured_in_copy"), entry
            if entry["bytes"] != measured_banks.bytes_in(truth, entry).hex():
                differing.add(f"{entry['name']} at {entry['offset']:#x}")
                if entry["origin"] == "measured":
                    wrong.append((name, entry["name"], entry["bytes"],
                                  measured_banks.bytes_in(truth, entry).hex()))
        slots = {each["name"]: each for each in entries if each["kind"] == "address_slot"}
        for variable, address in zip(VARIABLES, addresses) if has_slots else ():
            assert slots[variable]["origin"] == "measured"
            assert slots[variable]["value"].split()[0] == address, (name, variable)
    print("differ from the original's:", sorted(differing))
    assert wrong == []


@pytest.mark.parametrize("build", ["-g", "-G"])
def test_bank_the_measurement_and_the_unpatched_kernels_agree(cudatap, build):
    recording = read_banks(cudatap, *witnesses(cudatap, build),
                           options=["--launch-skip", LAUNCHES_IN_ROUND])
    assert recording.run.end.notes == []
    check_against_the_originals(cudatap, recording, has_slots=build == "-g")
    stated = check_all_launches(cudatap, recording.run, recording.launches)
    print(dict(stated))
    listing = cudatap.run("sass", recording, "--launch", LAUNCHES_IN_ROUND,
                          env=disassembler.environment())
    assert re.search(r"// stack pointer = \d+ \(measured\)\n", listing.stdout)
    expected = {"driver_field", "parameter", "constant", "jump_table"}
    assert set(stated) >= expected | ({"address_slot", "literal"} if build == "-g" else set())


@pytest.mark.parametrize("package, script", [("torch", "torch_step.py"),
                                             ("triton", "triton_kernels.py")])
def test_bank_and_the_measurement_agree_in_frameworks(cudatap, package, script):
    packages.require(package)
    run = read_banks(cudatap, sys.executable, SCRIPTS / script).run
    assert [each.raw for each in run.all("unmeasured")] == [] and run.end.notes == []
    first_launches = {launch.kernel.id: launch for launch in reversed(run.launches)}
    stated = check_all_launches(cudatap, run, first_launches.values())
    print(f"{len(first_launches)} kernels, {len(run.launches)} launches: {dict(stated)}")
    assert stated["parameter"] > 0 and stated["driver_field"] > 0


def test_measuring_is_no_difference(cudatap):
    program, _ = witnesses(cudatap)
    options = ["--hash", "--verify", "--kernel", "constants|together"]
    plain = cudatap.record(program, 0, options=options)
    measured = read_banks(cudatap, program, 0, options=options)
    assert measured.run.end.verify.missing == 0 and measured.run.gaps == []
    assert len(measured_banks.images(measured.run)) == len(measured.launches) == 10
    compared = cudatap.diff(plain, measured)
    assert compared.exit_code == 0, compared.stdout


def test_a_baseline_learns_nothing_from_measurements(cudatap):
    program, _ = witnesses(cudatap)
    options = ["--kernel", "constants"]
    made = cudatap.run("baseline", "--runs", 2, "--read-banks", *options, "-o", "base.json",
                       program, 0, env=disassembler.environment())
    assert made.exit_code == 0, made.stderr
    learned = harness.Run(cudatap.directory / "base.json")
    assert learned.all("measured_banks") and not learned.all("varies")
    assert cudatap.diff("base.json", cudatap.record(program, 0, options=options)).exit_code == 0


def test_collect_finds_the_banks_after_cudatap_was_killed(cudatap):
    program, base = witnesses(cudatap)
    process = cudatap.start_recording(
        "sh", "-c", f"{program} {base} >/dev/null; echo done; read line", output="run.json",
        options=["--read-banks", "--launch-count", 1], env=disassembler.environment())
    harness.read_until(process, "done")
    log, = cudatap.directory.glob("run.json.partial-*/banks")
    deadline = time.monotonic() + harness.PATIENCE_SECONDS
    while log.stat().st_size == 0 and time.monotonic() < deadline:
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGKILL)
    cudatap.finish(process)
    assert cudatap.run("collect", log.parent, "-o", "run.json", "--remove").exit_code == 0
    entry = banks.entry(cudatap, "run.json", "--launch", 0, "gridDim.y")
    assert (entry["origin"], entry["value"]) == ("measured", "9")
