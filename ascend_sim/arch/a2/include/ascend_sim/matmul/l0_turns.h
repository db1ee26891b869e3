// L0A and L0B, and the turns that their two halves take.
#pragma once

#include "ascend_sim/matmul/types.h"

namespace ascend_sim::mm {

// A base block, by its place in a tile of L1. The tile's sizes include its padding.
template <typename T>
struct Block {
    LocalTensor<T> tile;
    int height = 0, width = 0, row = 0, column = 0;
    bool rowsAreK = false;

    LocalTensor<T> Corner() const { return tile[column * height + row * C0_OF<T>]; }
};

// All Matmuls of a core share L0A and L0B, and the three flags from M to MTE1 that its TPipe has set.
struct L0State {
    int turn = 0, halfOfA = 0, halfOfB = 0;
    int toggle = 1;  // 0 while a block has the whole of each
    const void* lastUser = nullptr;
};
inline thread_local L0State l0State;
constexpr int BIAS_FLAG = 2;

template <typename T>
class L0Turns {
public:
    void Place()
    {
        a = LocalTensor<uint8_t>(TPosition::A2, 0, TOTAL_L0A_SIZE).template ReinterpretCast<T>();
        b = LocalTensor<uint8_t>(TPosition::B2, 0, TOTAL_L0B_SIZE).template ReinterpretCast<T>();
    }

    // Before a block of C. Says whether L0A and L0B still hold what this Matmul loaded last.
    bool Enter(bool hasHalves)
    {
        if (l0State.toggle != int(hasHalves)) {
            for (int flag = 0; flag < 2; ++flag) WaitFlag<HardEvent::M_MTE1>(flag), SetFlag<HardEvent::M_MTE1>(flag);
            l0State = {0, 0, 0, hasHalves, nullptr};
        }
        const bool isKept = l0State.lastUser == this;
        l0State.lastUser = this;
        return isKept;
    }

    void AwaitTurn() { WaitFlag<HardEvent::M_MTE1>(l0State.turn); }
    void AwaitLoads() { SetFlag<HardEvent::MTE1_M>(l0State.turn), WaitFlag<HardEvent::MTE1_M>(l0State.turn); }
    void EndTurn() { SetFlag<HardEvent::M_MTE1>(l0State.turn), l0State.turn ^= l0State.toggle; }

    LocalTensor<T> Left() const { return a[l0State.halfOfA * (TOTAL_L0A_SIZE / 64 * C0_OF<T>)]; }
    LocalTensor<T> Right() const { return b[l0State.halfOfB * (TOTAL_L0B_SIZE / 64 * C0_OF<T>)]; }

private:
    LocalTensor<T> a, b;
};

}  // namespace ascend_sim::mm
