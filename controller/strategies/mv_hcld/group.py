"""Describes the vehicles of one group decision, and the constants of its site, as records for compiled code."""

import numpy as np

from controller.interface.frame import LONGEST_CAR_M, Frame, Physics
from controller.models.calm import HUMAN_EASING_MPS, calm_gap, headway_cost_s
from controller.models.following import CAR, bumper_gap, cars, secure_gap
from controller.models.rules import CENTERED_M, EXIT_NOTICE_M, pack_rules
from controller.strategies.mv_hcld.settings import GroupSettings
from sumo_networks import MergeSite
from sumo_networks.support.numerics import Ints, Record, Records, compiled

MEMBER = np.dtype(
    [
        *((name, "f8") for name in CAR.names or ()),
        ("y", "f8"),
        ("seen_accel", "f8"),
        ("row", "i8"),  # in the frame
        ("is_cav", "?"),
        ("commandable", "?"),
        ("from_ramp", "?"),
        ("merging", "?"),  # it has yet to begin its move into the target lane
        ("is_through", "?"),  # it is far from its exit, so it may be kept out of the target lane
        # The forecast fills in these two.
        ("arrival", "f8"),  # the time until it would pass the merge point unhindered, in s
        ("arrival_speed", "f8"),
        # The game fills in these.
        ("slot", "f8"),  # the time until it is to pass there
        ("plays", "?"),  # it is a merger that has a gap, or a follower that yields
        ("moves_over", "?"),
        # These two are a player's maneuver, which the optimizer chooses. A merger changes lanes `slower` m/s under
        # its follower's speed, and a follower stays that far under the speed that would just reach its slot.
        ("slower", "f8"),
        ("braking", "f8"),  # m/s2
        # Driving fills in these.
        ("release", "f8"),  # the time until a merger that waits on the ramp speeds up again
        ("cap", "f8"),  # infinite if there is none
        ("cap_binds", "?"),  # the vehicle could drive faster than its cap in the next step
        ("next_speed", "f8"),
        ("is_ready", "?"),  # a merger may start its lane change
    ],
    align=True,
)
LANE_END_NOTICE_M = 300.0
RESERVE_S = 5.5  # this much of the acceleration lane, driven at the speed limit, is always left for finding a gap
SLOWEST_LANE_MPS = 5.0
NEAR_M = 200.0
BEFORE_M, AFTER_M = 750.0, 150.0  # the group reaches this far before and after the acceleration lane
MERGE_POINT_SHARE, HOLD_SHARE = 0.3, 0.4  # of the acceleration lane; SUMO chooses the moment to merge past the second
CALM_MARGIN_M = 2.5
MOST_HEADWAY_COST_S = 0.43  # above this, traffic counts as dense; see `has_room`
LIGHT_YIELD_SHARE, DENSE_YIELD_SHARE = 0.85, 0.77


def make_rules(settings: GroupSettings, site: MergeSite, physics: Physics) -> Record:
    """Pack the settings, the site's geometry and the physics into one record. Distances are the site's x, in m."""
    values = {
        "merge_point": site.along_merge_m(MERGE_POINT_SHARE),
        "hold_until": min(site.along_merge_m(HOLD_SHARE), site.merge_end_m - RESERVE_S * site.speed_limit_mps),
        "move_over": settings.move_over and site.lane_ends_m.get(1, 0) > site.merge_end_m + LANE_END_NOTICE_M,
        "lanes": site.lanes,
        "calm_margin": CALM_MARGIN_M,
        "easing": HUMAN_EASING_MPS,
        "lane_speed": site.speed_limit_mps,  # `measure_traffic` keeps this and the next up to date
        "lane_flow": 0.0,
    }
    return pack_rules(settings, site, physics, **values)


def read_members(frame: Frame, site: MergeSite) -> Records:
    """Return a MEMBER record for each vehicle of the frame, from the front back."""
    members = cars(frame, slice(None), MEMBER)
    members["y"], members["seen_accel"], members["row"] = frame.y_m, frame.acceleration_mps2, np.arange(len(members))
    members["is_cav"], members["commandable"], members["from_ramp"] = frame.is_cav, frame.commandable, frame.from_ramp
    members["merging"] = frame.is_merging(site) & (frame.y_m < CENTERED_M - site.lane_width_m)
    members["is_through"] = frame.exit_m > site.merge_end_m + EXIT_NOTICE_M
    return members[np.argsort(-frame.x_m, kind="stable")]


@compiled
def in_lane(members: Records, rules: Record, lane: int) -> Ints:
    """Return the members near the merge that are in a lane, or have begun to move into it from the ramp's side."""
    x, inward = members["x"], members["y"] - lane * rules.lane_width
    is_near = (x > -BEFORE_M) & (x < rules.merge_end + AFTER_M + NEAR_M)
    return np.flatnonzero(is_near & (inward > CENTERED_M - rules.lane_width) & (inward < rules.lane_width / 2))


@compiled
def measure_traffic(members: Records, rules: Record) -> None:
    """Set the target lane's speed at the merge, counting the limit as one more vehicle, and the flow per lane."""
    speeds, count, flow = rules.speed_limit, 1, 0.0
    for own in members:
        if not own.merging and -BEFORE_M < own.x < rules.merge_end:
            flow += own.speed / (BEFORE_M + rules.merge_end) / rules.lanes
            if own.x > -NEAR_M and abs(own.y) < rules.lane_width / 2:
                speeds, count = speeds + own.speed, count + 1
    rules.lane_speed, rules.lane_flow = max(SLOWEST_LANE_MPS, speeds / count), flow


@compiled
def can_move_over(own: Record, members: Records, next_lane: Ints, rules: Record) -> bool:
    """Tell whether a CAV can change to the next lane now, without making anyone there brake."""
    is_free = own.is_through and own.x < rules.merge_end + AFTER_M and abs(own.y) < CENTERED_M
    if not (rules.move_over and own.commandable and is_free and own.length < LONGEST_CAR_M):
        return False
    for row in next_lane:
        rear, front = (own, members[row]) if members[row].x > own.x else (members[row], own)
        needed = secure_gap(rear, rear.speed, front, front.speed, rules.lead)
        if bumper_gap(rear, front) < max(needed, calm_gap(rear, front, rules)):
            return False
    return True


@compiled
def has_room(own: Record, rules: Record) -> bool:
    """Tell whether traffic is so light that a CAV can keep more than its own headway without costing capacity."""
    return bool(headway_cost_s(own, rules.lane_flow, rules) < MOST_HEADWAY_COST_S)


@compiled
def lowest_share(own: Record, rules: Record) -> float:
    """Return the share of the lane's speed down to which a CAV yields. Gaps are harder to open in dense traffic."""
    return LIGHT_YIELD_SHARE if has_room(own, rules) else DENSE_YIELD_SHARE
