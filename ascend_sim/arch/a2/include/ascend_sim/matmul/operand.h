// A or B on its way through L1. It comes in tiles: one base block in the Norm template, and a step of them in MDL.
// The first tiles that a stage of the walk uses may be kept for the rest of it. The others take turns in one or two buffers.
#pragma once

#include "ascend_sim/matmul/events.h"
#include "ascend_sim/matmul/kind.h"
#include "ascend_sim/matmul/l0.h"
#include "ascend_sim/matmul/l1_copies.h"
#include "ascend_sim/matmul/walk.h"

namespace ascend_sim::mm {

// What the callbacks get from SetUserDefInfo and SetSelfDefineData.
struct UserWords {
    uint64_t info = 0, data = 0;
};

// An operand in UB then has the shape of one core's product, with each row padded to 32 B, whatever the original shape.
inline thread_local bool takesTilesFromUb = false;

template <class Kind, bool isA>
class Operand {
    using Type = std::conditional_t<isA, typename Kind::A, typename Kind::B>;
    using T = typename Kind::In;

public:
    static constexpr bool IS_RESIDENT = PhyPosIsL1(Type::pos) || Kind::loadsBatches;  // another has put all of it in L1
    static constexpr bool IS_SHARED = Type::ibShare && Kind::config.doIBShareNorm;  // it outlasts a product

    Stored<T> matrix;
    LocalTensor<T> resident;
    GlobalTensor<uint8_t> sparseIndex;
    bool isTransposed = Type::isTrans;

    bool RowsAreK() const { return isA == isTransposed; }

    void Set(const GlobalTensor<T>& start, bool transposes)
    {
        transposes ^= Type::format == CubeFormat::COLUMN_MAJOR;  // which is the transposed matrix by rows
        if (!IS_SHARED || start.address_ != matrix.start.address_ || transposes != isTransposed) Forget();
        matrix.start = start, isTransposed = transposes;
    }

    // Before a product. `whole` is the original M or N, and `wholeK` this operand's original K.
    void Shape(const Axis& outerIn, const Axis& kIn, int whole, int wholeK)
    {
        if constexpr (PASSES_UB_TO_L1 && PhyPosIsUB(Type::pos)) {
            if (takesTilesFromUb) whole = Padded(outerIn.size, RowsAreK() ? C0_OF<T> : 1), wholeK = Padded(kIn.size, RowsAreK() ? 1 : C0_OF<T>);
        }
        const int rows = RowsAreK() ? wholeK : whole, columns = (RowsAreK() ? whole : wholeK) / SQUEEZE;
        if (outer.size != outerIn.size || k.size != kIn.size || matrix.rows != rows || matrix.columns != columns) Forget();
        outer = outerIn, k = kIn, matrix.rows = rows, matrix.columns = columns;
        block.rowsAreK = RowsAreK();
        if constexpr (IS_RESIDENT) {
            // With a whole constant tiling, MDL takes the original shape for that of the tile in L1.
            constexpr bool isOriginal = Kind::isMdl && Kind::constants.singleCoreK != -1;
            Frame(resident, isOriginal ? whole : outer.size, isOriginal ? wholeK : k.size);
        }
    }

    bool FitsItsPlan() const { return IS_RESIDENT || (TileBytes() <= tileBytes && (turns.count != 0 || Wanted() <= kept)); }

    // Shares out the depth that the tiling gives, and returns the bytes that it takes.
    int Plan(const Tiling<Kind>& tiling, int plannedKBlocks, bool isGroupedIn)
    {
        if constexpr (IS_RESIDENT) return 0;
        const int depth = isA ? tiling.depthA1() : tiling.depthB1();
        step = isA ? tiling.stepM() : tiling.stepN(), isGrouped = isGroupedIn || IS_SHARED;
        if constexpr (Kind::isMdl) {
            outerStep = Kind::keepsRowsOfA ? 1 : step, kStep = isA ? tiling.stepKa() : tiling.stepKb();
            kept = Kind::keepsRowsOfA && isA ? step : 0;
            turns.count = kept ? 0 : depth / (step * kStep) % 2 == 0 ? 2 : 1;
        } else if (IS_SHARED) {
            kept = depth, turns.count = 0, step = MOST_KEPT;
        } else {
            const bool holdsAll = depth >= plannedKBlocks * step && !(depth == 2 && plannedKBlocks == 1);
            turns.count = holdsAll ? 0 : Least(depth, 2), kept = depth - turns.count;
        }
        kept = Least(kept, MOST_KEPT), tileBytes = TileBytes();
        return (kept + turns.count) * tileBytes;
    }

    void Place(int address, int bytes)
    {
        if constexpr (!IS_RESIDENT) area = LocalTensor<uint8_t>(isA ? TPosition::A1 : TPosition::B1, address, bytes);
    }

