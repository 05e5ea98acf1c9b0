"""Chooses lanes: a mainline CAV moves over when that lowers the forecast delay of the whole road."""

import math

from controller.models.calm import calm_gap
from controller.models.following import bumper_gap, secure_gap
from controller.strategies.anticipatory.platoons import road_loss
from sumo_networks.support.numerics import Ints, Record, Records, compiled


@compiled
def neighbor(agents: Records, row: int, lane: int, ahead: bool) -> int:
    """Return the nearest vehicle ahead or behind that is in `lane` or heading there, or -1. Mergers do not count."""
    found, nearest = -1, math.inf
    for other, agent in enumerate(agents):
        if other != row and not agent.merging and (agent.new_lane == lane or agent.lane == lane):
            distance = (agent.x - agents[row].x) * (1 if ahead else -1)
            if 0 <= distance < nearest:
                found, nearest = other, distance
    return found


@compiled
def entry_cost(agents: Records, row: int, lane: int, rules: Record) -> float:
    """Return the extra cost of cutting into `lane` now, in seconds. It is infinite if SUMO would refuse the change."""
    cost = 0.0
    for ahead in (True, False):
        other = neighbor(agents, row, lane, ahead)
        if other >= 0:
            rear, front = (agents[row], agents[other]) if ahead else (agents[other], agents[row])
            gap = bumper_gap(rear, front)
            if gap < secure_gap(rear, rear.speed, front, front.speed, rules.lead):
                return math.inf
            cost += rules.cut_in_cost_s * (rear.speed > front.speed and gap < calm_gap(rear, front, rules))
    return cost


@compiled
def choose_lanes(agents: Records, order: Ints, rules: Record, tails: Records) -> None:
    """Set each CAV's `new_lane` to the lane with the least forecast delay, if the gain is worth a lane change.

    Vehicles choose from the front back, and each knows the choices of those ahead.
    """
    present = road_loss(agents, order, rules, tails)
    for row in order:
        agent, staying, best_gain = agents[row], present, rules.min_gain_s
        for side, allowed in ((1, agent.may_go_left), (-1, agent.may_go_right)):
            cost = entry_cost(agents, row, agent.lane + side, rules) if allowed else math.inf
            if cost < math.inf:
                best, agent.new_lane = agent.new_lane, agent.lane + side
                loss = road_loss(agents, order, rules, tails)
                # Before the merge the far lanes are preferred, which leaves room next to the target lane.
                is_far = min(agent.lane, agent.new_lane) > 0 and agent.x < rules.merge_end
                gain = staying - loss - cost + side * rules.keep_far_s * is_far
                if gain > best_gain:
                    best, best_gain, present = agent.new_lane, gain, loss
                agent.new_lane = best
