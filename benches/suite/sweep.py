"""Times each expression of `sweep/cases.txt` on both engines, and its counterpart in NumPy."""

import math
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import process
from .table import FAILED, Row, Table, add_ratio, figure

FOLDER = Path(__file__).parent.parent / "sweep"
SIZES = [8, 1000, 4_000_000]
SPEED_UP = "NumPy / jit"


@dataclass
class Case:
    xtl: str
    numpy: str
    bound: str  # what the specification ties its speed to, if anything


def read_cases() -> list[Case]:
    lines = [line for line in (FOLDER / "cases.txt").read_text().splitlines() if line and not line.startswith("#")]
    return [Case(*(field.strip() for field in [*line.split(" :: "), "", ""][:3])) for line in lines]


def names_in(source: str, known: list[str]) -> list[str]:
    words = set(re.findall(r"[\w:]+", source))
    return [name for name in known if name in words]


def program(expression: str, size: int, runs: int) -> str:
    """The timing loop, the inputs that the expression needs, and a function of those inputs."""
    lines = (FOLDER / "inputs.xtl").read_text().splitlines()
    inputs = {line.split()[0]: line for line in lines if line and not line.startswith("#")}
    arguments = needed = names_in(expression, list(inputs))
    while (more := names_in(" ".join(inputs[name] for name in needed), list(inputs))) != needed:
        needed = more
    passed = "@" if not arguments else arguments[0] if len(arguments) == 1 else f"({', '.join(arguments)})"
    return "\n".join(
        [
            (FOLDER / "timing.xtl").read_text(),
            f"size := {size}; side := {math.isqrt(size)}",
            *(inputs[name] for name in needed),
            f"u:c_ase := {{ {passed} -> {expression} }}",
            f"{runs} 'u:c_ase u:b_est {passed}",
        ]
    )


def time_xtl(xtl: str, engine: str, source: str) -> float | str:
    done = process.run([xtl, "eval", f"--{engine}", "--seed", "1", "-e", source])
    if done.status:
        done.report()
        return FAILED
    return float(done.output.splitlines()[-1])


def time_numpy(peer: "subprocess.Popen[str]", expression: str) -> float | str:
    assert peer.stdin and peer.stdout
    print(expression, file=peer.stdin, flush=True)
    answer = peer.stdout.readline().strip()
    return float(answer) if answer else FAILED


def run(tools: dict[str, str], only: re.Pattern[str], runs: int, engines: list[str], size: int) -> Table:
    cases = [case for case in read_cases() if only.search(case.xtl)]
    columns = [*engines, "NumPy", SPEED_UP, "tied to"]
    table = Table(f"Built-ins on {size:,} items, in microseconds", columns, [case.xtl for case in cases])
    peer = None
    if "NumPy" in tools:
        command = [tools["NumPy"], str(FOLDER / "numpy_peer.py"), str(size), str(runs)]
        peer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    for case in cases:
        source = program(case.xtl, size, runs)
        row: Row = {engine: time_xtl(tools["xtl"], engine, source) for engine in engines}
        if peer and case.numpy:
            row["NumPy"] = time_numpy(peer, case.numpy)
        add_ratio(row, SPEED_UP, figure(row, "NumPy"), figure(row, "jit"))
        table.add(case.xtl, row | {"tied to": case.bound})
    if peer:
        peer.communicate()
    ratios = {name: ratio for name, row in table.rows.items() if (ratio := figure(row, SPEED_UP))}
    if ratios:
        losses = [name for name in sorted(ratios, key=lambda name: ratios[name]) if ratios[name] < 1]
        untied = ", ".join(f"`{name}`" for name in losses if not table.rows[name]["tied to"]) or "none"
        table.note(f"NumPy is faster on {len(losses)} of {len(ratios)}. Those not tied, worst first: {untied}.")
    return table
