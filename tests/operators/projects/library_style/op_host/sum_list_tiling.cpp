#include "../op_kernel/sum_list_tiling.h"
#include "log/log.h"
#include "register/op_impl_registry.h"

namespace optiling {

struct Chip {
    size_t systemWorkspace;
};

static ge::graphStatus Parse(gert::TilingParseContext* context)
{
    context->GetCompiledInfo<Chip>()->systemWorkspace = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetLibApiWorkSpaceSize();
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context)
{
    const int64_t* window = context->GetRequiredInputTensor(1)->GetData<int64_t>();
    const auto* signs = context->GetAttrs()->GetListInt(0);
    const int64_t workspace = *context->GetAttrs()->GetInt(1);
    auto* tiling = context->GetTilingData<SumListTiling>();
    tiling->span = {window[0], int32_t(window[1])};
    tiling->isNarrow = window[1] % 64 != 0;
    std::copy_n(signs->GetData(), signs->GetSize(), tiling->signs);
    context->GetWorkspaceSizes(1)[0] = workspace ? context->GetCompileInfo<Chip>()->systemWorkspace + workspace : 0;
    ASCENDC_TPL_SEL_PARAM(context, uint64_t(context->GetDynamicInputDesc(0, 0)->GetDataType()), tiling->isNarrow ? 8u : 64u, workspace != 0);
    return context->SetBlockDim(1);
}

IMPL_OP_OPTILING(SumList).Tiling(Tile).TilingParse<Chip>(Parse);

}  // namespace optiling
