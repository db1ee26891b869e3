// The host's tilings of Matmul. They collect what the user sets, and cpp/matmul_tiling chooses the rest.
#pragma once

#include <array>
#include <iostream>  // programs count on getting it here

#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

enum class TPosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, MAX };
enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType { NORMAL, HF32, MXMODE };
enum class DequantType { SCALAR, TENSOR };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

enum class DataType {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE,
    DT_BOOL, DT_BF16 = 27, DT_UNDEFINED, DT_INT4, DT_BFLOAT16 = 33, DT_HIFLOAT8, DT_FLOAT8_E4M3FN, DT_FLOAT8_E5M2,
    DT_FLOAT4_E2M1, DT_FLOAT8_E8M0, DT_FLOAT4_E1M2, DT_MAX,
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct MatmulConfigParams {
    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;

    MatmulConfigParams(int32_t configType = 1, bool cachesUb = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool convertsInUb = false)
        : mmConfigType(configType), enableL1CacheUB(cachesUb), scheduleType(schedule), traverse(order), enVecND2NZ(convertsInUb)
    {}
};

class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() : MatmulApiTilingBase(platform_ascendc::PlatformAscendC()) {}

    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&)
    {
        using Memory = platform_ascendc::CoreMemType;
        buffers = {SizeOf(Memory::L1), SizeOf(Memory::L0_C), SizeOf(Memory::UB), SizeOf(Memory::BT), SizeOf(Memory::L0_A), SizeOf(Memory::L0_B)};
    }

    explicit MatmulApiTilingBase(const PlatformInfo& info)
        : buffers{int(info.l1Size), int(info.l0CSize), int(info.ubSize), SizeOf(platform_ascendc::CoreMemType::BT), int(info.l0ASize), int(info.l0BSize)}
    {}

    virtual ~MatmulApiTilingBase() = default;

    int32_t SetAType(TPosition at, CubeFormat format, DataType type, bool isTrans = false) { return a = {int(at), int(format), int(type), isTrans}, 0; }
    int32_t SetBType(TPosition at, CubeFormat format, DataType type, bool isTrans = false) { return b = {int(at), int(format), int(type), isTrans}, 0; }
    int32_t SetCType(TPosition at, CubeFormat format, DataType type) { return c = {int(at), int(format), int(type), 0}, 0; }
    int32_t EnableBias(bool isOn = false) { return hasBias = isOn, 0; }
    int32_t SetBias(bool isOn = false) { return EnableBias(isOn); }
    int32_t SetSparse(bool isOn = false) { return isSparse = isOn, 0; }
    int32_t SetTraverse(MatrixTraverse order) { return traverse = order, 0; }

    // Our tiling has room for the widest bias and for a scale in each column, so it does not depend on these two.
    int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
    int32_t SetDequantType(DequantType) { return 0; }
    // Nor does the room for the scales of MX depend on how they lie.
    int32_t SetScaleAType(TPosition, CubeFormat, bool = false) { return 0; }
    int32_t SetScaleBType(TPosition, CubeFormat, bool = false) { return 0; }
    int32_t SetMadType(MatrixMadType type) { return isMx = type == MatrixMadType::MXMODE, 0; }
    // The manual says that this has no effect.
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }

    int32_t SetShape(int32_t m, int32_t n, int32_t k)
    {
        if (original == Numbers<4>{-1, -1, -1, -1}) SetOrgShape(m, n, k);
        return shape = {m, n, k}, 0;
    }

    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) { return original = {m, n, ka, kb}, 0; }

    int32_t SetALayout(int32_t batches, int32_t s, int32_t n, int32_t g, int32_t d) { return SetLayout(0, {batches, s, n, g, d}); }
    int32_t SetBLayout(int32_t batches, int32_t s, int32_t n, int32_t g, int32_t d) { return SetLayout(1, {batches, s, n, g, d}); }
    int32_t SetCLayout(int32_t batches, int32_t s, int32_t n, int32_t g, int32_t d) { return SetLayout(2, {batches, s, n, g, d}); }
    int32_t SetBatchNum(int32_t count) { return batch = count, 0; }

    int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k)
    {
        return SetALayout(batchA, m, 1, 1, k), SetBLayout(batchB, n, 1, 1, k), SetCLayout(std::max(batchA, batchB), m, 1, 1, n);
    }

    // As on the chip, the sizes before a refused one are kept.
    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1)
    {
        const DataType type = DataType(a[2]);
        const bool isByte = type == DataType::DT_INT8 || (type >= DataType::DT_HIFLOAT8 && type <= DataType::DT_FLOAT8_E5M2);
        const bool isHalfByte = type == DataType::DT_INT4 || type == DataType::DT_FLOAT4_E2M1 || type == DataType::DT_FLOAT4_E1M2;
        const int c0 = type == DataType::DT_FLOAT ? 8 : isByte ? 32 : isHalfByte ? 64 : 16;
        const Numbers<3> sizes{m, n, k}, units{16, 16, c0};
        for (size_t axis = 0; axis < sizes.size(); ++axis) {
            if (sizes[axis] == -1) continue;
            if (sizes[axis] < 1 || sizes[axis] % units[axis] != 0) return Refuse("SetFixSplit", "{} is not a positive multiple of {}", sizes[axis], units[axis]);
            base[axis] = sizes[axis];
        }
        return 0;
    }

    int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1, int32_t btSize = -1)
    {
        const Numbers<4> sizes{l1Size, l0CSize, ubSize, btSize};
        for (size_t which = 0; which < sizes.size(); ++which) {
            if (sizes[which] < -1 || sizes[which] > buffers[which]) return Refuse("SetBufferSpace", "{} bytes are not among the {} of that buffer", sizes[which], buffers[which]);
        }
        for (size_t which = 0; which < sizes.size(); ++which) buffers[which] = sizes[which] == -1 ? buffers[which] : sizes[which];
        return 0;
    }

    int32_t SetSplitRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1, int32_t minK = -1)
    {
        return baseRange = {maxM, maxN, maxK, minM, minN, minK}, 0;
    }

    // Our tilings suit both the Norm and the MDL template. The two switches are for chips whose Matmul works in UB.
    void SetMatmulConfigParams(const MatmulConfigParams& params) { schedule = params.scheduleType, traverse = params.traverse; }
    void SetMatmulConfigParams(int32_t = 1, bool = false, ScheduleType type = ScheduleType::INNER_PRODUCT, MatrixTraverse order = MatrixTraverse::NOSET, bool = false)
    {
        schedule = type, traverse = order;
    }

    // These are what SetFixSplit has fixed, or -1.
    int32_t GetBaseM() const { return base[0]; }
    int32_t GetBaseN() const { return base[1]; }
    int32_t GetBaseK() const { return base[2]; }
    bool EnableL1BankConflictOptimise() const { return false; }  // only later chips have it

    ASCEND_SIM_INLINE int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling)
    {
        const Numbers<8> modes{cores, batch, hasBias, splitsK, isSparse, isMx, int(traverse), int(schedule)};
        const ascend_sim::HostTurn turn;
#define ASCEND_SIM_SETTING(name) ascend_sim::Named{#name, ascend_sim::Array{name.data(), name.size()}}
        const ascend_sim::Value* got = ascend_sim::Ask(
            "matmul_tiling", ASCEND_SIM_SETTING(a), ASCEND_SIM_SETTING(b), ASCEND_SIM_SETTING(c), ASCEND_SIM_SETTING(original),
            ASCEND_SIM_SETTING(shape), ASCEND_SIM_SETTING(single), ASCEND_SIM_SETTING(align), ASCEND_SIM_SETTING(base),
            ASCEND_SIM_SETTING(singleRange), ASCEND_SIM_SETTING(baseRange), ASCEND_SIM_SETTING(buffers), ASCEND_SIM_SETTING(layouts),
            ASCEND_SIM_SETTING(modes));
#undef ASCEND_SIM_SETTING
        if (got->As<int>() != 0) return -1;
        int32_t fields[sizeof tiling / sizeof(int32_t)];
        for (int32_t& field : fields) field = (++got)->As<int32_t>();
        return tiling = last = __builtin_bit_cast(AscendC::tiling::TCubeTiling, fields), 0;
    }

    ASCEND_SIM_INLINE int64_t GetTiling(optiling::TCubeTiling& tiling)
    {
        if (GetTiling(last) != 0) return -1;
        return tiling.Assign(&last), 0;
    }

