"""Times xtl against NumPy, JAX, CBQN and hand-written C, checking every output.

xtl is timed as a whole process, compilation included. Each peer takes the size as its argument and times itself:
its last line on stderr is seconds, leaving out process start, imports and JAX's compilation.
"""

import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from . import process
from .table import FAILED, Row, Table, add_ratio, cell, figure

WORKLOADS = Path(__file__).parent.parent / "workloads"
PEERS = {"JAX": "jax_peer.py", "CBQN": "peer.bqn", "NumPy": "numpy_peer.py"}  # in running order
# The last two flags change no result; without them GCC leaves sqrt and some selects scalar.
CFLAGS = ["-O3", "-march=native", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
SLOW = 5  # a peer this many times slower than the best is not run again
SPEED_UP = "best peer / xtl"


def measure(name: str, command: list[str], expected: str, limit: float) -> Row:
    """The columns that one run fills."""
    done = process.run(command, limit)
    if limit and done.seconds >= limit:
        return {name: "slow"}
    timed = name == "xtl" or (done.notes and re.fullmatch(r"\d+(\.\d+)?(e-\d+)?", done.notes[-1]))
    if done.status or done.output != expected or not timed:
        done.report(f"expected {expected!r}", f"printed  {done.output[:500]!r}")
        return {name: FAILED}
    if name == "xtl":
        return {name: 1000 * done.seconds, "xtl MiB": done.peak_mib}
    return {name: 1000 * float(done.notes[-1])}


def best_peer(row: Row) -> float | None:
    return min((time for peer in PEERS if (time := figure(row, peer))), default=None)


def compare(folder: Path, tools: dict[str, str], build: Path, runs: int, only_fast: bool) -> Row:
    size = re.findall(r"(?m)^size := (\d+)", (folder / "main.xtl").read_text())[0]
    expected = (folder / "expected.txt").read_text()
    commands = {p: [tools[p], str(folder / f), size] for p, f in PEERS.items() if p in tools and (folder / f).exists()}
    row: Row = {}
    if "C" in tools and (folder / "limit.c").exists():
        commands["C"] = [str(build / folder.name), size]
        if subprocess.call([tools["C"], *CFLAGS, str(folder / "limit.c"), "-o", commands["C"][0], "-lm"]):
            row["C"] = FAILED
    commands["xtl"] = [tools["xtl"], "--jit", str(folder / "main.xtl")]
    for _ in range(runs):
        for name, command in commands.items():
            cutoff = SLOW * (best_peer(row) or 0) if name in PEERS else 0
            if isinstance(row.get(name), str) or 0 < cutoff < (figure(row, name) or 0):
                continue
            limit = cutoff / 1000 + 1 if only_fast and cutoff and name not in row else 0  # a second to start up
            for column, value in measure(name, command, expected, limit).items():
                row[column] = value if isinstance(value, str) else min(value, figure(row, column) or value)
    add_ratio(row, SPEED_UP, best_peer(row), figure(row, "xtl"))
    add_ratio(row, "xtl / C", figure(row, "xtl"), figure(row, "C"))
    return row


def run(tools: dict[str, str], only: re.Pattern[str], runs: int, only_fast: bool) -> Table:
    names = sorted(path.parent.name for path in WORKLOADS.glob("*/main.xtl") if only.search(path.parent.name))
    columns = ["NumPy", "JAX", "CBQN", "C", "xtl", "xtl MiB", SPEED_UP, "xtl / C"]
    table = Table("Workloads, in milliseconds", columns, names)
    with tempfile.TemporaryDirectory() as build:
        for name in names:
            table.add(name, compare(WORKLOADS / name, tools, Path(build), runs, only_fast))
    for column in (SPEED_UP, "xtl / C"):
        ratios = [ratio for row in table.rows.values() if (ratio := figure(row, column))]
        # There is a mean only if every workload has a figure, so that a failure cannot flatter it.
        if ratios and len(ratios) == len(names):
            table.note(f"Geometric mean of {column}: {cell(statistics.geometric_mean(ratios))}.")
    return table
