// y = x times w, plus an optional bias on each row. The attribute `fault` makes the kernel go wrong.
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(LinearTiling)
TILING_DATA_FIELD_DEF(uint16_t, k);
TILING_DATA_FIELD_DEF(uint16_t, n);
TILING_DATA_FIELD_DEF(bool, signalsEarly);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Linear, LinearTiling)

// Each block takes 16 rows.
static ge::graphStatus Tile(gert::TilingContext* context)
{
    const std::string fault = context->GetAttrs()->GetStr(0);
    const gert::Shape& strips = context->GetInputShape(1)->GetStorageShape();
    const int64_t m = context->GetInputShape(0)->GetStorageShape().GetDim(0);
    if (strips.GetDimNum() != 4 || m % 16) return ge::GRAPH_FAILED;
    LinearTiling tiling;
    tiling.set_k(strips.GetDim(1) * strips.GetDim(2));
    tiling.set_n(strips.GetDim(0) * strips.GetDim(3));
    tiling.set_signalsEarly(fault == "signals_early");
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(m / 16);
    context->SetTilingKey(context->GetOptionalInputShape(2) ? 2 : 1);
    const size_t system = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetLibApiWorkSpaceSize();
    *context->GetWorkspaceSizes(1) = system + m * tiling.get_n() * (fault == "small_workspace" ? 2 : sizeof(float));
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class Linear : public OpDef {
public:
    explicit Linear(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Input("w").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_FRACTAL_NZ});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("fault").AttrType(OPTIONAL).String("");
        SetInferShape([](gert::InferShapeContext* context) {
            *context->GetOutputShape(0) = {context->GetInputShape(0)->GetDim(0), context->GetInputShape(1)->GetDim(1)};
            return ge::GRAPH_SUCCESS;
        });
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};

OP_ADD(Linear);

}  // namespace ops
