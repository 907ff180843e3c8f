/* Kernels with volatile local memory. Those whose names begin with "safe" need no lock step. */
#define LOCAL(name) kernel void name(global float *out, volatile local float *s, int n)
#define ME get_local_id(0)
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)
#define LOAD s[ME] = out[get_global_id(0)]
#define STORE(value) out[get_global_id(0)] = (value)

LOCAL(safe_own_element) { LOAD; for (int i = 0; i < n; i++) s[ME] *= 2; STORE(s[ME]); }
LOCAL(safe_reversal) { LOAD; WAIT; STORE(s[get_local_size(0) - 1 - ME]); }
LOCAL(safe_broadcast) { if (ME == 0) s[0] = n; WAIT; STORE(s[0]); }

LOCAL(safe_tree)
{
    int me = ME;
    LOAD;
    WAIT;
    for (int half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        if (me < half_size)
            s[me] += s[me + half_size];
        WAIT;
    }
    STORE(s[0]);
}

LOCAL(safe_unrolled_tree)
{
    LOAD;
    WAIT;
    if (ME < 2)
        s[ME] += s[ME + 2];
    WAIT;
    if (ME < 1)
        s[ME] += s[ME + 1];
    WAIT;
    STORE(s[0]);
}

LOCAL(safe_scan)
{
    LOAD;
    for (int step = 1; step < n; step *= 2) {
        WAIT;
        float left = ME >= step ? s[ME - step] : 0;
        WAIT;
        s[ME] += left;
    }
    STORE(s[ME]);
}

LOCAL(safe_counter)
{
    volatile local int count;
    count = 0;
    WAIT;
    atomic_inc(&count);
    atomic_add(&count, n);
    WAIT;
    STORE(count);
}

LOCAL(last_warp) { LOAD; WAIT; if (ME < 32) { s[ME] += s[ME + 32]; s[ME] += s[ME + 16]; } }
LOCAL(no_first_barrier) { LOAD; STORE(s[ME ^ 1]); }
LOCAL(scan_in_place) { LOAD; WAIT; if (ME > 0) s[ME] += s[ME - 1]; }
LOCAL(broadcast_by_warp) { if (ME % 32 == 0) s[ME / 32] = n; STORE(s[ME / 32]); }
LOCAL(other_branch) { if (ME == 0) s[0] = n; else STORE(s[0]); }
LOCAL(fence_for_barrier) { LOAD; mem_fence(CLK_LOCAL_MEM_FENCE); STORE(s[ME + 1]); }
LOCAL(rotating) { LOAD; WAIT; for (int i = 0; i < n; i++) s[ME + i] += 1; }

LOCAL(tree_without_barriers)
{
    LOAD;
    WAIT;
    for (int half_size = 16; half_size > 0; half_size /= 2)
        if (ME < half_size)
            s[ME] += s[ME + half_size];
}

LOCAL(one_barrier_too_few)
{
    for (int i = 0; i < n; i++) {
        s[ME] = i;
        WAIT;
        out[i] = s[ME ^ 1];
    }
}
