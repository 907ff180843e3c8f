/* Built for the maximum. A work-group takes a row. */
DEFINE_WORK_GROUP(first, uint, min, UINT_MAX)

kernel void argmax(global const T *values, global int *results, int columns)
{
    local T scratch[MAX_GROUP];
    local uint columns_scratch[MAX_GROUP];
    span row = span_of_group(columns, INT_MAX);
    T greatest = reduce_span(values, row, scratch);
    uint8 lanes = UINT_MAX;
    FOR_VECTORS(i, row) {
        uint8 places = (uint)(i - row.begin) + (uint8)(0, 1, 2, 3, 4, 5, 6, 7);
        lanes = select(lanes, min(lanes, places), vload8(0, values + i) == greatest);
    }
    uint found = FOLD(min, lanes);
    FOR_REST(i, row) {
        if (values[i] == greatest)
            found = min(found, (uint)(i - row.begin));
    }
    found = first_reduce(found, columns_scratch);
    if (ITEM == 0)
        results[get_group_id(0)] = as_int(found);
}
