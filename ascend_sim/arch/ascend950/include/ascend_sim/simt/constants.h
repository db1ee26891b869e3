// SIMT's words and named numbers. They are macros, so a file has them even if it loses the rest of the API.
#pragma once

#define __simt_vf__ __simt_vf__
#define __simt_callee__ __simt_callee__
#define __SIMT_DEVICE_FUNCTIONS_DECL__ __simt_callee__
#define __callee__ __aicore__
#define __align__(bytes) alignas(bytes)
#define LAUNCH_BOUND(threads) __launch_bounds__(threads)

#define ASCRT_INF_FP16 __ushort_as_half(0x7C00)
#define ASCRT_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define ASCRT_MIN_DENORM_FP16 __ushort_as_half(1)
#define ASCRT_NAN_FP16 __ushort_as_half(0x7FFF)
#define ASCRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define ASCRT_ONE_FP16 half(1)
#define ASCRT_ZERO_FP16 half(0)

#define ASCRT_INF_BF16 __ushort_as_bfloat16(0x7F80)
#define ASCRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7F)
#define ASCRT_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define ASCRT_NAN_BF16 __ushort_as_bfloat16(0x7FFF)
#define ASCRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define ASCRT_ONE_BF16 bfloat16_t(1)
#define ASCRT_ZERO_BF16 bfloat16_t(0)

#define ASCRT_INF_F __builtin_inff()
#define ASCRT_NAN_F __builtin_bit_cast(float, 0x7FFFFFFF)
#define ASCRT_MIN_DENORM_F 0x1p-149f
#define ASCRT_MAX_NORMAL_F 0x1.FFFFFEp127f
#define ASCRT_NORM_HUGE_F ASCRT_MAX_NORMAL_F
#define ASCRT_NEG_ZERO_F (-0.0f)
#define ASCRT_ZERO_F 0.0f
#define ASCRT_ONE_F 1.0f
#define ASCRT_THIRD_F (1.0f / 3)
#define ASCRT_SQRT_TWO_F 1.41421356237f
#define ASCRT_SQRT_HALF_F (ASCRT_SQRT_TWO_F / 2)
#define ASCRT_PI_F 3.14159265359f
#define ASCRT_PIO2_F (ASCRT_PI_F / 2)
#define ASCRT_PIO4_F (ASCRT_PI_F / 4)
#define ASCRT_PIO8_F (ASCRT_PI_F / 8)
#define ASCRT_3PIO4_F 2.35619449019f
#define ASCRT_2_OVER_PI_F 0.636619772368f
#define ASCRT_SQRT_2_OVER_PI_F 0.797884560803f
#define ASCRT_L2E_F 1.44269504089f
#define ASCRT_L2T_F 3.32192809489f
#define ASCRT_LG2_F 0.301029995664f
#define ASCRT_LGE_F 0.434294481903f
#define ASCRT_LN2_F 0.693147180560f
#define ASCRT_LNT_F 2.30258509299f
#define ASCRT_LNPI_F 1.14472988585f
#define ASCRT_TWO_TO_M126_F 0x1p-126f
#define ASCRT_TWO_TO_23_F 0x1p23f
#define ASCRT_TWO_TO_24_F 0x1p24f
#define ASCRT_TWO_TO_31_F 0x1p31f
#define ASCRT_TWO_TO_32_F 0x1p32f
#define ASCRT_TWO_TO_126_F 0x1p126f
