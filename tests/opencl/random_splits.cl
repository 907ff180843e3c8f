/* The vocabulary of the kernels that race_free.c generates. Buffers a and b are only read. Each
 * cell of c and d belongs to one work-item, and each part of e to one work-group.
 * With RECORDING, the work-groups of one box also mark what they read and write. */

#define POINTER global uchar *
#define BUFFERS POINTER a, POINTER b, POINTER c, POINTER d, POINTER e, POINTER bins
#define VALUES                                                                                     \
    global const int *table, global const int *order, int w, uint n, long m, int2 v, layout shape

typedef struct {
    short step;
    int start;
} layout;

/* Asked once, at the start. PoCL 3.1 fails to link some kernels that ask in several branches. */
typedef struct {
    size_t global_id[3], local_id[3], group_id[3], local_size[3], global_size[3], num_groups[3];
    size_t global_offset[3];
    uint work_dim;
} item;

/* What the work-group copies once the generated code has run. */
typedef struct {
    uint start, count, stride;
} transfer;

#ifdef RECORDING
#define RECORDER , global uchar *marks, int4 first, int4 end
#define WATCH , global uchar *marks, const ulong *starts
#define WATCHED , marks, starts
#define MARK(p, size, writes) mark((ulong)(p), size, writes WATCHED)

__attribute__((noinline)) void mark(ulong address, uint size, int writes WATCH)
{
#pragma nounroll
    for (uint i = 0; marks && i < DATA_BUFFERS * size; i++) {
        ulong offset = address + i % size - starts[i / size];
        if (offset < BUFFER_SIZE)
            marks[(2 * (i / size) + writes) * BUFFER_SIZE + offset] = 1;
    }
}
#else
#define RECORDER
#define WATCH
#define WATCHED
#define MARK(p, size, writes)
#endif

#define KERNEL(name)                                                                               \
    __attribute__((noinline)) void name(BUFFERS, VALUES, const item *own, transfer *copy WATCH)
#define TICK if (--ticks < 0) LEAVE()

/* Signed overflow would let two compilations differ. */
#define WRAPPED(T, x, operator, y)                                                                 \
    (sizeof(T) == 8 ? (T)((ulong)(T)(x) operator(ulong)(T)(y)) : (T)((uint)(T)(x) operator(uint)(T)(y)))
#define ADD(T, x, y) WRAPPED(T, x, +, y)
#define SUB(T, x, y) WRAPPED(T, x, -, y)
#define MUL(T, x, y) WRAPPED(T, x, *, y)

int linear(int x, int y, int width)
{
    return ADD(int, MUL(int, y, width), x);
}

/* `at` is element i of those that start at `base`. `size` bytes there are touched. */
#define ACCESS(T, base, i, size, writes, code)                                                     \
    {                                                                                              \
        global T *at = (global T *)(base) + (i);                                                   \
        MARK(at, size, writes);                                                                    \
        code;                                                                                      \
    }
#define MIX(value) (sum = sum * 31 + (uint)(value))
#define IN_INPUT(T, base, i, size, code)                                                           \
    {                                                                                              \
        long index = (i);                                                                          \
        if (index >= 0 && index < (BUFFER_SIZE - CELL_SIZE) / (int)sizeof(T))                      \
            ACCESS(T, base, index, size, 0, code)                                                  \
    }
#define IN_CELL(T, i, writes, code)                                                                \
    ACCESS(T, cell, (uint)(i) % (CELL_SIZE / sizeof(T)), sizeof(T), writes, code)

