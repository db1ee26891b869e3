// Shapes that are not known yet: a size of -1, or the single size -2 for an unknown rank.
#pragma once

#include "exe_graph/runtime/shape.h"

namespace Ops::Base {

// A scalar has the axis 0.
template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis) { return axis == 0 || (-int64_t(rank) <= int64_t(axis) && int64_t(axis) < int64_t(rank)); }

inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownShape(const gert::Shape& shape) { return std::count(&shape[0], &shape[0] + shape.GetDimNum(), ge::UNKNOWN_DIM); }

inline void SetUnknownShape(int64_t rank, gert::Shape& shape)
{
    if (rank >= 0) shape.SetScalar();
    for (; rank > 0; --rank) shape.AppendDim(ge::UNKNOWN_DIM);
}

}  // namespace Ops::Base
