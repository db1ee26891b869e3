"""The instruction set. Each module holds a family: its limits, bytes, effect, cost and kernel call."""
