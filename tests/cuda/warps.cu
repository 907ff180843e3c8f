/* Warps, and barriers that not every thread reaches. */
#include "check.cuh"

#include <cooperative_groups.h>

const int BLOCK = 96, GRID = 4, N = BLOCK * GRID;

template <class T> static __device__ T warp_sum(T value)
{
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    return value;
}

__global__ void block_sums(const int *values, double *sums)
{
    __shared__ double partial[32];
    double sum = warp_sum((double)values[thread()]);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) {
        sum = warp_sum(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
        if (threadIdx.x == 0)
            sums[blockIdx.x] = sum;
    }
}

__global__ void sums_in_lock_step(const int *values, double *sums)
{
    __shared__ volatile int tile[BLOCK];
    unsigned own = threadIdx.x;
    tile[own] = values[thread()];
    __syncthreads();
    if (own >= 32)
        return;
    tile[own] += tile[own + 32] + tile[own + 64];
    for (int distance = 16; distance > 0; distance /= 2)
        tile[own] += tile[own + distance];
    if (own == 0)
        sums[blockIdx.x] = tile[0];
}

/* Warps take different numbers of rows, and lanes different numbers of columns. */
__global__ void row_sums(int rows, int *sums)
{
    for (int row = thread() / 32; row < rows; row += N / 32) {
        int sum = 0;
        for (int column = threadIdx.x % 32; column < 3 * row; column += 32)
            sum += column;
        sum = warp_sum(sum);
        if (threadIdx.x % 32 == 0)
            sums[row] = sum;
    }
}

__global__ void leave_early(int *values, int count)
{
    __shared__ int tile[BLOCK];
    if (thread() < count) {
        for (int round = 0; round < 3; round++) {
            tile[threadIdx.x] = values[thread()];
            __syncthreads();
            values[thread()] = tile[threadIdx.x ^ 1] + 1;
            __syncthreads();
        }
    } else {
        tile[threadIdx.x] = -5;
    }
}

struct Talk {
    unsigned ballot, active, matching;
    int up, across, chosen, in_tile, votes, count, total;
};

__global__ void talk(Talk *talks)
{
    namespace groups = cooperative_groups;
    int i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    Talk &own = talks[i];
    own.ballot = __ballot_sync(~0u, i % 3 == 0);
    if (i % 2)
        own.active = __activemask();
    own.up = __shfl_up_sync(~0u, i, 3, 8);
    own.across = __shfl_xor_sync(~0u, i, 5);
    own.chosen = __shfl_sync(~0u, i, -1, 16);
    own.in_tile = groups::tiled_partition<4>(groups::this_thread_block()).shfl(i, 2);
    own.votes = __any_sync(~0u, i == 40) + 2 * __all_sync(~0u, i != 70);
    own.count = __syncthreads_count(i % 4 == 0);
    own.matching = __match_any_sync(~0u, i / 8);
    own.total = __reduce_add_sync(~0u, i);
}

static unsigned thirds_from(int first)
{
    unsigned bits = 0;
    for (int lane = 0; lane < 32; lane++)
        bits |= (unsigned)((first + lane) % 3 == 0) << lane;
    return bits;
}

int main()
{
    Array<int> values(N, counting), rows(30);
    for (auto kernel : {block_sums, sums_in_lock_step}) {
        Array<double> sums(GRID);
        kernel<<<GRID, BLOCK>>>(values.device, sums.device);
        CHECK_EACH(sums, x == BLOCK * BLOCK * i + BLOCK * (BLOCK - 1) / 2);
    }
    row_sums<<<GRID, BLOCK>>>(30, rows.device);
    CHECK_EACH(rows, x == 3 * i * (3 * i - 1) / 2);
    leave_early<<<GRID, BLOCK>>>(values.device, N - 49);
    CHECK_EACH(values, x == (i < N - 50 ? (i ^ 1) + 3 : i == N - 50 ? -4 : i));

    Array<Talk> talks(N);
    talk<<<GRID, dim3(BLOCK / 6, 6)>>>(talks.device);
    CHECK_EACH(talks, x.ballot == thirds_from(i & ~31) && x.active == (i % 2 ? 0xaaaaaaaa : 0));
    CHECK_EACH(talks, x.up == (i % 8 < 3 ? i : i - 3) && x.across == (i ^ 5) && x.chosen == (i | 15));
    CHECK_EACH(talks, x.in_tile == (i & ~3) + 2 && x.votes == (i / 32 == 1) + 2 * (i / 32 != 2));
    CHECK_EACH(talks, x.count == BLOCK / 4 && x.matching == 0xffu << (i & 24));
    CHECK_EACH(talks, x.total == 32 * (i & ~31) + 496);
    return verdict();
}
