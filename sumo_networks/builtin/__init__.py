"""The built-in road: its network, its demand, and the bundled scenarios."""

from pathlib import Path

BUNDLED_SCENARIOS = Path(__file__).parent / "scenarios"
