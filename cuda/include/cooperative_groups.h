/* Cooperative groups within one block. */
#pragma once

#include "cuda_runtime.h"

#define YOKECL_MEMBER __device__ YOKECL_INLINE

/* clang-format off */
namespace cooperative_groups {

/* A block, or a run of lanes in one of its warps. */
class thread_group {
  public:
    YOKECL_MEMBER thread_group(unsigned rank, unsigned count) : rank_(rank), count_(count) {}
    YOKECL_MEMBER unsigned thread_rank() const { return rank_; }
    YOKECL_MEMBER unsigned size() const { return count_; }
    YOKECL_MEMBER unsigned num_threads() const { return count_; }
    YOKECL_MEMBER void sync() const { __syncthreads(); }

  private:
    unsigned rank_, count_;
};

struct thread_block : thread_group {
    YOKECL_MEMBER thread_block()
        : thread_group(__yokecl_thread(), blockDim.x * blockDim.y * blockDim.z) {}
    YOKECL_MEMBER dim3 group_index() const { return blockIdx; }
    YOKECL_MEMBER dim3 thread_index() const { return threadIdx; }
    YOKECL_MEMBER dim3 group_dim() const { return blockDim; }
    YOKECL_MEMBER dim3 dim_threads() const { return blockDim; }
};

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public thread_group {
    static_assert(Size <= 32, "YokeCL does not support tiles that are larger than a warp");
    thread_group parent_;
    YOKECL_MEMBER unsigned first() const { return __yokecl_lane() & -Size; }
    YOKECL_MEMBER unsigned mask() const { return ~0u >> (32 - Size) << first(); }

  public:
    YOKECL_MEMBER explicit thread_block_tile(const thread_group &parent)
        : thread_group(parent.thread_rank() % Size, Size), parent_(parent) {}
    static constexpr unsigned size() { return Size; }
    static constexpr unsigned num_threads() { return Size; }
    YOKECL_MEMBER unsigned meta_group_rank() const { return parent_.thread_rank() / Size; }
    YOKECL_MEMBER unsigned meta_group_size() const { return (parent_.size() + Size - 1) / Size; }
    template <class T> YOKECL_MEMBER T shfl(T x, int n) const { return __shfl(x, n, Size); }
    template <class T> YOKECL_MEMBER T shfl_up(T x, int n) const { return __shfl_up(x, n, Size); }
    template <class T> YOKECL_MEMBER T shfl_down(T x, int n) const { return __shfl_down(x, n, Size); }
    template <class T> YOKECL_MEMBER T shfl_xor(T x, int n) const { return __shfl_xor(x, n, Size); }
    YOKECL_MEMBER int any(int vote) const { return __any_sync(mask(), vote); }
    YOKECL_MEMBER int all(int vote) const { return __all_sync(mask(), vote); }
    YOKECL_MEMBER unsigned ballot(int vote) const { return __ballot_sync(mask(), vote) >> first(); }
};

template <unsigned Size, class Parent> struct thread_block_tile : thread_block_tile<Size> {
    YOKECL_MEMBER thread_block_tile(const thread_block_tile<Size> &tile)
        : thread_block_tile<Size>(tile) {}
};

struct grid_group {
    YOKECL_MEMBER unsigned long long num_blocks() const
    { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    YOKECL_MEMBER unsigned long long block_rank() const
    { return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z); }
    YOKECL_MEMBER unsigned long long size() const { return num_blocks() * thread_block().size(); }
    YOKECL_MEMBER unsigned long long num_threads() const { return size(); }
    YOKECL_MEMBER unsigned long long thread_rank() const
    { return block_rank() * thread_block().size() + __yokecl_thread(); }
    __device__ void sync() const YOKECL_UNSUPPORTED("cooperative launches");
};

YOKECL_DEVICE thread_block this_thread_block() { return thread_block(); }
YOKECL_DEVICE grid_group this_grid() { return grid_group(); }
__device__ thread_group coalesced_threads() YOKECL_UNSUPPORTED("coalesced groups");
template <class Group> YOKECL_DEVICE void sync(const Group &group) { group.sync(); }
template <unsigned Size> YOKECL_DEVICE thread_block_tile<Size> tiled_partition(const thread_group &parent)
{ return thread_block_tile<Size>(parent); }
YOKECL_DEVICE thread_group tiled_partition(const thread_group &parent, unsigned size)
{ return thread_group(parent.thread_rank() % size, size); }

} // namespace cooperative_groups
/* clang-format on */
