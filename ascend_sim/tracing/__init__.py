"""Records what each pipe did and when.

It only listens to the engine. Drawing and exporting the record is left to `analysis`.
"""
