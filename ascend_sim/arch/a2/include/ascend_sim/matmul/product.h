// One core's product C = A·B + bias on the cube, a block of C at a time.
#pragma once

#include "ascend_sim/matmul/bias.h"
#include "ascend_sim/matmul/output.h"

namespace ascend_sim::mm {

// The Matmul that last filled L1, which all of a core's Matmuls share.
inline thread_local const void* lastInL1 = nullptr;

template <class Kind>
class Product {
    using In = typename Kind::In;
    using Sum = typename Kind::Sum;

public:
    Tiling<Kind> tiling;
    Operand<Kind, true> a;
    Operand<Kind, false> b;
    BiasRow<Kind> bias;
    Output<Kind> output;
    UserWords words;
    int singleM = 0, singleN = 0, singleK = 0;
    int orgM = 0, orgN = 0, orgKa = 0, orgKb = 0, orgKc = 0;
    int subBlock = 0;
    int l1Start = 0;
    std::conditional_t<Kind::hasBlockScales, BlockScales<Kind, true>, Nothing> scalesOfA;
    std::conditional_t<Kind::hasBlockScales, BlockScales<Kind, false>, Nothing> scalesOfB;

    void Init(const TCubeTiling* given)
    {
        if (isReady) End();
        tiling.Copy(given);
        singleM = tiling.singleCoreM(), singleN = tiling.singleCoreN(), singleK = tiling.singleCoreK();
        SetOrgShape(tiling.M(), tiling.N(), tiling.Ka(), tiling.Kb(), 0);
        isReady = true, isPlanned = false, bias.isOn = false, output.scaling = Scaling::NONE;
        if constexpr (ON_CUBE) ClaimMemory();
    }

    void SetOrgShape(int m, int n, int ka, int kb, int kc) { orgM = m, orgN = n, orgKa = ka, orgKb = kb, orgKc = kc; }

    void SetTail(int m, int n, int k)
    {
        if (m != -1) singleM = m;
        if (n != -1) singleN = n;
        if (k != -1) singleK = k;
    }

    // The next Iterate starts from the first block.
    void Rewind() { progress = Progress::NEW; }
    bool IsDone() const { return progress == Progress::DONE; }
    int BlockElements() const { return tiling.baseM() * tiling.baseN(); }
    int ElementsInL0C() const { return Padded(m.Extent(walk.Row())) * Padded(n.Extent(walk.Column())); }

    // `own` is the kernel's place in L0C, if it manages that itself.
    [[gnu::always_inline]] bool Iterate(bool adds, const LocalTensor<Sum>* own = nullptr)
    {
        if (adds) bias.isOn = false;
        if (!Advance()) return false;
        if constexpr (ON_CUBE) {
            if (own == nullptr) TakeL0C(adds);
            if (!IsLeftOut()) Multiply(own ? *own : SumsOf(0), adds);
        }
        return true;
    }

    template <typename Tensor>
    void Store(const Tensor& c, const Writing& writing)
    {
        if constexpr (ON_CUBE) {
            if (progress != Progress::RUNNING) return Refuse("GetTensorC has no block of C to give", "call it after an Iterate that returns true");
            if constexpr (!Kind::hasUnitFlag) inL0C.Resume(), Pass(HardEvent::M_FIX);
            for (int which = 0; which < Count() && !IsLeftOut(); ++which) {
                const int row = walk.Row(which), column = walk.Column(which);
                const Piece piece{row, column, row * m.base, column * n.base, m.Extent(row), n.Extent(column)};
                output.Write(c[writing.isSequential ? which * BlockElements() : 0], SumsOf(which), piece, writing, words);
            }
            if constexpr (!Kind::hasUnitFlag) inL0C.Leave();
            isUnread = false;
        }
    }

    // After this, another Matmul may use L1 and L0C.
    void End()
    {
        if constexpr (ON_CUBE) {
            if (!isReady) return;
            if (!a.IS_SHARED) a.Drain();
            if (!b.IS_SHARED) b.Drain();
            bias.Drain();
            if constexpr (Kind::hasBlockScales) scalesOfA.Drain(), scalesOfB.Drain();
            if constexpr (Kind::hasUnitFlag) Pass(HardEvent::FIX_M);
            else inL0C.Drain();
        }
    }

