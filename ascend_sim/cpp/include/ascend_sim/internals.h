// What the vendor's headers keep for themselves, and real kernels use all the same.
#pragma once

#include "ascend_sim/calls.h"

// The checks of the vendor's CPU debugger. On the device they are empty, and their arguments are not compiled.
#define ASSERT(...)
#define DEBUG_CODE(...)
#define KERNEL_LOG(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)

#define PRELOAD(length) ::AscendC::ICachePreLoad(length)
#define ASCENDC_SHAPE(dims, ...) dims, (const uint32_t[]){__VA_ARGS__}

namespace AscendC {

class AscendCUtils {
public:
    static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
    static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    static constexpr int32_t GetC0Count(int32_t elementSize) { return DEFAULT_C0_SIZE / elementSize; }
    static constexpr int32_t GetDefaultBlockNum() { return DEFAULT_BLK_NUM; }
    ASCEND_SIM_INLINE static int64_t GetRsvdCnt() { return GetGatherMaskRemainCount(); }
    ASCEND_SIM_INLINE static void SetOverflow(uint64_t value) { SetCtrlSpr<48, 48>(value == 1); }

    template <typename T, bool isSetMask = true>
    ASCEND_SIM_INLINE static void SetMask(uint64_t high, uint64_t low)
    {
        if constexpr (isSetMask) SetVectorMask<int8_t>(high, low);
    }

    // A whole repeat sets both words, whatever the type.
    template <typename T, bool isSetMask = true>
    ASCEND_SIM_INLINE static void SetMask(int32_t lanes)
    {
        const bool isWhole = lanes != HALF_MASK_LEN && lanes * SizeOfBits<T>::value == 8 * ONE_REPEAT_BYTE_SIZE;
        SetMask<T, isSetMask>(isWhole ? FULL_MASK : LowBits(lanes - HALF_MASK_LEN), isWhole ? FULL_MASK : LowBits(lanes));
    }

