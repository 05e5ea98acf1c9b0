"""Forecasts when each vehicle would pass the merge point, if the ramp and the target lane ignored each other."""

from controller.models.forecast import travel_s
from controller.strategies.mv_hcld.group import SLOWEST_LANE_MPS
from sumo_networks.support.numerics import Ints, Record, Records, compiled

EASY_ACCEL_SHARE = 0.5  # mainline drivers regain speed with this share of their highest acceleration
ABOVE_LANE_MPS = 2.0  # a merger speeds up to this much above the target lane's speed
SHORTEST_NOTICE_S = 1.0


@compiled
def headway(own: Record, leader: Record, speed: float) -> float:
    """Return the time, in s, by which a vehicle's center follows its leader's at this speed."""
    return own.headway + ((own.length + leader.length) / 2 + own.min_gap) / max(speed, SLOWEST_LANE_MPS)


@compiled
def forecast_lane(members: Records, lane: Ints, rules: Record) -> None:
    """Forecast the target lane: a vehicle drives freely, or follows its leader. One that has passed has a past time."""
    for place, row in enumerate(lane):
        own = members[row]
        to_go = rules.merge_point - own.x
        own.arrival, own.arrival_speed = to_go / max(SLOWEST_LANE_MPS, own.speed), own.speed
        if to_go > 0:
            own.arrival, own.arrival_speed = travel_s(to_go, own.speed, own.free_speed, EASY_ACCEL_SHARE * own.accel)
        if place:
            leader = members[lane[place - 1]]
            behind_now = (leader.x - own.x) / max(SLOWEST_LANE_MPS, leader.arrival_speed)
            following = leader.arrival + min(behind_now, headway(own, leader, leader.arrival_speed))
            if following > own.arrival:
                own.arrival, own.arrival_speed = following, min(own.arrival_speed, leader.arrival_speed)
        own.slot = own.arrival


@compiled
def forecast_ramp(members: Records, mergers: Ints, rules: Record) -> None:
    """Forecast the mergers. One that is past the merge point gets the time of the lane's traffic beside it."""
    for place, row in enumerate(mergers):
        own = members[row]
        ramp_speed = rules.ramp_speed * own.free_speed / rules.speed_limit
        to_nose, speed = travel_s(max(0.0, -own.x), own.speed, ramp_speed, own.accel)
        goal = max(rules.merge_point, max(0.0, own.x) + SHORTEST_NOTICE_S * speed)
        top_speed = min(own.free_speed, rules.lane_speed + ABOVE_LANE_MPS)
        to_goal, own.arrival_speed = travel_s(goal - max(0.0, own.x), speed, top_speed, own.accel)
        own.arrival = to_nose + to_goal + (rules.merge_point - goal) / rules.lane_speed
        if place:
            ahead = members[mergers[place - 1]]
            own.arrival = max(own.arrival, ahead.arrival + headway(own, ahead, rules.lane_speed))
        own.slot = own.arrival
