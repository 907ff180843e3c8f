"""clFFT's transforms through ctypes, checked against NumPy's."""

import sys
from ctypes import CDLL, byref, c_size_t, c_void_p, create_string_buffer

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

INTERLEAVED, HERMITIAN, REAL = 1, 3, 5
IN_PLACE, OUT_OF_PLACE = 1, 2
FORWARD, BACKWARD = -1, 1
SETUP_DATA_SIZE = 64

# The batch, then the lengths as NumPy orders them.
TRANSFORMS = [
    ((64, 1024), INTERLEAVED, IN_PLACE, FORWARD),
    ((100, 360), INTERLEAVED, OUT_OF_PLACE, BACKWARD),
    ((2, 65536), INTERLEAVED, OUT_OF_PLACE, FORWARD),
    ((1, 128, 256), INTERLEAVED, IN_PLACE, FORWARD),
    ((1, 32, 32, 32), INTERLEAVED, OUT_OF_PLACE, FORWARD),
    ((64, 512), REAL, OUT_OF_PLACE, FORWARD),
]

library = CDLL("libclFFT.so.2")
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)


def call(name, *arguments):
    status = getattr(library, "clfft" + name)(*arguments)
    if status:
        sys.exit(f"clfft{name} gave {status}")


def handle(owner):
    return byref(c_void_p(owner.int_ptr))


def is_right(shape, layout, placement, direction):
    axes = range(1, len(shape))
    given = random.standard_normal(shape, dtype=np.float32)
    if layout == REAL:
        expected = np.fft.rfftn(given, axes=axes)
    else:
        given = given + 1j * random.standard_normal(shape, dtype=np.float32)
        expected = (np.fft.fftn if direction == FORWARD else np.fft.ifftn)(given, axes=axes)
    source = cl_array.to_device(queue, given)
    result = (source if placement == IN_PLACE
              else cl_array.empty(queue, expected.shape, np.complex64))

    plan = c_size_t()
    call("CreateDefaultPlan", byref(plan), c_void_p(context.int_ptr), len(axes),
         (c_size_t * len(axes))(*shape[:0:-1]))
    call("SetLayout", plan, layout, HERMITIAN if layout == REAL else layout)
    call("SetResultLocation", plan, placement)
    call("SetPlanBatchSize", plan, c_size_t(shape[0]))
    call("SetPlanDistance", plan, c_size_t(given[0].size), c_size_t(expected[0].size))
    call("EnqueueTransform", plan, direction, 1, handle(queue), 0, None, None,
         handle(source.data), handle(result.data), None)
    error = abs(result.get() - expected).max()
    call("DestroyPlan", byref(plan))
    return error < 1e-4 * abs(expected).max()


def main():
    call("Setup", create_string_buffer(SETUP_DATA_SIZE))
    wrong = [transform for transform in TRANSFORMS if not is_right(*transform)]
    call("Teardown")
    if wrong:
        sys.exit(f"wrong: {wrong}")


if __name__ == "__main__":
    main()