    int Wanted() const { return (isGrouped ? Least(step, outer.blocks) : 1) * Blocks(k.blocks, KStep()); }  // tiles in a stage
    int Kept() const { return kept; }

    void EnterStage(int stageIn)
    {
        if (!IS_RESIDENT && !IS_SHARED && stageIn != stage) DropKept(), stage = stageIn;
    }

    // Frees the buffer in use, unless it has this block too. Both operands do so before either waits for a copy.
    void Approach(int outerBlock, int kBlock)
    {
        if (!IS_RESIDENT && !Holds(outerBlock, kBlock)) turns.Leave(), here = {};
    }

    const Block<T>& Fetch(int outerBlock, int kBlock, const UserWords& words)
    {
        if constexpr (IS_RESIDENT) {
            Point(outerBlock * outer.base, kBlock * k.base);
        } else {
            if (!Holds(outerBlock, kBlock)) Bring({outerBlock - outerBlock % OuterStep(), kBlock - kBlock % KStep()}, words);
            const int outerPitch = RowsAreK() ? Padded(outer.base, C0) : outer.base, kPitch = RowsAreK() ? k.base : Padded(k.base / SQUEEZE, C0);
            Point((outerBlock - here.outer) * outerPitch, (kBlock - here.k) * kPitch);
        }
        return block;
    }

    // Starts the copy of the next tile along M or N, or else along K, if there is one and a buffer for it.
    void Preload(bool alongK, const UserWords& words)
    {
        if constexpr (!IS_RESIDENT) {
            const Corner next = alongK ? Corner{here.outer, here.k + kStep} : Corner{here.outer + outerStep, 0};
            if (turns.count < 2 || ahead.outer >= 0 || next.outer >= outer.blocks || next.k >= k.blocks) return;
            turns.AwaitFollowing();
            Copy(TileAt(kept + turns.Following()), ahead = next, words);
            arrival.Set(HardEvent::MTE2_MTE1);
        }
    }

    LocalTensor<uint8_t> IndexOfTile() const { return block.tile.template ReinterpretCast<uint8_t>()[tileBytes / 5 * 4]; }

    // What L1 holds is out of date.
    void Forget()
    {
        if constexpr (!IS_RESIDENT) DropKept(), DropAhead(), turns.Leave(), here = {};
    }

    void Drain()
    {
        if constexpr (!IS_RESIDENT) Forget(), keptFreed.Wait(), turns.Drain();
    }

private:
    static constexpr int C0 = C0_OF<T>, MOST_KEPT = 1024;  // so many fractals fill L1
    static constexpr int SQUEEZE = !isA && Kind::isSparse ? 2 : 1;  // of K

    // A tile, by its first base block.
    struct Corner {
        int outer = -MOST_KEPT, k = 0;
    };

    int OuterStep() const { return Kind::isMdl ? outerStep : 1; }
    int KStep() const { return Kind::isMdl ? kStep : 1; }
    LocalTensor<T> TileAt(int place) const { return area[place * tileBytes].template ReinterpretCast<T>(); }

    bool Holds(int outerBlock, int kBlock) const
    {
        return Kind::isMdl && unsigned(outerBlock - here.outer) < unsigned(outerStep) && unsigned(kBlock - here.k) < unsigned(kStep);
    }

    int TileBytes() const
    {
        const int rows = RowsAreK() ? KStep() * k.base : OuterStep() * outer.base;
        const int width = RowsAreK() ? OuterStep() * WidthOf<T>(outer.base, true) : KStep() * WidthOf<T>(k.base / SQUEEZE, false);
        const int bytes = BytesIn<T>(HeightOf<T>(rows, RowsAreK()) * width);
        return SQUEEZE == 2 ? bytes / 4 * 5 : bytes;
    }

    void Point(int alongOuter, int alongK) { block.row = RowsAreK() ? alongK : alongOuter, block.column = RowsAreK() ? alongOuter : alongK; }

    void Frame(const LocalTensor<T>& tile, int outerExtent, int kExtent)
    {
        const int columnBase = RowsAreK() ? outer.base : k.base, columns = RowsAreK() ? outerExtent : kExtent;
        const int gaps = IS_RESIDENT || columnBase % C0 == 0 ? 0 : (columns - 1) / columnBase * (Padded(columnBase, C0) - columnBase);
        block.tile = tile, block.height = HeightOf<T>(RowsAreK() ? kExtent : outerExtent, RowsAreK());
        block.width = WidthOf<T>(columns + gaps, RowsAreK());
    }

