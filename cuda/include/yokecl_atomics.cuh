/* Atomics and fences. OpenCL has only those on integers; the others are loops around one. */
#pragma once

#include "yokecl_intrinsics.cuh"

YOKECL_DEVICE void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
YOKECL_DEVICE void __threadfence_system() { __threadfence(); }
YOKECL_DEVICE void __threadfence_block() { __threadfence(); }

/* As templates, these give way to a program's own, which older programs have for `double`. */
#define YOKECL_ATOMIC(T, name, result)                                                             \
    template <int = 0> YOKECL_DEVICE T name(T *at, T value) { return result; }                     \
    YOKECL_DEVICE T name##_block(T *at, T value) { return name<>(at, value); }                     \
    YOKECL_DEVICE T name##_system(T *at, T value) { return name<>(at, value); }

#define YOKECL_INTEGER_ATOMICS(T)                                                                  \
    YOKECL_ATOMIC(T, atomicAdd, __atomic_fetch_add(at, value, __ATOMIC_RELAXED))                   \
    YOKECL_ATOMIC(T, atomicSub, __atomic_fetch_sub(at, value, __ATOMIC_RELAXED))                   \
    YOKECL_ATOMIC(T, atomicMin, __atomic_fetch_min(at, value, __ATOMIC_RELAXED))                   \
    YOKECL_ATOMIC(T, atomicMax, __atomic_fetch_max(at, value, __ATOMIC_RELAXED))                   \
    YOKECL_ATOMIC(T, atomicAnd, __atomic_fetch_and(at, value, __ATOMIC_RELAXED))                   \
    YOKECL_ATOMIC(T, atomicOr, __atomic_fetch_or(at, value, __ATOMIC_RELAXED))                     \
    YOKECL_ATOMIC(T, atomicXor, __atomic_fetch_xor(at, value, __ATOMIC_RELAXED))                   \
    YOKECL_ATOMIC(T, atomicExch, __atomic_exchange_n(at, value, __ATOMIC_RELAXED))                 \
    YOKECL_DEVICE T atomicCAS(T *at, T expected, T value)                                          \
    { return __sync_val_compare_and_swap(at, expected, value); }                                   \
    YOKECL_DEVICE T atomicCAS_block(T *at, T expected, T value)                                    \
    { return atomicCAS(at, expected, value); }                                                     \
    YOKECL_DEVICE T atomicCAS_system(T *at, T expected, T value)                                   \
    { return atomicCAS(at, expected, value); }
YOKECL_INTEGER_ATOMICS(int)
YOKECL_INTEGER_ATOMICS(unsigned)
YOKECL_INTEGER_ATOMICS(long long)
YOKECL_INTEGER_ATOMICS(unsigned long long)

#define YOKECL_ATOMIC_LOOP(T, Bits, name, updated)                                                 \
    YOKECL_DEVICE T __yokecl_##name(T *at, T value)                                                \
    {                                                                                              \
        for (Bits seen = *(Bits *)at;;) {                                                          \
            T old = __yokecl_bits<T>(seen);                                                        \
            Bits expected = seen;                                                                  \
            seen = atomicCAS((Bits *)at, expected, __yokecl_bits<Bits, T>(updated));               \
            if (seen == expected)                                                                  \
                return old;                                                                        \
        }                                                                                          \
    }                                                                                              \
    YOKECL_ATOMIC(T, name, __yokecl_##name(at, value))
YOKECL_ATOMIC_LOOP(float, unsigned, atomicAdd, old + value)
YOKECL_ATOMIC_LOOP(double, unsigned long long, atomicAdd, old + value)
YOKECL_ATOMIC_LOOP(unsigned, unsigned, atomicInc, old >= value ? 0 : old + 1)
YOKECL_ATOMIC_LOOP(unsigned, unsigned, atomicDec, old == 0 || old > value ? value : old - 1)
YOKECL_ATOMIC(float, atomicExch, __int_as_float(atomicExch((int *)at, __float_as_int(value))))
