"""Models a calm approach: a vehicle closes in on its leader only while it could stop without a sharp reaction (Eq 2).

`rules` is a strategy's record of constants. It gives the reaction time `calm_s`, a `calm_margin` in m, and `interval`.
"""

import math

from controller.models.following import bumper_gap
from resilience.index.ttc import stopping_envelope
from sumo_networks.support.numerics import Record, compiled

CALM_BRAKING_MPS2 = 4.5
HUMAN_EASING_MPS = 0.45  # a human leader may fall this far short of its expected speed in one step
TRUCK_QUEUE_M = 250.0  # a cap takes away SUMO's wish to overtake, so a CAV this near behind a truck gets none


@compiled
def calm_gap(rear: Record, front: Record, rules: Record) -> float:
    """Return the bumper gap from which the rear vehicle can close in calmly."""
    return float(stopping_envelope(rear.speed, front.speed, rules.calm_s, CALM_BRAKING_MPS2) + rules.calm_margin)


@compiled
def calm_speed(own: Record, leader: Record, rules: Record) -> float:
    """Return the highest speed that leaves room for a calm stop, or the leader's next speed if that is higher."""
    room = bumper_gap(own, leader) + leader.next_speed * rules.interval - rules.calm_margin
    reaction = CALM_BRAKING_MPS2 * (rules.calm_s + rules.interval)
    calm = math.sqrt(max(0.0, reaction**2 + 2 * CALM_BRAKING_MPS2 * room + leader.next_speed**2)) - reaction
    return float(max(calm, leader.next_speed))


@compiled
def headway_cost_s(own: Record, lane_flow: float, rules: Record) -> float:
    """Return how much a calm approach takes from a lane's capacity. It grows with the flow and the added headway."""
    return float(max(0.0, rules.calm_s - own.headway) ** 2 * lane_flow)
