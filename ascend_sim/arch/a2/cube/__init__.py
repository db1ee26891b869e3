"""The matrix multiply-add, and the fixpipe that empties its accumulator."""
