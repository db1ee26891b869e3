"""What whole kernels share: their options, their operands, and the hand-over from cube to vector cores."""
