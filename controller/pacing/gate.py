"""The line before a merge at which its traffic is paced."""

import numpy as np

from controller.frame import RAMP_NOSE_LOOP, Frame, Loops
from controller.pacing.budget import Budget
from controller.pacing.settings import PacingSettings
from controller.pacing.slots import slot_times
from controller.pacing.unseen import UnseenTraffic
from controller.strategy import Command, Decision
from sumo_networks import MergeSite
from sumo_networks.numerics import Floats, Ints

GATE_M = (-350.0, -150.0)  # the loop nearest to the first, and before the second
RAMP_MEMORY_S = 100.0
LEAST_FLOW = 0.1  # veh/s on the mainline, however busy the ramp
FREE_SHARE = 0.95  # of the limit
LONGEST_DEBT_S = 10.0
HOLDING_S = 10.0  # slots this late mean that traffic is being held back
LOOP_WEIGHT = 3.0  # a passage counts as so many seconds of a CAV's reports
COMMAND_S = 3.0  # a cap outlasts a lost message or two
TRACE_EVERY_S = 10.0


class Gate:
    """A line before one merge, which the mainline's traffic is to cross one headway apart."""

    def __init__(self, site: MergeSite, free_from_m: float, settings: PacingSettings) -> None:
        self._site, self._free_from_m, self._settings = site, free_from_m, settings
        self.budget = Budget(site.lanes, site.speed_limit_mps, settings)
        self._loops: Loops | None = None
        self._gate: int | None = None  # its loop; a road without one so far upstream cannot be paced
        self._merge = 0
        self._unseen: UnseenTraffic | None = None
        self._ramp_flow = 0.0
        self._last_slot_s = -np.inf
        self._lateness_s = 0.0
        self._capped: set[str] = set()

    def decide(self, frame: Frame) -> Decision:
        self.count(frame)
        if self._passed.elapsed_s:  # not the first report, nor one that was lost
            self._learn(frame)
        decision = self.pace(frame, self.budget.flow)
        return Decision(decision.commands, [self._trace_row()] if frame.time_s % TRACE_EVERY_S < 1 else [])

    def count(self, frame: Frame) -> None:
        """Read the loops. It comes before `pace`, in every step."""
        assert frame.loops
        if self._loops is None:
            x_m = frame.loops.x_m
            before = ~frame.loops.on_ramp & (x_m < GATE_M[1])
            self._gate = int(np.where(before, np.abs(x_m - GATE_M[0]), np.inf).argmin()) if before.any() else None
            self._merge = frame.loops.nearest(self._site.merge_end_m / 2)
        self._passed = passed = frame.loops.since(self._loops or frame.loops)
        self._loops = frame.loops
        self._ramp_flow += (passed.count[RAMP_NOSE_LOOP] - self._ramp_flow * passed.elapsed_s) / RAMP_MEMORY_S
        if not frame.sees_humans and self._gate is not None and passed.elapsed_s:
            self._unseen = self._unseen or UnseenTraffic(passed, self._gate)
            self._unseen.update(passed)

    def _learn(self, frame: Frame) -> None:
        passed, count = self._passed, self._passed.count.item(self._merge)
        speeds_mps = frame.speed_mps[(frame.lane >= 0) & (frame.x_m > 0) & (frame.x_m < self._site.merge_end_m)]
        seen, total_mps = float(len(speeds_mps)), float(speeds_mps.sum())
        if not frame.sees_humans:
            seen += LOOP_WEIGHT * count
            total_mps += LOOP_WEIGHT * passed.speed_sum_mps[self._merge]
        self.budget.observe(passed.elapsed_s, count, seen, total_mps, self._lateness_s > HOLDING_S)

    def pace(self, frame: Frame, budget: float | None) -> Decision:
        """`budget` is the flow into the merge, ramp included, in veh/s."""
        caps_mps: dict[str, float] = {}
        self._lateness_s = 0.0
        if budget is not None and self._gate is not None:
            headway_s = 1 / max(LEAST_FLOW, budget - self._ramp_flow)
            # Those that pass use up slots, and unused time carries over only briefly.
            used_s = self._last_slot_s + self._passed.count[self._gate] * headway_s
            self._last_slot_s = min(max(used_s, frame.time_s - self._settings.slack_s), frame.time_s + LONGEST_DEBT_S)
            rows, caps = self._caps_mps(frame, self._passed.x_m.item(self._gate), headway_s)
            caps_mps = dict(zip(frame.ids[rows].tolist(), caps.tolist(), strict=True))
        until_s = frame.time_s + COMMAND_S
        commands = [Command(name, until_s, cap_mps=cap_mps) for name, cap_mps in caps_mps.items()]
        if freed := self._capped - caps_mps.keys():
            commands += [Command(name, frame.time_s) for name in frame.ids[frame.commandable].tolist() if name in freed]
        self._capped = set(caps_mps)
        return Decision(commands)

    def _caps_mps(self, frame: Frame, gate_m: float, headway_s: float) -> tuple[Ints, Floats]:
        settings, limit_mps = self._settings, self._site.speed_limit_mps
        # A CAV that leaves before the merge takes no slot, and is not held on its way to the exit.
        rows = np.flatnonzero(~frame.from_ramp & (frame.x_m < gate_m) & (frame.exit_m > 0))
        x_m = frame.x_m[rows]
        x_m = np.append(x_m, self._unseen.positions_m(x_m)) if self._unseen else x_m
        order, distance_m, slots_s = np.argsort(-x_m), gate_m - x_m, np.empty(len(x_m))
        # One free speed for all, or a truck would make everyone behind it seem late.
        free_s = distance_m / (FREE_SHARE * limit_mps)
        slots_s[order] = slot_times(free_s[order] - settings.slack_s, self._last_slot_s - frame.time_s, headway_s)
        self._lateness_s = float((slots_s - free_s).max(initial=0))
        distance_m, slots_s, free_s = (values[: len(rows)] for values in (distance_m, slots_s, free_s))
        gentle_mps = frame.speed_mps[rows] - settings.decel_mps2 * frame.physics.interval_s
        caps_mps = np.maximum(np.maximum(distance_m / np.maximum(slots_s, 0.1), settings.lowest_mps), gentle_mps)
        in_zone = frame.x_m[rows] > max(self._free_from_m, gate_m - settings.zone_m)
        capped = frame.commandable[rows] & in_zone & (slots_s > free_s) & (caps_mps < frame.free_speed_mps[rows])
        return rows[capped], caps_mps[capped]

    def _trace_row(self) -> dict[str, object]:
        flows = {"budget": self.budget.flow, "capacity": self.budget.capacity, "discharge": self.budget.discharge}
        row = {f"{name}_vphpl": flow and round(3600 * flow / self._site.lanes) for name, flow in flows.items()}
        return {"kind": "pacing", **row, "merge_speed_mps": round(self.budget.speed_mps, 2)}
