"""Computes how long each approaching vehicle would wait at a bottleneck, and the speed cap that uses that time up."""

from collections.abc import Callable

import numpy as np

from controller.interface.frame import Frame
from controller.interface.strategy import Command
from controller.strategies.pacing.settings import PacingSettings
from controller.strategies.pacing.traffic import Traffic
from sumo_networks.support.numerics import Floats, Ints, compiled

RELEASE_M = 110.0  # a CAV speeds up again this far before a bottleneck
FREE_SHARE = 0.95  # the assumed free-flow speed, as a share of the speed limit
SPEEDING_UP_MPS2 = 0.9
COMMAND_S = 3.0  # a cap lasts this long, so that it outlasts a lost message or two


@compiled
def waits(arrivals: Floats, headways: Floats) -> Floats:
    """Return each vehicle's wait in a first-in-first-out queue, with all times in seconds from now.

    A vehicle's slot is one headway after the previous slot, and never before its own arrival.
    """
    waited, slot = np.empty(len(arrivals)), 0.0
    for vehicle in np.argsort(arrivals):
        slot = max(slot + headways[vehicle], arrivals[vehicle])
        waited[vehicle] = slot - arrivals[vehicle]
    return waited


def waits_at_gate_s(
    traffic: Traffic, rows: Ints, gate_m: float, free_mps: float, allowed_flow: Callable[[Floats], Floats | float]
) -> Floats:
    """Predict the queueing delay of the frame's `rows` at a gate. The vehicles that are not seen take slots too.

    `allowed_flow` gives the flow that may pass each place on the way, in veh/s.
    """
    unseen_m = traffic.unseen_m[traffic.unseen_m < gate_m]
    x_m, sizes = np.append(traffic.frame.x_m[rows], unseen_m), np.append(traffic.sizes[rows], np.ones(len(unseen_m)))
    # All vehicles get the same free speed, or a truck would make everyone behind it seem late.
    return waits((gate_m - x_m) / free_mps, sizes / allowed_flow(x_m))[: len(rows)]


def on_time_caps_mps(
    frame: Frame, rows: Ints, waits_s: Floats, start_m: float, free_mps: float, settings: PacingSettings
) -> Floats:
    """Return the speed at which each CAV uses up its wait before the bottleneck at `start_m`, or else infinity."""
    speed_mps, distance_m = frame.speed_mps[rows], start_m - RELEASE_M - frame.x_m[rows]
    waits_s = waits_s - np.maximum(0, free_mps - speed_mps) ** 2 / (2 * SPEEDING_UP_MPS2 * free_mps)
    is_held = (waits_s > 0) & (distance_m > 0) & (distance_m < settings.zone_m)
    on_time_mps = distance_m / np.where(is_held, distance_m / free_mps + waits_s, 1)
    gentle_mps = np.maximum(settings.lowest_mps, speed_mps - settings.decel_mps2 * frame.physics.interval_s)
    return np.where(is_held, np.maximum(on_time_mps, gentle_mps), np.inf)


def cap_commands(frame: Frame, caps_mps: Floats) -> dict[str, Command]:
    """Turn one cap per vehicle of the frame into commands by vehicle. A cap above a CAV's own speed is left out."""
    binds = caps_mps < frame.free_speed_mps
    capped = zip(frame.ids[binds].tolist(), caps_mps[binds].tolist(), strict=True)
    return {name: Command(name, frame.time_s + COMMAND_S, None, cap_mps) for name, cap_mps in capped}
