"""What the other modules here still import."""

from ascend_sim.arch.a2.tiles.rows import rows_of, strip_bytes  # noqa: F401
