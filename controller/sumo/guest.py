"""Serving as one of several TraCI clients of a SUMO that someone else started."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from controller.channel import ChannelSettings
from controller.errors import SimulationError, StrategyError
from controller.strategy import Strategy
from controller.sumo.connection import TRACI_ERRORS, Sumo, connect
from controller.sumo.loop import ControlLoop, Recording
from sumo_networks import InputError
from sumo_networks.cavs import CavRule
from sumo_networks.scenario import MAX_DURATION_S


def join(address: str, order: int, wait_s: float) -> Sumo:
    host, _, port = address.rpartition(":")
    if not (port.isdecimal() and 0 < int(port) < 2**16):
        raise InputError(f"--address {address}: write HOST:PORT, as in 127.0.0.1:8813")
    try:
        sumo = connect(host or "127.0.0.1", int(port), wait_s, None, None)  # other clients may take their time
        sumo.setOrder(order)
    except TRACI_ERRORS as error:
        raise InputError(f"no SUMO at {address} took this client as number {order}: {error}") from None
    return sumo


def serve(
    sumo: Sumo,
    strategies: Sequence[Strategy],
    is_cav: CavRule,
    channel: ChannelSettings,
    duration_s: float | None,
    stop: threading.Event,
) -> tuple[Recording, str]:
    """Control until the time is up or `stop` is set. Returns what was recorded, and what cut it short, if anything."""
    loop, trouble = None, ""
    try:
        if unknown := {lane for strategy in strategies for lane in strategy.site.target_lanes} - set(
            sumo.lane.getIDList()
        ):
            raise InputError(f"that SUMO runs another network: it has no lane {min(unknown)}")
        # SUMO sends a subscription's results to every client, and others may not expect them.
        loop = ControlLoop(sumo, strategies, is_cav, channel, subscribe=False)
        begin_s, own_end_s = loop.time_s, sumo.simulation.getEndTime()
        open_ended = duration_s is None and own_end_s < 0
        end_s = min(begin_s + (duration_s or MAX_DURATION_S), own_end_s if own_end_s >= 0 else float("inf"))
        try:
            while loop.time_s < end_s and not stop.is_set():
                loop.step()
                if open_ended and loop.observer.fleet and not sumo.simulation.getMinExpectedNumber():
                    break
        except StrategyError as error:
            trouble = str(error)
        loop.finish()
    except TRACI_ERRORS as error:
        trouble = f"SUMO went away ({error})"
    finally:
        with suppress(*TRACI_ERRORS):
            sumo.close()
    if loop is None or not loop.observer.fleet:
        raise SimulationError(trouble or "the simulation ended before any vehicle appeared")
    return loop.recording(), trouble
