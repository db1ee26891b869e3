// Matmul in a mixed kernel. A vector core collects the settings, and sends them to the server with the next Iterate.
// On the cube core these calls do nothing, as the server runs there, unless enableMixDualMaster lets each core run its own side.
#pragma once

#include "ascend_sim/matmul/results.h"
#include "ascend_sim/matmul/server.h"

namespace ascend_sim::mm {

template <class KindIn>
class Client {
public:
    using Kind = KindIn;

private:
    using In = typename Kind::In;
    using Out = typename Kind::Out;
    using BiasT = typename Kind::Bias::T;
    static constexpr bool POSTS = !ON_CUBE && !Kind::isDualMaster;

#define ASCEND_SIM_ON_MASTER(call) if constexpr (ON_CUBE && Kind::isDualMaster) service.Of(0).call

public:
    // For REGIST_MATMUL_OBJ.
    std::conditional_t<ON_CUBE, Service<Kind>, Nothing> service;
    void Join(int number, const TCubeTiling* given) { message.object = number, isRegistered = true, Adopt(given); }

    void Init(const TCubeTiling* given, TPipe* = nullptr)
    {
        ASCEND_SIM_ON_MASTER(Init(given));
        Adopt(given);
        if constexpr (POSTS) {
            message.request = Request::INIT;
            if (MaySend()) Post(MessageWithTiling{message, *given}, 1 + Blocks(sizeof(TCubeTiling), CACHE_LINE_SIZE));
            message.options = 0;
        }
    }

    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k, n); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0)
    {
        ASCEND_SIM_ON_MASTER(SetOrgShape(m, n, ka, kb, kc));
        SetSizes(m, n, ka, kb, kc), SendSetting(Request::ORG_SHAPE);
    }

    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1)
    {
        ASCEND_SIM_ON_MASTER(SetTail(m, n, k));
        SetSizes(m, n, k), message.options |= HAS_TAIL;
        single[0] = m == -1 ? single[0] : m, single[1] = n == -1 ? single[1] : n, single[2] = k == -1 ? single[2] : k;
    }

    void SetHF32(bool isOn = false, int32_t rounding = 0)
    {
        ASCEND_SIM_ON_MASTER(SetHF32(isOn, rounding));
        SetSizes(isOn, rounding), SendSetting(Request::HF32);
    }

    void SetUserDefInfo(uint64_t info)
    {
        ASCEND_SIM_ON_MASTER(SetUserDefInfo(info));
        const uint64_t data = message.word;
        message.word = info, SendSetting(Request::USER_INFO), message.word = data;
    }

    void SetSelfDefineData(uint64_t data)
    {
        ASCEND_SIM_ON_MASTER(SetSelfDefineData(data));
        message.word = data;
    }

    template <template <typename> class Tensor>
    void SetTensorA(const Tensor<In>& a, bool isTransposed = false)
    {
        ASCEND_SIM_ON_MASTER(SetTensorA(a, isTransposed));
        message.a = Offer<typename Kind::A>(a), SetOption(TRANSPOSES_A, isTransposed), message.options |= STARTS;
    }

    template <template <typename> class Tensor>
    void SetTensorB(const Tensor<typename Kind::B::T>& b, bool isTransposed = false)
    {
        ASCEND_SIM_ON_MASTER(SetTensorB(b, isTransposed));
        message.b = Offer<typename Kind::B>(b), SetOption(TRANSPOSES_B, isTransposed), message.options |= STARTS;
    }

    template <template <typename> class Tensor>
    void SetBias(const Tensor<BiasT>& bias)
    {
        ASCEND_SIM_ON_MASTER(SetBias(bias));
        message.bias = Offer<typename Kind::Bias>(bias), SetOption(HAS_BIAS, true);
    }

    void DisableBias()
    {
        ASCEND_SIM_ON_MASTER(DisableBias());
        SetOption(HAS_BIAS, false);
    }
    void ClearBias() { DisableBias(); }

    void SetQuantScalar(uint64_t scale)
    {
        ASCEND_SIM_ON_MASTER(SetQuantScalar(scale));
        SetScales(Scaling::SCALAR, {scale});
    }

    void SetQuantVector(const GlobalTensor<uint64_t>& scales)
    {
        ASCEND_SIM_ON_MASTER(SetQuantVector(scales));
        SetScales(Scaling::FROM_GM, Address::Of(scales));
    }
    void SetQuantVector(const LocalTensor<uint64_t>& scales) { SetScales(Scaling::FROM_L1, {scales.GetPhyAddr()}); }

    template <typename Scales>
    void SetTensorScaleA(const Scales&, bool = false) { Refuse("ascend-sim runs an MX Matmul only on a cube core of its own", "define ASCENDC_CUBE_ONLY"); }
    template <typename Scales>
    void SetTensorScaleB(const Scales& scales, bool = false) { SetTensorScaleA(scales); }
    void SetSparseIndex(const GlobalTensor<uint8_t>&) { Refuse("a sparse Matmul runs only on a cube core of its own", "define ASCENDC_CUBE_ONLY"); }
    void SetLocalWorkspace(const LocalTensor<uint8_t>&) {}  // it is for chips whose Matmul works in UB

    template <typename T>
    void SetWorkspace(const GlobalTensor<T>& place) { workspace = Viewed<Out>(place); }
    template <typename T>
    void SetWorkspace(const T* place, int) { workspace.SetGlobalBuffer(reinterpret_cast<Out*>(const_cast<T*>(place))); }

    template <bool sync = true>
    bool Iterate(bool enPartialSum = false)
    {
        if constexpr (!POSTS) return RefuseOnMaster("Iterate"), false;
        if (message.Has(STARTS)) iterated = fetched = 0;
        else if (++iterated >= Count()) return false;
        else if (!sync) return true;
        if (!sync) message.c = Workspace();
        SetOption(ADDS, enPartialSum), SendWork(Request::ITERATE, isSync = sync);
        return true;
    }

    template <bool sync = true>
    void GetTensorC(const GlobalTensor<Out>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false)
    {
        if (POSTS && !isSync) Refuse("after an asynchronous Iterate, C lies in the workspace", "give GetTensorC a LocalTensor, or no tensor");
        Order(Request::GET_C, Address::Of(c), {enAtomic, enSequentialWrite}, sync);
    }

    // With `doPad` it copies `height` rows of `width` elements, and pads each to 32 bytes.
    template <bool sync = true, bool doPad = false>
    void GetTensorC(const LocalTensor<Out>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false, uint32_t height = 0,
                    uint32_t width = 0, uint32_t srcGap = 0, uint32_t dstGap = 0)
    {
        if constexpr (POSTS) {
            const GlobalTensor<Out> from = isSync ? ResultArea<typename Kind::C>(c) : NextInWorkspace(BlockElements());
            if (isSync) Order(Request::GET_C, PlaceOf<typename Kind::C>(c, from), {enAtomic, enSequentialWrite}, true);
            if constexpr (doPad) CopyPadded(c, from, height, width, srcGap, dstGap);
            else CopyToUb(c, from, isSync ? c.GetSize() : BlockElements(), enSequentialWrite || !isSync);
            AwaitCopy(isSync);
        }
    }

    template <bool sync = true>
    void GetTensorC(const GlobalTensor<Out>& c, const LocalTensor<Out>& copy, uint8_t enAtomic = 0, bool enSequentialWrite = false)
    {
        GetTensorC<sync>(c, enAtomic, enSequentialWrite);
        if constexpr (POSTS) CopyToUb(copy, c, copy.GetSize(), enSequentialWrite), AwaitCopy(false);
    }

    template <bool sync = true>
    GlobalTensor<Out> GetTensorC(uint8_t = 0, bool = false) { return NextInWorkspace(BlockElements()); }

    void AsyncGetTensorC(const LocalTensor<Out>& c)
    {
        if constexpr (POSTS) CopyToUb(c, NextInWorkspace(BlockElements()), BlockElements(), true);
    }
    void WaitGetTensorC() { AwaitCopy(false); }

    template <bool sync = true>
    void IterateAll(const GlobalTensor<Out>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false, bool waitIterateAll = false, bool fakeMsg = false)
    {
        if constexpr (!Kind::isDualMaster) {
            SetOption(IS_AWAITED, waitIterateAll), SetOption(IS_FAKE, fakeMsg && Kind::sharesOne);
            Order(Request::ITERATE_ALL, Address::Of(c), {enAtomic, enSequentialWrite}, isSync = sync);
        } else if constexpr (ON_CUBE) {
            CrossCoreWaitFlag(DUAL_MASTER_FLAG);
            service.Of(0).IterateAll(c, enAtomic, enSequentialWrite);
            if (sync || waitIterateAll) Tell("matmul_reply", message.object, -1);
            service.Of(0).End();
        } else {
            CrossCoreSetFlag<2, PIPE_MTE3>(DUAL_MASTER_FLAG);
            if (sync) AwaitReply();
        }
    }

    template <bool sync = true>
    void IterateAll(const LocalTensor<Out>& c, uint8_t enAtomic = 0)
    {
        if constexpr (!POSTS) return RefuseOnMaster("IterateAll into a LocalTensor");
        const GlobalTensor<Out> from = ResultArea<typename Kind::C>(c);
        Order(Request::ITERATE_ALL, PlaceOf<typename Kind::C>(c, from), {enAtomic, false}, isSync = sync);
        if (sync) CopyToUb(c, from, c.GetSize(), false), AwaitCopy(true);
    }

    template <bool sync = true, bool waitIterateBatch = false>
    void IterateBatch(const GlobalTensor<Out>& c, uint32_t batchA, uint32_t batchB, bool enSequentialWrite, uint32_t matrixStrideA = 0,
                      uint32_t matrixStrideB = 0, uint32_t = 0, bool enPartialSum = false, uint8_t enAtomic = 0)
    {
        SetBatch(batchA, batchB, matrixStrideA, matrixStrideB, enPartialSum, waitIterateBatch);
        Order(Request::BATCH, Address::Of(c), {enAtomic, enSequentialWrite}, isSync = sync);
    }

    template <bool sync = true>
    void IterateBatch(const LocalTensor<Out>& c, uint32_t batchA, uint32_t batchB, bool enSequentialWrite, uint32_t matrixStrideA = 0,
                      uint32_t matrixStrideB = 0, uint32_t = 0, bool enPartialSum = false, uint8_t enAtomic = 0)
    {
        if constexpr (!POSTS) return RefuseOnMaster("IterateBatch");
        const GlobalTensor<Out> from = ResultArea<typename Kind::C>(c);
        SetBatch(batchA, batchB, matrixStrideA, matrixStrideB, enPartialSum, false);
        Order(Request::BATCH, PlaceOf<typename Kind::C>(c, from), {enAtomic, enSequentialWrite}, isSync = sync);
        if (sync) CopyToUb(c, from, c.GetSize(), enSequentialWrite), AwaitCopy(true);
    }

    template <bool sync = true, bool waitIterateBatch = false>
    void IterateNBatch(uint32_t batchLoop, uint32_t batchA, uint32_t batchB, bool enSequentialWrite, uint32_t matrixStrideA = 0,
                       uint32_t matrixStrideB = 0, uint32_t = 0, bool enPartialSum = false, uint8_t enAtomic = 0)
    {
        if (POSTS && !Kind::config.isNBatch) Refuse("IterateNBatch does nothing unless the MatmulConfig has isNBatch", "set isNBatch");
        SetBatch(batchA, batchB, matrixStrideA, matrixStrideB, enPartialSum, waitIterateBatch), message.batchLoops = batchLoop, fetched = 0;
        Order(Request::N_BATCH, Workspace(), {enAtomic, enSequentialWrite}, isSync = sync);
    }

    template <bool sync = true>
    GlobalTensor<Out> GetBatchTensorC(uint32_t batchA, uint32_t batchB, bool = false)
    {
        return NextInWorkspace(Most(batchA, batchB) * tiling.singleCoreM() * tiling.singleCoreN());
    }

    // The matrices lie in UB as they do in the workspace.
    template <bool sync = true>
    void GetBatchTensorC(const LocalTensor<Out>& c, uint32_t batchA, uint32_t batchB, bool = false)
    {
        if constexpr (POSTS) {
            const AllAxes<Kind> axes(tiling);
            const int count = Most(batchA, batchB) / axes.Summed(), rows = tiling.singleCoreM(), length = count * axes.c.d;
            const GlobalTensor<Out> from = workspace[axes.c.Offset(fetched * count)];
            const auto gap = uint16_t((axes.c.Pitch() - length) / C0_OF<Out>);
            NextInWorkspace(0);
            if (axes.c.Interleaves()) DataCopy(c, from, DataCopyParams(uint16_t(rows), uint16_t(length / C0_OF<Out>), gap, gap));
            else DataCopy(c, from, rows * length);
            AwaitCopy(false);
        }
    }

    template <bool sync = true, typename... Arguments>
    auto GetBatchC(const Arguments&... arguments) { return GetBatchTensorC<sync>(arguments...); }

    void WaitIterateAll() { AwaitReply(); }
    void WaitIterateBatch() { AwaitReply(); }

    void End()
    {
        if (isSync) Send(Request::END, 1);
    }

