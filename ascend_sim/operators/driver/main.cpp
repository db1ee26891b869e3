// The `main` of an operator's host part. It does what its arguments say: `describe CHIP`, or `plan OPERATOR`.

#include "describe.h"
#include "read_node.h"

namespace ascend_sim {
namespace {

void Describe(const std::string& chip)
{
    for (const auto& [type, make] : Operators()) DescribeOperator(type, *make(type.c_str()), chip);
    for (const auto& [owner, make] : TilingClasses()) {
        optiling::TilingDef* tiling = make();
        DescribeTiling(*tiling);
        Tell("tiling_owner", owner.c_str(), tiling->GetTilingClassName());
    }
}

// The simulator ends the run at a status that is not success.
template <typename Context, typename Function>
void RunStep(const char* name, const Function& function)
{
    if (!function || !Ask("step_begins", name)->As<bool>()) return;
    Context context;
    Ask("step_ended", function(&context));
}

void Plan(const std::string& type)
{
    const ops::OpDef* definition = Operators().at(type)(type.c_str());
    const HostFunctions& functions = HostFunctionsOf(type);
    node = {type, ReadOperands("input"), ReadOperands("output"), {}};
    for (const ops::OpAttrDef& attribute : definition->ascendSimDeclared.attributes) {
        node.attributes.values.push_back(ReadAttribute(node.attributes.values.size(), attribute.declared.kind));
    }

    RunStep<gert::InferDataTypeContext>("InferDataType", functions.inferDataType);
    RunStep<gert::InferShapeContext>("InferShape", functions.inferShape);
    for (const gert::Tensor& output : node.outputs.tensors) {
        const gert::Shape& shape = output.GetOriginShape();
        Tell("inferred", int(output.GetDataType()), Array{&shape[0], std::min(shape.GetDimNum(), shape.kMaxDimNum)});
    }
    Ask("inference_ended");
    node.inputs = ReadOperands("input");
    node.outputs = ReadOperands("output");

    RunStep<gert::TilingParseContext>("TilingParse", functions.tilingParse);
    RunStep<gert::TilingContext>("the tiling function", functions.tiling);
    const size_t size = std::min(tilingData.GetDataSize(), tilingData.GetCapacity());
    Tell("tiled", decisions.key, decisions.blocks, Array{decisions.workspaces, decisions.workspaceCount},
         Array{static_cast<const uint8_t*>(tilingData.GetData()), size});
}

}  // namespace
}  // namespace ascend_sim

int main(int, char** argv)
{
    setvbuf(stdout, nullptr, _IONBF, 0);  // so that the log is whole, and in order, when a step fails
    try {
        (strcmp(argv[1], "describe") == 0 ? ascend_sim::Describe : ascend_sim::Plan)(argv[2]);
    } catch (const std::exception& error) {
        ascend_sim::Ask("thrown", error.what());
    }
    return 0;
}
