"""Scores a projected maneuver by the two objectives (Eqs 35 to 40) and by its resilience (Eq 41)."""

import math
from typing import NamedTuple

import numpy as np

from controller.strategies.hcld.projection import project
from controller.strategies.hcld.scene import FOLLOWER, MERGER, SECOND_LEADER
from resilience.index.phases import efficiency_resilience, safety_resilience
from resilience.index.ttc import assess
from resilience.settings import IndexSettings
from resilience.trajectories.tracks import BODY, STEP_S
from sumo_networks.support.numerics import Floats, Ints, Record, Records, compiled

SPEED_SPREAD, MEAN_DELAY = range(2)  # the columns of the objectives
IN_LANE = -1000  # the step in which a vehicle of the target lane is taken to have moved there


class Index(NamedTuple):
    """Holds those settings of the resilience index that compiled code needs."""

    reaction_s: float
    braking_mps2: float
    min_safety_drop: float
    min_speed_drop: float


def index_of(settings: IndexSettings) -> Index:
    """Return the index's settings in the form that compiled code can read."""
    return Index(*(float(getattr(settings, name)) for name in Index._fields))


@compiled
def speed_spread(speed: Floats, first: int, count: int) -> float:
    """Return the standard deviation of `count` vehicles' speeds from column `first` on (Eq 35), averaged over time."""
    spread = 0.0
    for step in range(1, len(speed)):
        total = squares = 0.0
        for i in range(first, first + count):
            total += speed[step, i]
            squares += speed[step, i] ** 2
        spread += math.sqrt(max(0.0, squares / count - (total / count) ** 2))
    return spread / (len(speed) - 1)


@compiled
def mean_delay(start: Records, x: Floats, first: int, count: int) -> float:
    """Return the mean delay of `count` vehicles from `first` on, over the distances that they cover (Eqs 36 to 39)."""
    delay = 0.0
    for i in range(first, first + count):
        delay += max(0.0, (len(x) - 1) * STEP_S - (x[-1, i] - x[0, i]) / max(start[i].free_speed, 0.1))
    return delay / count


@compiled
def evaluate(start: Records, rules: Record, maneuvers: Floats) -> tuple[Floats, Floats]:
    """Return the two objectives (Eq 40) and the constraint violation of each maneuver, a row (v_lc, a_lc)."""
    objectives, violations = np.zeros((len(maneuvers), 2)), np.empty(len(maneuvers))
    cars, x, speed = (start.copy(), np.empty((rules.steps + 1, len(start))), np.empty((rules.steps + 1, len(start))))
    for row, (v_lc, a_lc) in enumerate(maneuvers):
        violations[row] = project(start, rules, v_lc, a_lc, cars, x, speed).violation
        if violations[row] == 0:
            objectives[row, SPEED_SPREAD] = speed_spread(speed, MERGER, 1 + rules.followers)
            objectives[row, MEAN_DELAY] = mean_delay(start, x, MERGER, 1 + rules.followers)
    return objectives, violations


@compiled
def estimate_resilience(start: Records, rules: Record, maneuvers: Floats, index: Index) -> tuple[Floats, Floats]:
    """Estimate each feasible maneuver's system safety and efficiency resilience."""
    safety, efficiency = np.ones(len(maneuvers)), np.ones(len(maneuvers))
    cars, x, speed = (start.copy(), np.empty((rules.steps + 1, len(start))), np.empty((rules.steps + 1, len(start))))
    move_steps, cohort = np.full(len(start), IN_LANE), np.arange(FOLLOWER, FOLLOWER + rules.followers)
    for row, (v_lc, a_lc) in enumerate(maneuvers):
        move_steps[MERGER] = project(start, rules, v_lc, a_lc, cars, x, speed).move_step
        bodies = projected_bodies(start, SECOND_LEADER, move_steps, x, speed, rules.lane_change, rules.lane_width)
        safety[row], efficiency[row] = cohort_resilience(
            bodies, len(x), len(start) - 1 - cohort, rules.lane_width, index
        )
    return safety, efficiency


@compiled
def projected_bodies(
    start: Records, first: int, move_steps: Ints, x: Floats, speed: Floats, lane_change: float, lane_width: float
) -> Records:
    """Convert a projection's vehicles from `first` on into the analyzer's records, step by step and rearmost first.

    `move_steps` gives the step in which each vehicle starts to move into the target lane.
    """
    count = len(start) - first
    bodies = np.zeros(len(x) * count, BODY)
    for step in range(len(x)):
        for slot in range(count):
            i, body = len(start) - 1 - slot, bodies[step * count + slot]
            body.x, body.speed, body.length, body.width = (x[step, i], speed[step, i], start[i].length, start[i].width)
            moved = (step - move_steps[i] + 1) * STEP_S / lane_change
            body.y = lane_width * (min(1.0, max(0.0, moved)) - 1)
            body.lateral_speed = lane_width / lane_change if 0 < moved < 1 else 0.0
    return bodies


@compiled
def cohort_resilience(
    bodies: Records, samples: int, cohort: Ints, lane_width: float, index: Index
) -> tuple[float, float]:
    """Score the `cohort`, given as places within each step of `bodies`, with the analyzer's own code."""
    if not len(cohort):
        return 1.0, 1.0
    count = len(bodies) // samples
    steps = np.arange(len(bodies)) // count
    risks = assess(bodies, _road_order(bodies, steps), steps, lane_width, index.reaction_s, index.braking_mps2)
    safe_share, mean_speed = np.empty(samples), np.empty(samples)
    for step in range(samples):
        unsafe = total_speed = 0.0
        for member in cohort[::-1]:
            unsafe += risks[step * count + member].unsafe
            total_speed += bodies[step * count + member].speed
        safe_share[step], mean_speed[step] = 1 - unsafe / len(cohort), total_speed / len(cohort)
    safety, _ = safety_resilience(safe_share, index.min_safety_drop)
    return safety, efficiency_resilience(mean_speed, index.min_speed_drop)[0]


@compiled
def _road_order(bodies: Records, steps: Ints) -> Ints:
    """Sort the vehicles of each step by position. Insertion sort suffices: only mergers can be out of place."""
    order = np.arange(len(bodies))
    for row in range(1, len(bodies)):
        at = row
        while at and steps[at - 1] == steps[at] and bodies[order[at - 1]].x > bodies[order[at]].x:
            order[at - 1], order[at] = order[at], order[at - 1]
            at -= 1
    return order
