/* Loops of compare-and-swap or of exchanges. The reductions come first, and then their near misses. */
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define LOOP(name, type)                                                                           \
    void name##_loop(volatile global type *p, type v, global type *seen);                          \
    kernel void name(global type *bins, global const type *in, global type *seen)                  \
    {                                                                                              \
        for (size_t i = get_global_id(0); i < 4096; i += get_global_size(0))                       \
            name##_loop(&bins[i % 7], in[i], seen + i);                                            \
    }                                                                                              \
    void name##_loop(volatile global type *p, type v, global type *seen)

#define SWAP(p, old, next) atomic_cmpxchg((volatile global uint *)(p), as_uint(old), as_uint(next))
#define RETRY(next)                                                                                \
    float old;                                                                                     \
    do                                                                                             \
        old = *p;                                                                                  \
    while (SWAP(p, old, next) != as_uint(old))

LOOP(add_by_union, float)
{
    union {
        uint bits;
        float number;
    } next, expected, found;
    found.number = *p;
    do {
        expected.number = found.number;
        next.number = expected.number + v;
        found.bits = atomic_cmpxchg((volatile global uint *)p, expected.bits, next.bits);
    } while (found.bits != expected.bits);
}

LOOP(add_by_reading_again, float) { RETRY(v + old); }
LOOP(add_a_product, float) { RETRY(old - 3 * v * v); }
LOOP(add_in_double, float) { RETRY((float)(old + 0.1 * v)); }

LOOP(add_from_a_guess, float)
{
    for (uint old = 0, found; (found = SWAP(p, old, as_float(old) + v)) != old;)
        old = found;
}

LOOP(add_doubles, double)
{
    ulong old = as_ulong(*p), assumed;
    do {
        assumed = old;
        old = atom_cmpxchg((volatile global ulong *)p, assumed, as_ulong(v + as_double(assumed)));
    } while (assumed != old);
}

LOOP(add_integers, uint)
{
    for (;;) {
        uint old = atomic_or(p, 0);
        if (SWAP(p, old, old + v) == old)
            return;
    }
}

LOOP(add_in_the_new_style, float)
{
    volatile global atomic_float *object = (volatile global atomic_float *)p;
    float old = atomic_load_explicit(object, memory_order_relaxed, memory_scope_work_group);
    while (!atomic_compare_exchange_weak_explicit(object, &old, old + v, memory_order_relaxed,
                                                  memory_order_relaxed, memory_scope_work_group))
        continue;
}

#define RETRY_PAIR(next)                                                                           \
    float2 old;                                                                                    \
    do                                                                                             \
        old = *p;                                                                                  \
    while (atom_cmpxchg((volatile global ulong *)p, as_ulong(old), as_ulong(next)) != as_ulong(old))

float2 compensated(float2 sum, float term)
{
    float high = sum.x + term, part = high - term;
    float low = sum.y + ((sum.x - part) + (term - (high - part))), total = high + low;
    return (float2)(total, low - (total - high));
}

LOOP(add_complex, float2) { RETRY_PAIR(old + v); }
LOOP(add_compensated, float2) { RETRY_PAIR(compensated(old, v.x)); }

LOOP(add_to_one_lane, float2)
{
    float2 old;
    do
        old = *p;
    while (SWAP(p, old.x, compensated(old, v.x).x) != as_uint(old.x));
}

LOOP(least_by_call, float) { RETRY(fmin(old, v)); }
LOOP(most_by_choice, float) { RETRY(old > v ? old : v); }

LOOP(most_by_guard, float)
{
    float old = *p;
    while (v > old) {
        uint found = SWAP(p, old, v);
        if (found == as_uint(old))
            break;
        old = as_float(found);
    }
}

LOOP(least_by_one_condition, int)
{
    int old;
    while ((old = *p) > v && atomic_cmpxchg(p, old, v) != old)
        continue;
}

