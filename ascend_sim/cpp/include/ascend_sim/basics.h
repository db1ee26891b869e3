// The traits and who-am-I calls of Ascend C, which need no word with the simulator.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "ascend_sim/constants.h"
#include "ascend_sim/enums.h"
#include "ascend_sim/launch.h"
#include "ascend_sim/printing.h"

using ascend_sim::int4b_t;
using float16_t = half;
using float32_t = float;

namespace AscendC {

using ascend_sim::int4b_t;

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

using TEventID = int8_t;
using TTagType = int32_t;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

constexpr Hardware GetPhyType(TPosition position)
{
    switch (position) {
        case TPosition::GM: case TPosition::CO2: return Hardware::GM;
        case TPosition::A1: case TPosition::B1: case TPosition::C1: case TPosition::SPM: case TPosition::TSCM: return Hardware::L1;
        case TPosition::A2: return Hardware::L0A;
        case TPosition::B2: return Hardware::L0B;
        case TPosition::C2: return Hardware::BIAS;
        case TPosition::CO1: return Hardware::L0C;
        case TPosition::C2PIPE2GM: return Hardware::FIXBUF;
        default: return Hardware::UB;
    }
}

template <typename T>
struct PrimOf { using Type = T; };
template <typename T>
using PrimT = typename PrimOf<T>::Type;

template <typename T>
struct SizeOfBits { static constexpr uint32_t value = ascend_sim::HAS_FOUR_BITS<T> ? 4 : 8 * sizeof(T); };

template <typename T, typename U>
using IsSameType = std::is_same<T, U>;
template <bool condition, typename T, typename U>
using Conditional = std::conditional<condition, T, U>;
template <typename T, typename... Allowed>
constexpr bool SupportType() { return (std::is_same_v<T, Allowed> || ...); }

template <typename T, int... sizes>
constexpr bool SupportBytes() { return ((sizeof(T) == sizes) || ...); }
template <auto value, auto... allowed>
constexpr bool SupportEnum() { return ((value == allowed) || ...); }
using TrueType = std::true_type;
using FalseType = std::false_type;

namespace Std {
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::false_type, std::true_type;
using std::integral_constant, std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v;
using std::is_same, std::is_same_v, std::index_sequence, std::make_index_sequence;
template <typename T, typename U>
using IsSame = std::bool_constant<std::is_same_v<T, U>>;
using std::get, std::make_tuple, std::tuple, std::tuple_size, std::tuple_size_v;
using std::bool_constant, std::is_integral, std::is_integral_v, std::is_floating_point, std::is_floating_point_v;
using std::remove_cv_t, std::remove_reference_t, std::tuple_element, std::tie, std::forward, std::move, std::declval;
using std::decay, std::decay_t, std::remove_cv, std::remove_reference, std::remove_const, std::remove_const_t;
using std::remove_pointer, std::remove_pointer_t, std::is_pointer, std::is_pointer_v, std::is_reference, std::is_reference_v;
using std::is_void, std::is_void_v, std::is_const, std::is_const_v, std::is_array, std::is_array_v, std::is_class, std::is_class_v;
using std::add_const_t, std::add_pointer_t, std::forward_as_tuple, std::ignore, std::integer_sequence, std::make_integer_sequence;
using std::add_const, std::add_volatile, std::add_volatile_t, std::add_cv, std::add_cv_t, std::remove_volatile, std::remove_volatile_t;
using std::add_pointer, std::add_lvalue_reference, std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t;
template <typename T>
using remove_cvref_t = std::remove_cv_t<std::remove_reference_t<T>>;
template <typename T, typename... Allowed>
constexpr bool is_one_of_v = (std::is_same_v<T, Allowed> || ...);
template <typename T, typename U>
constexpr auto ceil_division(const T& number, const U& divisor) { return (number + divisor - 1) / divisor; }
template <typename T, typename U>
constexpr auto ceil_align(const T& number, const U& unit) { return ceil_division(number, unit) * unit; }
template <size_t number>
using Int = std::integral_constant<size_t, number>;
template <typename T>
constexpr bool is_tuple_v = false;
template <typename... Items>
constexpr bool is_tuple_v<std::tuple<Items...>> = true;
template <typename T, typename U>
constexpr T min(const T& a, const U& b) { return b < a ? b : a; }
template <typename T, typename U>
constexpr T max(const T& a, const U& b) { return a < b ? b : a; }
}  // namespace Std

constexpr int32_t CeilDivision(int32_t number, int32_t divisor) { return divisor ? (number + divisor - 1) / divisor : 0; }
constexpr uint32_t DivCeil(uint32_t number, uint32_t divisor) { return (number + divisor - 1) / divisor; }
constexpr uint32_t Ceil(uint32_t number, uint32_t divisor) { return DivCeil(number, divisor); }
constexpr uint32_t ConstCeil(uint32_t number, uint32_t divisor) { return DivCeil(number, divisor); }
constexpr uint32_t AlignUp(uint32_t number, uint32_t unit) { return DivCeil(number, unit) * unit; }

inline int64_t GetBlockIdx() { return ascend_sim::where.blockIdx; }
inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetSubBlockIdx() { return ascend_sim::where.subBlockIdx; }
inline int64_t GetSubBlockNum() { return ascend_sim::where.subBlockNum; }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }

}  // namespace AscendC

#ifdef ASCEND_SIM_HOST_BUILD
constexpr int32_t g_coreType = AscendC::MIX;
#else
constexpr int32_t g_coreType = ASCEND_SIM_CUBE_BUILD ? AscendC::AIC : AscendC::AIV;
#endif

// These follow an `if`.
#define ASCEND_IS_AIC constexpr(g_coreType == ::AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == ::AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != ::AscendC::AIV)

#define likely(condition) __builtin_expect(static_cast<bool>(condition), true)
#define unlikely(condition) __builtin_expect(static_cast<bool>(condition), false)
