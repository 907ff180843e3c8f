/* All of CUDA that a program gets without asking: `yokecl cc` includes this in every .cu file. */
#pragma once

#define __CUDA_RUNTIME_H__
#include "cuda_runtime_api.h"

#ifdef __CUDA__
/* First, since the C++ library must see the device's functions when it fills `std`. */
#include "yokecl_maths.cuh"

#include "yokecl_atomics.cuh"
#include "yokecl_intrinsics.cuh"
#include "yokecl_warps.cuh"
#endif

#ifdef __cplusplus
/* clang-format off */
template <class T> inline cudaError_t cudaMalloc(T **pointer, size_t size)
{ return cudaMalloc((void **)pointer, size); }
template <class T> inline cudaError_t cudaMallocAsync(T **pointer, size_t size, cudaStream_t stream)
{ return cudaMallocAsync((void **)pointer, size, stream); }
template <class T>
inline cudaError_t cudaMallocPitch(T **pointer, size_t *pitch, size_t width, size_t height)
{ return cudaMallocPitch((void **)pointer, pitch, width, height); }
template <class T> inline cudaError_t cudaMallocHost(T **pointer, size_t size, unsigned flags = 0)
{ return cudaHostAlloc((void **)pointer, size, flags); }
template <class T> inline cudaError_t cudaHostAlloc(T **pointer, size_t size, unsigned flags)
{ return cudaHostAlloc((void **)pointer, size, flags); }
template <class T>
inline cudaError_t cudaHostGetDevicePointer(T **on_device, void *on_host, unsigned flags)
{ return cudaHostGetDevicePointer((void **)on_device, on_host, flags); }
inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags)
{ return cudaEventCreateWithFlags(event, flags); }

template <class T> inline cudaError_t cudaGetSymbolAddress(void **pointer, const T &symbol)
{ return cudaGetSymbolAddress(pointer, (const void *)&symbol); }
template <class T> inline cudaError_t cudaGetSymbolSize(size_t *size, const T &symbol)
{ return cudaGetSymbolSize(size, (const void *)&symbol); }
template <class T>
inline cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *from, size_t size,
    size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice)
{ return cudaMemcpyToSymbol((const void *)&symbol, from, size, offset, kind); }
template <class T>
inline cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, size_t size,
    size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost)
{ return cudaMemcpyFromSymbol(to, (const void *)&symbol, size, offset, kind); }
template <class T>
inline cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t size,
    size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0)
{ return cudaMemcpyToSymbolAsync((const void *)&symbol, from, size, offset, kind, stream); }
template <class T>
inline cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t size,
    size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0)
{ return cudaMemcpyFromSymbolAsync(to, (const void *)&symbol, size, offset, kind, stream); }

template <class T>
inline cudaError_t cudaLaunchKernel(T *function, dim3 grid, dim3 block, void **parameters,
    size_t shared_bytes = 0, cudaStream_t stream = 0)
{ return cudaLaunchKernel((const void *)function, grid, block, parameters, shared_bytes, stream); }
template <class T>
inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *function)
{ return cudaFuncGetAttributes(attributes, (const void *)function); }
template <class T>
inline cudaError_t cudaFuncSetAttribute(T *function, cudaFuncAttribute attribute, int value)
{ return cudaFuncSetAttribute((const void *)function, attribute, value); }
template <class T> inline cudaError_t cudaFuncSetCacheConfig(T *function, cudaFuncCache preference)
{ return cudaFuncSetCacheConfig((const void *)function, preference); }
template <class T>
inline cudaError_t cudaFuncSetSharedMemConfig(T *function, cudaSharedMemConfig preference)
{ return cudaFuncSetSharedMemConfig((const void *)function, preference); }
template <class T>
inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T *function,
    int threads, size_t shared_bytes)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)function, threads,
                                                         shared_bytes);
}
/* clang-format on */

/* Blocks of 256 threads suit every kind of member. */
template <class T>
inline cudaError_t cudaOccupancyMaxPotentialBlockSize(int *least_blocks, int *threads, T *function,
                                                      size_t shared_bytes = 0, int most_threads = 0)
{
    cudaDeviceProp device;
    cudaError_t error = cudaGetDeviceProperties(&device, 0);
    if (error)
        return error;
    *threads = device.maxThreadsPerBlock < 256 ? device.maxThreadsPerBlock : 256;
    *threads = most_threads > 0 && most_threads < *threads ? most_threads : *threads;
    error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(least_blocks, function, *threads,
                                                          shared_bytes);
    *least_blocks = error ? 0 : *least_blocks * device.multiProcessorCount;
    return error;
}
#endif
