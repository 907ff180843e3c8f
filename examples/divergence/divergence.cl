/* Two algorithms whose neighbouring work-items take different branches, each plain and remapped.
 * A remapped work-item does the work of another within its `range`, a power of 2 up to the group's
 * size, so that those who take the same branch stand together. The host defines T and MAX_GROUP. */

/* Makes room for one more bit at `bit`. */
uint insert_bit(uint number, uint bit, bool set)
{
    return (number & ~(bit - 1)) << 1 | (set ? bit : 0) | (number & (bit - 1));
}

/* An item's branch follows from its bits at `distance` and at `run`. Those that lie within the
 * range are taken from the top bits of the work-item's place in it. */
uint sorting_item(uint item, uint range, uint distance, uint run)
{
    uint place = item & (range - 1), top = range >> 1, next = range >> 2;
    if (distance >= range)
        return item;
    if (run >= range)
        return item - place + insert_bit(place & (top - 1), distance, place & top);
    uint rest = insert_bit(place & (next - 1), distance, place & top);
    return item - place + insert_bit(rest, run, place & next);
}

/* The steps of bitonic sort that stay within a work-group, for runs of the lengths given. */
void sort_in_group(global T *values, local T *tile, uint first_run, uint last_run, uint range)
{
    uint own = get_local_id(0), size = get_local_size(0), base = get_group_id(0) * size;
    tile[own] = values[base + own];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = first_run; run <= last_run; run *= 2) {
        for (uint distance = min(run, size) / 2; distance > 0; distance /= 2) {
            uint item = range ? sorting_item(own, range, distance, run) : own;
            uint partner = item ^ distance;
            if (partner > item) {
                T low = tile[item], high = tile[partner];
                if ((base + item) & run) {
                    if (low < high)
                        tile[item] = high, tile[partner] = low;
                } else if (low > high) {
                    tile[item] = high, tile[partner] = low;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    values[base + own] = tile[own];
}

kernel void bitonic_plain(global T *values, uint first_run, uint last_run, uint unused)
{
    local T tile[MAX_GROUP];
    sort_in_group(values, tile, first_run, last_run, 0);
}

kernel void bitonic_remapped(global T *values, uint first_run, uint last_run, uint range)
{
    local T tile[MAX_GROUP];
    sort_in_group(values, tile, first_run, last_run, range);
}

/* A step between work-groups. Here neighbours agree as they are, so both ways share it. */
kernel void bitonic_across(global T *values, uint run, uint distance)
{
    uint pair = get_global_id(0), item = pair + pair / distance * distance;
    T low = values[item], high = values[item + distance];
    bool swap = item & run ? low < high : low > high;
    values[item] = swap ? high : low;
    values[item + distance] = swap ? low : high;
}

/* At each level the multiples of 2 to the `level` add. They go to the range's first work-items. */
uint adding_item(uint item, uint range, uint level)
{
    uint adders = range >> level, place = item & (range - 1);
    if (adders < 2)
        return item;
    return item - place + ((place & (adders - 1)) << level) + (place >> (31 - clz(adders)));
}

void sum_in_group(global const T *values, global T *sums, local T *tile, uint count, uint range)
{
    uint own = get_local_id(0), at = get_global_id(0);
    tile[own] = at < count ? values[at] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint level = 1, distance = 1; distance < get_local_size(0); level++, distance *= 2) {
        uint item = range ? adding_item(own, range, level) : own;
        if ((item & (2 * distance - 1)) == 0)
            tile[item] += tile[item + distance];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own == 0)
        sums[get_group_id(0)] = tile[0];
}

kernel void tree_plain(global const T *values, global T *sums, uint count, uint unused)
{
    local T tile[MAX_GROUP];
    sum_in_group(values, sums, tile, count, 0);
}

kernel void tree_remapped(global const T *values, global T *sums, uint count, uint range)
{
    local T tile[MAX_GROUP];
    sum_in_group(values, sums, tile, count, range);
}
