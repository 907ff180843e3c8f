#include "datamove/quote.h"

#include "base/array.h"
#include "datamove/stakes.h"

void yk_buffer_quote(const struct yk_shape *shape, const struct yk_layout *layout, size_t b,
                     struct yk_traffic *traffic)
{
    const struct yk_buffer *buffer = shape->buffers[b];
    struct yk_region sum = {0};
    for (size_t p = 0; p < layout->piece_count; p++) {
        size_t m = layout->pieces[p].member, place = yk_buffer_place(buffer, m);
        const struct yk_region *need = &yk_layout_touch(layout, p, b)->need;
        bool is_last = p + 1 == layout->piece_count || layout->pieces[p + 1].member != m;
        if (!is_last || !yk_region_is_empty(&sum)) {
            yk_region_add(&sum, need);
            need = &sum;
        }
        if (!is_last)
            continue;
        uint64_t before = traffic->in[m].bytes;
        yk_holders_quote(&buffer->planned, place, need, traffic);
        double missing = (double)(traffic->in[m].bytes - before);
        if (missing > 0)
            traffic->missing[m] =
                YK_MAX(traffic->missing[m], missing / (double)yk_region_bytes(need));
        else if (buffer->fresh && place != YK_HOST)
            yk_load_add(&traffic->ahead[m], need);
        if (buffer->fresh)
            yk_load_add(&traffic->fresh[m], need);
        yk_region_clear(&sum);
    }
}

void yk_layout_quote(const struct yk_shape *shape, const struct yk_layout *layout,
                     struct yk_traffic *traffic)
{
    for (size_t b = 0; b < layout->buffer_count; b++)
        yk_buffer_quote(shape, layout, b, traffic);
}

void yk_layout_quote_merge(const struct yk_layout *layout, struct yk_traffic *traffic)
{
    for (size_t b = 0; layout->verdicts && b < layout->buffer_count; b++) {
        struct yk_load most[YK_MAX_MEMBERS] = {0};
        for (size_t p = 0; p < layout->piece_count; p++) {
            struct yk_load load = {0}, *own = &most[layout->pieces[p].member];
            yk_load_add(&load, &yk_layout_touch(layout, p, b)->contested);
            *own = load.bytes > own->bytes ? load : *own;
        }
        for (size_t m = 0; m < YK_MAX_MEMBERS; m++) {
            if (layout->stakes)
                yk_load_add(&most[m], &yk_stake_of(layout->stakes, m, b)->shown);
            traffic->out[m].bytes += most[m].bytes;
            traffic->out[m].copies += most[m].copies;
            traffic->out[m].ranges += most[m].ranges;
            traffic->out[m].rows += most[m].rows;
            traffic->in[m] = traffic->out[m];
        }
    }
}

/* Of one slice, which has that need. */
static bool add_misfit(const struct yk_buffer *buffer, const struct yk_cut *cut, size_t slice,
                       struct yk_region *need, struct yk_misfit *misfit)
{
    const struct yk_region *held = buffer->planned.held;
    size_t member = cut->slices[slice].member, place = yk_buffer_place(buffer, member);
    misfit->needed[member] += (double)yk_region_bytes(need);
    bool good = yk_holders_quote(&buffer->planned, place, need, &misfit->traffic) &&
                yk_region_remove(need, &held[place]);
    misfit->lacking[member] += (double)yk_region_bytes(need);
    for (size_t source = 0; good && source < cut->count; source++) {
        uint64_t lacking = yk_region_bytes(need);
        good = yk_region_remove(need, &held[yk_buffer_place(buffer, cut->slices[source].member)]);
        double bytes = (double)(lacking - yk_region_bytes(need));
        for (size_t s = YK_MIN(slice, source); s < YK_MAX(slice, source); s++)
            misfit->surplus[s] += slice < source ? bytes : -bytes;
    }
    return good;
}

bool yk_quote_misfit(const struct yk_shape *shape, const struct yk_cut *cut,
                     const struct yk_layout *layout, size_t buffer, struct yk_misfit *misfit)
{
    bool good = true;
    for (size_t s = 0; good && s < cut->count; s++) {
        struct yk_region need = {0};
        for (size_t p = 0; good && p < layout->piece_count; p++)
            good = layout->pieces[p].member != cut->slices[s].member ||
                   yk_region_add(&need, &yk_layout_touch(layout, p, buffer)->need);
        good = good && add_misfit(shape->buffers[buffer], cut, s, &need, misfit);
        yk_region_clear(&need);
    }
    return good;
}
