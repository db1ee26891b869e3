// The chip, as a context hands it to an operator. operators/platform_facts.py has the answers.
#pragma once

#include "graph/types.h"
#include "tiling/platform/platform_ascendc.h"

// The vendor's header does this, and operators count on it.
using std::map;
using std::string;
using std::vector;

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return platform_ascendc::PlatformAscendC().GetCoreNum(); }
    uint32_t GetCoreNumWithLock() const { return GetCoreNum(); }

    uint32_t GetCoreNumByType(const std::string& type) const
    {
        const platform_ascendc::PlatformAscendC chip;
        return type == "VectorCore" || type == "AIV" ? chip.GetCoreNumAiv() : chip.GetCoreNumAic();
    }

    // All of it, whereas PlatformAscendC keeps a little back.
    void GetLocalMemSize(LocalMemType type, uint64_t& size) const { size = ascend_sim::Ask("whole_memory_size", int(type))->As<uint64_t>(); }
    void GetLocalMemBw(LocalMemType type, uint64_t& bytes) const { platform_ascendc::PlatformAscendC().GetCoreMemBw(platform_ascendc::CoreMemType(type), bytes); }

    bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const
    {
        ascend_sim::Ask("platform_fact", section.c_str(), key.c_str());
        const char* found = ascend_sim::wire::RepliedText();
        if (*found) value = found;
        return *found;
    }
    bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) const { return GetPlatformRes(section, key, value); }
};

}  // namespace fe
