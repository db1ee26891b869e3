"""Copies between GM and the cores, and inside a core."""
