// The loads of one base block from L1 into L0A and L0B.
#pragma once

#include "ascend_sim/matmul/l0_turns.h"

namespace ascend_sim::mm {

template <typename T>
class L0Buffers : public L0Turns<T> {
public:
    using L0Turns<T>::Left;
    using L0Turns<T>::Right;

    bool Enter(bool hasHalves)
    {
        mapped[0] = mapped[1] = 0;  // the kernel may have set the feature maps meanwhile
        return L0Turns<T>::Enter(hasHalves);
    }

    void LoadA(const Block<T>& block, int m, int k)
    {
        l0State.halfOfA ^= l0State.toggle;
        if (!block.rowsAreK) return LoadAsImage(Left(), block, Padded(m), Padded(k, C0), false);
        if constexpr (C0 <= FRACTAL_ROWS) {
            LoadAsImage(Left(), block, Padded(k), Padded(m), false);
        } else {
            // A square of the source becomes two fractals, which lie a band of L0A apart.
            const int squares = Blocks(k, C0);
            const LoadData2dTransposeParams params(0, uint8_t(squares), 1, 0, uint16_t(squares - 1));
            for (int row = 0; row < m; row += C0) LoadDataWithTranspose(Left()[row * squares * C0], block.Corner()[row * block.height], params);
        }
    }

    void LoadVector(const Block<T>& block, int k)
    {
        l0State.halfOfA ^= l0State.toggle;
        LoadData(Left(), block.tile[block.column], LoadData2DParams(0, uint8_t(Blocks(k, FRACTAL)), 1, 0, 0, false, 0));
    }

    void LoadB(const Block<T>& block, int n, int k)
    {
        l0State.halfOfB ^= l0State.toggle;
        if (!block.rowsAreK) return LoadFractals(block, Blocks(n, FRACTAL_ROWS), Blocks(k, C0));
        if constexpr (C0 <= FRACTAL_ROWS) {
            LoadAsImage(Right(), block, Padded(k), Padded(n), true);
        } else {
            const LoadData2dTransposeParams params(0, uint8_t(Blocks(n, C0)), uint16_t(block.height / C0), C0 / FRACTAL_ROWS - 1, 0);
            for (int row = 0; row < k; row += C0) LoadDataWithTranspose(Right()[row * Padded(n)], block.Corner()[row * C0], params);
        }
    }

    // `index` has a byte for every four weights of the tile, in the same order.
    void LoadSparseB(const Block<T>& block, const LocalTensor<uint8_t>& index, int n, int k)
    {
        l0State.halfOfB ^= l0State.toggle;
        const int across = Blocks(n, FRACTAL_ROWS), deep = Blocks(Blocks(k, 2), C0);
        const int strips = across * FRACTAL_ROWS == block.height && across * deep <= MOST_REPEATS ? deep : 1;
        for (int strip = 0; strip < deep; strip += strips) {
            const int from = (block.column + strip * C0) * block.height + block.row * C0;
            LoadDataWithSparse(Right()[strip * across * FRACTAL], block.tile[from], index[from / 4],
                               LoadData2DParams(0, uint8_t(across * strips), 1, 0, 0, false, 0));
        }
    }

private:
    static constexpr int C0 = C0_OF<T>, FRACTAL = C0 * FRACTAL_ROWS, MOST_REPEATS = 255;

    // One 3-D load takes any window of a tile, seen as an image of one row with a channel for each column.
    void LoadAsImage(const LocalTensor<T>& to, const Block<T>& block, int rows, int columns, bool isRight)
    {
        if (mapped[isRight] != block.height) {
            const uint8_t noPadding[4] = {};
            SetFmatrix(1, uint16_t(mapped[isRight] = block.height), noPadding, isRight ? FmatrixMode::FMATRIX_RIGHT : FmatrixMode::FMATRIX_LEFT);
        }
        LoadData3DParamsV2Pro params;
        params.channelSize = uint16_t(block.width), params.enTranspose = block.rowsAreK && !isRight, params.fMatrixCtrl = isRight;
        params.extConfig = uint64_t(block.row) << 48 | uint64_t(block.column) << 32 | uint64_t(rows) << 16 | uint64_t(columns);
        LoadData(to, block.tile, params);
    }

    // B's fractals are those of the tile. They move in one load if they are adjacent, and else in as few as can be.
    void LoadFractals(const Block<T>& block, int across, int deep)
    {
        const int stripFractals = block.height / FRACTAL_ROWS;
        int loads = 1, sourceStep = 0, targetStep = 0;
        LoadData2DParams params(0, uint8_t(across * deep), 1, 0, 0, false, 0);
        if (across != stripFractals && across >= deep) {
            loads = deep, sourceStep = stripFractals, targetStep = across, params.repeatTimes = uint8_t(across);
        } else if (across != stripFractals) {
            loads = across, sourceStep = targetStep = 1;
            params.repeatTimes = uint8_t(deep), params.srcStride = uint16_t(stripFractals), params.dstGap = uint16_t(across - 1);
        }
        for (int load = 0; load < loads; ++load) LoadData(Right()[load * targetStep * FRACTAL], block.Corner()[load * sourceStep * FRACTAL], params);
    }

    int mapped[2] = {};
};

}  // namespace ascend_sim::mm
