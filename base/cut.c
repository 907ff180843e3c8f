#include "base/cut.h"

#include "base/array.h"

struct yk_order yk_order_of(const struct yk_grid *grid, uint64_t axis)
{
    struct yk_order order = {.dimension = {axis, axis == 2 ? 1 : 2, axis == 0 ? 1 : 0}};
    order.unit[2] = 1;
    order.unit[1] = grid->groups[order.dimension[2]];
    order.unit[0] = order.unit[1] * grid->groups[order.dimension[1]];
    return order;
}

void yk_cut_whole(const struct yk_grid *grid, size_t member, struct yk_cut *cut)
{
    cut->axis = 0;
    cut->count = 1;
    cut->slices[0] = (struct yk_slice){member, 0, yk_grid_groups(grid)};
}

void yk_cut_shares(const struct yk_cut *cut, double shares[YK_MAX_MEMBERS])
{
    memset(shares, 0, YK_MAX_MEMBERS * sizeof *shares);
    for (const struct yk_slice *slice = cut->slices; slice < cut->slices + cut->count; slice++)
        shares[slice->member] = (double)yk_slice_groups(slice) / (double)yk_cut_groups(cut);
}

size_t yk_slice_boxes(const struct yk_grid *grid, uint64_t axis, const struct yk_slice *slice,
                      struct yk_box boxes[YK_MAX_BOXES])
{
    struct yk_order order = yk_order_of(grid, axis);
    size_t count = 0;
    for (uint64_t at = slice->begin; at < slice->end; count++) {
        size_t level = 0;
        while (level < 2 && (at % order.unit[level] || slice->end - at < order.unit[level]))
            level++;
        struct yk_box *box = &boxes[count];
        *box = yk_grid_box(grid);
        for (size_t outer = 0; outer <= level; outer++) {
            size_t d = order.dimension[outer];
            box->first[d] = at / order.unit[outer] % grid->groups[d];
            box->count[d] = 1;
        }
        size_t d = order.dimension[level];
        box->count[d] =
            YK_MIN((slice->end - at) / order.unit[level], grid->groups[d] - box->first[d]);
        at += box->count[d] * order.unit[level];
    }
    return count;
}
