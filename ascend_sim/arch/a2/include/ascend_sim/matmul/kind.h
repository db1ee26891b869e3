// All that the compiler knows of one Matmul, and the refusal of what the chip or the simulator lacks.
#pragma once

#include "ascend_sim/matmul/chip.h"

namespace ascend_sim::mm {

template <typename T, typename = void>
constexpr bool IS_SPARSE = false;
template <typename T>
constexpr bool IS_SPARSE<T, std::void_t<decltype(T::indexPosition)>> = true;

constexpr MatmulApiStaticTiling ConstantsOf(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling ConstantsOf(const MatmulConfig&) { return {}; }

template <class TypeOfA, class TypeOfB, class TypeOfC, class TypeOfBias, const auto& given, class Functions,
          template <const auto&, typename...> class Policy>
struct Kind {
    using A = TypeOfA;
    using B = TypeOfB;
    using C = TypeOfC;
    using Bias = TypeOfBias;
    using Callbacks = Functions;
    using In = typename A::T;
    using Sum = typename GetMmDstType<In>::Type;
    using Out = typename C::T;

    static constexpr MatmulConfig config = ToMatmulConfig(given);
    static constexpr MatmulApiStaticTiling constants = ConstantsOf(given);

    static constexpr int Deep(int k) { return HAS_BLOCK_SCALES<A> ? Padded(k, SCALED_DEPTH) : k; }  // as the cube takes it

    using Modules = Policy<given, void, A, B, C, Bias>;
    static constexpr bool isUpper = FOLLOWS<Modules, Schedule::UPPER>, isLower = FOLLOWS<Modules, Schedule::LOWER>;
    static constexpr bool keepsRowsOfA = FOLLOWS<Modules, Schedule::ROWS_OF_A>;

    static constexpr bool isMdl = config.doMultiDataLoad || config.doSpecialMDL;  // one copy brings several blocks
    static constexpr bool isBatched = A::layout != LayoutMode::NONE;
    static constexpr bool loadsBatches = isBatched && config.batchMode != BatchMode::SINGLE_LARGE_THAN_L1;
    static constexpr bool isOuterProduct = config.scheduleType == ScheduleType::OUTER_PRODUCT;
    static constexpr int blocksAtOnce = isOuterProduct || config.doSpecialMDL ? 2 : 1;  // of C, in one Iterate
    static constexpr bool hasUnitFlag = config.enUnitFlag && !config.isEnableChannelSplit;  // the manual rules out both at once
    static constexpr bool hasOneType = std::is_same_v<In, typename B::T>;  // else B moves as In, which is as wide
    static constexpr bool isGemv = A::format == CubeFormat::VECTOR;
    static constexpr bool hasBlockScales = HAS_BLOCK_SCALES<A>;
    static constexpr bool isSparse = IS_SPARSE<B>;
    static constexpr bool isScaled = sizeof(Out) == 1 || (std::is_same_v<Sum, int32_t> && sizeof(Out) == 2);
    static constexpr bool mayScale = isScaled || IS_SMALL_FLOAT<In>;
    static constexpr bool sharesBoth = A::ibShare && B::ibShare, sharesOne = A::ibShare != B::ibShare;
    static constexpr bool isDualMaster = config.enableMixDualMaster;
    // The config says that A is one block, so it stays in L0A.
    static constexpr bool keepsAInL0 = config.singleCoreM && config.singleCoreK && config.singleCoreM <= config.basicM &&
                                       config.singleCoreK <= config.basicK && !isBatched && !config.isA2B2Shared;

private:
    static_assert(sizeof(ChipLimits<A, B, C, isSparse, isBatched, given>) != 0);
    static constexpr bool hasTemplate = isMdl || config.doNorm || config.doIBShareNorm || config.doBasicBlock || config.doSpecialBasicBlock;
    static_assert(hasTemplate, "MatmulConfig names no template: set doNorm or doMultiDataLoad, or begin with CFG_NORM or CFG_MDL");
    static constexpr bool hasPolicy = HAS_KNOWN_MODULES<Modules>;
    static_assert(hasPolicy, "Matmul has a MatmulPolicy of the kernel's own, which ascend-sim lacks: it replaces private modules of the vendor's");
    static_assert(!keepsRowsOfA || isMdl, "Matmul's NBuffer33MatmulPolicy needs the MDL template");
    static_assert(!isSparse || (isMdl && std::is_same_v<In, int8_t>), "Matmul's sparse B needs int8_t and the MDL template");
    static_assert(!isBatched || !isMdl, "Matmul's batch layouts need the Norm template");
    static_assert(!isBatched || A::layout == B::layout, "Matmul's A and B need the same LayoutMode");
    static_assert(!config.isPartialOutput || isMdl, "MatmulConfig's isPartialOutput needs the MDL template");
    static_assert(!config.isEnableChannelSplit || (C::format == CubeFormat::NZ && std::is_same_v<Out, float>),
                  "MatmulConfig's isEnableChannelSplit needs a C of float in NZ");
    static_assert(!config.enableStaticPadZeros, "MatmulConfig has enableStaticPadZeros, which ascend-sim lacks");
    static_assert(!config.enableDoubleCache, "MatmulConfig has enableDoubleCache, which ascend-sim lacks");
    static_assert(config.bmmOutMode == SINGLE_BATCH, "MatmulConfig has a bmmOutMode other than SINGLE_BATCH, which ascend-sim lacks");
};

// Each field is the constant, if the Matmul has one, and else a copy of the TCubeTiling's.
template <class Kind>
class Tiling {
public:
#define ASCEND_SIM_READER(field) int field() const { return Kind::constants.field != -1 ? Kind::constants.field : given.field; }
    ASCEND_SIM_TILING_FIELDS(ASCEND_SIM_READER)
    ASCEND_SIM_BATCH_FIELDS(ASCEND_SIM_READER)
    ASCEND_SIM_READER(mxTypePara)
#undef ASCEND_SIM_READER

    void Copy(const TCubeTiling* source)
    {
        if (source == nullptr) return;
#define ASCEND_SIM_COPY(field) if constexpr (Kind::constants.field == -1) given.field = source->field;
        ASCEND_SIM_TILING_FIELDS(ASCEND_SIM_COPY)
        if constexpr (Kind::isBatched) { ASCEND_SIM_BATCH_FIELDS(ASCEND_SIM_COPY) }
        if constexpr (Kind::hasBlockScales) { ASCEND_SIM_COPY(mxTypePara) }
#undef ASCEND_SIM_COPY
    }

    bool GoesAlongNFirst() const
    {
        if constexpr (Kind::keepsRowsOfA) return true;
        return Kind::config.iterateOrder == IterateOrder::UNDEF ? iterateOrder() != 0 : Kind::config.iterateOrder == IterateOrder::ORDER_N;
    }

    // L0A and L0B take turns together, so they have two halves only if neither is told to have one.
    bool HalvesL0() const { return (dbL0A() != 1 && dbL0B() != 1) || Kind::config.isA2B2Shared; }
    int BuffersInL0C() const { return !Kind::hasUnitFlag && dbL0C() == 2 ? 2 : 1; }

    friend void PutForSimulator(const Tiling& tiling)
    {
#define ASCEND_SIM_PAIR(field) PutObject("Array", #field, tiling.field());
        wire::Open("Array");
        ASCEND_SIM_TILING_FIELDS(ASCEND_SIM_PAIR)
        wire::Close();
#undef ASCEND_SIM_PAIR
    }

private:
    TCubeTiling given;
};

}  // namespace ascend_sim::mm
