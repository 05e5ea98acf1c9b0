"""An episode in SUMO as a generator: it yields what the learner sees, and is sent what the learner does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from controller.channel import Channel
from controller.frame import Frame
from controller.learned import FlowPolicy, VehiclePolicy
from controller.strategy import Strategy
from controller.sumo.connection import in_process
from controller.sumo.pilot import why_idle
from controller.sumo.simulation import Simulation
from experiments.learning.sumo.host import Episode
from experiments.planning.config import Settings
from experiments.running.run import setup_for
from sumo_networks import InputError, MergeSite
from sumo_networks.numerics import Singles
from sumo_networks.randomness import random_stream
from sumo_networks.staging.stage import Stage, staged_run


class Period(NamedTuple):
    """The time since the last action; a reward is a function of it."""

    delay_veh_s: float  # of all vehicles near the sites or waiting to enter
    frames: list[Frame]  # the true traffic now, at each site


def delay_reward(period: Period) -> float:
    """Minus the delay, in vehicle-hours."""
    return -period.delay_veh_s / 3600


@dataclass(frozen=True)
class Task:
    settings: Settings
    stage: Stage
    policy: type[Any]  # a FlowPolicy or VehiclePolicy, for its observation and its lever
    reward: Callable[[Period], float]

    @property
    def places(self) -> list[int]:
        """The sites at which the policy can act."""
        whys = [why_idle(self.policy, site) for site in self.stage.sites]
        if all(whys):
            raise InputError(f"the policy can act at no site; at {self.stage.sites[0].name}: {whys[0]}")
        return [place for place, why in enumerate(whys) if not why]


class _Road:
    """The simulation, and a policy at each site behind the scenario's channel."""

    def __init__(self, simulation: Simulation, task: Task, seed: int) -> None:
        self._simulation, self._places, policy, channel = simulation, task.places, task.policy, task.settings.channel
        self._view = simulation.view(policy.interval_s, policy.approach_m, True, policy.reads_loops)
        self.sites: list[MergeSite] = [self._view.sites[place] for place in self._places]
        self.policies: list[Strategy] = [
            policy(site, None, random_stream(seed, "strategy", site.name)) for site in self.sites
        ]
        self._channels = [
            Channel(channel, random_stream(seed, "channel", site.name)) for site in self.sites if not channel.is_perfect
        ]
        self._truths: list[Frame] = []
        self._delay_veh_s = 0.0
        self.seen: list[Frame] = []

    def advance(self) -> bool:
        if not self._simulation.advance():
            return False
        frames = self._simulation.frames(self._view)
        self._truths = [frames[place] for place in self._places]
        self.seen = list(map(Channel.receive, self._channels, self._truths)) or self._truths
        self._delay_veh_s += self._simulation.delay_rate() * self._view.physics.interval_s
        return True

    def apply(self, decisions: list[Any]) -> None:
        decisions = list(map(Channel.send, self._channels, decisions, self._truths)) or decisions
        for site, truth, decision in zip(self.sites, self._truths, decisions, strict=True):
            decision.check()
            self._simulation.apply(self._view, site, truth, decision)

    def end_period(self) -> Period:
        period, self._delay_veh_s = Period(self._delay_veh_s, self._truths), 0.0
        return period


@contextmanager
def _open(task: Task, seed: int) -> Iterator[_Road]:
    with staged_run(task.stage, task.settings, seed) as config, in_process(config) as sumo:
        setup = replace(setup_for(task.settings, task.stage, seed), records=False)
        yield _Road(Simulation(sumo, setup, task.policy.interval_s), task, seed)


def flow_episode(task: Task, seed: int) -> Episode:
    """Yields the sites' observations, the reward, and whether it is over; takes an action for each site."""
    with _open(task, seed) as road:
        policies = [policy for policy in road.policies if isinstance(policy, FlowPolicy)]
        observations: list[Singles] = []
        while road.advance():
            if sum(policy.look(frame) for policy, frame in zip(policies, road.seen, strict=True)):
                observations = [policy.observation for policy in policies]
                actions = yield np.concatenate(observations), task.reward(road.end_period()), False
                for policy, action in zip(policies, actions, strict=True):
                    policy.take(action)
            road.apply([policy.pull_lever(frame) for policy, frame in zip(policies, road.seen, strict=True)])
        yield np.concatenate(observations), task.reward(road.end_period()), True


def vehicle_episode(task: Task, seed: int) -> Episode:
    """Yields the CAVs' names and observations, the reward, and whether it is over; takes a row of actions for each."""
    with _open(task, seed) as road:
        policies = [policy for policy in road.policies if isinstance(policy, VehiclePolicy)]
        while road.advance():
            parts = [
                (policy, frame, np.flatnonzero(frame.commandable))
                for policy, frame in zip(policies, road.seen, strict=True)
            ]
            if names := [name for _, frame, rows in parts for name in frame.ids[rows].tolist()]:
                seen = [
                    np.asarray(policy.observe(frame, policy.site), np.float32)[rows] for policy, frame, rows in parts
                ]
                actions = yield names, np.concatenate(seen), task.reward(road.end_period()), False
                own = np.split(actions, np.cumsum(list(map(len, seen)))[:-1])
                road.apply(
                    [policy.decision(frame, rows, part) for (policy, frame, rows), part in zip(parts, own, strict=True)]
                )
        yield [], np.empty((0, 0), np.float32), task.reward(road.end_period()), True
