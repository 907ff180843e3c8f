/* Reaches the work-item functions through every kind of declaration and call. */
#define VALUES 16

size_t elsewhere(uint dimension); /* defined by another unit */
size_t no_parameters(void);
size_t old_style();

size_t(no_parameters)(void)
{
    return get_num_groups(0);
}

size_t old_style()
{
    return get_global_size (1);
}

__attribute__((overloadable)) size_t twice(int dimension)
{
    return get_group_id(dimension);
}

__attribute__((overloadable)) size_t twice(float unused)
{
    return get_global_offset(0) + (unused > ')');
}

static inline uint as_argument_of_a_macro(void)
{
    return as_uint((int)twice((int)(get_work_dim() - 1)));
}

kernel void inner(global ulong *own)
{
    own[0] = get_global_id(0);
}

kernel void outer(global ulong *out, uint beyond)
{
    size_t item = 0;
    for (int d = 2; d >= 0; d--)
        item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    global ulong *own = out + item * VALUES;
    uint counted = 0;
    inner(own);
    own[1] = get_global_id(counted++);
    own[2] = get_global_id(counted++);
    own[3] = get_global_id(counted);
    own[4] = no_parameters();
    own[5] = old_style();
    own[6] = twice(1);
    own[7] = twice(1.0f);
    own[8] = as_argument_of_a_macro();
    own[9] = elsewhere(2);
    own[10] = get_local_id(1);
    own[11] = sizeof(no_parameters());
#ifndef NO_FOURTH_DIMENSION
    own[12] = get_global_id(beyond) + get_group_id(beyond);
#endif
#if __OPENCL_C_VERSION__ >= 200
    own[13] = get_global_linear_id() - item;
#endif
}
