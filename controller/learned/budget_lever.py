"""Paces one merge at a budget that a policy sets, with the slots and the speed caps of `pacing`."""

import numpy as np

from controller.interface.frame import RAMP_NOSE_LOOP, Frame
from controller.interface.strategy import Decision
from controller.strategies.pacing.settings import PacingSettings
from controller.strategies.pacing.slots import FREE_SHARE, cap_commands, on_time_caps_mps, waits_at_gate_s
from controller.strategies.pacing.traffic import LEAST_SHARE, Traffic
from controller.strategies.sender import Sender
from sumo_networks import MergeSite

# A policy has no other handle than the budget, so every lane is held sooner than under `pacing`.
SETTINGS = PacingSettings(target_lane_wait_s=2.56, far_lane_wait_s=14.7, lowest_mps=6)


class BudgetLever:
    """Computes the speed caps that hold the flow through a merge to a budget."""

    def __init__(self, site: MergeSite) -> None:
        self._site, self._sender = site, Sender()
        self._traffic: Traffic | None = None

    def pace(self, frame: Frame, budget: float) -> Decision:
        """Return the caps for a budget in veh/s, which includes the ramp's traffic."""
        self._traffic = traffic = self._traffic or Traffic(frame, np.zeros(1))
        traffic.update(frame)
        site, caps_mps = self._site, np.full(len(frame.ids), np.inf)
        gate_m, free_mps = site.merge_end_m / 2, FREE_SHARE * site.speed_limit_mps
        allowed = max(LEAST_SHARE * budget, budget - traffic.flow[RAMP_NOSE_LOOP])
        rows = np.flatnonzero((frame.x_m < gate_m) & (frame.exit_m > 0) & (~frame.from_ramp | (frame.x_m > 0)))
        waits_s = waits_at_gate_s(traffic, rows, gate_m, free_mps, lambda _: allowed)
        left_s = (SETTINGS.target_lane_wait_s, SETTINGS.far_lane_wait_s)
        waits_s -= np.interp(frame.lane[rows], (0, max(1, site.lanes - 1)), left_s)
        rows, waits_s = rows[frame.commandable[rows]], waits_s[frame.commandable[rows]]
        caps_mps[rows] = on_time_caps_mps(frame, rows, waits_s, 0.0, free_mps, SETTINGS)
        return Decision(self._sender.send(frame, cap_commands(frame, caps_mps)))
