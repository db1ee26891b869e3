"""The names of cores, pipes, memories and events. An Architecture says which of them a chip has."""

from enum import IntEnum, StrEnum
from typing import Any, cast


class CoreKind(StrEnum):
    AIC = "aic"
    AIV = "aiv"


class Peer(IntEnum):
    """A core of a mixed block, as the owner of a memory. Its number is the core's place in the block."""

    CUBE = 0
    VECTOR_0 = 1
    VECTOR_1 = 2


class Pipe(IntEnum):
    S = 0
    MTE2 = 1
    MTE1 = 2
    M = 3
    FIX = 4
    V = 5
    MTE3 = 6
    ALL = 7

    def __str__(self) -> str:
        return self.name


class Space(StrEnum):
    """A memory. A generation names one that is not listed as `Space("NAME")`.

    So iterate over `Architecture.memories`, not over this class.
    """

    GM = "GM"
    L1 = "L1"
    L0A = "L0A"
    L0B = "L0B"
    L0B_INDEX = "L0B_INDEX"  # the indices of the sparse weights in L0B
    L0C = "L0C"
    BT = "BT"
    FB = "FB"
    UB = "UB"
    SPR = "SPR"  # registers that instructions fill with results, such as the compare mask

    @classmethod
    def _missing_(cls, value: Any) -> "Space":
        space = str.__new__(cls, value)
        space._name_ = space._value_ = value
        return cast(Space, cls._value2member_map_.setdefault(value, space))


BLOCK_BYTES = 32  # Ascend C's data block, the unit of its strides on every generation


class HardEvent(StrEnum):
    """A flag from one pipe to another, named SOURCE_DESTINATION as in Ascend C."""

    MTE2_MTE1 = "MTE2_MTE1"
    MTE1_MTE2 = "MTE1_MTE2"
    MTE1_M = "MTE1_M"
    M_MTE1 = "M_MTE1"
    MTE2_M = "MTE2_M"
    M_MTE2 = "M_MTE2"
    M_FIX = "M_FIX"
    FIX_M = "FIX_M"
    MTE1_MTE3 = "MTE1_MTE3"
    MTE3_MTE1 = "MTE3_MTE1"
    MTE1_FIX = "MTE1_FIX"
    FIX_MTE1 = "FIX_MTE1"
    MTE2_FIX = "MTE2_FIX"
    FIX_MTE2 = "FIX_MTE2"
    MTE3_FIX = "MTE3_FIX"
    FIX_MTE3 = "FIX_MTE3"
    MTE2_MTE3 = "MTE2_MTE3"
    MTE3_MTE2 = "MTE3_MTE2"
    MTE2_V = "MTE2_V"
    V_MTE2 = "V_MTE2"
    MTE3_V = "MTE3_V"
    V_MTE3 = "V_MTE3"
    S_V = "S_V"
    V_S = "V_S"
    S_MTE2 = "S_MTE2"
    MTE2_S = "MTE2_S"
    S_MTE3 = "S_MTE3"
    MTE3_S = "MTE3_S"
    M_S = "M_S"
    FIX_S = "FIX_S"
    V_V = "V_V"
    FIX_FIX = "FIX_FIX"

    @property
    def source(self) -> Pipe:
        return Pipe[self.split("_")[0]]

    @property
    def destination(self) -> Pipe:
        return Pipe[self.split("_")[1]]
