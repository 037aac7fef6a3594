"""Runs launch_loop.cu, alone or under a tool, and checks that the tool did its whole job."""

import json
import os
import re
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from machine import Placement

PATIENCE_SECONDS = 60


class LoopFailed(Exception):
    pass


@dataclass(frozen=True)
class Setting:
    name: str
    program: str = "launch-loop"
    arguments: tuple[str, ...] = ()
    cudatap: tuple[str, ...] | None = None  # Options of `cudatap run`; None to run without it
    wrapper: tuple[str, ...] = ()  # Another tool's command


@dataclass(frozen=True)
class Folders:
    build: Path
    scratch: Path


@dataclass(frozen=True)
class Burst:
    launches: int
    seconds: float
    rss_kb: int
    peak_kb: int
    anon_kb: int
    file_kb: int
    shmem_kb: int


@dataclass(frozen=True)
class Ending:
    run_seconds: float  # From starting the command until it has exited
    wait_seconds: float  # The part of that after the program's own exit
    file_bytes: int


class LoopProcess:
    """Runs `bursts` one after another or, given none, each that burst() asks for."""

    def __init__(self, setting: Setting, folders: Folders, placement: Placement,
                 bursts: Sequence[int] = ()) -> None:
        self.setting = setting
        self._folder = tempfile.TemporaryDirectory(dir=folders.scratch)
        self._run_file = Path(self._folder.name) / "run.json"
        self._unread = b""
        self._program: int | None = None
        command = list(setting.wrapper)
        if setting.cudatap is not None:
            command += [str(folders.build / "bin/cudatap"), "run", "--quiet",
                        "-o", str(self._run_file), *setting.cudatap, "--"]
        command += [str(folders.build / "tests/bench" / setting.program), *setting.arguments,
                    "--cpu", str(placement.launcher), *map(str, bursts)]
        os.sched_setaffinity(0, placement.others)  # The command inherits it
        self._started = time.monotonic()
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                         bufsize=0, start_new_session=True)
        assert self._process.stdin and self._process.stdout
        self._requests, self._reports = self._process.stdin, self._process.stdout

    def __enter__(self) -> "LoopProcess":
        return self

    def __exit__(self, *_: object) -> None:
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._requests.close()
        self._reports.close()
        if self._program is not None:
            os.close(self._program)
        self._folder.cleanup()

    def wait_until_ready(self) -> None:
        pid = self._read_report()["pid"]
        try:
            self._program = os.pidfd_open(pid)
        except OSError:
            pass  # Then the wait counts from the program's last words, which overstates it.

    def burst(self, launches: int) -> Burst:
        try:
            self._requests.write(b"%d\n" % launches)
        except BrokenPipeError:
            raise self._failure("it ended early") from None
        return self.next_burst()

    def next_burst(self) -> Burst:
        return Burst(**self._read_report())

    def request_exit(self) -> None:
        self._requests.close()

    def finish(self) -> Ending:
        self.request_exit()
        launches = self._read_report()["total"]
        if self._program is not None:
            select.select([self._program], [], [], PATIENCE_SECONDS)
        program_ended = time.monotonic()
        exit_code = self._process.wait()  # With a timeout it would poll, and blur the time
        ended = time.monotonic()
        if exit_code != 0:
            raise self._failure(f"it exited with {exit_code}")
        size = 0 if self.setting.cudatap is None else self._check_run_file(launches)
        return Ending(ended - self._started, ended - program_ended, size)

    def _read_report(self) -> Any:
        while True:
            while b"\n" not in self._unread:
                if not select.select([self._reports], [], [], PATIENCE_SECONDS)[0]:
                    raise self._failure(f"it said nothing for {PATIENCE_SECONDS} s")
                data = self._reports.read(65536)
                if not data:
                    raise self._failure("it ended early")
                self._unread += data
            line, _, self._unread = self._unread.partition(b"\n")
            if line.startswith(b"{"):  # compute-sanitizer writes to stdout too
                return json.loads(line)

    def _check_run_file(self, launches: int) -> int:
        """A recorder that gave up would look fast. Returns the file's size."""
        size = self._run_file.stat().st_size
        with self._run_file.open("rb") as file:
            file.seek(max(0, size - 65536))
            tail = file.read().decode(errors="replace")
        found = re.search(r'"end":\s*(?={)', tail)
        end = json.JSONDecoder().raw_decode(tail, found.end())[0] if found else {}
        if end.get("launches") != launches or end.get("gaps"):
            raise self._failure(f"the run lacks some of its {launches} launches: {end}")
        return size

    def _failure(self, cause: str) -> LoopFailed:
        return LoopFailed(f"{self.setting.name}: {cause}")
