// The parameters of the loads and of Mmad as packed words. Each call unpacks them, and makes the plain call.
#pragma once

#include "ascend_sim/calls.h"

#define ASCEND_SIM_WORD(Name, word) \
    void Set##Name(uint64_t value) { word = value; } \
    uint64_t Get##Name() const { return word; }
#define ASCEND_SIM_FIELD(Name, Type, word, lowest, width)                                                                     \
    void Set##Name(Type value) { word = (word & ~(Ones(width) << lowest)) | (uint64_t(value) & Ones(width)) << lowest; } \
    Type Get##Name() const { return Type(word >> lowest & Ones(width)); }

namespace ascend_sim {

class OneWord {
public:
    ASCEND_SIM_WORD(Config0, first)

protected:
    static constexpr uint64_t Ones(int width) { return (uint64_t{1} << width) - 1; }
    uint64_t first = 0;
};

class TwoWords : public OneWord {
public:
    ASCEND_SIM_WORD(Config1, second)

protected:
    uint64_t second = 0;
};

inline constexpr AscendC::IsResetLoad3dConfig SETS_NO_REGISTER = {false, false};

}  // namespace ascend_sim

namespace AscendC {

class Load2DBitModeParam : public ascend_sim::TwoWords {
public:
    Load2DBitModeParam() = default;
    Load2DBitModeParam(const LoadData2DParamsV2& plain) : transposes(plain.ifTranspose)
    {
        SetMStartPosition(plain.mStartPosition), SetKStartPosition(plain.kStartPosition), SetMStep(plain.mStep), SetKStep(plain.kStep);
        SetSrcStride(plain.srcStride), SetDstStride(plain.dstStride);
    }

    ASCEND_SIM_FIELD(MStartPosition, uint32_t, first, 0, 16)
    ASCEND_SIM_FIELD(KStartPosition, uint32_t, first, 16, 16)
    ASCEND_SIM_FIELD(MStep, uint16_t, first, 32, 8)
    ASCEND_SIM_FIELD(KStep, uint16_t, first, 40, 8)
    ASCEND_SIM_FIELD(SrcStride, int32_t, second, 0, 16)
    ASCEND_SIM_FIELD(DstStride, uint16_t, second, 16, 16)
    ASCEND_SIM_FIELD(IfTranspose, bool, transposes, 0, 1)

private:
    uint64_t transposes = 0;
};

class Load3DBitModeParam : public ascend_sim::TwoWords {
public:
    Load3DBitModeParam() = default;
    template <typename T>
    Load3DBitModeParam(const LoadData3DParamsV2<T>& plain)
    {
        SetKExtension(plain.kExtension), SetMExtension(plain.mExtension), SetKStartPt(plain.kStartPt), SetMStartPt(plain.mStartPt);
        SetStrideW(plain.strideW), SetStrideH(plain.strideH), SetFilterW(plain.filterW), SetFilterH(plain.filterH);
        SetDilationFilterW(plain.dilationFilterW), SetDilationFilterH(plain.dilationFilterH);
        SetFilterSizeW(plain.filterSizeW), SetFilterSizeH(plain.filterSizeH);
        SetTranspose(plain.enTranspose), SetFMatrixCtrl(plain.fMatrixCtrl), SetChannelSize(plain.channelSize);
    }

    ASCEND_SIM_FIELD(KExtension, uint16_t, first, 0, 16)
    ASCEND_SIM_FIELD(MExtension, uint16_t, first, 16, 16)
    ASCEND_SIM_FIELD(KStartPt, uint16_t, first, 32, 16)
    ASCEND_SIM_FIELD(MStartPt, uint16_t, first, 48, 16)
    ASCEND_SIM_FIELD(StrideW, uint8_t, second, 0, 6)
    ASCEND_SIM_FIELD(StrideH, uint8_t, second, 6, 6)
    ASCEND_SIM_FIELD(FilterW, uint8_t, second, 12, 8)
    ASCEND_SIM_FIELD(FilterH, uint8_t, second, 20, 8)
    ASCEND_SIM_FIELD(DilationFilterW, uint8_t, second, 28, 8)
    ASCEND_SIM_FIELD(DilationFilterH, uint8_t, second, 36, 8)
    ASCEND_SIM_FIELD(FilterSizeW, bool, second, 44, 1)
    ASCEND_SIM_FIELD(FilterSizeH, bool, second, 45, 1)
    ASCEND_SIM_FIELD(Transpose, bool, second, 46, 1)
    ASCEND_SIM_FIELD(FMatrixCtrl, bool, second, 47, 1)
    ASCEND_SIM_FIELD(ChannelSize, uint16_t, second, 48, 16)
};

// As the vendor's, it has l1H where the register has the width, and takes no padding from LoadData3DParamsV2.
class SetFMatrixBitModeParams : public ascend_sim::OneWord {
public:
    SetFMatrixBitModeParams() = default;
    template <typename T>
    SetFMatrixBitModeParams(const LoadData3DParamsV2<T>& plain) { SetL1H(plain.l1H), SetL1W(plain.l1W); }

