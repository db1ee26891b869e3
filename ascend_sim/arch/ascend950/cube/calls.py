"""Each lowering of this family, under its name on the core."""


class CubeCalls:
    """The loads into L1 and L0, the cube and the fixpipe."""
