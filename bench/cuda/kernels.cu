/* The kernels of polybench.cl and nbody.cl, as a CUDA programmer would write them. */
#include "bench/cuda/kernels.h"

#define COLUMN (int)(blockIdx.x * blockDim.x + threadIdx.x)
#define ROW (int)(blockIdx.y * blockDim.y + threadIdx.y)

static __device__ float strided_dot(const float *a, int first, int step, const float *b,
                                    int b_first, int b_step, int n)
{
    float total = 0;
    for (int k = 0; k < n; k++)
        total += a[first + k * step] * b[b_first + k * b_step];
    return total;
}

__global__ void gemm(const float *a, const float *b, float *c, float alpha, float beta, int n)
{
    int row = ROW, column = COLUMN, at = row * n + column;
    if (row < n && column < n)
        c[at] = alpha * strided_dot(a, row * n, 1, b, column, n, n) + beta * c[at];
}

__global__ void multiply(const float *a, const float *b, float *c, int n)
{
    if (ROW < n && COLUMN < n)
        c[ROW * n + COLUMN] = strided_dot(a, ROW * n, 1, b, COLUMN, n, n);
}

template <bool transposed, bool adds>
__global__ void apply(const float *a, const float *x, float *y, int n)
{
    int at = COLUMN;
    if (at >= n)
        return;
    float total = strided_dot(a, transposed ? at : at * n, transposed ? n : 1, x, 0, 1, n);
    y[at] = adds ? y[at] + total : total;
}

__global__ void gesummv(const float *a, const float *b, const float *x, float *y, float alpha,
                        float beta, int n)
{
    int row = COLUMN;
    if (row < n) {
        float2 totals = make_float2(0, 0);
        for (int k = 0; k < n; k++)
            totals = make_float2(totals.x + a[row * n + k] * x[k], totals.y + b[row * n + k] * x[k]);
        y[row] = alpha * totals.x + beta * totals.y;
    }
}

__global__ void syrk(const float *a, float *c, float alpha, float beta, int n)
{
    int row = ROW, column = COLUMN, at = row * n + column;
    if (row < n && column <= row)
        c[at] = alpha * strided_dot(a, row * n, 1, a, column * n, 1, n) + beta * c[at];
}

__global__ void column_means(const float *data, float *means, int n)
{
    if (COLUMN < n) {
        float total = 0;
        for (int row = 0; row < n; row++)
            total += data[row * n + COLUMN];
        means[COLUMN] = total / n;
    }
}

__global__ void centre(float *data, const float *means, int n)
{
    if (ROW < n && COLUMN < n)
        data[ROW * n + COLUMN] -= means[COLUMN];
}

__global__ void covariance(const float *data, float *result, int n)
{
    int row = ROW, column = COLUMN;
    if (column < n && column >= row)
        result[row * n + column] = result[column * n + row] =
            strided_dot(data, row, n, data, column, n, n) / max(n - 1, 1);
}

static __device__ bool is_interior(int n)
{
    return ROW > 0 && COLUMN > 0 && ROW < n - 1 && COLUMN < n - 1;
}

__global__ void convolve(const float *from, float *to, const float *weights, int n)
{
    if (is_interior(n)) {
        float total = 0;
        for (int y = 0; y < 3; y++)
            for (int x = 0; x < 3; x++)
                total += weights[3 * y + x] * from[(ROW + y - 1) * n + COLUMN + x - 1];
        to[ROW * n + COLUMN] = total;
    }
}

__global__ void jacobi(const float *from, float *to, int n)
{
    int at = ROW * n + COLUMN;
    if (is_interior(n))
        to[at] = 0.2f * (from[at] + from[at - 1] + from[at + 1] + from[at - n] + from[at + n]);
}

__global__ void fdtd_ey(float *ey, const float *hz, float source, int n)
{
    int at = ROW * n + COLUMN;
    if (ROW < n && COLUMN < n)
        ey[at] = ROW == 0 ? source : ey[at] - 0.5f * (hz[at] - hz[at - n]);
}

__global__ void fdtd_ex(float *ex, const float *hz, int n)
{
    int at = ROW * n + COLUMN;
    if (ROW < n && COLUMN > 0 && COLUMN < n)
        ex[at] -= 0.5f * (hz[at] - hz[at - 1]);
}

__global__ void fdtd_hz(const float *ex, const float *ey, float *hz, int n)
{
    int at = ROW * n + COLUMN;
    if (ROW < n - 1 && COLUMN < n - 1)
        hz[at] -= 0.7f * (ex[at + 1] - ex[at] + ey[at + n] - ey[at]);
}

static __device__ float4 moved(float4 from, float4 by, float factor)
{
    return make_float4(from.x + by.x * factor, from.y + by.y * factor, from.z + by.z * factor,
                       from.w + by.w * factor);
}

__global__ void advance(const float4 *positions, float4 *next_positions, float4 *velocities,
                        int count, float time_step, float softening)
{
    float4 self = positions[COLUMN], pull = make_float4(0, 0, 0, 0);
    for (int i = 0; i < count; i++) {
        float4 other = positions[i];
        float4 way = make_float4(other.x - self.x, other.y - self.y, other.z - self.z, 0);
        float inverse = rsqrtf(way.x * way.x + way.y * way.y + way.z * way.z + softening);
        pull = moved(pull, way, other.w * inverse * inverse * inverse);
    }
    pull.w = 0;
    float4 velocity = velocities[COLUMN] = moved(velocities[COLUMN], pull, time_step);
    next_positions[COLUMN] = moved(self, velocity, time_step);
}

#define NAMED(kernel) {#kernel, (const void *)kernel}

const struct named_kernel cuda_kernels[] = {
    NAMED(gemm), NAMED(multiply), NAMED(gesummv), NAMED(syrk), NAMED(column_means), NAMED(centre),
    NAMED(covariance), NAMED(convolve), NAMED(jacobi), NAMED(fdtd_ey), NAMED(fdtd_ex),
    NAMED(fdtd_hz), NAMED(advance),
    {"apply", (const void *)apply<false, false>},
    {"apply_transposed", (const void *)apply<true, false>},
    {"add_applied", (const void *)apply<false, true>},
    {"add_transposed", (const void *)apply<true, true>},
    {NULL, NULL},
};