    ASCEND_SIM_FIELD(L1H, uint16_t, first, 0, 16)
    ASCEND_SIM_FIELD(L1W, uint16_t, first, 16, 16)

    void SetPadList(const uint8_t pads[4])
    {
        first &= Ones(32);
        for (int side = 0; side < 4; ++side) first |= uint64_t(pads[side]) << (32 + 8 * side);
    }
};

class MmadBitModeParams : public ascend_sim::OneWord {
public:
    MmadBitModeParams() = default;
    MmadBitModeParams(const MmadParams& plain)
    {
        SetM(plain.m), SetK(plain.k), SetN(plain.n), SetUnitFlag(plain.unitFlag), SetDisableGemv(plain.disableGemv);
        SetCmatrixSource(plain.cmatrixSource), SetCmatrixInitVal(plain.cmatrixInitVal);
    }

    ASCEND_SIM_FIELD(M, uint16_t, first, 0, 12)
    ASCEND_SIM_FIELD(K, uint16_t, first, 12, 12)
    ASCEND_SIM_FIELD(N, uint16_t, first, 24, 12)
    ASCEND_SIM_FIELD(UnitFlag, uint8_t, first, 55, 2)
    ASCEND_SIM_FIELD(DisableGemv, bool, first, 61, 1)
    ASCEND_SIM_FIELD(CmatrixSource, bool, first, 62, 1)
    ASCEND_SIM_FIELD(CmatrixInitVal, bool, first, 63, 1)

    MmadParams Unpacked() const
    {
        MmadParams plain(GetM(), GetN(), GetK(), GetUnitFlag(), GetCmatrixSource(), GetCmatrixInitVal());
        return plain.disableGemv = GetDisableGemv(), plain;
    }
};

template <TPosition, TPosition, typename T>
ASCEND_SIM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load2DBitModeParam& x)
{
    LoadData(dst, src, LoadData2DParamsV2(x.GetMStartPosition(), x.GetKStartPosition(), x.GetMStep(), x.GetKStep(), int16_t(x.GetSrcStride()),
                                          x.GetDstStride(), x.GetIfTranspose(), 0));
}

template <TPosition, TPosition, typename T>
ASCEND_SIM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load3DBitModeParam& x)
{
    const uint8_t unread[4] = {};
    const LoadData3DParamsV2<PrimT<T>> plain(unread, 0, 0, x.GetChannelSize(), x.GetKExtension(), x.GetMExtension(), x.GetKStartPt(), x.GetMStartPt(),
        x.GetStrideW(), x.GetStrideH(), x.GetFilterW(), x.GetFilterH(), x.GetDilationFilterW(), x.GetDilationFilterH(), x.GetTranspose(), false, {},
        x.GetFilterSizeW(), x.GetFilterSizeH(), x.GetFMatrixCtrl());
    LoadDataWithStride<T, ascend_sim::SETS_NO_REGISTER>(dst, src, plain);
}

ASCEND_SIM_INLINE void SetFmatrix(const SetFMatrixBitModeParams& x, const FmatrixMode& mode)
{
    const uint64_t word = x.GetConfig0();
    const uint8_t pads[4] = {uint8_t(word >> 32), uint8_t(word >> 40), uint8_t(word >> 48), uint8_t(word >> 56)};
    SetFmatrix(uint16_t(word >> 16), uint16_t(word), pads, mode);
}

// With a bias, C does not start from zero, and it starts from the bias only if the word says so.
#define ASCEND_SIM_PACKED(Call)                                                                                                        \
    template <typename T, typename U, typename S>                                                                                      \
    ASCEND_SIM_INLINE void Call(const LocalTensor<T>& c, const LocalTensor<U>& a, const LocalTensor<S>& b, const MmadBitModeParams& x) \
    {                                                                                                                                  \
        Call(c, a, b, x.Unpacked());                                                                                                   \
    }                                                                                                                                  \
    template <typename T, typename U, typename S, typename V>                                                                          \
    ASCEND_SIM_INLINE void Call(const LocalTensor<T>& c, const LocalTensor<U>& a, const LocalTensor<S>& b, const LocalTensor<V>& bias, \
                                MmadBitModeParams& x)                                                                                  \
    {                                                                                                                                  \
        x.SetCmatrixInitVal(false);                                                                                                    \
        x.GetCmatrixSource() ? Call(c, a, b, bias, x.Unpacked()) : Call(c, a, b, x.Unpacked());                                        \
    }
ASCEND_SIM_PACKED(Mmad)
ASCEND_SIM_PACKED(MmadMx)

}  // namespace AscendC

#undef ASCEND_SIM_PACKED
#undef ASCEND_SIM_FIELD
#undef ASCEND_SIM_WORD
