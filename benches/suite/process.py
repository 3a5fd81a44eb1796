"""Runs a program and measures it."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass
class Run:
    command: list[str]
    status: int
    output: str
    notes: list[str]  # the lines of standard error
    seconds: float
    peak_mib: float  # on Linux this never reads below the script's own

    def report(self, *details: str) -> None:
        heading = f"FAILED: {' '.join(self.command)[:200]} (exit status {self.status})"
        print(heading, *details, *self.notes[-8:], sep="\n  ", file=sys.stderr)


def run(command: list[str], limit: float = 0) -> Run:
    """Run once, for at most `limit` seconds (0: no limit)."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        began = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        signal.signal(signal.SIGALRM, lambda *_: os.kill(child.pid, signal.SIGKILL))
        signal.setitimer(signal.ITIMER_REAL, limit)
        _, status, usage = os.wait4(child.pid, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
        seconds, child.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        output, notes = out.read().decode(errors="replace"), err.read().decode(errors="replace").splitlines()
    return Run(command, child.returncode, output, notes, seconds, usage.ru_maxrss / 1024)
