"""Tile calls. They know tensors and layouts, and lower to Ascend C calls."""