    // For a batch, which lays out L1 itself.
    void PlaceRowsAt(int address)
    {
        bias.address = address, output.address = address + (tiling.isBias() && !bias.IS_RESIDENT ? bias.BytesFor(tiling.baseN()) : 0);
    }

private:
    enum class Progress { NEW, RUNNING, DONE };

    void ClaimMemory()
    {
        RequirePipe();
        const bool hasHalf = tiling.shareMode() == 1 && subBlock == 1;
        const int l0cBytes = PhyPosIsL0C(Kind::C::pos) ? 0 : tiling.shareL0CSize();
        l1Start = AskPipe("share", LocalTensor<uint8_t>({0, 0, uint8_t(TPosition::A1)}), tiling.shareL1Size())->template As<int>();
        l0cStart = AskPipe("share", LocalTensor<uint8_t>({0, 0, uint8_t(TPosition::CO1)}), l0cBytes)->template As<int>();
        if (hasHalf) l1Start += tiling.shareL1Size() / 2, l0cStart += l0cBytes / 2;
        Ask<CubeWork>("matmul_check_tiling", tiling, l0cStart, PhyPosIsL0C(Kind::C::pos) ? 0 : tiling.BuffersInL0C() * Kind::blocksAtOnce);
        blockInL0C = Padded(tiling.baseM()) * Padded(tiling.baseN()), inL0C.count = tiling.BuffersInL0C();
        if (!PhyPosIsL0C(Kind::C::pos)) sums = LocalTensor<Sum>(TPosition::CO1, l0cStart, inL0C.count * Kind::blocksAtOnce * blockInL0C);
        l0.Place();
    }

    int Count() const { return Kind::blocksAtOnce == 1 ? 1 : walk.Count(); }
    bool IsLeftOut() const { return (Kind::isUpper && walk.Row() > walk.Column()) || (Kind::isLower && walk.Row() < walk.Column()); }
    LocalTensor<Sum> SumsOf(int which) const { return sums[(inL0C.Current() * Kind::blocksAtOnce + which) * blockInL0C]; }

    bool Advance()
    {
        isFirst = progress == Progress::NEW;
        if (isFirst) return Begin(), true;
        if (progress == Progress::DONE) return false;
        if (Kind::config.isPartialOutput && ++partialK < k.blocks) return true;
        partialK = 0;
        if (walk.Next()) return true;
        progress = Progress::DONE;
        if (ON_CUBE && !a.IS_SHARED) a.Forget();
        if (ON_CUBE && !b.IS_SHARED) b.Forget();
        return false;
    }

    void Begin()
    {
        if (ON_CUBE && !isReady) Refuse("this Matmul has no tiling", "call its Init, or give REGIST_MATMUL_OBJ a tiling");
        m = {singleM, Most(tiling.baseM(), 1)}, n = {singleN, Most(tiling.baseN(), 1)}, k = {singleK, Most(tiling.baseK(), 1)};
        // A batch finishes each row of C, or each column, before the next.
        const bool groupsM = tiling.GoesAlongNFirst() && !Kind::config.doSpecialMDL;
        const int step = Kind::loadsBatches ? (groupsM ? m : n).blocks : groupsM ? tiling.stepM() : tiling.stepN();
        walk.Start(Most(m.blocks, 1), Most(n.blocks, 1), groupsM, Most(step, 1), Kind::blocksAtOnce);
        progress = Progress::RUNNING, partialK = 0;
        if constexpr (ON_CUBE) Prepare();
    }

    void Prepare()
    {
        if constexpr (Kind::sharesOne) {
            if (lastInL1 != this) a.Drain(), b.Drain();
        }
        lastInL1 = this;
        a.Shape(m, k, orgM, orgKa), b.Shape(n, k, orgN, orgKb);
        if constexpr (Kind::hasBlockScales) scalesOfA.Shape(m, k, orgM, orgKa), scalesOfB.Shape(n, k, orgN, orgKb);
        if constexpr (!Kind::loadsBatches) output.wholeRows = orgM, output.pitch = output.PitchFor(orgKc ? orgKc : orgN);
        const bool plans = !isPlanned || !a.FitsItsPlan() || !b.FitsItsPlan();
        if (plans) Plan();
        Check();
        if (plans) a.Place(l1Start, aBytes), b.Place(l1Start + aBytes, bBytes), isPlanned = true;
        if constexpr (Kind::config.enableKdimReorderLoad && Kind::isMdl) {
            // Cores that share an operand start at different places along K.
            const int step = Most(tiling.stepKa(), tiling.stepKb());
            firstK = int(GetBlockIdx() % Blocks(k.blocks, step)) * step;
        }
    }

