// y[i] = x[i] * factor for a list of vectors of 8 floats. If it `wants_sum`, it also adds up all of y.
// The attribute `tensors` makes the kernel stop after that many.
#include "../op_kernel/scale_each_tiling.h"
#include "register/op_def_registry.h"

static ge::graphStatus Tile(gert::TilingContext* context)
{
    *context->GetTilingData<ScaleEachTiling>() = {*context->GetAttrs()->GetBool(0), *context->GetAttrs()->GetInt(1)};
    return context->SetBlockDim(1);
}

namespace ops {

class ScaleEach : public OpDef {
public:
    explicit ScaleEach(const char* name) : OpDef(name)
    {
        Input("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("factor").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(DYNAMIC).Follow("x");
        Output("sum").Follow("factor");
        Attr("wants_sum").AttrType(OPTIONAL).Bool(true);
        Attr("tensors").AttrType(OPTIONAL).Int(100);
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};

OP_ADD(ScaleEach);

}  // namespace ops
