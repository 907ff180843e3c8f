/* Votes and shuffles, made of three calls that the translator knows. */
#pragma once

#include "yokecl_intrinsics.cuh"

/* The value that one lane of the warp gives; a bit for each of its lanes whose condition holds;
 * and the number of the block's threads whose condition holds. */
__device__ unsigned __yokecl_shuffle(unsigned value, unsigned lane) asm("collective.shuffle");
__device__ unsigned __yokecl_ballot(bool condition) asm("collective.ballot");
__device__ int __yokecl_count(bool condition) asm("collective.count");

YOKECL_DEVICE unsigned __yokecl_thread()
{ return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
YOKECL_DEVICE unsigned __yokecl_lane() { return __yokecl_thread() % 32; }

YOKECL_DEVICE int __syncthreads_count(int condition) { return __yokecl_count(condition); }
YOKECL_DEVICE int __syncthreads_or(int condition) { return __yokecl_count(condition) != 0; }
YOKECL_DEVICE int __syncthreads_and(int condition) { return __yokecl_count(!condition) == 0; }
YOKECL_DEVICE void __syncwarp(unsigned = ~0u) { __syncthreads(); }

YOKECL_DEVICE unsigned __activemask() { return __yokecl_ballot(true); }
YOKECL_DEVICE unsigned __ballot_sync(unsigned mask, int vote) { return __yokecl_ballot(vote) & mask; }
YOKECL_DEVICE int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
YOKECL_DEVICE int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
YOKECL_DEVICE int __uni_sync(unsigned mask, int vote)
{ return __all_sync(mask, vote) | __all_sync(mask, !vote); }
YOKECL_DEVICE unsigned __ballot(int vote) { return __ballot_sync(~0u, vote); }
YOKECL_DEVICE int __any(int vote) { return __any_sync(~0u, vote); }
YOKECL_DEVICE int __all(int vote) { return __all_sync(~0u, vote); }

template <class T> YOKECL_DEVICE T __yokecl_from_lane(T value, unsigned lane)
{
    unsigned words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    words[0] = __yokecl_shuffle(words[0], lane);
    if (sizeof(T) > 4)
        words[sizeof(T) > 4] = __yokecl_shuffle(words[sizeof(T) > 4], lane);
    for (unsigned i = 2; 4 * i < sizeof(T); i++)
        words[i] = __yokecl_shuffle(words[i], lane);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}

/* `source` is the lane to read, in terms of `lane`, the `first` of its segment, and `n`. */
#define YOKECL_SHUFFLE(name, source)                                                               \
    template <class T> YOKECL_DEVICE T name(T value, unsigned n, int width = 32)                   \
    {                                                                                              \
        unsigned lane = __yokecl_lane(), first = lane & -width;                                    \
        n %= 32;                                                                                   \
        return __yokecl_from_lane(value, source);                                                  \
    }                                                                                              \
    template <class T> YOKECL_DEVICE T name##_sync(unsigned, T value, unsigned n, int width = 32)  \
    { return name(value, n, width); }
YOKECL_SHUFFLE(__shfl, first + (n & (width - 1)))
YOKECL_SHUFFLE(__shfl_up, lane >= first + n ? lane - n : lane)
YOKECL_SHUFFLE(__shfl_down, lane + n < first + width ? lane + n : lane)
YOKECL_SHUFFLE(__shfl_xor, (lane ^ n) < first + width ? lane ^ n : lane)

template <class T> YOKECL_DEVICE unsigned __match_any_sync(unsigned mask, T value)
{
    unsigned long bits = __yokecl_bits<unsigned long>(value);
    unsigned equal = 0;
    mask &= __activemask();
    for (unsigned lane = 0; lane < 32; lane++)
        equal |= (unsigned)(__yokecl_bits<unsigned long>(__yokecl_from_lane(value, lane)) == bits) << lane;
    return equal & mask;
}

template <class T> YOKECL_DEVICE unsigned __match_all_sync(unsigned mask, T value, int *all_equal)
{
    *all_equal = __match_any_sync(mask, value) == (mask & __activemask());
    return *all_equal ? mask : 0;
}

#define YOKECL_WARP_REDUCTION(T, name, combined)                                                   \
    YOKECL_DEVICE T __reduce_##name##_sync(unsigned mask, T value)                                 \
    {                                                                                              \
        unsigned others = mask & __activemask() & ~(1u << __yokecl_lane());                        \
        T a = value;                                                                               \
        for (unsigned lane = 0; lane < 32; lane++) {                                               \
            T b = __yokecl_from_lane(value, lane);                                                 \
            a = others >> lane & 1 ? (T)(combined) : a;                                            \
        }                                                                                          \
        return a;                                                                                  \
    }
YOKECL_WARP_REDUCTION(int, add, (unsigned)a + b)
YOKECL_WARP_REDUCTION(int, min, min(a, b))
YOKECL_WARP_REDUCTION(int, max, max(a, b))
YOKECL_WARP_REDUCTION(unsigned, add, a + b)
YOKECL_WARP_REDUCTION(unsigned, min, min(a, b))
YOKECL_WARP_REDUCTION(unsigned, max, max(a, b))
YOKECL_WARP_REDUCTION(unsigned, and, a & b)
YOKECL_WARP_REDUCTION(unsigned, or, a | b)
YOKECL_WARP_REDUCTION(unsigned, xor, a ^ b)
