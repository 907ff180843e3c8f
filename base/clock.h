/* The one clock behind timings and profiling timestamps. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t yk_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}
