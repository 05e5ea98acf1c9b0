"""Implements the paper's two strategies, IUO-CLD and RO-HCLD (Algorithm 1)."""

import time
from functools import lru_cache
from typing import Any

import numpy as np

from controller.interface.frame import Frame
from controller.interface.strategy import Command, Decision, PlanResult, Strategy
from controller.models.rules import CENTERED_M
from controller.strategies.hcld.execution import Plan, strictest, yield_command
from controller.strategies.hcld.game import Cell, Choice, Game, equilibrium
from controller.strategies.hcld.optimizer import Optimizer
from controller.strategies.hcld.payoffs import Terms
from controller.strategies.hcld.scene import Scene
from controller.strategies.hcld.settings import Concentration, GameSettings, HcldParameters
from resilience.trajectories.tracks import STEP_S
from sumo_networks import MergeSite
from sumo_networks.support.randomness import random_stream

Row = dict[str, Any]


class IuoCld(Strategy):
    """Plays the lane-change game on the players' own payoffs, and drives the reference merge of Eq 13 unchanged."""

    section = "hcld"
    Parameters = GameSettings

    def __init__(self, site: MergeSite, parameters: GameSettings, rng: np.random.Generator) -> None:
        super().__init__(site, parameters, rng)
        self._weights_seed = int(rng.integers(2**63))
        self._plans: dict[str, Plan] = {}
        self._penalty = False

    def step(self, frame: Frame) -> Decision:
        """Review the plans in force, play the game for each ramp CAV that has none, and return the commands."""
        trace = self._review_plans(frame)
        commands = []
        for merger in self._mergers(frame):
            if frame.front_m[merger] < self.site.merge_start_m:
                # The CAV is about to reach the acceleration lane, where SUMO would change lanes in the first step.
                commands.append(Command(frame.ids[merger], frame.next_s, hold_lane=True))
            else:
                row: Row = {"kind": "decision", "vehicle": frame.ids[merger]}
                commands += self._decide(Scene.around(frame, self.site, merger), row)
                trace.append(row)
        commands += [command for plan in self._plans.values() for command in plan.commands(frame)]
        return Decision(strictest(commands), trace)

    def _mergers(self, frame: Frame) -> list[int]:
        """Return the ramp CAVs in the decision zone that have no plan and are not yet moving over, front first."""
        site, rows = self.site, frame.merging_cavs(self.site)
        if not rows:
            return []
        front_m = frame.front_m
        zone_end_m = site.along_merge_m(1 - self.parameters.fallback_share)
        return [
            row
            for row in rows
            if site.merge_start_m - (frame.speed_mps[row] + 2) * frame.physics.interval_s < front_m[row] < zone_end_m
            and frame.y_m[row] < -site.lane_width_m + CENTERED_M
            and frame.ids[row] not in self._plans
        ]

    def _review_plans(self, frame: Frame) -> list[Row]:
        trace = []
        for vehicle, plan in list(self._plans.items()):
            rows = np.flatnonzero(frame.ids == vehicle)
            outcome: PlanResult | None = PlanResult.LEFT
            if len(rows):
                outcome = plan.outcome(frame, int(rows[0]), self.site.lane_width_m, self.parameters.replan_after_s)
            if outcome:
                del self._plans[vehicle]
                trace.append(outcome.row(vehicle, move_s=plan.move_s, began_s=plan.began_s))
        return trace

    def _decide(self, scene: Scene, row: Row) -> list[Command]:
        """Play one round of the game, fill in its trace `row`, and return the commands. Without any, SUMO drives."""
        frame, vehicle = scene.frame, row["vehicle"]
        gap = (scene.leader_id, scene.follower_id)
        row |= {
            "leader": gap[0],
            "follower": gap[1],
            "x_m": frame.x_m[scene.merger],
            "speed_mps": frame.speed_mps[scene.merger],
        }
        hold = Command(vehicle, frame.next_s, hold_lane=True, role="merging")
        if any(plan.gap == gap and plan.began_s is None for plan in self._plans.values()):
            row["result"] = "gap taken"
            return [hold]
        follower = int(scene.followers[0]) if len(scene.followers) else scene.merger
        weights = (self._weights(frame, scene.merger), self._weights(frame, follower))
        matrix = Game(scene, self.parameters, *weights, self._penalty).matrix()
        if not matrix:
            row["result"] = "no feasible cell"
            return []
        choice = equilibrium(matrix)
        row |= {"matrix": {str(key): cell._asdict() for key, cell in matrix.items()}, "equilibrium": str(choice)}
        if choice.change:
            # Without a maneuver SUMO drives too. A CAV that kept its lane would lose the gap that the game has found.
            row["result"] = "no feasible maneuver"
            if plan := self._plan(scene, choice, matrix[choice], row):
                self._plans[vehicle] = plan
                row |= {"result": "planned", "plan": dict(vars(plan))}
            return []
        row["result"] = "stay"
        if choice.yields and gap[1]:
            speed_mps = frame.speed_mps[follower] + matrix[choice].follower_accel_mps2 * frame.physics.interval_s
            return [hold, yield_command(gap[1], frame.next_s, speed_mps)]
        return [hold]

    def _plan(self, scene: Scene, choice: Choice, cell: Cell, row: Row) -> Plan | None:
        speed_mps = scene.frame.speed_mps[scene.merger] + cell.merger_accel_mps2 * cell.time_s
        return _plan(
            scene, cell.time_s, speed_mps, cell.merger_accel_mps2, cell.follower_accel_mps2 if choice.yields else None
        )

    def _weights(self, frame: Frame, row: int) -> Terms:
        concentration = self.parameters.cav_weights if frame.is_cav[row] else self.parameters.hdv_weights
        return _draw_weights(self._weights_seed, frame.ids[row], concentration)


