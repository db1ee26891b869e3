"""How the Ascend 950 rounds and saturates, whichever unit computes."""
