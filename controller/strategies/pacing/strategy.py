"""Runs pacing at every bottleneck of each corridor: at merges and lane drops, and wherever a lane is blocked."""

from collections.abc import Iterator, Sequence

import numpy as np

from controller.interface.frame import Frame
from controller.interface.strategy import CorridorStrategy, Decision
from controller.strategies.pacing.blockages import Blockages
from controller.strategies.pacing.bottleneck import Bottleneck, State, Zone
from controller.strategies.pacing.gate import Gate
from controller.strategies.pacing.settings import PacingSettings
from controller.strategies.pacing.slots import cap_commands
from controller.strategies.pacing.speed_map import SpeedMap
from controller.strategies.pacing.traffic import Traffic
from controller.strategies.sender import Sender
from sumo_networks import Corridor, MergeSite
from sumo_networks.corridor.corridor import FeatureKind

SHORTEST_MERGE_M = 100.0
NARROWING_M = 400.0  # drivers leave a lane over this distance before it ends
CLEAR_OF_MERGE_M = 100.0
SEARCH_EVERY_S, TRACE_EVERY_S = 5.0, 10.0


class Pacing(CorridorStrategy):
    """Caps the speeds of CAVs before each bottleneck, so that the arriving traffic does not make it break down."""

    section = "pacing"
    Parameters = PacingSettings
    interval_s = 1.0
    whole_corridor = reads_loops = True
    tuned = (("headroom", 1.05, 1.3), ("far_lane_wait_s", 10, 50), ("clearing_s", 10, 40))

    def __init__(self, sites: Sequence[MergeSite], parameters: PacingSettings, rng: np.random.Generator) -> None:
        super().__init__(sites, parameters, rng)
        self._roads: list[_PacedCorridor] = []

    def decide(self, frames: Sequence[Frame]) -> list[Decision]:
        """Return each corridor's speed caps."""
        self._roads = self._roads or [
            _PacedCorridor(corridor, self.sites, frame, self.parameters)
            for corridor, frame in zip(self.corridors, frames, strict=True)
        ]
        return [road.decide(frame) for road, frame in zip(self._roads, frames, strict=True)]

    def why_idle(self) -> str:
        """Name the bottleneck that came nearest to being paced, and say why it was not."""
        state, place = max((own for road in self._roads for own in road.furthest_states()), default=(State.FLOWING, ""))
        if state is State.PACED:
            return f"no CAV before the {place} faced a wait long enough to slow it for"
        if state is State.FLOWING:
            return "no merge or lane drop was slow, and no queue stood before a blocked lane"
        return f"the {place} was {state.text}"


class _PacedCorridor:
    """Keeps a gate for each bottleneck of one corridor. A CAV gets the lowest of their caps."""

    def __init__(self, corridor: Corridor, sites: Sequence[MergeSite], first: Frame, settings: PacingSettings) -> None:
        places_m = {kind: [own.x_m for own in corridor.features if own.kind is kind] for kind in FeatureKind}
        lengths_m = {site.name: max(SHORTEST_MERGE_M, site.merge_end_m) for site in sites}
        self._merges = [Zone("merge", own.nose_m, own.nose_m + lengths_m[name]) for name, own in corridor.sites.items()]
        drops = [Zone("lane drop", x_m - NARROWING_M, x_m) for x_m in places_m[FeatureKind.LANE_DROP]]
        # A queue for an exit, or at an on-ramp that the user has excluded, leaves a lane empty without any blockage.
        self._ramps = [Zone("ramp", x_m, x_m) for x_m in places_m[FeatureKind.ON_RAMP]]
        self._ramps += [Zone("ramp", x_m - NARROWING_M, x_m) for x_m in places_m[FeatureKind.EXIT]]
        merge_ends_m = [zone.end_m + CLEAR_OF_MERGE_M for zone in self._merges]
        self._clear_from_m = np.array([*places_m[FeatureKind.EXIT], *merge_ends_m])
        numbers = [place.number for place in corridor.places.values()]
        self._lanes, self._settings, self._sender = range(min(numbers), max(numbers) + 1), settings, Sender()
        self._traffic = Traffic(first, np.array(places_m[FeatureKind.ON_RAMP] + places_m[FeatureKind.EXIT]))
        self._speeds, self._blockages = SpeedMap(corridor), Blockages(corridor, self._lanes)
        self._gates = [self._gate(zone) for zone in (*self._merges, *drops)]
        self._furthest: dict[Zone, State] = {}

    def decide(self, frame: Frame) -> Decision:
        traffic, speeds, caps_mps = self._traffic, self._speeds, np.full(len(frame.ids), np.inf)
        traffic.update(frame)
        speeds.update(frame)
        self._blockages.update(frame)
        if frame.time_s % SEARCH_EVERY_S < frame.physics.interval_s:
            self._follow_blockages(frame)
        on_mainline = ~frame.from_ramp
        for zone in self._merges:
            on_mainline |= (frame.x_m > zone.start_m) & (frame.x_m < zone.end_m)
        for gate in self._gates:
            (own := gate.bottleneck).observe(traffic, speeds, gate.is_holding)
            self._furthest[own.zone] = max(own.state, self._furthest.get(own.zone, State.FLOWING))
            gate.is_holding = False
            if own.state is State.PACED:
                rows, own_mps = gate.caps_mps(traffic, on_mainline, speeds.limit_mps(own.zone.start_m))
                caps_mps[rows] = np.minimum(caps_mps[rows], own_mps)
        is_traced = frame.time_s % TRACE_EVERY_S < frame.physics.interval_s
        trace = [self._trace_row(gate.bottleneck) for gate in self._gates] if is_traced else []
        return Decision(self._sender.send(frame, cap_commands(frame, caps_mps)), trace)

    def furthest_states(self) -> Iterator[tuple[State, str]]:
        """Yield the highest state that each bottleneck has reached, with the name of its place."""
        return ((state, zone.name) for zone, state in self._furthest.items())

    def _gate(self, zone: Zone) -> Gate:
        return Gate(Bottleneck(zone, self._lanes, self._traffic, self._settings), self._clear_from_m, self._settings)

    def _follow_blockages(self, frame: Frame) -> None:
        """Add a gate where vehicles queue for a blocked lane. Remove it as soon as a lane opens or another closes."""
        blocked = self._blockages.lanes_blocked
        self._gates = [
            gate for gate in self._gates if (zone := gate.bottleneck.zone).blocked_lanes in (0, blocked(zone.end_m))
        ]
        for x_m in self._blockages.queue_heads_m(frame):
            if not any(zone.explains(x_m) for zone in (*self._ramps, *(gate.bottleneck.zone for gate in self._gates))):
                new = Zone("blocked lane", x_m - NARROWING_M, x_m, blocked(x_m))
                # An earlier gate inside this closure came from a vehicle that was caught there.
                self._gates = [
                    gate
                    for gate in self._gates
                    if not ((zone := gate.bottleneck.zone).blocked_lanes and new.explains(zone.end_m))
                ]
                self._gates.append(self._gate(new))

    def _trace_row(self, own: Bottleneck) -> dict[str, object]:
        flows = {"flow_vph": self._traffic.flow[own.station], "capacity_vph": own.capacity}
        flows |= {"budget_vph": own.budget} if own.state is State.PACED else {}
        row = {"kind": "state", "place": own.zone.name, "state": own.state.text, "x_m": round(own.zone.gate_m)}
        return row | {name: round(3600 * flow) for name, flow in flows.items()}
