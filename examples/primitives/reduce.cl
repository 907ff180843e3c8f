kernel void reduce_spans(global const T *values, global T *results, int length, int count)
{
    local T scratch[MAX_GROUP];
    T result = reduce_span(values, span_of_group(length, count), scratch);
    if (ITEM == 0)
        results[get_group_id(0)] = result;
}

#pragma yokecl access read values[offsets[group_id(0)] : offsets[group_id(0) + 1]]
kernel void reduce_segments(global const T *values, global const int *offsets, global T *results)
{
    local T scratch[MAX_GROUP];
    int segment = get_group_id(0);
    T result = reduce_span(values, (span){offsets[segment], offsets[segment + 1]}, scratch);
    if (ITEM == 0)
        results[segment] = result;
}

T8 scan_lanes(T8 lanes)
{
    T8 none = IDENTITY;
    lanes = COMBINE((T8)(none.s0, lanes.s012, lanes.s3456), lanes);
    lanes = COMBINE((T8)(none.s01, lanes.s01, lanes.s2345), lanes);
    return COMBINE((T8)(none.lo, lanes.lo), lanes);
}

/* A span's scan starts from its carry, if there are carries. `results` may be `values`. */
kernel void scan_spans(global const T *values, global T *results, global const T *carries,
                       int has_carries, int inclusive, int length, int count)
{
    local T scratch[MAX_GROUP];
    span part = part_of_item(span_of_group(length, count), length);
    T total = IDENTITY;
    /* Nobody needs the last item's total, so a group of one passes over its values only once. */
    if (ITEM + 1 < ITEMS) {
        for (int i = part.begin; i < part.end; i++)
            total = COMBINE(total, values[i]);
    }
    total = group_scan_exclusive(total, scratch);
    if (has_carries)
        total = COMBINE(carries[get_group_id(0)], total);
    int rest = part.begin + (max(part.end - part.begin, 0) & ~7);
    for (int i = part.begin; i < rest; i += 8) {
        T8 next = COMBINE((T8)total, scan_lanes(vload8(0, values + i)));
        vstore8(inclusive ? next : (T8)(total, next.s012, next.s3456), 0, results + i);
        total = next.s7;
    }
    for (int i = rest; i < part.end; i++) {
        T next = COMBINE(total, values[i]);
        results[i] = inclusive ? next : total;
        total = next;
    }
}
