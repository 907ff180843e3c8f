/* CUDA's qualifiers. For a compiler of plain C or C++ they mean nothing. */
#pragma once

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __launch_bounds__(...)
#endif

#define __grid_constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __managed__ _Pragma("GCC error \"YokeCL does not support managed memory\"")
/* NOLINTEND(bugprone-reserved-identifier) */
#define CUDARTAPI
#define CUDART_CB

/* Without debugging information, the code of these headers counts as its caller's line. */
#ifdef __clang__
#define YOKECL_INLINE __inline__ __attribute__((always_inline, nodebug))
#define YOKECL_UNSUPPORTED(what) __attribute__((unavailable("YokeCL does not support " what)))
#else
#define YOKECL_INLINE __inline__
#define YOKECL_UNSUPPORTED(what) __attribute__((error("YokeCL does not support " what)))
#endif
#define YOKECL_DEVICE static __device__ YOKECL_INLINE
#define YOKECL_ANYWHERE static __host__ __device__ YOKECL_INLINE

#ifdef __cplusplus
#define YOKECL_DEFAULT(value) = value
#else
#define YOKECL_DEFAULT(value)
#endif
