"""Plays the Stackelberg game of a group, with the paper's payoffs (Eqs 18 to 28).

The mergers move in turn from the front. Each chooses a gap, and that gap's follower then keeps going, yields or moves
over. Every choice shifts what is left for the later mergers, so the tree is solved by backward induction.
"""

import math
from typing import NamedTuple

import numpy as np

from controller.strategies.hcld import payoffs
from controller.strategies.hcld.field import vehicle_field
from controller.strategies.hcld.gaps import Motion
from controller.strategies.hcld.payoffs import Terms
from controller.strategies.hcld.scene import FOLLOWERS
from controller.strategies.mv_hcld.arrivals import headway
from controller.strategies.mv_hcld.group import lowest_share
from sumo_networks.support.numerics import Bools, Floats, Ints, Record, Records, compiled

RESPONSES = ("keep", "yield", "move over")
KEEP, YIELD, MOVE_OVER = range(3)
MOST_MERGERS = 6
GAPS, GAPS_AHEAD = 4, 2  # a merger chooses among this many gaps, and this many of them lie ahead of its own arrival
NODE = np.dtype(
    [
        ("gap", "i8"),  # the place in the lane of the gap's follower
        ("is_weighed", "?"),
        ("response", "i8"),
        ("slot", "f8"),  # the merger's time at the merge point
        ("payoff", "f8"),  # the merger's, or minus infinity if it cannot have this gap
        ("follower_payoffs", "f8", (3,)),  # for each of RESPONSES; minus infinity if that is not open to it
        ("value", "f8"),  # the sum of the later mergers' payoffs
        ("best", "i8"),  # the next merger's choice
    ],
    align=True,
)
NO_GAP_PAYOFF = -3.0
# A follower's slot leaves it a little more than its headway. A merger is still speeding up, so it needs less.
LAG_SHARE, LEAD_SHARE = 1.2, 0.9
LATE_S, HUMAN_MERGER_S = 2.0, 3.0  # the time in which a follower that keeps going, or a human merger, must react
BLOCKING_LAGS = 2.5  # a follower that keeps going shuts a gap if it is this many headways too early for its slot
PENALTY_WEIGHT = 3.0
LANE_CHANGE_COMFORT = -0.3
Weights = tuple[Terms, Terms]  # a human's and a CAV's


class Round(NamedTuple):
    """Holds one round of the game. `lane` and `mergers` index `members`, and `group` is the equilibrium's order."""

    members: Records
    lane: Ints
    mergers: Ints
    tree: Records
    group: Records


@compiled
def _terms(own: Record, lost_s: float, time_s: float, field: float, rules: Record) -> Terms:
    """Return the payoff terms of a vehicle that must lose `lost_s` within `time_s`, and then stands in this field."""
    speed = rules.lane_speed
    return Terms(
        payoffs.speed_payoff(speed, speed * time_s / (time_s + lost_s)),
        payoffs.safety_payoff(1.0, field),
        payoffs.comfort_payoff(2 * speed * lost_s / time_s**2, own.accel),
    )


@compiled
def _field(rear: Record, front: Record, apart_s: float, rules: Record) -> float:
    """Return the potential field between two vehicles that pass the merge point this far apart."""
    speed = rules.lane_speed
    ahead = Motion(max(0.0, apart_s) * speed, speed, 0.0)
    return vehicle_field(Motion(0.0, speed, 0.0), ahead, (rear.length + front.length) / 2, 0.0)


@compiled
def _slot_behind(own: Record, leader: Record, leader_slot: float, rules: Record) -> float:
    """Return a vehicle's earliest slot behind a leader. Two that already follow each other need no more room."""
    needed = (LEAD_SHARE if own.merging else LAG_SHARE) * headway(own, leader, rules.lane_speed)
    if own.merging == leader.merging:
        needed = min(needed, own.arrival - leader.arrival)
    return max(own.arrival, leader_slot + needed)


@compiled
def _disturbance(members: Records, behind: Ints, slot: float, is_early: bool, rules: Record, speeds: Floats) -> float:
    """Return the penalty for the speeds at which the followers `behind` keep their slots, if the first has `slot`."""
    speeds[:] = rules.lane_speed
    for place in range(min(len(behind), FOLLOWERS)):
        own = members[behind[place]]
        slot = _slot_behind(own, members[behind[place - 1]], slot, rules) if place else slot
        if slot <= own.arrival:
            break
        time_s = max(LATE_S, own.arrival * is_early)
        speeds[place] *= time_s / (time_s + slot - own.arrival)
    return PENALTY_WEIGHT * payoffs.disturbance_penalty(speeds)


@compiled
def _cell(
    members: Records,
    behind: Ints,
    merger: Record,
    node: Record,
    lead_field: float,
    response: int,
    rules: Record,
    weights: Weights,
    speeds: Floats,
) -> tuple[float, float]:
    """Return the merger's and the follower's payoffs (Eqs 25 and 26), or minus infinity if the gap stays shut."""
    lag_field = lag_s = penalty = 0.0
    time_s, follower = LATE_S, members[behind[0]] if len(behind) else merger
    rest = behind[1:] if response == MOVE_OVER else behind
    if len(rest):
        last = members[rest[0]]
        opens = response != KEEP and last.commandable
        slot = _slot_behind(last, merger, node.slot, rules)
        lag_s, needed_s = slot - last.arrival, slot - node.slot
        time_s = max(LATE_S, last.arrival * opens)
        if lag_s > (max(needed_s, time_s * (1 / lowest_share(last, rules) - 1)) if opens else BLOCKING_LAGS * needed_s):
            return -math.inf, -math.inf
        lag_field = _field(last, merger, (slot if opens else last.arrival) - node.slot, rules)
        penalty = _disturbance(members, rest, slot, opens, rules, speeds)
    # A CAV can lose time on the ramp, but a human finds out only on the acceleration lane.
    own_time_s = max(HUMAN_MERGER_S, merger.arrival * merger.commandable)
    own_terms = _terms(merger, node.slot - merger.arrival, own_time_s, lead_field + lag_field, rules)
    terms = _terms(follower, lag_s, time_s, lag_field, rules)
    if response == MOVE_OVER:
        terms = Terms(terms.speed, terms.safety, terms.comfort + LANE_CHANGE_COMFORT)
    own = payoffs.own_payoff(own_terms, weights[int(merger.is_cav)])
    other = payoffs.own_payoff(terms, weights[int(follower.is_cav)])
    return (
        payoffs.cooperative_payoff(own, other, rules.eta) + penalty,
        payoffs.cooperative_payoff(other, own, rules.eta) + penalty,
    )


