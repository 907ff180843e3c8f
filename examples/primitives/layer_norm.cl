/* Built for sums of floats. A work-group takes a row. */
kernel void layer_norm(global const float *values, global const float *gains,
                       global const float *biases, global float *results, float epsilon,
                       int columns)
{
    local float scratch[MAX_GROUP];
    span row = span_of_group(columns, INT_MAX);
    float mean = reduce_span(values, row, scratch) / columns;
    /* A second pass, because the mean of the squares would cancel when the mean is large. */
    float8 lanes = 0;
    FOR_VECTORS(i, row) {
        float8 deviations = vload8(0, values + i) - mean;
        lanes += deviations * deviations;
    }
    float squares = FOLD(ADD, lanes);
    FOR_REST(i, row)
        squares += (values[i] - mean) * (values[i] - mean);
    float scale = rsqrt(group_reduce(squares, scratch) / columns + epsilon);
    FOR_VECTORS(i, row) {
        float8 gain = vload8(0, gains + (i - row.begin));
        float8 bias = vload8(0, biases + (i - row.begin));
        vstore8((vload8(0, values + i) - mean) * scale * gain + bias, 0, results + i);
    }
    FOR_REST(i, row)
        results[i] = (values[i] - mean) * scale * gains[i - row.begin] + biases[i - row.begin];
}
