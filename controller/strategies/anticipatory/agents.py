"""Builds the planner's input: a record for each vehicle, and one record of settings and road geometry."""

import numpy as np

from controller.interface.frame import LONGEST_CAR_M, Physics
from controller.models.calm import headway_cost_s
from controller.models.following import CAR
from controller.models.rules import CENTERED_M, EXIT_NOTICE_M, pack_rules
from controller.strategies.anticipatory.settings import AnticipatorySettings
from sumo_networks import MergeSite
from sumo_networks.support.numerics import Bools, Floats, Ints, Record, Records, compiled

AGENT = np.dtype(
    [
        *((name, "f8") for name in CAR.names or ()),
        ("y", "f8"),
        ("top_speed", "f8"),  # a human's highest speed so far, or a CAV's desired speed
        ("lane", "i8"),  # a merger counts as part of lane 0
        ("is_cav", "?"),
        ("commandable", "?"),
        ("from_ramp", "?"),
        ("merging", "?"),  # has yet to begin its move into the mainline
        ("has_spare_headway", "?"),
        ("steered", "?"),  # the strategy chooses its lane, not SUMO
        ("may_go_left", "?"),
        ("may_go_right", "?"),
        # The planner fills in the fields below.
        ("place", "f8"),  # its x, or for a merger the x that a vehicle in its slot has now
        ("reach", "f8"),  # where it would be at the horizon if nothing hindered it
        ("merge_in", "f8"),  # seconds until a merger reaches the target lane's speed
        ("next_speed", "f8"),
        ("cap", "f8"),  # speed cap, infinite if there is none
        ("new_lane", "i8"),
        ("behind_truck", "?"),
        ("ready", "?"),
        ("yielding", "?"),
    ],
    align=True,
)
LANE_END_NOTICE_M = 400.0  # SUMO keeps the choice of lane this near to a lane's end
STEERED_M = (1000.0, 400.0)  # lanes are chosen this far before and after the acceleration lane
SHORTEST_SAMPLE_M = 300.0


def lane_ends_m(site: MergeSite) -> Floats:
    """Return the x at which each mainline lane ends, followed by minus infinity for the absent lane beyond them."""
    ends_m = {place.number: place.end_m for place in sorted(site.places.values(), key=lambda place: place.end_m)}
    return np.array([ends_m.get(lane, -np.inf) for lane in range(max(ends_m) + 2)])


def make_rules(settings: AnticipatorySettings, site: MergeSite, physics: Physics) -> Record:
    """Pack the settings, the site's geometry and the physics into one record that compiled code can read."""
    calm = {"calm_s": settings.approach_s, "calm_margin": settings.approach_margin_m}
    return pack_rules(settings, site, physics, lanes=len(lane_ends_m(site)) - 1, **calm)


@compiled
def in_soft_zone(agent: Record, rules: Record) -> bool:
    """Tell whether a vehicle is on the stretch around the merge where CAVs approach their leaders softly."""
    return -rules.soft_before_m < agent.x < rules.merge_end + rules.soft_after_m


@compiled
def _lane_flow(agents: Records, rules: Record, lane: Ints) -> float:
    """Estimate the mainline flow around the merge, in vehicles per second per lane."""
    total, first, last = 0.0, np.inf, -np.inf
    for row, agent in enumerate(agents):
        if lane[row] >= 0 and in_soft_zone(agent, rules):
            total, first, last = total + agent.speed, min(first, agent.x), max(last, agent.x)
    return total / (rules.lanes * max(SHORTEST_SAMPLE_M, last - first))


@compiled
def describe(
    agents: Records,
    rules: Record,
    ends: Floats,
    y: Floats,
    lane: Ints,
    exit_at: Floats,
    is_cav: Bools,
    commandable: Bools,
    from_ramp: Bools,
    to_merge: Bools,
) -> None:
    """Fill in the fields of `agents` that are known before planning, from the frame's arrays."""
    flow = _lane_flow(agents, rules, lane)
    for row, agent in enumerate(agents):
        # A soft approach lengthens the headway, which in dense traffic would cost capacity.
        agent.has_spare_headway = headway_cost_s(agent, flow, rules) < rules.max_headway_cost_s
        agent.y, agent.from_ramp = y[row], from_ramp[row]
        agent.is_cav, agent.commandable = is_cav[row], commandable[row]
        agent.merging = to_merge[row] and agent.y < CENTERED_M - rules.lane_width
        agent.lane = agent.new_lane = 0 if to_merge[row] else min(lane[row], len(ends) - 2)
        agent.top_speed, agent.cap = agent.free_speed, np.inf
        if not agent.is_cav:
            # Its desired speed is unknown: assume a little above its highest so far, or about the limit off the ramp.
            least = rules.speed_limit + rules.ramp_eagerness_mps if agent.from_ramp else 0.0
            agent.free_speed = max(least, agent.top_speed + rules.human_eagerness_mps * (not agent.from_ramp))
        through = lane[row] >= 0 and not agent.from_ramp and exit_at[row] - agent.x > EXIT_NOTICE_M
        if rules.lane_choice and agent.commandable and agent.has_spare_headway and through:
            _open_lanes(agent, rules, ends)


@compiled
def _open_lanes(agent: Record, rules: Record, ends: Floats) -> None:
    if -STEERED_M[0] < agent.x < rules.merge_end + STEERED_M[1] and agent.length < LONGEST_CAR_M:
        agent.steered = agent.x + LANE_END_NOTICE_M < ends[agent.lane]
        if agent.steered and abs(agent.y - agent.lane * rules.lane_width) < CENTERED_M:
            agent.may_go_left = agent.x + LANE_END_NOTICE_M < ends[agent.lane + 1]
            agent.may_go_right = agent.lane > 0 and agent.x + LANE_END_NOTICE_M < ends[agent.lane - 1]
