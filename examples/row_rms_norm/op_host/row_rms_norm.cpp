// y = x / sqrt(mean(x * x) + epsilon) * gamma, along the last dimension.
#include "register/op_def_registry.h"

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

class RowRmsNorm : public OpDef {
public:
    explicit RowRmsNorm(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_BF16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Input("gamma").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_BF16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_BF16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Attr("epsilon").AttrType(OPTIONAL).Float(1e-6f);
        SetInferShape(InferShape);

        OpAICoreConfig withFloats;
        const std::vector<ge::DataType> types = {ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT};
        const std::vector<ge::Format> formats(types.size(), ge::FORMAT_ND);
        withFloats.Input("x").ParamType(REQUIRED).DataType(types).Format(formats);
        withFloats.Input("gamma").ParamType(REQUIRED).DataType(types).Format(formats);
        withFloats.Output("y").ParamType(REQUIRED).DataType(types).Format(formats);
        AICore().AddConfig("ascend910b").AddConfig("ascend910_93").AddConfig("ascend950", withFloats);
    }
};

OP_ADD(RowRmsNorm);

}  // namespace ops