protected:
    template <size_t count>
    using Numbers = std::array<int32_t, count>;

    static int32_t Parts(int32_t whole, int32_t part) { return part > 0 ? (whole + part - 1) / part : 0; }

    Numbers<3> shape{-1, -1, -1}, single{-1, -1, -1}, align{1, 1, 1};
    Numbers<6> singleRange{-1, -1, -1, -1, -1, -1};
    int32_t cores = 1;
    bool splitsK = false;
    AscendC::tiling::TCubeTiling last{};

private:
    static int32_t SizeOf(platform_ascendc::CoreMemType memory) { return ascend_sim::Result<int32_t>("memory_size", int(memory)); }

    static ASCEND_SIM_INLINE int32_t Refuse(const char* call, const char* reason, int32_t given, int32_t limit)
    {
        return ascend_sim::Ask("matmul_setting_refused", call, reason, given, limit), -1;
    }

    int32_t SetLayout(size_t which, const Numbers<5>& axes) { return std::copy(axes.begin(), axes.end(), &layouts[which * axes.size()]), 0; }

    Numbers<4> a{}, b{}, c{}, original{-1, -1, -1, -1};
    Numbers<3> base{-1, -1, -1};
    Numbers<6> baseRange{-1, -1, -1, -1, -1, -1}, buffers;
    Numbers<15> layouts{};
    int32_t batch = 0;
    bool hasBias = false, isSparse = false, isMx = false;
    MatrixTraverse traverse = MatrixTraverse::NOSET;
    ScheduleType schedule = ScheduleType::INNER_PRODUCT;
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t count) { return cores = count, 0; }
    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return SetPositive(single, {m, n, k}); }
    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return SetPositive(align, {m, n, k}); }
    void EnableMultiCoreSplitK(bool isOn) { splitsK = isOn; }
    void SetSplitK(bool isOn) { splitsK = isOn; }

    int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1, int32_t minK = -1)
    {
        return singleRange = {maxM, maxN, maxK, minM, minN, minK}, 0;
    }

    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const { return m = last.singleCoreM, n = last.singleCoreN, k = last.singleCoreK, 0; }

    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) const
    {
        dim = last.usedCoreNum, mDim = Parts(shape[0] > 0 ? shape[0] : last.M, last.singleCoreM);
        return nDim = Parts(shape[1] > 0 ? shape[1] : last.N, last.singleCoreN), 0;
    }

