"""ViennaCL solves a banded system of so many rows, by twenty conjugate gradients a round."""

import ctypes
import os
from pathlib import Path
from typing import Any

import numpy

from workload import Workload, main, output_of

ITERATIONS = 20
OFFSETS = -64, -1, 0, 1, 64
DIAGONAL = 4.1
SOURCE = Path(__file__).with_name("viennacl_solver.cpp")
FOLDER = Path(os.environ.get("YOKECL_APPLICATIONS") or SOURCE.parents[2] / "build-applications")


def solver() -> ctypes.CDLL:
    """ViennaCL is only headers."""
    library = FOLDER / "viennacl_solver.so"
    if not library.exists() or library.stat().st_mtime < SOURCE.stat().st_mtime:
        FOLDER.mkdir(parents=True, exist_ok=True)
        unfinished = library.with_suffix(f".{os.getpid()}")
        output_of(["c++", "-O1", "-w", "-shared", "-fPIC", str(SOURCE), "-o", str(unfinished),
                   "-lOpenCL"])
        unfinished.replace(library)
    return ctypes.CDLL(str(library))


def prepare(rows: int) -> Workload:
    columns = numpy.arange(rows)[:, None] + OFFSETS
    inside = (columns >= 0) & (columns < rows)
    values = numpy.broadcast_to([-1 if offset else DIAGONAL for offset in OFFSETS], columns.shape)
    arrays = (numpy.append(0, inside.sum(axis=1).cumsum()).astype(numpy.uint32),
              columns[inside].astype(numpy.uint32), values[inside].astype(numpy.float32),
              numpy.random.default_rng(1).random(rows, numpy.float32))
    library = solver()
    library.load.restype, library.solve.restype = ctypes.c_void_p, None
    system = ctypes.c_void_p(library.load(rows, *(array.ctypes for array in arrays)))

    def run_round() -> None:
        library.solve(system, ITERATIONS)

    def solution() -> Any:
        run_round()
        found = numpy.empty(rows, numpy.float32)
        library.fetch(system, found.ctypes)
        return found

    return Workload(run_round, solution, 1e-3)


if __name__ == "__main__":
    main(prepare, 16_384)
