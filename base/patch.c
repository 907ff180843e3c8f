#include "base/patch.h"

#include "base/array.h"

struct walk {
    const struct yk_frame *frame;
    yk_patch_visitor *visit;
    void *context;
};

struct yk_patch yk_patch_at(const struct yk_frame *frame, uint64_t offset, uint64_t size)
{
    uint64_t at = offset - frame->start, in_slice = at % frame->slice_pitch;
    return (struct yk_patch){in_slice % frame->row_pitch, in_slice / frame->row_pitch,
                             at / frame->slice_pitch, size, 1};
}

static bool walk_range(const struct walk *walk, uint64_t at, uint64_t end)
{
    const struct yk_frame *frame = walk->frame;
    while (at < end) {
        struct yk_patch patch = yk_patch_at(frame, at, end - at);
        if (patch.y < frame->rows && patch.x < frame->row_size) {
            if (patch.x == 0 && patch.size >= frame->row_size)
                patch.rows = YK_MIN((patch.size - frame->row_size) / frame->row_pitch + 1,
                                    frame->rows - patch.y);
            patch.size = YK_MIN(patch.size, frame->row_size - patch.x);
            if (!walk->visit(&patch, walk->context))
                return false;
        }
        bool ends_slice = patch.y + patch.rows >= frame->rows;
        at = yk_patch_start(frame, &(struct yk_patch){.y = ends_slice ? 0 : patch.y + patch.rows,
                                                      .z = patch.z + ends_slice});
    }
    return true;
}

static bool walk_block(const struct yk_block *block, void *context)
{
    const struct walk *walk = context;
    const struct yk_frame *frame = walk->frame;
    for (uint64_t row = 0; row < block->rows;) {
        uint64_t start = block->start + row * block->pitch;
        struct yk_patch patch = yk_patch_at(frame, start, block->size);
        bool is_column = block->pitch == frame->row_pitch && patch.y < frame->rows &&
                         patch.x + patch.size <= frame->row_size;
        if (is_column)
            patch.rows = YK_MIN(block->rows - row, frame->rows - patch.y);
        if (!(is_column ? walk->visit(&patch, walk->context)
                        : walk_range(walk, start, start + block->size)))
            return false;
        row += patch.rows;
    }
    return true;
}

bool yk_each_patch(const struct yk_frame *frame, const struct yk_region *region,
                   yk_patch_visitor *visit, void *context)
{
    return yk_region_each_block(region, walk_block, &(struct walk){frame, visit, context});
}
