"""The time of a launch under each tool, as a ratio to native.

Launch times drift by more than cudatap adds, both over time and from process to process. So each
round starts one fresh process for every setting, and those take turns on one core in short bursts.
Ratios are taken within a round. A process's bursts are summed, so rare costs count in full.
"""

import contextlib
import sys
from dataclasses import dataclass

import machine
from estimate import Estimate, estimate
from loop_process import Folders, LoopFailed, LoopProcess, Setting

# Together more than two of the recorder's segments.
BURST_LAUNCHES = 25_000
BURSTS = 4
SANITIZER_LAUNCHES = 4_000

NATIVE = Setting("Native")
NATIVE_JIT = Setting("Native, JIT-compiled (shows the noise)", "launch-loop-jit")
NATIVE_READING = Setting("Native, kernel reads constants", arguments=("--read-constants",))

# A setting, and the native one that it is divided by.
Pair = tuple[Setting, Setting]


@dataclass(frozen=True)
class LoopTime:
    setting: str
    baseline: str
    microseconds: Estimate
    ratio: Estimate


def measure_defaults(folders: Folders, rounds: int) -> list[LoopTime]:
    return _measure(folders, rounds, [
        (NATIVE, NATIVE),
        (Setting("cudatap", cudatap=()), NATIVE),
        (Setting("cudatap --crash", cudatap=("--crash",)), NATIVE),
        (NATIVE_JIT, NATIVE),
        (Setting("cudatap, JIT-compiled", "launch-loop-jit", cudatap=()), NATIVE_JIT),
    ])


def measure_peers(folders: Folders, rounds: int) -> list[LoopTime]:
    reading = Setting("cudatap, kernel reads constants", arguments=NATIVE_READING.arguments,
                      cudatap=())
    pairs = [
        (NATIVE, NATIVE),
        (Setting("cudatap --timing", cudatap=("--timing",)), NATIVE),
        (NATIVE_READING, NATIVE),
        (reading, NATIVE_READING),
    ]
    if cupti := machine.find_cupti():
        pairs.append((Setting("CUPTI activity tracing", arguments=("--trace", cupti)), NATIVE))
    else:
        print("left out: CUPTI activity tracing, since libcupti was not found", file=sys.stderr)
    times = _measure(folders, rounds, pairs)
    return times + _measure_sanitizer(folders, times[0].microseconds.samples)


def measure_threads(folders: Folders, rounds: int) -> list[LoopTime]:
    """A launch's time is that of all threads' launches, divided by their number."""
    eight = ("--threads", "8")
    native = Setting("Native, 8 threads", arguments=eight)
    pairs = [(native, native), (Setting("cudatap", arguments=eight, cudatap=()), native)]
    if cupti := machine.find_cupti():
        tracing = Setting("CUPTI activity tracing", arguments=(*eight, "--trace", cupti))
        pairs.append((tracing, native))
    return _measure(folders, rounds, pairs)


def table(times: list[LoopTime]) -> list[str]:
    lines = ["| Setting | µs a launch | Against native | Rounds |", "|---|---|---|---|"]
    for time in times:
        ratio = "1" if time.setting == time.baseline else time.ratio.format(3)
        lines.append(f"| {time.setting} | {time.microseconds.format(2)} | {ratio} "
                     f"| {len(time.ratio.samples)} |")
    return lines


def _measure(folders: Folders, rounds: int, pairs: list[Pair]) -> list[LoopTime]:
    settings = [setting for setting, _ in pairs]
    results = [_play_round(folders, number, settings) for number in range(rounds)]
    return [LoopTime(setting.name, baseline.name,
                     estimate(result[setting] for result in results),
                     estimate(result[setting] / result[baseline] for result in results))
            for setting, baseline in pairs]


def _play_round(folders: Folders, number: int, settings: list[Setting]) -> dict[Setting, float]:
    """Returns microseconds a launch."""
    # No setting is always first to start, or first to run.
    shift = number % len(settings)
    order = settings[shift:] + settings[:shift]
    seconds = dict.fromkeys(settings, 0.0)
    with contextlib.ExitStack() as stack:
        loops = [stack.enter_context(LoopProcess(setting, folders, machine.place(number)))
                 for setting in order]
        for loop in loops:
            loop.wait_until_ready()
        for turn in range(BURSTS):
            # There and back again, which cancels a steady drift.
            for loop in loops if turn % 2 == 0 else loops[::-1]:
                seconds[loop.setting] += loop.burst(BURST_LAUNCHES).seconds
        for loop in loops:
            loop.request_exit()
        for loop in loops:
            loop.finish()
    return {setting: 1e6 * total / (BURSTS * BURST_LAUNCHES) for setting, total in seconds.items()}


def _measure_sanitizer(folders: Folders, native: list[float]) -> list[LoopTime]:
    """It runs alone, and once or twice: it is slow to start, and far above the noise."""
    sanitizer = machine.find_sanitizer()
    if sanitizer is None:
        print("left out: compute-sanitizer, which was not found", file=sys.stderr)
        return []
    setting = Setting("compute-sanitizer", wrapper=(sanitizer,))
    samples = []
    try:
        for number in range(min(2, len(native))):
            with LoopProcess(setting, folders, machine.place(number), [SANITIZER_LAUNCHES]) as loop:
                loop.wait_until_ready()
                samples.append(1e6 * loop.next_burst().seconds / SANITIZER_LAUNCHES)
                loop.finish()
    except LoopFailed as failure:  # It refuses some virtual machines
        print(f"left out: {failure}", file=sys.stderr)
        return []
    baseline = estimate(native).median
    return [LoopTime(setting.name, NATIVE.name, estimate(samples),
                     estimate(sample / baseline for sample in samples))]
