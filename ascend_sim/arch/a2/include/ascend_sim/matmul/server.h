// The cube core of a mixed kernel, which runs the Matmuls that its vector cores ask for.
#pragma once

#include "ascend_sim/matmul/impl.h"
#include "ascend_sim/matmul/message.h"

namespace ascend_sim::mm {

// The cube's side of one Matmul object. Each vector core has its own state there, unless they share an operand.
template <class Kind>
class Service {
    using In = typename Kind::In;
    using Out = typename Kind::Out;
    using BiasT = typename Kind::Bias::T;

public:
    Direct<Kind>& Of(int client) { return matmuls[IS_ONE ? 0 : client]; }

    void Init(int client, const TCubeTiling* tiling)
    {
        Of(client).SetSubBlockIdx(uint8_t(IS_ONE ? 0 : client)), Of(client).Init(tiling);
        if constexpr (Kind::sharesOne) shapes[client] = ShapeOf(Of(client).ProductForServer());
    }

    // `words` is the whole message. Says whether the server now listens to this client alone, as it is amid a product.
    bool Serve(const Message& message, const Value* words, int client)
    {
        if (message.request == Request::INIT) {
            const TCubeTiling tiling = PartOf<TCubeTiling>(words + sizeof(Message) / sizeof(uint64_t));
            return Init(client, &tiling), false;
        }
        Product<Kind>& product = Of(client).ProductForServer();
        if constexpr (Kind::sharesOne) Restore(product, shapes[client]);
        const bool stays = Answer(message, client);
        if constexpr (Kind::sharesOne) shapes[client] = ShapeOf(product);
        return stays;
    }

private:
    static constexpr bool IS_ONE = Kind::sharesOne || Kind::sharesBoth || Kind::isDualMaster;

    struct Shape {
        int m, n, k, orgM, orgN, orgKa, orgKb, orgKc;
    };

    static Shape ShapeOf(const Product<Kind>& p) { return {p.singleM, p.singleN, p.singleK, p.orgM, p.orgN, p.orgKa, p.orgKb, p.orgKc}; }
    static void Restore(Product<Kind>& p, const Shape& s) { p.SetTail(s.m, s.n, s.k), p.SetOrgShape(s.orgM, s.orgN, s.orgKa, s.orgKb, s.orgKc); }

    static void Reply(const Message& message, int client) { Tell("matmul_reply", 2 * message.object + client, Kind::sharesBoth ? -1 : client); }

    bool Answer(const Message& message, int client)
    {
        Direct<Kind>& matmul = Of(client);
        const int32_t* sizes = message.sizes;
        switch (message.request) {
            case Request::ORG_SHAPE: return matmul.SetOrgShape(sizes[0], sizes[1], sizes[2], sizes[3], sizes[4]), false;
            case Request::HF32: return matmul.SetHF32(sizes[0], sizes[1]), false;
            case Request::USER_INFO: return matmul.SetUserDefInfo(message.word), false;
            case Request::END: return matmul.End(), false;
            default: break;
        }
        if (message.Has(IS_FAKE)) return Reply(message, client), false;
        if (message.Has(STARTS)) Start(matmul, message);
        if constexpr (Kind::isBatched) return RunBatches(matmul, message, client), false;
        else return Run(matmul.ProductForServer(), message, client);
    }

    static void Start(Direct<Kind>& matmul, const Message& message)
    {
        SetOperands(matmul, message, 0, 0, 0);
        if (message.Has(HAS_TAIL)) matmul.SetTail(message.sizes[0], message.sizes[1], message.sizes[2]);
        matmul.SetSelfDefineData(message.word);
        if (!Kind::mayScale || !message.Has(HAS_SCALES)) return;
        if (message.scaling == Scaling::SCALAR) matmul.SetQuantScalar(message.scales.bits);
        else if (message.scaling == Scaling::FROM_GM) matmul.SetQuantVector(message.scales.InGm<uint64_t>());
        else matmul.SetQuantVector(message.scales.InL1<uint64_t>());
    }

    // What lay in UB has been copied to GM, and what goes to UB is written there.
    template <class Side>
    static auto At(const Address& address, int64_t offset)
    {
        if constexpr (PhyPosIsL1(Side::pos)) return address.InL1<typename Side::T>()[uint32_t(offset)];
        else return address.InGm<typename Side::T>()[offset];
    }

    static void SetOperands(Direct<Kind>& matmul, const Message& message, int64_t inA, int64_t inB, int64_t inBias)
    {
        matmul.SetTensorA(At<typename Kind::A>(message.a, inA), message.Has(TRANSPOSES_A));
        matmul.SetTensorB(At<typename Kind::B>(message.b, inB), message.Has(TRANSPOSES_B));
        if (message.Has(HAS_BIAS)) matmul.SetBias(At<typename Kind::Bias>(message.bias, inBias));
        else matmul.DisableBias();
    }

    static bool Run(Product<Kind>& product, const Message& message, int client)
    {
        const bool iterates = message.request == Request::ITERATE, fetches = message.request == Request::GET_C;
        const Writing writing{uint8_t(message.atomic), message.Has(IS_SEQUENTIAL) || iterates};
        int blocks = 0;
        while (fetches || product.Iterate(message.Has(ADDS))) {
            if (iterates && message.Has(IS_SYNC)) return true;
            product.Store(At<typename Kind::C>(message.c, writing.isSequential ? int64_t(blocks) * product.BlockElements() : 0), writing);
            if (++blocks < REPLIES_FOR_BLOCKS && iterates) Reply(message, client);
            if (fetches) break;
        }
        if (iterates ? blocks >= REPLIES_FOR_BLOCKS : message.Has(IS_SYNC | IS_AWAITED)) Reply(message, client);
        if (!fetches) product.End();
        return fetches;
    }

    static void RunBatches(Direct<Kind>& matmul, const Message& message, int client)
    {
        const AllAxes<Kind> axes(matmul.ProductForServer().tiling);
        const int loops = message.request == Request::N_BATCH ? message.batchLoops : 1, ofA = message.batchA, ofB = message.batchB;
        const int ofC = Most(ofA, ofB) / axes.Summed(), biasRow = matmul.ProductForServer().tiling.CLayoutInfoS2();
        const bool repliesToEach = message.request == Request::N_BATCH && !message.Has(IS_SYNC | IS_AWAITED);
        matmul.SetBatchNum(ofA, ofB);
        for (int loop = 0; loop < loops; ++loop) {
            if (loop > 0) SetOperands(matmul, message, axes.a.Offset(loop * ofA), axes.b.Offset(loop * ofB), int64_t(loop) * ofC * biasRow);
            matmul.IterateBatch(At<typename Kind::C>(message.c, loop ? axes.c.Offset(loop * ofC) : 0), message.Has(ADDS), uint8_t(message.atomic),
                                message.Has(IS_SEQUENTIAL), message.strideA, message.strideB);
            if (repliesToEach && loop + 1 < REPLIES_FOR_BLOCKS) Reply(message, client);
        }
        if (repliesToEach ? loops >= REPLIES_FOR_BLOCKS : message.Has(IS_SYNC | IS_AWAITED)) Reply(message, client);
    }

    Direct<Kind> matmuls[IS_ONE ? 1 : 2];
    Shape shapes[2] = {};
};

}  // namespace ascend_sim::mm
