"""The one place where commands reach vehicles: accept, apply, compare with what happened, expire."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from controller.strategy import Command
from controller.sumo.connection import Sumo
from controller.sumo.grip import Grip
from controller.sumo.ledger import Ledger
from controller.sumo.observer import Observer, Snapshot
from sumo_networks import MergeSite
from sumo_networks.ramps.site import Kind, LanePlace

LOWEST_CAP_MPS = 0.1
SAME_SPEED_MPS = 0.1
MOVED_LANES = 0.003
SPEED_UP_MPS = 2.0  # more than a vehicle gains in one control step


class Receipt(NamedTuple):
    """One command over one control step: what was asked, and what came of it."""

    time_s: float
    site: str
    vehicle: str
    asked_speed_mps: float | None
    asked_cap_mps: float | None
    asked_lane: int | None
    speed_mps: float | None
    outcome: str  # "applied", "clipped", or "refused: " and why


class _State(NamedTuple):
    """A commanded vehicle at one instant."""

    time_s: float
    lane_id: str
    place: LanePlace
    front_m: float
    across_lanes: float  # lateral position, in lanes from the target lane
    speed_mps: float


@dataclass
class _Order:
    command: Command
    site: MergeSite
    grip: Grip
    applied: _State | None = None


class Actuator:
    def __init__(self, sumo: Sumo, observer: Observer) -> None:
        self._sumo, self._observer = sumo, observer
        self._orders: dict[str, _Order] = {}
        self.receipts: list[Receipt] = []
        self.ledger = Ledger(sumo, observer)

    @property
    def roles(self) -> dict[str, str]:
        return {name: order.command.role for name, order in self._orders.items() if order.command.role}

    def review(self, now: Snapshot) -> None:
        """Write a receipt for each speed, cap and lane that was asked for in the step that has just passed."""
        for name, order in self._orders.items():
            if order.applied and (row := self._find(order.site, name, now)) is not None:
                self._write_receipt(order, order.applied, self._state(order.site, now, row))
        self.ledger.book(now)

    def accept(self, site: MergeSite, commands: Iterable[Command], commandable: Collection[str], time_s: float) -> None:
        for command in commands:
            name = command.vehicle
            if name not in commandable:
                asked = (command.speed_mps, command.cap_mps, command.lane)
                self.receipts.append(Receipt(time_s, site.name, name, *asked, None, "refused: not a CAV of this site"))
            elif order := self._orders.get(name):
                order.command, order.site = command, site
            else:
                self._orders[name] = _Order(command, site, Grip(self._sumo, name))

    def apply(self, now: Snapshot) -> None:
        """Send the commands in force. A vehicle whose command has expired, or that has left, is given back."""
        for name, order in list(self._orders.items()):
            command, row = order.command, self._find(order.site, name, now)
            if row is None or command.until_s < now.time_s + 1e-6:
                self._orders.pop(name).grip.release()
                continue
            only_holds = command.speed_mps is None and command.cap_mps is None and command.lane is None
            order.applied = state = None if only_holds else self._state(order.site, now, row)
            order.grip.set_speed(command.speed_mps)
            order.grip.set_cap(state and self._gentle_cap(command, state, self._observer.physics.step_s))
            order.grip.hold_lane(command.hold_lane or command.lane is not None)
            if state and command.lane is not None:
                self._request_lane(order, state)

    def glide(self, time_s: float) -> None:
        """Between control steps: lower the caps one simulation step further."""
        for order in self._orders.values():
            if order.applied and order.command.cap_mps is not None and order.command.cap_mps < order.applied.speed_mps:
                elapsed_s = time_s + self._observer.physics.step_s - order.applied.time_s
                order.grip.set_cap(self._gentle_cap(order.command, order.applied, elapsed_s))

    def forget(self, arrived: Iterable[str]) -> None:
        for name in arrived:
            self._orders.pop(name, None)
            self.ledger.arrive(name)

    def release_all(self) -> None:
        while self._orders:
            self._orders.popitem()[1].grip.release()

    def _find(self, site: MergeSite, name: str, now: Snapshot) -> int | None:
        """The vehicle's row in `now`, if it is at the site."""
        row = now.rows.get(self._observer.fleet[name])
        return row if row is not None and self._observer.lane_ids[now.lane.item(row)] in site.places else None

    def _state(self, site: MergeSite, now: Snapshot, row: int) -> _State:
        lane_id = self._observer.lane_ids[now.lane.item(row)]
        place = site.places[lane_id]
        across_lanes = place.number + site.inward * now.offset_m.item(row) / place.width_m
        return _State(now.time_s, lane_id, place, now.front_m.item(row), across_lanes, now.speed_mps.item(row))

    def _gentle_cap(self, command: Command, state: _State, elapsed_s: float) -> float | None:
        """SUMO meets a lower top speed by emergency braking, so a cap comes down at the ordinary rate at most."""
        if (cap_mps := command.cap_mps) is None:
            return None
        self.ledger.open(command.vehicle)
        if cap_mps < state.speed_mps:
            fleet = self._observer.fleet
            asked_mps2 = (state.speed_mps - cap_mps) / self._observer.physics.interval_s
            ordinary_mps2 = fleet.traits["max_decel_mps2"].item(fleet[command.vehicle])
            cap_mps = state.speed_mps - elapsed_s * min(asked_mps2, ordinary_mps2)
        return max(LOWEST_CAP_MPS, cap_mps)

    def _request_lane(self, order: _Order, state: _State) -> None:
        physics = self._observer.physics
        edge, _, index = state.lane_id.rpartition("_")
        target = int(index) + order.site.inward * _direction(order.command, state)
        # A request names a lane by its index, and indices shift from edge to edge: it must end on this one.
        stays_on_edge = state.front_m + (state.speed_mps + SPEED_UP_MPS) * physics.interval_s < state.place.length_m
        at_dead_end = order.site.kind is Kind.PARALLEL and state.lane_id == order.site.acceleration_lanes[-1]
        # Where a lane runs into its neighbor, SUMO carries an unfinished change on, unchecked, into the lane beyond.
        reach_m = (state.speed_mps + SPEED_UP_MPS) * (physics.lane_change_s / 2 + physics.interval_s)
        in_time = state.place.start_m + state.front_m + reach_m < order.site.lane_ends_m[state.place.number]
        dead_end_ahead = order.site.kind is Kind.PARALLEL and state.place.number < 0
        if f"{edge}_{target}" in order.site.places and (stays_on_edge or at_dead_end) and (in_time or dead_end_ahead):
            order.grip.request_lane(target, physics.interval_s - physics.step_s)

    def _write_receipt(self, order: _Order, before: _State, after: _State) -> None:
        command, outcome = order.command, "applied"
        direction = _direction(command, before)
        if direction and direction * (after.across_lanes - before.across_lanes) < MOVED_LANES:
            outcome = "refused: no lane change"
        elif command.speed_mps is not None and abs(after.speed_mps - command.speed_mps) > SAME_SPEED_MPS:
            outcome = "clipped"
        asked = (command.speed_mps, command.cap_mps, command.lane)
        self.receipts.append(Receipt(before.time_s, order.site.name, command.vehicle, *asked, after.speed_mps, outcome))


def _direction(command: Command, state: _State) -> int:
    return 0 if command.lane is None else max(-1, min(1, int(command.lane) - state.place.number))