    void Bring(Corner corner, const UserWords& words)
    {
        int place = kept ? corner.k / KStep() : 0;
        if (kept && isGrouped) place += corner.outer % step * Blocks(k.blocks, KStep());
        bool isThere = false;
        if (place < kept) {
            isThere = isKept[place / 64] >> place % 64 & 1;
            keptFreed.Wait();
            isKept[place / 64] |= uint64_t{1} << place % 64, keepsAny = true;
        } else {
            isThere = ahead.outer == corner.outer && ahead.k == corner.k;
            if (isThere) arrival.Wait(), ahead = {};
            else DropAhead();
            place = kept + turns.Take();
        }
        here = corner;
        Frame(TileAt(place), outer.Extent(corner.outer, OuterStep()), Kind::Deep(k.Extent(corner.k, KStep())));
        if (!isThere) Copy(block.tile, corner, words), Pass(HardEvent::MTE2_MTE1);
    }

    void Copy(const LocalTensor<T>& tile, Corner corner, const UserWords& words) const
    {
        const int outerExtent = outer.Extent(corner.outer, OuterStep()), kExtent = k.Extent(corner.k, KStep());
        if constexpr (constexpr auto own = isA ? Kind::Callbacks::CopyA1Ptr : Kind::Callbacks::CopyB1Ptr; own != nullptr) {
            const OwnLines lines;
            const LocalTensor<int8_t> bytes = tile.template ReinterpretCast<int8_t>();
            if (isA) own(bytes, matrix.start.address_, corner.outer, corner.k, outerExtent, kExtent, words.info, words.data);
            else own(bytes, matrix.start.address_, corner.k, corner.outer, kExtent, outerExtent, words.info, words.data);
        } else {
            const int outerStart = corner.outer * outer.base, kStart = corner.k * k.base;
            const Window window = RowsAreK() ? Window{kStart, outerStart, kExtent, outerExtent}
                                             : Window{outerStart, kStart / SQUEEZE, outerExtent, Blocks(kExtent, SQUEEZE)};
            CopyWindow(tile, window, RowsAreK() ? outer.base : k.base / SQUEEZE);
        }
    }

    // Each base block must begin a strip, so blocks of another width are copied one by one.
    void CopyWindow(const LocalTensor<T>& tile, const Window& window, int columnBase) const
    {
        const int height = HeightOf<T>(RowsAreK() ? Kind::Deep(window.rows) : window.rows, RowsAreK());
        const int piece = columnBase % C0 == 0 ? window.columns : columnBase;
        for (int done = 0, column = 0; done < window.columns; done += piece, column += Padded(piece, C0)) {
            const int before = Type::format == CubeFormat::VECTOR ? column : column * height;
            CopyTile<Type::format>(tile[before], height, matrix, {window.row, window.column + done, window.rows, Least(piece, window.columns - done)});
        }
        if constexpr (Kind::hasBlockScales) ClearTail(tile, window, height, Blocks(window.columns, piece) * Blocks(piece, C0));
        if constexpr (SQUEEZE == 2) {
            const int storedHeight = Padded(matrix.rows), rowBytes = C0 / 4;
            CopyStrips(tile.template ReinterpretCast<uint8_t>()[tileBytes / 5 * 4], height,
                       sparseIndex[int64_t(window.column) / 4 * storedHeight + window.row * rowBytes], storedHeight, height,
                       Blocks(window.columns, C0), rowBytes);
        }
    }

    // The cube reads on to a whole multiple of K, where it must find zeros.
    void ClearTail(const LocalTensor<T>& tile, const Window& window, int height, int strips) const
    {
        const LocalTensor<uint16_t> words = tile.template ReinterpretCast<uint16_t>();
        constexpr int block = C0_OF<uint16_t>;
        const int missing = RowsAreK() ? height - window.rows : (Kind::Deep(window.columns) / C0 - strips) * height;
        if (missing == 0) return;
        if (RowsAreK()) Fill(words[window.rows * block], {uint16_t(strips), uint16_t(missing), uint16_t(window.rows), 0});
        else Fill(words[strips * height * block], {1, uint16_t(missing), 0, 0});
    }

    void DropKept()
    {
        if (!keepsAny) return;
        keptFreed.Set(HardEvent::MTE1_MTE2), keepsAny = false, here = {};
        for (int word = 0; word * 64 < kept; ++word) isKept[word] = 0;
    }

    // A copy that came too early must end before the next one into its buffer begins.
    void DropAhead()
    {
        if (Kind::config.doMTE2Preload && ahead.outer >= 0) arrival.Wait(), Pass(HardEvent::MTE1_MTE2), ahead = {};
    }

    Axis outer, k;
    Block<T> block;
    LocalTensor<uint8_t> area;
    int step = 1, outerStep = 1, kStep = 1, tileBytes = 0, kept = 0, stage = 0;
    bool isGrouped = false, keepsAny = false;
    Corner here, ahead;
    uint64_t isKept[MOST_KEPT / 64] = {};
    Fence keptFreed, arrival;
    Turns<HardEvent::MTE1_MTE2> turns;
};

}  // namespace ascend_sim::mm
