"""Element types, TLA layouts, and tensors as views of bytes.

It owns the arithmetic of addresses, and knows nothing of instructions or time.
"""
