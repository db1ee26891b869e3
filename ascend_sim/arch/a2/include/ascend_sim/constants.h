// The constants that kernel_operator.h brings, with the types and values that the vendor gives them.
#pragma once

#include <cstdint>

#include "ascend_sim/sizes.h"

#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

namespace AscendC {

// Elements, blocks and repeats.
constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
constexpr uint32_t INT4_TWO = 2, INT4_BIT_NUM = 4;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint16_t ONE_BLK_SIZE = 32, ONE_BLOCK_SIZE = 32;
constexpr int32_t DEFAULT_C0_SIZE = 32, DEFAULT_BLK_NUM = 8, DEFAULT_BLOCK_SIZE = 256, ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64, HALF_REPEAT_SIZE = 128, FLOAT_REPEAT_SIZE = 64;
constexpr int32_t MIN_REPEAT_TIMES = 0, MAX_REPEAT_TIMES = 255, MIN_BLOCK_LEN = 1;
constexpr uint32_t MAX_REPEAT_HALF_SIZE = ONE_REPEAT_HALF_SIZE * MAX_REPEAT_TIMES;
constexpr uint32_t MAX_REPEAT_FLOAT_SIZE = ONE_REPEAT_FLOAT_SIZE * MAX_REPEAT_TIMES;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8, BRCB_MAX_REPEAT_SIZE = BRCB_BROADCAST_NUMBER * MAX_REPEAT_TIMES;
constexpr int32_t BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256, BYTE_PER_FRACTAL = 512;
constexpr int32_t HALF_FACTOR = 2, DOUBLE_FACTOR = 2, K_MAX_DIM = 8, VREDUCE_PER_REP_OUTPUT = 2;

// Strides and masks.
constexpr int32_t DEFAULT_BLK_STRIDE = 1, DEFAULT_REDUCE_DST_REP_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint64_t FULL_MASK = ~uint64_t{0};
constexpr int32_t FULL_MASK_LEN = 128, HALF_MASK_LEN = 64;

// The cross-core flags that the vendor's SyncAll uses.
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;

// The bits of special floats.
constexpr uint32_t F32_INF = 0x7F800000, F32_NEG_INF = 0xFF800000, F32_NAN = 0x7FC00000;

}  // namespace AscendC
