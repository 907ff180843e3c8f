"""Jobs written with PyOpenCL. They take the options and the turns of those in C; see job.c."""

import argparse
import sys
from pathlib import Path
from typing import Any, Callable

import numpy
import pyopencl  # type: ignore[import]
import pyopencl.array  # type: ignore[import]
from pyopencl.algorithm import RadixSort  # type: ignore[import]
from pyopencl.reduction import ReductionKernel  # type: ignore[import]
from pyopencl.scan import InclusiveScanKernel  # type: ignore[import]

from workload import follow_pace

LAUNCHES = 3000
RANDOM = numpy.random.default_rng(1)

Job = tuple[Callable[[], object], Callable[[], bool]]  # a round, and the check


def launches(queue: Any, size: int) -> Job:
    source = (Path(__file__).parents[1] / "launches.cl").read_text()
    count_up = pyopencl.Program(queue.context, source).build().count_up
    counters = pyopencl.array.to_device(queue, numpy.zeros(size, numpy.uint32))
    launched = 0

    def enqueue_round() -> None:
        nonlocal launched
        for _ in range(LAUNCHES):
            count_up(queue, (size,), None, counters.data)
        launched += LAUNCHES

    def check() -> bool:
        enqueue_round()
        return bool((counters.get() == launched).all())

    return enqueue_round, check


def quarters(size: int) -> Any:
    """As in examples/primitives: floats whose sums are exact in any order."""
    return RANDOM.integers(-32, 33, size, numpy.int8).astype(numpy.float32) / 4


def reduce(queue: Any, size: int) -> Job:
    add_up = ReductionKernel(queue.context, numpy.float32, "0", "a + b",
                             arguments="const float *in")
    values = pyopencl.array.to_device(queue, quarters(size))

    def check() -> bool:
        values.set(fresh := quarters(size))
        return bool(add_up(values).get() == fresh.sum(dtype=numpy.float64))

    return lambda: add_up(values), check


def scan(queue: Any, size: int) -> Job:
    accumulate = InclusiveScanKernel(queue.context, numpy.float32, "a + b", "0")
    values = pyopencl.array.to_device(queue, quarters(size))
    sums = pyopencl.array.empty_like(values)

    def check() -> bool:
        values.set(fresh := quarters(size))
        return bool((accumulate(values, sums).get() == fresh.cumsum()).all())

    return lambda: accumulate(values, sums), check


def sort(queue: Any, size: int) -> Job:
    def random_keys() -> Any:
        return RANDOM.integers(0, 2 ** 32, size, numpy.uint32)

    by_key = RadixSort(queue.context, "uint *keys, int *values", "keys[i]", ["keys", "values"])
    keys = pyopencl.array.to_device(queue, random_keys())
    places = pyopencl.array.to_device(queue, numpy.arange(size, dtype=numpy.int32))

    def check() -> bool:
        keys.set(fresh := random_keys())
        (_, sorted_places), _ = by_key(keys, places)
        return bool((sorted_places.get() == fresh.argsort(kind="stable")).all())

    return lambda: by_key(keys, places), check


JOBS = {f"pyopencl-{job.__name__}": job for job in (launches, reduce, scan, sort)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=list(JOBS))
    parser.add_argument("--platform", default="")
    parser.add_argument("--device", default="")
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--size", type=int, default=1024)
    parser.add_argument("--warm-up", type=int, default=2)
    parser.add_argument("--paced", action="store_true")
    options = parser.parse_args()

    devices = [device for platform in pyopencl.get_platforms() if options.platform in platform.name
               for device in platform.get_devices() if options.device in device.name]
    if options.skip >= len(devices):
        sys.exit("no such device")
    queue = pyopencl.CommandQueue(pyopencl.Context([devices[options.skip]]))
    enqueue_round, check = JOBS[options.job](queue, options.size)

    def run_round() -> None:
        enqueue_round()
        queue.finish()

    for _ in range(options.warm_up):
        run_round()
    if options.paced:
        follow_pace(run_round, sys.stdout)
    right = check()
    print("right" if right else "WRONG", flush=True)
    sys.exit(not right)


if __name__ == "__main__":
    main()
