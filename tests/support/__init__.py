"""What the tests share: throwaway kernels, and the oracles that the simulator is held against."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
