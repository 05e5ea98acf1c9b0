"""The control loop: step, observe, decide, actuate, record."""

import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from controller.channel import Channel, ChannelSettings
from controller.errors import StrategyError
from controller.frame import Frame
from controller.strategy import Decision, Strategy
from controller.sumo.actuator import Actuator, Receipt
from controller.sumo.connection import Sumo
from controller.sumo.observer import Observer, Snapshot
from controller.sumo.signal import SignalHead
from resilience.delay import OwnLoss
from resilience.lane_samples import LaneSamples
from resilience.tracks import STEP_S
from sumo_networks import InputError
from sumo_networks.cavs import CavRule
from sumo_networks.randomness import random_stream


@dataclass(frozen=True)
class Recording:
    """All that a run leaves behind."""

    samples: LaneSamples
    trace: list[dict[str, Any]]
    receipts: list[Receipt]
    own_losses: dict[str, OwnLoss]
    origins: dict[str, str]
    cavs: int  # among `origins`
    vehicle_types: set[str]
    collisions: int
    teleports: int
    timings_s: dict[str, list[float]]


class ControlLoop:
    """Runs one strategy per site. Times are labeled as in SUMO's own outputs, by the step just made."""

    def __init__(
        self,
        sumo: Sumo,
        strategies: Sequence[Strategy],
        is_cav: CavRule,
        channel: ChannelSettings | None = None,
        subscribe: bool = True,
    ) -> None:
        self._sumo, self._strategies = sumo, strategies
        self.observer = Observer(
            sumo, [strategy.site for strategy in strategies], is_cav, strategies[0].interval_s, subscribe
        )
        if self.observer.physics.step_s > (longest_s := strategies[0].longest_step_s):
            raise InputError(f"this strategy needs steps of {longest_s:g} s or less; give SUMO that --step-length")
        self.actuator = Actuator(sumo, self.observer)
        sites = [strategy.site for strategy in strategies]
        self._heads = {site.name: SignalHead(sumo, site.signal) for site in sites if site.signal}
        self._channels = {
            site.name: Channel(channel, random_stream(is_cav.seed, "channel", site.name))
            for site in sites
            if channel and not channel.is_perfect
        }
        self._controls = strategies[0].controls()
        self._step_ms = round(self.observer.physics.step_s * 1000)
        self._interval_ms = round(self.observer.physics.interval_s * 1000)
        self._begin_ms = self._next_ms = round(sumo.simulation.getTime() * 1000)
        self._trace: list[dict[str, Any]] = []
        self._collided: set[frozenset[str]] = set()
        self._teleports = 0
        self._control_steps_s: list[float] = []

    @property
    def time_s(self) -> float:
        return self._next_ms / 1000

    def run(self, end_s: float, after_step: Sequence[Callable[["ControlLoop"], None]] = ()) -> None:
        """Run to `end_s`; then give every vehicle back."""
        while self.time_s < end_s:
            self.step()
            for listener in after_step:
                listener(self)
        self.finish()

    def step(self) -> None:
        simulation, now_ms = self._sumo.simulation, self._next_ms
        self._sumo.simulationStep()
        departed = simulation.getDepartedIDList()
        for name in departed:
            self.observer.fleet[name]  # meet it now: it may be gone before it reaches a site
        if simulation.getCollidingVehiclesNumber():  # one collision is reported for as long as it lasts
            self._collided |= {frozenset([hit.collider, hit.victim]) for hit in simulation.getCollisions()}
        self._teleports += simulation.getStartingTeleportNumber()
        if self._controls:
            self.actuator.forget(simulation.getArrivedIDList())
        decides = self._controls and (now_ms - self._begin_ms) % self._interval_ms == 0
        grid_ms = round(STEP_S * 1000)
        beside_grid = min(now_ms % grid_ms, -now_ms % grid_ms) < self._step_ms  # enough to interpolate
        if decides or departed or beside_grid:
            started = time.perf_counter()
            now = self.observer.observe(now_ms / 1000)
            if decides:
                self._control(now)
                self._control_steps_s.append(time.perf_counter() - started)
        if self._controls and not decides:
            self.actuator.glide(now_ms / 1000)
        self._next_ms += self._step_ms

    def remove_ramp_traffic(self) -> None:
        """Take out the ramp vehicles that have just departed, for a placebo run."""
        for name in self._sumo.simulation.getDepartedIDList():
            if self.observer.fleet.origins.get(name) == "ramp":
                self._sumo.vehicle.remove(name)

    def finish(self) -> None:
        self.actuator.release_all()
        for head in self._heads.values():
            head.release()
        for name in self._sumo.simulation.getPendingVehicles():
            self.observer.fleet[name]  # their wait counts as delay

    def recording(self) -> Recording:
        """Needs no SUMO, so it also serves after SUMO has gone."""
        fleet = self.observer.fleet
        timings_s = {"control_step": self._control_steps_s}
        for strategy in self._strategies:
            for name, values in strategy.timings_s.items():
                timings_s.setdefault(name, []).extend(values)
        return Recording(
            samples=self.observer.samples((self._begin_ms / 1000, (self._next_ms - self._step_ms) / 1000)),
            trace=self._trace,
            receipts=self.actuator.receipts,
            own_losses=self.actuator.ledger.losses,
            origins=fleet.origins,
            cavs=int(fleet.traits["is_cav"][[fleet[name] for name in fleet.origins]].sum()),
            vehicle_types=fleet.types,
            collisions=len(self._collided),
            teleports=self._teleports,
            timings_s=timings_s,
        )

    def _control(self, now: Snapshot) -> None:
        self.actuator.review(now)
        for strategy, frame in zip(self._strategies, self.observer.frames(now), strict=True):
            site = strategy.site
            if site.why_uncontrolled:
                continue
            commandable = frame.ids[frame.commandable]  # a copy, which a plug-in cannot alter
            if channel := self._channels.get(site.name):
                decision = channel.send(_decide(strategy, channel.receive(frame)), frame)
            else:
                decision = _decide(strategy, frame)
            if head := self._heads.get(site.name):
                head.apply(decision.signal, now.time_s)
            if decision.commands:
                self.actuator.accept(site, decision.commands, set(commandable.tolist()), now.time_s)
            self._trace += [{"time_s": now.time_s, "site": site.name, **row} for row in decision.trace]
        self.actuator.apply(now)


def _decide(strategy: Strategy, frame: Frame) -> Decision:
    try:
        decision = strategy.step(frame)
        if not isinstance(decision, Decision):
            raise TypeError("step() must return a Decision")
        decision.check()
    except (Exception, SystemExit) as error:
        own = [call for call in traceback.extract_tb(error.__traceback__) if call.name == "step"]
        where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
        message = f"{type(strategy).__name__} failed at {frame.time_s:g} s{where}: {type(error).__name__}: {error}"
        raise StrategyError(message) from error
    return decision
