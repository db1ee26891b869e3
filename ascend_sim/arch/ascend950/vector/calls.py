"""Each lowering of this family, under its name on the core."""


class VectorCalls:
    """The basic vector calls."""
