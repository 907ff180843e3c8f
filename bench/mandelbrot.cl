/* The steps that each point takes to escape, up to `limit`. */
kernel void escape(global int *steps, float left, float top, float pixel, int limit, int size)
{
    int column = get_global_id(0), row = get_global_id(1);
    if (column >= size || row >= size)
        return;
    float2 point = (float2)(left + column * pixel, top - row * pixel), z = 0;
    int step = 0;
    for (; step < limit && dot(z, z) <= 4; step++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + point;
    steps[row * size + column] = step;
}
