// MatmulImpl: the Matmul that a cube core runs itself. On a vector core it only counts the blocks.
#pragma once

#include "ascend_sim/matmul/batch.h"

#define ASCEND_SIM_MATMUL_PARAMETERS                                                                                        \
    class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,                      \
    class MM_CB = AscendC::MatmulCallBackFunc<>,                                                                            \
    template <const auto&, typename...> class MATMUL_POLICY = AscendC::Impl::Detail::MatmulPolicy
#define ASCEND_SIM_MATMUL_ARGUMENTS A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY

namespace ascend_sim::mm {

template <class Kind>
class Direct {
protected:
    using In = typename Kind::In;
    using InB = typename Kind::B::T;
    using Out = typename Kind::Out;
    using BiasT = typename Kind::Bias::T;

public:
    using AType = typename Kind::A;
    using BType = typename Kind::B;
    using CType = typename Kind::C;
    using BiasType = typename Kind::Bias;

    void Init(const TCubeTiling* tiling, TPipe* = nullptr)
    {
        product.Init(tiling);
        if constexpr (Kind::isBatched) batch.countA = batch.countB = product.tiling.BatchNum();
    }

    void SetSubBlockIdx(uint8_t index) { product.subBlock = index; }
    uint8_t GetSubBlockIdx() const { return uint8_t(product.subBlock); }

    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) { product.SetOrgShape(m, n, ka, kb, kc); }
    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1) { product.SetTail(m, n, k); }
    void SetBatchNum(int32_t ofA, int32_t ofB)
    {
        if constexpr (Kind::isBatched) batch.countA = ofA, batch.countB = ofB;
        else Refuse("SetBatchNum is for a Matmul whose types have a LayoutMode", "give A, B and C a layout");
    }

    void SetTensorA(const GlobalTensor<In>& a, bool isTransposed = false) { product.a.Set(a, isTransposed), product.Rewind(); }
    void SetTensorB(const GlobalTensor<InB>& b, bool isTransposed = false) { product.b.Set(AsIn(b), isTransposed), product.Rewind(); }
    void SetTensorA(const LocalTensor<In>& a, bool isTransposed = false) { SetResident<AType>(product.a, a, isTransposed); }
    void SetTensorB(const LocalTensor<InB>& b, bool isTransposed = false) { SetResident<BType>(product.b, AsIn(b), isTransposed); }
    template <typename Scales>
    void SetTensorScaleA(const Scales& scales, bool isTransposed = false) { product.scalesOfA.Set(scales, isTransposed); }
    template <typename Scales>
    void SetTensorScaleB(const Scales& scales, bool isTransposed = false) { product.scalesOfB.Set(scales, isTransposed); }
    void SetSparseIndex(const GlobalTensor<uint8_t>& index) { product.b.sparseIndex = index; }

    void SetBias(const GlobalTensor<BiasT>& bias) { product.bias.source = bias, product.bias.isOn = Kind::config.enableSetBias; }
    void SetBias(const LocalTensor<BiasT>& bias)
    {
        RequireInL1<BiasType>();
        product.bias.resident = bias, product.bias.isOn = Kind::config.enableSetBias;
    }
    void DisableBias() { product.bias.isOn = false; }
    void ClearBias() { DisableBias(); }

    void SetQuantScalar(uint64_t scale) { product.output.scale = scale, product.output.scaling = Scaling::SCALAR; }
    void SetQuantVector(const GlobalTensor<uint64_t>& scales) { product.output.scales = scales, product.output.scaling = Scaling::FROM_GM; }
    void SetQuantVector(const LocalTensor<uint64_t>& scales) { product.output.residentScales = scales, product.output.scaling = Scaling::FROM_L1; }

    void SetHF32(bool isOn = false, int32_t rounding = 0)
    {
        if constexpr (ON_CUBE) SetHF32Mode(isOn), SetHF32TransMode(rounding == 1);
    }

    void SetUserDefInfo(uint64_t info) { product.words.info = info; }
    void SetSelfDefineData(uint64_t data) { product.words.data = data; }

    // A cube core needs neither: they are for chips whose Matmul works in UB, and for a vector core's asynchronous calls.
    void SetLocalWorkspace(const LocalTensor<uint8_t>&) {}
    template <typename... Place>
    void SetWorkspace(const Place&...) {}

    template <bool sync = true>
    [[gnu::always_inline]] bool Iterate(bool enPartialSum = false) { return product.Iterate(enPartialSum); }
    template <bool sync = true, typename T>
    bool Iterate(bool enPartialSum, const LocalTensor<T>& sums) { return product.Iterate(enPartialSum, &sums); }

    template <bool sync = true>
    void GetTensorC(const GlobalTensor<Out>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false) { product.Store(c, {enAtomic, enSequentialWrite}); }

    template <bool sync = true>
    void GetTensorC(const LocalTensor<Out>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false)
    {
        if constexpr (!PhyPosIsL0C(CType::pos)) product.Store(c, {enAtomic, enSequentialWrite});
    }

    template <bool sync = true>
    [[gnu::always_inline]] void IterateAll(const GlobalTensor<Out>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false, bool = false, bool = false)
    {
        RequireBlocks();
        int blocks = 0;
        for (; product.Iterate(false); ++blocks) product.Store(c, {enAtomic, false});
        if (ON_CUBE && enSequentialWrite && blocks > 1) {
            Tell("matmul_warn", "a cube core's own IterateAll does not read enSequentialWrite", "use Iterate and GetTensorC");
        }
    }

    template <bool sync = true>
    void IterateAll(const LocalTensor<Out>& c, uint8_t enAtomic = 0)
    {
        RequireBlocks();
        if constexpr (PhyPosIsL0C(CType::pos)) {
            for (LocalTensor<Out> rest = c; product.Iterate(false, &rest);) rest = rest[product.ElementsInL0C()];
        } else {
            while (product.Iterate(false)) product.Store(c, {enAtomic, false});
        }
    }

    template <typename Tensor>
    void IterateBatch(const Tensor& c, bool enPartialSum, uint8_t enAtomic, bool enSequentialWrite, uint32_t matrixStrideA = 0,
                      uint32_t matrixStrideB = 0, uint32_t = 0)
    {
        if constexpr (!Kind::isBatched) Refuse("IterateBatch is for a Matmul whose types have a LayoutMode", "give A, B and C a layout");
        else if constexpr (ON_CUBE) batch.Run(product, c, {enPartialSum, {enAtomic, enSequentialWrite}, matrixStrideA, matrixStrideB});
    }

    void End() { product.End(); }

    Product<Kind>& ProductForServer() { return product; }

