/* Ways to form an address. Buffer a is the one that the tests look at. */
#define IDIOM(name) kernel void name(global int *a, global int *b, int n)
#define ID ((int)get_global_id(0))

typedef struct {
    char tag;
    int stride;
    long start;
} layout;

typedef struct {
    int x, y, z;
} triple;

IDIOM(grid_stride)
{
    for (int i = get_group_id(0) * get_local_size(0) + get_local_id(0); i < n; i += get_global_size(0))
        a[i] = 1;
}

IDIOM(chunks)
{
    for (int i = ID * 7, end = min(i + 7, n); i < end; i++)
        a[i] = 1;
}

IDIOM(pointer_walk)
{
    global int *p = a + ID * 20;
    for (int row = 0; row < 4; row++, p += 2) {
        for (global int *end = p + 3; p != end;)
            *p++ = 1;
    }
}

IDIOM(triangle)
{
    for (int j = ID; j < n; j++)
        a[ID * n + j] = 1;
}

IDIOM(halving)
{
    int start = get_group_id(0) * get_local_size(0), own = get_local_id(0);
    for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (own < s)
            a[start + own] += a[start + own + s];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

IDIOM(doubling)
{
    for (int s = 1; s < 16; s *= 2)
        a[ID * 16 + s] = 1;
}

IDIOM(compaction)
{
    int kept = 0;
    for (int i = 0; i < 8; i++) {
        if (b[ID * 8 + i])
            a[ID * 8 + kept++] = 1;
    }
}

IDIOM(transposed)
{
    a[ID % n * (256 / n) + ID / n] = 1;
}

IDIOM(three_digits)
{
    int z = ID / (n * 8), y = ID / n % 8, x = ID % n;
    a[(z * 8 + y) * n + x] = get_local_id(0);
}

IDIOM(shifts_and_masks)
{
    a[(ID >> 4 << 5) | (ID & 15)] = 1;
}

IDIOM(byte_offsets)
{
    *(global short *)((global char *)a + mad24(ID, n, 6)) = 1;
}

IDIOM(vectors)
{
    vstore3(vload3(ID, b), ID, a);
}

IDIOM(halves)
{
    vstore_half4(vload_half4(ID, (global half *)b), ID, (global half *)a);
}

IDIOM(aligned_halves)
{
    vstorea_half2_rtz(vloada_half3(ID, (global half *)b).xy, ID, (global half *)a);
}

IDIOM(selected)
{
    a[select(ID, mul24(ID, 3), n)] = 1;
}

IDIOM(clamped)
{
    a[clamp(ID, 140, n)] = 1;
}

IDIOM(struct_copy)
{
    ((global triple *)a)[ID] = ((global triple *)b)[ID];
}

IDIOM(one_lane)
{
    ((global int4 *)a)[ID].y = 1;
}

IDIOM(asynchronous)
{
    local int staged[32];
    event_t done = async_work_group_strided_copy(a + get_group_id(0) * 64, staged, 32, 2, 0);
    wait_group_events(1, &done);
}

IDIOM(second_result)
{
    b[ID] = frexp((float)n, a + ID);
}

IDIOM(chosen_pointer)
{
    (n ? a : b)[ID] = 1;
}

IDIOM(swapped_pointers)
{
    for (int i = 0; i < n; i++) {
        a[ID] = b[ID];
        global int *other = a;
        a = b;
        b = other;
    }
}

IDIOM(calls_a_kernel)
{
    chosen_pointer(a + 1, b, 1);
}

IDIOM(narrow_wrap)
{
    a[(uchar)(ID + 100)] = 1;
}

IDIOM(unsigned_wrap)
{
    a[(uint)ID - 130u + (uint)n] = 1;
}

IDIOM(either_value)
{
    if (((global float *)b)[ID] > 0)
        a[ID] = 1;
    else
        b[ID] = a[ID] = b[0];
}

IDIOM(conditional)
{
    if (b[ID] > 0)
        a[ID] = 1;
}

IDIOM(scatter)
{
    a[b[ID]] = 1;
}

IDIOM(from_float)
{
    a[(int)(ID * 0.5f)] = 1;
}

IDIOM(through_an_integer)
{
    ((global int *)((ulong)a ^ (ulong)n))[ID] = 1;
}

IDIOM(from_a_private_array)
{
    global int *both[] = {a, b};
    both[ID & 1][ID] = 1;
}

IDIOM(ticket)
{
    b[ID] = atomic_inc(&a[b[ID] & 255]);
}

IDIOM(fenced)
{
    a[ID] = 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
}

IDIOM(locally_fenced)
{
    a[ID] = 1;
    mem_fence(CLK_LOCAL_MEM_FENCE);
}

IDIOM(spinning)
{
    while (a[0] == 0)
        barrier(CLK_GLOBAL_MEM_FENCE);
    a[ID] = 1;
}

IDIOM(volatile_store)
{
    ((volatile global int *)a)[ID] = 1;
}

IDIOM(sparse_rows)
{
    int sum = 0;
    for (int j = b[ID]; j < b[ID + 1]; j++)
        sum += b[b[j]];
    a[ID] = sum;
}

kernel void argument_fields(global int *a, layout given, int2 shift, float unused)
{
    a[given.start + ID * given.stride + shift.y] = unused;
}

kernel void clashing_strides(global char *a, ulong p, ulong q)
{
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    a[x * p] = a[x * q + y * p + z * 7];
    a[x * q] = 1;
    a[x * 3 + y * q + z * p] = 2;
}

void report_match(global uint *found, global const uint *bounds, uint hash)
{
    uint at = bounds[512] < hash ? 512 : 0;
    at += bounds[256] < hash ? 256 : 0;
    at += bounds[128] < hash ? 128 : 0;
    at += bounds[64] < hash ? 64 : 0;
    at += bounds[32] < hash ? 32 : 0;
    at += bounds[16] < hash ? 16 : 0;
    at += bounds[8] < hash ? 8 : 0;
    if (at > 100 && at < 900 && bounds[0] == hash)
        found[hash % 8 * 4] = at;
}

kernel void report_matches(global uint *found, global const uint *bounds)
{
    uint id = get_global_id(0);
    report_match(found, bounds, bounds[id]);
    report_match(found, bounds, bounds[id + 1]);
    report_match(found, bounds, bounds[id + 2]);
    report_match(found, bounds, bounds[id + 3]);
}
