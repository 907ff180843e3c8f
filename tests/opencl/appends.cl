/* Every record has its work-item's number and a value, whatever the kernel's way to append it. */
#define APPEND(name, record_type)                                                                  \
    kernel void name(global const uint *in, global uint *count, global record_type *out,           \
                     uint one_in, uint room)
#define ID ((uint)get_global_id(0))
#define WANTED (in[ID] % one_in == 0)

typedef struct {
    uint id, value;
} record;

APPEND(one_by_one, record)
{
    if (WANTED) {
        uint at = atomic_inc(count);
        if (at < room)
            out[at] = (record){ID, in[ID]};
    }
}

APPEND(by_lanes, uint2)
{
    if (!WANTED)
        return;
    int at = atomic_add(count, 1);
    if (at >= (int)room)
        return;
    out[at].x = ID;
    out[at].y = in[ID];
}

APPEND(by_words, uint)
{
    uint words = WANTED ? 1 : 0, first = 0;
    if (words)
        first = atomic_add(count, words);
    for (uint i = 0; i < words && first + i < room; i++)
        vstore2((uint2)(ID, in[ID]), first + i, out);
}

APPEND(by_short_products, uint)
{
    if (!WANTED)
        return;
    uint at = atomic_inc(count);
    if (at < room) {
        out[mul24(at, 2U)] = ID;
        out[mad24(2U, at, 1U)] = in[ID];
    }
}

APPEND(clamped, record)
{
    if (WANTED)
        out[min(atomic_inc(count), room - 1)] = (record){ID, in[ID]};
}

APPEND(by_groups, record)
{
    local uint drawn;
    if (get_local_id(0) == 0)
        drawn = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint own = WANTED ? atomic_inc(&drawn) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        drawn = atomic_add(count, drawn);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint at = drawn + own;
    if (WANTED && at < room)
        out[at] = (record){ID, in[ID]};
}

/* As a password cracker reports: it takes its ticket back if there is no room. */
APPEND(taken_back, record)
{
    if (WANTED) {
        uint at = atomic_inc(count);
        if (at >= room)
            atomic_dec(count);
        else
            out[at] = (record){ID, in[ID]};
    }
}

/* The next three let a ticket go further. */
APPEND(keeps_its_ticket, record)
{
    if (WANTED) {
        uint at = atomic_inc(count);
        if (at < room)
            out[at] = (record){ID, in[ID] + at};
    }
}

APPEND(from_the_top, record)
{
    if (WANTED) {
        uint at = atomic_inc(count);
        if (at < room)
            out[(at ^ 1) % room] = (record){ID, in[ID]};
    }
}

APPEND(skips_one_ticket, record)
{
    if (WANTED) {
        uint at = atomic_inc(count);
        if (at < room)
            out[at] = (record){ID, at == 5 ? in[ID] + 1 : in[ID]};
    }
}

/* The counter leads its array, and a second list has two arrays. The kernel also changes words of
 * its own, and sums. */
kernel void two_lists(global uint *values, global uint *evens, global uint *counts,
                      global uint *odd_ids, global ulong *odd_values, global uint *sum)
{
    uint value = values[ID];
    values[ID] = 3 * value + 1;
    atomic_add(sum, value);
    if (value & 1) {
        uint at = atomic_inc(&counts[1]);
        odd_ids[at] = ID;
        odd_values[at] = value;
    } else {
        evens[1 + atomic_inc(evens)] = ID;
    }
}

/* The first to find the key says where. */
kernel void first_finder(global uint *values, global uint *found, uint key)
{
    uint value = values[ID];
    values[ID] = value + 2;
    if (value == key && atomic_inc(found) == 0)
        found[1] = value, found[2]++;
}
