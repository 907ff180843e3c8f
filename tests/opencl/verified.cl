#define I get_global_id(0)
#define BEFORE (I - get_local_size(0))

/* Each work-group reads what the one before it writes: a race, which one core hides. */
kernel void relay(global const uint *step, global uint *values)
{
    if (get_group_id(0) > 0)
        values[I] = values[BEFORE] + step[0];
}

/* The same race, felt only in the sixth digit. */
typedef float4 real;
kernel void drift(global real *values)
{
    values[I] = 1 + (get_group_id(0) > 0 ? values[BEFORE] * 1e-5f : 0);
}

#pragma yokecl access read from[group_id(0) * local_size(0) : (group_id(0) + 1) * local_size(0)]
kernel void gather(global const uint *from, global const uint *places, global uint *to)
{
    to[I] = from[places[I]];
}

kernel void write_every_other(global uint *values, global const uint *flags)
{
    if (flags[I] % 2)
        values[I] = I;
}

kernel void add_aliases(global uint *to, global const uint *from, uint distance)
{
    to[I] = 1;
    to[I] += from[I + distance];
}

kernel void invert(read_only image2d_t image, global uint4 *pixels)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    pixels[at.y * get_global_size(0) + at.x] = ~read_imageui(image, at);
}

kernel void greet(global uint *values)
{
    if (I == 0)
        printf("hello\n");
    values[I] = 1;
}

/* A sum of floats, behind a pointer to integers; and a race, if there are values. */
kernel void sum_and_relay(global uint *sums, global uint *values)
{
    for (uint old = *sums, found;
         (found = atomic_cmpxchg(sums, old, as_uint(as_float(old) + 1.0f / (I + 3)))) != old;)
        old = found;
    if (values && get_group_id(0) > 0)
        values[I] = values[BEFORE] + 1;
}
