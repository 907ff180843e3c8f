#include "executor/combine.h"

#include <math.h>
#include <string.h>

#define LINE 16

/* Defines a function that sets each scalar `own` to the expression, a line at a time. A comparison
 * of vectors gives all ones or all zeroes in each element. The last line is padded. */
#define COMBINER(name, scalar, expression)                                                         \
    static void name(unsigned char *into, const unsigned char *from, const unsigned char *to,      \
                     size_t size)                                                                  \
    {                                                                                              \
        typedef scalar line __attribute__((vector_size(LINE)));                                    \
        line own = {0}, before = {0}, after = {0};                                                 \
        size_t at = 0;                                                                             \
        for (; size - at >= sizeof own; at += sizeof own)                                          \
            COMBINE_LINE(expression, sizeof own);                                                  \
        COMBINE_LINE(expression, size - at);                                                       \
    }

#define COMBINE_LINE(expression, bytes)                                                            \
    do {                                                                                           \
        memcpy(&own, into + at, bytes);                                                            \
        memcpy(&before, from + at, bytes);                                                         \
        memcpy(&after, to + at, bytes);                                                            \
        own = (expression);                                                                        \
        memcpy(into + at, &own, bytes);                                                            \
    } while (0)

#define AFTER_IF(condition) (own ^ ((own ^ after) & (line)(condition)))

COMBINER(changed_1, uint8_t, AFTER_IF(after != before))
COMBINER(changed_2, uint16_t, AFTER_IF(after != before))
COMBINER(changed_4, uint32_t, AFTER_IF(after != before))
COMBINER(changed_8, uint64_t, AFTER_IF(after != before))
COMBINER(add_4, uint32_t, own + (after - before))
COMBINER(add_8, uint64_t, own + (after - before))
COMBINER(min_signed_4, int32_t, AFTER_IF(after < own))
COMBINER(min_signed_8, int64_t, AFTER_IF(after < own))
COMBINER(min_unsigned_4, uint32_t, AFTER_IF(after < own))
COMBINER(min_unsigned_8, uint64_t, AFTER_IF(after < own))
COMBINER(max_signed_4, int32_t, AFTER_IF(after > own))
COMBINER(max_signed_8, int64_t, AFTER_IF(after > own))
COMBINER(max_unsigned_4, uint32_t, AFTER_IF(after > own))
COMBINER(max_unsigned_8, uint64_t, AFTER_IF(after > own))
COMBINER(and_bits, uint64_t, (own & after))
COMBINER(or_bits, uint64_t, own | after)
COMBINER(xor_bits, uint64_t, own ^ after ^ before)

/* A scalar that the member has left alone stays as it is, even if it is infinite or no number. */
#define FLOAT_COMBINER(name, scalar, expression)                                                   \
    static void name(unsigned char *into, const unsigned char *from, const unsigned char *to,      \
                     size_t size)                                                                  \
    {                                                                                              \
        scalar own, before, after;                                                                 \
        for (size_t at = 0; at < size; at += sizeof own) {                                         \
            if (memcmp(from + at, to + at, sizeof own) != 0)                                       \
                COMBINE_LINE(expression, sizeof own);                                              \
        }                                                                                          \
    }

struct float_pair {
    float high, low;
};

static struct float_pair add_pairs(struct float_pair own, struct float_pair before,
                                   struct float_pair after)
{
    double sum = ((double)own.high + own.low) +
                 (((double)after.high - before.high) + ((double)after.low - before.low));
    return (struct float_pair){(float)sum, (float)(sum - (float)sum)};
}

FLOAT_COMBINER(add_float, float, (float)(own + ((double)after - before)))
FLOAT_COMBINER(add_double, double, own + (after - before))
FLOAT_COMBINER(min_float, float, fminf(own, after))
FLOAT_COMBINER(min_double, double, fmin(own, after))
FLOAT_COMBINER(max_float, float, fmaxf(own, after))
FLOAT_COMBINER(max_double, double, fmax(own, after))
FLOAT_COMBINER(add_float_pair, struct float_pair, add_pairs(own, before, after))

/* The pixels of the widest images. */
static void changed_16(unsigned char *into, const unsigned char *before, const unsigned char *after,
                       size_t size)
{
    for (size_t at = 0; at < size; at += 16)
        if (memcmp(after + at, before + at, 16) != 0)
            memcpy(into + at, after + at, 16);
}

typedef void combiner(unsigned char *, const unsigned char *, const unsigned char *, size_t);

void yk_combine(enum yk_combination combination, unsigned width, unsigned char *into,
                const unsigned char *before, const unsigned char *after, size_t size)
{
    /* By the logarithm of the width. Atomics have 4 or 8 bytes. */
    static combiner *const combiners[][5] = {
        [YK_COMBINE_CHANGED] = {changed_1, changed_2, changed_4, changed_8, changed_16},
        [YK_COMBINE_ADD] = {[2] = add_4, add_8},
        [YK_COMBINE_MIN_SIGNED] = {[2] = min_signed_4, min_signed_8},
        [YK_COMBINE_MIN_UNSIGNED] = {[2] = min_unsigned_4, min_unsigned_8},
        [YK_COMBINE_MAX_SIGNED] = {[2] = max_signed_4, max_signed_8},
        [YK_COMBINE_MAX_UNSIGNED] = {[2] = max_unsigned_4, max_unsigned_8},
        [YK_COMBINE_AND] = {[2] = and_bits, and_bits},
        [YK_COMBINE_OR] = {[2] = or_bits, or_bits},
        [YK_COMBINE_XOR] = {[2] = xor_bits, xor_bits},
        [YK_COMBINE_ADD_FLOAT] = {[2] = add_float, add_double},
        [YK_COMBINE_MIN_FLOAT] = {[2] = min_float, min_double},
        [YK_COMBINE_MAX_FLOAT] = {[2] = max_float, max_double},
        [YK_COMBINE_ADD_FLOAT_PAIR] = {[3] = add_float_pair},
    };
    size_t whole = size - size % width;
    combiners[combination][__builtin_ctz(width)](into, before, after, whole);
    changed_1(into + whole, before + whole, after + whole, size - whole);
}
