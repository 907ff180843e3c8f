/* Long kernels of the kind that hashes and ciphers make. Each writes the first buffer by its id. */

#define TWICE(code) code code
#define TIMES_8(code) TWICE(TWICE(TWICE(code)))
#define TIMES_64(code) TIMES_8(TIMES_8(code))
#define MIX(a, b) a += (b << 5 | b >> 27) ^ a >> 3;

/* A table of 256 is looked up by a hash of data, or of the id alone. */
kernel void hash_of_data(global uint *out, global const uint *table, global const uint *in)
{
    uint a = in[2 * get_global_id(0)], b = in[2 * get_global_id(0) + 1];
    TIMES_64(MIX(a, b) MIX(b, a))
    out[get_global_id(0)] = table[b & 255];
}

kernel void hash_of_ids(global uint *out, global const uint *table)
{
    uint a = get_global_id(0), b = 7;
    TIMES_64(MIX(a, b) MIX(b, a))
    out[get_global_id(0)] = table[b & 255];
}

/* Each sum's step depends on the sums before it. */
kernel void chained_sums(global uint *out, global const uint *table, int rounds)
{
    uint16 low = get_global_id(0), high = 1;
#define CHAIN(v, first)                                                                            \
    v.s0 += first; v.s1 += v.s0; v.s2 += v.s1; v.s3 += v.s2; v.s4 += v.s3; v.s5 += v.s4;           \
    v.s6 += v.s5; v.s7 += v.s6; v.s8 += v.s7; v.s9 += v.s8; v.sa += v.s9; v.sb += v.sa;            \
    v.sc += v.sb; v.sd += v.sc; v.se += v.sd; v.sf += v.se;
    for (int i = 0; i < rounds; i++) {
        CHAIN(low, i * i)
        CHAIN(high, low.sf)
    }
    out[get_global_id(0)] = table[high.sf & 255];
}

/* The switch has every case, so its default is no way out of the loop. */
kernel void full_switch(global uint *out, global const uint *table, global uint *shown, int rounds)
{
    uint word = 0;
    for (int i = 0; i < rounds; i++) {
        switch (table[i] & 3) {
        case 0:
            word += table[8];
            break;
        case 1:
            word += table[9];
            break;
        case 2:
            word += table[10];
            break;
        case 3:
            word += table[255];
            break;
        }
        if (word == 5 && atomic_inc(shown) == 0)
            word++;
    }
    out[get_global_id(0)] = word;
}

/* A long expression that has to be worked through again for each of many loops. */
kernel void deep_nest(global uint *out, global const uint *table, int n)
{
    int sum = 0, place = 0;
#define NEST(body) for (int i = 0, outer = place; i < n; i++) { int place = outer + i; body }
#define NEST_5(body) NEST(NEST(NEST(NEST(NEST(body)))))
    NEST_5(NEST_5(NEST_5(NEST_5(NEST_5(
        TIMES_64(TIMES_64(place = place * place * place + 1;))
        sum += table[place];
    )))))
    out[get_global_id(0)] = sum;
}
