"""One tile: its extents, and the copy that brings it into L1."""
