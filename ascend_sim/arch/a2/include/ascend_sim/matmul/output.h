// The fixpipe of one block of C: its place, its conversion and its atomic mode.
#pragma once

#include "ascend_sim/matmul/operand.h"

namespace ascend_sim::mm {

// A block of C. Its row and column count blocks, and the rest elements.
struct Piece {
    int row, column, firstRow, firstColumn, rows, columns;
};

// How a call wants C written. Sequential blocks lie packed at the start of the tensor.
struct Writing {
    uint8_t atomic = 0;
    bool isSequential = false;
};

enum class Scaling { NONE, SCALAR, FROM_GM, FROM_L1 };

template <class Kind>
class Output {
    using Sum = typename Kind::Sum;
    using T = typename Kind::Out;

public:
    int wholeRows = 0, pitch = 0;
    Scaling scaling = Scaling::NONE;
    uint64_t scale = 0;
    GlobalTensor<uint64_t> scales;
    LocalTensor<uint64_t> residentScales;
    int address = 0;  // of the scales in L1

    static int BytesFor(int columns) { return Padded(columns) * int(sizeof(uint64_t)); }
    static int PitchFor(int columns) { return Kind::C::format == CubeFormat::ND_ALIGN ? Padded(columns, C0_OF<T>) : columns; }

    template <typename Tensor>
    void Write(const Tensor& c, const LocalTensor<Sum>& sums, const Piece& piece, const Writing& writing, const UserWords& words)
    {
        Fields params;
        params.mSize = uint16_t(piece.rows), params.srcStride = uint16_t(Padded(piece.rows));
        params.unitFlag = Kind::hasUnitFlag ? 3 : 0, params.deqScalar = scale, params.reluEn = Kind::config.enableRelu;
        params.quantPre = ConversionOf<Sum, T>(IsScaled(), HasColumnScales());
        const Tensor to = c[IS_NZ ? AsFractals(params, piece, writing) : IS_DN ? AsColumns(params, piece, writing) : AsRows(params, piece, writing)];
        constexpr bool toGm = std::is_same_v<Tensor, GlobalTensor<T>>;
        if (toGm && writing.atomic) SetAtomicMode(writing.atomic);
        if constexpr (toGm && Kind::Callbacks::DataCopyOutPtr != nullptr) CallBack(to, sums, params, piece, words);
        else if (HasColumnScales()) Fixpipe<T, Sum, CONFIG>(to, sums, ScalesOf(piece), params);
        else Fixpipe<T, Sum, CONFIG>(to, sums, params);
        if (toGm && writing.atomic) SetAtomicNone();
    }

private:
    static constexpr bool IS_NZ = Kind::C::format == CubeFormat::NZ, IS_DN = Kind::C::format == CubeFormat::COLUMN_MAJOR;
    static constexpr const FixpipeConfig& CONFIG = IS_NZ ? CFG_NZ : IS_DN ? CFG_COLUMN_MAJOR : CFG_ROW_MAJOR;
    using Fields = FixpipeFields<CONFIG.format>;

    bool IsScaled() const { return Kind::isScaled || (Kind::mayScale && scaling != Scaling::NONE); }
    bool HasColumnScales() const { return IsScaled() && scaling != Scaling::SCALAR; }

    // These three fill in the layout, and return the block's offset in C.
    int64_t AsRows(Fields& params, const Piece& piece, const Writing& writing) const
    {
        params.nSize = uint16_t(writing.isSequential ? piece.columns : Least(PitchFor(piece.columns), Padded(piece.columns)));
        params.dstStride = writing.isSequential ? piece.columns : pitch;
        return writing.isSequential ? 0 : int64_t(piece.firstRow) * pitch + piece.firstColumn;
    }

    template <typename Params>
    int64_t AsColumns(Params& params, const Piece& piece, const Writing& writing) const
    {
        if constexpr (IS_DN) params.params.srcNzC0Stride = 1;
        params.nSize = uint16_t(piece.columns), params.dstStride = writing.isSequential ? piece.rows : wholeRows;
        return writing.isSequential ? 0 : int64_t(piece.firstColumn) * wholeRows + piece.firstRow;
    }

    int64_t AsFractals(Fields& params, const Piece& piece, const Writing& writing) const
    {
        constexpr bool splits = Kind::config.isEnableChannelSplit;
        constexpr int width = splits ? C0_OF<T> : Most(C0_OF<T>, FRACTAL_ROWS);  // of a strip
        const int height = writing.isSequential ? Padded(piece.rows) : splits ? Padded(wholeRows) : wholeRows;
        params.nSize = uint16_t(Padded(piece.columns, Least(width, FRACTAL_ROWS))), params.isChannelSplit = splits;
        params.dstStride = height * width / STRIP_UNIT<T>;
        return writing.isSequential ? 0 : int64_t(piece.firstColumn) * height + piece.firstRow * width;
    }

    LocalTensor<uint64_t> ScalesOf(const Piece& piece) const
    {
        if (scaling == Scaling::FROM_L1) return residentScales[piece.firstColumn];
        const LocalTensor<uint64_t> row(TPosition::C1, address, Padded(piece.columns));
        const int count = IS_NZ ? Padded(piece.columns) : piece.columns;
        Pass(HardEvent::FIX_MTE2);
        CopyVectors(row.template ReinterpretCast<uint32_t>(), Viewed<uint32_t>(scales[piece.firstColumn]), 2 * count);
        Pass(HardEvent::MTE2_FIX);
        return row;
    }

    static void SetAtomicMode(int mode)
    {
        if constexpr (std::is_same_v<T, uint8_t>) Refuse("Matmul has no atomic mode for a C of uint8_t", "use int8_t");
        else if constexpr (IS_SMALL_FLOAT<T>) Refuse("Matmul has no atomic mode for a C of 8-bit floats", "use a wider type");
        else if (mode == 1) SetAtomicAdd<T>();
        else if (mode == 2) SetAtomicMax<T>();
        else if (mode == 3) SetAtomicMin<T>();
        else Refuse("Matmul's enAtomic is {}", "give 0 for none, 1 to add, 2 for the maximum or 3 for the minimum", mode);
    }

    void CallBack(const GlobalTensor<T>& to, const LocalTensor<Sum>& sums, const Fields& params, const Piece& piece,
                  const UserWords& words) const
    {
        DataCopyOutParams given;
        given.cBurstNum = uint16_t(Blocks(piece.columns, FRACTAL_ROWS)), given.burstLen = uint16_t(piece.rows * FRACTAL_ROWS / C0_OF<Sum>);
        given.dstStride = params.dstStride, given.oriNSize = uint16_t(IS_NZ ? 0 : piece.columns), given.enUnitFlag = Kind::hasUnitFlag;
        given.curM = piece.row, given.curN = piece.column;
        if (IsScaled()) given.quantMode = uint8_t(params.quantPre), given.quantScalar = scale;
        if (HasColumnScales()) given.cbufWorkspaceAddr = ScalesOf(piece).GetPhyAddr();
        const OwnLines lines;
        Kind::Callbacks::DataCopyOutPtr(to.address_, sums.template ReinterpretCast<int8_t>(), &given, words.info, words.data);
    }
};

}  // namespace ascend_sim::mm
