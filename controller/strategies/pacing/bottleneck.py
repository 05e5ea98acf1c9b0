"""Watches one bottleneck, decides whether pacing can win anything there, and measures its capacity."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from controller.strategies.pacing.settings import PacingSettings
from controller.strategies.pacing.speed_map import HIGHEST_LIMIT_MPS, SPEED_MEMORY_S, SpeedMap
from controller.strategies.pacing.traffic import Traffic
from sumo_networks.support.numerics import Floats, Ints

PRIOR_S, MEMORY_S = 120.0, 500.0  # the first estimate of a capacity is weighted like PRIOR_S of measurements
ABOVE_PEAK = 1.05
# A lane is first taken to carry this share of the flow in the tightest platoons. The lane that is left after a drop
# carries the most, since nobody enters it slowly. A blocked lane still counts as a lane.
PLATOON_USE = {"merge": 0.65, "lane drop": 0.85, "blocked lane": 0.65}
BUSY_SHARE = 0.7  # a place that is slow with less than this share of its capacity is no bottleneck
LANE_MEMORY_S, BEYOND_MEMORY_S, LASTING_S = 200.0, 10.0, 60.0
USED_LANE_SHARE = 0.1
# A breakdown begins when one lane nearly stops, or is slow and falls behind the others.
STOPPING_SHARE, SLOW_LANE_SHARE, LAGGING_SHARE = 0.25, 0.5, 0.8
BLOCKED_SHARE = 0.5  # a bottleneck stands in another one's queue if the road beyond it is this slow
SAME_PLACE_M = 100.0  # a queue's head belongs to a bottleneck if it lies this near before or after it
CLOSURE_M = 700.0  # a vehicle that stands this far past the start of a closure was caught inside it
NOSE_M = 50.0  # a ramp vehicle that stands this near to the nose is waiting to merge


class State(IntEnum):
    """Says what pacing makes of a bottleneck. A higher state is nearer to being paced."""

    FLOWING = 0
    LIGHT = 1
    BLOCKED = 2
    EVEN = 3
    PACED = 4

    @property
    def text(self) -> str:
        """Describe the state for a report."""
        return (
            "flowing",
            "left alone, since traffic is too light for a bottleneck",
            "left alone, since the queue comes from downstream",
            "left alone, since all lanes slow evenly and lose no capacity",
            "paced",
        )[self]


class Zone(NamedTuple):
    """Locates a bottleneck on its corridor."""

    kind: str  # "merge", "lane drop" or "blocked lane"; or "ramp" for a ramp or an exit that is not paced
    start_m: float
    end_m: float
    blocked_lanes: int = 0

    @property
    def gate_m(self) -> float:
        """Return the place at which vehicles get their slots."""
        return (self.start_m + self.end_m) / 2 if self.kind == "merge" else self.end_m

    @property
    def name(self) -> str:
        """Name the place for a report."""
        return f"{self.kind} at km {self.gate_m / 1000:.1f}"

    def explains(self, head_m: float) -> bool:
        """Tell whether a queue whose head is at this place stands because of this zone."""
        first_m, last_m = (self.end_m, self.end_m + CLOSURE_M) if self.blocked_lanes else (self.start_m, self.end_m)
        return first_m - SAME_PLACE_M < head_m < last_m + SAME_PLACE_M


class LaneSpeeds:
    """Keeps a moving average of the number of vehicles in each lane of a zone, and of their speeds."""

    def __init__(self, lanes: int, memory_s: float) -> None:
        self._memory_s = memory_s
        self.seen, self._sum_mps = np.zeros((2, lanes))

    def add(self, elapsed_s: float, lane: Ints, speed_mps: Floats) -> None:
        """Add the vehicles that are in the zone now."""
        weight = min(1.0, elapsed_s / self._memory_s)
        self.seen += weight * (np.bincount(lane, minlength=len(self.seen)) - self.seen)
        self._sum_mps += weight * (np.bincount(lane, speed_mps, len(self.seen)) - self._sum_mps)

    def by_lane_mps(self, fewest: float = 0.01) -> Floats:
        """Return each lane's speed, or infinity where it has held fewer vehicles than this."""
        return np.where(self.seen > fewest, self._sum_mps / np.maximum(self.seen, fewest), np.inf)

    @property
    def mean_mps(self) -> float:
        """Return the speed over all lanes, or infinity if the zone is empty."""
        return float(self._sum_mps.sum() / seen) if (seen := self.seen.sum()) > 1e-3 else np.inf


