#define SCATTER(type)                                                                              \
    kernel void scatter_##type(global const uint *places, global type *out)                        \
    {                                                                                              \
        size_t i = get_global_id(0);                                                               \
        out[places[i]] = (type)(i * 0x9e3779b97f4a7c15UL >> 3);                                    \
    }
SCATTER(uchar)
SCATTER(ushort)
SCATTER(uint)
SCATTER(ulong)

/* Both halves of the launch write every word. Either may win, but not a byte of each. */
kernel void any_winner(global const uint *places, global uint *out)
{
    size_t i = get_global_id(0), count = get_global_size(0) / 2;
    out[places[i % count]] = i < count ? 0x0000ffff : 0xffff0000;
}

kernel void set_one_element(global const uint *places, global uint2 *out)
{
    size_t i = get_global_id(0), count = get_global_size(0) / 2;
    if (i < count)
        out[places[i]].x = i;
    else
        out[places[i - count]].y = i;
}

kernel void two_widths(global const uint *places, global uint *out)
{
    size_t i = get_global_id(0);
    if (i & 1)
        out[places[i]] = i;
    else
        ((global uchar *)out)[4 * places[i] + 1] = i;
}

kernel void bitonic_step(global uint *keys, uint distance, uint stretch)
{
    uint i = get_global_id(0), other = i ^ distance;
    if (other < i)
        return;
    uint a = keys[i], b = keys[other];
    if (((i & stretch) == 0) == (a > b)) {
        keys[i] = b;
        keys[other] = a;
    }
}

kernel void csr_product(global const uint *starts, global const uint *columns,
                        global const uint *values, global const uint *x, global uint *y)
{
    uint row = get_global_id(0), sum = 0;
    for (uint at = starts[row]; at < starts[row + 1]; at++)
        sum += values[at] * x[columns[at]];
    y[row] = sum;
}

kernel void histogram(global const uint *in, global uint *bins)
{
    atomic_inc(&bins[in[get_global_id(0)] % 37]);
}

kernel void extremes(global const uint *in, global uint *plain, global int *with_sign)
{
    uint value = in[get_global_id(0)];
    atomic_min(&plain[0], value);
    atomic_max(&plain[1], value);
    atomic_sub(&plain[2], value);
    atomic_min(&with_sign[0], (int)value);
    atomic_max(&with_sign[1], (int)value);
}

kernel void bit_sets(global const uint *in, global uint *sets)
{
    uint i = get_global_id(0), bit = 1u << get_group_id(0) / 8 % 32;
    atomic_and(&sets[0], ~bit);
    atomic_or(&sets[1], bit);
    atomic_xor(&sets[2], in[i]);
}

/* The tickets are 0 to n - 1 in any order, so their sum is known. */
kernel void draw_tickets(global uint *counters)
{
    atomic_add(&counters[1], atomic_inc(&counters[0]));
}

kernel void add_by_swapping(global const uint *in, global uint *sum)
{
    uint seen = 0, expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg(sum, expected, expected + in[get_global_id(0)]);
    } while (seen != expected);
}

/* Each group waits for the total of those before it, which is never 0. */
kernel void look_back(global const uint *in, volatile global uint *totals)
{
    size_t group = get_group_id(0);
    if (get_local_id(0) != 0)
        return;
    uint before = group == 0;
    while (before == 0)
        before = totals[group - 1];
    totals[group] = before + in[group] % 1000;
}

kernel void add_and_raise(global const uint *in, global uint *bins)
{
    uint value = in[get_global_id(0)];
    atomic_add(&bins[value % 16], 0);
    atomic_max(&bins[value % 16], value);
}

#define SWAP_IN(place, type, next)                                                                 \
    for (type old = *(place); atomic_cmpxchg((volatile global uint *)(place), as_uint(old),        \
                                             as_uint(next)) != as_uint(old);)                      \
    old = *(place)

kernel void multiply_by_swapping(global const uint *in, volatile global uint *product)
{
    SWAP_IN(product, uint, old * (in[get_global_id(0)] | 1));
}

kernel void float_statistics(global const uint *in, volatile global float *out)
{
    uint word = in[get_global_id(0)];
    float value = (int)(word >> 12) - 500000;
    SWAP_IN(out + word % 2, float, old + word % 16);
    SWAP_IN(out + 2 + word % 2, float, fmin(old, value));
    SWAP_IN(out + 4 + word % 2, float, value > old ? value : old);
    for (float term = word % 4; term != 0;)
        term = atomic_xchg(out + 6, atomic_xchg(out + 6, 0.0f) + term);
}

/* Each work-group writes a word, whether or not there is room for it. */
kernel void first_of_each_group(global const uint *in, global uint *out)
{
    if (get_local_id(0) == 0)
        out[get_group_id(0)] = in[get_global_id(0)];
}

kernel void add_two_words(global const uint *in, global uint *out)
{
    out[get_global_id(0)] = in[0] + in[1];
}
