"""Vehicles that stand where they should not."""

import numpy as np

from resilience.analyzer import Analysis
from resilience.metrics import Evidence, Metric, Topic
from resilience.tracks import STEP_S
from sumo_networks.numerics import Bools

STUCK_MPS = 1.0
BLOCKING_S = 30.0
CLEAR_M = 30.0
MEANING = "Those that stop on the acceleration lane, or stand for 30 s in a mainline lane with the road ahead clear."


@Metric("stuck", "Stuck vehicles", "", "lower", MEANING, Topic.SAFETY, role="guard", gross=(10, 1.0))
def stuck(found: Evidence) -> int:
    return len({name for site in found.sites.values() for name in _stuck_at(site)})


def _stuck_at(site: Analysis) -> list[str]:
    tracks, layout, x_m = site.tracks, site.tracks.layout, site.tracks.bodies["x"]
    standing = site.counted & (tracks.bodies["speed"] < STUCK_MPS)
    stranded = standing & (tracks.lane < 0) & (x_m >= layout.merge_start_m) & (x_m <= layout.merge_end_m)
    blocking = _heads_of_queues(site, standing & ~tracks.bodies["on_ramp"])
    blocking_s = np.bincount(tracks.track[blocking], minlength=len(tracks.names)) * STEP_S
    return [*tracks.names[np.unique(tracks.track[stranded])], *tracks.names[blocking_s >= BLOCKING_S]]


def _heads_of_queues(site: Analysis, standing: Bools) -> Bools:
    tracks, x_m = site.tracks, site.tracks.bodies["x"]
    heads = np.zeros(len(standing), bool)
    for lane in np.unique(tracks.lane[standing]):
        rows = tracks.order[tracks.lane[tracks.order] == lane]
        is_close = (np.diff(tracks.step[rows]) == 0) & (np.diff(x_m[rows]) < CLEAR_M)
        heads[rows] = standing[rows] & ~np.append(is_close, False)
    return heads & (x_m < x_m.max(initial=0) - CLEAR_M)  # what is beyond the recorded road is not known
