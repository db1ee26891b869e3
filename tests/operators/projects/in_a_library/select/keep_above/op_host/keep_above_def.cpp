#include "register/op_config_registry.h"
#include "register/op_def_registry.h"

namespace ops {

static ge::graphStatus IsSupported(const ge::Operator& op, ge::AscendString&) { return op.GetInputDesc("x").GetShape().GetDimNum() > 4; }

class KeepAbove : public OpDef {
public:
    explicit KeepAbove(const char* name) : OpDef(name)
    {
        Input("floor").Scalar().To("x");
        Input("x").DataTypeList({ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND, ge::FORMAT_NCHW}).Comment("the candidates");
        Output("y").Follow("x", FollowType::DTYPE).OutputShapeDependOnCompute();
        Output("count").DataType({ge::DT_UINT32, ge::DT_INT32}).InitValue({{ScalarType::UINT32, 5}, {ScalarType::INT32, -1}});
        Attr("probe").AttrType(OPTIONAL).String("").Version(1);
        AICore().SetCheckSupport(IsSupported).AddConfig("ascend950");
    }
};

OP_ADD(KeepAbove, int);

REGISTER_OP_AICORE_CONFIG(KeepAbove, ascend910b, [] {
    OpAICoreConfig config("ascend910b");
    config.Input("x").DataTypeList({ge::DT_FLOAT});
    return config;
});

class GatherAll : public OpDef {
public:
    explicit GatherAll(const char* name) : OpDef(name)
    {
        MC2().HcclGroup("group");
        AICore().AddConfig("ascend910b");
    }
};

OP_ADD(GatherAll);

}  // namespace ops
