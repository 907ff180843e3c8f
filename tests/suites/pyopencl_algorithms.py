"""Kernels that PyOpenCL generates, checked against NumPy."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from pyopencl.algorithm import RadixSort
from pyopencl.clmath import sqrt
from pyopencl.clrandom import PhiloxGenerator

LENGTH = 90_001
KEY_BITS = 6

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
keys = np.random.default_rng(1).integers(0, 1 << KEY_BITS, LENGTH, np.int32)
on_device = cl_array.to_device(queue, keys)


def arithmetic():
    values = cl_array.to_device(queue, keys.astype(np.float32))
    return np.allclose(sqrt(values * values).get(), keys)


def reduction():
    return cl_array.sum(on_device).get() == keys.sum()


def scan():
    return (cl_array.cumsum(on_device).get() == keys.cumsum()).all()


def sort():
    by_key = RadixSort(queue.context, "int *keys, int *places", "keys[i]", ["keys", "places"])
    places = cl_array.to_device(queue, np.arange(LENGTH, dtype=np.int32))
    (_, sorted_places), _ = by_key(on_device, places, key_bits=KEY_BITS)
    return (sorted_places.get() == keys.argsort(kind="stable")).all()


def random_numbers():
    drawn = PhiloxGenerator(queue.context, seed=1).uniform(queue, LENGTH, np.float32).get()
    tenths, _ = np.histogram(drawn, 10, (0, 1))
    return abs(tenths / LENGTH - 0.1).max() < 0.01 and len(np.unique(drawn)) > 0.99 * LENGTH


if __name__ == "__main__":
    wrong = [case.__name__ for case in (arithmetic, reduction, scan, sort, random_numbers)
             if not case()]
    sys.exit(f"wrong: {wrong}" if wrong else 0)
