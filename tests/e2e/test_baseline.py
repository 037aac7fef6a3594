"""cudatap baseline, and diff against what it writes."""

import json
import os
import shlex
import signal
import subprocess

import pytest

import harness
from content_hashes import noted, outline

BUFFERS = "device a 256; device b 256; device c 256; fill a 256 1; fill b 256 0; fill c 256 0;"
PLAIN = BUFFERS + "launch multiply b a 64 3; launch multiply c b 64 5"


def command_for(script):
    words = filter(None, (command.strip() for command in script.split(";")))
    return shlex.join([str(harness.find_program("buffers")), "script", *words])


def in_turn(*commands):
    """A program that runs the next of these shell commands each time that it is started."""
    cases = " ".join(f"{number}) {command};;" for number, command in enumerate(commands))
    return ["sh", "-c",
            f"n=0; [ ! -e turn ] || read n <turn; echo $((n + 1)) >turn; case $n in {cases} esac"]


class Baselines:
    def __init__(self, cudatap):
        self.cudatap = cudatap
        self.path = cudatap.directory / "base.json"

    def attempt(self, program, *options, **keywords):
        (self.cudatap.directory / "turn").unlink(missing_ok=True)
        return self.cudatap.run("baseline", "-o", "base.json", *options, *program, **keywords)

    def make(self, scripts, *options):
        result = self.attempt(in_turn(*("exec " + command_for(each) for each in scripts)), *options)
        assert result.exit_code == 0, result.stderr
        if not harness.SANITIZE:
            harness.check_schema(harness.Run(self.path))
        return result

    def diff(self, script, *options):
        """Records a further run with these options."""
        fresh = self.cudatap.record(*shlex.split(command_for(script)), options=options)
        return json.loads(self.cudatap.diff(self.path, fresh, "--json").stdout)

    def files(self):
        return sorted(set(os.listdir(self.cudatap.directory)) - {"turn"})


@pytest.fixture
def baselines(cudatap):
    return Baselines(cudatap)


def seeded(seed, factor=5):
    return BUFFERS + f"launch multiply b a 64 {seed}; launch multiply c a 64 {factor}"


def test_a_baseline_is_one_run_file_that_lets_pass_what_varied(baselines, cudatap):
    made = baselines.make([seeded(1), seeded(2), seeded(3)])
    assert "made base.json from 3 runs of 2 launches\n" in made.stderr
    assert "values vary in 1 launch: launch 0, multiply\n" in made.stderr
    assert "warning" not in made.stderr
    assert baselines.files() == ["base.json", "base.json.d"]
    run = harness.Run(baselines.path)
    assert os.listdir(f"{baselines.path}.d") == [run.launches[0].module.cubin + ".cubin"]
    assert [record.raw for record in run.records[-2:]] == [
        {"type": "baseline", "runs": 3},
        {"type": "varies", "launches": [0],
         "places": [{"what": "argument", "index": 3, "at": 0, "size": 4}]}]
    assert len(cudatap.show_json(baselines.path)) == 2
    assert outline(baselines.diff(seeded(4, factor=6))) == [(1, None, "argument 3")]

    fresh = cudatap.record(*shlex.split(command_for(seeded(70000))), options=["--keep-aslr"])
    # As jq --sort-keys leaves it.
    baselines.path.write_text(json.dumps(run.document, indent=2, sort_keys=True))
    for pair in [(baselines.path, fresh), (fresh, baselines.path)]:
        result = cudatap.diff(*pair)
        assert result.exit_code == 0, result.stdout
        assert "ignored: 1 value that varied among the baseline's runs" in result.stdout
        assert cudatap.diff(*pair, "--strict").exit_code == 1


def test_buffers_that_vary_are_learned_and_the_others_still_count(baselines):
    def script(value=1, later="multiply"):
        return (f"{BUFFERS} device d 256; device e 256; fill e 256 0; fill d 256 {value};"
                f"launch stamp b; launch multiply c b 64 3; launch {later} e d 64 3")

    made = baselines.make([script()] * 3, "--hash")
    assert "results vary in 2 launches; the first is launch 0, stamp" in made.stderr
    assert "results vary in 2 of 3 launches, so this baseline is nearly blind" in made.stderr
    assert baselines.diff(script(), "--hash", "--keep-aslr")["verdict"] == "same"
    assert outline(baselines.diff(script(value=2), "--hash")) == [
        (2, "inputs", "input argument 1", "output argument 0")]


