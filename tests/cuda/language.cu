/* The language: templates, structs, pointers of every origin, variables, atomics and maths. */
#include "check.cuh"

#include <algorithm>
#include <cfloat>
#include <cmath>

const int N = 256, BLOCK = 64, GRID = N / BLOCK;

template <class T, class Rule> __global__ void apply(T *values, Rule rule)
{
    values[thread()] = rule(values[thread()]);
}

struct Shape {
    __device__ virtual int corners() const { return 0; }
};
struct Square : Shape {
    __device__ int corners() const override { return 4; }
};
static __device__ int twice(int x) { return 2 * x; }
static __device__ __noinline__ int through(int (*function)(int), int x) { return function(x); }
static __host__ __device__ int divisor(int a, int b) { return b ? divisor(b, a % b) : a; }

static __device__ int negated(int x) { return -x; }
__device__ int (*rules[])(int) = {twice, negated};

static void templates_and_calls()
{
    Array<int> values(N, counting);
    int added = 5;
    apply<<<GRID, BLOCK>>>(values.device, [=] __device__(int x) {
        Square square;
        Shape circle;
        const Shape &shape = x % 3 ? square : circle;
        return through(twice, x) + added + shape.corners() + divisor(x, 12) + rules[x % 2](x);
    });
    CHECK_EACH(values, x == (i % 2 ? i : 4 * i) + (i % 3 ? 9 : 5) + divisor(i, 12));
}

struct View {
    char step;
    struct {
        const int *from;
        short skipped;
    } input;
    int *to;
    double factor;
    int table[4];
};

__global__ void copy_view(View view, bool negates, char small, long long large)
{
    int i = thread();
    int value = view.input.from[i + view.input.skipped] * view.factor + view.table[i % 4];
    view.to[i] = (negates ? -value : value) + view.step + small + (large >> 40);
}

__global__ void walk_view(View view)
{
    view.to += thread();
    view.table[thread() % 4] = 7;
    *view.to = view.table[0];
}

struct Planes {
    int *plane[3];
};

__global__ void pick_plane(Planes planes) { planes.plane[thread() % 3][thread()] = 1; }

static void pointers_in_structs()
{
    Array<int> from(2 * N, counting), to(N + 8), other(2 * N);
    View view = {3, {from.device + 10, -2}, to.device + 8, 2, {100, 200, 300, 400}};
    copy_view<<<GRID, BLOCK>>>(view, true, -1, 5ll << 40);
    CHECK_EACH(to, x == (i < 8 ? 0 : 7 - 2 * i - 100 * (i % 4 + 1)));
    walk_view<<<GRID, BLOCK>>>(view);
    CHECK_EACH(to, x == (i < 8 ? 0 : i % 4 ? 100 : 7));
    pick_plane<<<GRID, BLOCK>>>({{other.device, from.device, other.device + N}});
    CHECK_EACH(other, x == (i < N ? i % 3 == 0 : (i - N) % 3 == 2));
}

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ struct { char tag; double value; } record = {'x', 2.5};
static const short squares[] = {0, 1, 4, 9};

static __device__ int sum_of(const int *first, const int *last)
{
    int sum = 0;
    while (first != last)
        sum += *first++;
    return sum;
}

__global__ void any_memory(const int *begin, const int *end, const int *absent, int *out)
{
    __shared__ int tile[BLOCK];
    __shared__ const int *remembered;
    int i = thread(), own[4] = {i, i, i, i};
    tile[threadIdx.x] = 1000;
    if (threadIdx.x == 0)
        remembered = begin;
    __syncthreads();
    const int *choices[] = {own, tile, weights, begin};
    const int *chosen = choices[i % 4], *optional = i % 2 ? tile : nullptr;
    const int *aligned = (const int *)(((size_t)(begin + 1) + 15) & ~(size_t)15);
    out[i] = sum_of(chosen, chosen + 4) + sum_of(begin, end) + (absent ? *absent : 1) +
             (optional ? *optional : 0) + remembered[1] + *aligned + (end - begin) + squares[i % 4];
}

__global__ void ping_pong(int *a, int *b, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        b[thread()] = a[thread()] + 1;
        int *old = a;
        a = b;
        b = old;
    }
}

