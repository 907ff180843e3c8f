/* The part of a root buffer that one allocation on a member has. Pure. */
#pragma once

#include "base/region.h"

struct yk_storage;

/* A packed window keeps this much of each byte's alignment, which is the largest type's. */
#define YK_PACKED_ALIGNMENT 128

/* `rows` runs of `width` bytes, `period` apart in the root and `pitch` apart in the allocation.
 * With one row it is plain, and with more it is packed. */
struct yk_device_window {
    uint64_t start, width, rows, period, pitch;
    uint64_t lead; /* bytes before the first row, which keep it aligned as in the root */
    const struct yk_storage *root;
    void *memory; /* the driver's, made when a step first needs it */
};

/* What a kernel may be given. Each is a build of its own, and takes the ones before it too. */
enum yk_window_kind {
    YK_WHOLE_BUFFERS,
    YK_PLAIN_WINDOWS,
    YK_PACKED_WINDOWS,
    YK_WINDOW_KINDS,
};

/* A packed kernel sees made-up addresses: a tag in the upper bits, and an offset in the root. The
 * tag of the window that its n-th buffer argument has is this and n. */
#define YK_WINDOW_TAG 0x5a00
#define YK_WINDOW_TAG_SHIFT 48

static inline uint64_t yk_window_bytes(const struct yk_device_window *window)
{
    return window->lead + (window->rows - 1) * window->pitch + window->width;
}

/* Where a byte of the root lies in the allocation. */
static inline uint64_t yk_window_offset(const struct yk_device_window *window, uint64_t byte)
{
    uint64_t distance = byte - window->start;
    return window->lead +
           (window->rows > 1 ? distance / window->period * window->pitch + distance % window->period
                             : distance);
}

/* A byte of a packed window lies in the row (distance / YK_PACKED_ALIGNMENT + 1) * factor >> shift,
 * which takes one multiplication of 64 bits. */
struct yk_divisor {
    uint64_t factor;
    unsigned shift;
};

struct yk_divisor yk_window_divisor(const struct yk_device_window *window);

/* The smallest that has the region, which is not empty: plain, or with `may_pack` packed if that
 * takes at most half as much. */
struct yk_device_window yk_window_around(const struct yk_region *region, uint64_t alignment,
                                         bool may_pack);

/* Makes an empty region all that it has below `end`. Returns false if memory ran out. */
bool yk_window_region(const struct yk_device_window *window, uint64_t end,
                      struct yk_region *region);
