"""Measures a road's traffic for pacing: the flow at each detector station, and how much room each vehicle takes.

Flows are in vehicles per second, over all lanes.
"""

import numpy as np

from controller.interface.frame import LONGEST_CAR_M, Frame
from controller.strategies.pacing.unseen import UnseenTraffic
from sumo_networks.support.numerics import Floats

FLOW_MEMORY_S, SHARE_MEMORY_S, PEAK_MEMORY_S = 100.0, 300.0, 7200.0
SETTLING_S = 40.0  # a flow means little until traffic has passed its station for this long
TRUCK_CARS = 2.5  # passenger car equivalent of a truck
FLEET_MEMORY_STEPS = 500
LEAST_SHARE = 0.1  # the mainline is allowed at least this share of a budget, however busy the ramps are
PLATOON_QUANTILE = 0.1  # this share of drivers, who follow most closely, count as the tightest platoons


class Traffic:
    """Holds the latest frame and moving averages of the detectors' counts.

    `junctions_m` are the places where traffic joins or leaves the mainline.
    """

    def __init__(self, first: Frame, junctions_m: Floats) -> None:
        assert first.loops
        self.frame, self._totals, self.passed = first, first.loops, first.loops.since(first.loops)
        self.stations_m = first.loops.x_m
        self.flow, self.peak_flow, self._long_flow, self._age_s = np.zeros((4, len(self.stations_m)))
        self._mainline = np.flatnonzero(~first.loops.on_ramp)
        self._has_junction = np.histogram(junctions_m, self.stations_m[self._mainline])[0] > 0
        self._unseen = None if first.sees_humans else UnseenTraffic(first.loops, self._has_junction)
        self._mean_cars, self._steps = 1.0, 0
        self.sizes, self.unseen_m = np.ones(len(first.ids)), np.empty(0)

    def update(self, frame: Frame) -> None:
        """Take in the next frame. If its detector report was lost, no time has passed for the flows."""
        assert frame.loops
        self.frame, self.passed, self._totals = frame, frame.loops.since(self._totals), frame.loops
        count, elapsed_s = self.passed.count, self.passed.elapsed_s
        self._age_s += elapsed_s * (frame.loops.count > 0)
        for flow, memory_s in ((self.flow, FLOW_MEMORY_S), (self._long_flow, SHARE_MEMORY_S)):
            flow += (count - flow * elapsed_s) / np.clip(self._age_s, max(elapsed_s, 1e-9), memory_s)
        settled_flow = self.flow * (self._age_s > SETTLING_S)
        self.peak_flow = np.maximum(self.peak_flow * (1 - elapsed_s / PEAK_MEMORY_S), settled_flow)
        self.sizes = self._slot_sizes(frame.length_m)
        if self._unseen:
            self._unseen.update(self.passed)
            self.unseen_m = self._unseen.positions_m(frame.x_m)

    @property
    def vehicles_per_report(self) -> float:
        """Return how many vehicles each one in the frame stands for. That is 1 if all are seen."""
        return 1 + len(self.unseen_m) / max(1, len(self.frame.ids))

    def allowed_flows(self, station: int, budget: float) -> Floats:
        """Return the flow that may pass each of a corridor's stations up to `station`, if `budget` may pass that one.

        An on-ramp takes its flow out of the budget, and an exit adds its share to it.
        """
        allowed = np.full(station + 1, budget)
        for before in np.flatnonzero(self._has_junction[:station])[::-1]:
            long_before, long_after = self._long_flow[before : before + 2]
            if long_before > long_after > 0:
                flow = allowed[before + 1] * long_before / long_after
            else:
                flow = allowed[before + 1] - max(0.0, self.flow[before + 1] - self.flow[before])
            allowed[: before + 1] = max(flow, LEAST_SHARE * budget)
        return allowed

    def platoon_flow(self) -> float:
        """Return the flow in the tightest platoons, which bounds what one lane can carry with today's drivers."""
        frame = self.frame
        order = np.lexsort((frame.x_m, frame.lane))
        follows = (np.diff(frame.lane[order]) == 0) & ~frame.from_ramp[order[:-1]]
        flows = frame.speed_mps[order[:-1]][follows] / np.diff(frame.x_m[order])[follows].clip(min=LONGEST_CAR_M)
        return float(np.quantile(flows, 1 - PLATOON_QUANTILE)) if len(flows) else 0.0

    def _slot_sizes(self, length_m: Floats) -> Floats:
        """Return each vehicle's size relative to the average so far, since a group of trucks needs extra room."""
        cars = np.where(length_m > LONGEST_CAR_M, TRUCK_CARS, 1.0)
        if len(cars):
            self._steps = min(FLEET_MEMORY_STEPS, self._steps + 1)
            self._mean_cars += (cars.sum() / len(cars) - self._mean_cars) / self._steps
        return cars / self._mean_cars