static void pointers_of_every_origin()
{
    Array<int> values(N, counting), out(N);
    any_memory<<<GRID, BLOCK>>>(values.device, values.device + 5, nullptr, out.device);
    CHECK_EACH(out, x == (i % 4 == 0 ? 4 * i : i % 4 == 1 ? 4000 : i % 4 == 2 ? 10 : 6) + 21 +
                             i % 2 * 1000 + squares[i % 4]);
    ping_pong<<<GRID, BLOCK>>>(values.device, out.device, 3);
    CHECK_EACH(out, x == i + 3);
}

struct __attribute__((packed)) Packed {
    char tag;
    int value;
    unsigned low : 3, high : 21;
};

static __device__ float4 operator+(float4 a, float3 b)
{
    return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w);
}

__global__ void vectors(float4 *points, float3 shift, uchar4 *colours, Packed *packed)
{
    int i = thread();
    points[i] = points[i] + shift;
    uchar4 colour = colours[i];
    colours[i] = make_uchar4(colour.w, colour.z, colour.y, colour.x + 1);
    Packed copy = packed[i];
    copy.high += copy.low + copy.value;
    packed[i] = copy;
}

template <class T> __global__ void reverse_block(T *values)
{
    extern __shared__ unsigned char bytes[];
    extern __shared__ int same_bytes[];
    T *tile = (T *)bytes;
    tile[threadIdx.x] = values[thread()];
    __syncthreads();
    values[thread()] = ((T *)same_bytes)[blockDim.x - 1 - threadIdx.x];
}

namespace geometry {
/* Its names are words of OpenCL C. */
static __global__ void dot(int *global, int kernel)
{
    dim3 at(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z);
    uint3 size = gridDim;
    global[(at.z * size.y * blockDim.y + at.y) * size.x * blockDim.x + at.x] =
        at.x + kernel * (at.y + kernel * at.z);
}
} // namespace geometry

static void types_and_grids()
{
    Array<float4> points(N, [](int i) { return make_float4(i, 0, -i, 7); });
    Array<uchar4> colours(N, [](int i) { return make_uchar4(i, 1, 2, 3); });
    Array<Packed> packed(N, [](int i) { return Packed{'p', i, 5, 1u << 20}; });
    vectors<<<GRID, BLOCK>>>(points.device, make_float3(1, 2, 3), colours.device, packed.device);
    CHECK_EACH(points, x.x == i + 1 && x.y == 2 && x.z == 3 - i && x.w == 7);
    CHECK_EACH(colours, x.x == 3 && x.y == 2 && x.z == 1 && x.w == (i + 1) % 256);
    CHECK_EACH(packed, x.tag == 'p' && x.value == i && x.low == 5 && x.high == (1 << 20) + 5 + i);

    Array<double> values(N, counting);
    reverse_block<<<GRID, BLOCK, BLOCK * sizeof(double)>>>(values.device);
    CHECK_EACH(values, x == (i ^ (BLOCK - 1)));
    Array<int> cube(512);
    geometry::dot<<<dim3(2, 4, 2), dim3(4, 2, 4)>>>(cube.device, 8);
    CHECK_EACH(cube, x == i);
}

__device__ int tally[8];
__device__ unsigned long long wide;

__global__ void count(const int *values)
{
    __shared__ int own;
    if (threadIdx.x == 0)
        own = 0;
    __syncthreads();
    atomicAdd(&own, weights[values[thread()] % 4]);
    atomicMin(&tally[1], -thread());
    atomicOr(&tally[2], 1 << thread() % 20);
    atomicAdd(&wide, 1ull << 33);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(&tally[0], own * (int)(2 * record.value));
}

__global__ void take_turns(float *sum, double *precise, unsigned *ticket, int *seen)
{
    atomicAdd(sum, 0.5f);
    atomicAdd(precise, 0.25);
    seen[atomicInc(ticket, N - 1)] += 1;
    __threadfence();
}

