/* A thread's position, and CUDA's functions on bits, integers and floating-point numbers. */
#pragma once

#include "vector_types.h"
#include "yokecl_maths.cuh"

#include <__clang_cuda_builtin_vars.h>

#define YOKECL_POSITION(name)                                                                      \
    __device__ YOKECL_INLINE __cuda_builtin_##name##_t::operator dim3() const                      \
    { return dim3(x, y, z); }                                                                      \
    __device__ YOKECL_INLINE __cuda_builtin_##name##_t::operator uint3() const                     \
    { return make_uint3(x, y, z); }
YOKECL_POSITION(threadIdx)
YOKECL_POSITION(blockIdx)
YOKECL_POSITION(blockDim)
YOKECL_POSITION(gridDim)

template <class To, class From> YOKECL_DEVICE To __yokecl_bits(From from)
{
    To to = To();
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

YOKECL_DEVICE int __float_as_int(float x) { return __yokecl_bits<int>(x); }
YOKECL_DEVICE unsigned __float_as_uint(float x) { return __yokecl_bits<unsigned>(x); }
YOKECL_DEVICE float __int_as_float(int x) { return __yokecl_bits<float>(x); }
YOKECL_DEVICE float __uint_as_float(unsigned x) { return __yokecl_bits<float>(x); }
YOKECL_DEVICE long long __double_as_longlong(double x) { return __yokecl_bits<long long>(x); }
YOKECL_DEVICE double __longlong_as_double(long long x) { return __yokecl_bits<double>(x); }
YOKECL_DEVICE int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
YOKECL_DEVICE int __double2loint(double x) { return (int)__double_as_longlong(x); }
YOKECL_DEVICE double __hiloint2double(int high, int low)
{ return __yokecl_bits<double>((unsigned long)high << 32 | (unsigned)low); }

#define YOKECL_CONVERSIONS(name, To, From, builtin, type)                                          \
    YOKECL_BUILTIN(To, name##_rn, (From), builtin##_rte, type);                                    \
    YOKECL_BUILTIN(To, name##_rz, (From), builtin##_rtz, type);                                    \
    YOKECL_BUILTIN(To, name##_ru, (From), builtin##_rtp, type);                                    \
    YOKECL_BUILTIN(To, name##_rd, (From), builtin##_rtn, type);
#define YOKECL_INTEGER_CONVERSIONS(T)                                                              \
    YOKECL_CONVERSIONS(__##T##2int, int, T, convert_int_sat, T)                                    \
    YOKECL_CONVERSIONS(__##T##2uint, unsigned, T, convert_uint_sat, T)                             \
    YOKECL_CONVERSIONS(__##T##2ll, long long, T, convert_long_sat, T)                              \
    YOKECL_CONVERSIONS(__##T##2ull, unsigned long long, T, convert_ulong_sat, T)                   \
    YOKECL_CONVERSIONS(__int2##T, T, int, convert_##T, int)                                        \
    YOKECL_CONVERSIONS(__uint2##T, T, unsigned, convert_##T, uint)                                 \
    YOKECL_CONVERSIONS(__ll2##T, T, long long, convert_##T, long)                                  \
    YOKECL_CONVERSIONS(__ull2##T, T, unsigned long long, convert_##T, ulong)
YOKECL_INTEGER_CONVERSIONS(float)
YOKECL_INTEGER_CONVERSIONS(double)
YOKECL_CONVERSIONS(__double2float, float, double, convert_float, double)

YOKECL_BUILTIN(int, __popc, (unsigned), popcount, uint);
YOKECL_BUILTIN(int, __popcll, (unsigned long long), popcount, ulong);
YOKECL_BUILTIN(int, __clz, (int), clz, int);
YOKECL_BUILTIN(int, __clzll, (long long), clz, long);
YOKECL_BUILTIN(int, __mulhi, (int, int), mul_hi, int);
YOKECL_BUILTIN(unsigned, __umulhi, (unsigned, unsigned), mul_hi, uint);
YOKECL_BUILTIN(long long, __mul64hi, (long long, long long), mul_hi, long);
YOKECL_BUILTIN(unsigned long long, __umul64hi, (unsigned long long, unsigned long long), mul_hi,
               ulong);
YOKECL_DEVICE int __hadd(int a, int b) { return (int)(((long)a + b) >> 1); }
YOKECL_DEVICE int __rhadd(int a, int b) { return (int)(((long)a + b + 1) >> 1); }
YOKECL_BUILTIN(unsigned, __uhadd, (unsigned, unsigned), hadd, uint);
YOKECL_BUILTIN(unsigned, __urhadd, (unsigned, unsigned), rhadd, uint);
YOKECL_DEVICE int __ffs(int x) { return 32 - __clz(x & (0u - x)); }
YOKECL_DEVICE int __ffsll(long long x) { return 64 - __clzll(x & (0ul - x)); }
YOKECL_DEVICE int __mul24(int a, int b)
{ return (unsigned)((int)((unsigned)a << 8) >> 8) * ((int)((unsigned)b << 8) >> 8); }
YOKECL_DEVICE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
YOKECL_DEVICE unsigned __sad(int a, int b, unsigned c) { return c + max(a, b) - min(a, b); }
YOKECL_DEVICE unsigned __usad(unsigned a, unsigned b, unsigned c)
{ return c + max(a, b) - min(a, b); }

YOKECL_DEVICE unsigned __brev(unsigned x)
{
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
    x = (x & 0x00ff00ff) << 8 | (x >> 8 & 0x00ff00ff);
    return x << 16 | x >> 16;
}
YOKECL_DEVICE unsigned long long __brevll(unsigned long long x)
{ return (unsigned long long)__brev((unsigned)x) << 32 | __brev((unsigned)(x >> 32)); }
YOKECL_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned count)
{ return (unsigned)(((unsigned long)high << 32 | low) << min(count, 32u) >> 32); }
YOKECL_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned count)
{ return (unsigned)(((unsigned long)high << 32 | low) >> min(count, 32u)); }
YOKECL_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned count)
{ return __funnelshift_lc(low, high, count % 32); }
YOKECL_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned count)
{ return __funnelshift_rc(low, high, count % 32); }
YOKECL_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned choices)
{
    unsigned long bytes = (unsigned long)high << 32 | low;
    unsigned chosen = 0;
    for (int i = 0; i < 4; i++)
        chosen |= (unsigned)(bytes >> 8 * (choices >> 4 * i & 7) & 0xff) << 8 * i;
    return chosen;
}
#define YOKECL_DOT_OF_BYTES(T, Byte)                                                               \
    YOKECL_DEVICE T __dp4a(T a, T b, T sum)                                                        \
    {                                                                                              \
        for (int shift = 0; shift < 32; shift += 8)                                                \
            sum = (unsigned)sum + (Byte)(a >> shift) * (Byte)(b >> shift);                         \
        return sum;                                                                                \
    }
YOKECL_DOT_OF_BYTES(int, signed char)
YOKECL_DOT_OF_BYTES(unsigned, unsigned char)

/* The fast functions are the exact ones, since OpenCL sets no bound on its own fast ones. */
YOKECL_DEVICE float __sinf(float x) { return sinf(x); }
YOKECL_DEVICE float __cosf(float x) { return cosf(x); }
YOKECL_DEVICE float __tanf(float x) { return tanf(x); }
YOKECL_DEVICE float __expf(float x) { return expf(x); }
YOKECL_DEVICE float __exp10f(float x) { return exp10f(x); }
YOKECL_DEVICE float __logf(float x) { return logf(x); }
YOKECL_DEVICE float __log2f(float x) { return log2f(x); }
YOKECL_DEVICE float __log10f(float x) { return log10f(x); }
YOKECL_DEVICE float __powf(float x, float y) { return powf(x, y); }
YOKECL_DEVICE void __sincosf(float x, float *s, float *c) { sincosf(x, s, c); }
YOKECL_DEVICE float __fdividef(float x, float y) { return x / y; }
YOKECL_DEVICE float fdividef(float x, float y) { return x / y; }
YOKECL_DEVICE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
YOKECL_DEVICE float __frsqrt_rn(float x) { return rsqrtf(x); }

#define YOKECL_ROUNDED(T, name, parameters, result)                                                \
    YOKECL_DEVICE T name##_rn parameters { return result; }                                        \
    __device__ T name##_rz parameters YOKECL_UNSUPPORTED("arithmetic with directed rounding");     \
    __device__ T name##_ru parameters YOKECL_UNSUPPORTED("arithmetic with directed rounding");     \
    __device__ T name##_rd parameters YOKECL_UNSUPPORTED("arithmetic with directed rounding");
#define YOKECL_ROUNDED_ARITHMETIC(T, prefix, f)                                                    \
    YOKECL_ROUNDED(T, prefix##add, (T x, T y), x + y)                                              \
    YOKECL_ROUNDED(T, prefix##sub, (T x, T y), x - y)                                              \
    YOKECL_ROUNDED(T, prefix##mul, (T x, T y), x * y)                                              \
    YOKECL_ROUNDED(T, prefix##div, (T x, T y), x / y)                                              \
    YOKECL_ROUNDED(T, prefix##rcp, (T x), 1 / x)                                                   \
    YOKECL_ROUNDED(T, prefix##sqrt, (T x), sqrt##f(x))                                             \
    YOKECL_ROUNDED(T, __fma##f, (T x, T y, T z), fma##f(x, y, z))
YOKECL_ROUNDED_ARITHMETIC(float, __f, f)
YOKECL_ROUNDED_ARITHMETIC(double, __d, )

/* Hints about caches. */
template <class T> YOKECL_DEVICE T __ldg(const T *from) { return *from; }
template <class T> YOKECL_DEVICE T __ldca(const T *from) { return *from; }
template <class T> YOKECL_DEVICE T __ldcs(const T *from) { return *from; }
template <class T> YOKECL_DEVICE T __ldlu(const T *from) { return *from; }
template <class T> YOKECL_DEVICE T __ldcg(const T *from) { return *from; }
template <class T> YOKECL_DEVICE T __ldcv(const T *from) { return *(const volatile T *)from; }
template <class T, class U> YOKECL_DEVICE void __stwb(T *to, U value) { *to = value; }
template <class T, class U> YOKECL_DEVICE void __stcg(T *to, U value) { *to = value; }
template <class T, class U> YOKECL_DEVICE void __stcs(T *to, U value) { *to = value; }
template <class T, class U> YOKECL_DEVICE void __stwt(T *to, U value) { *to = value; }

YOKECL_DEVICE void __nanosleep(unsigned) {}
YOKECL_DEVICE __attribute__((noreturn)) void __trap() { __builtin_trap(); }
