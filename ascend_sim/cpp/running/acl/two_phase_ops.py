"""The aclnn route, forwarded to `ascend_sim.acl.aclnn`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from ascend_sim.acl import aclnn
from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.running.acl.aclnn_objects import AclnnObjects, require_arguments
from ascend_sim.cpp.running.acl.session import AclError, Session, Status
from ascend_sim.cpp.running.acl.streams import StreamCalls
from ascend_sim.cpp.running.acl.tensors import dtype_of, layout_of, require_plain, tensor_at
from ascend_sim.instructions.issuer import ValuesNeededError
from ascend_sim.layout.dtypes import bfloat16, float16, float32, uint8
from ascend_sim.layout.tensor import Tensor

# The values of cubeMathType under which each type may keep its precision, which is all that is simulated.
_EXACT_MATH_TYPES = {float16: (0, 1, 2, 3), bfloat16: (0, 1, 3), float32: (0, 1)}


@contextmanager
def _as_status(*pointers: int) -> Iterator[None]:
    require_arguments(*pointers)
    try:
        yield
    except ValuesNeededError:
        raise
    except (UsageError, AclError) as error:
        raise AclError(str(error), Status.ACLNN_ERR_PARAM_INVALID) from None


class TwoPhaseCalls:
    """Phase one returns a workspace size and an executor, and phase two uses the executor up."""

    def __init__(self, session: Session, streams: StreamCalls, objects: AclnnObjects) -> None:
        self._session = session
        self._streams = streams
        self._objects = objects

    def on_prepare_matmul(self, a: int, b: int, out: int, math_type: int) -> tuple[int, int]:
        with _as_status(a, b, out):
            result = self._tensor(out)
            made = aclnn.matmul_get_workspace_size(self._tensor(a), self._tensor(b), result)
            if math_type not in _EXACT_MATH_TYPES[result.dtype]:
                raise AclError(f"the simulator has no cubeMathType {math_type} for {result.dtype}")
            return self._keep(*made)

    def on_prepare_muls(self, x: int, scalar: int, out: int) -> tuple[int, int]:
        with _as_status(x, scalar, out):
            operands = (self._tensor(x), float(self._objects.scalars[scalar]), self._tensor(out))
            return self._keep(*aclnn.muls_get_workspace_size(*operands))

    def on_prepare_add(self, x: int, y: int, alpha: int, out: int) -> tuple[int, int]:
        with _as_status(x, y, alpha, out):
            operands = (
                self._tensor(x),
                self._tensor(y),
                float(self._objects.scalars[alpha]),
                self._tensor(out),
            )
            return self._keep(*aclnn.add_get_workspace_size(*operands))

    def on_run_executor(self, operator: str, workspace: int, size: int, handle: int, stream: int) -> None:
        with _as_status(handle):
            given = tensor_at(self._session.memory, workspace, uint8, layout_of([size])) if size else None
            executor = self._objects.executors[handle]
            if not isinstance(executor, aclnn.Executor):
                raise AclError("the executor is another operator's")
            getattr(aclnn, operator)(given, size, executor, self._streams.stream(stream))
        self._objects.use_up(handle)

    def _keep(self, workspace_size: int, executor: aclnn.Executor) -> tuple[int, int]:
        return workspace_size, self._objects.executors.add(executor)

    def _tensor(self, handle: int) -> Tensor:
        view = self._objects.views[handle]
        require_plain(view.format)
        dtype, layout = dtype_of(view.data_type), layout_of(view.shape, view.strides)
        if view.storage_shape and not 0 <= view.offset <= math.prod(view.storage_shape) - layout.span:
            raise AclError(
                f"a view of {list(view.shape)} lies outside its storage, {list(view.storage_shape)}"
            )
        start = view.address and view.address + view.offset * dtype.itemsize
        return tensor_at(self._session.memory, start, dtype, layout)
