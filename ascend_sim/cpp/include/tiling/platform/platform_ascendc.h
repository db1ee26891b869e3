// What a host program may ask about the chip.
#pragma once

#include <cstdint>

#include "ascend_sim/host.h"

enum class NpuArch : uint32_t {
    DAV_1001 = 1001, DAV_1002, DAV_1003, DAV_1004, DAV_2002 = 2002, DAV_2003, DAV_2004, DAV_2102 = 2102, DAV_2103, DAV_2104,
    DAV_2201 = 2201, DAV_3002 = 3002, DAV_3003, DAV_3004, DAV_3102 = 3102, DAV_3103, DAV_3113 = 3113, DAV_3502 = 3502,
    DAV_3505 = 3505, DAV_3510 = 3510, DAV_3801 = 3801, DAV_5101 = 5101, DAV_5102, DAV_RESV = 0xFFFF,
};

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

// All chips of a generation give the same one. The others are for programs to compare with.
enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_95 = ASCEND950, ASCEND910_55,
    AS31XM1 = 6, ASCEND031, ASCEND035, ASCEND310, ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A, BS9SX2A,
    HI3796CV300CS, HI3796CV300ES, MC61AM21A, MC62, SD3403, KIRINX90, KIRIN9030, MC32DM11A, ASCEND350, RESERVED_VERSION = 99999,
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* = nullptr) {}  // every one of those is the simulated chip

    SocVersion GetSocVersion() const { return SocVersion(ascend_sim::Result<int, 0>("chip_version")); }
    NpuArch GetCurNpuArch() const { return NpuArch(ascend_sim::Result<int, 1>("chip_version")); }

    uint32_t GetCoreNumAic() const { return ascend_sim::Result<uint32_t, 0>("core_counts"); }
    uint32_t GetCoreNumAiv() const { return ascend_sim::Result<uint32_t, 1>("core_counts"); }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumVector() const { return 0; }  // counts a kind of core that only Ascend 310P has
    uint32_t GetVecRegLen() const { return ascend_sim::Result<uint32_t>("register_bytes"); }

    uint32_t CalcTschNumBlocks(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const
    {
        return ascend_sim::Result<uint32_t>("blocks_for", sliceNum, aicCoreNum, aivCoreNum);
    }
    uint32_t CalcTschBlockDim(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const
    {
        return CalcTschNumBlocks(sliceNum, aicCoreNum, aivCoreNum);
    }

    uint32_t GetLibApiWorkSpaceSize() const { return ascend_sim::Result<uint32_t>("workspace_size", "library"); }
    uint32_t GetResCubeGroupWorkSpaceSize() const { return ascend_sim::Result<uint32_t>("workspace_size", "cube_group"); }
    uint32_t GetResGroupBarrierWorkSpaceSize() const { return ascend_sim::Result<uint32_t>("workspace_size", "group_barrier"); }

    void GetCoreMemSize(const CoreMemType& type, uint64_t& size) const { ascend_sim::Fetch(&size, "memory_size", int(type)); }
    void GetCoreMemBw(const CoreMemType& type, uint64_t& bytes) const { ascend_sim::Fetch(&bytes, "memory_bandwidth", int(type)); }
    void ReserveLocalMemory(ReservedSize size) { ascend_sim::Status("reserve_ub", int(size)); }

    friend void PutForSimulator(const PlatformAscendC&) { ascend_sim::Put(0); }  // the simulator knows its chip
};

struct PlatformAscendCManager {
    // The first call decides which chip is described: the one that it names, or else the simulated one.
    static PlatformAscendC* GetInstance(const char* socVersion = nullptr)
    {
        static PlatformAscendC platform = (ascend_sim::Status("choose_platform", socVersion), PlatformAscendC());
        return &platform;
    }
};

}  // namespace platform_ascendc
