/* What the kernels of random_kernels.py stand on. On the host, a block's threads are fibres. */
#include "check.cuh"

#include <functional>
#include <ucontext.h>

#define ANYWHERE static __host__ __device__

const int THREADS = 96, BLOCKS = 4;

/* It has no padding, whose bytes would be free to differ. */
struct Record {
    int2 pair;
    short halves[2];
    unsigned char tag;
    int bits : 13, rest : 11;
};

struct Given {
    short number;
    const int *inputs;
    float factor;
};

struct Result {
    unsigned row[4], own[4];
    unsigned long long values[6];
    Record records[3];
};

static const int table[] = {7, -1, 1 << 30, 12345};

ANYWHERE Record mixed(Record record, unsigned salt)
{
    record.pair = make_int2(record.pair.y ^ salt, record.halves[salt & 1] + record.bits);
    return record;
}

template <class T, class Real> ANYWHERE T whole(Real x) { return x > 0 && x < 100 ? (T)x : 1; }

/* Devices differ in the NaNs that they make. */
template <class T> ANYWHERE unsigned long long bits(T x)
{
    unsigned long long all = 0;
    memcpy(&all, &x, sizeof x);
    return x == x ? all : 1;
}

static struct Fibre {
    ucontext_t context;
    char stack[1 << 16];
    unsigned value, meetings[2]; /* of its warp, and of its block */
    bool has_ended;
} fibres[THREADS];
static ucontext_t scheduler;
static int current;
static std::function<void(int)> thread_code;

static void meet(bool whole_block)
{
    int self = current, first = whole_block ? 0 : self & ~31;
    unsigned meeting = ++fibres[self].meetings[whole_block];
    for (int other = first; other < (whole_block ? THREADS : first + 32); other++) {
        while (!fibres[other].has_ended && fibres[other].meetings[whole_block] < meeting)
            swapcontext(&fibres[self].context, &scheduler);
    }
}

static unsigned value_from(int other, unsigned value, bool whole_block)
{
    fibres[current].value = value;
    meet(whole_block);
    value = fibres[other].value;
    meet(whole_block);
    return value;
}

static void run_fibres()
{
    for (Fibre &fibre : fibres) {
        fibre.has_ended = fibre.meetings[0] = fibre.meetings[1] = 0;
        getcontext(&fibre.context);
        fibre.context.uc_stack = {fibre.stack, 0, sizeof fibre.stack};
        fibre.context.uc_link = &scheduler;
        makecontext(&fibre.context, [] { thread_code(current), fibres[current].has_ended = true; }, 0);
    }
    for (int ended = 0; ended < THREADS; current = (current + 1) % THREADS) {
        ended = fibres[current].has_ended ? ended + 1 : 0;
        if (!ended)
            swapcontext(&scheduler, &fibres[current].context);
    }
}

static unsigned shuffle(unsigned value, unsigned lane)
{
    return value_from((current & ~31) + lane % 32, value, false);
}

static unsigned ballot(bool vote)
{
    unsigned votes = 0;
    for (int lane = 0; lane < 32; lane++)
        votes |= shuffle(vote, lane) << lane;
    return votes;
}

/* With a thread of the first warp, which never leaves early. */
static unsigned exchange(unsigned value, unsigned other) { return value_from(other % 32, value, true); }

static __device__ unsigned shuffle(unsigned value, unsigned lane) { return __shfl_sync(~0u, value, lane); }
static __device__ unsigned ballot(bool vote) { return __ballot_sync(~0u, vote); }
static __device__ unsigned exchange(unsigned value, unsigned other)
{
    __shared__ unsigned values[THREADS];
    values[threadIdx.x] = value;
    __syncthreads();
    value = values[other % 32];
    __syncthreads();
    return value;
}

/* On the device, so that the translator can see that a block agrees on it. */
static int block_of(int id) { return id / THREADS; }
static __device__ int block_of(int) { return blockIdx.x; }

#define KERNEL(name)                                                                               \
    ANYWHERE void code_of_##name(int id, Given given, Result &result);                             \
    __global__ void name(Given given, Result *results)                                             \
    {                                                                                              \
        code_of_##name(thread(), given, results[thread()]);                                        \
    }                                                                                              \
    ANYWHERE void code_of_##name(int id, Given given, Result &result)

/* `turns` vary the conditions from one iteration to the next. */
#define START                                                                                      \
    unsigned own[4] = {1, 2, 3, (unsigned)id}, *row = result.row, *p = own, turns[2] = {};         \
    Record record = {{id, -id}, {3, -4}, 200, -5, 9}
#define END                                                                                        \
    memcpy(result.own, own, sizeof own);                                                           \
    result.records[2] = record

static void compare(const char *name, void (*kernel)(Given, Result *),
                    void (*code)(int, Given, Result &))
{
    Array<int> inputs(64, [](int i) { return (int)(i * 2654435761u) >> i % 32; });
    Array<Result> results(BLOCKS * THREADS);
    std::vector<Result> right = results.host;
    kernel<<<BLOCKS, THREADS>>>({-77, inputs.device, 2.5f}, results.device);
    for (int first = 0; first < BLOCKS * THREADS; first += THREADS) {
        thread_code = [&](int i) { code(first + i, {-77, inputs.host.data(), 2.5f}, right[first + i]); };
        run_fibres();
    }
    if (memcmp(right.data(), results.fetch().data(), right.size() * sizeof(Result)))
        CHECK(!printf("%s differs\n", name));
}

#define COMPARE(name) compare(#name, name, code_of_##name)
