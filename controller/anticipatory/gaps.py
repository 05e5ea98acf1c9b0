"""Who goes first in the target lane, and the speed caps that bring that order about."""

import numpy as np

from controller.anticipatory.lanes import calm_gap, entry_cost, neighbor
from controller.anticipatory.platoons import road_loss, spacing
from controller.following import bumper_gap
from resilience.compiled import compiled
from resilience.ttc import Record, Records
from sumo_networks.site import Ints

SHORTEST_NOTICE_S = 3.0


@compiled
def choose_gaps(agents: Records, order: Ints, rules: Record, lane_speed: float, tails: Records) -> None:
    """A ramp CAV falls back in `order` behind mainline vehicles, as far as it can and as that lowers the loss."""
    for row in order.copy():
        agent = agents[row]
        if not (agent.merging and agent.commandable and agent.x < 0):
            continue
        at = best = int(np.argmax(order == row))
        least, to_nose = road_loss(agents, order, rules, tails), -agent.x / rules.ramp_speed
        while at + 1 < len(order):
            passing = agents[order[at + 1]]
            wait = (agent.place - passing.place) / max(lane_speed, 1.0)
            if passing.merging or wait > rules.ramp_slowdown * to_nose:
                break
            order[at], order[at + 1] = order[at + 1], row
            at += 1
            loss = road_loss(agents, order, rules, tails) if passing.new_lane == 0 else least
            if loss < least:
                best, least, agent.cap = at, loss, rules.ramp_speed * (1 - rules.ramp_slowdown)
        for back in range(at, best, -1):
            order[back], order[back - 1] = order[back - 1], row


@compiled
def make_room(agents: Records, order: Ints, rules: Record, lane_speed: float) -> None:
    """A mainline CAV that is to follow a merger, human or not, opens the gap over the time until the merge."""
    leader = -1
    for row in order:
        agent = agents[row]
        if agent.new_lane == 0:
            if leader >= 0 and agents[leader].merging and agent.commandable and not agent.merging:
                merger = agents[leader]
                lacking = agent.place - merger.place + spacing(agent, merger, lane_speed)
                slowdown = lacking / (max(SHORTEST_NOTICE_S, merger.merge_in) * max(lane_speed, 1.0))
                if 0 < slowdown < 2 * rules.room_slowdown:  # beyond that it is too late, and better to pass
                    agent.cap, agent.yielding = lane_speed * (1 - min(rules.room_slowdown, slowdown)), True
            leader = row


@compiled
def let_in(agents: Records, rules: Record) -> None:
    """A CAV that is not getting past a merger on the acceleration lane drops back, or the two would block each other."""
    for merger in agents:
        if merger.merging and merger.x > 0:
            for agent in agents:
                if agent.commandable and agent.new_lane == 0 and not agent.merging:
                    closing = agent.speed - merger.speed
                    if closing < rules.passing_mps and 0 < merger.x - agent.x < spacing(agent, merger, agent.speed):
                        agent.cap, agent.yielding = min(agent.cap, merger.speed * (1 - rules.room_slowdown)), True


@compiled
def time_merges(agents: Records, rules: Record) -> None:
    """A ramp CAV is ready once it is about as fast as its follower, or that follower will not have to react."""
    for row, agent in enumerate(agents):
        if agent.merging and agent.commandable:
            behind, agent.ready = neighbor(agents, row, 0, False), agent.x > 0
            if behind >= 0 and rules.speed_matching:
                follower = agents[behind]
                short = follower.speed - agent.speed
                spare = bumper_gap(follower, agent) - short**2 / (2 * agent.accel) - calm_gap(follower, agent, rules)
                agent.ready &= short < rules.match_tolerance_mps or spare > 0
            agent.new_lane = 0 if agent.ready and entry_cost(agents, row, 0, rules) < np.inf else -1
