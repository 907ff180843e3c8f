/* Growable arrays that report a lack of memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define YK_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define YK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define YK_MAX(a, b) ((a) > (b) ? (a) : (b))

/* A loop in which `index` is that of each set bit, from the lowest. */
#define YK_EACH_BIT(index, bits)                                                                   \
    for (uint64_t index##_rest = (bits), index;                                                    \
         index##_rest && ((index) = (uint64_t)__builtin_ctzll(index##_rest), true);                \
         index##_rest &= index##_rest - 1)

static inline bool yk_reserve_items(void *pointer, size_t *capacity, size_t needed, size_t size)
{
    void *items;
    memcpy(&items, pointer, sizeof items);
    if (items && needed <= *capacity)
        return true;
    size_t grown = YK_MAX(YK_MAX(needed, *capacity * 2), 4);
    items = reallocarray(items, grown, size);
    if (!items)
        return false;
    memcpy(pointer, &items, sizeof items);
    *capacity = grown;
    return true;
}

/* Makes room for `needed` items, or returns false and leaves the array as it was. */
#define YK_RESERVE(items, capacity, needed)                                                        \
    yk_reserve_items(&(items), &(capacity), needed, sizeof(__typeof__(*(items))))
