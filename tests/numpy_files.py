"""Check xtl's .npy reader and writer against NumPy: `python tests/numpy_files.py target/release/xtl`."""

import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

INTS = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
FLOATS = ["f2", "f4", "f8"]
SHAPES = [(), (0,), (7,), (3, 0, 2), (2, 5), (2, 3, 4), (20_000, 2)]
# A file in Fortran order is read in tiles, and these have several, with parts left over.
TILED_SHAPES = [(4201, 301), (400_001, 3), (3, 400_001), (67, 129, 131), (4500, 1, 70, 3), (3, 5, 7, 9, 11, 13, 17)]


def samples(dtype: np.dtype[np.generic]) -> NDArray[np.generic]:
    """Values that reach both ends of what fits."""
    if dtype.kind == "b":
        return np.array([1, 0, 0, 1, 1], dtype)
    if dtype.kind == "f":
        real = np.finfo(dtype.str)
        return np.array([1.5, -0.0, real.max, real.min, real.smallest_subnormal, np.inf, np.nan], dtype)
    whole = np.iinfo(dtype.str)
    return np.array([5, whole.min, min(whole.max, 2**63 - 1), 0, 1, 100, 2], dtype)


def round_trips(xtl: Path, folder: Path) -> Iterator[tuple[str, bool]]:
    """xtl loads what NumPy wrote and saves it again, and NumPy finds the same items."""
    for code, order, shape, fortran in itertools.product(INTS + FLOATS, "<>", SHAPES, (False, True)):
        dtype = np.dtype(order + code)
        array = np.resize(samples(dtype), shape).astype(dtype).copy(order="F" if fortran else "C")
        np.save(folder / "in.npy", array)
        readers = {"[]F_LOATS": "float64"} | ({"[]I_NTS": "int64"} if code in INTS else {})
        for reader, wide in readers.items():
            done = run(xtl, folder, f'({reader} "in.npy") []S_AVE "out.npy"')
            name = f"{reader} of {dtype.str} {shape} {fortran=}"
            if done.stdout != f"{array.size}\n":
                yield name, False
                continue
            back = np.load(folder / "out.npy")
            yield name, back.dtype == wide and np.array_equal(back, array.astype(wide), equal_nan=True)


def tiles(xtl: Path, folder: Path) -> Iterator[tuple[str, bool]]:
    """Every item of a large array in Fortran order finds its place, from a file and from a pipe."""
    for code, shape in itertools.product(["<i8", ">u2", "i1"], TILED_SHAPES):
        array = np.asfortranarray(np.random.default_rng(1).integers(0, 2**40, shape).astype(code))
        np.save(folder / "in.npy", array)
        for source, piped in [("in.npy", b""), ("/dev/stdin", (folder / "in.npy").read_bytes())]:
            (folder / "out.npy").unlink(missing_ok=True)
            command = [str(xtl), "--threads", "2", "-e", f'([]I_NTS "{source}") []S_AVE "out.npy"']
            done = subprocess.run(command, cwd=folder, input=piped, capture_output=True, check=False)
            same = done.returncode == 0 and np.array_equal(np.load(folder / "out.npy"), array)
            yield f"{code} {shape} from {source}", same


def refusals(xtl: Path, folder: Path) -> Iterator[tuple[str, bool]]:
    path = folder / "in.npy"

    def refused(reader: str, cause: str) -> tuple[str, bool]:
        done = run(xtl, folder, f'{reader} "in.npy"')
        return f"{reader} names {cause}", done.returncode == 1 and cause in done.stderr and "in.npy" in done.stderr

    for array, reader, cause in [
        (np.array([1.0]), "[]I_NTS", "<f8"),
        (np.array([2**63], "u8"), "[]I_NTS", "too large"),
        (np.array([1j]), "[]F_LOATS", "<c16"),
        (np.array(["ab"]), "[]F_LOATS", "<U2"),
        (np.array([None]), "[]F_LOATS", "|O"),
        (np.zeros(2, [("x", "i4")]), "[]I_NTS", "records"),
    ]:
        np.save(path, array)
        yield refused(reader, cause)
    np.save(path, np.arange(100))
    whole = path.read_bytes()
    for length in (9, 40, len(whole) - 1):
        path.write_bytes(whole[:length])
        yield refused("[]I_NTS", "cut short")
    np.save(path, np.ones((2000, 1000), "i8", order="F"))
    path.write_bytes(path.read_bytes()[:-1])
    yield refused("[]I_NTS", "cut short")
    path.write_text("1,2,3\n4,5,6\n")
    yield refused("[]I_NTS", "not a .npy file")


def run(xtl: Path, folder: Path, source: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([xtl, "eval", "-e", source], cwd=folder, capture_output=True, text=True, check=False)


def main() -> int:
    xtl = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        results = [result for check in (round_trips, tiles, refusals) for result in check(xtl, Path(folder))]
    failed = [name for name, passed in results if not passed]
    print(*failed, f"numpy: {len(results) - len(failed)} passed, {len(failed)} failed", sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