def tuned(trials, winner="multiply", uses=1):
    """Times two kernels on the same buffers, with a launch between the trials as Triton has."""
    script = BUFFERS + "device cache 64; fill cache 64 0;"
    for kernel in ("multiply", "multiply_in_tiles"):
        script += f"repeat {trials // 2} launch {kernel} b a 64 3;"
        script += f"launch look cache 0; launch {kernel} b a 64 3;" * trials
    return script + f"repeat {uses} launch {winner} b a 64 3; launch multiply c b 64 5"


def test_another_choice_after_another_number_of_trials_is_other_code(baselines, cudatap):
    made = baselines.make([tuned(6), tuned(8), tuned(7)], "--hash")
    assert "an autotuner's trials vary" in made.stderr
    for trials in (3, 20):
        again = baselines.diff(tuned(trials), "--hash")
        assert again["verdict"] == "same"
        assert noted(again, "the buffers of 30 launches (from launch 0 on), taken for an autotuner")
    other = baselines.diff(tuned(20, winner="multiply_in_tiles"), "--hash")
    first, = other["differences"]
    assert (first["a"], first["b"], first["origin"]) == (30, 100, "code")
    assert other["totals"]["inherited"] == 1
    extra, = baselines.diff(tuned(20, uses=2), "--hash")["differences"]
    assert (extra["a"], extra["b"]) == (None, 101)


def test_what_follows_a_choice_passes_also_where_its_own_output_is_in_doubt(baselines):
    """Two candidates share a name, as XLA's do. The trials leave other bytes in `b`."""
    plain, other = (f"load contents/{name}.cubin;" for name in ("contents", "changed"))
    calls = {"other": (other, "multiply b a 64 1"), "copy": (plain, "spread b a 256 1 1"),
             "plain": (plain, "multiply b a 64 1"), "loser": (plain, "multiply_in_tiles b a 64 7")}

    def script(order, count, winner):
        trials = "".join(calls[name][0] + f"launch look cache 0; launch {calls[name][1]};" * count
                         for name in order)
        return (f"{BUFFERS} device cache 64; fill cache 64 0; {trials} {plain} launch look c 0;"
                f"{calls[winner][0]} launch {calls[winner][1]}; {plain} launch multiply c b 64 5")

    forward, backward = list(calls), list(calls)[::-1]
    made = baselines.make([script(forward, 6, "plain"), script(backward, 8, "copy"),
                           script(forward, 7, "plain")], "--hash")
    assert "an autotuner's choices vary" in made.stderr
    comparison = baselines.diff(script(backward, 9, "other"), "--hash")
    assert comparison["verdict"] == "same", comparison["differences"]
    assert noted(comparison, "the outputs of 1 launch"), comparison["notes"]


def test_an_ignore_file_covers_an_argument_with_its_results_and_a_buffer(cudatap):
    a, b = (cudatap.record(*shlex.split(command_for(seeded(seed) + ";launch stamp c")),
                           options=["--hash"]) for seed in (1, 2))
    (cudatap.directory / "one").write_bytes(b"\xef\xbb\xbf# the seed\r\nargument 3 in ^multiply")
    (cudatap.directory / "two").write_text("output argument 0 in stamp\nkernel gone\n")
    assert outline(cudatap.diff_json(a, b, "--ignore", "one")) == [
        (2, "nondeterminism", "output argument 0")]
    both = cudatap.diff(a, b, "--ignore", "one", "--ignore", "two")
    assert both.exit_code == 0, both.stdout
    assert "two:2: 'kernel gone' matches nothing in these runs" in both.stdout

    (cudatap.directory / "bad").write_text("grid\nargument 1 multiply\n")
    for name, message in [("bad", "bad:2: '1 multiply' is more than one word; the form is"),
                          ("absent", "cannot read the ignore file absent: No such file"),
                          (".", "cannot read the ignore file .: Is a directory"),
                          ("/dev/zero", "has more than 1 MiB")]:
        refused = cudatap.diff(a, b, "--ignore", name)
        assert (refused.exit_code, refused.stdout) == (2, "")
        assert message in refused.stderr


@pytest.mark.parametrize("second, exit_code, message", [
    (command_for(PLAIN) + "; exit 3", 3, "run 2 ended with exit code 3"),
    ("kill -KILL $$", 137, "run 2 ended with signal 9"),
    ("true", 125, "run 2 has no launches"),
], ids=["fails", "killed", "empty"])
def test_a_bad_run_leaves_the_earlier_baseline_and_nothing_else(baselines, second, exit_code,
                                                                message):
    baselines.path.write_text("earlier")
    result = baselines.attempt(in_turn(command_for(PLAIN), second, "touch third"))
    assert result.exit_code == exit_code
    assert message in result.stderr and "base.json was not written" in result.stderr
    assert (baselines.path.read_text(), baselines.files()) == ("earlier", ["base.json"])


