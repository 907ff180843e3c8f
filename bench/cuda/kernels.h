/* The CUDA kernels, by the names of their OpenCL twins. */
#pragma once

struct named_kernel {
    const char *name; /* NULL after the last */
    const void *function;
};

extern const struct named_kernel cuda_kernels[];
