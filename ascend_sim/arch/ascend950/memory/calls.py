"""Each lowering of this family, under its name on the core."""


class CopyCalls:
    """Copies between GM, UB and L1."""
