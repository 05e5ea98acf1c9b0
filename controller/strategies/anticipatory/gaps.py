"""Opens the gap that the forecast assigns to each merging vehicle, and times the merge at the gap's speed."""

import numpy as np

from controller.models.calm import calm_gap
from controller.models.following import bumper_gap
from controller.strategies.anticipatory.lanes import entry_cost, neighbor
from controller.strategies.anticipatory.platoons import spacing
from sumo_networks.support.numerics import Ints, Record, Records, compiled

SHORTEST_NOTICE_S = 3.0
ROLLING_MPS = 5.0


@compiled
def make_room(agents: Records, order: Ints, rules: Record, lane_speed: float) -> None:
    """Slow each mainline CAV that is to follow a merger, human or not, so that the gap is open by the merge."""
    leader = -1
    for row in order:
        agent = agents[row]
        if agent.new_lane == 0:
            if leader >= 0 and agents[leader].merging and agent.commandable and not agent.merging:
                merger = agents[leader]
                lacking = agent.place - merger.place + spacing(agent, merger, lane_speed)
                slowdown = lacking / (max(SHORTEST_NOTICE_S, merger.merge_in) * max(lane_speed, 1.0))
                if 0 < slowdown < 2 * rules.room_slowdown:  # if it must slow more, it is too late and should pass
                    agent.cap, agent.yielding = lane_speed * (1 - min(rules.room_slowdown, slowdown)), True
            leader = row


@compiled
def let_in(agents: Records, rules: Record) -> None:
    """Slow a CAV that is failing to pass a merger on the acceleration lane, or each would block the other."""
    for merger in agents:
        # Behind a standing merger the cap would be zero, and if the CAV blocks it, both would stand for good.
        if merger.merging and merger.x > rules.merge_start and merger.speed > ROLLING_MPS:
            for agent in agents:
                if agent.commandable and agent.new_lane == 0 and not agent.merging:
                    closing = agent.speed - merger.speed
                    if closing < rules.passing_mps and 0 < merger.x - agent.x < spacing(agent, merger, agent.speed):
                        agent.cap, agent.yielding = min(agent.cap, merger.speed * (1 - rules.room_slowdown)), True


@compiled
def time_merges(agents: Records, rules: Record) -> None:
    """Mark a ramp CAV as ready once it is about as fast as its follower, or that follower will not have to react."""
    for row, agent in enumerate(agents):
        if agent.merging and agent.commandable:
            behind, agent.ready = neighbor(agents, row, 0, False), agent.x > rules.merge_start
            if behind >= 0 and rules.speed_matching:
                follower = agents[behind]
                short = follower.speed - agent.speed
                spare = bumper_gap(follower, agent) - short**2 / (2 * agent.accel) - calm_gap(follower, agent, rules)
                agent.ready &= short < rules.match_tolerance_mps or spare > 0
            agent.new_lane = 0 if agent.ready and entry_cost(agents, row, 0, rules) < np.inf else -1
