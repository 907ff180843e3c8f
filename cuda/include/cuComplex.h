/* Complex numbers as pairs of floats or doubles. */
#pragma once

#include "cuda_runtime.h"

#include <math.h>

/* clang-format off */
#define YOKECL_COMPLEX(C, T, f)                                                                    \
    typedef T##2 C;                                                                                \
    YOKECL_ANYWHERE C make_##C(T x, T y) { return make_##T##2(x, y); }                             \
    YOKECL_ANYWHERE T cuCreal##f(C z) { return z.x; }                                              \
    YOKECL_ANYWHERE T cuCimag##f(C z) { return z.y; }                                              \
    YOKECL_ANYWHERE T cuCabs##f(C z) { return hypot##f(z.x, z.y); }                                \
    YOKECL_ANYWHERE C cuConj##f(C z) { return make_##C(z.x, -z.y); }                               \
    YOKECL_ANYWHERE C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); }               \
    YOKECL_ANYWHERE C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); }               \
    YOKECL_ANYWHERE C cuCmul##f(C a, C b)                                                          \
    { return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }                             \
    YOKECL_ANYWHERE C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }           \
    YOKECL_ANYWHERE C cuCdiv##f(C a, C b)                                                          \
    {                                                                                              \
        T size = cuCabs##f(b);                                                                     \
        return cuCmul##f(make_##C(a.x / size, a.y / size), make_##C(b.x / size, -b.y / size));     \
    }
YOKECL_COMPLEX(cuFloatComplex, float, f)
YOKECL_COMPLEX(cuDoubleComplex, double, )

typedef cuFloatComplex cuComplex;
YOKECL_ANYWHERE cuComplex make_cuComplex(float x, float y) { return make_float2(x, y); }
YOKECL_ANYWHERE cuDoubleComplex cuComplexFloatToDouble(cuComplex z) { return make_double2(z.x, z.y); }
YOKECL_ANYWHERE cuComplex cuComplexDoubleToFloat(cuDoubleComplex z)
{ return make_float2((float)z.x, (float)z.y); }
/* clang-format on */
