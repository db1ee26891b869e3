"""Synchronisation, the scalar unit, modes and debugging aids."""
