"""From the arguments of aclnnXxxGetWorkspaceSize to a call of the operator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.running.acl.aclnn_objects import AclnnObjects, View, require_arguments
from ascend_sim.cpp.running.acl.tensors import PLAIN_FORMATS
from ascend_sim.layout.dtypes import bytes_of
from ascend_sim.layout.layout import packed
from ascend_sim.operators.aclnn.signature import parameters_of
from ascend_sim.operators.attributes import attribute_values
from ascend_sim.operators.call import Call, operand_names
from ascend_sim.operators.columns import matching_columns
from ascend_sim.operators.data_types import code_of, dtype_of
from ascend_sim.operators.definition import Attribute, Definition, Presence
from ascend_sim.operators.operands import Operand


class Bound(NamedTuple):
    call: Call
    addresses: dict[str, int]  # of the operands that are in GM. The others have their values
    handles: dict[str, int]  # of their aclTensors


def bind_arguments(definition: Definition, objects: AclnnObjects, arguments: Sequence[Any]) -> Bound:
    call, addresses, handles = Call(definition, {}, {}, {}), {}, {}
    attributes: dict[str, Any] = {}
    on_host: dict[str, np.ndarray] = {}
    for (kind, declared, is_output), given in zip(parameters_of(definition), arguments, strict=True):
        if isinstance(declared, Attribute):
            attributes[declared.name] = _attribute(kind, given, objects)
            continue
        require_arguments(given or declared.presence is Presence.OPTIONAL)
        operands = (call.outputs if is_output else call.inputs)[declared.name] = []
        if given and "Tensor" in kind:
            items = objects.lists[given] if "List" in kind else [given]
            for name, handle in zip(operand_names(declared, len(items)), items, strict=True):
                view, handles[name] = objects.views[handle], handle
                operands.append(_operand(name, view))
                addresses[name] = view.address and view.address + bytes_of(view.offset, operands[-1].dtype)
        elif given:
            on_host[declared.name] = _host_values(kind, given, objects)
    call.attributes = attribute_values(definition, attributes)
    return Bound(_with_host_values(_with_usable_formats(call), on_host), addresses, handles)


def _attribute(kind: str, given: Any, objects: AclnnObjects) -> Any:
    """None for a null pointer."""
    if "char" in kind:
        return bytes(given[:-1]).decode(errors="surrogateescape") if given else None
    if "Array" in kind:
        return objects.arrays[given] if given else None
    return given


def _host_values(kind: str, handle: int, objects: AclnnObjects) -> np.ndarray:
    if "Array" in kind:
        return np.array(objects.arrays[handle], np.int64 if "Int" in kind else None)
    return np.array([objects.scalars[x] for x in (objects.lists[handle] if "List" in kind else [handle])])


def _operand(name: str, view: View) -> Operand:
    steps = zip(view.shape, view.strides, packed(*view.shape or (1,)).stride, strict=False)
    if 0 not in view.shape and any(size > 1 and given != needed for size, given, needed in steps):
        raise UsageError(
            f"'{name}' has the strides {list(view.strides)} for the shape {list(view.shape)}. CANN would "
            "first make it contiguous with a kernel that ascend-sim lacks; pass a contiguous tensor"
        )
    return Operand(name, dtype_of(view.data_type), view.shape, view.format)


def _with_usable_formats(call: Call) -> Call:
    """aclnn takes one plain format for another, if the OpDef lacks the one that is given."""
    try:
        matching_columns(call, exactly=True)
    except UsageError:
        for _, operands in call.ports():
            operands[:] = [replace(x, format=None) if x.format in PLAIN_FORMATS else x for x in operands]
    return call


def _with_host_values(call: Call, on_host: dict[str, np.ndarray]) -> Call:
    """Each keeps its own type if the OpDef allows that beside the tensors, and is converted if not."""
    for place, port in enumerate(call.definition.inputs):
        if (values := on_host.get(port.name)) is not None:
            allowed = port.types if port.takes_any_type else [x[place].type for x in matching_columns(call)]
            if code_of(values.dtype) not in allowed:
                values = values.astype(dtype_of(allowed[0]))
            call.inputs[port.name] = [Operand(port.name, values.dtype, values.shape, None, _giving(values))]
    return call


def _giving(values: np.ndarray) -> Any:
    return lambda _: values
