// The context of TilingParse, which runs before the tiling function.
#pragma once

#include "exe_graph/runtime/tiling_context.h"

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
public:
    fe::PlatFormInfos* GetPlatformInfo() const { return &ascend_sim::platformInfos; }
    const char* GetCompiledJson() const { return "{}"; }  // an Ascend C operator's build leaves nothing in it
    template <typename T>
    T* GetCompiledInfo() { return static_cast<T*>(ascend_sim::compileInfo); }
};

}  // namespace gert
