/* The C library in device code. The translator knows the maths functions by their names. */
#pragma once

#include "host_defines.h"

/* Declares `name` as OpenCL's built-in `builtin`. `type` starts with u if integers are unsigned. */
#define YOKECL_BUILTIN(result, name, parameters, builtin, type)                                    \
    __device__ __attribute__((const)) result name parameters asm("opencl." #builtin "." #type)

#define YOKECL_MATHS(name, parameters)                                                             \
    extern "C" __device__ double name parameters(double);                                          \
    extern "C" __device__ float name##f parameters(float);
#define YOKECL_ONE(T) (T)
#define YOKECL_TWO(T) (T, T)
#define YOKECL_THREE(T) (T, T, T)
#define YOKECL_AND_INT(T) (T, int)
#define YOKECL_AND_INT_RESULT(T) (T, int *)
#define YOKECL_AND_RESULT(T) (T, T *)
#define YOKECL_TWO_AND_INT_RESULT(T) (T, T, int *)

YOKECL_MATHS(acos, YOKECL_ONE) YOKECL_MATHS(acosh, YOKECL_ONE) YOKECL_MATHS(asin, YOKECL_ONE)
YOKECL_MATHS(asinh, YOKECL_ONE) YOKECL_MATHS(atan, YOKECL_ONE) YOKECL_MATHS(atanh, YOKECL_ONE)
YOKECL_MATHS(cbrt, YOKECL_ONE) YOKECL_MATHS(ceil, YOKECL_ONE) YOKECL_MATHS(cos, YOKECL_ONE)
YOKECL_MATHS(cosh, YOKECL_ONE) YOKECL_MATHS(cospi, YOKECL_ONE) YOKECL_MATHS(erf, YOKECL_ONE)
YOKECL_MATHS(erfc, YOKECL_ONE) YOKECL_MATHS(exp, YOKECL_ONE) YOKECL_MATHS(exp10, YOKECL_ONE)
YOKECL_MATHS(exp2, YOKECL_ONE) YOKECL_MATHS(expm1, YOKECL_ONE) YOKECL_MATHS(fabs, YOKECL_ONE)
YOKECL_MATHS(floor, YOKECL_ONE) YOKECL_MATHS(lgamma, YOKECL_ONE) YOKECL_MATHS(log, YOKECL_ONE)
YOKECL_MATHS(log10, YOKECL_ONE) YOKECL_MATHS(log1p, YOKECL_ONE) YOKECL_MATHS(log2, YOKECL_ONE)
YOKECL_MATHS(logb, YOKECL_ONE) YOKECL_MATHS(rint, YOKECL_ONE) YOKECL_MATHS(round, YOKECL_ONE)
YOKECL_MATHS(rsqrt, YOKECL_ONE) YOKECL_MATHS(sin, YOKECL_ONE) YOKECL_MATHS(sinh, YOKECL_ONE)
YOKECL_MATHS(sinpi, YOKECL_ONE) YOKECL_MATHS(sqrt, YOKECL_ONE) YOKECL_MATHS(tan, YOKECL_ONE)
YOKECL_MATHS(tanh, YOKECL_ONE) YOKECL_MATHS(tgamma, YOKECL_ONE) YOKECL_MATHS(trunc, YOKECL_ONE)
YOKECL_MATHS(atan2, YOKECL_TWO) YOKECL_MATHS(copysign, YOKECL_TWO) YOKECL_MATHS(fdim, YOKECL_TWO)
YOKECL_MATHS(fmax, YOKECL_TWO) YOKECL_MATHS(fmin, YOKECL_TWO) YOKECL_MATHS(fmod, YOKECL_TWO)
YOKECL_MATHS(hypot, YOKECL_TWO) YOKECL_MATHS(nextafter, YOKECL_TWO) YOKECL_MATHS(pow, YOKECL_TWO)
YOKECL_MATHS(remainder, YOKECL_TWO) YOKECL_MATHS(fma, YOKECL_THREE)
YOKECL_MATHS(ldexp, YOKECL_AND_INT) YOKECL_MATHS(frexp, YOKECL_AND_INT_RESULT)
YOKECL_MATHS(modf, YOKECL_AND_RESULT) YOKECL_MATHS(remquo, YOKECL_TWO_AND_INT_RESULT)

/* What OpenCL's library lacks. `f` is the suffix of the type's functions. */
#define YOKECL_DERIVED_MATHS(T, f)                                                                 \
    extern "C" __device__ int ilogb##f(T);                                                         \
    YOKECL_DEVICE T nearbyint##f(T x) { return rint##f(x); }                                       \
    YOKECL_DEVICE long lrint##f(T x) { return __builtin_lrint##f(x); }                             \
    YOKECL_DEVICE long long llrint##f(T x) { return __builtin_llrint##f(x); }                      \
    YOKECL_DEVICE long lround##f(T x) { return __builtin_lround##f(x); }                           \
    YOKECL_DEVICE long long llround##f(T x) { return __builtin_llround##f(x); }                    \
    YOKECL_DEVICE T scalbn##f(T x, int n) { return ldexp##f(x, n); }                               \
    YOKECL_DEVICE T scalbln##f(T x, long n)                                                        \
    { return ldexp##f(x, n > 99999 ? 99999 : n < -99999 ? -99999 : (int)n); }                      \
    YOKECL_DEVICE T nan##f(const char *) { return __builtin_nan##f(""); }                          \
    YOKECL_DEVICE void sincos##f(T x, T *s, T *c) { *s = sin##f(x), *c = cos##f(x); }              \
    YOKECL_DEVICE void sincospi##f(T x, T *s, T *c) { *s = sinpi##f(x), *c = cospi##f(x); }        \
    YOKECL_DEVICE T rcbrt##f(T x) { return 1 / cbrt##f(x); }                                       \
    YOKECL_DEVICE T rhypot##f(T x, T y) { return 1 / hypot##f(x, y); }                             \
    YOKECL_DEVICE T norm3d##f(T x, T y, T z) { return hypot##f(hypot##f(x, y), z); }               \
    YOKECL_DEVICE T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                   \
    YOKECL_DEVICE T norm4d##f(T x, T y, T z, T w) { return hypot##f(norm3d##f(x, y, z), w); }      \
    YOKECL_DEVICE T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }           \
    YOKECL_DEVICE T normcdf##f(T x) { return erfc##f(x * (T)-0.70710678118654752440) / 2; }        \
    /* Newton's method on the logarithm of erfc, which is concave, so that it converges. */     \
    YOKECL_DEVICE T erfcinv##f(T y)                                                                \
    {                                                                                              \
        T tail = y > 1 ? 2 - y : y, x = sqrt##f(-log##f(tail));                                    \
        for (int step = 0; step < 8 && tail > 0; step++)                                           \
            x += log##f(erfc##f(x) / tail) * erfc##f(x) / exp##f(-x * x) * (T)0.88622692545275801; \
        return y > 1 ? -x : x;                                                                     \
    }                                                                                              \
    YOKECL_DEVICE T erfinv##f(T y)                                                                 \
    {                                                                                              \
        T x = copysign##f(erfcinv##f(1 - fabs##f(y)), y);                                          \
        return fabs##f(y) < (T)0.5 ? x + (y - erf##f(x)) * exp##f(x * x) * (T)0.88622692545275801  \
                                   : x;                                                            \
    }                                                                                              \
    YOKECL_DEVICE T normcdfinv##f(T y) { return erfcinv##f(2 * y) * (T)-1.41421356237309504880; }
YOKECL_DERIVED_MATHS(float, f)
YOKECL_DERIVED_MATHS(double, )

YOKECL_DEVICE int abs(int x) { return x < 0 ? 0u - x : x; }
YOKECL_DEVICE long labs(long x) { return x < 0 ? 0ul - x : x; }
YOKECL_DEVICE long long llabs(long long x) { return labs(x); }

/* The C++ library's other overloads are constexpr, which makes them the device's too. */
YOKECL_DEVICE long abs(long x) { return labs(x); }
YOKECL_DEVICE long long abs(long long x) { return labs(x); }
YOKECL_DEVICE float frexp(float x, int *exponent) { return frexpf(x, exponent); }
YOKECL_DEVICE float modf(float x, float *whole) { return modff(x, whole); }
YOKECL_DEVICE float remquo(float x, float y, int *quotient) { return remquof(x, y, quotient); }
YOKECL_DEVICE float rsqrt(float x) { return rsqrtf(x); }
YOKECL_DEVICE float sinpi(float x) { return sinpif(x); }
YOKECL_DEVICE float cospi(float x) { return cospif(x); }
YOKECL_DEVICE float exp10(float x) { return exp10f(x); }
YOKECL_DEVICE void sincos(float x, float *s, float *c) { sincosf(x, s, c); }
YOKECL_BUILTIN(float, pow, (float, int), pown, float);
YOKECL_BUILTIN(double, pow, (double, int), pown, double);

extern "C" {
__device__ int printf(const char *, ...);
__device__ void __assert_fail(const char *, const char *, unsigned, const char *)
    __attribute__((noreturn));
__device__ void *malloc(__SIZE_TYPE__);
__device__ void free(void *);
}
YOKECL_DEVICE void *memcpy(void *to, const void *from, __SIZE_TYPE__ size)
{ return __builtin_memcpy(to, from, size); }
YOKECL_DEVICE void *memmove(void *to, const void *from, __SIZE_TYPE__ size)
{ return __builtin_memmove(to, from, size); }
YOKECL_DEVICE void *memset(void *to, int byte, __SIZE_TYPE__ size)
{ return __builtin_memset(to, byte, size); }
__device__ long clock() YOKECL_UNSUPPORTED("reading a clock in a kernel");
__device__ long long clock64() YOKECL_UNSUPPORTED("reading a clock in a kernel");

/* CUDA programs count on these being there. */
#include <assert.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* As templates, these give way to a program's own. */
template <int = 0> static double rsqrt(double x) { return 1 / sqrt(x); }
template <int = 0> static float rsqrtf(float x) { return 1 / sqrtf(x); }

#define YOKECL_EXTREMES(T, A, B)                                                                   \
    template <int = 0> YOKECL_ANYWHERE T min(A a, B b) { return (T)a < (T)b ? (T)a : (T)b; }       \
    template <int = 0> YOKECL_ANYWHERE T max(A a, B b) { return (T)a > (T)b ? (T)a : (T)b; }
#define YOKECL_INTEGER_EXTREMES(T)                                                                 \
    YOKECL_EXTREMES(T, T, T) YOKECL_EXTREMES(unsigned T, unsigned T, unsigned T)                   \
    YOKECL_EXTREMES(unsigned T, T, unsigned T) YOKECL_EXTREMES(unsigned T, unsigned T, T)
YOKECL_INTEGER_EXTREMES(int)
YOKECL_INTEGER_EXTREMES(long)
YOKECL_INTEGER_EXTREMES(long long)

#define YOKECL_NAMED_EXTREMES(prefix, T, A, B, least, most)                                        \
    template <int = 0> YOKECL_ANYWHERE T prefix##min(A a, B b) { return least((T)a, (T)b); }       \
    template <int = 0> YOKECL_ANYWHERE T prefix##max(A a, B b) { return most((T)a, (T)b); }
YOKECL_NAMED_EXTREMES(, float, float, float, fminf, fmaxf)
YOKECL_NAMED_EXTREMES(, double, double, double, fmin, fmax)
YOKECL_NAMED_EXTREMES(, double, float, double, fmin, fmax)
YOKECL_NAMED_EXTREMES(, double, double, float, fmin, fmax)
YOKECL_NAMED_EXTREMES(u, unsigned, unsigned, unsigned, min, max)
YOKECL_NAMED_EXTREMES(ll, long long, long long, long long, min, max)
YOKECL_NAMED_EXTREMES(ull, unsigned long long, unsigned long long, unsigned long long, min, max)
