/* Regions within a frame of rows and slices, such as an image or one side of a rect copy. Pure. */
#pragma once

#include "base/region.h"

/* The pitches are at least as large as a row and a slice. */
struct yk_frame {
    uint64_t start, row_size, row_pitch, rows, slice_pitch;
};

/* The same bytes of some rows of one slice. */
struct yk_patch {
    uint64_t x, y, z, size, rows;
};

static inline uint64_t yk_patch_start(const struct yk_frame *frame, const struct yk_patch *patch)
{
    return frame->start + patch->x + patch->y * frame->row_pitch + patch->z * frame->slice_pitch;
}

/* The row of `size` bytes that begins at that offset. */
struct yk_patch yk_patch_at(const struct yk_frame *frame, uint64_t offset, uint64_t size);

/* Visits disjoint patches that make up the region, but for the padding between rows and slices. No
 * byte may lie before the frame. Stops, and returns false, when `visit` does. */
typedef bool yk_patch_visitor(const struct yk_patch *patch, void *context);
bool yk_each_patch(const struct yk_frame *frame, const struct yk_region *region,
                   yk_patch_visitor *visit, void *context);