def test_what_cannot_give_a_baseline_is_refused(baselines):
    long = ["sh", "-c", command_for(BUFFERS + "repeat 200 launch multiply b a 1 1")]
    for program, options, exit_code, message in [
            (long, ["--max-size", "8K"], 125, "run 1 is incomplete"),
            (["./absent"], [], 127, "cannot run ./absent"),
            ([], [], 125, "baseline needs a program"),
            (["true"], ["--runs", "0"], 125, "--runs must be at least 1")]:
        result = baselines.attempt(program, *options)
        assert (result.exit_code, baselines.files()) == (exit_code, [])
        assert message in result.stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_once_and_ends_the_series(baselines, cudatap, send):
    # The program takes the signal for a request to stop early, and succeeds.
    program = (f"{command_for(PLAIN)}; trap 'echo stopping' TERM; echo READY; read line;"
               "echo WAITING; read line; exit 0")
    process = cudatap.start(harness.EXECUTABLE, "baseline", "-o", "base.json", "sh", "-c", program)
    harness.read_until(process, "READY")
    send(process.pid, signal.SIGTERM)
    harness.read_until(process, "stopping")
    result = cudatap.finish(process, "\n\n")
    assert result.exit_code == 128 + signal.SIGTERM
    assert "stopping" not in result.stdout and "READY" not in result.stdout
    assert "interrupted; base.json was not written" in result.stderr
    assert baselines.files() == []


def test_each_run_reads_the_same_input(baselines, cudatap):
    text = "".join(f"{number}\n" for number in range(50000))
    program = ["sh", "-c", f"cksum; exec {command_for(PLAIN)}"]
    expected = subprocess.run("cksum", input=text, text=True, capture_output=True).stdout
    assert baselines.attempt(program, "--runs", "2", input=text).stdout == expected * 2
    (cudatap.directory / "input").write_text(text)
    with open(cudatap.directory / "input") as file:
        assert baselines.attempt(program, "--runs", "2", stdin=file).stdout == expected * 2

    never_ending, writer = os.pipe()
    result = baselines.attempt(["sh", "-c", command_for(PLAIN)], "--runs", "2", stdin=never_ending)
    os.close(never_ending)
    os.close(writer)
    assert "nothing varies" in result.stderr


def test_the_later_runs_keep_randomisation_and_each_has_a_fresh_environment(baselines, cudatap):
    tell = "cat /proc/self/personality; echo $LD_PRELOAD"
    program = ["sh", "-c", f"{tell}; exec {command_for(PLAIN)}"]
    as_run, kept = (cudatap.record(*program, options=options).stdout
                    for options in ([], ["--keep-aslr"]))
    assert baselines.attempt(program).stdout == as_run + kept + kept


def test_one_run_is_a_baseline_with_a_warning_and_the_name_takes_a_rank(cudatap):
    result = cudatap.run("baseline", "-q", "--runs", "1", "-o", "%%base.%r.json", "sh", "-c",
                         command_for(PLAIN), env={"RANK": 2})
    assert result.stderr == (
        "cudatap: warning: one run cannot show what varies; give --runs 2 or more\n")
    assert harness.Run(cudatap.directory / "%base.2.json").all("baseline")[0].runs == 1


def test_damaged_records_are_refused(baselines, cudatap):
    baselines.make([PLAIN], "--runs", "1")
    whole = json.loads(baselines.path.read_text())
    grid = [{"what": "grid"}]
    for record, message in [
            ({"type": "varies", "launches": [2], "places": grid}, "names launch 2"),
            ({"type": "varies", "kernel": 9, "places": grid}, "names kernel 9"),
            ({"type": "varies", "kernel": 0, "places": [{"what": "mood"}]}, 'cannot be "mood"'),
            ({"type": "varies", "kernel": 0, "places": [{"what": "argument", "within": 1}]},
             '"within" must'),
            ({"type": "varying_launches", "first": 1, "kernels": []}, 'needs a "first" and'),
            ({"type": "varying_launches", "first": 0, "last": 5, "kernels": []}, "names launch 5"),
            ({"type": "baseline", "runs": 1, "pools": [99]}, "names allocation 99"),
            ({"type": "baseline", "runs": 0}, '"runs" from 1 up')]:
        baselines.path.write_text(json.dumps({**whole, "records": whole["records"] + [record]}))
        result = cudatap.diff(baselines.path, baselines.path)
        assert result.exit_code == 2
        assert "base.json is damaged" in result.stderr and message in result.stderr
