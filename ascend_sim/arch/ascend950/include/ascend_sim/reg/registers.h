// The types of the Reg API, and how one of its calls becomes a step of the trace.
#pragma once

#include "ascend_sim/calls.h"
#include "ascend_sim/vector_function.h"

// The template parameter that most calls have.
#define ASCEND_SIM_MERGE MaskMergeMode mode = MaskMergeMode::ZEROING

namespace AscendC {

using ::asc_vf_call;

template <auto function, typename... Arguments>
ASCEND_SIM_INLINE void VF_CALL(Arguments&&... arguments) { ::asc_vf_call<function>(arguments...); }

namespace Reg {

using AscendC::ReduceType;
using MaskReg = vector_bool;
using AddrReg = vector_address;
using UnalignReg = vector_align;
using UnalignRegForLoad = vector_align;
using UnalignRegForStore = vector_align;

enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class PairReduce { SUM };

struct DefaultType {};

template <typename Element>
struct TypeGet { using T = ascend_sim::Vector<Element>; };

struct RegTrait { int REG_NUM = 1; };
inline constexpr RegTrait RegTraitNumOne = {1};
inline constexpr RegTrait RegTraitNumTwo = {2};

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
    using ActualT = T;
    using RegType = typename TypeGet<T>::T;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;

    RegType reg[REG_NUM];

    ASCEND_SIM_INLINE operator RegType&() { return reg[0]; }
};

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait = {};

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC

namespace ascend_sim::reg {

template <typename Register>
constexpr uint32_t COUNT = sizeof(Register) / sizeof(uint32_t);

// registers/operation.py says what each is for.
struct Words {
    uint64_t first = 0;
    uint64_t second = 0;
    uint64_t third = 0;
    bool thirdIsRegister = false;
};

// `To` and `From` are the registers whose types say what the call does. It returns its first result's number.
template <typename To, typename From = To, auto mode0 = 0, auto mode1 = 0, auto mode2 = 0, typename... Sources>
ASCEND_SIM_INLINE uint32_t Note(const char* name, uint32_t results, Words words, const Sources&... sources)
{
    uint32_t numbers[(COUNT<Sources> + ... + 1)] = {};
    [[maybe_unused]] uint32_t* next = numbers;
    ((__builtin_memcpy(next, &sources, sizeof sources), next += COUNT<Sources>), ...);
    constexpr uint64_t modes = COUNT<To> | COUNT<From> << 8 | uint64_t{uint8_t(mode0)} << 16 | uint64_t{uint8_t(mode1)} << 24 | uint64_t{uint8_t(mode2)} << 32;
    const uint32_t counts = (COUNT<Sources> + ... + 0) | results << 8 | uint32_t{words.thirdIsRegister} << 16;
    constexpr const char* type = TypeName<typename To::ActualT>();
    constexpr const char* sourceType = TypeName<typename From::ActualT>();
    return forwarded::Step(name, type, sourceType, modes, counts, numbers, words.first, words.second, words.third);
}

template <typename Register>
ASCEND_SIM_INLINE void Give(uint32_t first, Register& result)
{
    const uint32_t numbers[] = {first, first + 1};
    __builtin_memcpy(static_cast<void*>(&result), numbers, sizeof result);
}

template <typename Register, typename Other>
ASCEND_SIM_INLINE void Give(uint32_t first, Register& result, Other& other) { Give(first, result), Give(first + COUNT<Register>, other); }

// A call with one result, whose type is `To`.
template <typename From, auto... modes, typename To, typename... Sources>
ASCEND_SIM_INLINE void Make(const char* name, To& result, Words words, const Sources&... sources)
{
    Give(Note<To, From, modes...>(name, COUNT<To>, words, sources...), result);
}

// The same under a mask. The chip zeroes the other lanes, so to keep them takes a select.
template <AscendC::Reg::MaskMergeMode merge, typename From, auto... modes, typename To, typename... Sources>
ASCEND_SIM_INLINE void MakeMasked(const char* name, To& result, const vector_bool& mask, Words words, const Sources&... sources)
{
    To made;
    Make<From, modes...>(name, made, words, sources..., mask);
    if constexpr (merge == AscendC::Reg::MaskMergeMode::MERGING) Make<To>("select", result, {}, made, result, mask);
    else result = made;
}

template <typename Register, typename Scalar>
ASCEND_SIM_INLINE Words ScalarFor(const Scalar& scalar) { return {raw::BitsOf(static_cast<typename Register::ActualT>(scalar))}; }

template <typename T>
ASCEND_SIM_INLINE uint32_t AddressOf(__ubuf__ T* pointer) { return uint32_t(reinterpret_cast<uintptr_t>(pointer)); }

template <typename Register>
ASCEND_SIM_INLINE uint32_t NumberOf(const Register& given)
{
    uint32_t number;
    __builtin_memcpy(&number, &given, sizeof number);
    return number;
}

}  // namespace ascend_sim::reg
