"""Each lowering of this family, under its name on the core."""


class SystemCalls:
    """Synchronisation and the scalar unit."""
