// The system's workspace, the barrier between groups of cores that lives in one, and a kernel's tiling.
#pragma once

#include "ascend_sim/queues.h"

inline uint8_t* GetSysWorkSpacePtr() { return ascend_sim::Ask("get_sys_workspace_ptr")->As<uint8_t*>(); }

namespace AscendC {

constexpr uint32_t RESERVED_WORKSPACE = 16 * 1024 * 1024;

ASCEND_SIM_INLINE void SetSysWorkspace(uint8_t* workspace) { ascend_sim::Tell("set_sys_workspace", ascend_sim::At(workspace)); }
ASCEND_SIM_INLINE void SetSysWorkspaceForce(uint8_t* workspace) { SetSysWorkspace(workspace); }
// The chip takes no notice of the argument.
ASCEND_SIM_INLINE uint8_t* GetUserWorkspace(uint8_t*) { return ascend_sim::Ask("get_user_workspace")->As<uint8_t*>(); }

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode mode>
class GroupBarrier : public ascend_sim::Handle {
    static_assert(mode == PipeMode::MTE3_MODE, "a GroupBarrier takes only PipeMode::MTE3_MODE");

public:
    ASCEND_SIM_INLINE GroupBarrier(uint8_t* workspace, uint32_t arriving, uint32_t waiting)
    {
        Construct("GroupBarrier", ascend_sim::At(workspace), arriving, waiting);
    }
    ASCEND_SIM_INLINE void Arrive(uint32_t index) { Query<bool>("arrive", index); }
    ASCEND_SIM_INLINE void Wait(uint32_t index) { Query<bool>("wait", index); }
    ASCEND_SIM_INLINE uint64_t GetWorkspaceLen() { return Query<uint64_t>("get_workspace_len"); }
};

}  // namespace AscendC

// The vendor's operator build defines these for each kernel, and builds it once for each key. Here the key is
// given as -D TILING_KEY_VAR=N, and the tiling is read from GM through its plain pointer.
constexpr uint64_t ascend_sim_key = 0;  // it marks each test for building/tiling_keys.py
#define TILING_KEY_IS(key) (ascend_sim_key + TILING_KEY_VAR == (key))
#define KERNEL_TASK_TYPE(key, type) if (TILING_KEY_IS(key)) { KERNEL_TASK_TYPE_OF_KEY(type); }
#define REGISTER_TILING_DEFAULT(Tiling) using RegisteredTiling = Tiling
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(RegisteredTiling, name, address)
#define GET_TILING_DATA_WITH_STRUCT(Tiling, name, address) Tiling name = *reinterpret_cast<const Tiling*>(address)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Tiling, name, address) Tiling* name = reinterpret_cast<Tiling*>(address)
#define GET_TILING_DATA_MEMBER(Tiling, member, name, address) const auto& name = reinterpret_cast<const Tiling*>(address)->member
