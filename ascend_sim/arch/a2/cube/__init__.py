"""The cube: loads into L0, the matrix multiply-add, and the fixpipe."""
