/* What the kernels share. Each work-group takes a span of consecutive values, so no group waits for
 * another. The host defines T, T8, IDENTITY, COMBINE and MAX_GROUP. */

#define ITEM ((int)get_local_id(0))
#define ITEMS ((int)get_local_size(0))
#define ADD(a, b) ((a) + (b))
DEFINE_WORK_GROUP(group, T, COMBINE, IDENTITY)

typedef struct {
    int begin, end;
} span;

span span_of_group(int length, int count)
{
    int begin = get_group_id(0) * length;
    return (span){begin, min(begin + length, count)};
}

/* Where order matters, each work-item takes a consecutive part of the span. */
span part_of_item(span whole, int length)
{
    int part = (length + ITEMS - 1) / ITEMS, begin = whole.begin + ITEM * part;
    return (span){begin, min(begin + part, whole.end)};
}

/* Elsewhere neighbours take neighbouring vectors of 8 values, and then the values left over. */
#define FOR_VECTORS(i, s)                                                                          \
    for (int i = s.begin + 8 * ITEM; i + 8 <= s.end; i += 8 * ITEMS)
#define FOR_REST(i, s) for (int i = s.end - ((s.end - s.begin) & 7) + ITEM; i < s.end; i += ITEMS)

#define FOLD(combine, v)                                                                           \
    (v.lo = combine(v.lo, v.hi), combine(combine(v.s0, v.s1), combine(v.s2, v.s3)))

T reduce_span(global const T *values, span whole, local T *scratch)
{
    T8 lanes = IDENTITY;
    FOR_VECTORS(i, whole)
        lanes = COMBINE(lanes, vload8(0, values + i));
    T result = FOLD(COMBINE, lanes);
    FOR_REST(i, whole)
        result = COMBINE(result, values[i]);
    return group_reduce(result, scratch);
}
