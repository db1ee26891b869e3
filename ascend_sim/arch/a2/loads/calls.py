"""The loads, with the names that kernels import for them."""

from ascend_sim.instructions.issuer import Issuer

__all__: list[str] = []


class LoadCalls(Issuer):
    """The whole family."""
