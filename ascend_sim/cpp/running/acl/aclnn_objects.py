"""What a program makes to pass to aclnn's operators: tensors, scalars, arrays, lists, and executors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.cpp.running.acl.session import AclError, Handles, Session, Status
from ascend_sim.cpp.running.acl.tensors import dtype_of


class View(NamedTuple):
    """What aclCreateTensor was told. It is judged when an operator takes it."""

    shape: tuple[int, ...]
    data_type: int
    strides: tuple[int, ...]
    offset: int
    format: int
    storage_shape: tuple[int, ...]
    address: int


def require_arguments(*pointers: int) -> None:
    if not all(pointers):
        raise AclError("an argument is a null pointer", Status.ACLNN_ERR_PARAM_NULLPTR)


class AclnnObjects:
    """Destroying a null pointer does nothing, and destroying a list destroys its items."""

    def __init__(self, session: Session) -> None:
        self.views = Handles[View](session, "tensor")
        self.scalars = Handles[np.generic](session, "scalar")
        self.arrays = Handles[tuple[Any, ...]](session, "array")
        self.lists = Handles[tuple[int, ...]](session, "list")
        self.executors = Handles[Any](session, "executor")
        self._repeatable: set[int] = set()

    def use_up(self, executor: int) -> None:
        """After its launch."""
        if executor not in self._repeatable:
            self.executors.destroy(executor)

    def on_create_tensor(self, *fields: Any) -> int:
        return self.views.add(View(*fields))

    def on_create_scalar(self, data: Sequence[int], data_type: int) -> int:
        dtype = dtype_of(data_type)
        if not data or dtype.kind == "c":
            raise AclError("a scalar needs a real value")
        return self.scalars.add(np.frombuffer(bytes(data), dtype)[0])

    def on_create_array(self, items: tuple[Any, ...]) -> int:
        return self.arrays.add(items)

    def on_create_list(self, handles: tuple[int, ...]) -> int:
        return self.lists.add(handles)

    def on_destroy(self, kind: str, handle: int) -> None:
        if handle:
            getattr(self, kind).destroy(handle)

    def on_destroy_list(self, kind: str, handle: int) -> None:
        for item in dict.fromkeys(self.lists.destroy(handle) if handle else ()):
            self.on_destroy(kind, item)

    def on_size_of(self, kind: str, handle: int) -> int:
        require_arguments(handle)
        return len(getattr(self, kind)[handle])

    def on_view_field(self, handle: int, field: str, place: int) -> int:
        """A number, or one of a list of them; at the place -1, how many it has."""
        require_arguments(handle)
        value = getattr(self.views[handle], field)
        return value if isinstance(value, int) else len(value) if place < 0 else value[place]

    def on_make_repeatable(self, executor: int) -> None:
        require_arguments(executor)
        self.executors[executor]
        self._repeatable.add(executor)
