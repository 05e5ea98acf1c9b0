"""The joint look-ahead shield: try a joint action in the model, with the rule driving afterwards, and mend it.

The masks judge each CAV alone, so two safe actions can take the same gap; the shield sees all of them together.
It works on perceived vehicles and always assumes the benchmark's physics.
"""

import math

import numpy as np

from controller.bqdom.rule import rule_actions
from controller.bqdom.view import perceive
from controller.bqdom.world.road import center_y
from controller.bqdom.world.step import step
from controller.bqdom.world.vehicles import ACTIONS, BENCHMARK
from sumo_networks.numerics import Bools, Ints, Record, Records, compiled

LOOK_AHEAD_STEPS = 20
NEAR_MISS_M = (2.0, 0.3)  # between bodies, along and across the road
CRASH = 100.0  # a near miss counts in meters
DISCOUNT = 0.8  # per step: a later danger is less sure, and can still be mended
DANGERS, DEVIATING_CAVS = 3, 3  # mended in one step, and tried for each
# Nobody knows when a human will next look at the other lanes. Those who look all the time also find the instants,
# just past the start of a piece of road, in which they cannot see who is behind them.
FUTURES = tuple(BENCHMARK._replace(look_every_s=every_s) for every_s in (0.0, 1.0, math.inf))
LAST_LOOK_S = 0.5


@compiled
def _claimed_y(car: Record) -> tuple[float, float]:
    """A lane change claims all its way at once, so that nothing rests on how fast a vehicle steers."""
    goal = center_y(car.target, car.x)
    reach = (car.width * abs(math.cos(car.heading)) + car.length * abs(math.sin(car.heading))) / 2
    return min(car.y - reach, goal - car.width / 2), max(car.y + reach, goal + car.width / 2)


@compiled
def _near_miss_m(car: Record, other: Record) -> float:
    short_m = (other.length + car.length) / 2 + NEAR_MISS_M[0] - abs(other.x - car.x)
    if short_m <= 0:
        return 0.0
    (left, right), (other_left, other_right) = _claimed_y(car), _claimed_y(other)
    return short_m if max(left - other_right, other_left - right) < NEAR_MISS_M[1] else 0.0


@compiled
def _try(vehicles: Records, actions: Ints, blame: np.ndarray, enough: float) -> float:
    """The risk of a joint action, or `enough` or more. Adds to each CAV's `blame` for its near misses."""
    risk, cavs, no_noise = 0.0, len(actions), np.zeros((1, len(vehicles), 2))
    for preset in FUTURES:
        future = vehicles.copy()
        for car in future:
            car.timer = LAST_LOOK_S
        for ahead in range(LOOK_AHEAD_STEPS):
            # The rule gets no more than sensors would show, or it would dodge a lane change before it begins.
            chosen = rule_actions(perceive(future.reshape(1, -1), no_noise)[0], cavs) if ahead else actions
            step(future, chosen, preset)
            crashed = False
            for row in range(cavs):
                car, near_m = future[row], 0.0
                for other in range(len(future)):
                    if other != row:
                        near_m = max(near_m, _near_miss_m(car, future[other]))
                # A swerve at a vehicle alongside is a crash, even if the model steers slowly enough to miss it.
                hits = car.crashed or near_m > NEAR_MISS_M[0]
                share = (near_m + CRASH * hits) * DISCOUNT**ahead
                risk, crashed = risk + share, crashed or hits
                blame[row] += share
            if risk >= enough:
                return risk
            if crashed:
                break
    return risk


@compiled
def _mended(vehicles: Records, actions: Ints, risk: float, rows: Ints, legal: Bools) -> tuple[Ints, float]:
    """The least risky of the rule's actions, for `rows` or for all, and single deviations of `rows`."""
    unused, by_rule, local = np.zeros(len(actions)), rule_actions(vehicles, len(actions)), actions.copy()
    local[rows] = by_rule[rows]
    best, least = actions, risk
    for trial in (local, by_rule):
        risk = _try(vehicles, trial, unused, least) if least else least
        if risk < least:
            best, least = trial, risk
    for row in rows:
        for action in range(ACTIONS):
            if least and legal[row, action] and action != best[row]:
                trial = best.copy()
                trial[row] = action
                risk = _try(vehicles, trial, unused, least)
                if risk < least:
                    best, least = trial, risk
    return best, least


@compiled
def shielded(vehicles: Records, proposed: Ints, legal: Bools) -> Ints:
    """`proposed` if it is safe. Else it is mended around one endangered CAV after another."""
    best, untried = proposed, np.ones(len(proposed))
    for _ in range(DANGERS):
        blame = np.zeros(len(proposed))
        risk = _try(vehicles, best, blame, np.inf)
        if not (blame * untried).any():
            break
        culprit = vehicles[np.argmax(blame * untried)]
        nearest = np.argsort(np.abs(vehicles["x"][: len(proposed)] - culprit.x))[:DEVIATING_CAVS]
        untried[nearest] = 0
        best, risk = _mended(vehicles, best, risk, nearest, legal)
        if not risk:
            break
    return best