class Bottleneck:
    """Holds the state of one bottleneck. Its lanes are indices into `lanes`, the corridor's lane numbers."""

    def __init__(self, zone: Zone, lanes: range, traffic: Traffic, settings: PacingSettings) -> None:
        self.zone, self.lanes, self._settings = zone, lanes, settings
        counted_m = zone.start_m if zone.kind == "merge" else zone.end_m
        self.station = min(int(np.searchsorted(traffic.stations_m, counted_m)), len(traffic.stations_m) - 1)
        self._now, self._usual = LaneSpeeds(len(lanes), SPEED_MEMORY_S), LaneSpeeds(len(lanes), LANE_MEMORY_S)
        self._ramp = LaneSpeeds(1, SPEED_MEMORY_S)
        self.state, self.capacity = State.FLOWING, 0.0  # the capacity is 0 while pacing leaves the place alone
        self.lasting_overload = 0.0  # the overload of all lanes together, over the last minute or so
        self._alert_s = self._evidence_s = 0.0
        self._beyond_share, self._top_mps = 1.0, HIGHEST_LIMIT_MPS

    @property
    def budget(self) -> float:
        """Return the flow to let through, in veh/s."""
        return self._settings.headroom * self.capacity

    @property
    def overloads(self) -> Floats:
        """Return how slow each lane is, from 0 at or above `slow_share` of the limit to 1 at a standstill."""
        return np.maximum(0, 1 - self._now.by_lane_mps() / (self._settings.slow_share * self._top_mps))

    def edge_lanes(self) -> tuple[int, int]:
        """Return the two outer lanes. The slower comes first, since that is where vehicles merge."""
        used = np.flatnonzero(self._usual.seen >= USED_LANE_SHARE * self._usual.seen.max())[[0, -1]].tolist()
        near, far = sorted(used, key=self._usual.by_lane_mps().item)
        return near, far

    def observe(self, traffic: Traffic, speeds: SpeedMap, is_holding: bool) -> None:
        """Update the state. `is_holding` tells whether pacing keeps traffic back from the bottleneck."""
        elapsed_s, is_breaking_down = traffic.frame.physics.interval_s, self._watch_lanes(traffic, speeds)
        overload = max(0.0, 1 - self._now.mean_mps / (self._settings.slow_share * self._top_mps))
        beyond_share = speeds.speed_share_beyond(self.zone.end_m)
        self._beyond_share += (beyond_share - self._beyond_share) * elapsed_s / BEYOND_MEMORY_S
        is_slow, is_blocked = overload > 0, self._beyond_share < BLOCKED_SHARE
        self.lasting_overload += ((0.0 if is_blocked else overload) - self.lasting_overload) * elapsed_s / LASTING_S
        self._alert_s -= elapsed_s
        if is_breaking_down and not is_blocked and (self._alert_s > 0 or self._start(traffic)):
            self._alert_s = self._settings.patience_s
        if self._alert_s <= 0:
            self.capacity = 0.0
        elif not is_blocked:
            self._learn(traffic, is_slow or is_holding)
        states = {State.BLOCKED: is_blocked, State.PACED: self._alert_s > 0, State.LIGHT: is_breaking_down}
        self.state = next((state for state, holds in states.items() if holds), State.EVEN if is_slow else State.FLOWING)

    def _watch_lanes(self, traffic: Traffic, speeds: SpeedMap) -> bool:
        """Update the lanes' speeds, and tell whether they show the start of a breakdown."""
        frame, (kind, start_m, end_m, _) = traffic.frame, self.zone
        self._top_mps = min(HIGHEST_LIMIT_MPS, speeds.limit_mps(start_m), speeds.limit_mps(end_m))
        near = np.flatnonzero((frame.x_m > start_m - NOSE_M) & (frame.x_m < end_m))
        merging = near[frame.from_ramp[near] & (kind == "merge")]
        inside = near[~frame.from_ramp[near] & (frame.x_m[near] > start_m)]
        for lane_speeds in (self._now, self._usual):
            lane_speeds.add(frame.physics.interval_s, self.lane_of(frame.lane[inside]), frame.speed_mps[inside])
        self._ramp.add(frame.physics.interval_s, 0 * merging, frame.speed_mps[merging])
        fewest = 1 / traffic.vehicles_per_report
        slowest_mps, ramp_mps = self._now.by_lane_mps(fewest).min(), self._ramp.by_lane_mps(2 * fewest).item()
        is_lagging = slowest_mps < min(SLOW_LANE_SHARE * self._top_mps, LAGGING_SHARE * self._now.mean_mps)
        return bool(is_lagging or min(slowest_mps, ramp_mps) < STOPPING_SHARE * self._top_mps)

    def lane_of(self, number: Ints) -> Ints:
        """Return the index of each lane number."""
        return (number - self.lanes.start).clip(0, len(self.lanes) - 1)

    def _start(self, traffic: Traffic) -> bool:
        """Make a first, generous estimate of the capacity, unless traffic is too light to tell. Return whether so."""
        peak_flow, lanes = traffic.peak_flow[self.station], traffic.passed.lanes[self.station]
        capacity = max(ABOVE_PEAK * peak_flow, lanes * PLATOON_USE[self.zone.kind] * traffic.platoon_flow())
        is_busy = self.zone.blocked_lanes or traffic.flow[self.station] > BUSY_SHARE * capacity
        if peak_flow and is_busy:
            self.capacity, self._evidence_s = capacity, PRIOR_S
        return bool(peak_flow and is_busy)

    def _learn(self, traffic: Traffic, is_loaded: bool) -> None:
        """Average the flow while the bottleneck is loaded. Otherwise its flow is only a lower bound."""
        if is_loaded:
            passed = traffic.passed
            self._evidence_s = min(MEMORY_S, self._evidence_s + passed.elapsed_s)
            self.capacity += (passed.count[self.station] - self.capacity * passed.elapsed_s) / self._evidence_s
        else:
            self.capacity = max(self.capacity, traffic.flow[self.station])
