/* CUDA's vector types, the functions that make them, and dim3. */
#pragma once

#include "host_defines.h"

/* clang-format off */
#define YOKECL_VECTOR(name, alignment, fields, parameters, ...)                                    \
    typedef struct __align__(alignment) name { fields; } name;                                     \
    YOKECL_ANYWHERE name make_##name parameters { name made = {__VA_ARGS__}; return made; }
#define YOKECL_VECTORS(name, T)                                                                    \
    YOKECL_VECTOR(name##1, sizeof(T), T x, (T x), x)                                               \
    YOKECL_VECTOR(name##2, 2 * sizeof(T), T x; T y, (T x, T y), x, y)                              \
    YOKECL_VECTOR(name##3, sizeof(T), T x; T y; T z, (T x, T y, T z), x, y, z)                     \
    YOKECL_VECTOR(name##4, (sizeof(T) < 4 ? 4 * sizeof(T) : 16), T x; T y; T z; T w,               \
                  (T x, T y, T z, T w), x, y, z, w)
/* clang-format on */

YOKECL_VECTORS(char, signed char)
YOKECL_VECTORS(uchar, unsigned char)
YOKECL_VECTORS(short, short)
YOKECL_VECTORS(ushort, unsigned short)
YOKECL_VECTORS(int, int)
YOKECL_VECTORS(uint, unsigned)
YOKECL_VECTORS(long, long)
YOKECL_VECTORS(ulong, unsigned long)
YOKECL_VECTORS(longlong, long long)
YOKECL_VECTORS(ulonglong, unsigned long long)
YOKECL_VECTORS(float, float)
YOKECL_VECTORS(double, double)

#if defined(__cplusplus) && __cplusplus >= 201103L
#define YOKECL_CONSTEXPR constexpr
#else
#define YOKECL_CONSTEXPR
#endif

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    __host__ __device__ YOKECL_CONSTEXPR dim3(unsigned width = 1, unsigned height = 1,
                                              unsigned depth = 1)
        : x(width), y(height), z(depth)
    {
    }
    __host__ __device__ YOKECL_CONSTEXPR dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z)
    {
    }
    __host__ __device__ operator uint3() const
    {
        return make_uint3(x, y, z);
    }
#endif
} dim3;
