/* What the CUDA test programs share. Each prints "right" at its end, if all its checks held. */
#pragma once

#include <vector>

static int failures;

#define CHECK(condition)                                                                           \
    ((condition) || failures++ > 20 || printf("%s:%d: not so: %s\n", __FILE__, __LINE__, #condition))
#define SUCCEEDS(call) CHECK((call) == cudaSuccess)

static int verdict()
{
    SUCCEEDS(cudaDeviceSynchronize());
    SUCCEEDS(cudaGetLastError());
    puts(failures ? "WRONG" : "right");
    return failures != 0;
}

/* An array on the device, and its copy on the host. */
template <class T> struct Array {
    std::vector<T> host;
    T *device;

    template <class Rule> Array(size_t count, Rule rule) : host(count)
    {
        for (size_t i = 0; i < count; i++)
            host[i] = rule((int)i);
        SUCCEEDS(cudaMalloc(&device, count * sizeof(T)));
        SUCCEEDS(cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
    explicit Array(size_t count) : Array(count, [](int) { return T(); }) {}
    ~Array() { cudaFree(device); }

    std::vector<T> &fetch()
    {
        SUCCEEDS(cudaMemcpy(host.data(), device, host.size() * sizeof(T), cudaMemcpyDeviceToHost));
        return host;
    }
};

/* Checks the condition for each element `x` and its index `i`. */
#define CHECK_EACH(array, condition)                                                               \
    for (int i = ((array).fetch(), 0); i < (int)(array).host.size(); i++) {                        \
        const auto &x = (array).host[i];                                                           \
        CHECK(condition);                                                                          \
    }

static __device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
static int counting(int i) { return i; }