class RoHcld(IuoCld):
    """Plays the game with the mainline disturbance penalty, and drives the most resilient Pareto-optimal maneuver."""

    Parameters = HcldParameters

    def __init__(self, site: MergeSite, parameters: HcldParameters, rng: np.random.Generator) -> None:
        super().__init__(site, parameters, rng)
        self._penalty = parameters.penalty

    def _plan(self, scene: Scene, choice: Choice, cell: Cell, row: Row) -> Plan | None:
        if self.parameters.engine == "none":
            return super()._plan(scene, choice, cell, row)
        optimizer = Optimizer(scene, choice.yields, self.parameters)
        started = time.perf_counter()
        solution = optimizer.solve(self.rng)
        self.timings_s.setdefault("optimization", []).append(time.perf_counter() - started)
        if solution is None:
            return None
        row |= solution.trace()
        v_lc_mps, a_lc_mps2 = solution.front.points[solution.pick].tolist()
        course = optimizer.course(v_lc_mps, a_lc_mps2)
        return _plan(
            scene, course.move_step * STEP_S, v_lc_mps, a_lc_mps2, course.follower_accel if choice.yields else None
        )


def _plan(
    scene: Scene, approach_s: float, speed_mps: float, accel_mps2: float, follower_accel_mps2: float | None
) -> Plan:
    frame = scene.frame
    _, merger, follower = scene.players
    return Plan(
        vehicle=frame.ids[scene.merger],
        gap=(scene.leader_id, scene.follower_id),
        start_s=frame.time_s,
        start_speed_mps=float(merger["speed"]),
        move_s=frame.time_s + approach_s,
        move_speed_mps=float(speed_mps),
        move_accel_mps2=accel_mps2,
        follower_speed_mps=float(follower["speed"]),
        follower_accel_mps2=follower_accel_mps2,
    )


@lru_cache(maxsize=256)
def _draw_weights(seed: int, vehicle: str, concentration: Concentration) -> Terms:
    """Draw a vehicle's payoff weights (Algorithm 1, step 4). They depend only on the seed and its id, not on when."""
    return Terms(*random_stream(seed, vehicle).dirichlet(concentration).tolist())
