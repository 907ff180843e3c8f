kernel void advance(global uint *values)
{
    size_t i = get_global_id(0);
    values[i] = 3 * values[i] + (uint)get_group_id(0) + 1;
}

/* Adds the mirror image, so that each member reads what another wrote. */
kernel void add_reversed(global uint *to, global const uint *from)
{
    size_t i = get_global_id(0);
    to[i] += from[get_global_size(0) - 1 - i];
}

kernel void halve_if_even(global uint *values)
{
    size_t i = get_global_id(0);
    if (values[i] % 2 == 0)
        values[i] /= 2;
}

kernel void stencil(global const uint *from, global uint *to, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    int left = max(x - 1, 0), right = min(x + 1, width - 1);
    int up = max(y - 1, 0), down = min(y + 1, height - 1);
    to[y * width + x] = from[y * width + x] + 2 * from[y * width + left] +
                        3 * from[y * width + right] + 5 * from[up * width + x] +
                        7 * from[down * width + x];
}
