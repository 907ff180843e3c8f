#define RECORD 32

size_t place(uint dimension)
{
    return get_global_id(dimension) - get_global_offset(dimension);
}

size_t linear_place(void)
{
    return (place(2) * get_global_size(1) + place(1)) * get_global_size(0) + place(0);
}

static uint group_of(uint dimension)
{
    return get_group_id(dimension);
}

uint groups_in(uint dimension); /* defined after its use */

void record_dimension(global uint *out, uint dimension)
{
    out[0] = get_global_id(dimension);
    out[1] = get_global_size(dimension);
    out[2] = get_global_offset(dimension);
    out[3] = get_local_id(dimension);
    out[4] = get_local_size(dimension);
    out[5] = group_of(dimension);
    out[6] = groups_in(dimension);
    out[7] = get_work_dim();
}

uint groups_in(uint dimension)
{
    return get_num_groups(dimension);
}

kernel void record(global uint *out)
{
    for (uint dimension = 0; dimension < 3; dimension++)
        record_dimension(out + linear_place() * RECORD + 8 * dimension, dimension);
}

/* Only what holds for any local size that a device may pick. */
kernel void record_invariants(global uint *out)
{
    global uint *mine = out + linear_place() * RECORD;
    for (uint d = 0; d < 3; d++) {
        mine[4 * d] = get_global_id(d);
        mine[4 * d + 1] = group_of(d) * get_local_size(d) + get_local_id(d);
        mine[4 * d + 2] = groups_in(d) * get_local_size(d);
        mine[4 * d + 3] = get_global_offset(d);
    }
}

kernel void record_through_kernel(global uint *out)
{
    record(out);
}

#if __OPENCL_C_VERSION__ >= 200
size_t global_linear_id(void)
{
    return get_global_linear_id();
}

kernel void record_linear(global uint *out)
{
    global uint *mine = out + global_linear_id() * RECORD;
    mine[0] = global_linear_id();
    mine[1] = get_local_linear_id();
    for (uint d = 0; d < 3; d++)
        mine[2 + d] = get_enqueued_local_size(d);
}
#endif
