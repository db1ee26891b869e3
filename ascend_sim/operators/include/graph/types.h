// The graph engine's element types, formats and statuses. operator/codes.h is generated.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "ascend_sim/graph.h"
#include "ascend_sim/operator/codes.h"

namespace ge {

constexpr int64_t UNKNOWN_DIM_NUM = -2;
inline const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM}, UNKNOWN_RANK = {UNKNOWN_DIM_NUM}, DUMMY_SHAPE = {-3};
// No tensor has these formats on the simulated chips.
constexpr Format FORMAT_FRACTAL_Z_WINO = Format(48), FORMAT_C1HWC0 = Format(49), FORMAT_FRACTAL_NZ_C0_16 = Format(50),
                 FORMAT_FRACTAL_NZ_C0_32 = Format(51), FORMAT_FRACTAL_NZ_C0_2 = Format(52), FORMAT_FRACTAL_NZ_C0_4 = Format(53),
                 FORMAT_FRACTAL_NZ_C0_8 = Format(54), FORMAT_END = Format(55);
constexpr int32_t kDataTypeSizeBitOffset = 1000;

// A type of less than a byte gives its bits and kDataTypeSizeBitOffset, and one without a size gives -1.
inline int GetSizeByDataType(DataType type)
{
    const int bits = ascend_sim::BitsOfType(type);
    return bits == 0 ? -1 : bits % 8 != 0 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

inline int64_t GetSizeInBytes(int64_t count, DataType type)
{
    const int bits = ascend_sim::BitsOfType(type);
    return bits == 0 || count < 0 ? -1 : (count * bits + 7) / 8;
}

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }
inline int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xFFFF; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) > 0; }
inline const char* GetFormatName(Format format) { return ascend_sim::NameOfFormat(GetPrimaryFormat(format)); }

}  // namespace ge
