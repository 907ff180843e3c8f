/* Built for the maximum of floats. A work-group takes a row. */
DEFINE_WORK_GROUP(sum, float, ADD, 0)

kernel void softmax(global const float *values, global float *results, int columns)
{
    local float scratch[MAX_GROUP];
    span row = span_of_group(columns, INT_MAX);
    /* With the greatest value taken off, no power overflows. */
    float greatest = reduce_span(values, row, scratch);
    float8 lanes = 0;
    FOR_VECTORS(i, row) {
        float8 powers = exp(vload8(0, values + i) - greatest);
        vstore8(powers, 0, results + i);
        lanes += powers;
    }
    float sum = FOLD(ADD, lanes);
    FOR_REST(i, row)
        sum += results[i] = exp(values[i] - greatest);
    float scale = 1 / sum_reduce(sum, scratch);
    FOR_VECTORS(i, row)
        vstore8(scale * vload8(0, results + i), 0, results + i);
    FOR_REST(i, row)
        results[i] *= scale;
}
