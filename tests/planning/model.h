/* Seeded random regions, each beside a plain array of its bytes. */
#pragma once

#include "base/region.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define MODEL_BYTES 1500

struct modelled {
    struct yk_region region;
    bool bytes[MODEL_BYTES];
};

static inline uint64_t below(uint64_t *seed, uint64_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % limit;
}

/* A range, repeated up to twice at strides that may nest, touch or interleave. */
static inline void random_region(uint64_t *seed, struct modelled *set)
{
    static const uint64_t strides[] = {1, 2, 3, 4, 7, 8, 12, 16, 24, 50, 64, 100, 128, 301};
    memset(set, 0, sizeof *set);
    uint64_t begin = below(seed, MODEL_BYTES / 2);
    uint64_t end = begin + 1 + below(seed, below(seed, 4) ? 8 : MODEL_BYTES / 2);
    assert_true(yk_region_add_range(&set->region, begin, end));
    memset(set->bytes + begin, true, end - begin);
    for (uint64_t level = below(seed, 3); level > 0; level--) {
        uint64_t stride = strides[below(seed, sizeof strides / sizeof *strides)];
        uint64_t most = (MODEL_BYTES - end) / stride + 1;
        uint64_t count = 1 + below(seed, below(seed, 2) || most < 6 ? most : 6);
        assert_true(yk_region_repeat(&set->region, stride, count));
        for (uint64_t byte = end; byte-- > begin;)
            for (uint64_t copy = 1; set->bytes[byte] && copy < count; copy++)
                set->bytes[byte + copy * stride] = true;
        end += (count - 1) * stride;
    }
}
