"""The parameters of aclnnXxxGetWorkspaceSize, and the header that declares it."""

import re
from typing import NamedTuple

from ascend_sim.operators.data_types import shown_type
from ascend_sim.operators.definition import Attribute, Definition, Port, Presence

_ATTRIBUTE_TYPES = {
    "bool": "bool",
    "int": "int64_t",
    "float": "double",
    "string": "const char*",
    "list_bool": "const aclBoolArray*",
    "list_int": "const aclIntArray*",
    "list_float": "const aclFloatArray*",
}
_ARRAYS = {"bool": "const aclBoolArray*", "fp32": "const aclFloatArray*"}


class Parameter(NamedTuple):
    type: str
    declared: Port | Attribute
    is_output: bool = False


def parameters_of(definition: Definition) -> list[Parameter]:
    """An output that is named as an input is passed once, as that input."""
    inputs = [port.name for port in definition.inputs]
    return [
        *(Parameter(_port_type(port), port) for port in definition.inputs),
        *(
            Parameter(_ATTRIBUTE_TYPES[x.kind], x)
            for x in definition.attributes
            if x.kind in _ATTRIBUTE_TYPES
        ),
        *(Parameter(_port_type(port), port, True) for port in definition.outputs if port.name not in inputs),
    ]


def _port_type(port: Port) -> str:
    if port.is_scalar or port.is_scalar_list:
        return "const aclScalar*" if port.is_scalar else "const aclScalarList*"
    if port.is_array and port.types:
        return _ARRAYS.get(shown_type(port.types[0]), "const aclIntArray*")
    return "const aclTensorList*" if port.presence is Presence.DYNAMIC else "const aclTensor*"


def header_name(definition: Definition) -> str:
    return (
        "aclnn_"
        + re.sub(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", definition.name).lower()
        + ".h"
    )


def header_text(definition: Definition) -> str:
    name, types = definition.name, [parameter.type for parameter in parameters_of(definition)]
    declared = "".join(f"{kind} given{place}, " for place, kind in enumerate(types))
    passed = "".join(f", ascend_sim::ForOperator(given{place})" for place in range(len(types)))
    declared += "uint64_t* size, aclOpExecutor** executor"
    return f"""#pragma once
#include "ascend_sim/generated_operator.h"
ASCEND_SIM_INLINE aclnnStatus aclnn{name}GetWorkspaceSize({declared})
{{ return ascend_sim::FetchBoth(size, executor, "prepare_operator", "{name}"{passed}); }}
ASCEND_SIM_INLINE aclnnStatus aclnn{name}(void* space, uint64_t size, aclOpExecutor* executor, void* stream)
{{ return ascend_sim::RunOperator("{name}", space, size, executor, stream); }}
"""
