"""Works out how long each CAV should be held before one bottleneck, so that it does not have to queue there."""

import numpy as np

from controller.strategies.pacing.bottleneck import NOSE_M, Bottleneck
from controller.strategies.pacing.settings import PacingSettings
from controller.strategies.pacing.slots import FREE_SHARE, RELEASE_M, on_time_caps_mps, waits, waits_at_gate_s
from controller.strategies.pacing.traffic import Traffic
from sumo_networks.support.numerics import Bools, Floats, Ints

APPROACH_M, MERGING_APPROACH_M = 3100.0, 900.0
HOLDING_S = 10.0  # a longer wait means that traffic is being held back
RAMP_SPEED_SHARE = 0.75  # a ramp vehicle's mean speed up to the merge, as a share of the mainline's
METERED_MPS = 5.0  # a ramp vehicle that is slower than this, and not yet at the nose, waits at a signal
MERGING_WAIT_S = 2.0  # the target lane may leave this much of its wait for ramp vehicles to the merge itself


class Gate:
    """Computes the speed caps of the CAVs before one bottleneck. `clear_from_m` lists where each ramp or exit ends."""

    def __init__(self, bottleneck: Bottleneck, clear_from_m: Floats, settings: PacingSettings) -> None:
        self.bottleneck, self._settings, self.is_holding = bottleneck, settings, False
        release_m = bottleneck.zone.start_m - RELEASE_M
        self._stretch_ends_m = np.append(np.sort(clear_from_m[clear_from_m < release_m]), release_m)

    def caps_mps(self, traffic: Traffic, on_mainline: Bools, limit_mps: float) -> tuple[Ints, Floats]:
        """Return the frame's rows of the approaching CAVs, and their caps. `on_mainline` includes merging lanes."""
        frame, own, settings, free_mps = traffic.frame, self.bottleneck, self._settings, FREE_SHARE * limit_mps
        gate_m, allowed = own.zone.gate_m, traffic.allowed_flows(own.station, own.budget)
        if own.zone.kind == "merge" and own.station:  # the ramp's flow is taken out of the budget everywhere
            allowed[-1] = allowed[-2]
        rows = np.flatnonzero(on_mainline & (frame.x_m < gate_m) & (frame.x_m > gate_m - APPROACH_M))
        stations_m = traffic.stations_m[: own.station] + NOSE_M
        waits_s = waits_at_gate_s(traffic, rows, gate_m, free_mps, lambda x_m: allowed[stations_m.searchsorted(x_m)])
        self.is_holding = waits_s.max(initial=0) > HOLDING_S
        # A CAV that leaves before the bottleneck is not held on its way to the exit.
        is_paced = frame.commandable[rows] & ~frame.from_ramp[rows] & (frame.exit_m[rows] > own.zone.start_m)
        rows, waits_s = rows[is_paced], waits_s[is_paced]
        # Holding the slow lane first makes its human drivers move over, and leaves gaps for those who merge.
        lane, (near, far) = own.lane_of(frame.lane[rows]), own.edge_lanes()
        across = np.clip((lane - near) / (far - near or 1), 0, 1)
        waits_s += settings.clearing_s * own.overloads[lane]
        waits_s -= settings.target_lane_wait_s + across * (settings.far_lane_wait_s - settings.target_lane_wait_s)
        if own.zone.kind == "merge":
            # A jam at a narrowing often clears by itself, so emptying its approach would waste capacity.
            waits_s += settings.recovery_s * own.lasting_overload
            waits_s = np.maximum(waits_s, self._merging_waits_s(traffic, near, abs(far - near) + 1, free_mps)[rows])
        waits_s -= self._stored_later_s(frame.x_m[rows])
        return rows, on_time_caps_mps(frame, rows, waits_s, own.zone.start_m, free_mps, settings)

    def _merging_waits_s(self, traffic: Traffic, target: int, lanes: int, free_mps: float) -> Floats:
        """Return each vehicle's wait if the target lane and the ramp share one lane's part of the budget."""
        frame, own = traffic.frame, self.bottleneck
        before_m, is_metered = own.zone.gate_m - frame.x_m, frame.speed_mps < METERED_MPS
        on_ramp = frame.from_ramp & (~is_metered | (frame.x_m > own.zone.start_m - NOSE_M))
        in_target = ~frame.from_ramp & (frame.lane == own.lanes[target])
        rows = np.flatnonzero((on_ramp | in_target) & (before_m > 0) & (before_m < MERGING_APPROACH_M))
        arrivals_s = before_m[rows] / free_mps / np.where(frame.from_ramp[rows], RAMP_SPEED_SHARE, 1)
        waits_s = np.zeros(len(frame.ids))
        waits_s[rows] = waits(arrivals_s, traffic.sizes[rows] * lanes / own.budget) - MERGING_WAIT_S
        return waits_s

    def _stored_later_s(self, x_m: Floats) -> Floats:
        """Return the wait that a CAV can spend after the next ramp or exit, where it blocks neither."""
        ends_m = self._stretch_ends_m
        next_m = ends_m[ends_m.searchsorted(x_m).clip(max=len(ends_m) - 1)]
        return np.asarray(self._settings.storage_s_per_km * (ends_m[-1] - next_m) / 1000)
