// One short vector function on fp32, TURNS times over, with its operands at chosen bytes of UB.
//   TURNS add|add_in_halves FIRST SECOND RESULT   64 registers, from the front alone or from the middle too
//   TURNS blocks READ_STRIDE READ_STEP WRITE_STRIDE WRITE_STEP   8 registers; strides and steps count blocks
//   TURNS scatter   4 registers that are gathered and scattered
#include "../operators/probe.h"

constexpr uint32_t LANES = 64, REGISTERS = 64;
using Floats = Reg::RegTensor<float>;
using Pointer = __ubuf__ float*;

struct Job {
    enum { ADD, ADD_IN_HALVES, BLOCKS, SCATTER } work;
    uint32_t turns, numbers[4];
};

template <uint32_t PARTS>
__simd_vf__ inline void Sum(Pointer first, Pointer second, Pointer result)
{
    constexpr uint32_t PART = REGISTERS / PARTS * LANES;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Floats x, y, u, v;
    for (uint32_t at = 0; at < PART; at += LANES) {
        Reg::LoadAlign(x, first + at);
        Reg::LoadAlign(y, second + at);
        if constexpr (PARTS == 2) Reg::LoadAlign(u, first + PART + at), Reg::LoadAlign(v, second + PART + at);
        Reg::Add(x, x, y, all);
        if constexpr (PARTS == 2) Reg::Add(u, u, v, all);
        Reg::StoreAlign(result + at, x, all);
        if constexpr (PARTS == 2) Reg::StoreAlign(result + PART + at, u, all);
    }
}

__simd_vf__ inline void MoveBlocks(Pointer from, Pointer to, uint32_t readStride, uint32_t readStep, uint32_t writeStride, uint32_t writeStep)
{
    Reg::MaskReg all = Reg::CreateMask<float>();
    Floats x;
    for (uint32_t turn = 0; turn < 8; ++turn) {
        Reg::LoadAlign<float, Reg::DataCopyMode::DATA_BLOCK_COPY>(x, from + 8 * readStep * turn, readStride, all);
        Reg::Adds(x, x, 1.0f, all);
        Reg::StoreAlign<float, Reg::DataCopyMode::DATA_BLOCK_COPY>(to + 8 * writeStep * turn, x, writeStride, all);
    }
}

__simd_vf__ inline void Bump(__ubuf__ uint32_t* places, Pointer data)
{
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::RegTensor<uint32_t> own;
    Floats x;
    for (uint32_t at = 0; at < 4 * LANES; at += LANES) {
        Reg::LoadAlign(own, places + at);
        Reg::Gather(x, data, own, all);
        Reg::Adds(x, x, 1.0f, all);
        Reg::Scatter(data, x, own, all);
    }
}

__aicore__ inline Pointer At(uint32_t byte) { return (Pointer)LocalTensor<float>(TPosition::VECCALC, byte, REGISTERS * LANES).GetPhyAddr(); }

__global__ __vector__ void banks(Job job)
{
    const auto [a, b, c, d] = job.numbers;
    for (uint32_t turn = 0; turn < job.turns; ++turn) {
        if (job.work == Job::ADD) asc_vf_call<Sum<1>>(At(a), At(b), At(c));
        else if (job.work == Job::ADD_IN_HALVES) asc_vf_call<Sum<2>>(At(a), At(b), At(c));
        else if (job.work == Job::BLOCKS) asc_vf_call<MoveBlocks>(At(0), At(0x4100), a, b, c, d);
        else asc_vf_call<Bump>((__ubuf__ uint32_t*)At(0), At(0x400));
    }
}

int main(int argc, char** argv)
{
    const Host host(argc, argv);
    if (argc < 3 || argc > 7) return host.Refuse();
    Job job{Job::ADD, uint32_t(host.Number(0)), {}};
    if (host.Is("add_in_halves", 1)) job.work = Job::ADD_IN_HALVES;
    else if (host.Is("blocks", 1)) job.work = Job::BLOCKS;
    else if (host.Is("scatter", 1)) job.work = Job::SCATTER;
    else if (!host.Is("add", 1)) return host.Refuse();
    for (int place = 3; place < argc; ++place) job.numbers[place - 3] = host.Number(place - 1);
    banks<<<1, nullptr, host.stream>>>(job);
    return host.Finish();
}
