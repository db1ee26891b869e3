"""The vector cores' work on what the cube cores have stored, or on plain tensors."""
