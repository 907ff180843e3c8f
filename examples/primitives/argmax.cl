/* Built for the maximum. A work-group takes a row. */
DEFINE_WORK_GROUP(first, uint, min, UINT_MAX)

kernel void argmax(global const T *values, global int *results, int columns)
{
    local T scratch[MAX_GROUP];
    local uint columns_scratch[MAX_GROUP];
    span row = span_of_group(columns, INT_MAX);
    T greatest = reduce_span(values, row, scratch);
    uint found = UINT_MAX;
    for (int column = ITEM; column < columns; column += ITEMS) {
        if (values[row.begin + column] == greatest) {
            found = column;
            break;
        }
    }
    found = first_reduce(found, columns_scratch);
    if (ITEM == 0)
        results[get_group_id(0)] = as_int(found);
}
