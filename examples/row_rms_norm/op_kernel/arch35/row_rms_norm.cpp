// The kernel for the Ascend 950. A row's sum stays in a register, so the scalar unit never waits for it.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t LANES = GetVecLen() / sizeof(float);
constexpr Reg::CastTrait WIDEN{Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN, Reg::MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
constexpr Reg::CastTrait NARROW{Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT, Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};

template <typename T>
__simd_callee__ inline void LoadFloats(Reg::RegTensor<float>& floats, __ubuf__ T* from, Reg::MaskReg& mask)
{
    if constexpr (sizeof(T) == sizeof(float)) {
        Reg::LoadAlign(floats, from);
    } else {
        Reg::RegTensor<T> given;
        Reg::LoadAlign<T, Reg::LoadDist::DIST_UNPACK_B16>(given, from);
        Reg::Cast<float, T, WIDEN>(floats, given, mask);
    }
}

template <typename T>
__simd_callee__ inline void StoreFloats(__ubuf__ T* to, Reg::RegTensor<float>& floats, Reg::MaskReg& mask)
{
    if constexpr (sizeof(T) == sizeof(float)) {
        Reg::StoreAlign(to, floats, mask);
    } else {
        Reg::RegTensor<T> made;
        Reg::Cast<T, float, NARROW>(made, floats, mask);
        Reg::StoreAlign<T, Reg::StoreDist::DIST_PACK_B32>(to, made, mask);
    }
}

template <typename T>
__simd_vf__ inline void Normalise(__ubuf__ T* y, __ubuf__ T* x, __ubuf__ T* gamma, uint16_t rows, uint32_t columns, uint32_t pitch, float share, float epsilon)
{
    const uint16_t steps = CeilDivision(columns, LANES);
    Reg::MaskReg all = Reg::CreateMask<float>(), mask;
    Reg::RegTensor<float> value, weight, sums, root;
    for (uint16_t row = 0; row < rows; ++row) {
        uint32_t unsummed = columns, unscaled = columns;
        Reg::Duplicate(sums, 0.0f);
        for (uint16_t step = 0; step < steps; ++step) {
            mask = Reg::UpdateMask<float>(unsummed);
            LoadFloats(value, x + row * pitch + step * LANES, mask);
            Reg::Mul(value, value, value, mask);  // this zeroes the lanes past the row's end
            Reg::Add(sums, sums, value, all);
        }
        Reg::Reduce<Reg::ReduceType::SUM>(root, sums, all);
        Reg::Duplicate(root, root, all);
        Reg::Muls(root, root, share, all);
        Reg::Adds(root, root, epsilon, all);
        Reg::Sqrt(root, root, all);
        for (uint16_t step = 0; step < steps; ++step) {
            mask = Reg::UpdateMask<float>(unscaled);
            LoadFloats(value, x + row * pitch + step * LANES, mask);
            LoadFloats(weight, gamma + step * LANES, mask);
            Reg::Div(value, value, root, mask);
            Reg::Mul(value, value, weight, mask);
            StoreFloats(y + row * pitch + step * LANES, value, mask);
        }
    }
}

// The cores take tiles of rows in turn. In UB each row starts on a block of 32 bytes.
template <typename T>
__aicore__ inline void Process(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, const RowRmsNormTiling& tiling)
{
    const uint32_t rowBytes = tiling.columns * sizeof(T), pitchBytes = AlignUp(rowBytes, ONE_BLOCK_SIZE);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> weightsIn, in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(weightsIn, 1, pitchBytes);
    pipe.InitBuffer(in, 2, tiling.tileRows * pitchBytes);
    pipe.InitBuffer(out, 2, tiling.tileRows * pitchBytes);

    const auto rowsAt = [&](GM_ADDR address, uint32_t first) {
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer((__gm__ T*)address + uint64_t(first) * tiling.columns);
        return tensor;
    };
    const auto load = [&](auto& queue, GM_ADDR address, uint32_t first, uint16_t rows) {
        const LocalTensor<T> tile = queue.template AllocTensor<T>();
        DataCopyPad(tile, rowsAt(address, first), {rows, rowBytes, 0, 0, 0}, {false, 0, 0, 0});
        queue.EnQue(tile);
        return queue.template DeQue<T>();
    };
    const auto start = [](const LocalTensor<T>& tile) { return (__ubuf__ T*)tile.GetPhyAddr(); };

    LocalTensor<T> weights = load(weightsIn, gamma, 0, 1);
    for (uint32_t first = GetBlockIdx() * tiling.tileRows; first < tiling.rows; first += GetBlockNum() * tiling.tileRows) {
        const uint16_t rows = Std::min(tiling.rows - first, tiling.tileRows);
        LocalTensor<T> given = load(in, x, first, rows), made = out.AllocTensor<T>();
        asc_vf_call<Normalise<T>>(start(made), start(given), start(weights), rows, tiling.columns, pitchBytes / sizeof(T),
                                  1.0f / tiling.columns, tiling.epsilon);
        in.FreeTensor(given);
        out.EnQue(made);
        made = out.DeQue<T>();
        DataCopyPad(rowsAt(y, first), made, {rows, rowBytes, 0, 0, 0});
        out.FreeTensor(made);
    }
    weightsIn.FreeTensor(weights);
}

extern "C" __global__ __aicore__ void row_rms_norm(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(tilingData, tiling);
    Process<DTYPE_X>(x, gamma, y, tilingData);
}
