/* Reduce and scan over a one-dimensional work-group of any size, for OpenCL C 1.1 and later.
 *
 *     #define ADD(a, b) ((a) + (b))
 *     DEFINE_WORK_GROUP(sum, float, ADD, 0)
 *
 * defines these, which every work-item of the group must call together:
 *
 *     float sum_reduce(float value, local float *scratch)           all values, combined
 *     float sum_scan_inclusive(float value, local float *scratch)   those up to this item's
 *     float sum_scan_exclusive(float value, local float *scratch)   those before it
 *
 * `scratch` holds a value per work-item, and is free again on return. `combine` must be
 * associative, and for the reduction commutative. */
#ifndef DEFINE_WORK_GROUP
#define DEFINE_WORK_GROUP(name, type, combine, identity)                                           \
    type name##_reduce(type value, local type *scratch)                                            \
    {                                                                                              \
        int item = get_local_id(0);                                                                \
        scratch[item] = value;                                                                     \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        for (int width = get_local_size(0); width > 1; width = (width + 1) / 2) {                  \
            int partner = item + (width + 1) / 2;                                                  \
            if (partner < width)                                                                   \
                scratch[item] = combine(scratch[item], scratch[partner]);                          \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
        }                                                                                          \
        value = scratch[0];                                                                        \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        return value;                                                                              \
    }                                                                                              \
                                                                                                   \
    type name##_scan_inclusive(type value, local type *scratch)                                    \
    {                                                                                              \
        int item = get_local_id(0), size = get_local_size(0);                                      \
        for (int distance = 1; distance < size; distance *= 2) {                                   \
            scratch[item] = value;                                                                 \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
            if (item >= distance)                                                                  \
                value = combine(scratch[item - distance], value);                                  \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
        }                                                                                          \
        return value;                                                                              \
    }                                                                                              \
                                                                                                   \
    type name##_scan_exclusive(type value, local type *scratch)                                    \
    {                                                                                              \
        int item = get_local_id(0);                                                                \
        scratch[item] = name##_scan_inclusive(value, scratch);                                     \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        value = item ? scratch[item - 1] : (identity);                                             \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        return value;                                                                              \
    }
#endif