    template <bool isSetMask = true>
    ASCEND_SIM_INLINE static void ResetMask() { SetMask<int8_t, isSetMask>(FULL_MASK, FULL_MASK); }
    template <typename T>
    ASCEND_SIM_INLINE static void SetMaskCount() { AscendC::SetMaskCount(); }
    template <typename T>
    ASCEND_SIM_INLINE static void SetMaskNorm() { AscendC::SetMaskNorm(); }

private:
    ASCEND_SIM_INLINE static uint64_t LowBits(int32_t count) { return count <= 0 ? 0 : count < 64 ? (uint64_t{1} << count) - 1 : FULL_MASK; }
};

union NotNumUnion { float f; uint32_t i; };
union HalfUnion { half f; uint16_t i; };

// It only keeps the compiler from moving calls past it, and here they never move.
ASCEND_SIM_INLINE void Barrier() {}

// The bits of a number, or the U that has them.
template <typename T, typename U = uint64_t>
ASCEND_SIM_INLINE U GetScalarBitcodeValue(T value)
{
    U bits{};
    __builtin_memcpy(static_cast<void*>(&bits), &value, std::min(sizeof(T), sizeof(U)));
    return bits;
}

// They tell the vendor's optional bounds check of a tensor's size. The simulator knows every allocation's.
template <typename T>
ASCEND_SIM_INLINE void OOMCheckAddrRange(T*, uint64_t) {}
template <typename T>
ASCEND_SIM_INLINE void OOMCheckTensorListRange(T*, int) {}

// In the vendor's headers too they are empty: the launch sets up the buffer for dumps.
ASCEND_SIM_INLINE void InitDump(bool, uint32_t) {}
ASCEND_SIM_INLINE void InitDump(bool, uint8_t*, uint32_t) {}

constexpr TEventID INVALID_TEVENTID = -1;

// The word that `ffts_cross_core_sync` takes.
constexpr uint16_t GetffstMsg(uint16_t mode, uint16_t flag) { return 1 | (mode & 3) << 4 | (flag & 15) << 8; }

// The fixpipe's settings, which only a cube core has.

template <typename T, bool setRelu = false>
ASCEND_SIM_INLINE void SetFixPipeConfigImpl(const LocalTensor<T>& words, bool isUnitFlag = false)
{
    SetFixPipeConfig<T, setRelu>(words, isUnitFlag);
}

// Calls on plain pointers.
#define ASCEND_SIM_ON_POINTERS(Name, Call, to, from)                                   \
    template <typename T, typename Params = DataCopyParams>                            \
    ASCEND_SIM_INLINE void Name(to T* dst, from T* src, const Params& params)          \
    {                                                                                  \
        Call(ascend_sim::At(dst), ascend_sim::At(src), params);                        \
    }
ASCEND_SIM_ON_POINTERS(DataCopyGM2UBImpl, DataCopy, __ubuf__, __gm__)
ASCEND_SIM_ON_POINTERS(DataCopyUB2GMImpl, DataCopy, __gm__, __ubuf__)
ASCEND_SIM_ON_POINTERS(DataCopyUB2UBImpl, DataCopy, __ubuf__, __ubuf__)
ASCEND_SIM_ON_POINTERS(DataCopyPadUB2GMImpl, DataCopyPad, __gm__, __ubuf__)
#undef ASCEND_SIM_ON_POINTERS

template <typename T>
ASCEND_SIM_INLINE void DataCopyPadGm2UBImpl(__ubuf__ T* dst, T* src, const DataCopyParams& params, const DataCopyPadParams& padding)
{
    DataCopyPad(ascend_sim::At(dst), ascend_sim::At(src), params, padding);
}

template <typename T>
ASCEND_SIM_INLINE void DataCopyPadGm2UBImpl(__ubuf__ T* dst, T* src, const DataCopyExtParams& params, const DataCopyPadExtParams<T>& padding)
{
    DataCopyPad(ascend_sim::At(dst), ascend_sim::At(src), params, padding);
}

template <typename T>
ASCEND_SIM_INLINE void DuplicateImpl(__ubuf__ T* dst, const T& value, int32_t count) { Duplicate(ascend_sim::At(dst), value, count); }

// They go by the mask as they find it.
#define ASCEND_SIM_BLOCK_REDUCE(Name, intrinsic)                                                                                           \
    template <typename T>                                                                                                                  \
    ASCEND_SIM_INLINE void Name(__ubuf__ T* dst, __ubuf__ T* src, int32_t repeats, int32_t dstStep, int32_t srcBlockStep, int32_t srcStep) \
    {                                                                                                                                      \
        intrinsic(dst, src, repeats, dstStep, srcBlockStep, srcStep);                                                                      \
    }
ASCEND_SIM_BLOCK_REDUCE(BlockReduceMaxIntrinsicsImpl, vcgmax)
ASCEND_SIM_BLOCK_REDUCE(BlockReduceMinIntrinsicsImpl, vcgmin)
ASCEND_SIM_BLOCK_REDUCE(BlockReduceSumIntrinsicsImpl, vcgadd)
#undef ASCEND_SIM_BLOCK_REDUCE

template <typename T>
ASCEND_SIM_INLINE void TransDataTo5HDImpl(uint64_t dst[16], uint64_t src[16], const TransDataTo5HDParams& params)
{
    TransDataTo5HD<T>(dst, src, params);
}

template <typename T>
ASCEND_SIM_INLINE void TransDataTo5HDImpl(__ubuf__ T* dst[16], __ubuf__ T* src[16], const TransDataTo5HDParams& params)
{
    uint64_t to[16], from[16];
    for (int row = 0; row < 16; ++row) to[row] = reinterpret_cast<uintptr_t>(dst[row]), from[row] = reinterpret_cast<uintptr_t>(src[row]);
    TransDataTo5HD<T>(to, from, params);
}

}  // namespace AscendC
