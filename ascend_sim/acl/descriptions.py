"""Single-operator descriptions, as `atc --singleop` reads them."""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from ascend_sim.common.errors import UsageError
from ascend_sim.layout.dtypes import parse_dtype
from ascend_sim.layout.tensor import Tensor


def _type_name(text: Any) -> str:
    name = str(text).strip().lower()
    return parse_dtype({"float": "float32", "half": "float16"}.get(name, name)).name


_Upper = BeforeValidator(lambda text: str(text).strip().upper())
_Lower = BeforeValidator(lambda text: str(text).strip().lower())


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, data: Any) -> Any:
        return {key.strip().lower(): value for key, value in data.items()} if isinstance(data, dict) else data


class TensorDesc(_Entry):
    format: Annotated[Literal["ND"], _Upper] = "ND"
    shape: tuple[PositiveInt, ...]
    type: Annotated[str, BeforeValidator(_type_name)]

    @classmethod
    def of(cls, tensor: Tensor) -> "TensorDesc":
        return cls(shape=tensor.shape, type=tensor.dtype.name)

    def __str__(self) -> str:
        # A device tensor has no rank 0, so one element stands for a scalar.
        return f"{self.type}{list(self.shape) if self.shape != (1,) else []}"


class Attribute(_Entry):
    name: Annotated[str, _Lower]
    type: Annotated[Literal["bool"], _Lower] = "bool"
    value: bool


class OpDescription(_Entry):
    op: Annotated[str, _Upper]
    input_desc: tuple[TensorDesc, ...]
    output_desc: tuple[TensorDesc, ...]
    attr: tuple[Attribute, ...] = ()

    @property
    def attributes(self) -> dict[str, bool]:
        return {"transpose_a": False, "transpose_b": False} | {entry.name: entry.value for entry in self.attr}

    def __str__(self) -> str:
        """Two descriptions match when they read the same."""
        inputs, outputs = (", ".join(map(str, side)) for side in (self.input_desc, self.output_desc))
        attributes = ", ".join(f"{name}={value}" for name, value in sorted(self.attributes.items()))
        return f"{self.op}({inputs}) -> {outputs} with {attributes}"


def parse_descriptions(data: Any, source: str) -> list[OpDescription]:
    try:
        return TypeAdapter(list[OpDescription]).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the top level"
        raise UsageError(f"{source}: at {where}: {first['msg'].removeprefix('Value error, ')}") from None
