// The chip, for code that has no context at hand.
#pragma once

#include "platform/platform_infos_def.h"

namespace fe {

struct PlatformInfo {
    struct { std::string short_soc_version, aic_version; } str_info;
    struct { uint32_t ai_core_cnt, vector_core_cnt; uint64_t memory_size, l2_size; } soc_info{};
    struct { uint64_t l0_a_size, l0_b_size, l0_c_size, l1_size, ub_size, ubblock_size; } ai_core_spec{};
};

struct OptionalInfo {
    std::string soc_version;
    uint32_t ai_core_num = 0;
};

struct OptionalInfos {
    std::string GetSocVersion() const
    {
        std::string name;
        return PlatFormInfos().GetPlatformRes("version", "SoC_version", name), name;
    }
    uint32_t GetAICoreNum() const { return PlatFormInfos().GetCoreNumByType("AiCore"); }
};

// Its calls give 0 for success.
class PlatformInfoManager {
public:
    static PlatformInfoManager& Instance()
    {
        static PlatformInfoManager manager;
        return manager;
    }

    // The chip is known from the start, and every PlatFormInfos describes it.
    uint32_t InitializePlatformInfo() { return 0; }
    uint32_t GetPlatformInfoWithOutSocVersion(PlatFormInfos&, OptionalInfos&) { return 0; }

    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional)
    {
        const PlatFormInfos chip;
        const auto size = [&](LocalMemType type) {
            uint64_t bytes;
            return chip.GetLocalMemSize(type, bytes), bytes;
        };
        using Type = LocalMemType;
        chip.GetPlatformRes("version", "Short_SoC_version", info.str_info.short_soc_version);
        chip.GetPlatformRes("version", "AIC_version", info.str_info.aic_version);
        info.soc_info = {chip.GetCoreNumByType("AiCore"), chip.GetCoreNumByType("VectorCore"), size(Type::HBM), size(Type::L2)};
        info.ai_core_spec = {size(Type::L0_A), size(Type::L0_B), size(Type::L0_C), size(Type::L1), size(Type::UB), 32};
        optional = {OptionalInfos().GetSocVersion(), info.soc_info.ai_core_cnt};
        return 0;
    }
};

}  // namespace fe
