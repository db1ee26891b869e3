// Elementwise work on tiles of UB, as vector functions and as basic calls. Its results mean nothing.
//   WORK matrix          fp32 8192×8192 on 64 cores, in tiles of two half rows
//   WORK line            409600 elements on one core
//   WORK alone TURNS N   only the vector unit's part, on tiles of N elements
// WORK is one of the names in main. For `strips`, a number follows: the blocks from one strip of UB to the next.
#include "../operators/probe.h"

constexpr uint32_t SIDE = 8192, TILE = 8192, LANES = 64;
constexpr uint32_t BAND = 144, WIDTH = 128;  // of a tile that becomes strips
using Floats = Reg::RegTensor<float>;
using Halves = Reg::RegTensor<half>;

enum class Work { GELU_CALLS, GELU, FORKED_CALLS, FORKED, LONG, LONG_HALF_LANES, LONG_IN_TWO, ADD_CALL, ADD_UNALIGNED, RELU_CALL };

struct Job {
    uint32_t turns, count, stride;
    enum { MATRIX, LINE, ALONE } walk;
};

// Eight operations in a chain. In the forked form, one of them stands beside the chain.
template <bool IS_FORKED>
__simd_callee__ inline void Activate(Floats& y, Floats& x, Reg::MaskReg& mask)
{
    Floats side;
    Reg::Mul(y, x, x, mask);
    Reg::Mul(y, y, x, mask);
    Reg::Muls(side, IS_FORKED ? x : y, 0.5f, mask);
    Reg::Add(y, IS_FORKED ? y : x, side, mask);
    Reg::Muls(y, y, -0.5f, mask);
    Reg::Exp(y, y, mask);
    Reg::Adds(y, y, 1.0f, mask);
    Reg::Div(y, x, y, mask);
}

__simd_callee__ inline void FiveMore(Floats& y, Reg::MaskReg& mask)
{
    Reg::Adds(y, y, 0.5f, mask);
    Reg::Mul(y, y, y, mask);
    Reg::Muls(y, y, -0.5f, mask);
    Reg::Adds(y, y, 0.5f, mask);
    Reg::Exp(y, y, mask);
}

template <Work work>
__simd_vf__ inline void Chain(__ubuf__ float* to, __ubuf__ float* from, uint32_t count)
{
    constexpr bool IS_HALF = work == Work::LONG_HALF_LANES;
    constexpr uint32_t STEP = IS_HALF ? LANES / 2 : LANES;
    Floats x, y;
    Reg::MaskReg mask;
    if constexpr (IS_HALF) mask = Reg::CreateMask<float, Reg::MaskPattern::VL32>();
    for (uint32_t at = 0, left = count; at < count; at += STEP) {
        if constexpr (!IS_HALF) mask = Reg::UpdateMask<float>(left);
        Reg::LoadAlign(x, from + at);
        Activate<work == Work::FORKED>(y, x, mask);
        if constexpr (work == Work::LONG || IS_HALF) FiveMore(y, mask);
        Reg::StoreAlign(to + at, y, mask);
    }
    if constexpr (work == Work::LONG_IN_TWO) {
        for (uint32_t at = 0, left = count; at < count; at += STEP) {
            mask = Reg::UpdateMask<float>(left);
            Reg::LoadAlign(y, to + at);
            FiveMore(y, mask);
            Reg::StoreAlign(to + at, y, mask);
        }
    }
}

// Each access is primed or closed by itself.
__simd_vf__ inline void AddUnaligned(__ubuf__ half* to, __ubuf__ half* first, __ubuf__ half* second, uint32_t count)
{
    Halves x, y;
    for (uint32_t at = 0, left = count; at < count; at += 2 * LANES) {
        Reg::MaskReg mask = Reg::UpdateMask<half>(left);
        Reg::Load(x, first + at);
        Reg::Load(y, second + at);
        Reg::Add(x, x, y, mask);
        Reg::Store(to + at, x);
    }
}

__simd_vf__ inline void ToStrips(__ubuf__ half* to, __ubuf__ half* from, uint32_t rows, uint32_t stride)
{
    Halves row;
    Reg::MaskReg all = Reg::CreateMask<half>();
    for (uint32_t at = 0; at < rows; ++at) {
        Reg::LoadAlign(row, from + at * WIDTH);
        Reg::StoreAlign<half, Reg::DataCopyMode::DATA_BLOCK_COPY>(to + at * 16, row, stride, all);
    }
}

