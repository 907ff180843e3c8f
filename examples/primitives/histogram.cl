/* Equal bins from `low` up to `high`. `scale` is the bins per unit, for floats. */
int bin_of(T value, T low, T high, float scale, int bins)
{
#if IS_FLOAT
    return min((int)((value - low) * scale), bins - 1);
#else
    return ((long)value - low) * bins / ((long)high - low);
#endif
}

/* Each group tallies its span in local memory, and adds that to the counts. */
kernel void histogram(global const T *values, global uint *counts, local uint *tally, T low, T high,
                      float scale, int bins, int length, int count)
{
    for (int bin = ITEM; bin < bins; bin += ITEMS)
        tally[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    span whole = span_of_group(length, count);
    for (int i = whole.begin + ITEM; i < whole.end; i += ITEMS) {
        if (!(values[i] >= low && values[i] < high))
            continue;
        int bin = bin_of(values[i], low, high, scale, bins);
        if (ITEMS == 1)
            tally[bin]++;
        else
            atomic_inc(tally + bin);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = ITEM; bin < bins; bin += ITEMS) {
        if (tally[bin])
            atomic_add(counts + bin, tally[bin]);
    }
}

/* For more bins than local memory is sure to hold. */
kernel void wide_histogram(global const T *values, global uint *counts, T low, T high, float scale,
                           int bins, int count)
{
    int i = get_global_id(0);
    if (i < count && values[i] >= low && values[i] < high)
        atomic_inc(counts + bin_of(values[i], low, high, scale, bins));
}
