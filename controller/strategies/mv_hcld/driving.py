"""Turns the group's slots and maneuvers into speed caps for one step. The optimizer's projection drives likewise."""

import math

import numpy as np

from controller.interface.frame import LONGEST_CAR_M
from controller.models.calm import TRUCK_QUEUE_M, calm_gap, calm_speed
from controller.models.following import bumper_gap, following_speed, free_speed_after
from controller.strategies.mv_hcld.group import AFTER_M, can_move_over, has_room, in_lane, lowest_share
from sumo_networks.support.numerics import Ints, Record, Records, compiled

REFERENCE_SLOWER_MPS, REFERENCE_BRAKING_MPS2 = 3.0, 0.9
LOWEST_CAP_MPS = 3.0  # a follower that stopped beside a standing merger would block it for good
EARLY_S, SHORTEST_TIME_S = 3.0, 3.0  # a follower is to be in its slot this early, and takes at least that long for it
RAMP_RELEASE_M = 50.0  # a merger that has waited on the ramp speeds up again this far before the nose
UNCAPPED_WAIT_S = 1.0  # a merger can lose this much on the acceleration lane
LOWEST_RAMP_SHARE = 0.5
HUMAN_NOTICE_M = 80.0  # a human merger counts as its follower's leader from this far before it may merge
WORTH_OVERTAKING_MPS, NEXT_LANE_AHEAD_M = 1.0, 150.0  # the next lane must be this much faster, this far ahead


@compiled
def _free_ramp_speed(own: Record, rules: Record) -> float:
    return float(rules.ramp_speed * own.free_speed / rules.speed_limit)


@compiled
def set_reference(group: Records, rules: Record) -> None:
    """Give each vehicle the game's reference maneuver. In dense traffic, a merger waits for its slot on the ramp."""
    for own in group:
        own.slower, own.braking = REFERENCE_SLOWER_MPS * own.merging, REFERENCE_BRAKING_MPS2
        wait = own.slot - own.arrival - UNCAPPED_WAIT_S
        if own.merging and wait > 0 and not has_room(own, rules):
            own.release = (-own.x - RAMP_RELEASE_M) / _free_ramp_speed(own, rules) + wait


@compiled
def _ramp_cap(own: Record, elapsed: float, rules: Record) -> float:
    """Return the speed at which a merger uses up its wait on the ramp, or infinity if it has none."""
    to_go = -own.x - RAMP_RELEASE_M
    if own.release <= elapsed or to_go <= 0:
        return math.inf
    on_time = max(to_go / (own.release - elapsed), LOWEST_RAMP_SHARE * _free_ramp_speed(own, rules))
    return max(on_time, own.speed - own.braking * rules.interval)


@compiled
def _slot_cap(own: Record, elapsed: float, rules: Record) -> float:
    """Return the speed at which a follower falls back into its slot shortly before it is due."""
    slot = own.slot - elapsed
    too_far_m = own.x - (rules.merge_point - rules.lane_speed * slot)
    speed = rules.lane_speed - too_far_m / max(SHORTEST_TIME_S, slot - EARLY_S) - own.slower * (too_far_m > 0)
    return max(speed, lowest_share(own, rules) * rules.lane_speed, own.speed - own.braking * rules.interval)


@compiled
def _calm_cap(own: Record, leader: Record, rules: Record) -> float:
    return float(max(calm_speed(own, leader, rules), own.speed + rules.min_accel_mps2 * rules.interval))


@compiled
def _follower_cap(group: Records, at: int, leader: int, elapsed: float, rules: Record) -> float:
    """Return the cap of a CAV in the target lane. `leader` is the place of the one ahead of it there, or -1."""
    own, before, cap = group[at], group[at - 1], math.inf
    follows_merger, is_light = at > 0 and before.merging, has_room(own, rules)
    if own.slot > own.arrival and own.x < (rules.merge_end if own.plays and follows_merger else rules.merge_point):
        cap = _slot_cap(own, elapsed, rules)
    if rules.calm_s and own.x < rules.merge_end + AFTER_M:
        # A calm approach lengthens the headway, so in dense traffic only a follower that yields makes one.
        if leader >= 0 and (is_light or own.plays):
            cap = min(cap, _calm_cap(own, group[leader], rules))
        is_near = before.x > max(own.x, rules.merge_start - HUMAN_NOTICE_M)
        if follows_merger and is_light and is_near and not before.commandable:
            cap = min(cap, _calm_cap(own, before, rules))  # a human merges at once, while it is still slow
    return cap


@compiled
def _is_ready(group: Records, own: Record, rules: Record) -> bool:
    """Tell whether a merging CAV may change lanes. In light traffic it first gains speed, if anyone would notice."""
    if own.x < rules.hold_until and has_room(own, rules):
        for follower in group:
            if not follower.merging and follower.x < own.x:
                short = follower.speed - own.speed
                spare = bumper_gap(follower, own) - short**2 / (2 * own.accel) - calm_gap(follower, own, rules)
                return bool(short < own.slower or spare > 0)
    return True


@compiled
def drive(group: Records, elapsed: float, rules: Record) -> None:
    """Set each vehicle's cap and expected next speed, from the front back so that each responds to its leader's."""
    lane_leader = ramp_leader = -1
    truck_x = math.inf
    for at, own in enumerate(group):
        leader = ramp_leader if own.merging else lane_leader
        own.next_speed, own.cap, own.is_ready = free_speed_after(own, rules.interval), math.inf, True
        if leader >= 0:
            own.next_speed = following_speed(own, group[leader], rules.interval, rules.lead)
        if own.merging:
            ramp_leader = at
            if own.commandable:
                own.cap, own.is_ready = _ramp_cap(own, elapsed, rules), _is_ready(group, own, rules)
        else:
            lane_leader, leader = at, -1 if truck_x - own.x < TRUCK_QUEUE_M else leader
            truck_x = own.x if own.length > LONGEST_CAR_M else truck_x
            if own.commandable:
                own.cap = _follower_cap(group, at, leader, elapsed, rules)
        own.cap = max(own.cap, LOWEST_CAP_MPS)
        own.cap_binds = own.cap < min(own.free_speed, own.speed + own.accel * rules.interval)
        own.next_speed = min(own.next_speed, own.cap) if own.is_cav else max(0.0, own.next_speed - rules.easing)


@compiled
def overtakers(members: Records, group: Records, rules: Record) -> Ints:
    """Return the frame's rows of the CAVs that are held back without being players, and do better in the next lane.

    SUMO's own drivers would not change lanes here, since they take a cap for their desired speed.
    """
    next_lane, rows = in_lane(members, rules, 1), []
    for own in group:
        if not (own.merging or own.plays) and own.cap_binds and can_move_over(own, members, next_lane, rules):
            speed = own.free_speed
            for row in next_lane:
                if 0 < members[row].x - own.x < NEXT_LANE_AHEAD_M:
                    speed = min(speed, members[row].speed)
            if speed > own.cap + WORTH_OVERTAKING_MPS:
                rows.append(own.row)
    return np.array(rows, np.int64)
