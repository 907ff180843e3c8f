"""CLBlast's products and vector routines through ctypes, checked against NumPy's."""

import ctypes
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

BY_ROWS, AS_IT_IS = 101, 111
SINGLE_PRECISION = 32
# From here on a product takes the tiled kernel. CLBlast's own threshold would need seconds.
TILED_SIDE = 128

library = ctypes.CDLL("libclblast.so.1")
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
random = np.random.default_rng(1)


def require(status, name):
    if status:
        sys.exit(f"{name} gave {status}")


def call(routine, layout, *arguments):
    """An array stands for its buffer and an offset of 0, and a whole number for a size."""
    words = []
    for argument in arguments:
        if isinstance(argument, cl_array.Array):
            words += [ctypes.c_void_p(argument.data.int_ptr), ctypes.c_size_t(0)]
        else:
            words.append((ctypes.c_float if isinstance(argument, float) else ctypes.c_size_t)(
                argument))
    require(getattr(library, "CLBlast" + routine)(
        *layout, *words, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None), routine)


def filled(*shape):
    return cl_array.to_device(queue, random.integers(-4, 5, shape).astype(np.float32))


def matrix_product(rows, columns, depth):
    left, right, result = filled(rows, depth), filled(depth, columns), filled(rows, columns)
    expected = 2 * left.get() @ right.get() - result.get()
    call("Sgemm", [BY_ROWS, AS_IT_IS, AS_IT_IS], rows, columns, depth, 2.0, left, depth, right,
         columns, -1.0, result, columns)
    return result, expected


def vector_product(rows, columns):
    matrix, vector, result = filled(rows, columns), filled(columns), filled(rows)
    call("Sgemv", [BY_ROWS, AS_IT_IS], rows, columns, 1.0, matrix, columns, vector, 1, 0.0, result,
         1)
    return result, matrix.get() @ vector.get()


def scaled_sum(length):
    added, result = filled(length), filled(length)
    expected = 3 * added.get() + result.get()
    call("Saxpy", [], length, 3.0, added, 1, result, 1)
    return result, expected


def dot_product(length):
    left, right, result = filled(length), filled(length), filled(1)
    call("Sdot", [], length, result, left, 1, right, 1)
    return result, left.get() @ right.get()


def main():
    require(library.CLBlastOverrideParameters(
        ctypes.c_void_p(queue.device.int_ptr), b"GemmRoutine", SINGLE_PRECISION, ctypes.c_size_t(1),
        (ctypes.c_char_p * 1)(b"XGEMM_MIN_INDIRECT_SIZE"), (ctypes.c_size_t * 1)(TILED_SIDE)),
        "OverrideParameters")
    for case, *sizes in [(matrix_product, 90, 70, 50), (matrix_product, 260, 200, 150),
                         (vector_product, 1500, 77), (scaled_sum, 70_001), (dot_product, 70_001)]:
        result, expected = case(*sizes)
        # Small whole numbers add up exactly in any order.
        if (result.get() != expected).any():
            sys.exit(f"wrong: {case.__name__} of {sizes}")
    print("right")


if __name__ == "__main__":
    main()
