kernel void smooth(global uint *to, global const uint *from)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    size_t width = get_global_size(0), height = get_global_size(1), at = y * width + x;
    to[at] = from[at] * 3 + from[y > 0 ? at - width : at] + from[y + 1 < height ? at + width : at];
}

kernel void multiply(global uint4 *c, global const uint4 *a, global const uint4 *b, uint n)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    uint4 sum = 0;
    for (uint k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

kernel void transpose(global uint *to, global const uint *from, uint n)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    to[x * n + y] = from[y * n + x];
}

uint field(global const uint *fields, size_t which)
{
    return *(fields + which * get_global_size(0) + get_global_id(0));
}

kernel void mix_fields(global uint *fields)
{
    size_t i = get_global_id(0), n = get_global_size(0);
    for (size_t f = 0; f < 7; f++)
        fields[f * n + i] += field(fields, f + 1) >> 1;
    atomic_inc(&fields[7 * n + i]);
}

typedef struct {
    uint4 lanes;
    uint pair[2];
    ulong wide;
} record;

/* Two arrays in one buffer, through every kind of access. */
kernel void mix_records(global record *const records, global uint *same)
{
    size_t i = get_global_id(0), n = get_global_size(0);
    global record *other = records + n + i;
    record own = records[i];
    other->lanes.y += own.lanes.x + (*other).pair[1];
    other[0].wide ^= own.wide + ((ulong)other & 15) + (other - records);
    vstore2(vload2(0, other->pair).yx, 4 * i + 2, same);
}

kernel void scatter(global uint *to, global const uint *places)
{
    to[places[get_global_id(0)] * places[0]] = 1;
}

kernel void count_bits(global uint *total, global const uint *words)
{
    atomic_add(total, popcount(words[get_global_id(0)]));
}

kernel void mark(global uint *words, uint first)
{
    words[first + get_global_id(0)] += get_global_id(0);
}

uint swap_field(global uint *fields, uint field, uint value)
{
    global uint *at = fields + field * get_global_size(0) + get_global_id(0);
    uint old = *at;
    *at = value;
    return old;
}

/* One access serves both buffers, and another picks its buffer as it runs. */
kernel void mix_either(global uint *one, global uint *other)
{
    size_t i = get_global_id(0), n = get_global_size(0);
    uint carried = one[i] ?: 1; /* libclang visits that access twice */
    for (uint field = 1; field < 8; field++)
        carried = swap_field(one, field, swap_field(other, field, carried) * 3);
    global uint *chosen = carried & 1 ? one : other;
    chosen[i] = carried + chosen[7 * n + i];
}
