kernel void advance(global uint *values)
{
    size_t i = get_global_id(0);
    values[i] = 3 * values[i] + 1;
}

/* Each work-group draws a ticket for its tile, so the groups depend on each other's draws. */
kernel void advance_by_ticket(global uint *values, global uint *tickets)
{
    local uint tile;
    if (get_local_id(0) == 0)
        tile = atomic_inc(tickets) % get_num_groups(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    size_t i = tile * get_local_size(0) + get_local_id(0);
    values[i] = 3 * values[i] + 1;
}
