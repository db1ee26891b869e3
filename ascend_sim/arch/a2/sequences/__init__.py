"""Vector calls that the chip has no instruction for, and that Ascend C makes out of other calls."""
