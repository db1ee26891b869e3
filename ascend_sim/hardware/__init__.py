"""The chip as data: its pipes and memories, and the SoC files that hold every timing constant."""
