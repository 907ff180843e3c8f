/* The runtime's calls, their errors, and what kernels print. */
#include "check.cuh"

#include <thread>

const int N = 256, BLOCK = 64;

__global__ void add(int *values, int added) { values[thread()] += added; }

__global__ void number_rows(char *rows, size_t pitch, int width)
{
    if (threadIdx.x < width)
        ((int *)(rows + blockIdx.x * pitch))[threadIdx.x] += 100 * blockIdx.x;
}

__global__ void speak(const char *word, int limit)
{
    if (thread() == 1)
        printf("%s %s %c|%5d|%-*u|%lld|%zx|%.2f|%g%%\n", limit ? "said" : "unsaid", word, 'c', -7, 3,
               8u, -(1ll << 40), sizeof(double4), 1.5f, 1e100);
    assert(thread() < limit);
}

static void copies_and_fills()
{
    Array<int> values(N, counting);
    SUCCEEDS(cudaMemcpy(values.device + 8, values.device + 100, 16, cudaMemcpyDeviceToDevice));
    SUCCEEDS(cudaMemset((char *)values.device + 81, 1, 3));
    add<<<2, BLOCK>>>(values.device + N / 2, 1000);
    CHECK_EACH(values, x == (i / 4 == 2 ? i + 92 : i == 20 ? 0x01010114 : i < N / 2 ? i : i + 1000));

    int table[4][10], back[4][12] = {};
    for (int i = 0; i < 40; i++)
        table[i / 10][i % 10] = i % 10;
    char *rows;
    size_t pitch;
    SUCCEEDS(cudaMallocPitch(&rows, &pitch, sizeof *table, 4));
    SUCCEEDS(cudaMemcpy2D(rows, pitch, table, sizeof *table, sizeof *table, 4, cudaMemcpyDefault));
    SUCCEEDS(cudaMemset2D(rows + pitch + 4, pitch, 0, 8, 3));
    number_rows<<<4, BLOCK>>>(rows, pitch, 10);
    SUCCEEDS(cudaMemcpy2D(back, sizeof *back, rows + 4, pitch, 36, 4, cudaMemcpyDeviceToHost));
    for (int y = 0; y < 4; y++) {
        for (int x = 0; x < 12; x++)
            CHECK(back[y][x] == (x > 8 ? 0 : 100 * y + (y && x < 2 ? 0 : x + 1)));
    }

    cudaMemcpy3DParms copy = {};
    SUCCEEDS(cudaMalloc3D(&copy.dstPtr, make_cudaExtent(40, 3, 3)));
    copy.srcPtr = make_cudaPitchedPtr(table, sizeof *table, 10, 2);
    copy.dstPos = make_cudaPos(4, 1, 1);
    copy.extent = make_cudaExtent(36, 2, 2);
    copy.kind = cudaMemcpyHostToDevice;
    SUCCEEDS(cudaMemcpy3D(&copy));
    SUCCEEDS(cudaMemcpy(back, (char *)copy.dstPtr.ptr + 8 * copy.dstPtr.pitch, 40, cudaMemcpyDefault));
    CHECK(back[0][0] == 0 && back[0][9] == 8);
}

static void streams_and_events()
{
    int *pinned, *mapped, called = 0;
    cudaStream_t streams[2];
    cudaEvent_t start, end;
    Array<int> values(N);
    SUCCEEDS(cudaMallocHost(&pinned, N * sizeof(int)));
    SUCCEEDS(cudaEventCreate(&start) ?: cudaEventCreate(&end) ?: cudaEventRecord(start));
    for (int i = 0; i < N; i++)
        pinned[i] = i;
    for (int half = 0; half < 2; half++) {
        int *host = pinned + half * N / 2, *device = values.device + half * N / 2;
        SUCCEEDS(cudaStreamCreate(&streams[half]));
        SUCCEEDS(cudaMemcpyAsync(device, host, 2 * N, cudaMemcpyHostToDevice, streams[half]));
        add<<<2, BLOCK, 0, streams[half]>>>(device, half + 1);
        SUCCEEDS(cudaMemcpyAsync(host, device, 2 * N, cudaMemcpyDeviceToHost, streams[half]));
    }
    SUCCEEDS(cudaEventRecord(end, streams[1]) ?: cudaStreamWaitEvent(streams[0], end));
    SUCCEEDS(cudaLaunchHostFunc(streams[0], [](void *flag) { *(int *)flag = 1; }, &called));
    SUCCEEDS(cudaStreamSynchronize(streams[0]) ?: cudaEventQuery(end));
    float milliseconds = -1;
    SUCCEEDS(cudaEventElapsedTime(&milliseconds, start, end));
    CHECK(called && milliseconds >= 0);

    SUCCEEDS(cudaHostGetDevicePointer(&mapped, pinned, 0));
    add<<<N / BLOCK, BLOCK>>>(mapped, 10);
    SUCCEEDS(cudaDeviceSynchronize());
    for (int i = 0; i < N; i++)
        CHECK(pinned[i] == i + 11 + (i >= N / 2));
    SUCCEEDS(cudaFreeHost(pinned) ?: cudaStreamDestroy(streams[0]) ?: cudaEventDestroy(end));
    CHECK(cudaStreamSynchronize(streams[0]) == cudaErrorInvalidResourceHandle);
    CHECK(cudaEventRecord(end) == cudaErrorInvalidResourceHandle && cudaGetLastError());

    std::thread other([&] { add<<<N / BLOCK, BLOCK>>>(values.device, 100); });
    add<<<N / BLOCK, BLOCK>>>(values.device, 200);
    other.join();
    CHECK_EACH(values, x == i + 301 + (i >= N / 2));
}

static void mistakes()
{
    Array<int> values(N);
    int host[N + 1], count;
    void *huge;
    cudaDeviceProp device;
    SUCCEEDS(cudaGetDeviceCount(&count) ?: cudaGetDeviceProperties(&device, 0));
    CHECK(count == 1 && *device.name && device.warpSize == 32 && device.multiProcessorCount > 0);
    CHECK(cudaSetDevice(1) == cudaErrorInvalidDevice);
    CHECK(cudaMalloc(&huge, (size_t)1 << 50) == cudaErrorMemoryAllocation);
    CHECK(cudaMemcpy(host, values.device, sizeof host, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
    CHECK(cudaMemcpy(host, host + 1, 4, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    CHECK(cudaMemcpyToSymbol(host, host, 4) == cudaErrorInvalidSymbol);
    CHECK(cudaFree(values.device + 1) == cudaErrorInvalidValue && cudaFree(nullptr) == cudaSuccess);
    add<<<0, BLOCK>>>(values.device, 1);
    CHECK(cudaGetLastError() == cudaErrorInvalidConfiguration);
    add<<<1, 2048>>>(values.device, 1);
    CHECK(cudaPeekAtLastError() && cudaGetLastError() && !cudaGetLastError());
    CHECK(!strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue"));

    add<<<1, BLOCK>>>(host, 1);
    CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress && cudaMalloc(&huge, 1));
    SUCCEEDS(cudaDeviceReset());
}

static void output()
{
    Array<char> word(5, [](int i) { return "this"[i]; });
    speak<<<2, BLOCK>>>(word.device, 2 * BLOCK);
    SUCCEEDS(cudaDeviceSynchronize());
    speak<<<2, BLOCK>>>(word.device, BLOCK);
    CHECK(cudaDeviceSynchronize() == cudaErrorAssert);
}

int main()
{
    copies_and_fills();
    streams_and_events();
    mistakes();
    output();
    SUCCEEDS(cudaDeviceReset());
    return verdict();
}
