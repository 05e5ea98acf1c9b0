"""Implements the execution layer: MOPSO over the players' speeds and accelerations, and the most resilient point."""

import math
from functools import partial

import numpy as np

from controller.models.following import bumper_gap, secure_gap
from controller.strategies.hcld import swarm
from controller.strategies.hcld.objectives import (
    IN_LANE,
    MEAN_DELAY,
    SPEED_SPREAD,
    Index,
    cohort_resilience,
    index_of,
    mean_delay,
    projected_bodies,
    speed_spread,
)
from controller.strategies.hcld.optimizer import Solution, most_resilient
from controller.strategies.hcld.scene import FOLLOWERS, LEADERS
from controller.strategies.hcld.swarm import Problem, SearchBudget
from controller.strategies.mv_hcld.driving import drive
from controller.strategies.mv_hcld.settings import GroupParameters
from resilience.trajectories.tracks import STEP_S
from sumo_networks.support.numerics import Floats, Ints, Record, Records, compiled

AFTER_S = 6.0  # a projection goes on this long after the last merger's slot
ARCHIVE = 8
NEVER = 10_000
# A merger that is too near its leader on the acceleration lane brakes at this rate, until it is that much slower.
FALLING_BACK_MPS2, FALLING_BACK_MPS = 1.0, 3.0
MERGER_SLOWER_MPS, FOLLOWER_SLOWER_MPS = (0.0, 6.0), (-1.0, 2.0)
LEAST_BRAKING_MPS2 = 0.3


@compiled
def _has_gap(rear: Record, front: Record, rules: Record) -> bool:
    return bool(bumper_gap(rear, front) > secure_gap(rear, rear.speed, front, front.speed, rules.lead))


@compiled
def _try_merge(group: Records, at: int, rules: Record) -> bool:
    """Tell whether a merger starts into its gap now. If it is too near its leader, it falls back instead."""
    own, ahead, behind = group[at], at - 1, at + 1
    while ahead >= 0 and group[ahead].merging:
        ahead -= 1
    while behind < len(group) and group[behind].merging:
        behind += 1
    if ahead >= 0 and not _has_gap(own, group[ahead], rules):
        if own.speed > group[ahead].speed - FALLING_BACK_MPS:
            own.next_speed = min(own.next_speed, max(0.0, own.speed - FALLING_BACK_MPS2 * STEP_S))
        return False
    return bool(own.is_ready and (behind == len(group) or _has_gap(group[behind], own, rules)))


@compiled
def project(start: Records, players: Ints, maneuver: Floats, rules: Record, x: Floats, speed: Floats) -> Ints:
    """Drive the group under one maneuver (Eqs 33 and 34), and return the step in which each starts its lane change.

    `maneuver` holds each player's `slower` and `braking`. `x` and `speed`, of shape (steps + 1, group), are filled in.
    """
    group, move_steps = start.copy(), np.where(start["merging"], NEVER, IN_LANE)
    for place, at in enumerate(players):
        group[at].slower, group[at].braking = maneuver[2 * place], maneuver[2 * place + 1]
    x[0], speed[0] = start["x"], start["speed"]
    for step in range(1, len(x)):
        drive(group, (step - 1) * STEP_S, rules)
        for at, own in enumerate(group):
            if own.merging and own.x < 0:
                own.next_speed = min(own.next_speed, max(own.speed, rules.ramp_speed))
            elif own.merging and own.x > rules.merge_start and _try_merge(group, at, rules):
                own.merging, own.plays, own.slot, move_steps[at] = False, False, -math.inf, step
        for at, own in enumerate(group):
            own.x, own.speed = own.x + own.next_speed * STEP_S, own.next_speed
            x[step, at], speed[step, at] = own.x, own.speed
    return move_steps


