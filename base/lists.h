/* The lists that a launch appends to. A list's counter hands out tickets, and each ticket has a
 * record in one or more arrays. Nothing else depends on a ticket while the counter stays within its
 * room, and nothing else touches those bytes. */
#pragma once

#include "base/region.h"

#define YK_MAX_LISTS 4
#define YK_MAX_ARRAYS 16

struct yk_list {
    size_t buffer;
    uint64_t offset, room;
    unsigned width;
};

struct yk_records {
    size_t list, buffer;
    struct yk_span span; /* of the array */
    uint64_t stride;
    uint64_t bytes; /* that are written for one ticket at most, or 0 if that is not known */
    unsigned width; /* of its smallest scalars; it divides the stride */
};

struct yk_lists {
    struct yk_list lists[YK_MAX_LISTS];
    struct yk_records arrays[YK_MAX_ARRAYS];
    size_t list_count, array_count;
};

/* Returns false if memory ran out. */
static inline bool yk_lists_add_counters(const struct yk_lists *lists, size_t buffer,
                                         struct yk_region *region)
{
    bool good = true;
    for (const struct yk_list *list = lists->lists; list < lists->lists + lists->list_count; list++)
        if (list->buffer == buffer)
            good = good && yk_region_add_range(region, list->offset, list->offset + list->width);
    return good;
}
