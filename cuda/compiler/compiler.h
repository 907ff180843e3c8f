/* `yokecl cc`: compiles and links CUDA programs, from nvcc's command lines. */
#pragma once

/* Gets the arguments from its own name on, and returns the exit status. */
int yk_cuda_compile(int count, char **arguments);

/* The OpenCL C of a CUDA file's kernels, with each pointer at its buffer's start.
 * `options` are nvcc's, up to a NULL. On a failure it says why, and ends the process. */
const char *yk_cuda_source_to_explain(const char *path, char **options);
