"""--break stops one thread of a million, live under cuda-gdb or in a core dump."""

import re
import shlex
import shutil
import signal
import subprocess

import pytest

import probing
from source_places import at, line_of

pytestmark = [pytest.mark.gpu,
              pytest.mark.skipif(not shutil.which("cuda-gdb"), reason="needs cuda-gdb")]

SOURCE = "one_thread.cu"
INDEX = 3001 * 256 + 77
CHOSEN = "blockIdx.x == 3001 && threadIdx.x == 77"
FOCUS = "block (3001,0,0), thread (77,0,0)"
ABORTED = 128 + signal.SIGABRT


def collatz(value):
    values = [value]
    while values[-1] != 1:
        values.append(3 * values[-1] + 1 if values[-1] % 2 else values[-1] // 2)
    return values


def questions(*expressions):
    commands = ["cuda block thread", "backtrace", *(f"print {one}" for one in expressions)]
    return [word for command in commands for word in ("-ex", command)]


def stop_live(cudatap, program, options, *expressions):
    log = probing.probe(cudatap, ["--kernel", "longest", *options, "--break"],
                        shutil.which("cuda-gdb"), "-q", "-batch", "-ex", "run",
                        *questions(*expressions), "-ex", "continue", str(program))
    # The second launch matches as well.
    assert log.stdout.count("SIGTRAP") == 1, log.stdout + log.stderr
    assert probing.native_output(program) in log.stdout and "exited normally" in log.stdout
    return log.stdout


def open_dump(cudatap, told, *expressions):
    [command] = re.findall(r"Open it with: (.*)", told)
    return subprocess.run([*shlex.split(command), "-q", "-batch", *questions(*expressions)],
                          cwd=cudatap.directory, capture_output=True, text=True, timeout=60).stdout


def stop_in_dump(cudatap, program, options, *expressions):
    log = probing.probe(cudatap, ["--kernel", "longest", *options, "--break"], program,
                        exit_code=ABORTED)
    assert ((3001, 0, 0), (77, 0, 0)) in [(record.block, record.thread) for record in log.records]
    return open_dump(cudatap, log.stderr, *expressions)


def answers(session):
    return re.findall(r"^\$\d+ = (.*)", session, re.MULTILINE)


def frames(session):
    found = re.findall(r"^#(\d+) +(?:0x\w+ in )?(\w+).* at \S*one_thread.cu:(\d+)", session,
                       re.MULTILINE)
    return [(function, int(line)) for function, line in
            {number: rest for number, *rest in found}.values()]


both_ways = pytest.mark.parametrize("stop", [stop_live, stop_in_dump])


@both_ways
def test_a_release_build_stops_at_the_thread_and_its_line(cudatap, stop):
    program = probing.build(SOURCE, "-lineinfo")
    session = stop(cudatap, program, [*at(SOURCE, "among the lanes"), "--if", CHOSEN])
    assert f"\n{FOCUS}\n" in session
    line = line_of(SOURCE, "among the lanes")
    assert re.search(rf"^#0 .* inlined from {SOURCE}:{line}$", session, re.MULTILINE), session


@both_ways
def test_registers_are_as_they_were(cudatap, stop):
    program = probing.build(SOURCE, "-lineinfo")
    names = [f"R{number}" for number in range(8)] + ["P0"]
    options = ["--at", "op:SHFL", "--if", CHOSEN, "--print", ", ".join(names)]
    session = stop(cudatap, program, options, *(f"(unsigned) ${name}" for name in names))
    [output] = cudatap.directory.glob("probes-*.jsonl")
    first = probing.Log(output.read_text()).records[0]
    assert answers(session) == [str(first[name].bits) for name in names]


@both_ways
def test_a_debug_build_has_its_variables_and_callers(cudatap, stop):
    values = collatz(1 + INDEX)
    program = probing.build(SOURCE, "-G")
    session = stop(cudatap, program,
                   [*at(SOURCE, "in the loop"), "--if", f"{CHOSEN} && steps == 20"],
                   "value", "steps", "start")
    assert f"\n{FOCUS}\n" in session
    assert [name for name, _ in frames(session)] == ["steps_from", "longest"], session
    assert frames(session)[0][1] == line_of(SOURCE, "in the loop")
    assert answers(session) == [str(values[20]), "20", str(1 + INDEX)], session


@both_ways
def test_inlined_code_has_a_frame_of_its_own(cudatap, stop):
    program = probing.build(SOURCE, "-G")
    session = stop(cudatap, program, [*at(SOURCE, "inlined"), "--if", CHOSEN], "value")
    assert frames(session)[:2] == [("next", line_of(SOURCE, "inlined")),
                                   ("steps_from", line_of(SOURCE, "in the loop"))], session
    assert answers(session) == [str(1 + INDEX)]


@both_ways
def test_the_frame_the_parameters_and_the_modules_variables(cudatap, stop):
    program = probing.build(SOURCE, "-G")
    session = stop(cudatap, program, [*at(SOURCE, "at the end"), "--if", CHOSEN],
                   "span", "first", "steps", "launches")
    longest = max(len(collatz(1 + INDEX // 32 * 32 + lane)) - 1 for lane in range(32))
    assert answers(session) == [f"{{x = 1, y = {INDEX}}}", "1", str(longest), "1"], session


def test_the_users_own_dump_settings_hold(cudatap):
    program = probing.build(SOURCE, "-lineinfo")
    settings = {"CUDA_COREDUMP_FILE": str(cudatap.directory / "mine.%p"),
                "CUDA_COREDUMP_GENERATION_FLAGS":
                "skip_abort,skip_global_memory,skip_constbank_memory"}
    log = probing.probe(cudatap, ["--kernel", "longest", "--at", "exit", "--if", CHOSEN, "--break"],
                        program, env=settings, exit_code=None)
    assert log.exit_code != ABORTED
    assert "/mine." in log.stderr and FOCUS in open_dump(cudatap, log.stderr)


def test_a_condition_that_never_holds_leaves_no_dump(cudatap):
    program = probing.build(SOURCE, "-lineinfo")
    log = probing.probe(cudatap, ["--kernel", "longest", "--at", "exit", "--if",
                                  "threadIdx.x == 256", "--break"], program)
    assert log.stdout == probing.native_output(program)
    assert "core dump" not in log.stderr and not list(cudatap.directory.glob("*.nvcudmp"))
