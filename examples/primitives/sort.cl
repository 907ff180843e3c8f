/* One pass of a stable radix sort. Each work-item counts the digits of a run of keys. A scan of all
 * the counts, digit by digit, then tells it where its keys go. The host defines DIGITS. */

/* Flips bits so that keys order as unsigned numbers. `negative` is all ones for floats, else 0. */
uint digit_of(uint key, uint negative, int shift)
{
    key ^= 0x80000000 | (negative & (uint)(as_int(key) >> 31));
    return (key >> shift) % DIGITS;
}

kernel void count_digits(global const uint *keys, global uint *counts, uint negative, int shift,
                         int length, int runs, int count)
{
    int run = get_global_id(0), end = min((run + 1) * length, count);
    if (run >= runs)
        return;
    uint tally[DIGITS] = {0};
    for (int i = run * length; i < end; i++)
        tally[digit_of(keys[i], negative, shift)]++;
    for (int digit = 0; digit < DIGITS; digit++)
        counts[digit * runs + run] = tally[digit];
}

kernel void move_by_digit(global const uint *keys, global const uint *values,
                          global const uint *starts, global uint *moved_keys,
                          global uint *moved_values, uint negative, int shift, int length, int runs,
                          int count)
{
    int run = get_global_id(0), end = min((run + 1) * length, count);
    if (run >= runs)
        return;
    uint places[DIGITS];
    for (int digit = 0; digit < DIGITS; digit++)
        places[digit] = starts[digit * runs + run];
    for (int i = run * length; i < end; i++) {
        uint key = keys[i], place = places[digit_of(key, negative, shift)]++;
        moved_keys[place] = key;
        moved_values[place] = values[i];
    }
}
