"""Holding the model against measurements, and fitting its constants to them."""
