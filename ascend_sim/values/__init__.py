"""The observer that gives a run its values: it moves real bytes, at the times that the engine reports.

It owns the memories' contents. The arithmetic is each instruction's own.
"""
