"""The mask register, which says which lanes of a repeat take part, or how many elements do."""

from collections.abc import Sequence

from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.calls import call
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import require_field

FULL_MASK = 2**128 - 1
MASK = Register("mask", FULL_MASK, Pipe.V)
COUNTER_MODE = Register("mask counter", False, Pipe.V)

# A number of leading lanes, or the low and the high 64 bits.
Mask = int | Sequence[int]


def mask_bits(mask: Mask, lanes: int) -> int:
    """The register's value for a mask over a repeat of `lanes` lanes."""
    if not isinstance(mask, Sequence):
        require_field("the mask", mask, lanes, remedy="use more repeats")
        return (1 << int(mask)) - 1
    for word in mask:
        require_field("a mask word", word, 2**64 - 1)
    return int(mask[0]) | int(mask[1]) << 64


class MaskCalls(Issuer):
    @call("void SetMaskCount()")
    def set_mask_count(self) -> None:
        """Make the mask a count of elements. Repeat counts are then ignored."""
        self._write_register(COUNTER_MODE, True)

    @call("void SetMaskNorm()")
    def set_mask_norm(self) -> None:
        """Make the mask a bit for each lane of a repeat, as it is at the start."""
        self._write_register(COUNTER_MODE, False)

    @call("void ResetMask()")
    def reset_mask(self) -> None:
        """Let every lane take part."""
        self._write_register(MASK, FULL_MASK)
