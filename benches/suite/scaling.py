"""Checks that jobs which are easily made quadratic take at most 15 times as long at 10 times the size."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from . import process
from .table import FAILED, Row, Table

LIMIT = 15
LARGEST = 2_000_000
PATIENCE = 60  # seconds for one run


@dataclass
class Job:
    name: str
    size: int  # the larger of the two
    source: Callable[[int], str]
    data: Callable[[int], str] = lambda _: ""  # the file data.txt beside the program


def steps(step: str) -> Callable[[int], str]:
    return lambda n: f"(_, v) := {n} '{{ (i, v) -> (i + 1, {step}) }} p_ower (1, r_oll! {n} r_eshape 9)\n'+ r_/ v"


def floats(count: int) -> str:
    return " ".join(str(index / 7) for index in range(count))


JOBS = [
    Job(
        "m_ember?", 200_000, lambda n: f"'+ r_/ (r_oll! {n} r_eshape 2 ^ 40) m_ember? r_oll! {n // 10} r_eshape 2 ^ 40"
    ),
    Job("Float scan", 100_000, lambda n: f"'+ r_/ '+ s_\\ s_in r_ange {n}"),
    Job("i_nclude<", 200_000, lambda _: 't_ally @ i_nclude< "data.txt"', lambda n: 'a "word"\\\n' * (n // 10)),
    Job("long literal", 100_000, lambda n: f"'+ r_/ {'1.25 -3.5 ' * (n // 2)}"),
    Job("printing Floats", 1_000_000, lambda n: f"s_in r_ange {n}"),
    Job("n_umbers", 1_000_000, lambda _: "'+ r_/ n_umbers []N_GET d_isclose f_irst []A_RGS @", floats),
    Job(
        "joining boxed strings",
        10_000,
        lambda n: f"t_ally d_isclose '{{ e_nclose (d_isclose _l) c_at d_isclose _r }} r_/ 'f_ormat m_ap r_ange {n}",
    ),
    Job("a_mend steps", 100_000, steps("v a_mend (i, i)")),
    Job("append steps", 100_000, steps("v c_at i")),
    Job("prepend steps", 100_000, steps("i c_at v")),
    Job("drop steps", 100_000, steps("1 d_rop v")),
]


def milliseconds(xtl: str, engine: str, job: Job, size: int, runs: int) -> float | None:
    with tempfile.TemporaryDirectory() as folder:
        program, data = Path(folder, "main.xtl"), Path(folder, "data.txt")
        program.write_text(job.source(size))
        data.write_text(job.data(size))
        times = []
        for _ in range(runs):
            done = process.run([xtl, "run", f"--{engine}", str(program), "--", str(data)], PATIENCE)
            if done.status:
                done.report(job.name)
                return None
            times.append(1000 * done.seconds)
        return min(times)


def run(xtl: str, only: re.Pattern[str], runs: int, engines: list[str]) -> Table:
    # Start-up can hide the growth up to the stated size, so the smaller jobs also run at ten times that.
    cases = {f"{job.name} of {job.size:,}, --{e}": (job, e) for job in JOBS for e in engines}
    cases = {name: case for name, case in cases.items() if only.search(name)}
    columns = ["a tenth", "this size", "ten times", "worst growth"]
    table = Table("Scaling, in milliseconds for the whole process", columns, list(cases))
    for name, (job, engine) in cases.items():
        row: Row = {}
        times: list[float] = []
        sizes = [size for size in (job.size // 10, job.size, job.size * 10) if size <= LARGEST]
        for column, size in zip(columns, sizes, strict=False):
            time = milliseconds(xtl, engine, job, size, runs)
            row[column] = time or FAILED
            if not time:
                break
            times.append(time)
        else:
            growth = max(after / before for before, after in pairwise(times))
            row["worst growth"] = growth if growth <= LIMIT else f"{growth:.0f} {FAILED}"
        table.add(name, row)
    return table