    // As on the chip it goes by the tiling's own K, so that a shorter tail changes nothing.
    void Plan()
    {
        a.Drain(), b.Drain(), bias.Drain();
        const int kBlocks = Most(k.blocks, Blocks(tiling.singleCoreK(), k.base));
        aBytes = a.Plan(tiling, kBlocks, walk.GroupsM()), bBytes = b.Plan(tiling, kBlocks, !walk.GroupsM());
        if constexpr (Kind::hasBlockScales) {
            // Each operand's scales lie behind its tiles.
            aBytes += scalesOfA.Place(tiling, l1Start + aBytes);
            bBytes += scalesOfB.Place(tiling, l1Start + aBytes + bBytes);
        }
        if constexpr (!Kind::loadsBatches) PlaceRowsAt(l1Start + aBytes + bBytes);
    }

    template <class Side, typename Own>
    static auto FactsOf(const Own& operand, bool isGiven)
    {
        const bool isShort = operand.IS_SHARED && operand.Wanted() > operand.Kept();
        return Facts{{int(Side::format), operand.IS_RESIDENT, operand.isTransposed, isGiven, isShort ? operand.Wanted() : 0}};
    }

    struct Facts {
        int values[5];
        friend void PutForSimulator(const Facts& facts) { Put(facts.values); }
    };

    void Check() const
    {
        const int end = Kind::mayScale && output.scaling == Scaling::FROM_GM ? output.address + output.BytesFor(n.base)
                        : bias.isOn && !bias.IS_RESIDENT                     ? output.address
                                                                             : l1Start + aBytes + bBytes;
        const int shape[] = {singleM, singleN, singleK, orgM, orgN, orgKa, orgKb};
        Tell("matmul_check_product", tiling, shape, Keyword{"dtype", Type<In>{}},
             Keyword{"a", FactsOf<typename Kind::A>(a, a.IS_RESIDENT ? a.resident.GetPosition() != 0 : a.matrix.start.address_ != nullptr)},
             Keyword{"b", FactsOf<typename Kind::B>(b, b.IS_RESIDENT ? b.resident.GetPosition() != 0 : b.matrix.start.address_ != nullptr)},
             Keyword{"bias", bias.isOn ? TypeName<typename Kind::Bias::T>() : ""}, Keyword{"l1_end", end},
             Keyword{"l1_start", l1Start}, Keyword{"halves_l0", tiling.HalvesL0()},
             Keyword{"template", Kind::keepsRowsOfA ? "NBuffer33" : Kind::config.doSpecialMDL ? "SpecialMDL" : Kind::isMdl ? "MDL" : "Norm"},
             Keyword{"is_sparse", Kind::isSparse}, Keyword{"checks_pitch", Kind::config.intrinsicsCheck},
             Keyword{"lacks_scales", Kind::isScaled && output.scaling == Scaling::NONE},
             Keyword{"takes_bf16_bias", IS_NARROW_BIAS<bfloat16_t>});
    }

    void TakeL0C(bool adds)
    {
        if constexpr (PhyPosIsL0C(Kind::C::pos)) {
            Refuse("this Matmul's C is at CO1, so Iterate needs a tensor there", "call Iterate(enPartialSum, tensor)");
        } else if constexpr (Kind::hasUnitFlag) {
            if (isUnread) Refuse("with the unit flag, Iterate hangs unless GetTensorC has taken the block before", "call GetTensorC, or set enUnitFlag to false");
            isUnread = !IsLeftOut();
        } else if (adds) {
            inL0C.Resume();
        } else {
            inL0C.Take();
        }
    }

