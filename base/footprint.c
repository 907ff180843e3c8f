#include "base/footprint.h"

void yk_footprint_clear(struct yk_footprint *footprint)
{
    yk_region_clear(&footprint->read);
    yk_region_clear(&footprint->written);
    yk_region_clear(&footprint->surely_written);
    yk_region_clear(&footprint->synchronised);
    yk_region_clear(&footprint->awaited);
    for (size_t i = 0; i < footprint->reduction_count; i++)
        yk_region_clear(&footprint->reductions[i].region);
    *footprint = (struct yk_footprint){0};
}

struct yk_region *yk_footprint_reduction(struct yk_footprint *footprint,
                                         enum yk_combination combination, unsigned width)
{
    size_t at = 0;
    while (at < footprint->reduction_count &&
           (footprint->reductions[at].combination != combination ||
            footprint->reductions[at].width != width))
        at++;
    if (at == YK_MAX_REDUCTIONS)
        return NULL;
    if (at == footprint->reduction_count)
        footprint->reductions[footprint->reduction_count++] =
            (struct yk_combined){.combination = combination, .width = width};
    return &footprint->reductions[at].region;
}

bool yk_footprint_add_reduction(struct yk_footprint *footprint, enum yk_combination combination,
                                unsigned width, const struct yk_region *region)
{
    if (yk_region_is_empty(region))
        return true;
    struct yk_region *combined = yk_footprint_reduction(footprint, combination, width);
    if (combined)
        return yk_region_add(combined, region);
    footprint->scalar_widths |= width;
    return yk_region_add(&footprint->read, region) && yk_region_add(&footprint->written, region) &&
           yk_region_add(&footprint->synchronised, region) &&
           yk_region_add(&footprint->awaited, region);
}

static bool add_shifted(struct yk_region *region, struct yk_region *part, uint64_t offset)
{
    return yk_region_shift(part, (int64_t)offset) && yk_region_add(region, part);
}

bool yk_footprint_add(struct yk_footprint *sum, struct yk_footprint *part, uint64_t offset)
{
    sum->scalar_widths |= part->scalar_widths;
    sum->rewrites_neighbours |= part->rewrites_neighbours;
    sum->is_loose |= part->is_loose;
    sum->overruns |= part->overruns;
    for (size_t i = 0; i < part->reduction_count; i++) {
        struct yk_combined *reduction = &part->reductions[i];
        if (!yk_region_shift(&reduction->region, (int64_t)offset) ||
            !yk_footprint_add_reduction(sum, reduction->combination, reduction->width,
                                        &reduction->region))
            return false;
    }
    return add_shifted(&sum->read, &part->read, offset) &&
           add_shifted(&sum->written, &part->written, offset) &&
           add_shifted(&sum->surely_written, &part->surely_written, offset) &&
           add_shifted(&sum->synchronised, &part->synchronised, offset) &&
           add_shifted(&sum->awaited, &part->awaited, offset);
}
