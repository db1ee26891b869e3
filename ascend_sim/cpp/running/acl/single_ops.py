"""The aclblas and aclop routes, forwarded to `ascend_sim.acl`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ascend_sim.acl import OpModels, gemm_ex
from ascend_sim.acl.operators import NoModelError
from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.running.acl.session import AclError, Handles, Session, Status
from ascend_sim.cpp.running.acl.streams import StreamCalls
from ascend_sim.cpp.running.acl.tensors import bytes_in, dtype_of, layout_of, require_plain, tensor_at
from ascend_sim.instructions.issuer import ValuesNeededError
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.tensor import Tensor

_PLAIN, _TRANSPOSED = 0, 1
_HIGH_PRECISION = 0


class _Description(NamedTuple):
    data_type: int
    shape: tuple[int, ...]
    format: int

    @property
    def dtype(self) -> DType:
        return dtype_of(self.data_type)


class _Buffer(NamedTuple):
    address: int
    size: int


class _Matrix(NamedTuple):
    """An operand of aclblasGemmEx."""

    transposition: int
    address: int
    leading: int
    data_type: int


@contextmanager
def _as_status() -> Iterator[None]:
    try:
        yield
    except ValuesNeededError:
        raise
    except NoModelError as error:
        raise AclError(str(error), Status.ACL_ERROR_OP_NOT_FOUND) from None
    except UsageError as error:
        raise AclError(str(error)) from None


class SingleOpCalls:
    """Operators that `atc --singleop` has compiled."""

    def __init__(self, session: Session, streams: StreamCalls) -> None:
        self._session = session
        self._streams = streams
        self._models: OpModels | None = None
        self._descriptions = Handles[_Description](session, "tensor description")
        self._buffers = Handles[_Buffer](session, "data buffer")
        self._attributes = Handles[dict[str, bool]](session, "set of attributes")

    def on_type_size(self, data_type: int) -> int:
        return dtype_of(data_type).itemsize

    def on_create_description(self, data_type: int, rank: int, shape: tuple[int, ...], format_: int) -> int:
        if rank != len(shape):
            raise AclError(f"numDims is {rank}, and {len(shape)} sizes are given")
        return self._descriptions.add(_Description(data_type, shape, format_))

    def on_destroy_description(self, handle: int) -> None:
        self._descriptions.destroy(handle)

    def on_described(self, handle: int) -> tuple[int, int, int, int]:
        """Its type, format, rank and bytes."""
        described = self._descriptions[handle]
        size = bytes_in(described.shape, described.dtype)
        return described.data_type, described.format, len(described.shape), size

    def on_described_size(self, handle: int, axis: int) -> int:
        shape = self._descriptions[handle].shape
        if axis >= len(shape):
            raise AclError(f"the shape {list(shape)} has no axis {axis}")
        return shape[axis]

    def on_create_buffer(self, address: int, size: int) -> int:
        return self._buffers.add(_Buffer(address, size))

    def on_destroy_buffer(self, handle: int) -> None:
        self._buffers.destroy(handle)

    def on_buffer(self, handle: int) -> _Buffer:
        return self._buffers[handle]

    def on_create_attributes(self) -> int:
        return self._attributes.add({})

    def on_destroy_attributes(self, handle: int) -> None:
        self._attributes.destroy(handle)

    def on_set_attribute(self, handle: int, name: str, value: int) -> None:
        self._attributes[handle][name] = bool(value)

    def on_set_model_dir(self, folder: str, working_folder: str) -> None:
        """The program may have changed its directory since it started in ours."""
        if self._models:
            raise AclError("aclopSetModelDir has been called already", Status.ACL_ERROR_REPEAT_INITIALIZE)
        with _as_status():
            self._models = OpModels(os.path.join(working_folder, folder))

    def on_execute(
        self,
        op: str,
        input_descriptions: Sequence[int],
        input_buffers: Sequence[int],
        output_descriptions: Sequence[int],
        output_buffers: Sequence[int],
        attributes: int,
        stream: int,
    ) -> None:
        if self._models is None:
            raise AclError("no operator is loaded; call aclopSetModelDir", Status.ACL_ERROR_OP_NOT_FOUND)
        inputs = self._tensors(input_descriptions, input_buffers)
        outputs = self._tensors(output_descriptions, output_buffers)
        given = self._attributes[attributes] if attributes else {}
        with _as_status():
            self._models.execute(self._streams.stream(stream), op, inputs, outputs, given)

    def on_gemm(
        self,
        sizes: Sequence[int],
        matrices: Sequence[Sequence[int]],
        scalars: Sequence[int],
        precision: int,
        stream: int,
    ) -> None:
        m, n, k = sizes
        given_a, given_b, given_c = (_Matrix(*fields) for fields in matrices)
        if given_c.transposition != _PLAIN or precision != _HIGH_PRECISION:
            raise AclError("the simulator has only ACL_TRANS_N for C, and ACL_COMPUTE_HIGH_PRECISION")
        a, b, c = self._matrix(given_a, m, k), self._matrix(given_b, k, n), self._matrix(given_c, m, n)
        alpha, beta = (tensor_at(self._session.memory, at, c.dtype, layout_of(())) for at in scalars)
        if self._models is None:
            message = "no operator is loaded, so on a chip this call fails with ACL_ERROR_OP_NOT_FOUND"
            self._session.report("acl_error", message, "compile a GEMM with atc, and call aclopSetModelDir")
        with _as_status():
            gemm_ex(
                self._streams.stream(stream),
                *(alpha, a, b, beta, c),
                transpose_a=given_a.transposition == _TRANSPOSED,
                transpose_b=given_b.transposition == _TRANSPOSED,
                models=self._models,
            )

    def _matrix(self, given: _Matrix, rows: int, cols: int) -> Tensor:
        """As it is stored."""
        if given.transposition not in (_PLAIN, _TRANSPOSED):
            raise AclError("the simulator has only ACL_TRANS_N and ACL_TRANS_T")
        if given.leading != -1:
            raise AclError(f"a leading dimension is reserved, and must be -1, not {given.leading}")
        shape = (cols, rows) if given.transposition == _TRANSPOSED else (rows, cols)
        return tensor_at(self._session.memory, given.address, dtype_of(given.data_type), layout_of(shape))

    def _tensors(self, descriptions: Sequence[int], buffers: Sequence[int]) -> list[Tensor]:
        if len(descriptions) != len(buffers):
            raise AclError("an array of descriptions or of buffers is a null pointer")
        return list(map(self._tensor, descriptions, buffers))

    def _tensor(self, description: int, buffer: int) -> Tensor:
        described, (address, size) = self._descriptions[description], self._buffers[buffer]
        require_plain(described.format)
        needed = bytes_in(described.shape, described.dtype)
        if size < needed:
            raise AclError(f"a data buffer has {size} bytes, and its description needs {needed}")
        return tensor_at(self._session.memory, address, described.dtype, layout_of(described.shape))
