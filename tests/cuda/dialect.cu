/* What nvcc takes beyond Clang's own CUDA, and the headers that programs include. */
#include "check.cuh"

#include <algorithm>
#include <cuComplex.h>
#include <cuda.h>
#include <cuda_fp16.h>
#include <device_launch_parameters.h>
#include <iostream>
#include <math_constants.h>
#include <omp.h>

using namespace std;

/* As older programs define them. */
static float min(float a, float b) { return a < b ? a : b; }
static __device__ double atomicAdd(double *at, double value) { return *at += 2 * value; }

template <class T> ostream &operator<<(ostream &out, const vector<T> &all) { return out << all.size(); }

template <class T> __global__ void __launch_bounds__(64) halve(half *halves, T *others)
{
    register int i = thread();
    float narrowed[] = {i, CUDART_PI_F};
    halves[i] = halves[i] * __float2half(0.5f);
    atomicAdd(&others[i], cuCimagf(cuCmulf(make_cuComplex(0, narrowed[0]), make_cuComplex(3, 1))));
}

__global__ void say_goodbye() { printf("goodbye\n"); }

int main()
{
    const int count = 1 << 16;
    /* Their destructors call the runtime after main. */
    static Array<half> halves(count, [](int i) { return __ushort_as_half(i); });
    static Array<double> others(count);
    halve<double> << <count / 64, 64 >> > (halves.device, others.device);
    CHECK_EACH(others, x == 6 * i);
    /* Halving lowers the exponent, or shifts the fraction and rounds it to even. */
    CHECK_EACH(halves, (i & 0x7fff) > 0x7c00    ? __hisnan(x)
                       : (i & 0x7fff) == 0x7c00 ? __half_as_ushort(x) == i
                       : i & 0x7800 ? __half_as_ushort(x) == i - 1024
                                    : __half_as_ushort(x) == (i & 0x8000) + (i & 2047) / 2 + (i % 4 == 3));
    CHECK(__half2float(0.1f) == 0.0999755859375f && __half2float(65519.f) == 65504);
    CHECK(min(1.f, 2.f) == 1 && max(1, 2u) == 2 && max(3, 4) == 4);
    int status = verdict();
    say_goodbye<<<1, 1>>>(); /* and nothing waits for it */
    return status;
}
