"""The benchmarks and their sizes."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Optional

# Debian installs PyOpenCL for its own Python only.
PYTHON = "/usr/bin/python3" if Path("/usr/bin/python3").exists() else sys.executable
PYOPENCL_JOBS = Path(__file__).resolve().parents[1] / "applications/pyopencl_jobs.py"


@dataclass(frozen=True)
class Benchmark:
    name: str
    program: str  # in the build's bench folder, or "pyopencl"
    size: int
    power: int = 1  # the work grows as this power of the size
    multiple: int = 1
    # What a steady round must copy to and from private members, given the size and their number.
    least_bytes: Optional[Callable[[int, int], int]] = None
    uneven: bool = False  # along the range
    has_user_events: bool = False

    def size_at(self, scale: float) -> int:
        """The size with `scale` times the default's work."""
        return max(1, round(self.size * float(scale ** (1 / self.power)) / self.multiple)
                   ) * self.multiple

    def command(self, build: Path, size: int) -> list[str]:
        program = ([PYTHON, str(PYOPENCL_JOBS)] if self.program == "pyopencl"
                   else [str(build / "bench" / self.program)])
        return [*program, self.name, "--size", str(size)]


def halo_rows(rows: int, border: int) -> Callable[[int, int], int]:
    """So many rows of floats cross each boundary: out of one member, and into the other."""
    return lambda size, members: 2 * rows * 4 * (size - border) * (members - 1)


# Sides avoid large powers of 2, at which a CPU's cache thrashes on a matrix's columns.
SUITE = [
    Benchmark("gemm", "polybench", 208, 3, 8),
    Benchmark("2mm", "polybench", 208, 3, 8),
    Benchmark("3mm", "polybench", 208, 3, 8),
    Benchmark("atax", "polybench", 2200, 2, 8),
    Benchmark("bicg", "polybench", 2200, 2, 8),
    Benchmark("mvt", "polybench", 2200, 2, 8),
    Benchmark("gesummv", "polybench", 2200, 2, 8),
    Benchmark("syrk", "polybench", 248, 3, 8, uneven=True),
    Benchmark("covariance", "polybench", 248, 3, 8, uneven=True),
    Benchmark("conv2d", "polybench", 1000, 2, 8),
    Benchmark("jacobi-2d", "polybench", 1200, 2, 8, halo_rows(8, 2)),
    Benchmark("fdtd-2d", "polybench", 1200, 2, 8, halo_rows(4, 0)),
    Benchmark("nbody", "nbody", 1792, 2, 64, lambda size, members: 16 * size * members),
    Benchmark("mandelbrot", "mandelbrot", 200, 2, 8, uneven=True),
    Benchmark("blackscholes", "blackscholes", 50_000),
    Benchmark("sgemm", "sgemm", 288, 3, 32),
]
EXAMPLES = [
    Benchmark("reduce", "examples", 24_000_000),
    Benchmark("segmented-reduce", "examples", 8_000_000),
    Benchmark("scan", "examples", 6_000_000),
    Benchmark("select", "examples", 2_000_000),
    Benchmark("histogram", "examples", 2_000_000),
    Benchmark("sort", "examples", 1_000_000),
    Benchmark("softmax", "examples", 4000),
    Benchmark("layer-norm", "examples", 8000),
    Benchmark("argmax", "examples", 8000),
    Benchmark("cumulative-sum", "examples", 6000),
    *(Benchmark(f"spmv-{name}", "examples", 1_000_000)
      for name in ("csr", "dia", "blocks", "dynamic")),
    Benchmark("bitonic", "examples", 32_768),
    Benchmark("bitonic-remapped", "examples", 32_768),
    Benchmark("tree", "examples", 1_000_000),
    Benchmark("tree-remapped", "examples", 1_000_000),
]
LIBRARY = [replace(ours, name=f"pyopencl-{ours.name}", program="pyopencl")
           for ours in EXAMPLES if ours.name in ("reduce", "scan", "sort")]
STENCIL = Benchmark("stencil", "stencil", 1024, 2, 16, halo_rows(40, 2))
# In each of a round's two steps, five directions cross each of a member's two faces.
LATTICE = Benchmark("lattice", "lattice", 48, 3, 16,
                    lambda size, members: 2 * 2 * 5 * 2 * 4 * size * size * members)
GRADIENTS = Benchmark("gradients", "gradients", 2_000_000)
GRADIENTS_ITERATIONS = 10  # in a round
LAUNCHES = Benchmark("launches", "launches", 1024)
PYOPENCL_LAUNCHES = Benchmark("pyopencl-launches", "pyopencl", 1024)
TINY = [Benchmark(f"tiny-{way}", "tiny", 1024, multiple=4)
        for way in ("varied", "waited", "read", "temporary")]
TRIPS = [Benchmark(f"trip-{way}", "trips", 1 << 20)
         for way in ("plain", "nonblocking", "finished", "fresh", "mapped", "pinned")]
CHAINS = [Benchmark("resident", "chains", 1 << 20, multiple=64),
          Benchmark("chains", "chains", 1 << 18, multiple=64),
          Benchmark("chains-interleaved", "chains", 1 << 18, multiple=64)]
GROWTH = [Benchmark("growth-sieve", "growth", 100_000),
          *(Benchmark(f"growth-{way}", "growth", 2000, multiple=20)
            for way in ("writes", "reads", "fills", "copies", "maps", "tiles")),
          # PoCL's own time grows with the cube.
          Benchmark("growth-barriers", "growth", 40, has_user_events=True)]

BY_NAME = {benchmark.name: benchmark
           for benchmark in [*SUITE, *EXAMPLES, *LIBRARY, STENCIL, LAUNCHES, PYOPENCL_LAUNCHES,
                             LATTICE, GRADIENTS, *TINY, *TRIPS, *CHAINS, *GROWTH]}


def named(*names: str) -> list[Benchmark]:
    return [BY_NAME[name] for name in names]