    // The scalar unit runs this for every mmad. As with the vendor's, it is inlined, so that the state can stay in registers.
    [[gnu::flatten, gnu::always_inline]] void Multiply(const LocalTensor<Sum>& first, bool adds)
    {
        const bool hasA = l0.Enter(tiling.HalvesL0()) && Kind::keepsAInL0 && !isFirst && m.blocks == 1 && k.blocks == 1;
        a.EnterStage(walk.Stage(true)), b.EnterStage(walk.Stage(false));
        const int steps = Kind::config.isPartialOutput ? 1 : k.blocks;
        for (int done = 0, at = Kind::config.isPartialOutput ? partialK : firstK; done < steps; ++done, at = at + 1 == k.blocks ? 0 : at + 1) {
            for (int which = 0; which < Count(); ++which) {
                // The two blocks of Norm's outer product load the operand that they share once.
                const bool shares = which == 1 && !Kind::isMdl;
                const Step step{walk.Row(which), walk.Column(which), at, !hasA && !(shares && !walk.GroupsM()), !(shares && walk.GroupsM()),
                                done == 0 && !adds, done == steps - 1};
                MultiplyOnce(first[which * blockInL0C], step);
            }
        }
    }

    // One mmad, by its blocks.
    struct Step {
        int row, column, k;
        bool loadsA, loadsB, starts, ends;
    };

    void MultiplyOnce(const LocalTensor<Sum>& c, const Step& step)
    {
        const int rows = m.Extent(step.row), columns = n.Extent(step.column), depth = Kind::Deep(k.Extent(step.k));
        a.Approach(step.row, step.k), b.Approach(step.column, step.k);
        const Block<In>* left = step.loadsA ? &a.Fetch(step.row, step.k, words) : nullptr;
        const Block<In>* right = step.loadsB ? &b.Fetch(step.column, step.k, words) : nullptr;
        if constexpr (Kind::hasBlockScales) scalesOfA.Fetch(step.row, step.k), scalesOfB.Fetch(step.column, step.k);
        if constexpr (Kind::isMdl && Kind::config.doMTE2Preload == 1) a.Preload(false, words);
        if constexpr (Kind::isMdl && Kind::config.doMTE2Preload > 1) b.Preload(Kind::config.doMTE2Preload == 3, words);
        const bool hasBias = Kind::config.enableSetBias && step.starts && bias.isOn && partialK == 0;
        if (hasBias) bias.Load(step.column * n.base, columns);

        l0.AwaitTurn();
        if (step.loadsA) Kind::isGemv ? l0.LoadVector(*left, depth) : l0.LoadA(*left, rows, depth);
        if constexpr (Kind::isSparse) l0.LoadSparseB(*right, b.IndexOfTile(), columns, depth);
        else if (step.loadsB) l0.LoadB(*right, columns, depth);
        if constexpr (Kind::hasBlockScales) {
            if (step.loadsA) scalesOfA.Load(l0.Left(), step.k);
            if (step.loadsB) scalesOfB.Load(l0.Right(), step.k);
        }
        l0.AwaitLoads();

        // With m = 1 the cube would read A as a plain vector.
        MmadParams params(uint16_t(Kind::isGemv ? 1 : rows == 1 ? FRACTAL_ROWS : rows), uint16_t(columns), uint16_t(depth),
                          Kind::hasUnitFlag ? 2 + step.ends : 0, hasBias, step.starts && !hasBias);
        params.kDirectionAlign = PADS_TRANSPOSED_K && std::is_same_v<In, float> && a.isTransposed;
        if constexpr (Kind::isSparse) MmadWithSparse(c, l0.Left(), l0.Right(), params);
        else if constexpr (Kind::hasBlockScales) MmadMx(c, l0.Left(), l0.Right().template ReinterpretCast<typename Kind::B::T>(), params);
        else if constexpr (Kind::hasOneType) Mmad(c, l0.Left(), l0.Right(), params);
        else Mmad(c, l0.Left(), l0.Right().template ReinterpretCast<typename Kind::B::T>(), params);
        if (params.m / FRACTAL_ROWS * (columns / FRACTAL_ROWS) < LEAST_ORDERED) PipeBarrier<PIPE_M>();
        l0.EndTurn();
        if (hasBias) bias.Free();
    }

    static constexpr int LEAST_ORDERED = 10;  // an mmad of fewer fractals may be overtaken by the next

    Axis m, n, k;
    Walk walk;
    L0Buffers<In> l0;
    Turns<HardEvent::FIX_M> inL0C;
    LocalTensor<Sum> sums;
    int l0cStart = 0, blockInL0C = 0, aBytes = 0, bBytes = 0, firstK = 0, partialK = 0;
    Progress progress = Progress::NEW;
    bool isReady = false, isPlanned = false, isFirst = false, isUnread = false;
};

}  // namespace ascend_sim::mm
