"""How far queues reach, on the mainline and on the ramp."""

import numpy as np

from resilience.analyzer import Analysis
from resilience.congestion import congestion_at_sites
from resilience.metrics import Evidence, Metric, Topic
from resilience.tracks import STEP_S
from sumo_networks.numerics import Ints

QUEUED_MPS = 3.0
RAMP_ENTRY_M = 30.0


@Metric(
    "max_queue_m",
    "Longest queue",
    "m",
    "lower",
    "How far back from the merge's end traffic under half its free speed reaches.",
    Topic.CONGESTION,
    0,
)
def max_queue(found: Evidence) -> float:
    return max(float(site.queue_m.max()) for site in congestion_at_sites(found))


@Metric(
    "max_ramp_queue_m",
    "Longest ramp queue",
    "m",
    "lower",
    "From the first to the last ramp vehicle under 3 m/s.",
    Topic.CONGESTION,
    0,
)
def max_ramp_queue(found: Evidence) -> float:
    longest_m = 0.0
    for site in found.sites.values():
        rows = _queued(site)
        bodies, (_, instant) = site.tracks.bodies[rows], np.unique(site.tracks.step[rows], return_inverse=True)
        front_m, rear_m = np.full(len(rows), -np.inf), np.full(len(rows), np.inf)
        np.maximum.at(front_m, instant, bodies["x"] + bodies["length"] / 2)
        np.minimum.at(rear_m, instant, bodies["x"] - bodies["length"] / 2)
        longest_m = max(longest_m, float((front_m - rear_m).max(initial=0)))
    return longest_m


@Metric(
    "spillback_s", "Spillback", "s", "lower", "How long a ramp's queue reaches back to its entry.", Topic.CONGESTION, 0
)
def spillback(found: Evidence) -> float:
    steps: set[int] = set()
    for site in found.sites.values():
        rows, bodies = _queued(site), site.tracks.bodies
        entry_m = bodies["x"].min(where=bodies["on_ramp"], initial=np.inf)
        blocking = bodies["on_ramp"][rows] & (bodies["x"][rows] < entry_m + RAMP_ENTRY_M)
        steps.update(site.tracks.step[rows[blocking]].tolist())
    return len(steps) * STEP_S


def _queued(site: Analysis) -> Ints:
    """Not those that are just setting off from a standing start."""
    tracks, bodies = site.tracks, site.tracks.bodies
    rows = np.flatnonzero(bodies["from_ramp"] & (tracks.lane < 0) & (bodies["speed"] < QUEUED_MPS) & site.counted)
    later = np.minimum(rows + round(3 / STEP_S), tracks.first_row[tracks.track[rows] + 1] - 1)
    is_new = (rows - tracks.first_row[tracks.track[rows]]) * STEP_S < 3
    return rows[~(is_new & (bodies["speed"][later] >= QUEUED_MPS))]
