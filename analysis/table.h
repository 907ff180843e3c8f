/* The values that parts of a buffer of indices hold. Pure; the caller keeps all calls apart. */
#pragma once

#include "base/region.h"

#define YK_MOST_INTERVALS 4
#define YK_TABLE_VIEWS 4

/* Sorted and apart. Numbers of under 4 bytes count as unsigned, and the others as signed. */
struct yk_intervals {
    struct yk_interval {
        int64_t low, high; /* both included */
    } items[YK_MOST_INTERVALS + 1];
    size_t count;
};

/* Its owner sets `bytes` and `size`, and zeroes the rest. */
struct yk_table {
    const unsigned char *bytes;
    uint64_t size;
    /* For each way in which it has been read, such as one field of a struct: what the blocks that
     * have been looked at hold. */
    struct yk_table_view {
        uint64_t key;
        struct yk_block_summary *blocks;
    } views[YK_TABLE_VIEWS];
    size_t view_count;
};

/* Covers the numbers of `width` bytes that make up the region. Each byte of the table is read once,
 * and a few more for each call. Returns false if memory ran out. */
bool yk_table_values(struct yk_table *table, const struct yk_region *region, unsigned width,
                     struct yk_intervals *values);

/* Before its bytes change or go. */
void yk_table_forget(struct yk_table *table);
