// The loads of one base block from L1 into L0A and L0B. Each is one rectangle of fractals.
#pragma once

#include "ascend_sim/matmul/l0_turns.h"

namespace ascend_sim::mm {

template <typename T>
class L0Buffers : public L0Turns<T> {
public:
    void LoadA(const Block<T>& block, int m, int k) { l0State.halfOfA ^= l0State.toggle, Load(this->Left(), block, m, k); }
    void LoadB(const Block<T>& block, int n, int k) { l0State.halfOfB ^= l0State.toggle, Load(this->Right(), block, n, k); }

    void LoadVector(const Block<T>& block, int k)
    {
        l0State.halfOfA ^= l0State.toggle;
        LoadData(this->Left(), block.tile[block.column], LoadData2DParamsV2(0, 0, 1, uint16_t(Blocks(k, C0 * FRACTAL_ROWS)), 1, 1, false, 0));
    }

private:
    static constexpr int C0 = C0_OF<T>, SQUARE = Most(C0, FRACTAL_ROWS);

    // Both operands lie in strips along K. `outer` is their size along M or N.
    static void Load(const LocalTensor<T>& to, const Block<T>& block, int outer, int k)
    {
        const int lines = Blocks(outer, FRACTAL_ROWS);
        LoadData2DParamsV2 params(0, 0, uint16_t(lines), uint16_t(Blocks(k, C0)), block.height / FRACTAL_ROWS, uint16_t(lines), block.rowsAreK, 0);
        if (!block.rowsAreK) return LoadData(to, block.Corner(), params);
        // Whole squares are turned. If those overrun a strip, the strips go one by one, and each replaces what the last spilled.
        const int depth = Padded(outer, SQUARE) == Padded(outer) ? Padded(k, SQUARE) : SQUARE;
        params.mStep = uint16_t(depth / FRACTAL_ROWS), params.kStep = uint16_t(Padded(outer, SQUARE) / C0);
        for (int row = 0; row < k; row += depth) LoadData(to[row * Padded(outer)], block.Corner()[row * C0], params);
    }
};

}  // namespace ascend_sim::mm