LOOP(most_unless_the_same, uint)
{
    uint old, next;
    do {
        old = *p;
        next = max(old, v);
    } while (next != old && SWAP(p, old, next) != old);
}

#define TAKE atomic_xchg(p, 0.0f)
#define UNTIL_ZERO(sum) while ((v = atomic_xchg(p, sum)) != 0)

LOOP(add_by_exchanges, float) { UNTIL_ZERO(TAKE + v) continue; }

LOOP(subtract_by_exchanges, float)
{
    v = TAKE - 2 * v;
    UNTIL_ZERO(v) v += TAKE;
}

LOOP(add_doubles_by_exchanges, double)
{
    volatile global ulong *bits = (volatile global ulong *)p;
    for (ulong got = as_ulong(v); got;)
        got = atom_xchg(bits, as_ulong(as_double(atom_xchg(bits, 0)) + as_double(got)));
}

LOOP(takes_from_another_place, float) { UNTIL_ZERO(atomic_xchg(p + 1, 0.0f) + v) continue; }
LOOP(leaves_one_behind, float) { UNTIL_ZERO(atomic_xchg(p, 1.0f) + v) continue; }
LOOP(adds_on_every_try, float) { UNTIL_ZERO(TAKE + v + 1) continue; }
LOOP(subtracts_what_it_took, float) { UNTIL_ZERO(v - TAKE) continue; }
LOOP(scales_what_it_took, float) { UNTIL_ZERO(0.5f * TAKE + v) continue; }
LOOP(drops_what_it_took, float) { UNTIL_ZERO((TAKE, v)) continue; }
LOOP(shows_its_retries, float) { UNTIL_ZERO(TAKE + v) *seen = 1; }
LOOP(locks, uint) { UNTIL_ZERO(v) continue; }

LOOP(doubles_what_it_took, float)
{
    float taken = TAKE;
    v = taken * v + taken;
    UNTIL_ZERO(v) v += TAKE;
}

LOOP(drops_what_it_got, float)
{
    v += TAKE;
    UNTIL_ZERO(v) v = TAKE;
}

LOOP(shows_what_it_took, float)
{
    v += *seen = TAKE;
    UNTIL_ZERO(v) v += TAKE;
}

LOOP(multiplies, float) { RETRY(old * v); }
LOOP(doubles_and_adds, float) { RETRY(old + old + v); }
LOOP(subtracts_from, float) { RETRY(v - old); }
LOOP(replaces, float) { RETRY(v); }
LOOP(saturates, float) { RETRY(fmin(old + v, 100)); }
LOOP(keeps_the_larger_size, float) { RETRY(fabs(old) > fabs(v) ? old : v); }
LOOP(adds_bits_and_floats, float) { RETRY(as_float(as_uint(old) + 1) + v); }
LOOP(turns_lanes, float2) { RETRY_PAIR(old.yx + v); }

LOOP(keeps_what_it_found, float)
{
    RETRY(old + v);
    *seen = old;
}

LOOP(counts_its_tries, uint)
{
    uint old, tries = 0;
    do
        old = *p, tries++;
    while (SWAP(p, old, old + v) != old);
    *seen = tries;
}

LOOP(stops_at_a_limit, uint)
{
    uint old;
    do
        old = *p;
    while (old < 100 && SWAP(p, old, old + v) != old);
}

LOOP(tells_if_it_won, uint)
{
    for (uint old; (old = *p) < v;) {
        if (SWAP(p, old, v) == old) {
            *seen = 1;
            return;
        }
    }
}

LOOP(guards_the_wrong_way, uint)
{
    uint old;
    while ((old = *p) < v && SWAP(p, old, min(old, v)) != old)
        continue;
}

LOOP(guards_only_its_first_try, uint)
{
    uint old = *p, found;
    if (old < v)
        while ((found = SWAP(p, old, v)) != old)
            old = found;
}

LOOP(tries_once, uint)
{
    uint old = *p;
    SWAP(p, old, old + v);
}
