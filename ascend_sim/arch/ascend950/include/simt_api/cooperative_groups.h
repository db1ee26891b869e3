// Cooperative groups: a block of threads, or some lanes of a warp. The lanes of a group meet as their warp does.
#pragma once

#include "simt_api/asc_simt.h"

namespace cooperative_groups {

enum class group_type : unsigned { thread_block_type, tiled_group_type, coalesced_group_type };

class thread_group {
public:
    ASCEND_SIM_INLINE thread_group(group_type type, unsigned lanes = 0, unsigned rank = 0, unsigned count = 1) : type_(type), lanes_(lanes), rank_(rank), count_(count) {}

    ASCEND_SIM_INLINE group_type get_type() const { return type_; }
    ASCEND_SIM_INLINE unsigned long long size() const { return IsBlock() ? blockDim.x * blockDim.y * blockDim.z : __popc(lanes_); }
    ASCEND_SIM_INLINE unsigned long long num_threads() const { return size(); }
    ASCEND_SIM_INLINE unsigned long long thread_rank() const { return IsBlock() ? ascend_sim::simt::ThreadInBlock() : __popc(lanes_ & lanemask_lt()); }
    ASCEND_SIM_INLINE unsigned meta_group_rank() const { return rank_; }
    ASCEND_SIM_INLINE unsigned meta_group_size() const { return count_; }
    ASCEND_SIM_INLINE void sync() const { IsBlock() ? asc_syncthreads() : void(asc_activemask()); }

    // The running thread's, of those that the group falls into by rank.
    ASCEND_SIM_INLINE thread_group Tile(group_type type, unsigned threads) const
    {
        const unsigned tile = thread_rank() / threads, first = IsBlock() ? laneid() / threads * threads : tile * threads;
        unsigned lanes = 0;
        for (unsigned rank = first; rank < first + threads; ++rank) lanes |= IsBlock() ? 1u << rank : FromRank(rank) & -FromRank(rank);
        return {type, lanes, tile, unsigned(size() + threads - 1) / threads};
    }

    ASCEND_SIM_INLINE thread_group Part(bool holds) const
    {
        const unsigned holding = asc_ballot(holds);
        return {group_type::coalesced_group_type, lanes_ & (holds ? holding : ~holding), holds, 2};
    }

protected:
    ASCEND_SIM_INLINE bool IsBlock() const { return type_ == group_type::thread_block_type; }

    // Its lanes of this rank and above.
    ASCEND_SIM_INLINE unsigned FromRank(unsigned rank) const
    {
        unsigned rest = lanes_;
        for (; rank > 0; --rank) rest &= rest - 1;
        return rest;
    }

    group_type type_;
    unsigned lanes_, rank_, count_;
};

class thread_block : public thread_group {
public:
    ASCEND_SIM_INLINE thread_block() : thread_group(group_type::thread_block_type) {}

    ASCEND_SIM_INLINE static void sync() { asc_syncthreads(); }
    ASCEND_SIM_INLINE static unsigned thread_rank() { return ascend_sim::simt::ThreadInBlock(); }
    ASCEND_SIM_INLINE static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
    ASCEND_SIM_INLINE static unsigned num_threads() { return size(); }
    ASCEND_SIM_INLINE static dim3 group_index() { return blockIdx; }
    ASCEND_SIM_INLINE static dim3 thread_index() { return threadIdx; }
    ASCEND_SIM_INLINE static dim3 dim_threads() { return blockDim; }
    ASCEND_SIM_INLINE static dim3 group_dim() { return blockDim; }
};

// Its calls take ranks in the group, and not lanes.
class coalesced_group : public thread_group {
public:
    ASCEND_SIM_INLINE explicit coalesced_group(const thread_group& lanes) : thread_group(lanes) {}

    template <typename T>
    ASCEND_SIM_INLINE T shfl(T value, int rank) const { return asc_shfl(value, __ffs(FromRank(rank % size())) - 1); }
    template <typename T>
    ASCEND_SIM_INLINE T shfl_up(T value, unsigned delta) const { return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0)); }
    template <typename T>
    ASCEND_SIM_INLINE T shfl_down(T value, unsigned delta) const { return shfl(value, thread_rank() + (thread_rank() + delta < size() ? delta : 0)); }
    ASCEND_SIM_INLINE int any(int holds) const { return (asc_ballot(holds) & lanes_) != 0; }
    ASCEND_SIM_INLINE int all(int holds) const { return !any(!holds); }

    ASCEND_SIM_INLINE unsigned ballot(int holds) const
    {
        const unsigned holding = asc_ballot(holds);
        unsigned byRank = 0;
        for (unsigned rest = lanes_, rank = 0; rest != 0; rest &= rest - 1, ++rank) byRank |= unsigned((holding & rest & -rest) != 0) << rank;
        return byRank;
    }
};

template <unsigned threads, typename Parent = void>
class thread_block_tile : public coalesced_group {
    static_assert(threads <= warpSize && (threads & (threads - 1)) == 0, "a tile has 1, 2, 4, 8, 16 or 32 threads");

public:
    ASCEND_SIM_INLINE explicit thread_block_tile(const thread_group& parent) : coalesced_group(parent.Tile(group_type::tiled_group_type, threads)) {}
    template <typename Other>
    ASCEND_SIM_INLINE thread_block_tile(const thread_block_tile<threads, Other>& same) : coalesced_group(same) {}

    static constexpr unsigned long long size() { return threads; }
    static constexpr unsigned long long num_threads() { return threads; }
    template <typename T>
    ASCEND_SIM_INLINE T shfl_xor(T value, unsigned mask) const { return asc_shfl_xor(value, mask, threads); }
};

ASCEND_SIM_INLINE thread_block this_thread_block() { return {}; }
ASCEND_SIM_INLINE coalesced_group coalesced_threads() { return coalesced_group({group_type::coalesced_group_type, asc_activemask()}); }
template <unsigned threads, typename Parent>
ASCEND_SIM_INLINE thread_block_tile<threads, Parent> tiled_partition(const Parent& parent) { return thread_block_tile<threads, Parent>(static_cast<const thread_group&>(parent)); }
ASCEND_SIM_INLINE thread_group tiled_partition(const thread_group& parent, unsigned threads) { return parent.Tile(group_type::tiled_group_type, threads); }
ASCEND_SIM_INLINE coalesced_group tiled_partition(const coalesced_group& parent, unsigned threads) { return coalesced_group(parent.Tile(parent.get_type(), threads)); }
ASCEND_SIM_INLINE coalesced_group binary_partition(const coalesced_group& parent, bool holds) { return coalesced_group(parent.Part(holds)); }

}  // namespace cooperative_groups
