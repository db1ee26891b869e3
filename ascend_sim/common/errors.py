"""The two ways a run goes wrong: the request is bad, or the kernel is."""

from collections.abc import Iterable

from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.sites import Location


class UsageError(ValueError):
    """Bad arguments or input. The command line prints the message and exits with 2."""


class LimitError(UsageError):
    """The request is past one of the simulator's limits."""


class KernelError(RuntimeError):
    """A kernel did something that the chip refuses. It stops its core and becomes a diagnostic."""

    def __init__(
        self,
        kind: str,
        message: str,
        remedy: str = "",
        buffer: str | None = None,
        byte_range: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message
        self.remedy = remedy
        self.buffer = buffer
        self.byte_range = byte_range
        self.at: Location | None = None  # the line at fault, if it lies inside the call's own
        self.placed_at: Location | None = None  # the line that allocated the tensor at fault

    def __str__(self) -> str:
        return self.message

    def diagnostic(self, core: str, location: Location) -> Diagnostic:
        """The report of this fault, as it happened on a core."""
        message = f"on {core}: {self.message}"
        placed = [at for at in [self.placed_at] if at and at.line and str(at) != str(location)]
        return Diagnostic(
            self.kind,
            message,
            (self.at or location, *placed),
            self.remedy,
            buffer=self.buffer,
            byte_range=self.byte_range,
            cores=[core],
            is_fatal=True,
        )


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return " (did you mean ...?)" for a near miss, else nothing."""
    import difflib

    close = difflib.get_close_matches(word, list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""


def require_positive(**sizes: int) -> None:
    """Raise UsageError, naming the first size that is not positive. For a kernel's arguments."""
    for name, size in sizes.items():
        if size <= 0:
            raise UsageError(f"{name} must be positive, not {size}")
