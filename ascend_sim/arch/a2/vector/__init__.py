"""The vector unit: its mask, its operands and their UB banks, then a module for each family."""
