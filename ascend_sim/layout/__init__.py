"""Element types, TLA layouts, and tensors as views of bytes."""
