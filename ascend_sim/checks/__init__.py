"""Observers that find what would hang or corrupt a real chip.

They own their clocks and their marks on memory, and give diagnostics. They change no time or value.
"""
