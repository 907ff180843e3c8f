/* The header of CUDA's driver interface, which YokeCL lacks. Many programs that use only the
 * runtime include it. */
#pragma once

#include "cuda_runtime_api.h"

#define CUDA_VERSION CUDART_VERSION

YOKECL_ABSENT(cuInit, "CUDA's driver interface");
YOKECL_ABSENT(cuDeviceGet, "CUDA's driver interface");
YOKECL_ABSENT(cuDeviceGetCount, "CUDA's driver interface");
YOKECL_ABSENT(cuCtxCreate, "CUDA's driver interface");
YOKECL_ABSENT(cuCtxSynchronize, "CUDA's driver interface");
YOKECL_ABSENT(cuMemAlloc, "CUDA's driver interface");
YOKECL_ABSENT(cuMemGetInfo, "CUDA's driver interface");
YOKECL_ABSENT(cuModuleLoad, "CUDA's driver interface");
YOKECL_ABSENT(cuLaunchKernel, "CUDA's driver interface");
