#!/usr/bin/env python3
"""Run xtl's benchmarks: the comparison with peers, the sweep of the built-ins and the scaling checks."""

import argparse
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from suite import chart, compare, scaling, sweep
from suite.table import Table

ROOT = Path(__file__).resolve().parent.parent
PARTS = ["compare", "sweep", "scaling"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", metavar="PART", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    add("--xtl", metavar="PATH", help="the binary to time (default: build the release one)")
    add("--python", metavar="PATH", default=sys.executable, help="a Python with NumPy and JAX")
    add("--bqn", metavar="PATH", default="BQN", help="CBQN")
    add("--only", metavar="REGEX", type=re.compile, default="", help="keep the rows whose name matches")
    add("--runs", metavar="N", type=int, default=3, help="keep the best of N runs (default: 3)")
    add("--only-fast-peers", action="store_true", help=f"stop a peer once it is {compare.SLOW} times behind")
    add("--sizes", metavar="N", type=int, nargs="+", default=sweep.SIZES, help="the sweep's numbers of items")
    add("--engines", nargs="+", choices=["interp", "jit"], default=["interp", "jit"], help="for sweep and scaling")
    add("--markdown", metavar="FILE", type=Path, help="write the tables as Markdown")
    add("--json", metavar="FILE", type=Path, help="write the tables as JSON")
    add("--chart", metavar="FILE", type=Path, help="draw the comparison as SVG")
    args = parser.parse_args()
    args.parts = args.parts or PARTS
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {' '.join(sorted(unknown))}")
    if args.runs < 1 or min(args.sizes) < 8:
        parser.error("--runs must be at least 1, and each of --sizes at least 8")
    if args.chart and "compare" not in args.parts:
        parser.error("--chart draws the part `compare`")
    if args.xtl and not shutil.which(args.xtl):
        parser.error(f"cannot run {args.xtl}")
    return args


def find_tools(args: argparse.Namespace) -> dict[str, str]:
    if not args.xtl and subprocess.call(["cargo", "build", "--release"], cwd=ROOT):
        sys.exit("xtl did not build")
    xtl = args.xtl or str(ROOT / "target/release/xtl")
    wanted = {"NumPy": args.python, "JAX": args.python, "CBQN": args.bqn, "C": "gcc", "xtl": xtl}
    tools = {name: path for name, program in wanted.items() if (path := shutil.which(program))}
    for name in tools.keys() & {"NumPy", "JAX"}:
        probe = f"import importlib.util as u; exit(not u.find_spec('{name.lower()}'))"
        if subprocess.call([tools[name], "-c", probe]):
            del tools[name]
    print("missing peers:", ", ".join(name for name in wanted if name not in tools) or "none")
    return tools


def main() -> int:
    args = parse_arguments()
    tools = find_tools(args)
    tables: list[Table] = []
    if "compare" in args.parts:
        tables.append(compare.run(tools, args.only, args.runs, args.only_fast_peers))
        if args.chart:
            args.chart.write_text(chart.draw(tables[-1]), encoding="utf-8")
    if "sweep" in args.parts:
        tables += [sweep.run(tools, args.only, args.runs, args.engines, size) for size in args.sizes]
    if "scaling" in args.parts:
        tables.append(scaling.run(tools["xtl"], args.only, args.runs, args.engines))
    if args.markdown:
        args.markdown.write_text("\n".join(table.markdown() for table in tables), encoding="utf-8")
    if args.json:
        args.json.write_text(json.dumps({table.title: table.rows for table in tables}, indent=2), encoding="utf-8")
    if not any(table.rows for table in tables):
        sys.exit("--only matches no row")
    return int(any(table.has_failure() for table in tables))


if __name__ == "__main__":
    sys.exit(main())
