// Adds a window of each tensor of a list, times its sign, to `total` in place.
#include "register/op_def_registry.h"

namespace ops {

class SumList : public OpDef {
public:
    explicit SumList(const char* name) : OpDef(name)
    {
        Input("terms").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_INT32}).FormatList({ge::FORMAT_ND});
        Input("window").DataTypeList({ge::DT_INT64}).FormatList({ge::FORMAT_ND}).ValueDepend(REQUIRED);
        Input("total").DataType({ge::DT_FLOAT, ge::DT_INT32}).FormatList({ge::FORMAT_ND});
        Output("total").Follow("total");
        Attr("signs").ListInt();
        Attr("workspace_bytes").AttrType(OPTIONAL).Int(0);
        OpAICoreConfig config;
        AICore().AddConfig("ascend910_93", config.DynamicShapeSupportFlag(true)).AddConfig("ascend910b", config);
    }
};

OP_ADD(SumList);

}  // namespace ops
