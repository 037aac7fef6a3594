"""The CPU time of `cudatap report` on long runs, and of the page in a headless Chromium.

Needs no GPU. Example: CUDATAP_BUILD=build python3 tests/bench/report_page.py --launches 100000
"""

import argparse
import json
import os
import re
import statistics
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests"))

import browser  # noqa: E402

# A recording whose launches are repeated, and whether each then gets another last word.
CASES = {
    "`blur`, each launch with another argument": ("tests/recordings/blur-timing-verify.json", True),
    "PyTorch, a step that repeats": ("tests/recordings/torch-step.json", False),
    "PyTorch, each launch with another argument": ("tests/recordings/torch-step.json", True),
}

ACTIONS = {
    "search": """const field = document.getElementById("search");
      field.value = ["7", "77", "e 12", ""][turn % 4];
      field.dispatchEvent(new Event("input"));""",
    "scroll": """const table = document.getElementById("table");
      table.scrollTop = (turn * 0.377 % 1) * table.scrollHeight;""",
    "choose": f"""location.hash = "#launch=" + Math.floor((turn * 0.377 % 1) * launches);
      await new Promise((resolve) => addEventListener("hashchange", resolve, {{ once: true }}));
      await {browser.SETTLED};""",
}
TURNS = 20


def write_long_run(source: Path, path: Path, count: int, varies: bool) -> None:
    run = json.loads(source.read_text())
    launches = [record for record in run["records"] if record["type"] == "launch"]
    records = [record for record in run["records"]
               if record["type"] not in ("launch", "timing", "free")]
    for n in range(count):
        launch = dict(launches[n % len(launches)])
        launch.update(n=n, time=10 ** 9 + 4000 * n)
        if varies:
            launch["params"] = launch["params"][:-8] + struct.pack("<i", n).hex()
        records.append(launch)
        start = launch["time"] + 9000
        records.append({"type": "timing", "launch": n, "start": start, "end": start + 3000})
    run["records"] = records
    run["end"].update(launches=count, launches_seen=count)
    path.write_text(json.dumps(run))


def busy_seconds(tab: browser.Browser) -> float:
    """The CPU time of the page's thread since it was opened. Other load changes it little."""
    metrics = tab.call("Performance.getMetrics")["metrics"]
    return float(next(each["value"] for each in metrics if each["name"] == "ThreadTime"))


def median_milliseconds(tab: browser.Browser, action: str, launches: int) -> float:
    """With the layout and the painting that follow."""
    times = []
    for turn in range(TURNS):
        start = busy_seconds(tab)
        tab.evaluate(f"""(async (turn, launches) => {{
          {action}
          await new Promise(requestAnimationFrame);
          await new Promise((resolve) => setTimeout(resolve));
        }})({turn}, {launches})""")
        times.append(busy_seconds(tab) - start)
    return 1000 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=100_000)
    count = parser.parse_args().launches
    cudatap = Path(os.environ.get("CUDATAP_BUILD", "build")) / "bin/cudatap"
    print("| Run | Writing, s | Peak MB | Page, MB | Opening, s | Search, ms | Scroll, ms "
          "| Another launch, ms |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder, browser.Browser() as tab:
        tab.call("Performance.enable")
        run, page = Path(folder) / "run.json", Path(folder) / "run.html"
        for name, (source, varies) in CASES.items():
            # In a child, whose memory would else count as cudatap's.
            if (child := os.fork()) == 0:
                write_long_run(ROOT / source, run, count, varies)
                os._exit(0)
            os.waitpid(child, 0)
            process = subprocess.Popen([cudatap, "report", run, "-o", page, "--no-sass"],
                                       stderr=subprocess.DEVNULL)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            assert process.returncode == 0, f"cudatap failed on: {name}"
            tab.open(page)
            opening = busy_seconds(tab)
            times = [median_milliseconds(tab, action, count) for action in ACTIONS.values()]
            tab.open(page, f"#launch={count - 1}")
            tab.press("3")
            assert re.search(f"bank 0: |cudatap bank .* --launch {count - 1}", tab.text("#panes"))
            assert not tab.problems, tab.problems
            print(f"| {name} | {usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss / 977:.0f} "
                  f"| {page.stat().st_size / 1e6:.1f} | {opening:.1f} | "
                  + " | ".join(f"{each:.0f}" for each in times) + " |", flush=True)


if __name__ == "__main__":
    main()
