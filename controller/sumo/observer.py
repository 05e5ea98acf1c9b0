"""Reading the state of all vehicles near the sites, and showing it to each site as a Frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, repeat

import numpy as np
import traci.constants as tc
from traci.connection import Connection

from controller.frame import Frame, Physics
from controller.sumo.connection import Sumo
from controller.sumo.fleet import Fleet
from resilience.lane_samples import LaneSamples
from sumo_networks import MergeSite
from sumo_networks.demand import CavRule
from sumo_networks.site import LINE_TOLERANCE_M, Floats, Ints, RoadCoordinates
from sumo_networks.xml_files import is_true

SUBSCRIBED = (tc.VAR_LANE_ID, tc.VAR_LANEPOSITION, tc.VAR_LANEPOSITION_LAT, tc.VAR_SPEED)
SUBLANE_SPEED_MPS = 1.0  # SUMO's default maxSpeedLat


@dataclass(frozen=True)
class Snapshot:
    """The true state of the vehicles on any site's lanes, in SUMO's own terms."""

    time_s: float
    vehicle: Ints  # rows of the fleet
    lane: Ints  # index into Observer.lane_ids
    front_m: Floats
    offset_m: Floats
    speed_mps: Floats


class Observer:
    def __init__(
        self, sumo: Sumo, sites: Sequence[MergeSite], is_cav: CavRule, interval_s: float, subscribe: bool
    ) -> None:
        self._sumo, self._sites = sumo, sites
        self.fleet = Fleet(sumo, sites, is_cav)
        places = {lane: place for site in sites for lane, place in site.places.items()}
        self.lane_ids = list(places)
        self.speed_limit_mps = np.array([place.speed_limit_mps for place in places.values()])
        self._lane_index = {lane: index for index, lane in enumerate(self.lane_ids)}
        self._roads = [RoadCoordinates(site, self.lane_ids) for site in sites]
        self._history: list[Snapshot] = []
        self._framed: Snapshot | None = None
        # Over a socket one subscription is fastest; in process, plain getters are.
        self._subscribed = subscribe and isinstance(sumo, Connection)
        if self._subscribed:
            sumo.simulation.subscribeContext("", tc.CMD_GET_VEHICLE_VARIABLE, 0, SUBSCRIBED)
        option = sumo.simulation.getOption
        sublane = float(option("lateral-resolution")) > 0
        change_s = sites[0].lane_width_m / SUBLANE_SPEED_MPS if sublane else float(option("lanechange.duration"))
        step_s = sumo.simulation.getDeltaT()
        interval_s = max(1, int(interval_s / step_s + 1e-6)) * step_s
        self.physics = Physics(step_s, interval_s, is_true(option("step-method.ballistic")), change_s)

    def observe(self, time_s: float) -> Snapshot:
        """Read and record the present state."""
        if self._subscribed:
            states = self._sumo.simulation.getContextSubscriptionResults("")
            names = sorted(states)
            getters = [lambda name, key=key: states[name][key] for key in SUBSCRIBED]
        else:
            vehicle = self._sumo.vehicle
            names = sorted(vehicle.getIDList())
            getters = [vehicle.getLaneID, vehicle.getLanePosition, vehicle.getLateralLanePosition, vehicle.getSpeed]
        lane = np.fromiter(map(self._lane_index.get, map(getters[0], names), repeat(-1)), np.int64, len(names))
        near = lane >= 0
        names = list(compress(names, near.tolist()))
        rows = np.fromiter(map(self.fleet.__getitem__, names), np.int64, len(names))
        front_m, offset_m, speed_mps = (np.fromiter(map(get, names), float, len(names)) for get in getters[1:])
        self._history.append(Snapshot(time_s, rows, lane[near], front_m, offset_m, speed_mps))
        return self._history[-1]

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
        count, history = len(self.fleet), self._history
        traits = self.fleet.traits[:count]
        columns = ("vehicle", "lane", "front_m", "offset_m", "speed_mps")
        return LaneSamples(
            period_s,
            self.lane_ids,
            self.fleet.names[:count],
            traits["length_m"],
            traits["width_m"],
            traits["is_cav"],
            np.repeat([past.time_s for past in history], [len(past.vehicle) for past in history]),
            *(np.concatenate([getattr(past, column) for past in history]) for column in columns),
        )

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
        here = road.inside[now.lane]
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
            lane=np.floor((y_m + LINE_TOLERANCE_M) / site.lane_width_m + 0.5).astype(np.int64),
            speed_mps=now.speed_mps[here],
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
