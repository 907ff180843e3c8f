/* What the PolyBench and N-body jobs use of host.h, on CUDA's runtime. So both languages' kernels
 * get the same launches and the same checks. A cl_mem is a device pointer here. */
#include "examples/common/host.h"
#include "bench/cuda/kernels.h"
#include "cuda/include/cuda_runtime_api.h"
#include "examples/common/support.h"

#include <string.h>

enum {
    MOST_ARGUMENTS = 16
};

void host_require(cl_int status, const char *what)
{
    if (status != cudaSuccess)
        give_up("%s: %s", what, cudaGetErrorString(status));
}

struct host host_open(struct device_choice choice)
{
    if (choice.platform || choice.device)
        give_up("choose a CUDA job's device with YOKECL_CUDA_DEVICE");
    TRY(cudaSetDevice(0));
    return (struct host){0};
}

void host_close(struct host *host)
{
    host_finish(host);
    TRY(cudaDeviceReset());
}

/* The kernels are part of the executable. */
cl_program host_program(struct host *host, const char *const *files, const char *options)
{
    (void)host, (void)files, (void)options;
    return (cl_program)cuda_kernels;
}

cl_kernel host_kernel(struct host *host, cl_program program, const char *name)
{
    (void)host;
    for (const struct named_kernel *kernel = (const void *)program; kernel->name; kernel++) {
        if (strcmp(kernel->name, name) == 0)
            return (cl_kernel)kernel->function;
    }
    give_up("the kernel %s has no twin in CUDA", name);
}

cl_mem host_buffer(struct host *host, size_t bytes, const void *contents)
{
    void *pointer;
    TRY(cudaMalloc(&pointer, bytes));
    host_write(host, pointer, contents, contents ? bytes : 0);
    return pointer;
}

void host_write(const struct host *host, cl_mem buffer, const void *values, size_t bytes)
{
    (void)host;
    TRY(cudaMemcpy(buffer, values, bytes, cudaMemcpyHostToDevice));
}

void host_read(const struct host *host, cl_mem buffer, void *values, size_t bytes)
{
    (void)host;
    TRY(cudaMemcpy(values, buffer, bytes, cudaMemcpyDeviceToHost));
}

void host_finish(const struct host *host)
{
    (void)host;
    TRY(cudaDeviceSynchronize());
}

void host_launch(const struct host *host, cl_kernel kernel, struct range range,
                 const struct argument *arguments)
{
    (void)host;
    void *parameters[MOST_ARGUMENTS];
    for (size_t i = 0; i < MOST_ARGUMENTS && arguments[i].size; i++)
        parameters[i] = (void *)arguments[i].value;
    dim3 block = {range.group[0], range.group[1], 1};
    dim3 grid = {divide_up(range.items[0], block.x),
                 range.items[1] ? divide_up(range.items[1], block.y) : 1, 1};
    TRY(cudaLaunchKernel(kernel, grid, block, parameters, 0, NULL));
}
