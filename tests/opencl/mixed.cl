kernel void blur(global const uint *from, global uint *to)
{
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    int up = max(y - 1, 0), down = min(y + 1, (int)get_global_size(1) - 1);
    to[y * width + x] = from[up * width + x] + 2 * from[y * width + x] + 3 * from[down * width + x];
}

kernel void triple(global uint *values)
{
    values[get_global_id(0)] = 3 * values[get_global_id(0)] + (uint)get_group_id(0);
}

kernel void scatter(global const uint *from, global const uint *places, global uint *to)
{
    to[places[get_global_id(0)]] += from[get_global_id(0)];
}

kernel void count(global const uint *values, global uint *bins)
{
    atomic_inc(&bins[values[get_global_id(0)] % 16]);
}

kernel void add_pixels(read_only image2d_t image, sampler_t sampler, global uint4 *sums)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    sums[at.y * get_global_size(0) + at.x] += read_imageui(image, sampler, at);
}

kernel void pick(global uint *values, global uint *list)
{
    uint value = values[get_global_id(0)]++;
    if (value % 3 == 0)
        list[1 + atomic_inc(list)] = value;
}
