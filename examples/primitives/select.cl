/* Built for sums of uint. Values are only moved, so their type does not matter. */

uint flags_in(global const int *flags, span part)
{
    uint set = 0;
    for (int i = part.begin; i < part.end; i++)
        set += flags[i] != 0;
    return set;
}

kernel void count_flags(global const int *flags, global uint *counts, int length, int count)
{
    local uint scratch[MAX_GROUP];
    span part = part_of_item(span_of_group(length, count), length);
    uint set = group_reduce(flags_in(flags, part), scratch);
    if (ITEM == 0)
        counts[get_group_id(0)] = set;
}

/* A work-group's results end where the next one's start. Other drivers skip the pragma. */
#define NEXT (group_id(0) + 1)
#define RESULTS_END (NEXT < num_groups(0) ? starts[min(NEXT, num_groups(0) - 1)] : count)
#pragma yokecl access write results[starts[group_id(0)] : RESULTS_END]
kernel void move_flagged(global const uint *values, global const int *flags,
                         global const uint *starts, global uint *results, int length, int count)
{
    local uint scratch[MAX_GROUP];
    span part = part_of_item(span_of_group(length, count), length);
    uint set = ITEM + 1 < ITEMS ? flags_in(flags, part) : 0;
    uint place = starts[get_group_id(0)] + group_scan_exclusive(set, scratch);
    for (int i = part.begin; i < part.end; i++) {
        if (flags[i])
            results[place++] = values[i];
    }
}
