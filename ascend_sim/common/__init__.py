"""What every layer needs: errors, diagnostics, source locations, limits and safe file writing.

It imports no other package of the simulator.
"""
