"""The timing engine.

Inside a core, waits are resolved by timestamps. SimPy orders only what cores share: L2, HBM and
cross-core flags.
"""