private:
    static int32_t SetPositive(Numbers<3>& sizes, const Numbers<3>& given)
    {
        for (size_t axis = 0; axis < sizes.size(); ++axis) sizes[axis] = given[axis] > 0 ? given[axis] : sizes[axis];
        return 0;
    }
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim, int32_t& batchCoreM, int32_t& batchCoreN) const
    {
        dim = last.usedCoreNum, mDim = Parts(last.M, last.singleCoreM), nDim = Parts(last.N, last.singleCoreN);
        return batchCoreM = batchCoreN = 1, 0;
    }
};

}  // namespace matmul_tiling

// Each raises the sizes to what this tiling takes.
inline int32_t MatmulGetTmpBufSizeV2(const AscendC::tiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes)
{
    sizes.l1Size = std::max(sizes.l1Size, tiling.shareL1Size), sizes.l0cSize = std::max(sizes.l0cSize, tiling.shareL0CSize);
    return sizes.ubSize = std::max({sizes.ubSize, tiling.shareUbSize, 2 * tiling.transLength}), 0;
}

inline int32_t MatmulGetTmpBufSize(optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes)
{
    AscendC::tiling::TCubeTiling plain;
    return tiling.SaveToBuffer(&plain, sizeof plain), MatmulGetTmpBufSizeV2(plain, sizes);
}

inline constexpr auto &MultiCoreMatmulGetTmpBufSize = MatmulGetTmpBufSize, &BatchMatmulGetTmpBufSize = MatmulGetTmpBufSize;
inline constexpr auto &MultiCoreMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSizeV2, &BatchMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSizeV2;
