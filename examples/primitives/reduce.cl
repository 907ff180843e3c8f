kernel void reduce_spans(global const T *values, global T *results, int length, int count)
{
    local T scratch[MAX_GROUP];
    T result = reduce_span(values, span_of_group(length, count), scratch);
    if (ITEM == 0)
        results[get_group_id(0)] = result;
}

kernel void reduce_segments(global const T *values, global const int *offsets, global T *results)
{
    local T scratch[MAX_GROUP];
    int segment = get_group_id(0);
    T result = reduce_span(values, (span){offsets[segment], offsets[segment + 1]}, scratch);
    if (ITEM == 0)
        results[segment] = result;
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
    for (int i = part.begin; i < part.end; i++) {
        T next = COMBINE(total, values[i]);
        results[i] = inclusive ? next : total;
        total = next;
    }
}
