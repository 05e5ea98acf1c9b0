"""Computes the potential field (Eq 20). The paper gives no formula for it; docs/method.md explains this one."""

from controller.strategies.hcld.gaps import Motion
from sumo_networks.support.numerics import compilable

MIN_REACH_M = 5.0
LATERAL_REACH_M = 1.5
FIRM_BRAKING_MPS2 = 4.5
GENTLE_BRAKING_MPS2 = 3.5
LANE_END_STANDOFF_M = 10.0
LANE_END_HEADWAY_S = 3.0


@compilable
def vehicle_field(one: Motion, other: Motion, mean_length_m: float, lateral_m: float) -> float:
    """Return the field E_V between two vehicles. It is 1 in contact, and reaches as far as the rear one must brake."""
    rear, front = (one, other) if one.x_m <= other.x_m else (other, one)
    gap_m = max(0.0, front.x_m - rear.x_m - mean_length_m)
    braking_m = max(0.0, rear.speed_mps**2 - front.speed_mps**2) / (2 * FIRM_BRAKING_MPS2)
    reach_m = max(MIN_REACH_M, rear.speed_mps + braking_m)
    return 1 / (1 + (gap_m / reach_m) ** 2 + (lateral_m / LATERAL_REACH_M) ** 2)


def lane_end_field(distance_m: float, speed_mps: float, strength: float) -> float:
    """Return the field E_B of the acceleration lane's end. It reaches as far as a calm stop would take."""
    reach_m = LANE_END_STANDOFF_M + LANE_END_HEADWAY_S * speed_mps + speed_mps**2 / (2 * GENTLE_BRAKING_MPS2)
    return strength / (1 + (max(0.0, distance_m) / reach_m) ** 2)
