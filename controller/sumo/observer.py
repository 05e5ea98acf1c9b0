"""Reading the state of all vehicles near the sites, and showing it to each site as a Frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import traci.constants as tc
from traci.connection import Connection

from controller.frame import Frame, Physics
from controller.sumo.connection import Sumo, fast_getter
from controller.sumo.fleet import Fleet
from resilience.lane_samples import LaneSamples
from sumo_networks import MergeSite
from sumo_networks.cavs import CavRule
from sumo_networks.numerics import Floats, Ints
from sumo_networks.ramps.site import LINE_TOLERANCE_M, RoadCoordinates, lane_of
from sumo_networks.xml_files import is_true

SUBSCRIBED = (tc.VAR_LANE_ID, tc.VAR_LANEPOSITION, tc.VAR_LANEPOSITION_LAT, tc.VAR_SPEED)
GETTERS = ("getLanePosition", "getLateralLanePosition", "getSpeed")
SUBLANE_SPEED_MPS = 1.0  # SUMO's default maxSpeedLat
Reading = tuple[dict[str, int], Sequence[Callable[..., float]]]  # each vehicle's lane, and GETTERS for the rest


@dataclass(frozen=True)
class Snapshot:
    """The true state of the vehicles on any site's lanes, in SUMO's own terms."""

    time_s: float
    vehicle: Ints  # rows of the fleet
    lane: Ints  # index into Observer.lane_ids
    front_m: Floats
    offset_m: Floats
    speed_mps: Floats

    @cached_property
    def rows(self) -> dict[int, int]:
        """Each vehicle's place in the arrays, by its row in the fleet."""
        return dict(zip(self.vehicle.tolist(), count()))


