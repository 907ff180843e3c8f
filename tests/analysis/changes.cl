/* Ways to change buffer a, for the merge and reduce tiers. */
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define CHANGE(name, type) kernel void name(global type *a, global int *b, int n)
#define ID ((int)get_global_id(0))
#define AT a[b[ID]]

typedef struct {
    int x, y;
} pair;

typedef struct {
    float4 position, speed;
    float history[4];
} particle;

typedef struct {
    int key;
    char value;
} mixed;

typedef struct __attribute__((packed)) {
    char tag;
    int value;
} packed;

void assign(global pair *to, global const pair *from) { *to = *from; }

CHANGE(bytes, char) { AT = 1; }
CHANGE(vector, short8) { AT = (short8)(n); }
CHANGE(three_lanes, double3) { AT = (double3)(n); }
CHANGE(stored_vector, uchar) { vstore4((uchar4)(n), b[ID], a); }
CHANGE(halves, half) { vstore_half2((float2)(n), b[ID], a); }
CHANGE(one_lane, float4) { AT.y = 1; }
CHANGE(two_lanes, float4) { AT.xz += 1; }
CHANGE(copied_pair, pair) { AT = a[ID]; }
CHANGE(carried_pair, pair) { pair own = a[ID]; AT = own; }
CHANGE(assigned_pair, pair) { assign(&AT, a + ID); }
CHANGE(cleared_pair, pair) { AT = (pair){0}; }
CHANGE(pair_and_field, pair) { pair own = a[ID]; AT = own; a[n].y = 1; }
CHANGE(moved_particle, particle) { particle own = a[ID]; own.history[1] = n; AT = own; }
CHANGE(set_memory, int) { __builtin_memset(&AT, 0, 64); }
CHANGE(copied_memory, short) { __builtin_memcpy(&AT, b, 8); }
CHANGE(second_result, int) { b[0] = frexp((double)n, &AT); }
CHANGE(mixed_struct, mixed) { AT = a[ID]; }
CHANGE(packed_field, packed) { AT.value = 1; }
CHANGE(misaligned, char) { ((global int *)(a + n))[b[ID]] = 1; }
CHANGE(two_sizes, int) { AT = 1; if (n) ((global char *)a)[b[ID]] = 1; }
CHANGE(two_sizes_in_group_0, int) { AT = 1; if (get_group_id(0) == 0) ((global char *)a)[ID] = 1; }

CHANGE(asynchronous, short4)
{
    local short4 staged[32];
    event_t done = async_work_group_copy(&a[b[0]], staged, 32, 0);
    wait_group_events(1, &done);
}

#define BIN &a[b[ID] & 15]
CHANGE(sums, int) { atomic_inc(BIN); atomic_dec(BIN); atomic_sub(BIN, n); atom_add(BIN, n); }
CHANGE(long_sum, ulong) { atom_add(BIN, n); }
CHANGE(least, int) { atomic_min(BIN, n); }
CHANGE(least_unsigned, uint) { atomic_min(BIN, n); }
CHANGE(most, long) { atom_max(BIN, n); }
CHANGE(most_unsigned, atomic_uint) { atomic_fetch_max_explicit(BIN, n, memory_order_relaxed); }
CHANGE(all_bits, atomic_int) { atomic_fetch_and(BIN, n); }
CHANGE(any_bits, int) { __sync_fetch_and_or(BIN, n); }
CHANGE(odd_bits, uint) { atomic_xor(BIN, n); mem_fence(CLK_GLOBAL_MEM_FENCE); }
CHANGE(sum_until_zero, int) { for (int i = ID; b[i]; i++) atomic_inc(&a[b[i] & 15]); }

CHANGE(through_local_bins, int)
{
    local int bins[16], tickets;
    for (int seen = 0; atomic_cmpxchg(&tickets, seen, seen + 1) != seen;)
        seen++;
    __sync_fetch_and_add(&bins[b[ID] & 15], atomic_inc(&tickets));
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&a[ID & 15], bins[ID & 15]);
}

CHANGE(five_kinds, int)
{
    atomic_inc(a), atomic_min(a + 1, n), atomic_max(a + 2, n), atomic_or(a + 3, n);
    atomic_xor(a + 4, n);
}

CHANGE(ticket, int) { b[ID] = atomic_inc(a); }
CHANGE(ticket_sometimes, int) { int own = atomic_inc(a); if (b[ID]) b[ID] = own; }
CHANGE(exchange, int) { atomic_xchg(a, ID); }
CHANGE(swap_once, int) { atomic_cmpxchg(a, 0, ID); }
CHANGE(swap_loop, int) { for (int old = *a; atomic_cmpxchg(a, old, old * 3) != old;) old = *a; }
CHANGE(sum_and_read, int) { atomic_inc(a); b[ID] = *a; }
CHANGE(sum_and_least, int) { atomic_inc(BIN); atomic_min(BIN, n); }
CHANGE(sum_and_store, int) { atomic_inc(BIN); if (ID == 0) *a = 0; }
CHANGE(sum_and_wait, atomic_int) { atomic_fetch_add(a, 1); while (atomic_load(a) < n) {} }

#define PUBLISH a[get_group_id(0) + 1] = 1
#define WAIT barrier(CLK_GLOBAL_MEM_FENCE)
CHANGE(plain_spin, int) { while (!a[get_group_id(0)]) WAIT; PUBLISH; }
CHANGE(volatile_spin, volatile int) { while (!a[get_group_id(0)]) {} PUBLISH; }
CHANGE(indirect_spin, int) { while (!a[b[0] & 7]) WAIT; PUBLISH; }
CHANGE(polling, int) { for (int i = 0; !a[i & 7]; i++) WAIT; PUBLISH; }
CHANGE(look_back, int) { for (int j = get_group_id(0); j >= 0; j -= a[j] != 0) WAIT; PUBLISH; }
CHANGE(fenced_flag, int) { b[ID] = a[get_group_id(0)]; mem_fence(CLK_GLOBAL_MEM_FENCE); PUBLISH; }

CHANGE(searched_scatter, int)
{
    int low = 0;
    for (int high = n; low < high;) {
        if (b[(low + high) / 2] < ID)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    a[low] = ID;
}
