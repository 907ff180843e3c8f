/* Translates CUDA's device code, which Clang has compiled to bitcode, into OpenCL C 1.2. */
#pragma once

#include "analysis/cuda_image.h"

/* Serves the rest of a request that began with YK_CUDA_REQUEST. */
_Noreturn void translate_cuda(struct yk_reader *request);
