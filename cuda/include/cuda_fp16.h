/* Half precision. Numbers are stored in 16 bits and computed as floats, so every member has it. */
#pragma once

#include "cuda_runtime.h"

#include <math.h>
#include <string.h>

#define YOKECL_METHOD __host__ __device__ YOKECL_INLINE

/* clang-format off */
struct __half {
    unsigned short bits;

    __half() = default;
    /* Adding a power of 2 of the right size rounds away the bits that do not fit. */
    YOKECL_METHOD __half(float number)
    {
        unsigned whole, step;
        float size = fabsf(number), shifter;
        memcpy(&whole, &number, sizeof whole);
        step = whole & 0x7f800000;
        step = (step < 113u << 23 ? 113u << 23 : step) + (13u << 23);
        memcpy(&shifter, &step, sizeof shifter);
        float sum = size + shifter;
        unsigned rounded;
        memcpy(&rounded, &sum, sizeof rounded);
        bits = number != number ? 0x7fff
               : (whole >> 16 & 0x8000) |
                 (size >= 65520 ? 0x7c00 : (((step >> 23) - 126) << 10) + (rounded - step));
    }
    YOKECL_METHOD operator float() const
    {
        int exponent = bits >> 10 & 31, fraction = bits & 1023;
        float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                     : exponent ? (float)(fraction + 1024) * (1 << (exponent - 1)) / (1 << 24)
                                : (float)fraction / (1 << 24);
        return bits >> 15 ? -size : size;
    }
    YOKECL_METHOD __half operator-() const { return -(float)*this; }
};

struct __align__(4) __half2 {
    __half x, y;
};

typedef __half half;
typedef __half2 half2;

YOKECL_ANYWHERE half __float2half(float x) { return x; }
YOKECL_ANYWHERE half __float2half_rn(float x) { return x; }
YOKECL_ANYWHERE half __int2half_rn(int x) { return (float)x; }
YOKECL_ANYWHERE float __half2float(half x) { return x; }
YOKECL_ANYWHERE int __half2int_rn(half x) { return (int)rintf(x); }
YOKECL_ANYWHERE unsigned short __half_as_ushort(half x) { return x.bits; }
YOKECL_ANYWHERE half __ushort_as_half(unsigned short bits) { half x; x.bits = bits; return x; }
YOKECL_ANYWHERE half2 make_half2(half x, half y) { return {x, y}; }
YOKECL_ANYWHERE half2 __halves2half2(half x, half y) { return {x, y}; }
YOKECL_ANYWHERE half2 __half2half2(half x) { return {x, x}; }
YOKECL_ANYWHERE half2 __floats2half2_rn(float x, float y) { return {x, y}; }
YOKECL_ANYWHERE half2 __float2half2_rn(float x) { return {x, x}; }
YOKECL_ANYWHERE half2 __float22half2_rn(float2 pair) { return {pair.x, pair.y}; }
YOKECL_ANYWHERE float2 __half22float2(half2 pair) { return make_float2(pair.x, pair.y); }
YOKECL_ANYWHERE half __low2half(half2 pair) { return pair.x; }
YOKECL_ANYWHERE half __high2half(half2 pair) { return pair.y; }
YOKECL_ANYWHERE float __low2float(half2 pair) { return pair.x; }
YOKECL_ANYWHERE float __high2float(half2 pair) { return pair.y; }

#define YOKECL_HALF_ARITHMETIC(name, sign, assignment)                                             \
    YOKECL_ANYWHERE half name(half a, half b) { return (float)a sign (float)b; }                   \
    YOKECL_ANYWHERE half2 name##2(half2 a, half2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }   \
    YOKECL_ANYWHERE half operator sign(half a, half b) { return name(a, b); }                      \
    YOKECL_ANYWHERE half2 operator sign(half2 a, half2 b) { return name##2(a, b); }                \
    YOKECL_ANYWHERE half &operator assignment(half &a, half b) { return a = a sign b; }            \
    YOKECL_ANYWHERE half2 &operator assignment(half2 &a, half2 b) { return a = a sign b; }
YOKECL_HALF_ARITHMETIC(__hadd, +, +=)
YOKECL_HALF_ARITHMETIC(__hsub, -, -=)
YOKECL_HALF_ARITHMETIC(__hmul, *, *=)
YOKECL_HALF_ARITHMETIC(__hdiv, /, /=)

YOKECL_ANYWHERE half __hfma(half a, half b, half c) { return fmaf(a, b, c); }
YOKECL_ANYWHERE half2 __hfma2(half2 a, half2 b, half2 c)
{ return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }
YOKECL_ANYWHERE half __hneg(half x) { return -x; }
YOKECL_ANYWHERE half __habs(half x) { return fabsf(x); }
YOKECL_ANYWHERE half __hmin(half a, half b) { return fminf(a, b); }
YOKECL_ANYWHERE half __hmax(half a, half b) { return fmaxf(a, b); }
YOKECL_ANYWHERE bool __heq(half a, half b) { return a == b; }
YOKECL_ANYWHERE bool __hne(half a, half b) { return a < b || a > b; }
YOKECL_ANYWHERE bool __hlt(half a, half b) { return a < b; }
YOKECL_ANYWHERE bool __hle(half a, half b) { return a <= b; }
YOKECL_ANYWHERE bool __hgt(half a, half b) { return a > b; }
YOKECL_ANYWHERE bool __hge(half a, half b) { return a >= b; }
YOKECL_ANYWHERE bool __hisnan(half x) { return x != x; }
YOKECL_ANYWHERE half hsqrt(half x) { return sqrtf(x); }
YOKECL_ANYWHERE half hrsqrt(half x) { return 1 / sqrtf(x); }
YOKECL_ANYWHERE half hrcp(half x) { return 1 / (float)x; }
YOKECL_ANYWHERE half hexp(half x) { return expf(x); }
YOKECL_ANYWHERE half hlog(half x) { return logf(x); }
YOKECL_ANYWHERE half hsin(half x) { return sinf(x); }
YOKECL_ANYWHERE half hcos(half x) { return cosf(x); }
/* clang-format on */
