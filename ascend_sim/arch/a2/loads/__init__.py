"""Loads into L0A and L0B, and into L1 by fractals."""
