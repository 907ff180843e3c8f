/* The computations of PolyBench, on square row-major matrices of side n. */

kernel void gemm(global const float *a, global const float *b, global float *c, float alpha,
                 float beta, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i >= n || j >= n)
        return;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = alpha * sum + beta * c[i * n + j];
}

kernel void multiply(global const float *a, global const float *b, global float *c, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i >= n || j >= n)
        return;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = sum;
}

float row_times(global const float *a, int i, global const float *x, int n)
{
    float sum = 0;
    for (int j = 0; j < n; j++)
        sum += a[i * n + j] * x[j];
    return sum;
}

float column_times(global const float *a, int j, global const float *x, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i * n + j] * x[i];
    return sum;
}

kernel void apply(global const float *a, global const float *x, global float *y, int n)
{
    int i = get_global_id(0);
    if (i < n)
        y[i] = row_times(a, i, x, n);
}

kernel void apply_transposed(global const float *a, global const float *x, global float *y, int n)
{
    int j = get_global_id(0);
    if (j < n)
        y[j] = column_times(a, j, x, n);
}

kernel void add_applied(global const float *a, global const float *x, global float *y, int n)
{
    int i = get_global_id(0);
    if (i < n)
        y[i] += row_times(a, i, x, n);
}

kernel void add_transposed(global const float *a, global const float *x, global float *y, int n)
{
    int j = get_global_id(0);
    if (j < n)
        y[j] += column_times(a, j, x, n);
}

kernel void gesummv(global const float *a, global const float *b, global const float *x,
                    global float *y, float alpha, float beta, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float first = 0, second = 0;
    for (int j = 0; j < n; j++) {
        first += a[i * n + j] * x[j];
        second += b[i * n + j] * x[j];
    }
    y[i] = alpha * first + beta * second;
}

/* Only the lower triangle, as in BLAS. */
kernel void syrk(global const float *a, global float *c, float alpha, float beta, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j <= i)
        c[i * n + j] = alpha * row_times(a, i, a + j * n, n) + beta * c[i * n + j];
}

kernel void column_means(global const float *data, global float *means, int n)
{
    int j = get_global_id(0);
    if (j >= n)
        return;
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += data[i * n + j];
    means[j] = sum / n;
}

kernel void centre(global float *data, global const float *means, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n)
        data[i * n + j] -= means[j];
}

kernel void covariance(global const float *data, global float *result, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (j >= n || j < i)
        return;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += data[k * n + i] * data[k * n + j];
    result[i * n + j] = result[j * n + i] = sum / max(n - 1, 1);
}

kernel void convolve(global const float *from, global float *to, constant float *weights, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < 1 || j < 1 || i >= n - 1 || j >= n - 1)
        return;
    float sum = 0;
    for (int down = 0; down < 3; down++) {
        for (int across = 0; across < 3; across++)
            sum += weights[3 * down + across] * from[(i + down - 1) * n + j + across - 1];
    }
    to[i * n + j] = sum;
}

kernel void jacobi(global const float *from, global float *to, int n)
{
    int j = get_global_id(0), i = get_global_id(1), at = i * n + j;
    if (i > 0 && j > 0 && i < n - 1 && j < n - 1)
        to[at] = 0.2f * (from[at] + from[at - 1] + from[at + 1] + from[at - n] + from[at + n]);
}

kernel void fdtd_ey(global float *ey, global const float *hz, float source, int n)
{
    int j = get_global_id(0), i = get_global_id(1), at = i * n + j;
    if (i >= n || j >= n)
        return;
    if (i == 0)
        ey[at] = source;
    else
        ey[at] -= 0.5f * (hz[at] - hz[at - n]);
}

kernel void fdtd_ex(global float *ex, global const float *hz, int n)
{
    int j = get_global_id(0), i = get_global_id(1), at = i * n + j;
    if (i < n && j > 0 && j < n)
        ex[at] -= 0.5f * (hz[at] - hz[at - 1]);
}

kernel void fdtd_hz(global const float *ex, global const float *ey, global float *hz, int n)
{
    int j = get_global_id(0), i = get_global_id(1), at = i * n + j;
    if (i < n - 1 && j < n - 1)
        hz[at] -= 0.7f * (ex[at + 1] - ex[at] + ey[at + n] - ey[at]);
}
