#!/usr/bin/env python3
"""Makes docs/report.png: the page of `cudatap diff --html` for the example's two recordings.

It needs Chromium, and a build in build/ or in CUDATAP_BUILD.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))

import browser  # noqa: E402

DIFFERENT = 1


def main() -> None:
    cudatap = Path(os.environ.get("CUDATAP_BUILD") or ROOT / "build").resolve() / "bin/cudatap"
    with tempfile.TemporaryDirectory() as folder, browser.Browser() as tab:
        page = Path(folder) / "diff.html"
        result = subprocess.run([cudatap, "diff", "a.json", "b.json", "--html", page],
                                cwd=ROOT / "examples/recordings")
        if result.returncode != DIFFERENT:
            sys.exit("cudatap did not find the recordings different")
        tab.resize(1440, 680)
        tab.open(page)
        (ROOT / "docs/report.png").write_bytes(tab.screenshot())


if __name__ == "__main__":
    main()
