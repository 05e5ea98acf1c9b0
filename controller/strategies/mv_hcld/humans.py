"""Estimates how the human drivers at a site behave, from their motion alone. Their true parameters are not read."""

import numpy as np

from controller.interface.frame import LONGEST_CAR_M
from controller.models.following import bumper_gap
from sumo_networks.support.numerics import Ints, Record, Records, compiled

HUMAN = np.dtype([("headway", "f8"), ("accel", "f8")], align=True)
FIRST_GUESS = (1.5, 2.0)
MIN_GAP_M, DECEL_MPS2 = 2.5, 4.0
TRUCK_ACCEL_SHARE = 0.5
FOLLOWING_S, ROLLING_MPS = 3.5, 8.0  # a driver counts as following at a shorter time gap and a higher speed
# A driver wants less than most of the gaps that are seen, and can do more than most of the accelerations.
HEADWAY_QUANTILE, HEADWAY_STEP_S = 0.25, 0.002
ACCEL_QUANTILE, ACCEL_STEP_MPS2 = 0.75, 0.02
SPEEDING_UP_MPS2 = 0.3


def first_guess() -> Record:
    """Return the HUMAN record that is assumed until drivers have been watched."""
    return np.array([FIRST_GUESS], HUMAN)[0]


@compiled
def learn(human: Record, members: Records, lane: Ints) -> None:
    """Move the estimates one step toward their quantiles. `lane` lists the target lane's members from the front."""
    for place in range(1, len(lane)):
        own, leader = members[lane[place]], members[lane[place - 1]]
        gap_s = (bumper_gap(own, leader) - MIN_GAP_M) / max(own.speed, ROLLING_MPS)
        if not own.is_cav and own.speed > ROLLING_MPS and gap_s < FOLLOWING_S:
            human.headway += HEADWAY_STEP_S * (HEADWAY_QUANTILE - (gap_s < human.headway))
    for own in members:
        if own.from_ramp and not own.is_cav and own.length < LONGEST_CAR_M and own.seen_accel > SPEEDING_UP_MPS2:
            human.accel += ACCEL_STEP_MPS2 * (ACCEL_QUANTILE - (own.seen_accel < human.accel)) * own.merging


@compiled
def assume(human: Record, members: Records, speed_limit: float) -> None:
    """Give each human the estimated parameters. One who comes from the ramp is taken to want the speed limit."""
    for own in members:
        if not own.is_cav:
            own.headway, own.min_gap, own.decel = human.headway, MIN_GAP_M, DECEL_MPS2
            own.accel = human.accel * (TRUCK_ACCEL_SHARE if own.length > LONGEST_CAR_M else 1.0)
            own.free_speed = max(own.free_speed, speed_limit if own.from_ramp else ROLLING_MPS)