#define LOAD(T, base, i) IN_INPUT(T, base, i, sizeof(T), MIX(*at))
#define LOAD_THREE(base, i) IN_INPUT(short, base, i, 6, MIX(vload3(0, at).z))
#define LOAD_HALVES(base, i) IN_INPUT(ushort, base, i, 4, MIX(vload_half2(0, (global half *)at).y > 1))
#define LOAD_OWN(T, i) IN_CELL(T, i, 0, MIX(*at))
#define STORE(T, i) IN_CELL(T, i, 1, set_##T(at, MIX(1)))
#define STORE_VECTOR(T) ACCESS(T, cell, 0, 2 * sizeof(T), 1, vstore2((T##2)((T)MIX(2), 1), 0, at))
#define STORE_LANE(T) ACCESS(T##2, cell, 0, 2 * sizeof(T), 1, at->y = (T)MIX(3))
#define STORE_THREE(T) ACCESS(T, cell, 1, 3 * sizeof(T), 1, vstore3((T##3)((T)MIX(4)), 0, at))
#define STORE_HALVES() ACCESS(half, cell, 4, 8, 1, vstore_half4((float4)(MIX(5) & 255), 0, at))
#define STORE_EXPONENT(i) IN_CELL(int, i, 1, MIX(8 * frexp((float)(sum | 1), at)))
#define COPY(T, base, i)                                                                           \
    {                                                                                              \
        typedef struct {                                                                           \
            T first, second;                                                                       \
        } pair;                                                                                    \
        IN_INPUT(pair, base, i, sizeof(pair), pair taken = *at; IN_CELL(pair, 1, 1, *at = taken))  \
    }
#define REDUCE(T, operation, i)                                                                    \
    ACCESS(T, bins, (uint)(i) % 64, sizeof(T), 1, operation(at, (T)(int)MIX(6)))

/* A load whose value is never used is in no footprint, so every way out uses the sum. */
#define LEAVE()                                                                                    \
    {                                                                                              \
        ACCESS(uint, bins, 200, 4, 1, atomic_xor(at, sum))                                         \
        return;                                                                                    \
    }

#define SETTER(T) kernel void set_##T(global T *at, uint value) { *at = (T)value; }
SETTER(uchar) SETTER(short) SETTER(int) SETTER(uint) SETTER(long)

/* Its result is the same in any order, but the work-groups talk. */
void add_by_swapping(global uint *at, uint value)
{
    for (uint seen = 0, found; (found = atomic_cmpxchg(at, seen, seen + value)) != seen;)
        seen = found;
}

#define XYZ(function) {function(0), function(1), function(2)}

item this_item(void)
{
    return (item){XYZ(get_global_id),   XYZ(get_local_id),   XYZ(get_group_id),
                  XYZ(get_local_size),  XYZ(get_global_size), XYZ(get_num_groups),
                  XYZ(get_global_offset), get_work_dim()};
}

#define get_global_id(d) ((d) == 0 ? own->global_id[0] : (d) == 1 ? own->global_id[1] : own->global_id[2])
#define get_local_id(d) own->local_id[d]
#define get_group_id(d) own->group_id[d]
#define get_local_size(d) own->local_size[d]
#define get_global_size(d) own->global_size[d]
#define get_num_groups(d) own->num_groups[d]
#define get_global_offset(d) own->global_offset[d]
#define get_work_dim() own->work_dim

#define POSITION(d) (get_global_id(d) - get_global_offset(d))
#define FLAT(of, size) ((of(2) * size(1) + of(1)) * size(0) + of(0))
#define GROUP_SIZE (get_local_size(0) * get_local_size(1) * get_local_size(2))
#define ITEMS ((int)(get_global_size(0) * get_global_size(1) * get_global_size(2)))

void run_generated(uint which, BUFFERS, VALUES, const item *own, transfer *copy WATCH);

/* One kernel runs all, since PoCL takes long over each kernel that it compiles. */
kernel void batch(BUFFERS, VALUES, uint which RECORDER)
{
    local int staged[8];
    const item asked = this_item(), *own = &asked;
#ifdef RECORDING
    ulong starts[] = {(ulong)a, (ulong)b, (ulong)c, (ulong)d, (ulong)e, (ulong)bins};
    int4 group = (int4)(get_group_id(0), get_group_id(1), get_group_id(2), 0);
    marks = all(group >= first && group < end) ? marks : 0;
#endif
    transfer copy = {0, 0, 1};
    run_generated(which, a, b, c, d, e, bins, table, order, w, n, m, v, shape, own, &copy WATCHED);

    size_t part = FLAT(get_group_id, get_num_groups) * copy.count;
    global int *from = (global int *)b + copy.start + part;
    global int *to = (global int *)e + part * copy.stride;
    for (uint i = 0; i < copy.count; i++) {
        MARK(from + i, 4, 0);
        MARK(to + i * copy.stride, 4, 1);
    }
    event_t done = async_work_group_copy(staged, from, copy.count, 0);
    wait_group_events(1, &done);
    done = async_work_group_strided_copy(to, staged, copy.count, copy.stride, 0);
    wait_group_events(1, &done);
}
