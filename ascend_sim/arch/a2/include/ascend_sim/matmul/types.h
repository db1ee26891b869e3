// The template arguments of a Matmul, and the small helpers that kernels take from its header.
#pragma once

#include "ascend_sim/matmul/config.h"

namespace AscendC {

template <typename T>
constexpr T Ceil(T number, T divisor) { return (number + divisor - 1) / divisor; }
template <typename T>
constexpr T CeilAlign(T number, T unit) { return Ceil(number, unit) * unit; }
constexpr uint16_t CeilDiv(uint16_t number, uint16_t divisor) { return Ceil<int>(number, divisor); }
constexpr uint16_t CeilAlign(uint16_t number, uint16_t unit) { return CeilDiv(number, unit) * unit; }
template <typename T>
constexpr T Align(T number, T unit) { return unit ? CeilAlign(number, unit) : 0; }
template <typename T>
constexpr T AlignDown(T number, T unit) { return unit ? number / unit * unit : 0; }

constexpr bool PhyPosIsGM(TPosition position) { return GetPhyType(position) == Hardware::GM; }
constexpr bool PhyPosIsL1(TPosition position) { return GetPhyType(position) == Hardware::L1; }
constexpr bool PhyPosIsUB(TPosition position) { return GetPhyType(position) == Hardware::UB; }
constexpr bool PhyPosIsL0C(TPosition position) { return GetPhyType(position) == Hardware::L0C; }

template <typename T, typename U>
constexpr bool IsSameTypeV = std::is_same_v<T, U>;

// The type that L0C sums products of T in.
template <typename T>
struct GetMmDstType { using Type = std::conditional_t<SizeOfBits<T>::value <= 8 && ascend_sim::OWN_BITS<T> == 0, int32_t, float>; };

template <TPosition position, CubeFormat cubeFormat, typename Element, bool transposes = false,
          LayoutMode layoutMode = LayoutMode::NONE, bool isShared = false, TPosition source = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = position, srcPos = source;
    static constexpr CubeFormat format = cubeFormat;
    static constexpr LayoutMode layout = layoutMode;
    static constexpr bool isTrans = transposes, ibShare = isShared;
};

template <TPosition position, TPosition ofIndex, CubeFormat cubeFormat, typename Element, bool transposes = false,
          LayoutMode layoutMode = LayoutMode::NONE, bool isShared = false>
struct SparseMatmulType : MatmulType<position, cubeFormat, Element, transposes, layoutMode, isShared> {
    static constexpr TPosition indexPosition = ofIndex;
};

// What the callback for C gets in place of a fixpipe.
struct DataCopyOutParams {
    uint8_t quantMode = 0;
    uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
    uint32_t dstStride = 0;
    uint16_t oriNSize = 0;
    bool enUnitFlag = false;
    uint64_t quantScalar = 0;
    int curM = 0, curN = 0;
    uint64_t cbufWorkspaceAddr = 0;
};

// The user's own functions for the copies of C, A and B.
template <void (*copyOut)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t) = nullptr,
          void (*copyA)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr,
          void (*copyB)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr>
struct MatmulCallBackFunc {
    static constexpr auto DataCopyOutPtr = copyOut;
    static constexpr auto CopyA1Ptr = copyA;
    static constexpr auto CopyB1Ptr = copyB;
};

namespace Impl {

constexpr int32_t L1_SIZE = 512 * 1024, QUEUE_DEPTH = 1;

}  // namespace Impl

}  // namespace AscendC

namespace matmul = AscendC;

namespace ascend_sim::mm {

using namespace AscendC;

constexpr bool ON_CUBE = g_coreType == AIC;
constexpr int FRACTAL_ROWS = 16;

constexpr int Blocks(int size, int unit) { return (size + unit - 1) / unit; }
constexpr int Padded(int size, int unit = FRACTAL_ROWS) { return int(unsigned(size + unit - 1) / unsigned(unit)) * unit; }
constexpr int Least(int one, int other) { return one < other ? one : other; }
constexpr int Most(int one, int other) { return one < other ? other : one; }

template <typename T>
constexpr bool IS_SMALL_FLOAT = OWN_BITS<T> == 8;

template <typename Side, typename = void>
constexpr bool HAS_BLOCK_SCALES = false;
template <typename Side>
constexpr bool HAS_BLOCK_SCALES<Side, std::void_t<decltype(Side::scalePosition)>> = true;
constexpr int SCALED_DEPTH = 64;  // an mmad with such scales takes K in multiples of this

// Only a chip with MX defines it.
template <class Kind, bool isA>
class BlockScales;

struct Nothing {};

// The elements in 32 bytes, which is the width of a fractal.
template <typename T>
constexpr int C0_OF = 256 / SizeOfBits<T>::value;

template <typename T>
constexpr int BytesIn(int count) { return count / (C0_OF<T> == 64 ? 2 : 1) * int(sizeof(T)); }

}  // namespace ascend_sim::mm