static void variables_and_atomics()
{
    Array<int> values(N, counting), seen(N);
    int heavier[] = {30, 40}, counted[8];
    unsigned long long total;
    SUCCEEDS(cudaMemcpyToSymbol(weights, heavier, sizeof heavier, 2 * sizeof(int)));
    count<<<GRID, BLOCK>>>(values.device);
    SUCCEEDS(cudaMemcpyFromSymbol(counted, tally, sizeof counted));
    SUCCEEDS(cudaMemcpyFromSymbol(&total, wide, sizeof total));
    CHECK(counted[0] == 5 * 73 * N / 4 && counted[1] == 1 - N && counted[2] == 0xfffff);
    CHECK(total == (unsigned long long)N << 33);

    Array<float> sum(1);
    Array<double> precise(1);
    Array<unsigned> ticket(1);
    take_turns<<<GRID, BLOCK>>>(sum.device, precise.device, ticket.device, seen.device);
    CHECK(sum.fetch()[0] == N / 2 && precise.fetch()[0] == N / 4 && ticket.fetch()[0] == 0);
    CHECK_EACH(seen, x == 1);
}

const int RESULTS = 14;

static __host__ __device__ void library(float x, double *results)
{
    int exponent;
    float whole;
    *results++ = sqrtf(x) + std::sqrt(x) + sqrt((double)x) + rsqrtf(x);
    *results++ = expf(-x) + std::log(x) + log2f(x) + pow(x, 2) + powf(x, 0.3f);
    *results++ = sin(x) + cosf(x) + atan2f(x, 2) + tanhf(x) + erff(x);
    *results++ = fmodf(x, 0.75f) + floorf(x) + ceil(x) + roundf(x) + lrintf(x) + lround(x);
    *results++ = frexpf(x, &exponent) + modff(x, &whole);
    *results++ = exponent + whole + ldexpf(x, 3);
    *results++ = std::max(x, 1.f) + min(x, 2.0) + max(3, (int)x) + abs(-(int)x) + std::abs(-x);
    *results++ = isnan(x) + 2 * !!isinf(x * FLT_MAX * 99) + 4 * std::isfinite(x) + 8 * signbit(-x);
}

__global__ void maths(double *results)
{
    float x = 0.1f + thread() / 16.f;
    unsigned i = thread();
    results += RESULTS * i;
    library(x, results);
    results[8] = __popc(i) + 100 * __clz(i) + 10000 * __ffs(i);
    results[9] = __brev(__brev(i) >> 1) + __umulhi(i << 24, 512) + __mul24(i, -3);
    results[10] = __float2int_rd(-x) + __float2int_ru(x) + __float2uint_rn(-x) + (unsigned)-x +
                  ((int)(x * 1e20f) != INT_MAX);
    results[11] = erf(erfinv(i / 256.0)) + normcdff(normcdfinvf((i + 1) / 300.f));
    results[12] = (1u << i % 64) + __byte_perm(i, 0x700, 0x1150);
    results[13] = __int_as_float(__float_as_int(x) ^ 1 << 31) + __saturatef(x);
}

static void maths_library()
{
    Array<double> results(N * RESULTS);
    maths<<<GRID, BLOCK>>>(results.device);
    results.fetch();
    for (unsigned i = 0; i < N; i++) {
        float x = 0.1f + i / 16.f;
        double right[RESULTS];
        library(x, right);
        right[8] = __builtin_popcount(i) + 100 * (i ? __builtin_clz(i) : 32) + 10000 * ffs(i);
        right[9] = i;
        right[10] = 0;
        right[11] = i / 256.0 + (i + 1) / 300.0;
        right[12] = (i % 64 < 32 ? 1u << i % 64 : 0) + i + 0x700;
        right[13] = fminf(x, 1) - x;
        for (int j = 0; j < RESULTS; j++) {
            if (!(fabs(results.host[RESULTS * i + j] - right[j]) < 1e-5 * (1 + fabs(right[j]))))
                CHECK(!printf("result %d of %g is %g\n", j, x, results.host[RESULTS * i + j]));
        }
    }
}

int main()
{
    templates_and_calls();
    pointers_in_structs();
    pointers_of_every_origin();
    types_and_grids();
    variables_and_atomics();
    maths_library();
    return verdict();
}
