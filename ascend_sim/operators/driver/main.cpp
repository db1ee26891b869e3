// The `main` of an operator's host part. It does what its arguments say: `describe CHIP...`, or `plan OPERATOR`.

#include "describe.h"
#include "op_common/op_host/util/shape_util.h"
#include "read_node.h"
#include "runtime_log.h"
#include "tuning_bank.h"

namespace ascend_sim {
namespace {

void Describe(const std::vector<std::string>& chipNames)
{
    for (const auto& [type, make] : Registered().operators) DescribeOperator(type, *make(type.c_str()), chipNames);
    for (const auto& [owner, make] : Registered().tilings) {
        optiling::TilingDef* tiling = make();
        DescribeTiling(*tiling);
        Tell("tiling_owner", owner.c_str(), tiling->GetTilingClassName());
    }
}

// The simulator says whether a step is needed, and ends the run at a status that is not success.
template <typename Context>
bool RunStep(const char* name, ge::graphStatus (*function)(Context*), Context&& context = {})
{
    if (!function || !Ask("step_begins", name)->As<bool>()) return false;
    Ask("step_ended", function(&context));
    return true;
}

void Infer(const HostFunctions& functions)
{
    RunStep("InferDataType", functions.inferDataType);
    RunStep("InferShape", functions.inferShape);
    gert::InferShapeRangeContext ranges;
    const auto isUnknown = [](const gert::Tensor& tensor) { return Ops::Base::IsUnknownShape(tensor.GetOriginShape()) || Ops::Base::IsUnknownRank(tensor.GetOriginShape()); };
    auto& outputs = node.outputs.tensors;
    if (std::any_of(outputs.begin(), outputs.end(), isUnknown)) RunStep("InferShapeRange", functions.inferShapeRange, std::move(ranges));
    for (size_t place = 0; place < outputs.size(); ++place) {
        const gert::Shape& shape = isUnknown(outputs[place]) ? *ranges.GetOutputShapeRange(place)->GetMax() : outputs[place].GetOriginShape();
        Tell("inferred", int(outputs[place].GetDataType()), Array{&shape[0], std::min(shape.GetDimNum(), shape.kMaxDimNum)});
    }
    Ask("inference_ended");
}

void Plan(const std::string& type)
{
    const ops::OpDef* definition = Registered().operators.at(type)(type.c_str());
    const HostFunctions& functions = HostFunctionsOf(type.c_str());
    node = {type, ReadOperands("input"), ReadOperands("output"), {}};
    for (const ops::OpAttrDef& attribute : definition->ascendSimDeclared.attributes) {
        node.attributes.values.push_back(ReadAttribute(node.attributes.values.size(), attribute.declared.kind));
    }
    for (const void* value : functions.privateAttributes) node.attributes.values.push_back(value);

    Infer(functions);
    node.inputs = ReadOperands("input");
    node.outputs = ReadOperands("output");

    if (functions.newCompileInfo) compileInfo = functions.newCompileInfo();
    RunStep("TilingParse", functions.tilingParse);
    RunStep("the tiling function", functions.tiling);
    const size_t size = std::min(tilingData.GetDataSize(), tilingData.GetCapacity());
    Tell("tiled", decisions.key, decisions.blocks, decisions.localMemory, decisions.needsAtomic, Array{decisions.workspaces, decisions.workspaceCount},
         Array{static_cast<const uint8_t*>(tilingData.GetData()), size});
}

}  // namespace

// What host_linking.py defines calls this.
void Undefined(const char* name) { Ask("undefined", name); }

}  // namespace ascend_sim

int main(int argc, char** argv)
{
    setvbuf(stdout, nullptr, _IONBF, 0);  // so that the log is whole, and in order, when a step fails
    try {
        if (strcmp(argv[1], "describe") == 0) ascend_sim::Describe({argv + 2, argv + argc});
        else ascend_sim::Plan(argv[2]);
    } catch (const std::exception& error) {
        ascend_sim::Ask("thrown", error.what());
    }
    return 0;
}
