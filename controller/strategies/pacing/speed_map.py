"""Keeps the recent speeds along a corridor, and the speed limits in force."""

import numpy as np

from controller.interface.frame import Frame
from sumo_networks import Corridor
from sumo_networks.support.numerics import Floats

CELL_M = 50.0
HIGHEST_LIMIT_MPS = 30.6  # a higher limit does not raise the speed at which a lane carries most
LOWEST_LIMIT_MPS = 1.0  # a scenario may close a lane with a limit of zero
SPEED_MEMORY_S = 4.0
BEYOND = (4, 10)  # these cells past a place show whether the road flows there


class SpeedMap:
    """Holds moving averages for each cell of a corridor's mainline."""

    def __init__(self, corridor: Corridor) -> None:
        cells = int(corridor.length_m / CELL_M) + 1
        self._limits_mps = np.full(cells, corridor.speed_limit_mps)
        self._seen, self._speed_sum_mps = np.zeros((2, cells))

    def update(self, frame: Frame) -> None:
        """Add the mainline's vehicles, and note the speed limits in force where they are."""
        on_mainline, cells, elapsed_s = ~frame.from_ramp, len(self._seen), frame.physics.interval_s
        cell, weight = self._cell(frame.x_m[on_mainline]), min(1.0, elapsed_s / SPEED_MEMORY_S)
        if frame.speed_limit_mps is not None:
            self._limits_mps[cell] = frame.speed_limit_mps[on_mainline].clip(min=LOWEST_LIMIT_MPS)
        self._seen += weight * (np.bincount(cell, minlength=cells) - self._seen)
        self._speed_sum_mps += weight * (np.bincount(cell, frame.speed_mps[on_mainline], cells) - self._speed_sum_mps)

    def limit_mps(self, x_m: float) -> float:
        """Return the speed limit in force at a place."""
        return self._limits_mps.item(min(max(0, int(x_m / CELL_M)), len(self._seen) - 1))

    def speed_share_beyond(self, x_m: float) -> float:
        """Return the speed some way past a place, as a share of the limit there. An empty road gives 1."""
        beyond = slice(int(x_m / CELL_M) + BEYOND[0], int(x_m / CELL_M) + BEYOND[1])
        free_sum_mps = self._seen[beyond] @ np.minimum(self._limits_mps[beyond], HIGHEST_LIMIT_MPS)
        return min(1.0, float(self._speed_sum_mps[beyond].sum() / free_sum_mps)) if free_sum_mps > 1 else 1.0

    def _cell(self, x_m: Floats) -> np.ndarray:
        return (x_m / CELL_M).astype(np.int64).clip(0, len(self._seen) - 1)
