"""The observed traffic as one strategy sees it: a Frame for each site."""

from collections.abc import Sequence

import numpy as np

from controller.frame import Frame, Physics
from controller.roadside import LoopBank
from controller.sumo.observer import Observer, Snapshot
from sumo_networks import MergeSite
from sumo_networks.numerics import Floats, Ints
from sumo_networks.ramps.site import LINE_TOLERANCE_M, RoadCoordinates, lane_of


class View:
    """With `one_master`, a CAV near several sites is commandable at one alone."""

    def __init__(
        self,
        observer: Observer,
        sites: Sequence[MergeSite],
        physics: Physics,
        one_master: bool,
        loop_spacing_m: float | None,
    ) -> None:
        self.sites, self.physics, self._fleet = sites, physics, observer.fleet
        self.one_master = one_master and len(sites) > 1
        self._roads = [RoadCoordinates(site, observer.lane_ids) for site in sites]
        self._banks = [LoopBank(site, loop_spacing_m) if loop_spacing_m else None for site in sites]
        self._framed: Snapshot | None = None

    def frames(self, now: Snapshot) -> list[Frame]:
        fleet = self._fleet
        fleet.top_speed_mps[now.vehicle] = np.maximum(fleet.top_speed_mps[now.vehicle], now.speed_mps)
        acceleration_mps2 = self._acceleration_mps2(now)
        members = [road.inside[now.lane].nonzero()[0] for road in self._roads]
        frames = [self._frame(number, now, here, acceleration_mps2) for number, here in enumerate(members)]
        if self.one_master:
            self._choose_masters(frames, members, len(now.vehicle))
        return frames

    def _acceleration_mps2(self, now: Snapshot) -> Floats:
        """Since the last frame; 0 for a vehicle that is new."""
        before, self._framed = self._framed, now
        if before is None:
            return np.zeros(len(now.vehicle))
        earlier_mps = np.empty(len(self._fleet))
        earlier_mps[now.vehicle] = now.speed_mps
        earlier_mps[before.vehicle] = before.speed_mps
        return (now.speed_mps - earlier_mps[now.vehicle]) / (now.time_s - before.time_s)

    def _frame(self, number: int, now: Snapshot, here: Ints, acceleration_mps2: Floats) -> Frame:
        site, road, fleet = self.sites[number], self._roads[number], self._fleet
        vehicle, lane = now.vehicle[here], now.lane[here]
        traits = fleet.traits.take(vehicle)
        came_from_ramp = fleet.from_ramp[:, number]
        from_ramp = came_from_ramp[vehicle] = (came_from_ramp[vehicle] | road.on_ramp[lane]) & ~road.upstream[lane]
        y_m = road.y_m(lane, now.offset_m[here])
        desired_mps = np.minimum(traits["max_speed_mps"], traits["speed_factor"] * site.speed_limit_mps)
        x_m, speed_mps, loops = road.x_m(lane, now.front_m[here], traits["length_m"]), now.speed_mps[here], None
        if bank := self._banks[number]:
            length_m = traits["length_m"].copy()
            loops = bank.read(now.time_s, vehicle, x_m + length_m / 2, length_m, speed_mps, from_ramp)
        return Frame(
            time_s=now.time_s,
            physics=self.physics,
            ids=fleet.names[vehicle],
            x_m=x_m,
            y_m=y_m,
            lane=lane_of(y_m, site.lane_width_m).astype(np.int64),
            speed_mps=speed_mps,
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
            loops=loops,
        )

    def _choose_masters(self, frames: list[Frame], members: list[Ints], vehicles: int) -> None:
        """A vehicle obeys the site of its own ramp until it merges, and otherwise the nearest."""
        nearest_m, master = np.full(vehicles, np.inf), np.zeros(vehicles, np.int64)
        for number, (site, frame, here) in enumerate(zip(self.sites, frames, members, strict=True)):
            outside_m = np.maximum(0, np.maximum(-frame.x_m, frame.x_m - site.merge_end_m))
            outside_m[frame.from_ramp & (frame.y_m < -LINE_TOLERANCE_M) & (frame.x_m < site.merge_end_m)] = -1
            nearer = frame.commandable & (outside_m < nearest_m[here])
            nearest_m[here[nearer]], master[here[nearer]] = outside_m[nearer], number
        for number, (frame, here) in enumerate(zip(frames, members, strict=True)):
            frame.commandable[master[here] != number] = False
