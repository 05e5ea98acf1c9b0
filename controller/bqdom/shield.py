"""The joint look-ahead shield: try a joint action in the model, with the rule driving afterwards, and mend it.

The masks judge each CAV alone, so two safe actions can take the same gap; the shield sees all of them together.
It works on perceived vehicles and always assumes the benchmark's physics.
"""

import numpy as np

from controller.bqdom.rule import rule_actions
from controller.bqdom.view import perceive
from controller.bqdom.world.humans import LOOK_EVERY_S
from controller.bqdom.world.step import step
from controller.bqdom.world.vehicles import ACTIONS, BENCHMARK
from sumo_networks.numerics import Bools, Ints, Records, compiled

LOOK_AHEAD_STEPS = 20
NEAR_MISS_M = (2.0, 0.3)  # between bodies, along and across the road
CRASH = 100.0  # per step that is left; a near miss counts in meters
DEVIATING_CAVS = 3


@compiled
def _try(vehicles: Records, actions: Ints, blame: np.ndarray, enough: float) -> float:
    """The risk of a joint action, or `enough` or more. Adds to each CAV's `blame` for its near misses."""
    risk, cavs, no_noise = 0.0, len(actions), np.zeros((1, len(vehicles), 2))
    # Nobody knows when a human will next look at the other lanes, so three moments of that cycle are tried.
    for timer in (LOOK_EVERY_S, 0.6 * LOOK_EVERY_S, 0.2 * LOOK_EVERY_S):
        future = vehicles.copy()
        for car in future:
            car.timer = timer
        for ahead in range(LOOK_AHEAD_STEPS):
            # The rule gets no more than sensors would show, or it would dodge a lane change before it begins.
            chosen = rule_actions(perceive(future.reshape(1, -1), no_noise)[0], cavs) if ahead else actions
            step(future, chosen, BENCHMARK)
            crashed = False
            for row in range(cavs):
                car, share = future[row], CRASH * (LOOK_AHEAD_STEPS - ahead) * future[row].crashed
                for other in range(len(future)):
                    near = future[other]
                    if other != row and abs(near.y - car.y) < (near.width + car.width) / 2 + NEAR_MISS_M[1]:
                        share += max(0.0, (near.length + car.length) / 2 + NEAR_MISS_M[0] - abs(near.x - car.x))
                risk, crashed = risk + share, crashed or car.crashed
                blame[row] += share
            if risk >= enough:
                return risk
            if crashed:
                break
    return risk


@compiled
def shielded(vehicles: Records, proposed: Ints, legal: Bools) -> Ints:
    """`proposed` if it is safe. Else the least risky of the rule's actions and single CAVs' deviations."""
    blame, unused = np.zeros(len(proposed)), np.zeros(len(proposed))
    best, least = proposed, _try(vehicles, proposed, blame, np.inf)
    if least == 0:
        return best
    culprit, by_rule = vehicles[np.argmax(blame)], rule_actions(vehicles, len(proposed))
    nearest = np.argsort(np.abs(vehicles["x"][: len(proposed)] - culprit.x) - blame)[:DEVIATING_CAVS]
    local = proposed.copy()
    local[nearest] = by_rule[nearest]
    for trial in (local, by_rule):
        risk = _try(vehicles, trial, unused, least) if least else least
        if risk < least:
            best, least = trial, risk
    for row in nearest:
        for action in range(ACTIONS):
            if least and legal[row, action] and action != best[row]:
                trial = best.copy()
                trial[row] = action
                risk = _try(vehicles, trial, unused, least)
                if risk < least:
                    best, least = trial, risk
    return best
