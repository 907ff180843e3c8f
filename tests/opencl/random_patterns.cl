/* The vocabulary of test_random_patterns.c. Each kernel gathers a value, may pass it through local
 * memory, stores it, may reduce it, and appends it if it is wanted. */
#define KERNEL(name)                                                                               \
    kernel void name(global const int *table, global const int *starts, global const uint *x,      \
                     global uint *own, volatile global float *bins, global uint *count,            \
                     global uint *out, uint one_in, uint room)
#define START                                                                                      \
    volatile local uint shared[GROUP], drawn, base;                                                \
    int id = get_global_id(0), me = get_local_id(0), t = table[id];                                \
    uint value = id, at;
#define WAIT barrier(CLK_LOCAL_MEM_FENCE);
#define TAKE(index) value = 3 * value + x[index];

constant int steps[] = {0, 1, -1, 64, -64, 3};

#define SWAP_IN(next)                                                                              \
    {                                                                                              \
        volatile global float *bin = bins + value % BINS;                                          \
        float old, v = value % 5;                                                                  \
        do                                                                                         \
            old = *bin;                                                                            \
        while (atomic_cmpxchg((volatile global uint *)bin, as_uint(old), as_uint(next)) !=         \
               as_uint(old));                                                                      \
    }

#define EXCHANGE_IN(sum)                                                                           \
    {                                                                                              \
        volatile global float *bin = bins + value % BINS;                                          \
        float v = value % 5;                                                                       \
        while ((v = atomic_xchg(bin, sum)) != 0)                                                   \
            continue;                                                                              \
    }

#define WANTED (value % one_in == 0)
#define DRAW if (WANTED && (at = atomic_inc(count)) < room)
#define RESERVE                                                                                    \
    if (me == 0)                                                                                   \
        drawn = 0;                                                                                 \
    WAIT uint rank = WANTED ? atomic_inc(&drawn) : 0;                                              \
    WAIT if (me == 0) base = atomic_add(count, drawn);                                             \
    WAIT at = base + rank;                                                                         \
    if (WANTED && at < room)

/* A record is the work-item's number and its value, unless the kernel adds its place to that. */
#define BY_WORDS(extra) out[2 * at] = id, out[2 * at + 1] = value + (extra);
#define BY_VECTOR(extra) ((global uint2 *)out)[at] = (uint2)(id, value + (extra));
#define BY_CALL(extra) vstore2((uint2)(id, value + (extra)), at, out);
#define BY_LOOP(extra)                                                                             \
    for (int k = 0; k < 2; k++)                                                                    \
        (out + k)[at << 1] = k ? value + (extra) : id;
