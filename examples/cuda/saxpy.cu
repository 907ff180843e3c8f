/* An ordinary CUDA program, which knows nothing of YokeCL. */
#include <cstdio>
#include <vector>

template <class T> __global__ void saxpy(int n, T a, const T *x, T *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

int main()
{
    const int n = 1 << 21;
    std::vector<float> host(n, 1);
    float *x, *y;
    cudaMalloc(&x, n * sizeof(float));
    cudaMalloc(&y, n * sizeof(float));
    cudaMemcpy(x, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemcpy(y, x, n * sizeof(float), cudaMemcpyDeviceToDevice);
    for (int round = 0; round < 50; round++)
        saxpy<<<(n + 255) / 256, 256>>>(n, 2.0f, x, y);
    cudaMemcpy(host.data(), y, n * sizeof(float), cudaMemcpyDeviceToHost);

    cudaError_t error = cudaGetLastError();
    bool is_right = error == cudaSuccess && host == std::vector<float>(n, 101);
    std::printf("%s: %s\n", is_right ? "right" : "WRONG", cudaGetErrorString(error));
    return !is_right;
}