class Observer:
    def __init__(
        self, sumo: Sumo, sites: Sequence[MergeSite], is_cav: CavRule, interval_s: float, subscribe: bool
    ) -> None:
        self._sumo, self._sites = sumo, sites
        self.fleet = Fleet(sumo, sites, is_cav)
        places = {lane: place for site in sites for lane, place in site.places.items()}
        self.lane_ids = list(places)
        self.speed_limit_mps = [place.speed_limit_mps for place in places.values()]
        self._lane_index = {lane: index for index, lane in enumerate(self.lane_ids)}
        self._roads = [RoadCoordinates(site, self.lane_ids) for site in sites]
        self._history: list[tuple[Any, ...]] = []  # the fields of each Snapshot
        self._framed: Snapshot | None = None
        # Over a socket one subscription is fastest; in process, plain getters are.
        self._subscribed = subscribe and isinstance(sumo, Connection)
        if self._subscribed:
            sumo.simulation.subscribeContext("", tc.CMD_GET_VEHICLE_VARIABLE, 0, SUBSCRIBED)
        self._getters = [fast_getter(sumo, "vehicle", name) for name in GETTERS]
        self._vehicles_on = fast_getter(sumo, "lane", "getLastStepVehicleIDs")
        option = sumo.simulation.getOption
        sublane = float(option("lateral-resolution")) > 0
        change_s = sites[0].lane_width_m / SUBLANE_SPEED_MPS if sublane else float(option("lanechange.duration"))
        step_s = sumo.simulation.getDeltaT()
        interval_s = max(1, int(interval_s / step_s + 1e-6)) * step_s
        self.physics = Physics(step_s, interval_s, is_true(option("step-method.ballistic")), change_s)

    def observe(self, time_s: float) -> Snapshot:
        """Read and record the present state."""
        lane_by_name, getters = self._read_subscription() if self._subscribed else self._read_lanes()
        names = sorted(lane_by_name)
        rows, lane = (
            np.fromiter(map(known.__getitem__, names), np.int64, len(names)) for known in (self.fleet, lane_by_name)
        )
        front_m, offset_m, speed_mps = (np.fromiter(map(get, names), float, len(names)) for get in getters)
        self._history.append(state := (time_s, rows, lane, front_m, offset_m, speed_mps))
        return Snapshot(*state)

    def frames(self, now: Snapshot) -> list[Frame]:
        """One frame per site."""
        fleet = self.fleet
        fleet.top_speed_mps[now.vehicle] = np.maximum(fleet.top_speed_mps[now.vehicle], now.speed_mps)
        acceleration_mps2 = self._acceleration_mps2(now)
        frames = [self._frame(number, now, acceleration_mps2) for number in range(len(self._sites))]
        if len(frames) > 1:
            self._choose_masters(frames, now)
        return frames

    def samples(self, period_s: tuple[float, float]) -> LaneSamples:
        """All that was recorded."""
        times_s, *columns = zip(*self._history, strict=True)
        traits = self.fleet.traits[: len(self.fleet)]
        return LaneSamples(
            period_s,
            self.lane_ids,
            self.fleet.names[: len(self.fleet)],
            traits["length_m"],
            traits["width_m"],
            traits["is_cav"],
            np.repeat(times_s, list(map(len, columns[0]))),
            *map(np.concatenate, columns),
        )

    def _read_lanes(self) -> Reading:
        """Only the sites' lanes are asked, so vehicles elsewhere cost nothing."""
        on_lanes = enumerate(map(self._vehicles_on, self.lane_ids))
        return {name: lane for lane, names in on_lanes for name in names}, self._getters

    def _read_subscription(self) -> Reading:
        states, index = self._sumo.simulation.getContextSubscriptionResults(""), self._lane_index
        near = {name: index[lane] for name, state in states.items() if (lane := state[tc.VAR_LANE_ID]) in index}
        return near, [lambda name, key=key: states[name][key] for key in SUBSCRIBED[1:]]

    def _acceleration_mps2(self, now: Snapshot) -> Floats:
        """Since the last frame; 0 for a vehicle that is new."""
        before, self._framed = self._framed, now
        if before is None:
            return np.zeros(len(now.vehicle))
        earlier_mps = np.empty(len(self.fleet))
        earlier_mps[now.vehicle] = now.speed_mps
        earlier_mps[before.vehicle] = before.speed_mps
        return (now.speed_mps - earlier_mps[now.vehicle]) / (now.time_s - before.time_s)

    def _frame(self, number: int, now: Snapshot, acceleration_mps2: Floats) -> Frame:
        site, road, fleet = self._sites[number], self._roads[number], self.fleet
        here = road.inside[now.lane] if len(self._sites) > 1 else slice(None)
        vehicle, lane = now.vehicle[here], now.lane[here]
        traits = fleet.traits.take(vehicle)
        came_from_ramp = fleet.from_ramp[:, number]
        from_ramp = came_from_ramp[vehicle] = (came_from_ramp[vehicle] | road.on_ramp[lane]) & ~road.upstream[lane]
        y_m = road.y_m(lane, now.offset_m[here])
        desired_mps = np.minimum(traits["max_speed_mps"], traits["speed_factor"] * site.speed_limit_mps)
        return Frame(
            time_s=now.time_s,
            physics=self.physics,
            ids=fleet.names[vehicle],
            x_m=road.x_m(lane, now.front_m[here], traits["length_m"]),
            y_m=y_m,
            lane=lane_of(y_m, site.lane_width_m).astype(np.int64),
            speed_mps=now.speed_mps[here].copy(),  # the record must not change if a plug-in writes to it
            acceleration_mps2=acceleration_mps2[here],
            length_m=traits["length_m"],
            width_m=traits["width_m"],
            is_cav=traits["is_cav"],
            commandable=traits["is_cav"] & (not site.why_uncontrolled),
            from_ramp=from_ramp,
            exit_m=fleet.exit_m[:, number][vehicle],
            free_speed_mps=np.where(traits["is_cav"], desired_mps, fleet.top_speed_mps[vehicle]),
            headway_s=traits["headway_s"],
            min_gap_m=traits["min_gap_m"],
            max_accel_mps2=traits["max_accel_mps2"],
            max_decel_mps2=traits["max_decel_mps2"],
        )

    def _choose_masters(self, frames: list[Frame], now: Snapshot) -> None:
        """A vehicle inside several sites obeys one: that of its own ramp until it merges, else the nearest."""
        distances_m = np.full((len(frames), len(now.vehicle)), np.inf)
        for site, road, frame, distance_m in zip(self._sites, self._roads, frames, distances_m, strict=True):
            outside_m = np.maximum(0, np.maximum(-frame.x_m, frame.x_m - site.merge_end_m))
            outside_m[frame.from_ramp & (frame.y_m < -LINE_TOLERANCE_M) & (frame.x_m < site.merge_end_m)] = -1
            distance_m[road.inside[now.lane]] = np.where(frame.commandable, outside_m, np.inf)
        master = distances_m.argmin(axis=0)
        for number, (road, frame) in enumerate(zip(self._roads, frames, strict=True)):
            frame.commandable[master[road.inside[now.lane]] != number] = False
