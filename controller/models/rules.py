"""Packs the constants of a strategy at one merge into a record, which compiled code can read."""

import numpy as np

from controller.interface.frame import Physics
from controller.models.following import euler_lead_s
from sumo_networks import MergeSite, Model
from sumo_networks.support.numerics import Record

CENTERED_M = 0.05  # a vehicle that is this near to its lane's center is not changing lanes
EXIT_NOTICE_M = 1000.0  # SUMO keeps the choice of lane this near to a vehicle's exit, since only it knows the route


def pack_rules(settings: Model, site: MergeSite, physics: Physics, **own: float) -> Record:
    """Pack the numeric settings, the site's geometry, the physics and a strategy's `own` values, all in SI units."""
    values = {name: value for name, value in settings if isinstance(value, float | int)} | {
        "merge_start": site.merge_start_m,
        "merge_end": site.merge_end_m,
        "lane_width": site.lane_width_m,
        "speed_limit": site.speed_limit_mps,
        "ramp_speed": site.ramp_speed_limit_mps,
        "interval": physics.interval_s,
        "lane_change": physics.lane_change_s,
        "lead": euler_lead_s(physics),
        **own,
    }
    return np.array([tuple(values.values())], [(name, "f8") for name in values])[0]