private:
    template <typename Tensor>
    static decltype(auto) AsIn(const Tensor& b)
    {
        if constexpr (Kind::hasOneType) return (b);
        else return b.template ReinterpretCast<In>();
    }

    template <class Side>
    static void RequireInL1()
    {
        if constexpr (ON_CUBE && !PhyPosIsL1(Side::pos)) {
            Refuse("a cube core's own Matmul takes a LocalTensor only from L1", "give the MatmulType the position TSCM, or pass a GlobalTensor");
        }
    }

    template <class Side, typename Own>
    void SetResident(Own& operand, const LocalTensor<In>& tensor, bool isTransposed)
    {
        RequireInL1<Side>();
        operand.resident = tensor, operand.isTransposed = isTransposed, product.Rewind();
    }

    void RequireBlocks() const
    {
        if (ON_CUBE && product.IsDone()) Refuse("this Matmul has computed all its blocks", "call SetTensorA or SetTensorB before each IterateAll");
    }

    Product<Kind> product;
    std::conditional_t<Kind::isBatched, Batch<Kind>, Nothing> batch;
};

}  // namespace ascend_sim::mm

namespace AscendC {

template <ASCEND_SIM_MATMUL_PARAMETERS>
class MatmulImpl : public ascend_sim::mm::Direct<ascend_sim::mm::Kind<ASCEND_SIM_MATMUL_ARGUMENTS>> {};

}  // namespace AscendC
