/* The vocabulary of generated kernels. Each is compiled twice: plainly, for the analysis, and with
 * RECORDING, where an access only marks its bytes. There pointers are integers and signed
 * arithmetic wraps, so that no generated index is undefined behaviour. */

typedef struct {
    int first;
    short4 second;
    uchar third[5];
} record;

#ifndef RECORDING

#define POINTER global uchar *
#define KERNEL(name)                                                                               \
    kernel void name(POINTER a, POINTER b, POINTER c, POINTER d, global const int *table,          \
                     global float *sum, int w, uint n, long m, int2 v)
#define WRAPPED(T, x, operator, y) ((T)((T)(x) operator(T)(y)))
#define TICK
#define AT(T, p, i) ((POINTER)((global T *)(p) + (i)))
#define LOAD(T, p) (*sum += *(global T *)(p))
#define STORE(T, p) (*(global T *)(p) = (T)*sum)
#define LOAD_THREE(p, i) (*sum += vload3(i, (global short *)(p)).z)
#define STORE_THREE(p, i) vstore3((short3)((short)*sum), i, (global short *)(p))
#define STORE_HALVES(p, i) vstore_half4((float4)(*sum), i, (global half *)(p))
#define INCREMENT(p) atomic_inc((global int *)(p))
#define COPY(to, from) (*(global record *)(to) = *(global record *)(from))
#define STORE_FIELD(p, i) (((global record *)(p))->third[i] = *sum)

#else

#define POINTER ulong
#define START(buffer) (0x1234567012345670ul * (buffer + 1))
#define PARAMETERS global uchar *marks, global const int *table, int w, uint n, long m, int2 v
#define KERNEL(name)                                                                               \
    __attribute__((noinline)) void name(PARAMETERS, ulong a, ulong b, ulong c, ulong d, int ticks, \
                                        const item *own)
#define WRAPPED(T, x, operator, y) ((T)((ulong)(T)(x) operator(ulong)(T)(y)))
#define TICK                                                                                       \
    if (--ticks < 0) {                                                                             \
        marks[4 * BUFFER_SIZE] = 1;                                                                \
        return;                                                                                    \
    }
#define AT(T, p, i) ((p) + (ulong)(i) * sizeof(T))
#define LOAD(T, p) mark(marks, p, sizeof(T))
#define STORE(T, p) mark(marks, p, sizeof(T))
#define LOAD_THREE(p, i) mark(marks, (p) + (ulong)(i) * 6, 6)
#define STORE_THREE(p, i) LOAD_THREE(p, i)
#define STORE_HALVES(p, i) mark(marks, (p) + (ulong)(i) * 8, 8)
#define INCREMENT(p) mark(marks, p, 4)
#define COPY(to, from) (mark(marks, to, sizeof(record)), mark(marks, from, sizeof(record)))
#define STORE_FIELD(p, i) mark(marks, (p) + 16 + (ulong)(i), 1)

/* Asked once, at the start. PoCL 3.1 fails to link some kernels that ask in several branches. */
typedef struct {
    size_t global_id[3], local_id[3], group_id[3], local_size, global_size, group_count, offset;
} item;

item this_item(void)
{
    return (item){{get_global_id(0), get_global_id(1), get_global_id(2)},
                  {get_local_id(0), get_local_id(1), get_local_id(2)},
                  {get_group_id(0), get_group_id(1), get_group_id(2)},
                  get_local_size(0), get_global_size(0), get_num_groups(0), get_global_offset(0)};
}

#define get_global_id(d) own->global_id[d]
#define get_local_id(d) own->local_id[d]
#define get_group_id(d) own->group_id[d]
#define get_local_size(zero) own->local_size
#define get_global_size(zero) own->global_size
#define get_num_groups(zero) own->group_count
#define get_global_offset(zero) own->offset

__attribute__((noinline)) void mark(global uchar *marks, ulong address, ulong size)
{
#pragma nounroll
    for (ulong byte = address; byte != address + size; byte++) {
        ulong buffer = byte / START(0) - 1, offset = byte % START(0);
        if (buffer < 4 && offset < BUFFER_SIZE)
            marks[buffer * BUFFER_SIZE + offset] = 1;
    }
}

#endif

#define ADD(T, x, y) WRAPPED(T, x, +, y)
#define SUB(T, x, y) WRAPPED(T, x, -, y)
#define MUL(T, x, y) WRAPPED(T, x, *, y)

int linear(int x, int y, int width)
{
    return ADD(int, MUL(int, y, width), x);
}
