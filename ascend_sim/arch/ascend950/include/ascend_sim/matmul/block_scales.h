// The scales of an MX Matmul, from GM through L1 to their buffers. They move in pairs, each of which covers 64 along K.
#pragma once

#include "ascend_sim/matmul/events.h"
#include "ascend_sim/matmul/l1_copies.h"
#include "ascend_sim/matmul/policies.h"
#include "ascend_sim/matmul/walk.h"

namespace AscendC {

template <TPosition position, TPosition ofScales, CubeFormat cubeFormat, typename Element, bool transposes = false,
          TPosition source = TPosition::GM, CubeFormat formatOfScales = cubeFormat, bool transposesScales = transposes,
          TPosition sourceOfScales = source>
struct MatmulTypeWithScale : MatmulType<position, cubeFormat, Element, transposes, LayoutMode::NONE, false, source> {
    static constexpr TPosition scalePosition = ofScales, srcScalePos = sourceOfScales;
    static constexpr CubeFormat scaleFormat = formatOfScales;
    static constexpr bool isScaleTrans = transposesScales;
};

namespace Impl::Detail {

template <const auto& config, typename Whole, typename A, typename B, typename C, typename Bias>
struct MatmulWithScalePolicy : MatmulPolicy<config, Whole, A, B, C, Bias> {};

}  // namespace Impl::Detail

}  // namespace AscendC

namespace ascend_sim::mm {

template <class Kind, bool isA>
class BlockScales {
public:
    void Set(const GlobalTensor<fp8_e8m0_t>& start, bool transposes) { pairs = Viewed<half>(start), rowsAreK = isA == transposes; }

    // Before a product. `whole` is the original M or N, and `wholeK` this operand's original K.
    void Shape(const Axis& outerIn, const Axis& kIn, int whole, int wholeK)
    {
        if (pairs.address_ == nullptr) Refuse("this Matmul's scales have not been given", "call SetTensorScaleA and SetTensorScaleB");
        if (kIn.base % SCALED_DEPTH != 0) Refuse("Matmul's baseK is {}, and scales need a multiple of 64", "round it up", kIn.base);
        outer = outerIn, k = kIn, pitch = rowsAreK ? whole : Blocks(wholeK, SCALED_DEPTH), heldOuter = -1;
    }

    // One copy brings the scales of as many tiles along K as mxTypePara says. Returns the bytes of its two buffers.
    template <class Tiling>
    int Place(const Tiling& tiling, int addressIn)
    {
        const int tiles = Most(tiling.mxTypePara() >> (isA ? 0 : 8) & 127, 1);
        turns.Drain(), turns.count = 2, address = addressIn;
        step = Least(tiles * (!Kind::isMdl ? 1 : isA ? tiling.stepKa() : tiling.stepKb()), Most(k.blocks, Blocks(tiling.singleCoreK(), k.base)));
        return 2 * BufferPairs() * int(sizeof(half));
    }

    void Fetch(int outerBlock, int kBlock)
    {
        const int first = kBlock - kBlock % step;
        if (outerBlock == heldOuter && first == heldK) return;
        heldOuter = outerBlock, heldK = first, depth = uint16_t(Blocks(k.Extent(first, step), SCALED_DEPTH));
        tile = LocalTensor<half>(TPosition::A1, address + turns.Take() * BufferPairs() * sizeof(half), BufferPairs());
        const int64_t line = outerBlock * outer.base, pair = first * k.base / SCALED_DEPTH;
        const int lines = outer.Extent(outerBlock);
        if (rowsAreK) DataCopy(tile, pairs[pair * pitch + line], Nd2NzParams(1, depth, lines, 0, pitch, depth, 1, 0));
        else DataCopy(tile, pairs[line * pitch + pair], Dn2NzParams(1, depth, lines, 0, pitch, depth, 1, 0));
        Pass(HardEvent::MTE2_MTE1);
    }

    // `operand` is the block in L0A or L0B that they belong to.
    template <typename T>
    void Load(const LocalTensor<T>& operand, int kBlock) const
    {
        const auto count = uint8_t(Blocks(k.Extent(kBlock), SCALED_DEPTH)), bands = uint8_t(Blocks(outer.Extent(heldOuter), FRACTAL_ROWS));
        const auto first = uint16_t((kBlock - heldK) * k.base / SCALED_DEPTH);
        const uint64_t place = operand.GetPhyAddr() / 16;
        const auto* source = (const __cbuf__ void*)tile.GetPhyAddr();
        if constexpr (isA) load_cbuf_to_ca_mx(place, source, 0, first, bands, count, depth, count);
        else load_cbuf_to_cb_mx(place, source, 0, first, bands, count, depth, count);
    }

    void Drain() { turns.Drain(), heldOuter = -1; }

private:
    int BufferPairs() const { return Padded(outer.base) * step * k.base / SCALED_DEPTH; }

    GlobalTensor<half> pairs;
    LocalTensor<half> tile;
    Axis outer, k;
    Turns<HardEvent::MTE1_MTE2> turns;
    int pitch = 0, address = 0, step = 1, heldOuter = -1, heldK = 0;
    uint16_t depth = 0;
    bool rowsAreK = false;
};

}  // namespace ascend_sim::mm
