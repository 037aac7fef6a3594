"""How much resident memory cudatap adds to the recorded process, and whether that grows."""

from dataclasses import dataclass

import machine
from loop_process import Burst, Folders, LoopProcess, Setting

# The recorder's segment fills and is let go again, so one sample would catch it by chance.
SAMPLE_LAUNCHES = 10_000
SHORT_RUN_LAUNCHES = 100_000
KB_TO_MB = 1024 / 1e6

CUDATAP = Setting("cudatap", cudatap=())
JIT = Setting("cudatap, JIT-compiled", "launch-loop-jit", cudatap=())
JIT_WITHOUT_CUPTI = Setting("cudatap --cupti off, JIT-compiled", "launch-loop-jit",
                            cudatap=("--cupti", "off"))
READING = Setting("cudatap, kernel reads constants", arguments=("--read-constants",), cudatap=())


@dataclass(frozen=True)
class Increase:
    """In MB above the same program run natively. Each figure compares the highest samples."""

    setting: str
    native: float
    resident: float
    anon: float
    file: float
    shmem: float
    peak: float  # The kernel's high-water mark, which also sees start-up


@dataclass(frozen=True)
class TargetMemory:
    increases: list[Increase]
    cupti_share: float


@dataclass(frozen=True)
class Growth:
    launches: int
    resident_by_tenth: list[float]  # The highest sample in each tenth of the run, in MB


def measure(folders: Folders) -> TargetMemory:
    natives: dict[Setting, list[Burst]] = {}
    increases = {}
    for setting in (CUDATAP, READING, JIT, JIT_WITHOUT_CUPTI):
        native = Setting("Native", setting.program, setting.arguments)
        if native not in natives:
            natives[native] = _sample(folders, native, SHORT_RUN_LAUNCHES)
        recorded = _sample(folders, setting, SHORT_RUN_LAUNCHES)
        increases[setting] = Increase(
            setting.name, _highest(natives[native], "rss_kb"),
            *(_highest(recorded, field) - _highest(natives[native], field)
              for field in ("rss_kb", "anon_kb", "file_kb", "shmem_kb", "peak_kb")))
    return TargetMemory(list(increases.values()),
                        increases[JIT].resident - increases[JIT_WITHOUT_CUPTI].resident)


def measure_growth(folders: Folders, launches: int) -> Growth:
    samples = _sample(folders, CUDATAP, max(launches, 10 * SAMPLE_LAUNCHES))
    tenths = [samples[len(samples) * i // 10:len(samples) * (i + 1) // 10] for i in range(10)]
    return Growth(len(samples) * SAMPLE_LAUNCHES, [_highest(tenth, "rss_kb") for tenth in tenths])


def table(memory: TargetMemory) -> list[str]:
    lines = ["| Setting | Native, MB | Added, MB | Anonymous | Files | Shared | Added at peak |",
             "|---|---|---|---|---|---|---|"]
    lines += [f"| {row.setting} | {row.native:.1f} | {row.resident:+.1f} | {row.anon:+.1f} "
              f"| {row.file:+.1f} | {row.shmem:+.1f} | {row.peak:+.1f} |"
              for row in memory.increases]
    return lines + ["", f"CUPTI's share in the JIT-compiled case: {memory.cupti_share:.1f} MB."]


def growth_table(growth: Growth) -> list[str]:
    tenths = growth.resident_by_tenth
    return [
        "| Launches | " + " | ".join(f"{growth.launches * i // 10:,}" for i in range(1, 11)) + " |",
        "|---" * 11 + "|",
        "| Resident, MB | " + " | ".join(f"{value:.1f}" for value in tenths) + " |",
        "",
        f"From the first tenth to the last: {tenths[-1] - tenths[0]:+.1f} MB.",
    ]


def _sample(folders: Folders, setting: Setting, launches: int) -> list[Burst]:
    bursts = [SAMPLE_LAUNCHES] * (launches // SAMPLE_LAUNCHES)
    with LoopProcess(setting, folders, machine.place(0), bursts) as loop:
        loop.wait_until_ready()
        samples = [loop.next_burst() for _ in bursts]
        loop.finish()
    return samples


def _highest(samples: list[Burst], field: str) -> float:
    return KB_TO_MB * max(int(getattr(sample, field)) for sample in samples)