@compiled
def _first_behind(node: Record) -> int:
    """Return the place of the first vehicle that stays in the lane behind a node's merger."""
    return int(node.gap + (node.response == MOVE_OVER))


@compiled
def _expand(
    members: Records,
    lane: Ints,
    mergers: Ints,
    turn: int,
    tree: Records,
    parent: int,
    can_move: Bools,
    rules: Record,
    weights: Weights,
    speeds: Floats,
) -> None:
    """Work out each gap that is open to one merger after the earlier moves, with its follower's best response."""
    merger, place, slot = members[mergers[turn]], _first_behind(tree[parent]), tree[parent].slot
    tail, own_gap = mergers[turn - 1] if turn else -1, place
    while own_gap < len(lane) and members[lane[own_gap]].arrival < merger.arrival:
        own_gap += 1
    first = max(place, own_gap - GAPS_AHEAD) if rules.group_game else own_gap
    for option in range(min(GAPS, len(lane) + 1 - first)):
        node = tree[parent * GAPS + 1 + option]
        node.gap, node.is_weighed = first + option, True
        for row in lane[place : node.gap]:
            slot = _slot_behind(members[row], members[tail], slot, rules) if tail >= 0 else members[row].arrival
            tail = row
        place, behind = node.gap, lane[node.gap :]
        node.slot = _slot_behind(merger, members[tail], slot, rules) if tail >= 0 else merger.arrival
        lead_field = _field(merger, members[tail], node.slot - slot, rules) if tail >= 0 else 0.0
        is_cav, best = len(behind) > 0 and members[behind[0]].commandable, -math.inf
        may_keep, may_move = rules.group_game > 0 or not is_cav, is_cav and rules.group_game > 0 and can_move[place]
        for response, is_open in enumerate((may_keep, is_cav, may_move)):
            own = other = -math.inf
            if is_open:
                own, other = _cell(members, behind, merger, node, lead_field, response, rules, weights, speeds)
            node.follower_payoffs[response] = other
            if other > best:  # in a tie the follower keeps going
                best, node.payoff, node.response = other, own, response
        if node.gap < own_gap and node.response == KEEP:
            node.payoff = -math.inf  # a vehicle that is due first does not end up behind by keeping going
        if node.gap >= own_gap and node.payoff > -math.inf:
            break  # nobody waits for a later gap while one is open, since that takes longer than it saves


@compiled
def solve(members: Records, lane: Ints, mergers: Ints, can_move: Bools, rules: Record, weights: Weights) -> Records:
    """Return the solved game tree. Node n has the children GAPS * n + 1 and on, one for each gap (Eqs 29 to 31)."""
    tree, speeds = np.zeros((GAPS ** (len(mergers) + 1) - 1) // (GAPS - 1), NODE), np.empty(FOLLOWERS + 1)
    tree["payoff"][1:], first = -math.inf, 0
    for turn in range(len(mergers)):
        for parent in range(first, first + GAPS**turn):
            if tree[parent].payoff > -math.inf:
                _expand(members, lane, mergers, turn, tree, parent, can_move, rules, weights, speeds)
        first = first * GAPS + 1
    for parent in range(first - 1, -1, -1):
        node, best = tree[parent], -math.inf
        node.value = NO_GAP_PAYOFF
        for child in range(parent * GAPS + 1, parent * GAPS + 1 + GAPS * (node.payoff > -math.inf)):
            # A merger cares for the later ones as much as for its own follower.
            payoff = tree[child].payoff + rules.eta * tree[child].value
            if payoff > best:
                best, node.best, node.value = payoff, child, tree[child].payoff + tree[child].value
    return tree


@compiled
def line_up(members: Records, lane: Ints, mergers: Ints, tree: Records, rules: Record) -> Records:
    """Return the lane's vehicles and the mergers in the equilibrium's order, each with its slot and its move."""
    order, place, node = np.empty(len(lane) + len(mergers), np.int64), 0, tree[0]
    count = 0
    for row in mergers:
        if not node.best:
            break
        node = tree[node.best]
        order[count : count + node.gap - place] = lane[place : node.gap]
        count += node.gap - place + 1
        order[count - 1], members[row].plays, place = row, True, _first_behind(node)
        if node.response == MOVE_OVER:
            members[lane[node.gap]].moves_over = True
        if node.response != KEEP and place < len(lane):
            members[lane[place]].plays = members[lane[place]].commandable
    order[count : count + len(lane) - place] = lane[place:]
    group = members[order[: count + len(lane) - place]]
    for at in range(1, len(group)):
        group[at].slot = _slot_behind(group[at], group[at - 1], group[at - 1].slot, rules)
    return group
