"""The high-level calls that this generation runs in registers. The others keep Atlas A2's steps."""
