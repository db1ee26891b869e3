// The sizes of Atlas A2's memories, as kernel_operator.h gives them.
#pragma once

#include <cstdint>

constexpr uint64_t ASC_UB_SIZE = 192 * 1024 - 256, ASC_L1_SIZE = 512 * 1024 - 256;
constexpr uint64_t ASC_L0A_SIZE = 64 * 1024, ASC_L0B_SIZE = 64 * 1024, ASC_L0C_SIZE = 128 * 1024, ASC_BT_SIZE = 1024;

namespace AscendC {

// Memories, in bytes. The API keeps the end of UB for its own temporaries.
constexpr uint32_t TOTAL_UB_SIZE = 192 * 1024, TMP_UB_SIZE = 8 * 1024, TMP_UB_OFFSET = TOTAL_UB_SIZE - TMP_UB_SIZE;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET;
constexpr uint32_t TOTAL_L1_SIZE = 512 * 1024 - 128;
constexpr uint32_t TOTAL_L0A_SIZE = 64 * 1024, TOTAL_L0B_SIZE = 64 * 1024, TOTAL_L0C_SIZE = 128 * 1024;
constexpr uint32_t CACHE_LINE_SIZE = 64;

}  // namespace AscendC
