"""The vector unit: operands and their UB banks, then one module for each family of operations."""
