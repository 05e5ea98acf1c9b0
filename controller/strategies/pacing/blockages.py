"""Finds the places where a closure or an incident blocks a lane, from the gap that it leaves in that lane's traffic."""

import numpy as np

from controller.interface.frame import Frame
from sumo_networks import Corridor
from sumo_networks.support.numerics import Bools, Floats, Ints

CELL_M = 25.0
PASSING_PER_LANE = 6  # a lane is blocked where it stays empty while this many vehicles pass in each other lane
WAITING_MPS = 1.5  # below any speed cap, so that a CAV that is held is not taken for a blockage


class Blockages:
    """Counts, for each cell of each lane, the vehicles that have passed beside it since it last held one."""

    def __init__(self, corridor: Corridor, lanes: range) -> None:
        self._first_lane = lanes.start
        centers_m = np.arange(CELL_M / 2, corridor.length_m + 2 * CELL_M, CELL_M)
        self._is_road = np.zeros((len(lanes), len(centers_m)), dtype=bool)
        for place in corridor.places.values():
            if not place.on_ramp:
                self._is_road[place.number - lanes.start] |= (centers_m >= place.start_m) & (centers_m < place.end_m)
        self._enough = PASSING_PER_LANE * np.maximum(1, self._is_road.sum(axis=0) - 1)
        self._passed = np.zeros(self._is_road.shape)

    def update(self, frame: Frame) -> None:
        """Count the vehicles of the next frame."""
        lane, cell, speed_mps = self._locate(frame)
        self._passed += np.bincount(cell, speed_mps, len(self._enough)) * (frame.physics.interval_s / CELL_M)
        self._passed[lane, cell] = 0

    def lanes_blocked(self, x_m: float) -> int:
        """Return the number of lanes that are blocked at a place."""
        return int(self._is_blocked(slice(None), int(x_m / CELL_M)).sum())

    def queue_heads_m(self, frame: Frame) -> list[float]:
        """Return the start of each blockage before which a vehicle waits, from the corridor's end back."""
        lane, cell, speed_mps = self._locate(frame)
        lane, ahead = lane[speed_mps < WAITING_MPS], cell[speed_mps < WAITING_MPS] + 1
        return list((np.unique(ahead[self._is_blocked(lane, ahead)])[::-1] * CELL_M).tolist())

    def _is_blocked(self, lane: Ints | slice, cell: Ints | int) -> Bools:
        return np.asarray((self._passed[lane, cell] > self._enough[cell]) & self._is_road[lane, cell])

    def _locate(self, frame: Frame) -> tuple[Ints, Ints, Floats]:
        """Return the lane's index, the cell and the speed of each vehicle on the mainline."""
        on_mainline, (lanes, cells) = ~frame.from_ramp, self._passed.shape
        lane = (frame.lane[on_mainline] - self._first_lane).clip(0, lanes - 1)
        cell = (frame.x_m[on_mainline] / CELL_M).astype(np.int64).clip(0, cells - 2)
        return lane, cell, frame.speed_mps[on_mainline]
