"""Implements the soft approach: a CAV closes in on its leader only while it could stop calmly, which damps waves."""

import numpy as np

from controller.interface.frame import LONGEST_CAR_M
from controller.models.calm import HUMAN_EASING_MPS, TRUCK_QUEUE_M, calm_speed
from controller.models.following import following_speed, free_speed_after
from controller.strategies.anticipatory.agents import in_soft_zone
from sumo_networks.support.numerics import Record, Records, compiled

OVERLAPPING_LANES = 0.85  # a vehicle within this many lane widths sideways is in the lane or entering it


@compiled
def approach_softly(agents: Records, rules: Record) -> None:
    """Cap the CAVs at their soft speeds, from the front back so that each responds to its leader's next speed."""
    order = np.argsort(-agents["x"])
    for at, row in enumerate(order):
        agent, leaders = agents[row], 0
        agent.next_speed = free_speed_after(agent, rules.interval)
        is_soft = agent.commandable and agent.has_spare_headway and in_soft_zone(agent, rules)
        for before in order[:at][::-1]:
            other = agents[before]
            inside = abs(other.y - agent.y) < OVERLAPPING_LANES * rules.lane_width
            if inside:
                agent.next_speed = min(agent.next_speed, following_speed(agent, other, rules.interval, rules.lead))
            if inside or (other.new_lane == agent.new_lane and not agent.merging and not other.merging):
                if other.x - agent.x < TRUCK_QUEUE_M:
                    agent.behind_truck |= other.length > LONGEST_CAR_M or other.behind_truck
                if is_soft and not agent.behind_truck and not agent.from_ramp:
                    agent.cap = min(agent.cap, calm_speed(agent, other, rules))
                leaders += 1
                if leaders == 2 or other.y == agent.y:
                    break
        agent.next_speed = min(agent.next_speed, max(agent.cap, agent.speed - rules.decel_mps2 * rules.interval))
        if not agent.is_cav:
            agent.next_speed = max(0.0, min(agent.next_speed, agent.top_speed) - HUMAN_EASING_MPS)
