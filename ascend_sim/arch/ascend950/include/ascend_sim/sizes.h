// The sizes of the Ascend 950's memories and registers, as kernel_operator.h gives them.
#pragma once

#include <cstdint>

constexpr uint64_t ASC_UB_SIZE = 248 * 1024, ASC_L1_SIZE = 512 * 1024;
constexpr uint64_t ASC_L0A_SIZE = 64 * 1024, ASC_L0B_SIZE = 64 * 1024, ASC_L0C_SIZE = 256 * 1024, ASC_BT_SIZE = 4 * 1024;

namespace AscendC {

// In bytes. The 8 KiB that the API keeps for itself lie past the end of UB.
constexpr uint32_t TOTAL_UB_SIZE = 248 * 1024, TMP_UB_SIZE = 8 * 1024, TMP_UB_OFFSET = TOTAL_UB_SIZE;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TOTAL_UB_SIZE;
constexpr uint32_t TOTAL_L1_SIZE = 512 * 1024;
constexpr uint32_t TOTAL_L0A_SIZE = 64 * 1024, TOTAL_L0B_SIZE = 64 * 1024, TOTAL_L0C_SIZE = 256 * 1024;
constexpr uint32_t CACHE_LINE_SIZE = 64;
constexpr uint32_t VECTOR_REG_WIDTH = 256, VECTOR_REG_WIDTH_2XVL = 512, B64_DATA_NUM_PER_REPEAT = 32;

constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }

}  // namespace AscendC
