// Copies from GM into tiles of L1, which are in NZ: strips of 32 bytes, each of `height` rows.
#pragma once

#include "ascend_sim/matmul/types.h"

namespace ascend_sim::mm {

constexpr int MOST_IN_FIELD = 65535;

// A matrix as it lies in GM. ND goes by its columns, and NZ by its rows.
template <typename T>
struct Stored {
    GlobalTensor<T> start;
    int rows = 0, columns = 0;
};

struct Window {
    int row, column, rows, columns;
};

// Several matrices that one copy brings, and the elements from each to the next.
struct Repeat {
    int count = 1;
    int64_t inGm = 0;
    int inL1 = 0;
};

// The rows of a tile are padded to a fractal. If they run along K, narrow types are transposed in larger squares.
template <typename T>
constexpr int HeightOf(int rows, bool rowsAreK) { return Padded(rows, rowsAreK ? Most(C0_OF<T>, FRACTAL_ROWS) : FRACTAL_ROWS); }
template <typename T>
constexpr int WidthOf(int columns, bool rowsAreK) { return Padded(columns, rowsAreK ? Most(C0_OF<T>, FRACTAL_ROWS) : C0_OF<T>); }

// Copies know no 4-bit types, so two of those move as one byte.
template <typename T>
using Moved = std::conditional_t<HAS_FOUR_BITS<T>, int8_t, T>;
template <typename T>
constexpr int PACKING = HAS_FOUR_BITS<T> ? 2 : 1;

template <typename U, typename T>
GlobalTensor<U> Viewed(const GlobalTensor<T>& tensor)
{
    GlobalTensor<U> view;
    view.SetGlobalBuffer(reinterpret_cast<U*>(tensor.address_));
    view.SetL2CacheHint(tensor.cacheMode_);
    return view;
}

template <typename T>
void CopyRows(const LocalTensor<T>& tile, int height, const Stored<T>& matrix, const Window& window, const Repeat& repeat)
{
    using U = Moved<T>;
    const LocalTensor<U> to = tile.template ReinterpretCast<U>();
    const int pitch = matrix.columns / PACKING<T>, length = window.columns / PACKING<T>;
    const GlobalTensor<U> from = Viewed<U>(matrix.start)[int64_t(window.row) * pitch + window.column / PACKING<T>];
    // A stride that its field cannot hold takes a copy for each row, or for each matrix.
    const int rows = pitch > MOST_IN_FIELD ? 1 : window.rows;
    const int matrices = repeat.inGm > MOST_IN_FIELD || repeat.inL1 > MOST_IN_FIELD ? 1 : repeat.count;
    const Nd2NzParams params(uint16_t(matrices), uint16_t(rows), uint16_t(length), uint16_t(matrices > 1 ? repeat.inGm : 0),
                             uint16_t(pitch > MOST_IN_FIELD ? length : pitch), uint16_t(height), 1, uint16_t(matrices > 1 ? repeat.inL1 : 0));
    for (int which = 0; which < repeat.count; which += matrices) {
        for (int row = 0; row < window.rows; row += rows) {
            DataCopy(to[which * repeat.inL1 + row * C0_OF<U>], from[which * repeat.inGm + int64_t(row) * pitch], params);
        }
    }
}

// `rowBytes` is that of one strip's row.
template <typename T>
void CopyStrips(const LocalTensor<T>& to, int height, const GlobalTensor<T>& from, int storedHeight, int rows, int strips, int rowBytes = 32)
{
    const int length = rows * rowBytes / 32, gap = (storedHeight - rows) * rowBytes / 32, atOnce = gap > MOST_IN_FIELD ? 1 : strips;
    const DataCopyParams params(uint16_t(atOnce), uint16_t(length), uint16_t(atOnce > 1 ? gap : 0), uint16_t((height - rows) * rowBytes / 32));
    const int perRow = rowBytes / int(sizeof(T));
    for (int strip = 0; strip < strips; strip += atOnce) DataCopy(to[strip * height * perRow], from[int64_t(strip) * storedHeight * perRow], params);
}

template <CubeFormat format, typename T>
void CopyTile(const LocalTensor<T>& tile, int height, const Stored<T>& matrix, const Window& window, const Repeat& repeat = {})
{
    using U = Moved<T>;
    if constexpr (format == CubeFormat::NZ) {
        const int storedHeight = Padded(matrix.rows);
        const GlobalTensor<U> from = Viewed<U>(matrix.start)[(int64_t(window.column) * storedHeight + window.row * C0_OF<T>) / PACKING<T>];
        for (int which = 0; which < repeat.count; ++which) {
            CopyStrips(tile.template ReinterpretCast<U>()[which * repeat.inL1], height, from[which * repeat.inGm], storedHeight, window.rows,
                       Blocks(window.columns, C0_OF<T>));
        }
    } else {
        CopyRows(tile, format == CubeFormat::VECTOR ? 1 : height, matrix, window, repeat);
    }
}

// Rows of `length` elements, each padded to 32 bytes: a bias or scales.
template <typename T>
void CopyVectors(const LocalTensor<T>& to, const GlobalTensor<T>& from, int length, int count = 1)
{
    CopyRows<T>(to, 1, {from, 1, length}, {0, 0, 1, length}, {count, length, Padded(length, C0_OF<T>)});
}

}  // namespace ascend_sim::mm
