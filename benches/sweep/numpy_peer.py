"""Reads NumPy expressions, one to a line, and answers each with the microseconds that it takes."""

import math
import sys
import time
import timeit
from typing import Any

import numpy as np


def inputs(size: int) -> dict[str, Any]:
    """The arrays of inputs.xtl, with positions counted from 0."""
    rng, side = np.random.default_rng(1), math.isqrt(size)
    named: dict[str, Any] = {"np": np, "rng": rng, "n": size, "half": size // 2, "third": side // 3, "side": side}
    for one, other, make in [
        ("i", "j", lambda: rng.integers(1, 1001, size)),
        ("w", "v", lambda: rng.integers(1, 2**40, size)),
        ("x", "y", lambda: 4 * rng.random(size)),
        ("p", "q", lambda: rng.random(size) < 0.5),
        ("c", "d", lambda: rng.integers(97, 123, size, np.uint32)),
    ]:
        named |= {one: make(), other: make()}
    for name in "ixyp":
        named |= {f"m{name}": named[name][: side * side].reshape(side, side), f"r{name}": named[name][:side]}
    eights = size // 8 * 8
    return named | {
        "places": rng.integers(0, size, size),
        "counts": rng.integers(0, 3, size),
        "lines": rng.integers(0, side, side),
        "copy": named["x"].copy(),
        "thin": named["x"][:eights].reshape(-1, 4),
        "cube": named["x"][:eights].reshape(2, -1, 4),
        "words": named["c"][:eights].reshape(-1, 8),
        "digits": named["i"][:eights].reshape(4, -1),
        "amended": amended,
    }


def amended(array: np.ndarray, where: np.ndarray | int, values: np.ndarray | float) -> np.ndarray:
    result = array.copy()
    result[where] = values
    return result


def microseconds(timer: timeit.Timer) -> float:
    done, seconds = 0, 0.0
    while seconds < 0.025:
        batch = 1 + done // 4
        done, seconds = done + batch, seconds + timer.timeit(batch)
    return 1e6 * seconds / done


def main() -> None:
    named, runs = inputs(int(sys.argv[1])), int(sys.argv[2])
    for expression in sys.stdin:
        timer = timeit.Timer(expression, globals=named)
        timer.timeit(1)
        best = min(microseconds(timer) for _ in range(runs))
        if "@" in expression:
            time.sleep(0.2)  # BLAS threads spin for a while, and would slow whatever is timed next
        print(best, flush=True)


if __name__ == "__main__":
    main()
