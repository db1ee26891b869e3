// Single operators, which `atc --singleop` has compiled into a directory.
#pragma once

#include <unistd.h>

#include <climits>

#include "acl/acl_base.h"

struct aclopAttr;

ASCEND_SIM_INLINE aclError aclopSetModelDir(const char* modelDir)
{
    char here[PATH_MAX];
    return ascend_sim::Status("set_model_dir", modelDir, getcwd(here, sizeof here));
}

ASCEND_SIM_INLINE aclopAttr* aclopCreateAttr() { return ascend_sim::Result<aclopAttr*>("create_attributes"); }

ASCEND_SIM_INLINE void aclopDestroyAttr(const aclopAttr* attr)
{
    if (attr != nullptr) ascend_sim::Status("destroy_attributes", attr);
}

ASCEND_SIM_INLINE aclError aclopSetAttrBool(aclopAttr* attr, const char* name, uint8_t value)
{
    return ascend_sim::Status("set_attribute", attr, name, value);
}

ASCEND_SIM_INLINE aclError aclopExecuteV2(const char* opType, int numInputs, aclTensorDesc* inputDesc[],
    aclDataBuffer* inputs[], int numOutputs, aclTensorDesc* outputDesc[], aclDataBuffer* outputs[], aclopAttr* attr,
    aclrtStream stream)
{
    using ascend_sim::Array;
    const size_t in = numInputs < 0 ? 0 : numInputs, out = numOutputs < 0 ? 0 : numOutputs;
    return ascend_sim::Status("execute", opType, Array{inputDesc, in}, Array{inputs, in}, Array{outputDesc, out},
                              Array{outputs, out}, attr, stream);
}
