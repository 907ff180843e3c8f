kernel void combine(global const uint *a, global const uint *b, global uint *sum)
{
    size_t i = get_global_id(0);
    sum[i] = 5 * a[i] + b[i];
}

kernel void upper_from_lower(global const uint *from, global uint *to)
{
    size_t i = get_global_id(0), count = get_global_size(0);
    to[count + i] = from[count - 1 - i] + 1;
}

kernel void write_if_odd(global const uint *in, global uint *out)
{
    size_t i = get_global_id(0);
    if (in[i] & 1)
        out[i] = in[i];
}

kernel void write_below(global uint *out, uint limit)
{
    uint i = get_global_id(0);
    if (i >= limit)
        return;
    out[i] = i;
}

kernel void gather(global const uint *table, global const uint *keys, global uint *out, uint size)
{
    size_t i = get_global_id(0);
    out[i] = table[keys[i] % size];
}

kernel void grid_stride(global uint *values, uint count)
{
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        values[i] = 7 * values[i] + i;
}

kernel void every_third(global uint *values)
{
    values[3 * get_global_id(0) + 1] += 1;
}

kernel void transpose(global const uint *in, global uint *out)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    out[x * get_global_size(1) + y] = in[y * get_global_size(0) + x];
}

kernel void sum_groups(global const uint *in, global uint *sums, local uint *partial)
{
    uint me = get_local_id(0);
    partial[me] = in[get_global_id(0)];
    for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < half_size)
            partial[me] += partial[me + half_size];
    }
    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}
