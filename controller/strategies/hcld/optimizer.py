"""Implements the system-optimization layer: search the Pareto front, then pick its most resilient point (Eq 42)."""

from dataclasses import dataclass
from functools import cached_property, partial
from types import ModuleType
from typing import Any

import numpy as np

from controller.strategies.hcld import swarm
from controller.strategies.hcld.objectives import MEAN_DELAY, estimate_resilience, evaluate, index_of
from controller.strategies.hcld.projection import RULES, Course, project
from controller.strategies.hcld.scene import MERGER, Scene
from controller.strategies.hcld.settings import HcldParameters
from controller.strategies.hcld.swarm import Front, Problem, SearchBudget
from resilience.index.phases import coupled_resilience
from resilience.trajectories.tracks import STEP_S
from sumo_networks.support.numerics import Floats, Record

TIE_DECIMALS = 9


@dataclass(frozen=True)
class Solution:
    """Holds the Pareto front of maneuvers, the resilience of each, and the index of the one that was picked."""

    front: Front
    safety: Floats  # estimated system resilience of each point
    efficiency: Floats
    pick: int

    def trace(self, variables: tuple[str, ...] = ("v_lc_mps", "a_lc_mps2")) -> dict[str, Any]:
        """Return the front and the pick as plain values for the decision trace, with its first `variables`."""
        columns = (*self.front.points.T[: len(variables)], *self.front.objectives.T, self.safety, self.efficiency)
        names = (*variables, "speed_std_mps", "delay_s", "safety", "efficiency")
        return {
            "front": {name: values.round(7).tolist() for name, values in zip(names, columns, strict=True)},
            "pick": self.pick,
        }


def most_resilient(safety: Floats, efficiency: Floats, delay_s: Floats, mu: float) -> int:
    """Return the index of the maneuver with the highest coupled resilience (Eqs 41 and 42). Less delay wins a tie."""
    return int(np.lexsort((delay_s, -coupled_resilience(safety, efficiency, mu).round(TIE_DECIMALS)))[0])


@dataclass(frozen=True)
class Optimizer:
    """Chooses the lane-change speed and acceleration (v_lc, a_lc) for a scene, given the follower's game response."""

    scene: Scene
    yields: bool
    settings: HcldParameters

    @cached_property
    def rules(self) -> Record:
        """Return the constants of the projection as one RULES record."""
        scene, settings, physics = self.scene, self.settings, self.scene.frame.physics
        values = (
            *(len(scene.followers), round(settings.horizon_s / STEP_S), self.yields, physics.ballistic),
            *(scene.lead_s, physics.lane_change_s, scene.site.merge_end_m, scene.site.lane_width_m),
            *(settings.gap_margin_m, settings.min_accel_mps2),
        )
        return np.array([values], RULES)[0]

    @cached_property
    def problem(self) -> Problem:
        """Return the search problem: the objective function, and the bounds of v_lc and a_lc."""
        merger = self.scene.cars[MERGER]
        slowest_mps = max(0.0, merger["speed"] - self.settings.max_slowdown_mps)
        lower = np.array([slowest_mps, self.settings.min_accel_mps2])
        upper = np.array([max(merger["free_speed"], slowest_mps + 0.1), merger["accel"]])
        return Problem(partial(evaluate, self.scene.cars, self.rules), lower, upper)

    def solve(self, rng: np.random.Generator) -> Solution | None:
        """Find the Pareto front and pick a maneuver. Return None if none is feasible, which is an ordinary outcome."""
        settings, index = self.settings, self.settings.index
        budget = SearchBudget(settings.particles, settings.iterations, settings.archive)
        front: Front = _engine(settings.engine).search(self.problem, budget, rng)
        if not len(front.points):
            return None
        safety, efficiency = estimate_resilience(self.scene.cars, self.rules, front.points, index_of(index))
        return Solution(
            front, safety, efficiency, most_resilient(safety, efficiency, front.objectives[:, MEAN_DELAY], index.mu)
        )

    def course(self, v_lc_mps: float, a_lc_mps2: float) -> Course:
        """Project one maneuver, and return when its lane change starts and how the follower accelerates."""
        cars = self.scene.cars
        x, speed = np.empty((2, self.rules["steps"] + 1, len(cars)))
        return project(cars, self.rules, v_lc_mps, a_lc_mps2, cars.copy(), x, speed)


def _engine(name: str) -> ModuleType:
    if name == "swarm":
        return swarm
    from controller.strategies.hcld import pymoo_engine  # slow to import

    return pymoo_engine
