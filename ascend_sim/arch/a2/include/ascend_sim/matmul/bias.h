// The bias of one block of C, from GM through L1 into the bias table.
#pragma once

#include "ascend_sim/matmul/chip.h"
#include "ascend_sim/matmul/events.h"
#include "ascend_sim/matmul/l0.h"
#include "ascend_sim/matmul/l1_copies.h"

namespace ascend_sim::mm {

template <class Kind>
class BiasRow {
    using T = typename Kind::Bias::T;
    using Sum = typename Kind::Sum;

public:
    // A Matmul without a bias may name any type for it.
    static constexpr bool HAS_TYPE = std::is_same_v<T, Sum> || (IS_NARROW_BIAS<T> && std::is_same_v<Sum, float>);
    static constexpr bool IS_RESIDENT = PhyPosIsL1(Kind::Bias::pos) || Kind::loadsBatches;

    GlobalTensor<T> source;
    LocalTensor<T> resident;
    bool isOn = false;
    int address = 0;  // in L1

    static int BytesFor(int count) { return Padded(count * int(sizeof(T)), TABLE_UNIT); }

    // The table is held until `Free`, which comes after the mmad that reads it.
    void Load(int first, int count)
    {
        if constexpr (HAS_TYPE) {
            const LocalTensor<T> row = IS_RESIDENT ? resident[first] : LocalTensor<T>(TPosition::C1, address, BytesFor(count) / sizeof(T));
            if constexpr (!IS_RESIDENT) turns.Take(), CopyVectors(row, source[first], count), Pass(HardEvent::MTE2_MTE1);
            const int units = BytesFor(count) / TABLE_UNIT;
            WaitFlag<HardEvent::M_MTE1>(BIAS_FLAG);
            DataCopy(LocalTensor<Sum>(TPosition::C2, 0, units * TABLE_UNIT / sizeof(T)), row, DataCopyParams(1, uint16_t(units * (TABLE_UNIT / BIAS_BLOCK)), 0, 0));
            SetFlag<HardEvent::MTE1_M>(BIAS_FLAG), WaitFlag<HardEvent::MTE1_M>(BIAS_FLAG);
            turns.Leave();
        }
    }

    void Free() { SetFlag<HardEvent::M_MTE1>(BIAS_FLAG); }
    void Drain() { turns.Drain(); }

private:
    static constexpr int TABLE_UNIT = 64;

    Turns<HardEvent::MTE1_MTE2> turns;
};

}  // namespace ascend_sim::mm