@compiled
def evaluate(start: Records, players: Ints, rules: Record, steps: int, maneuvers: Floats) -> tuple[Floats, Floats]:
    """Return each maneuver's two objectives (Eq 40), and how many mergers have not moved over by the lane's end."""
    objectives, missed = np.empty((len(maneuvers), 2)), np.zeros(len(maneuvers))
    x, speed = np.empty((steps + 1, len(start))), np.empty((steps + 1, len(start)))
    for row, maneuver in enumerate(maneuvers):
        for at, step in enumerate(project(start, players, maneuver, rules, x, speed)):
            if step != IN_LANE:
                missed[row] += step == NEVER or x[step, at] + speed[step, at] * rules.lane_change > rules.merge_end
        objectives[row, SPEED_SPREAD] = speed_spread(speed, 0, len(start))
        objectives[row, MEAN_DELAY] = mean_delay(start, x, 0, len(start))
    return objectives, missed


@compiled
def estimate_resilience(
    start: Records, players: Ints, rules: Record, steps: int, maneuvers: Floats, index: Index
) -> Floats:
    """Return each maneuver's safety and efficiency resilience, over the lane's vehicles behind the first merger."""
    scores = np.empty((2, len(maneuvers)))
    x, speed = np.empty((steps + 1, len(start))), np.empty((steps + 1, len(start)))
    is_follower = ~start["merging"] & (np.cumsum(start["merging"]) > 0)
    cohort = len(start) - 1 - np.flatnonzero(is_follower)
    for row, maneuver in enumerate(maneuvers):
        move_steps = project(start, players, maneuver, rules, x, speed)
        bodies = projected_bodies(start, 0, move_steps, x, speed, rules.lane_change, rules.lane_width)
        scores[0, row], scores[1, row] = cohort_resilience(bodies, len(x), cohort, rules.lane_width, index)
    return scores


def optimize(group: Records, rules: Record, settings: GroupParameters, rng: np.random.Generator) -> Solution:
    """Choose the maneuvers of all CAVs that play, and write them into `group`.

    The search starts from their present maneuvers. It accepts none that loses more time than those, since that would
    delay the traffic behind the group as well, and none under which more mergers miss their gaps.
    """
    mergers = np.flatnonzero(group["merging"])
    near = group[max(0, mergers[0] - LEADERS) : mergers[-1] + FOLLOWERS + 1]
    players = np.flatnonzero(near["plays"] & near["commandable"])
    steps = math.ceil((np.clip(group["slot"][mergers[-1]], 0, settings.notice_s + AFTER_S) + AFTER_S) / STEP_S)
    stepped = np.array([rules])[0]
    stepped["interval"], stepped["easing"] = STEP_S, 0.0
    bounds = np.empty((2, len(players), 2))
    bounds[:, :, 0] = np.where(near["merging"][players, None], MERGER_SLOWER_MPS, FOLLOWER_SLOWER_MPS).T
    bounds[0, :, 1], bounds[1, :, 1] = min(LEAST_BRAKING_MPS2, -settings.min_accel_mps2), -settings.min_accel_mps2
    lower, upper = bounds.reshape(2, -1)
    present = np.column_stack((near["slower"][players], near["braking"][players])).ravel().clip(lower, upper)
    score = partial(evaluate, near, players, stepped, steps)
    (present_objectives,), (present_missed,) = score(present[None])

    def constrained(maneuvers: Floats) -> tuple[Floats, Floats]:
        objectives, missed = score(maneuvers)
        later_s = objectives[:, MEAN_DELAY] - present_objectives[MEAN_DELAY]
        return objectives, np.maximum(0, missed - present_missed) + np.maximum(0, later_s)

    budget = SearchBudget(settings.group_particles, settings.group_iterations, ARCHIVE)
    front = swarm.search(Problem(constrained, lower, upper, present), budget, rng)
    safety, efficiency = estimate_resilience(near, players, stepped, steps, front.points, index_of(settings.index))
    pick = most_resilient(safety, efficiency, front.objectives[:, MEAN_DELAY], settings.index.mu)
    near["slower"][players], near["braking"][players] = front.points[pick].reshape(-1, 2).T
    return Solution(front, safety, efficiency, pick)