template <typename T>
__aicore__ inline __ubuf__ T* Raw(const LocalTensor<T>& tensor) { return (__ubuf__ T*)tensor.GetPhyAddr(); }

template <Work work>
__aicore__ inline void Compute(const LocalTensor<float>& y, const LocalTensor<float>& x, uint32_t count)
{
    if constexpr (work == Work::GELU_CALLS || work == Work::FORKED_CALLS) {
        constexpr bool IS_FORKED = work == Work::FORKED_CALLS;
        const LocalTensor<float> side = IS_FORKED ? LocalTensor<float>(TPosition::VECCALC, 16 * TILE, TILE) : y;
        Mul(y, x, x, count);
        Mul(y, y, x, count);
        Muls(side, IS_FORKED ? x : y, 0.5f, count);
        Add(y, IS_FORKED ? y : x, side, count);
        Muls(y, y, -0.5f, count);
        Exp(y, y, count);
        Adds(y, y, 1.0f, count);
        Div(y, x, y, count);
    } else {
        asc_vf_call<Chain<work>>(Raw(y), Raw(x), count);
    }
}

// Two stages, so that `load(stage, turn)`, `compute` and `store` overlap.
template <typename LoadTile, typename ComputeTile, typename StoreTile>
__aicore__ inline void Pipeline(uint32_t turns, LoadTile load, ComputeTile compute, StoreTile store)
{
    for (uint32_t turn = 0; turn < turns; ++turn) {
        const TEventID stage = turn % 2;
        const bool isReused = turn + 2 < turns;
        if (turn >= 2) WaitFlag<HardEvent::V_MTE2>(stage);
        load(stage, turn);
        Signal<HardEvent::MTE2_V>(stage);
        if (turn >= 2) WaitFlag<HardEvent::MTE3_V>(stage);
        compute(stage, turn);
        if (isReused) SetFlag<HardEvent::V_MTE2>(stage);
        Signal<HardEvent::V_MTE3>(stage);
        store(stage, turn);
        if (isReused) SetFlag<HardEvent::MTE3_V>(stage);
    }
}

template <Work work>
__global__ __vector__ void elementwise(GM_ADDR x, GM_ADDR y, Job job)
{
    const auto tile = [](uint32_t number) { return LocalTensor<float>(TPosition::VECCALC, 4 * TILE * number, TILE); };
    const auto compute = [&](uint32_t stage, uint32_t) { Compute<work>(tile(2 + stage), tile(stage), job.count); };
    if (job.walk == Job::ALONE) {
        for (uint32_t turn = 0; turn < job.turns; ++turn) compute(0, turn);
        return;
    }
    const uint16_t rows = job.walk == Job::MATRIX ? 2 : 1;
    const uint32_t bytes = 4 * TILE / rows, gap = 4 * SIDE - bytes;
    const uint64_t origin = GetBlockIdx() % 32 * 256 * SIDE + GetBlockIdx() / 32 * SIDE / 2;
    const auto load = [&](uint32_t stage, uint32_t turn) {
        DataCopyPad(tile(stage), InGm<float>(x)[origin + turn * rows * SIDE], DataCopyExtParams{rows, bytes, gap, 0, 0}, DataCopyPadExtParams<float>{});
    };
    const auto store = [&](uint32_t stage, uint32_t turn) {
        DataCopyPad(InGm<float>(y)[origin + turn * rows * SIDE], tile(2 + stage), DataCopyExtParams{rows, bytes, 0, gap, 0});
    };
    Pipeline(job.turns, load, compute, store);
}

template <Work work>
__global__ __vector__ void one_call(GM_ADDR, GM_ADDR, Job job)
{
    const auto tile = [&](uint32_t number) { return LocalTensor<half>(TPosition::VECCALC, 2 * job.count * number, job.count); };
    const LocalTensor<float> wide(TPosition::VECCALC, 0, job.count);
    for (uint32_t turn = 0; turn < job.turns; ++turn) {
        if constexpr (work == Work::ADD_CALL) Add(tile(2), tile(0), tile(1), job.count);
        else if constexpr (work == Work::RELU_CALL) Relu(wide, wide, job.count);
        else asc_vf_call<AddUnaligned>(Raw(tile(2)), Raw(tile(0)), Raw(tile(1)), job.count);
    }
}

