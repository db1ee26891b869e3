"""The vector cores' work on an operand before the cube cores read it."""
