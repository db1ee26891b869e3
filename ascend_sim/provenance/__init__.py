"""Where a value came from. A run's effects are recorded in order, replayed, and walked backwards.

It learns what an instruction reads from the instruction itself, and knows no kernel or device.
"""