// The cores share the bands of rows eight ways, and the columns eight ways.
__global__ __vector__ void strips(GM_ADDR x, GM_ADDR y, Job job)
{
    constexpr uint32_t BANDS = DivideUp(SIDE, BAND), ROOM = (BAND + 2) * WIDTH;
    const auto tile = [](uint32_t number) { return LocalTensor<half>(TPosition::VECCALC, 2 * ROOM * number, ROOM); };
    const uint32_t down = GetBlockIdx() / 8, first = down * (BANDS / 8) + Least(down, BANDS % 8);
    const auto top = [&](uint32_t turn) { return (first + turn / 8) * BAND; };
    const auto left = [&](uint32_t turn) { return (GetBlockIdx() % 8 * 8 + turn % 8) * WIDTH; };
    const auto rows = [&](uint32_t turn) { return uint16_t(Least(BAND, SIDE - top(turn))); };
    const auto compute = [&](uint32_t stage, uint32_t turn) { asc_vf_call<ToStrips>(Raw(tile(2 + stage)), Raw(tile(stage)), rows(turn), job.stride); };
    if (job.walk == Job::ALONE) {
        for (uint32_t turn = 0; turn < job.turns; ++turn) compute(0, 0);
        return;
    }
    const auto load = [&](uint32_t stage, uint32_t turn) {
        DataCopy(tile(stage), InGm<half>(x)[top(turn) * SIDE + left(turn)], DataCopyParams{rows(turn), WIDTH / 16, (SIDE - WIDTH) / 16, 0});
    };
    const auto store = [&](uint32_t stage, uint32_t turn) {
        const uint16_t count = rows(turn);
        const DataCopyParams apart{WIDTH / 16, count, uint16_t(job.stride - count), uint16_t(SIDE - count)};
        DataCopy(InGm<half>(y)[16 * top(turn) + left(turn) * SIDE], tile(2 + stage), apart);
    };
    Pipeline(8 * (BANDS / 8 + (down < BANDS % 8)), load, compute, store);
}

int main(int argc, char** argv)
{
    const Host host(argc, argv);
    const size_t walk = host.Is("strips") ? 2 : 1;
    Job job{128, TILE, walk == 2 && argc > 2 ? uint32_t(host.Number(1)) : 0, Job::MATRIX};
    if (host.Is("line", walk)) job.turns = 50, job.walk = Job::LINE;
    else if (host.Is("alone", walk)) job.turns = host.Number(walk + 1), job.count = host.Number(walk + 2), job.walk = Job::ALONE;
    else if (!host.Is("matrix", walk)) return host.Refuse();
    const bool isMatrix = job.walk == Job::MATRIX;
    const size_t size = isMatrix ? size_t{SIDE} * SIDE * (walk == 2 ? 2 : 4) : 50 * 4 * TILE;
    GM_ADDR x = host.Empty(size);
    GM_ADDR y = host.Empty(size);
#define LAUNCH(kernel) kernel<<<isMatrix ? 64 : 1, nullptr, host.stream>>>(x, y, job)
    if (host.Is("gelu_calls")) LAUNCH(elementwise<Work::GELU_CALLS>);
    else if (host.Is("gelu")) LAUNCH(elementwise<Work::GELU>);
    else if (host.Is("forked_calls")) LAUNCH(elementwise<Work::FORKED_CALLS>);
    else if (host.Is("forked")) LAUNCH(elementwise<Work::FORKED>);
    else if (host.Is("long")) LAUNCH(elementwise<Work::LONG>);
    else if (host.Is("long_half_lanes")) LAUNCH(elementwise<Work::LONG_HALF_LANES>);
    else if (host.Is("long_in_two")) LAUNCH(elementwise<Work::LONG_IN_TWO>);
    else if (host.Is("add_call")) LAUNCH(one_call<Work::ADD_CALL>);
    else if (host.Is("add_unaligned")) LAUNCH(one_call<Work::ADD_UNALIGNED>);
    else if (host.Is("relu_call")) LAUNCH(one_call<Work::RELU_CALL>);
    else if (host.Is("strips")) LAUNCH(strips);
    else return host.Refuse();
    return host.Finish();
}