#undef ASCEND_SIM_ON_MASTER

private:
    // What a setting loses if another message comes between it and its Iterate.
    static constexpr uint32_t SETTINGS = TRANSPOSES_A | TRANSPOSES_B | HAS_TAIL | HAS_BIAS | HAS_SCALES;

    static void RefuseOnMaster(const char* call)
    {
        if (Kind::isDualMaster) Refuse("with enableMixDualMaster a Matmul has no {}", "use IterateAll into GM", call);
    }

    void Adopt(const TCubeTiling* given)
    {
        tiling.Copy(given);
        single[0] = tiling.singleCoreM(), single[1] = tiling.singleCoreN(), single[2] = tiling.singleCoreK();
    }

    int BlockElements() const { return tiling.baseM() * tiling.baseN(); }

    int Count() const
    {
        const int alongK = Kind::config.isPartialOutput ? Blocks(single[2], tiling.baseK()) : 1;
        return Blocks(single[0], tiling.baseM()) * Blocks(single[1], tiling.baseN()) * alongK;
    }

    void SetOption(uint32_t option, bool isOn) { message.options = isOn ? message.options | option : message.options & ~option, lost &= ~option; }
    void SetScales(Scaling scaling, Address scales) { message.scaling = scaling, message.scales = scales, SetOption(HAS_SCALES, true); }

    template <typename... Sizes>
    void SetSizes(Sizes... sizes)
    {
        int32_t* next = message.sizes;
        ((*next++ = sizes), ...);
    }

    void SetBatch(uint32_t ofA, uint32_t ofB, uint32_t strideA, uint32_t strideB, bool adds, bool isAwaited)
    {
        message.batchA = ofA, message.batchB = ofB, message.strideA = strideA, message.strideB = strideB;
        SetOption(ADDS, adds), SetOption(IS_AWAITED, isAwaited);
    }

    template <class Side, typename T>
    static Address Offer(const GlobalTensor<T>& tensor) { return Address::Of(tensor); }

    // The cube cannot reach UB, so such an operand is copied to GM at once.
    template <class Side, typename T>
    static Address Offer(const LocalTensor<T>& tensor)
    {
        if constexpr (!POSTS) return RefuseOnMaster("operands in a LocalTensor"), Address{};
        else if constexpr (PhyPosIsL1(Side::pos)) return {tensor.GetPhyAddr()};
        else return {Ask("matmul_stage", tensor)->template As<uint64_t>()};
    }

    Address Workspace() const
    {
        if (POSTS && workspace.address_ == nullptr) Refuse("this call leaves C in a workspace, and the Matmul has none", "call SetWorkspace first");
        return Address::Of(workspace);
    }

    GlobalTensor<Out> NextInWorkspace(int elements)
    {
        if (POSTS && isSync) Refuse("only an asynchronous Iterate leaves C in the workspace", "call Iterate<false>");
        if (fetched < REPLIES_FOR_BLOCKS) AwaitReply();
        GlobalTensor<Out> next = workspace[int64_t(fetched++) * elements];
        next.SetGlobalBuffer(next.address_, elements);
        return next;
    }

    void CopyToUb(const LocalTensor<Out>& c, const GlobalTensor<Out>& from, int elements, bool isPacked) const
    {
        if constexpr (PhyPosIsL1(Kind::C::pos)) return;
        const int columns = Least(single[1], Kind::isBatched ? single[1] : tiling.baseN()), count = Least(elements, c.GetSize());
        if (Kind::C::format == CubeFormat::ND_ALIGN && isPacked && columns % C0_OF<Out> != 0) {
            CopyPadded(c, from, count / Padded(columns, C0_OF<Out>), columns, 0, 0);
        } else {
            DataCopy(c, from, DataCopyParams(1, uint16_t(count / C0_OF<Out>), 0, 0));
        }
    }

    static void AwaitCopy(bool isFromResultArea)
    {
        if constexpr (POSTS && !PhyPosIsL1(Kind::C::pos)) Tell("matmul_fetched", isFromResultArea);
    }

    void AwaitReply() const
    {
        const int client = Kind::sharesBoth ? 0 : int(GetSubBlockIdx());
        if constexpr (!ON_CUBE) CrossCoreWaitFlag(uint16_t(Kind::isDualMaster ? message.object : 2 * message.object + client));
    }

    // If both operands are shared, the first vector core speaks for both.
    bool MaySend() const
    {
        if (!isRegistered) Refuse("this Matmul is used before its REGIST_MATMUL_OBJ", "register it, or use MatmulImpl on the cube core");
        return !Kind::sharesBoth || GetSubBlockIdx() == 0;
    }

    void Send(Request request, int lines)
    {
        message.request = request;
        if (POSTS && MaySend()) Post(message, lines, Kind::sharesOne && request == Request::ITERATE_ALL);
        message.options = 0;
    }

    void SendSetting(Request request) { lost |= message.options & SETTINGS, Send(request, 1); }

    void SendWork(Request request, bool sync)
    {
        if constexpr (POSTS) {
            if (lost & ~message.options) {
                Tell("matmul_warn", "SetOrgShape, SetHF32 or SetUserDefInfo has made this Matmul forget a tail, a transpose, a bias or scales",
                     "call those three before SetTensorA, SetTensorB, SetBias and SetSingleShape");
            }
            if (request > Request::GET_C && !message.Has(STARTS | IS_FAKE)) {
                Refuse("this Matmul has no new operand since its last message", "call SetTensorA or SetTensorB after SetOrgShape, for each product");
            }
            if (Kind::isBatched != (request >= Request::BATCH)) {
                Refuse("in a mixed kernel, only a Matmul whose types have a LayoutMode takes batches, and it takes nothing else", "check the MatmulTypes");
            }
        }
        lost = 0, SetOption(IS_SYNC, sync), Send(request, message.Has(STARTS) ? 2 : 1);
    }

    void Order(Request request, Address c, const Writing& writing, bool sync)
    {
        RefuseOnMaster("call but IterateAll");
        message.c = c, message.atomic = writing.atomic, SetOption(IS_SEQUENTIAL, writing.isSequential);
        SendWork(request, sync), message.atomic = 0;
        if (sync) AwaitReply();
    }

    Message message;
    Tiling<Kind> tiling;
    GlobalTensor<Out> workspace;
    int single[3] = {}, iterated = 0, fetched = 0;
    uint32_t lost = 0;
    bool isSync = false, isRegistered = false;
};

}  // namespace ascend_sim::mm
